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
func (r *Run) checkUnchangedSet(ctx context.Context, want DeclaredSet, live object.Object,
	preview appset.Preview, around appset.NamespaceState,
) []finding.Finding {
	var changes []audit.Change
	for _, app := range appset.Generated(live, around.Applications) {
		changes = append(changes, audit.Change{Before: app, Owner: live})
	}
	return r.setReporter(want).AtPlan(false, func(scope audit.Scope) audit.Report {
		report := r.checkEach(ctx, changes, scope)
		// A fault of the set is the cause of its error, and has been reported.
		message := appset.ErrorOf(live)
		if message != "" && len(preview.Faults) == 0 {
			report.Findings = append(report.Findings, finding.Finding{
				Code: finding.SetError, Needs: finding.Cluster, Severity: finding.Error,
				Message: "Some Applications of this set may be missing or out of date. Its controller reports: " +
					redact.For(live).Text(message),
			})
		}
		return report
	})
}

// checkChangedSet checks the Applications that a planned set is known to generate.
func (r *Run) checkChangedSet(ctx context.Context, want DeclaredSet, set object.Object,
	preview appset.Preview, around appset.NamespaceState,
) []finding.Finding {
	return r.setReporter(want).AtPlan(true, func(scope audit.Scope) audit.Report {
		return r.checkEach(ctx, plannedApplications(set, preview, around), scope)
	})
}

func plannedApplications(set object.Object, preview appset.Preview, around appset.NamespaceState,
) []audit.Change {
	existing := map[string]object.Object{}
	for _, app := range around.Applications {
		existing[app.Ref().Name] = app
	}
	var changes []audit.Change
	for _, app := range preview.Applications {
		change := audit.Change{Before: existing[app.Ref().Name], After: app, Owner: set}
		if change.Before != nil {
			change.After = appset.Updated(change.Before, app, set)
		}
		changes = append(changes, change)
	}
	return changes
}

// Check checks the Applications of a set that has just been written. Without a wait they may not exist
// yet, so it checks those that the set is known to generate.
func (w *SetWrite) Check(ctx context.Context) []finding.Finding {
	return w.Run.setReporter(w.Want).AfterWrite(ctx, func(scope audit.Scope) audit.Report {
		around, _ := w.Run.namespaceState(ctx, w.Want.Ref.Namespace) // The plan has reported what was skipped.
		// An ImageUpdater of this apply may have added rules since the write.
		set := withChange(w.live, w.Want.Declaration, w.Want.Declaration, around)
		if !w.WillWait || appset.Refreshing(w.live) {
			return w.Run.checkEach(ctx, plannedApplications(set, appset.PreviewOf(set), around), scope)
		}
		var changes []audit.Change
		for _, app := range appset.Generated(set, around.Applications) {
			changes = append(changes, audit.Change{After: app, Written: true, Owner: set})
		}
		return w.Run.checkEach(ctx, changes, scope)
	})
}

// checkEach checks the Applications of one set.
// They share their wiring, so a finding is given once, with all that have it.
func (r *Run) checkEach(ctx context.Context, changes []audit.Change, scope audit.Scope) audit.Report {
	reports := audit.InParallel(changes, func(change audit.Change) audit.Report {
		return r.Auditor.Collector.Change(ctx, change, scope)
	})

	var merged audit.Report
	for i, report := range reports {
		merged.Skipped = append(merged.Skipped, report.Skipped...)
		for _, f := range report.Findings {
			f.Applications = []string{changes[i].Result().Ref().Name}
			merged.Findings = append(merged.Findings, f)
		}
	}
	merged.Findings = finding.Merge(merged.Findings, finding.BySetting)
	for i, f := range merged.Findings {
		if f.Subject == "" {
			merged.Findings[i].Message = finding.AddSentence(f.Message, affectedSentence(f.Applications))
		}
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
