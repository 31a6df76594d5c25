package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const (
	// missingObjectTimeout is how long a write waits for a missing object that the same apply may be creating.
	missingObjectTimeout = 2 * time.Second
	missingObjectPoll    = 250 * time.Millisecond
)

// A Diagnostic is a warning or an error for the user.
type Diagnostic struct {
	IsError         bool
	Summary, Detail string
	// Code is set if the guide to the checks explains the cause.
	Code finding.Code
	// Finding is set if the cause lies in the resource's own configuration, so that the caller can point at its line.
	Finding *check.Finding
}

// A reporter decides which findings on one resource become warnings and errors.
type reporter struct {
	session *Session
	// name identifies the resource in summaries.
	name string
	// updater is the resource's address if it is an ImageUpdater, and zero otherwise.
	updater object.Ref
	// ignored holds the resource's ignore_checks.
	ignored []string
}

// A checkFunc checks one resource. It may be called more than once.
type checkFunc func(audit.Scope) audit.Report

// checksPlans reports whether a planned change is checked. An apply plans each change again, and an error there
// would stop it half way. So once the run has written something, changes are checked only after their write.
func (s *Session) checksPlans() bool { return s.Checks != ChecksOff && !s.Collector.Written() }

// failsOnFindings reports whether findings at plan are errors.
func (s *Session) failsOnFindings() bool { return s.Checks == ChecksError && !s.Collector.Applying() }

// Ignores reports whether the provider's ignore_checks, or that of a resource, silences a code.
func (s *Session) Ignores(code finding.Code, ignored []string) bool {
	matches := func(listed string) bool { return finding.Code(strings.TrimSpace(listed)) == code }
	return slices.ContainsFunc(s.IgnoreChecks, matches) || slices.ContainsFunc(ignored, matches)
}

// atPlan checks a planned resource. If the resource changes, what the same apply may fix is left to afterWrite.
func (r reporter) atPlan(changing bool, run checkFunc) []Diagnostic {
	if !r.session.checksPlans() {
		return nil
	}
	report := run(r.session.scope(audit.ChangedImages))
	findings := report.Findings
	if changing {
		findings = slices.DeleteFunc(findings, func(f check.Finding) bool { return f.MayResolveInApply && !f.LooksMisspelt })
		noteWhatTheApplyMayFix(findings)
	}
	return append(r.report(findings, r.session.failsOnFindings()), r.session.reportGaps(report.Gaps, r.ignored)...)
}

// afterWrite checks a resource that has just been written. It only warns, because an error would taint a new resource.
func (r reporter) afterWrite(ctx context.Context, run checkFunc) []Diagnostic {
	if r.session.Checks == ChecksOff {
		return nil
	}
	scope := r.session.scope(audit.ChangedImages)
	scope.Render = true
	report := run(scope)
	// The cache may be older than a missing object, so the first retry is immediate.
	for first := true; ; first = false {
		missing, worthWaiting := r.missingObjects(report.Findings)
		if !missing {
			break
		}
		if !first && (!worthWaiting || request.Sleep(ctx, missingObjectPoll) != nil) {
			break
		}
		r.session.Collector.Invalidate()
		report = run(scope)
	}
	noteWhatTheApplyMayFix(report.Findings)
	return append(r.report(report.Findings, false), r.session.reportGaps(report.Gaps, r.ignored)...)
}

// noteWhatTheApplyMayFix adds a sentence to the findings whose cause lies in an object that the same apply may write.
func noteWhatTheApplyMayFix(findings []check.Finding) {
	for i, f := range findings {
		if f.MayResolveInApply || f.Code == finding.ProjectForbids {
			findings[i].Message = addSentence(f.Message,
				"If a later step of this apply fixes this, you can ignore this warning. The next plan checks again.")
		}
	}
}

// missingObjects reports whether the cluster lacks an object that has not been reported yet,
// and whether it may still appear.
func (r reporter) missingObjects(findings []check.Finding) (missing, worthWaiting bool) {
	for _, f := range findings {
		if !f.MayResolveInApply || f.Needs != check.Cluster {
			continue
		}
		_, reported := r.session.reported.Get(r.key(f))
		if reported || r.session.Ignores(f.Code, r.ignored) {
			continue
		}
		missing = true
		since, _ := r.session.firstMissed.PutIfAbsent(string(f.Code)+cmp.Or(f.Subject, f.Message), time.Now())
		// An updater takes longer to install than any write should wait.
		if f.Code != finding.UpdaterNotRunning && time.Since(since) < missingObjectTimeout {
			worthWaiting = true
		}
	}
	return missing, worthWaiting
}

// report returns the diagnostics for the findings that are not silenced. A command gives each warning once.
// If strict is set, a finding is an error, unless its cure may lie outside the resource.
func (r reporter) report(findings []check.Finding, strict bool) []Diagnostic {
	if r.session.Checks == ChecksOff {
		return nil
	}
	var diagnostics []Diagnostic
	for _, f := range findings {
		if r.session.Ignores(f.Code, r.ignored) {
			continue
		}
		first := r.session.firstInCommand(r.key(f))
		d := r.diagnostic(f)
		d.IsError = strict && r.owns(f) && f.Subject == "" && f.Needs&(check.Cluster|check.Git) == 0
		if first || d.IsError {
			diagnostics = append(diagnostics, d)
		}
	}
	return diagnostics
}

// owns reports whether the wiring that a finding is about is in this resource.
func (r reporter) owns(f check.Finding) bool { return f.Updater == r.updater }

// key tells findings apart. A finding in an ImageUpdater has the same key whichever resource comes upon it.
func (r reporter) key(f check.Finding) string {
	switch {
	case f.Subject != "":
		return fmt.Sprint(f.Code, " ", f.Subject)
	case f.Reference > 0:
		return fmt.Sprint(f.Code, " ", f.Updater, f.Reference, f.At, f.Application)
	}
	return fmt.Sprint(f.Code, " ", r.name, f.At, f.Annotation, f.Field)
}

// reportGaps warns of what could not be checked, once a command for each subject.
func (s *Session) reportGaps(gaps []audit.Gap, ignored []string) []Diagnostic {
	var diagnostics []Diagnostic
	for _, gap := range gaps {
		if errors.Is(gap.Err, ErrUnknownConnection) || s.Ignores(finding.NotChecked, ignored) {
			continue
		}
		summary := fmt.Sprintf("%s: %s", finding.NotChecked, gap.Subject)
		if s.firstInCommand(summary) {
			detail := fmt.Sprintf("%s To silence this warning, add %q to ignore_checks.", gap.Message, finding.NotChecked)
			diagnostics = append(diagnostics, Diagnostic{Summary: summary, Detail: detail, Code: finding.NotChecked})
		}
	}
	return diagnostics
}

// withoutRepeats leaves out the warnings that this command has given. An apply plans each change a second time.
func (s *Session) withoutRepeats(diagnostics []Diagnostic) []Diagnostic {
	return slices.DeleteFunc(diagnostics, func(d Diagnostic) bool {
		return !d.IsError && !s.firstInCommand(d.Summary+d.Detail)
	})
}
