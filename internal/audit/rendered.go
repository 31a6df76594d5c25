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
	if !c.scope.Render && isStored && !anyImageChanged(f) {
		return nil
	}
	return c.withDeadline(ctx, "Argo CD", func(ctx context.Context) []finding.Finding { return c.renderSource(ctx, f, isStored) })
}

func (s *Collector) renderSource(ctx context.Context, f *check.Facts, isStored bool) []finding.Finding {
	client, err := s.ArgoCD()
	if err == nil {
		key := renderKey(f, isStored)
		f.Rendered, err = s.renders.Get(ctx, key, "the rendered source of "+f.Ref.String(), func() (*check.Rendered, error) {
			return renderThroughAPI(ctx, client, f, isStored)
		})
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

// renderKey is the same for Applications whose sources render the same images, so that Argo CD is asked once for all.
func renderKey(f *check.Facts, isStored bool) string {
	spec := f.App.Raw.Child("spec")
	key := fmt.Sprint(f.Ref.Namespace, f.Ref.Project, isStored, f.Tool, f.Preview(), spec.Children("sources"))
	// A chart may build an image's name from the release's, so only Applications with the same images share.
	for _, image := range f.Images {
		key += " " + image.Name()
	}
	// Git write-back may give each Application an override file, and Argo CD expands its name in variables.
	if !f.WriteBack.InSpec() || strings.Contains(key, "ARGOCD_APP_") {
		key += " " + f.Ref.Name
	}
	return key
}

func renderThroughAPI(ctx context.Context, client *argocd.Client, f *check.Facts, isStored bool) (*check.Rendered, error) {
	describe := client.Preview
	if isStored {
		describe = client.Describe
	}
	rendered := &check.Rendered{Tool: f.Tool}
	if f.Tool != updater.Kustomize {
		found, err := describe(ctx, f.Ref, f.RawSource())
		if err != nil {
			return nil, err
		}
		rendered.Tool, rendered.Parameters = updater.Tool(strings.ToLower(found.Type)), found.Parameters
	}
	var err error
	switch {
	case rendered.Tool == updater.Helm && isStored:
		rendered.Images, err = client.RenderedImages(ctx, f.Ref)
	case rendered.Tool == updater.Kustomize:
		var trial argocd.Description
		trial, err = client.Preview(ctx, f.Ref, f.Preview())
		rendered.Images = trial.Images
	}
	return rendered, err
}
