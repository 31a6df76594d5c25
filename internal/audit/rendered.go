package audit

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// askArgoCD sets the facts' Rendered, if there is no Trial and there is a connection to Argo CD's API.
// stored is the live Application, or nil. Unless the scope says otherwise, it asks only about what changes.
func (c *collection) askArgoCD(ctx context.Context, f *check.Facts, stored object.Object) []finding.Finding {
	source := f.RawSource()
	if f.Trial != nil || !c.HasArgoCD() || source == nil || f.Tool == updater.Plugin || source.Child("plugin") != nil {
		return nil
	}
	spec := stored.Child("spec")
	storedSources := append(spec.Children("sources"), spec.Child("source"))
	isStored := stored.Ref() == f.Ref &&
		slices.ContainsFunc(storedSources, func(o object.Object) bool { return reflect.DeepEqual(o, source) })
	if !c.scope.Render && isStored && !c.sourcesChanged && !wiringChanged(f) {
		return nil
	}
	return c.withDeadline(ctx, "Argo CD", func(ctx context.Context) []finding.Finding { return c.renderSource(ctx, f, isStored) })
}

func (c *collection) renderSource(ctx context.Context, f *check.Facts, isStored bool) []finding.Finding {
	client, err := c.ArgoCD()
	if err == nil {
		f.Rendered, err = f.Ask(c.questions(ctx, client, f, isStored))
	}
	if err != nil {
		f.Rendered = nil
	}
	// What is not stored yet may need a project or credentials of the same apply,
	// and is asked about again after its write.
	if err == nil || !isStored {
		return nil
	}
	message := fmt.Sprintf("Argo CD did not render the source of %s, so helm-parameter-unused and "+
		"kustomize-name-mismatch are skipped. %s.", f.Ref, strings.TrimSuffix(err.Error(), "."))
	return []finding.Finding{{Code: finding.NotChecked, Subject: "the sources of Applications", Err: err, Message: message}}
}

// questions returns what Argo CD can be asked about a source. Applications share the answers wherever those are the same.
func (c *collection) questions(ctx context.Context, client *argocd.Client, f *check.Facts, isStored bool) check.Questions {
	ask := func(key string, question func() (argocd.Description, error)) (argocd.Description, error) {
		return c.renders.Get(ctx, key, "the rendered source of "+f.Ref.String(), question)
	}
	preview := func(source object.Object) (argocd.Description, error) {
		key := fmt.Sprint("preview", f.Ref.Namespace, f.Ref.Project, source, ownName(f, source))
		question := func() (argocd.Description, error) { return client.Preview(ctx, f.Ref, source) }
		found, err := ask(key, question)
		if err != nil && isStored {
			// The failure may date from before the write, when the apply had not yet made the repository's login.
			return ask("stored "+key, question)
		}
		return found, err
	}
	values := func() (argocd.Description, error) {
		// Argo CD has the answer to the plan's question in its cache. But only a stored source has its variables expanded.
		if source := argocd.WithoutValues(f.RawSource()); !isStored || c.sourcesChanged && !strings.Contains(fmt.Sprint(source), "$") {
			if found, err := preview(source); err == nil || !isStored {
				return found, err
			}
		}
		return ask("values"+storedKey(f), func() (argocd.Description, error) { return client.Describe(ctx, f.Ref, f.RawSource()) })
	}

	q := check.Questions{
		Values: func() (updater.Tool, map[string]string, error) {
			found, err := values()
			return updater.Tool(strings.ToLower(found.Type)), found.Parameters, err
		},
		Preview: func() ([]string, error) {
			found, err := preview(f.Preview())
			return found.Images, err
		},
	}
	if isStored {
		q.Manifests = func() ([]string, error) {
			found, err := ask("manifests"+storedKey(f), func() (argocd.Description, error) {
				images, err := client.RenderedImages(ctx, f.Ref)
				return argocd.Description{Images: images}, err
			})
			return found.Images, err
		}
	}
	return q
}

// storedKey is the same for stored Applications whose sources render the same images.
func storedKey(f *check.Facts) string {
	sources := append(f.App.Raw.Child("spec").Children("sources"), f.RawSource())
	key := fmt.Sprint(f.Ref.Namespace, f.Ref.Project, sources, ownName(f, sources...))
	// A chart may build an image's name from the release's, so only Applications with the same images share.
	for _, image := range f.Images {
		key += " " + image.Name()
	}
	return key
}

// ownName returns the Application's name if a render can depend on it, and otherwise "". Git write-back may give each
// Application an override file, and Argo CD expands its name in variables.
func ownName(f *check.Facts, sources ...object.Object) string {
	if !f.WriteBack.InSpec() || strings.Contains(fmt.Sprint(sources), "ARGOCD_APP_") {
		return f.Ref.Name
	}
	return ""
}
