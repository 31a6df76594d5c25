package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// name identifies a set in summaries.
func (d DeclaredSet) name() string { return unknown.Display(d.Ref.String()) }

func (s *Session) setReporter(set DeclaredSet) reporter {
	return reporter{session: s, name: set.name(), ignored: set.Ignored}
}

// checkUnchangedSet checks the Applications that a set has generated, and reports the controller's own error.
func (s *Session) checkUnchangedSet(ctx context.Context, want DeclaredSet, live object.Object,
	preview appset.Preview, around appset.NamespaceState,
) []Diagnostic {
	var changes []audit.Change
	for _, app := range appset.Generated(live, around.Applications) {
		changes = append(changes, audit.Change{Before: app, Owner: live})
	}
	return s.setReporter(want).atPlan(false, func(scope audit.Scope) audit.Report {
		report := s.checkEach(ctx, changes, scope)
		// A fault of the set is the cause of its error, and has been reported.
		message := appset.ErrorOf(live)
		if message != "" && len(preview.Faults) == 0 {
			report.Findings = append(report.Findings, check.Finding{
				Code: finding.SetError, Needs: check.Cluster, Severity: check.Error,
				Message: "Some Applications of this set may be missing or out of date. Its controller reports: " +
					redact.For(live).Text(message),
			})
		}
		return report
	})
}

// checkChangedSet checks the Applications that a planned set is known to generate.
func (s *Session) checkChangedSet(ctx context.Context, want DeclaredSet, set object.Object,
	preview appset.Preview, around appset.NamespaceState,
) []Diagnostic {
	return s.setReporter(want).atPlan(true, func(scope audit.Scope) audit.Report {
		return s.checkEach(ctx, plannedApplications(set, preview, around), scope)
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
func (w *SetWrite) Check(ctx context.Context) []Diagnostic {
	return w.Session.setReporter(w.Want).afterWrite(ctx, func(scope audit.Scope) audit.Report {
		around, _ := w.Session.namespaceState(ctx, w.Want.Ref.Namespace) // The plan has reported the gaps.
		// An ImageUpdater of this apply may have added rules since the write.
		set := withChange(w.live, w.Want.Declaration, w.Want.Declaration, around)
		if !w.WillWait || appset.Refreshing(w.live) {
			return w.Session.checkEach(ctx, plannedApplications(set, appset.PreviewOf(set), around), scope)
		}
		var changes []audit.Change
		for _, app := range appset.Generated(set, around.Applications) {
			changes = append(changes, audit.Change{After: app, Written: true, Owner: set})
		}
		return w.Session.checkEach(ctx, changes, scope)
	})
}

// checkEach checks the Applications of one set.
// They share their wiring, so a finding is given once, with all that have it.
func (s *Session) checkEach(ctx context.Context, changes []audit.Change, scope audit.Scope) audit.Report {
	reports := audit.InParallel(changes, func(change audit.Change) audit.Report {
		return s.Collector.Change(ctx, change, scope)
	})

	var merged audit.Report
	var affected [][]string
	for i, report := range reports {
		merged.Gaps = append(merged.Gaps, report.Gaps...)
		for _, problem := range report.Findings {
			first := slices.IndexFunc(merged.Findings, func(f check.Finding) bool { return sameSetting(f, problem) })
			if first < 0 {
				first = len(merged.Findings)
				merged.Findings = append(merged.Findings, problem)
				affected = append(affected, nil)
			}
			affected[first] = append(affected[first], changes[i].Result().Ref().Name)
		}
	}
	for i, problem := range merged.Findings {
		if problem.Subject == "" {
			merged.Findings[i].Message = addSentence(problem.Message, affectedSentence(slices.Compact(affected[i])))
		}
	}
	return merged
}

// sameSetting reports whether two findings have one code, and are about one setting.
func sameSetting(a, b check.Finding) bool {
	return a.Code == b.Code && a.Subject == b.Subject &&
		a.At == b.At && a.Annotation == b.Annotation && a.Field == b.Field &&
		a.Updater == b.Updater && a.Reference == b.Reference
}

func affectedSentence(names []string) string {
	sentence := fmt.Sprintf("This is about the Application %s.", names[0])
	if len(names) > 1 {
		sentence += fmt.Sprintf(" The same check fails for %s.", check.Enumerate(names[1:]))
	}
	return sentence
}
