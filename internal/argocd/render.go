package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"google.golang.org/grpc/codes"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// RenderedImages returns the images in the manifests that Argo CD renders from a stored Application, sorted.
func (c *Client) RenderedImages(ctx context.Context, ref object.Ref) ([]string, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	r := about(http.MethodGet, ref)
	r.path += "/manifests"
	var images []string
	err = s.stream(ctx, r, func(d *json.Decoder) error {
		return eachElement(d, "manifests", func(text string) error {
			manifest, err := object.Parse([]byte(text))
			images = appendImages(images, manifest)
			return err
		})
	})
	slices.Sort(images)
	return slices.Compact(images), s.explainDenial(ctx, err, "get", ref)
}

// appendImages takes every field named image, so that those of custom resources count too.
func appendImages(images []string, o object.Object) []string {
	if image := o.Text("image"); image != "" {
		images = append(images, image)
	}
	for key := range o {
		for _, child := range append(o.Children(key), o.Child(key)) {
			images = appendImages(images, child)
		}
	}
	return images
}

// ChartParameters returns the values of a Helm source by dotted name: the chart's own, under those of the
// source's value files. It lacks inline values, parameters and the defaults of the chart's dependencies.
// The source must be one of the Application's as stored, unless that does not exist yet.
func (c *Client) ChartParameters(ctx context.Context, ref object.Ref, source object.Object) (map[string]string, error) {
	found, err := c.describe(ctx, ref, source)
	parameters := make(map[string]string, len(found.Helm.Parameters))
	for _, p := range found.Helm.Parameters {
		parameters[p.Name] = p.Value
	}
	return parameters, err
}

// PreviewImages returns the containers' images that a Kustomize source would render. Nothing is stored.
func (c *Client) PreviewImages(ctx context.Context, ref object.Ref, source object.Object) ([]string, error) {
	// Argo CD previews a source of the caller's choice only for an Application that is yet to be created.
	ref.Name += "-preview"
	found, err := c.describe(ctx, ref, source)
	return found.Kustomize.Images, err
}

type details struct {
	Helm struct {
		Parameters []struct{ Name, Value string }
	}
	Kustomize struct{ Images []string }
}

func (c *Client) describe(ctx context.Context, ref object.Ref, source object.Object) (details, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return details{}, err
	}
	home, err := s.homeNamespace(ctx)
	if err != nil {
		return details{}, err
	}
	// The name goes into the policy check as it is given, and policies leave out Argo CD's own namespace.
	if ref.Namespace == home {
		ref.Namespace = ""
	}
	found, err := ask[details](ctx, s, request{
		method: http.MethodPost, path: "/api/v1/repositories/" + url.PathEscape(source.Text("repoURL")) + "/appdetails",
		body: object.Object{"source": source, "appName": ref.String(), "appProject": cmp.Or(ref.Project, defaultProject)},
	})
	if refused(err, codes.PermissionDenied) {
		err = fmt.Errorf(`%w. The account needs the policies "repositories, get" for the source and "applications, create" in the project`, err)
	}
	return found, err
}
