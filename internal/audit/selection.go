package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Selection picks objects by namespace, labels and Argo CD project. An empty field selects all.
type Selection struct {
	store.Query
	Project string
}

// List returns the selected objects of a kind, sorted by namespace and name.
func (s Selection) List(ctx context.Context, c *client.Client, kind kube.Kind) ([]object.Object, error) {
	objectStore, err := c.Store(kind)
	if err != nil {
		return nil, err
	}
	found, err := objectStore.List(ctx, s.Query)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(live object.Object) bool { return !s.hasProjectOf(kind, live) })
	slices.SortFunc(found, func(a, b object.Object) int {
		return cmp.Or(cmp.Compare(a.Ref().Namespace, b.Ref().Namespace), cmp.Compare(a.Ref().Name, b.Ref().Name))
	})
	return found, nil
}

// hasProjectOf takes an ApplicationSet to be in the project of its template. Other kinds are in none.
func (s Selection) hasProjectOf(kind kube.Kind, live object.Object) bool {
	switch {
	case s.Project == "":
		return true
	case kind == kube.ApplicationSets:
		live = live.Child("spec", "template")
	case kind != kube.Applications:
		return false
	}
	// Argo CD takes an empty project for "default".
	return s.Project == cmp.Or(live.Ref().Project, "default")
}
