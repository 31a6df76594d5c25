package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// namespaceState reads what a namespace holds around a set. The findings say if the Applications could not be read.
func (r *Run) namespaceState(ctx context.Context, namespace string) (appset.NamespaceState, []finding.Finding) {
	var around appset.NamespaceState
	if object.CheckNamespace(namespace) != nil {
		return around, nil // It is not known yet.
	}
	around.Controller = r.Auditor.Collector.SetController(ctx, namespace)
	ctx = request.FailFast(ctx)
	updaters, err := r.ImageUpdaters(ctx, namespace)
	around.Updaters = updaters
	// The plan of a set saw the ImageUpdaters as they were, so it could not say which entries go with their rules.
	// Those rules are left for a later change to the set, whose plan can.
	around.KeepUpdaterRules = err != nil || r.Pending.writtenSets.updaterChanged.Load()

	objectStore, err := r.Store(kube.Applications)
	if err == nil {
		around.Applications, err = objectStore.ListCached(ctx, store.Query{Namespace: namespace})
	}
	if err != nil && !store.IsAbsent(err) {
		around.ApplicationsUnread = true
		message := "A plan cannot say which Applications of a set are deleted, or lose their tags. " + finding.Sentence(err)
		return around, []finding.Finding{{Code: finding.NotChecked, Subject: "the Applications of " + namespace, Message: message, Err: err}}
	}
	return around, nil
}

// RefreshSet keeps a refreshed set for its plan, and returns the value of keep_overrides that it has.
// An import never gets ModeUnfinished, which would end up in generated configuration.
func (r *Run) RefreshSet(ctx context.Context, live object.Object, declared appset.Declaration, importing bool) appset.Mode {
	r.refreshedSets.Put(live.Ref().String(), live)
	around, _ := r.namespaceState(ctx, live.Ref().Namespace) // The plan reports what was skipped.
	if appset.IsUnfinished(live, declared, around) && !importing {
		return appset.ModeUnfinished
	}
	return appset.ModeOf(live, declared, around)
}

// liveSet returns a set as its refresh found it. Without a refresh it reads the set.
func (r *Run) liveSet(ctx context.Context, ref object.Ref) object.Object {
	if live, found := r.refreshedSets.Take(ref.String()); found {
		return live
	}
	return r.readSet(ctx, ref)
}

// readSet returns a set, or nil if it cannot be read. A write reports why.
func (r *Run) readSet(ctx context.Context, ref object.Ref) object.Object {
	objectStore, err := r.Store(kube.ApplicationSets)
	if err != nil {
		return nil
	}
	live, _ := objectStore.GetCached(request.FailFast(ctx), ref)
	return live
}

// priorSet returns a live set, or else the set as its state declares it.
// isGone is set if a stopped replacement has deleted it.
func (r *Run) priorSet(ctx context.Context, prior DeclaredSet, around appset.NamespaceState) (set object.Object, isGone bool) {
	if live := r.liveSet(ctx, prior.Ref); live != nil {
		return live, false
	}
	change, _ := creation(nil, prior, around) // The write fails on that error.
	return change.After, prior.Mode == appset.ModeUnfinished
}

// creation returns the change that creates a set. replaced is the set whose Applications it takes over, or nil.
func creation(replaced object.Object, want DeclaredSet, around appset.NamespaceState) (appset.Change, error) {
	set := kube.ApplicationSets.New(want.Ref)
	appset.Apply(set, appset.Declaration{}, want.Declaration)
	return appset.NewChange(replaced, set, want.Declaration, around)
}

// update changes a set in memory, and returns that change.
func update(set object.Object, prior, want appset.Declaration, around appset.NamespaceState) (appset.Change, error) {
	before := set.Clone()
	appset.Apply(set, prior, want)
	return appset.NewChange(before, set, want, around)
}

// changeOf returns what an apply does to a set. prior is nil unless the set is in the state.
func changeOf(live object.Object, prior *DeclaredSet, want DeclaredSet, around appset.NamespaceState) (appset.Change, error) {
	if prior == nil || prior.Ref != want.Ref {
		return creation(live, want, around)
	}
	return update(live.Clone(), prior.Declaration, want.Declaration, around)
}

// PlanSet says what is wrong with a planned set, and what its apply will do to the Applications.
// prior is nil for a new set.
func (r *Run) PlanSet(ctx context.Context, prior *DeclaredSet, want DeclaredSet) []finding.Finding {
	around, skipped := r.namespaceState(ctx, want.Ref.Namespace)
	reporter := r.setReporter(want)
	var live object.Object
	if prior != nil {
		var isGone bool
		if live, isGone = r.priorSet(ctx, *prior, around); isGone {
			around.Predecessor = prior.Ref.Name
			live, prior = nil, nil
		}
	}
	if prior == nil && len(appset.Generated(kube.ApplicationSets.New(want.Ref), around.Applications)) > 0 {
		// The CLI plans a replacement as if the set were new. Its Applications show that it is not.
		live = r.liveSet(ctx, want.Ref)
	}
	if appset.WaitsForApplications(live) {
		// An earlier apply has created it, and was refused the destroy of the set that it replaces.
		if refused := reporter.Say(r.Pending.plannedSets.create(appset.Change{After: live, Preview: appset.PreviewOf(live)})); len(refused) > 0 {
			return refused
		}
	}
	if prior != nil && prior.Ref == want.Ref && reflect.DeepEqual(prior.Declaration, want.Declaration) {
		faults := appset.PreviewOf(live).Faults
		findings := reporter.Say(slices.Concat(r.faultFindings(want, faults, live), skipped))
		return append(findings, r.checkUnchangedSet(ctx, want, live, len(faults) > 0, around)...)
	}

	change, _ := changeOf(live, prior, want, around) // The write fails on that error.
	findings := slices.Concat(r.faultFindings(want, append(change.PinFaults(), change.Preview.Faults...), live), r.limitsOfAPI(prior, want))
	if prior != nil && prior.Ref != want.Ref {
		if err := r.checkNameIsFree(ctx, want.Ref); errors.Is(err, store.ErrExists) {
			findings = append(findings, finding.Finding{
				Summary: "The new name is taken", Message: finding.Sentence(err), Field: "name", Fails: true, InResource: true,
			})
		}
	}
	if prior == nil && r.Phase() != client.Applying {
		findings = append(findings, r.Pending.plannedSets.create(change)...)
	}
	findings = reporter.Say(findings)
	if slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Fails }) {
		return findings
	}
	replaces := live != nil && (prior == nil || prior.Ref != want.Ref)
	findings = append(findings, reporter.Say(slices.Concat(skipped, effectFindings(want, change, replaces)))...)
	return slices.Concat(findings, r.planOwnWrites(ctx, want, change), r.warnIfUpdatesAreDenied(ctx, want, change),
		r.checkChangedSet(ctx, want, change))
}

// PlanSetDeletion says which Applications go with a set. moves is set if the set is created again in another namespace,
// where its Applications cannot follow.
func (r *Run) PlanSetDeletion(ctx context.Context, prior DeclaredSet, moves bool) []finding.Finding {
	around, findings := r.namespaceState(ctx, prior.Ref.Namespace)
	set, isGone := r.priorSet(ctx, prior, around)
	deleted := appset.DeletedWith(set, around)
	summary, advice := "Destroying ApplicationSet %s deletes its Applications", keepOnDestroy
	if _, hasFinalizer := application.Cascade(set); hasFinalizer {
		advice = strings.TrimSpace(advice + " " + around.Controller.PolicyNote(set, "delete"))
	}
	apps := appset.Generated(set, around.Applications)
	if isGone {
		deleted = appset.ReleasedBy(prior.Ref.Name, around.Applications)
		apps, advice = deleted, "A stopped replacement has left them without an owner. To keep them, remove the set from the state."
	}
	dropped := map[string]application.Overrides{}
	if moves {
		summary = "Moving ApplicationSet %s to another namespace deletes its Applications"
		for _, app := range apps {
			if held := (appset.Change{Before: set, Around: around}).Held(app); len(held) > 0 {
				dropped[app.Ref().Name] = held
			}
		}
	} else {
		findings = append(findings, r.Pending.plannedSets.destroy(prior.Ref, deleted)...)
	}
	findings = slices.Concat(findings, deletionWarning(summary, prior, deleted, advice),
		dropFinding(prior, dropped, "An Application cannot take them to another namespace. "+moveTagsToGit))
	return r.setReporter(prior).Say(findings)
}

// faultFindings refuses the faults that a plan adds. Those that the set has already are warnings,
// so that any set can be imported.
func (r *Run) faultFindings(want DeclaredSet, faults []finding.Finding, before object.Object) []finding.Finding {
	if len(faults) == 0 {
		return nil
	}
	existing := appset.PreviewOf(before).Faults
	var findings []finding.Finding
	for _, fault := range faults {
		fault.Fails = !slices.ContainsFunc(existing, func(old finding.Finding) bool { return old.Field == fault.Field })
		fault.Summary, fault.InResource = fmt.Sprintf("%s: %s, %s", fault.Code, want.name(), fault.Field), true
		if fault.Fails || r.Auditor.Checks != audit.ChecksOff {
			findings = append(findings, fault)
		}
	}
	return findings
}

// limitsOfAPI refuses the changes that Argo CD's API cannot make.
func (r *Run) limitsOfAPI(prior *DeclaredSet, want DeclaredSet) []finding.Finding {
	if !r.HasArgoCD() {
		return nil
	}
	const otherWay = "manage this set through a provider that has only a kubernetes block."
	var findings []finding.Finding
	refuse := func(field, summary, detail string) {
		findings = append(findings, finding.Finding{
			Summary: summary, Message: detail, Field: field, Fails: true, InResource: true,
		})
	}
	if strings.Contains(want.Template.Spec.GetString("project"), "{{") {
		refuse("template.spec.project", "Argo CD's API refuses a templated project",
			"It uses the project to decide who may write the set. Name one project, or "+otherWay)
	}
	if prior == nil || prior.Ref != want.Ref {
		return findings
	}
	refuseRemoval := func(noun, command string, before, after map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if _, kept := after[key]; !kept {
				refuse(noun+"s", fmt.Sprintf("Argo CD's API cannot remove the %s %s from an ApplicationSet", noun, key),
					fmt.Sprintf("It only adds and changes them. Remove it with\n\n"+
						"  kubectl --namespace %s %s applicationset %s %s-\n\n"+
						"and plan again, or %s", prior.Ref.Namespace, command, prior.Ref.Name, key, otherWay))
			}
		}
	}
	refuseRemoval("label", "label", prior.Metadata.Labels, want.Metadata.Labels)
	refuseRemoval("annotation", "annotate", prior.Metadata.Annotations, want.Metadata.Annotations)
	return findings
}
