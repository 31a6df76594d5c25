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

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// RenderedImages returns the images in the manifests that Argo CD renders from a stored Application, sorted.
func (c *Client) RenderedImages(ctx context.Context, ref object.Ref) ([]string, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	r := applicationRequest(http.MethodGet, ref)
	r.path += "/manifests"
	var images []string
	err = s.stream(ctx, r, func(d *json.Decoder) error {
		return eachElement(d, "manifests", func(text string) error {
			manifest, err := object.Parse([]byte(text))
			images = appendImages(images, manifest)
			return err
		})
	})
	if err != nil {
		return nil, s.explainRenderFailure(ctx, err, ref)
	}
	slices.Sort(images)
	return slices.Compact(images), nil
}

// explainRenderFailure hides the Application's secrets in an error, which may quote the command that failed.
func (s *session) explainRenderFailure(ctx context.Context, failure error, ref object.Ref) error {
	data, err := s.get(ctx, ref, "")
	if err != nil {
		return s.explainDenial(ctx, err, "get", ref)
	}
	live, err := object.Parse(data)
	if err != nil {
		return err
	}
	return redact.For(live).Error(failure)
}

// appendImages takes every field named image, so that those of custom resources count too.
func appendImages(images []string, o object.Object) []string {
	if image := o.GetString("image"); image != "" {
		images = append(images, image)
	}
	for key := range o {
		for _, child := range append(o.Children(key), o.Child(key)) {
			images = appendImages(images, child)
		}
	}
	return images
}

// A Description is what Argo CD finds in one source.
type Description struct {
	// Type is Helm, Kustomize, Plugin or Directory.
	Type string
	// Parameters are a chart's values by dotted name: its own, overridden by those of the source's value
	// files. They lack inline values, parameters and the defaults of the chart's dependencies.
	Parameters map[string]string
	// Images are those of the containers that a Kustomize source renders.
	Images []string
}

// WithoutValues returns a source without the values that it sets itself. Its Description is the same, and Argo CD keeps
// that for the source's commit, so one run of Helm serves every Application with that chart, and every edit of its values.
func WithoutValues(source object.Object) object.Object {
	source = source.Clone()
	for _, field := range []string{"parameters", "fileParameters", "values", "valuesObject"} {
		delete(source.Child("helm"), field)
	}
	return source
}

// Preview is Describe for a source that the Application does not have. Nothing is stored.
func (c *Client) Preview(ctx context.Context, ref object.Ref, source object.Object) (Description, error) {
	// Argo CD looks at a source of the caller's choice only for an Application that is yet to be created.
	ref.Name += "-preview"
	return c.Describe(ctx, ref, source)
}

// Describe looks at one of a stored Application's sources.
func (c *Client) Describe(ctx context.Context, ref object.Ref, source object.Object) (Description, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return Description{}, err
	}
	argoNamespace, err := s.readNamespace(ctx)
	if err != nil {
		return Description{}, err
	}
	// The name goes into the policy check as it is given, and policies leave out Argo CD's own namespace.
	if ref.Namespace == argoNamespace {
		ref.Namespace = ""
	}
	type details struct {
		Type string
		Helm struct {
			Parameters []struct{ Name, Value string }
		}
		Kustomize struct{ Images []string }
	}
	found, err := ask[details](ctx, s, apiRequest{
		method: http.MethodPost,
		path:   "/api/v1/repositories/" + url.PathEscape(source.GetString("repoURL")) + "/appdetails",
		body:   object.Object{"source": source, "appName": ref.String(), "appProject": cmp.Or(ref.Project, defaultProject)},
	})
	if refused(err, codes.PermissionDenied) {
		err = fmt.Errorf(`%w. The account needs the policies "repositories, get" for the source `+
			`and "applications, create" in the project`, err)
	}
	if err != nil {
		return Description{}, redact.For(source).Error(err)
	}
	parameters := make(map[string]string, len(found.Helm.Parameters))
	for _, p := range found.Helm.Parameters {
		parameters[p.Name] = p.Value
	}
	return Description{Type: found.Type, Parameters: parameters, Images: found.Kustomize.Images}, nil
}
