package apply

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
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
	ctx = request.FailFast(ctx)
	updaters, err := r.ImageUpdaters(ctx, namespace)
	around.Updaters = updaters
	// The plan of a set saw the ImageUpdaters as they were, so it could not warn of the tags that go with their rules.
	// Those rules are left for a later change to the set, whose plan can.
	around.KeepUpdaterRules = err != nil || r.Pending.writtenSets.updaterChanged.Load()

	objectStore, err := r.Store(kube.Applications)
	if err == nil {
		around.Applications, err = objectStore.ListCached(ctx, store.Query{Namespace: namespace})
	}
	if err != nil && !store.IsAbsent(err) {
		message := "A plan cannot say which Applications of a set are deleted, or lose their tags. " + finding.Sentence(err)
		return around, []finding.Finding{{Code: finding.NotChecked, Subject: "the Applications of " + namespace, Message: message, Err: err}}
	}
	return around, nil
}

// RefreshSet keeps a refreshed set for its plan, and returns the value of keep_overrides that it has.
func (r *Run) RefreshSet(ctx context.Context, live object.Object, declared appset.Declaration,
) appset.Mode {
	r.refreshedSets.Put(live.Ref().String(), live)
	around, _ := r.namespaceState(ctx, live.Ref().Namespace) // The plan reports what was skipped.
	return appset.ModeOf(live, declared, around)
}

// refreshedSet returns a set as its refresh found it, or else as its state declares it.
func (r *Run) refreshedSet(prior DeclaredSet, around appset.NamespaceState) object.Object {
	live, found := r.refreshedSets.Take(prior.Ref.String())
	if found {
		return live
	}
	return newSet(prior, around)
}

// newSet returns the set that a declaration would create.
func newSet(declared DeclaredSet, around appset.NamespaceState) object.Object {
	return withChange(kube.ApplicationSets.New(declared.Ref), appset.Declaration{}, declared.Declaration, around)
}

// withChange returns a copy of a set as an apply would leave it.
func withChange(set object.Object, prior, want appset.Declaration, around appset.NamespaceState,
) object.Object {
	set = set.Clone()
	appset.Apply(set, prior, want)
	_ = appset.WriteRules(set, want, around) // The write fails on that error.
	return set
}

// PlanSet says what is wrong with a planned set, and what its apply will do to the Applications.
// prior is nil for a new set.
func (r *Run) PlanSet(ctx context.Context, prior *DeclaredSet, want DeclaredSet) []finding.Finding {
	around, skipped := r.namespaceState(ctx, want.Ref.Namespace)
	change := appset.Change{Around: around}
	if prior == nil {
		change.After = newSet(want, around)
		// The CLI plans a tainted set as if it were new. Its Applications show that it is not.
		if len(appset.Generated(change.After, around.Applications)) > 0 {
			change.Before, change.Replaces = change.After, true
		}
	} else {
		change.Before = r.refreshedSet(*prior, around)
		change.After = withChange(change.Before, prior.Declaration, want.Declaration, around)
	}
	changing := prior == nil || !reflect.DeepEqual(prior.Declaration, want.Declaration)
	preview := appset.PreviewOf(change.After)

	findings := r.faultFindings(want, preview.Faults, change.Before)
	if changing {
		findings = append(findings, r.limitsOfAPI(prior, want)...)
	}
	findings = r.setReporter(want).Say(findings)
	if slices.ContainsFunc(findings, func(d finding.Finding) bool { return d.Fails }) {
		return findings
	}
	findings = append(findings, r.setReporter(want).Say(skipped)...)
	if !changing {
		return append(findings, r.checkUnchangedSet(ctx, want, change.Before, preview, around)...)
	}
	findings = append(findings, r.effectWarnings(want, change)...)
	return append(findings, r.checkChangedSet(ctx, want, change.After, preview, around)...)
}

// PlanSetDeletion warns of the Applications that go with a set. replaced is set if another set takes its place.
func (r *Run) PlanSetDeletion(ctx context.Context, prior DeclaredSet, replaced bool) []finding.Finding {
	around, skipped := r.namespaceState(ctx, prior.Ref.Namespace)
	set := r.refreshedSet(prior, around)
	findings := r.setReporter(prior).Say(skipped)
	if replaced {
		change := appset.Change{Before: set, After: set, Replaces: true, Around: around}
		return append(findings, r.effectWarnings(prior, change)...)
	}
	deleted := appset.DeletedWith(set, around.Applications)
	warnings := deletionWarning("Destroying ApplicationSet %s deletes its Applications", prior, deleted, keepOnDestroy)
	return append(findings, r.setReporter(prior).Say(warnings)...)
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
	if prior == nil {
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
