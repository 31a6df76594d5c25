package session

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// namespaceState reads what a namespace holds around a set. The gaps say if the Applications could not be read.
func (s *Session) namespaceState(ctx context.Context, namespace string) (appset.NamespaceState, []audit.Gap) {
	var around appset.NamespaceState
	if object.CheckNamespace(namespace) != nil {
		return around, nil // It is not known yet.
	}
	ctx = request.FailFast(ctx)
	updaters, err := s.imageUpdaters(ctx, namespace)
	around.Updaters = updaters
	// The plan of a set saw the ImageUpdaters as they were, so it could not warn of the tags that go with their rules.
	// Those rules are left for a later change to the set, whose plan can.
	around.KeepUpdaterRules = err != nil || s.writtenSets.updaterChanged.Load()

	objectStore, err := s.Store(kube.Applications)
	if err == nil {
		around.Applications, err = objectStore.ListCached(ctx, store.Query{Namespace: namespace})
	}
	if err != nil && !store.IsAbsent(err) {
		message := "A plan cannot say which Applications of a set are deleted, or lose their tags. " + finding.Sentence(err)
		return around, []audit.Gap{{Subject: "the Applications of " + namespace, Message: message, Err: err}}
	}
	return around, nil
}

// RefreshSet keeps a refreshed set for its plan, and returns the value of keep_overrides that it has.
func (s *Session) RefreshSet(ctx context.Context, live object.Object, declared appset.Declaration,
) appset.Mode {
	s.refreshedSets.Put(live.Ref().String(), live)
	around, _ := s.namespaceState(ctx, live.Ref().Namespace) // The plan reports the gaps.
	return appset.ModeOf(live, declared, around)
}

// refreshedSet returns a set as its refresh found it, or else as its state declares it.
func (s *Session) refreshedSet(prior DeclaredSet, around appset.NamespaceState) object.Object {
	live, found := s.refreshedSets.Take(prior.Ref.String())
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
func (s *Session) PlanSet(ctx context.Context, prior *DeclaredSet, want DeclaredSet) []Diagnostic {
	around, gaps := s.namespaceState(ctx, want.Ref.Namespace)
	change := appset.Change{Around: around}
	if prior == nil {
		change.After = newSet(want, around)
		// The CLI plans a tainted set as if it were new. Its Applications show that it is not.
		if len(appset.Generated(change.After, around.Applications)) > 0 {
			change.Before, change.Replaces = change.After, true
		}
	} else {
		change.Before = s.refreshedSet(*prior, around)
		change.After = withChange(change.Before, prior.Declaration, want.Declaration, around)
	}
	changing := prior == nil || !reflect.DeepEqual(prior.Declaration, want.Declaration)
	preview := appset.PreviewOf(change.After)

	diagnostics := s.faultDiagnostics(want, preview.Faults, change.Before)
	if changing {
		diagnostics = append(diagnostics, s.limitsOfAPI(prior, want)...)
	}
	diagnostics = s.withoutRepeats(diagnostics)
	if slices.ContainsFunc(diagnostics, func(d Diagnostic) bool { return d.IsError }) {
		return diagnostics
	}
	diagnostics = append(diagnostics, s.reportGaps(gaps, want.Ignored)...)
	if !changing {
		return append(diagnostics, s.checkUnchangedSet(ctx, want, change.Before, preview, around)...)
	}
	diagnostics = append(diagnostics, s.effectWarnings(want, change)...)
	return append(diagnostics, s.checkChangedSet(ctx, want, change.After, preview, around)...)
}

// PlanSetDeletion warns of the Applications that go with a set. replaced is set if another set takes its place.
func (s *Session) PlanSetDeletion(ctx context.Context, prior DeclaredSet, replaced bool) []Diagnostic {
	around, gaps := s.namespaceState(ctx, prior.Ref.Namespace)
	set := s.refreshedSet(prior, around)
	diagnostics := s.reportGaps(gaps, prior.Ignored)
	if replaced {
		change := appset.Change{Before: set, After: set, Replaces: true, Around: around}
		return append(diagnostics, s.effectWarnings(prior, change)...)
	}
	deleted := appset.DeletedWith(set, around.Applications)
	warnings := deletionWarning("Destroying ApplicationSet %s deletes its Applications", prior, deleted, keepOnDestroy)
	return append(diagnostics, s.withoutRepeats(warnings)...)
}

// faultDiagnostics refuses the faults that a plan adds. Those that the set has already are warnings,
// so that any set can be imported.
func (s *Session) faultDiagnostics(want DeclaredSet, faults []appset.Fault, before object.Object) []Diagnostic {
	if len(faults) == 0 || s.Ignores(finding.SetInvalid, want.Ignored) {
		return nil
	}
	existing := appset.PreviewOf(before).Faults
	var diagnostics []Diagnostic
	for _, fault := range faults {
		isNew := !slices.ContainsFunc(existing, func(old appset.Fault) bool { return old.Field == fault.Field })
		if isNew || s.Checks != ChecksOff {
			diagnostics = append(diagnostics, Diagnostic{
				IsError: isNew,
				Summary: fmt.Sprintf("%s: %s, %s", finding.SetInvalid, want.name(), fault.Field),
				Detail:  fmt.Sprintf("The set's spec.%s %s.", fault.Field, fault.Problem),
				Code:    finding.SetInvalid,
				Finding: &check.Finding{Code: finding.SetInvalid, Field: fault.Field},
			})
		}
	}
	return diagnostics
}

// limitsOfAPI refuses the changes that Argo CD's API cannot make.
func (s *Session) limitsOfAPI(prior *DeclaredSet, want DeclaredSet) []Diagnostic {
	if s.connections.ArgoCD == nil {
		return nil
	}
	const otherWay = "manage this set through a provider that has only a kubernetes block."
	var diagnostics []Diagnostic
	refuse := func(field, summary, detail string) {
		at := &check.Finding{Field: field}
		diagnostics = append(diagnostics, Diagnostic{IsError: true, Summary: summary, Detail: detail, Finding: at})
	}
	if strings.Contains(want.Template.Spec.GetString("project"), "{{") {
		refuse("template.spec.project", "Argo CD's API refuses a templated project",
			"It uses the project to decide who may write the set. Name one project, or "+otherWay)
	}
	if prior == nil {
		return diagnostics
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
	return diagnostics
}
