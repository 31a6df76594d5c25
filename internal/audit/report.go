package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// missingObjectTimeout is how long a write waits for a missing object that the same apply may be creating.
const missingObjectTimeout = 2 * time.Second

// A Reporter decides which findings on one resource or data source become warnings and errors.
type Reporter struct {
	Auditor *Auditor
	// Name identifies the resource in summaries.
	Name string
	// Updater is the resource's address if it is an ImageUpdater, and zero otherwise.
	Updater object.Ref
	// Ignored holds the resource's ignore_checks.
	Ignored []string
}

// A CheckFunc checks one resource. It may be called more than once.
type CheckFunc func(Scope) Report

// AtPlan checks a planned resource. If the resource changes, what the same apply may fix is left to AfterWrite.
func (r Reporter) AtPlan(changing bool, run CheckFunc) []finding.Finding {
	if !r.Auditor.ChecksPlans() {
		return nil
	}
	report := run(r.Auditor.Scope(ChangedImages))
	findings := report.Findings
	if changing {
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.MayResolveInApply && !f.LooksMisspelt })
		noteWhatTheApplyMayFix(findings)
	}
	for i, f := range findings {
		// A finding whose cure may lie outside the resource stays a warning.
		inConfiguration := r.owns(f) && f.Subject == "" && f.Needs&(finding.Cluster|finding.Git) == 0
		findings[i].Fails = r.Auditor.Checks == ChecksError && inConfiguration
	}
	return r.Say(slices.Concat(findings, report.Skipped))
}

// AfterWrite checks a resource that has just been written. It only warns, because an error would taint a new resource.
func (r Reporter) AfterWrite(ctx context.Context, run CheckFunc) []finding.Finding {
	if r.Auditor.Checks == ChecksOff {
		return nil
	}
	scope := r.Auditor.Scope(ChangedImages)
	var report Report
	looks := 0
	// If ctx ends, the last look is reported.
	_ = request.Poll(ctx, func(time.Time) (bool, error) {
		if looks > 0 {
			r.Auditor.Collector.Invalidate()
		}
		looks++
		report = run(scope)
		missing, worthWaiting := r.missingObjects(report.Findings)
		// The cache may be older than a missing object, so there is always a second look.
		return !missing || looks > 1 && !worthWaiting, nil
	})
	noteWhatTheApplyMayFix(report.Findings)
	return r.Say(slices.Concat(report.Findings, report.Skipped))
}

// Say words the findings that are not ignored, whatever the provider's checks argument is. A run gives each warning once.
func (r Reporter) Say(findings []finding.Finding) []finding.Finding {
	var said []finding.Finding
	for _, f := range findings {
		// A plan with an unknown connection is expected to check nothing.
		if r.Auditor.Ignores(f.Code, r.Ignored) || errors.Is(f.Err, client.ErrUnknownConnection) {
			continue
		}
		if r.Auditor.FirstInRun(r.key(f)) || f.Fails {
			said = append(said, r.worded(f))
		}
	}
	return said
}

// noteWhatTheApplyMayFix adds a sentence to the findings whose cause lies in an object that the same apply may write.
func noteWhatTheApplyMayFix(findings []finding.Finding) {
	for i, f := range findings {
		if f.MayResolveInApply || f.Code == finding.ProjectForbids || f.Code == finding.GitEntryShared {
			findings[i].Message = finding.AddSentence(f.Message,
				"If a later step of this apply fixes this, you can ignore this warning. The next plan checks again.")
		}
	}
}

// missingObjects reports whether the cluster lacks an object that has not been reported yet,
// and whether it may still appear.
func (r Reporter) missingObjects(findings []finding.Finding) (missing, worthWaiting bool) {
	for _, f := range findings {
		if !f.MayResolveInApply || f.Needs != finding.Cluster {
			continue
		}
		_, reported := r.Auditor.reported.Get(r.key(f))
		if reported || r.Auditor.Ignores(f.Code, r.Ignored) {
			continue
		}
		missing = true
		since, _ := r.Auditor.firstMissed.PutIfAbsent(string(f.Code)+cmp.Or(f.Subject, f.Message), time.Now())
		// An updater takes longer to install than any write should wait.
		if f.Code != finding.UpdaterNotRunning && time.Since(since) < missingObjectTimeout {
			worthWaiting = true
		}
	}
	return missing, worthWaiting
}

// owns reports whether the settings that a finding is about are in this resource.
func (r Reporter) owns(f finding.Finding) bool { return f.Updater == r.Updater }

// key tells findings apart. A shared cause, or a finding in an ImageUpdater, has one key whichever resource meets it.
func (r Reporter) key(f finding.Finding) string {
	switch {
	case f.Summary != "":
		return finding.ByMessage(f)
	case f.Subject != "":
		return finding.BySetting(f)
	case f.Reference > 0:
		return finding.BySetting(f) + firstApplication(f)
	}
	return finding.BySetting(f) + r.Name
}

func firstApplication(f finding.Finding) string {
	if len(f.Applications) == 0 {
		return ""
	}
	return f.Applications[0]
}
