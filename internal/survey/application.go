package survey

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A Change is an Application as a plan or a write leaves it.
type Change struct {
	// Before is nil for a new Application. If nothing changes, After is nil and Before is surveyed.
	Before, After object.Object
	// Replaced is the Application of another name that a new one replaces, or nil. Only its pins count.
	Replaced object.Object
	// Written is set once After is what the cluster holds.
	Written bool
	// Overrides are the updater's entries in the result, and Pruned those that the change prunes.
	Overrides, Pruned application.Overrides
	// IgnoredStartingValues are those that the change edits, although their entries belong to the updater.
	IgnoredStartingValues []application.IgnoredStartingValue
	// Owner is the ApplicationSet that generates it, as the same plan or write leaves that. If it is nil, any owner is read.
	Owner object.Object
}

// Application surveys a live Application, whoever manages it.
func (s *Surveyor) Application(ctx context.Context, live object.Object, scope Scope) Report {
	return s.Change(ctx, Change{Before: live}, scope)
}

// Change surveys an Application as it will be.
func (s *Surveyor) Change(ctx context.Context, change Change, scope Scope) Report {
	v := s.visit(scope)
	app, before, err := change.applications()
	if err != nil {
		message := "It cannot be read as an Application: " + err.Error() + "."
		return Report{Gaps: []Gap{{Subject: "Application " + app.Ref().String(), Message: message}}}
	}
	if !scope.Audit {
		v.planned.record(app)
	}
	v.applicationChanged = change.After != nil && !reflect.DeepEqual(change.Before["spec"], change.After["spec"])
	stored := change.Before
	if change.Written {
		stored = change.After
	}

	updaters, err := v.updaters(ctx, app.Metadata.Namespace)
	if isOutage(err) {
		v.recordRead("the ImageUpdaters of "+app.Metadata.Namespace, err)
	}
	if own, _ := updater.SplitAnnotations(app.Metadata.Annotations); len(own)+len(updaters) > 0 {
		v.readInstallation(ctx)
	}
	if !v.version.Before(1, 0, 0) {
		v.recordRead("the ImageUpdaters of "+app.Metadata.Namespace, err)
	}
	v.readAdmission(ctx, app, change.Written)
	references := app.SelectAmong(updaters, v.version)

	adopted := slices.ContainsFunc(app.Selections, check.Selection.Adopts)
	annotated := check.OfAnnotations(app, v.version, adopted)
	if change.After != nil {
		var earlier *check.Facts
		if before != nil {
			earlier = check.OfAnnotations(before, v.version, adopted)
		}
		markChanged(annotated, earlier)
	}
	if change.Replaced != nil {
		replaced, _ := check.ApplicationOf(change.Replaced) // It was built from a declaration.
		markPriorPins(annotated, check.OfAnnotations(replaced, v.version, adopted))
	}
	wirings := []*check.Facts{annotated}
	for _, reference := range references {
		wirings = append(wirings, check.OfReference(reference, app, v.version))
	}
	for _, f := range wirings {
		v.addFacts(ctx, f, stored, true)
	}
	if len(change.Pruned) > 0 {
		app.Pruned = check.OfPruned(app, v.version, change.Pruned)
		v.readGitForPrune(ctx, app.Pruned, wirings)
	}
	for _, f := range wirings {
		v.report.Findings = append(v.report.Findings, f.Check()...)
		if superseded := f == annotated && !adopted && len(app.Selections) > 0; len(f.Images) > 0 && !superseded {
			v.report.Wirings = append(v.report.Wirings, f)
		}
	}
	if len(v.report.Wirings) == 0 && !scope.Audit {
		// Nothing says that this Application is meant to update, so nothing is missing from its checks.
		v.cause = nil
	}
	return v.finish()
}

// applications returns the result of the change, and what it replaces or nil.
func (c Change) applications() (app, before *check.Application, err error) {
	if c.After == nil {
		app, err = check.ApplicationOf(c.Before)
	} else if app, err = check.ApplicationOf(c.After); err == nil && c.Before != nil {
		if before, err = check.ApplicationOf(c.Before); err == nil {
			app.AfterChangeFrom(before)
		}
	}
	app.IgnoredStartingValues, app.Owner = c.IgnoredStartingValues, c.Owner
	for _, override := range c.Overrides {
		if override.Claim == application.Orphaned {
			app.Orphans = append(app.Orphans, override)
		}
	}
	return app, before, err
}

// markChanged compares a wiring with the one that it replaces, which may be nil.
func markChanged(f, earlier *check.Facts) {
	for i := range f.Images {
		image := &f.Images[i]
		image.Changed = earlier == nil || !slices.ContainsFunc(earlier.Images, func(old check.Image) bool {
			return old.Written == image.Written && reflect.DeepEqual(old.Tracked, image.Tracked)
		})
	}
	if earlier == nil || len(earlier.Images) == 0 {
		return
	}
	f.Before = &earlier.WriteBack
	markPriorPins(f, earlier)
}

// markPriorPins gives each image the pin that it had in an earlier wiring.
func markPriorPins(f, earlier *check.Facts) {
	for i, image := range f.Images {
		// An image may change its alias, and two aliases may share a name.
		same := slices.DeleteFunc(slices.Clone(earlier.Images), func(old check.Image) bool { return !old.SameImage(image.Reference) })
		sameAlias := slices.IndexFunc(same, func(old check.Image) bool { return old.Alias == image.Alias })
		if sameAlias >= 0 || len(same) == 1 {
			f.Images[i].PriorPin = same[max(sameAlias, 0)].Pinned()
		}
	}
}

// updaters returns the ImageUpdaters that may reach a namespace. It is nil only with an error.
func (v *visit) updaters(ctx context.Context, namespace string) ([]*updater.Resource, error) {
	if object.CheckNamespace(namespace) != nil {
		return nil, nil // It is not known yet.
	}
	if err := v.Outage(); err != nil {
		return nil, err
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	resources, err := v.Updaters(ctx, namespace)
	if err != nil {
		return nil, err
	}
	pointers := make([]*updater.Resource, len(resources))
	for i := range resources {
		pointers[i] = &resources[i]
	}
	return pointers, nil
}

// addFacts adds the facts from the cluster to a wiring. If remote is set, it also asks the registries and Argo CD.
func (v *visit) addFacts(ctx context.Context, f *check.Facts, stored object.Object, remote bool) {
	f.Now, f.Installation, f.ArgoCDNamespace = time.Now(), v.installed, v.Namespace
	if len(f.Images) == 0 {
		return
	}
	f.Audit = v.scope.Audit
	v.readUpdaterAccess(ctx, f)
	v.readCredentials(ctx, f)
	if f.App != nil && f.WriteBack.InSpec() && v.Namespace != "" && v.Outage() == nil {
		v.readOtherWriters(ctx, f)
	}
	// Many Applications commit to few repositories, so git write-back is checked for all of them.
	if (remote || f.WriteBack.InGit()) && v.wantsGit(f) {
		v.report.Gaps = append(v.report.Gaps, v.askGit(ctx, f)...)
	}
	if !remote {
		return
	}
	// The cluster says how to reach each registry. While it is down, we could be asking the wrong one.
	if v.Outage() == nil {
		v.report.Gaps = append(v.report.Gaps, v.askRegistries(ctx, f, v.scope.Registries)...)
	}
	if f.App != nil {
		v.report.Gaps = append(v.report.Gaps, v.askArgoCD(ctx, f, stored, v.scope.Render)...)
	}
}

// readOtherWriters finds what could undo, or prevent, a write into the Application's spec.
func (v *visit) readOtherWriters(ctx context.Context, f *check.Facts) {
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	if kind, ref := f.App.SpecOwner(f.Tool, f.Source); kind != "" && f.App.Owner == nil {
		ref.Namespace, ref.Project = cmp.Or(ref.Namespace, v.Namespace), kind
		owner, err := v.owners.Do(ref, func() (object.Object, error) { return v.owner(ctx, kind, ref) })
		if !storage.IsAbsent(err) && v.recordRead("the "+kind+"s of "+ref.Namespace, err) {
			f.App.Owner = owner
		}
	}

	// Finding namesakes needs a list of every Application in the cluster, so a plan with no changes skips it.
	changed := f.Before != nil && !f.Before.InSpec() || slices.ContainsFunc(f.Images, func(image check.Image) bool { return image.Changed })
	if scope := v.installed.Scope; !v.version.Before(1, 0, 0) || scope == nil || scope.ApplicationNamespace != "" || !changed && !v.scope.Audit {
		return
	}
	var query storage.Query
	if object.CheckName(f.Ref.Name) != nil {
		return // It is not known yet.
	} else if v.namesAsked.Add(1) <= maxReadsByName {
		query.Name = f.Ref.Name
	}
	// An account that is confined to its namespaces cannot list all, and that is no gap.
	namespaces, _ := v.namesakes.Do(query, func() (map[string][]string, error) { return v.namespacesByName(ctx, query) })
	f.App.Namesakes = slices.DeleteFunc(slices.Clone(namespaces[f.Ref.Name]), func(namespace string) bool { return namespace == f.Ref.Namespace })
}

func (v *visit) owner(ctx context.Context, kind string, ref object.Ref) (object.Object, error) {
	ownerKind := kube.Applications
	if kind == kube.ApplicationSets.Kind {
		ownerKind = kube.ApplicationSets
	}
	store, err := v.Store(ownerKind)
	if err != nil {
		return nil, err
	}
	ref.Project = ""
	owner, err := store.Read(ctx, ref)
	if ownerKind != kube.ApplicationSets || v.ArgoCD == nil || !errors.Is(err, storage.ErrForbidden) {
		return owner, err
	}
	// An account of Argo CD that manages no sets may not read them, while the provider's account in Kubernetes may.
	client, kubeErr := v.Kubernetes()
	if kubeErr != nil {
		return nil, err
	}
	return storage.NewStore(client.API(ownerKind), nil).Get(ctx, ref)
}

func (v *visit) namespacesByName(ctx context.Context, query storage.Query) (map[string][]string, error) {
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
