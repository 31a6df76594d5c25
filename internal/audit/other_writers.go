package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// An ownerKey addresses an ApplicationSet or a parent Application.
type ownerKey struct {
	kind kube.Kind
	ref  object.Ref
}

// readOwner reads the object that could undo the updater's write into the Application's spec.
func (c *collection) readOwner(ctx context.Context, f *check.Facts) {
	kind, ref := f.App.SpecOwner(f.Tool, f.Source)
	if kind == kube.ApplicationSets.Kind || f.App.Owner.Child("spec", "template") != nil {
		f.SetController = c.SetController(ctx, f.Ref.Namespace)
	}
	if kind == "" || f.App.Owner != nil {
		return
	}
	key := ownerKey{kube.Applications, object.Ref{Namespace: cmp.Or(ref.Namespace, c.Namespace), Name: ref.Name}}
	if kind == kube.ApplicationSets.Kind {
		key.kind = kube.ApplicationSets
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	owner, err := c.owners.Do(key, func() (object.Object, error) { return c.owner(ctx, key) })
	if !store.IsAbsent(err) && c.recordRead("the "+kind+"s of "+key.ref.Namespace, err) {
		f.App.Owner = owner
	}
}

func (c *collection) owner(ctx context.Context, key ownerKey) (object.Object, error) {
	objectStore, err := c.Store(key.kind)
	if err != nil {
		return nil, err
	}
	owner, err := objectStore.Read(ctx, key.ref)
	if key.kind != kube.ApplicationSets || !c.HasArgoCD() || !errors.Is(err, store.ErrForbidden) {
		return owner, err
	}
	// An account of Argo CD that manages no sets may not read them, while the provider's account in Kubernetes may.
	client, kubeErr := c.Kubernetes()
	if kubeErr != nil {
		return nil, err
	}
	return store.New(key.kind.Kind, client.API(key.kind), store.NewRetryPolicy(), nil).Get(ctx, key.ref)
}

// readSameNames finds the other namespaces that have an Application of the same name.
// Such an Application prevents the write of an updater before 1.0 that looks at all namespaces.
func (c *collection) readSameNames(ctx context.Context, f *check.Facts) {
	scope := c.installed.Scope
	if !c.version.Before(1, 0, 0) || scope == nil || scope.ApplicationNamespace != "" || c.Outage() != nil {
		return
	}
	// This needs a list of every Application in the cluster, so a plan with no changes skips it.
	movedToSpec := f.Before != nil && !f.Before.InSpec()
	if !movedToSpec && !anyImageChanged(f) && !c.scope.Audit {
		return
	}
	if object.CheckName(f.Ref.Name) != nil {
		return // It is not known yet.
	}
	var query store.Query
	if c.namesAsked.Add(1) <= maxReadsByName {
		query.Name = f.Ref.Name
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	// An account that is confined to its namespaces cannot list all, and that is not reported.
	namespaces, _ := c.sameNames.Do(query, func() (map[string][]string, error) { return c.namespacesByName(ctx, query) })
	f.App.SameNameIn = slices.DeleteFunc(slices.Clone(namespaces[f.Ref.Name]), func(namespace string) bool {
		return namespace == f.Ref.Namespace
	})
}

func (c *collection) namespacesByName(ctx context.Context, query store.Query) (map[string][]string, error) {
	client, err := c.Kubernetes()
	if err != nil {
		return nil, err
	}
	namespaces := map[string][]string{}
	return namespaces, client.API(kube.Applications).List(ctx, query, func(item []byte) error {
		var app struct{ Metadata object.Ref }
		err := json.Unmarshal(item, &app)
		namespaces[app.Metadata.Name] = append(namespaces[app.Metadata.Name], app.Metadata.Namespace)
		return err
	})
}
