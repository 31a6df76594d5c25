package apply

import (
	"context"
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// name identifies a set in summaries.
func (d DeclaredSet) name() string { return unknown.Display(d.Ref.String()) }

func (r *Run) setReporter(set DeclaredSet) audit.Reporter {
	return r.reporter(set.name(), set.Ignored)
}

// checkUnchangedSet checks the Applications that a set has generated, and reports the controller's own error.
// hasFaults is set if the cause of that error has been reported.
func (r *Run) checkUnchangedSet(ctx context.Context, want DeclaredSet, live object.Object, hasFaults bool,
	around appset.NamespaceState,
) []finding.Finding {
	var changes []audit.Change
	for _, app := range appset.Generated(live, around.Applications) {
		changes = append(changes, audit.Change{Before: app})
	}
	return r.setReporter(want).AtPlan(false, func(scope audit.Scope) audit.Report {
		report := r.checkSet(ctx, want, live, changes, scope)
		if !hasFaults {
			report.Findings = append(report.Findings, controllerError(live)...)
		}
		return report
	})
}

func controllerError(set object.Object) []finding.Finding {
	message := appset.ErrorOf(set)
	if message == "" {
		return nil
	}
	return []finding.Finding{{
		Code: finding.SetError, Needs: finding.Cluster, Severity: finding.Error,
		Message: "Some Applications of this set may be missing or out of date. Its controller reports: " +
			redact.For(set).Text(message),
	}}
}

// checkChangedSet checks the Applications of a planned set: those that exist, and those that it is known to generate.
func (r *Run) checkChangedSet(ctx context.Context, want DeclaredSet, change appset.Change) []finding.Finding {
	return r.setReporter(want).AtPlan(true, func(scope audit.Scope) audit.Report {
		return r.checkSet(ctx, want, change.After, plannedApplications(change), scope)
	})
}

func plannedApplications(change appset.Change) []audit.Change {
	var changes []audit.Change
	for _, outcome := range change.Outcomes {
		if outcome.Wanted != nil {
			changes = append(changes, audit.Change{Before: outcome.Live, After: change.Result(outcome), Pruned: outcome.Pruned()})
		}
	}
	for _, app := range change.Created() {
		changes = append(changes, audit.Change{After: app.Clone()})
	}
	for _, planned := range changes {
		change.Complete(planned.After)
	}
	return changes
}

// Check checks the Applications of a set that has just been written. Unless the apply has waited for the controller,
// it checks them as they are expected to be.
func (w *SetWrite) Check(ctx context.Context) []finding.Finding {
	return w.Run.setReporter(w.Want).AfterWrite(ctx, func(scope audit.Scope) audit.Report {
		around, _ := w.Run.namespaceState(ctx, w.Want.Ref.Namespace) // The plan has reported what was skipped.
		set := w.live.Clone()
		if w.Want.Mode != appset.ModeNone {
			// An ImageUpdater of this apply may have added rules since the write.
			appset.AddRules(set, w.Want.Declaration, around)
		}
		if !w.controllerActed {
			return w.Run.checkSet(ctx, w.Want, set, plannedApplications(w.change), scope)
		}
		var changes []audit.Change
		for _, app := range appset.Generated(set, around.Applications) {
			changes = append(changes, audit.Change{Before: w.change.OutcomeOf(app).Live, After: app, Written: true})
		}
		return w.Run.checkSet(ctx, w.Want, set, changes, scope)
	})
}

// checkSet checks a set's namespace and its Applications.
// They share their wiring, so a finding is given once, with all that have it.
func (r *Run) checkSet(ctx context.Context, want DeclaredSet, set object.Object, changes []audit.Change, scope audit.Scope,
) audit.Report {
	reports := audit.InParallel(changes, func(change audit.Change) audit.Report {
		change.Owner, change.Overrides = set, appset.Orphans(set, change.Result())
		return r.Auditor.Collector.Change(ctx, change, scope)
	})

	// These hold, by the key of a finding, each Application that has it, and its message there.
	apps, messages := map[string][]object.Object{}, map[string][]string{}
	merged := audit.Report{Findings: r.Auditor.Collector.SetNamespace(ctx, set)}
	for i, report := range reports {
		merged.Skipped = append(merged.Skipped, report.Skipped...)
		for _, f := range report.Findings {
			key, app := finding.BySetting(f), changes[i].Result()
			apps[key], messages[key] = append(apps[key], app), append(messages[key], f.Message)
			f.Applications = []string{app.Ref().Name}
			merged.Findings = append(merged.Findings, f)
		}
	}
	merged.Findings = finding.Merge(merged.Findings, finding.BySetting)
	for i, f := range merged.Findings {
		if f.Subject != "" {
			continue
		}
		if key := finding.BySetting(f); f.Reference == 0 {
			f.Message = appset.AdviceForTemplate(set, want.Template.Config, apps[key], messages[key])
		}
		merged.Findings[i].Message = finding.AddSentence(f.Message, affectedSentence(f.Applications))
	}
	return merged
}

func affectedSentence(names []string) string {
	sentence := fmt.Sprintf("This is about the Application %s.", names[0])
	if len(names) > 1 {
		sentence += fmt.Sprintf(" The same check fails for %s.", finding.Enumerate(names[1:]))
	}
	return sentence
}
