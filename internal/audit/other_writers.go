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
func (v *visit) readOwner(ctx context.Context, f *check.Facts) {
	kind, ref := f.App.SpecOwner(f.Tool, f.Source)
	if kind == "" || f.App.Owner != nil {
		return
	}
	key := ownerKey{kube.Applications, object.Ref{Namespace: cmp.Or(ref.Namespace, v.Namespace), Name: ref.Name}}
	if kind == kube.ApplicationSets.Kind {
		key.kind = kube.ApplicationSets
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	owner, err := v.owners.Do(key, func() (object.Object, error) { return v.owner(ctx, key) })
	if !store.IsAbsent(err) && v.recordRead("the "+kind+"s of "+key.ref.Namespace, err) {
		f.App.Owner = owner
	}
}

func (v *visit) owner(ctx context.Context, key ownerKey) (object.Object, error) {
	objectStore, err := v.Store(key.kind)
	if err != nil {
		return nil, err
	}
	owner, err := objectStore.Read(ctx, key.ref)
	if key.kind != kube.ApplicationSets || v.ArgoCD == nil || !errors.Is(err, store.ErrForbidden) {
		return owner, err
	}
	// An account of Argo CD that manages no sets may not read them, while the provider's account in Kubernetes may.
	client, kubeErr := v.Kubernetes()
	if kubeErr != nil {
		return nil, err
	}
	return store.NewStore(client.API(key.kind), nil).Get(ctx, key.ref)
}

// readNamesakes finds the other namespaces that have an Application of the same name.
// Such an Application prevents the write of an updater before 1.0 that looks at all namespaces.
func (v *visit) readNamesakes(ctx context.Context, f *check.Facts) {
	scope := v.installed.Scope
	if !v.version.Before(1, 0, 0) || scope == nil || scope.ApplicationNamespace != "" || v.Outage() != nil {
		return
	}
	// This needs a list of every Application in the cluster, so a plan with no changes skips it.
	movedToSpec := f.Before != nil && !f.Before.InSpec()
	if !movedToSpec && !anyImageChanged(f) && !v.scope.Audit {
		return
	}
	if object.CheckName(f.Ref.Name) != nil {
		return // It is not known yet.
	}
	var query store.Query
	if v.namesAsked.Add(1) <= maxReadsByName {
		query.Name = f.Ref.Name
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	// An account that is confined to its namespaces cannot list all, and that is no gap.
	namespaces, _ := v.namesakes.Do(query, func() (map[string][]string, error) { return v.namespacesByName(ctx, query) })
	f.App.Namesakes = slices.DeleteFunc(slices.Clone(namespaces[f.Ref.Name]), func(namespace string) bool {
		return namespace == f.Ref.Namespace
	})
}

func (v *visit) namespacesByName(ctx context.Context, query store.Query) (map[string][]string, error) {
	client, err := v.Kubernetes()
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
