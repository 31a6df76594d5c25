package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
)

const (
	// siblingPatience is how long a write waits for a missing object that the same apply may be creating beside it.
	siblingPatience = 2 * time.Second
	siblingPoll     = 250 * time.Millisecond
)

// ignoreChecksField declares a resource's ignore_checks.
func ignoreChecksField(noun string) tfschema.Field {
	return tfschema.StringSet("ignore_checks", "Codes of findings to silence for this "+noun+", beside those of the provider's `ignore_checks`.").Check(check.CheckCode)
}

// checksState is what the checks keep for the length of a run.
type checksState struct {
	once     sync.Once
	surveyor *survey.Surveyor
	// said holds the warnings that have been given, and awaited when each missing object was first missed.
	said, awaited sync.Map
	// refreshes holds each Application from its refresh until its plan, which then needs no request of its own.
	refreshes sync.Map
}

// started is about when the CLI started the provider, which it does anew for a plan and for an apply.
var started = time.Now()

// surveyor returns the run's one Surveyor.
func (c *Config) surveyor() *survey.Surveyor {
	c.checks.once.Do(func() {
		c.checks.surveyor = &survey.Surveyor{
			Version: c.UpdaterVersion, Namespace: c.Namespace, Started: started,
			Kubernetes: c.Kubernetes, Applications: c.Applications, Updaters: c.imageUpdaters, ArgoCD: c.ArgoCD,
			Finder: func() (*installation.Finder, error) { return c.installation(c.UpdaterNamespace) },
		}
	})
	return c.checks.surveyor
}

// reach applies check_registries to a survey that would by default ask the given images' registries.
func (c *Config) reach(usual survey.Reach) survey.Reach {
	switch c.CheckRegistries {
	case RegistriesNever:
		return survey.NoImage
	case RegistriesAlways:
		return survey.AllImages
	}
	return usual
}

// A reporter turns the findings on one resource into diagnostics.
type reporter struct {
	*Config
	// object names the resource in summaries, and updater is its address if it is an ImageUpdater.
	object  string
	updater object.Ref
	ignored []string
	// locate returns the attribute at fault, or an empty path.
	locate func(check.Finding) path.Path
	diags  *diag.Diagnostics
}

// plan reports at plan. What is absent is left to the apply if the resource changes, since that may create it.
func (r reporter) plan(changing bool, look func(survey.Scope) survey.Report) {
	// An apply plans each change again, where an error would stop it half way. It is checked after its write.
	if r.Checks == ChecksOff || r.surveyor().Written() {
		return
	}
	report := look(survey.Scope{Registries: r.reach(survey.ChangedImages)})
	strict := r.Checks == ChecksError && !r.surveyor().Applying()
	for _, f := range report.Findings {
		if !f.Absent || !changing {
			r.report(f, strict)
		}
	}
	r.reportGaps(report.Gaps, r.ignored, r.diags)
}

// written reports after a write, and only warns: an error would taint what has just been created.
func (r reporter) written(ctx context.Context, look func(survey.Scope) survey.Report) {
	if r.Checks == ChecksOff {
		return
	}
	scope := survey.Scope{Registries: r.reach(survey.ChangedImages), Render: true}
	report := look(scope)
	for again := false; ; again = true {
		missing, patient := r.missing(report.Findings)
		if !missing || again && (!patient || storage.Sleep(ctx, siblingPoll) != nil) {
			break
		}
		r.surveyor().Invalidate()
		report = look(scope)
	}
	for _, f := range report.Findings {
		if f.Absent {
			f.Message += paragraphAfter(f.Message) + "If this apply has yet to get to that, all is well: the next plan checks again."
		}
		r.report(f, false)
	}
	r.reportGaps(report.Gaps, r.ignored, r.diags)
}

func paragraphAfter(text string) string {
	if strings.HasSuffix(text, ".") {
		return " "
	}
	return "\n\n"
}

// missing reports whether the cluster lacks something that has not been reported yet, and whether that is still worth waiting for.
func (r reporter) missing(findings []check.Finding) (missing, patient bool) {
	for _, f := range findings {
		if _, said := r.checks.said.Load(r.key(f)); !f.Absent || f.Needs != check.Cluster || said || r.silences(f.Code, r.ignored) {
			continue
		}
		since, _ := r.checks.awaited.LoadOrStore(string(f.Code)+cmp.Or(f.Subject, f.Message), time.Now())
		// An updater takes longer to install than any write should wait.
		missing, patient = true, patient || f.Code != codes.UpdaterNotRunning && time.Since(since.(time.Time)) < siblingPatience
	}
	return missing, patient
}

func (c *Config) silences(code codes.Code, own []string) bool {
	return slices.Contains(c.IgnoreChecks, string(code)) || slices.ContainsFunc(own, func(text string) bool { return strings.TrimSpace(text) == string(code) })
}

// key tells findings apart. One in an ImageUpdater is the same, whichever resource comes upon it.
func (r reporter) key(f check.Finding) string {
	switch {
	case f.Subject != "":
		return fmt.Sprint(f.Code, " ", f.Subject)
	case f.Reference > 0:
		return fmt.Sprint(f.Code, " ", f.Updater, f.Reference, f.At, f.Application)
	}
	return fmt.Sprint(f.Code, " ", r.object, f.At, f.Annotation, f.Field)
}

// report adds a finding. If strict is set, it is an error unless its cure may lie outside the resource.
func (r reporter) report(f check.Finding, strict bool) {
	if r.Checks == ChecksOff || r.silences(f.Code, r.ignored) {
		return
	}
	own := f.Updater == r.updater
	var d diag.Diagnostic
	if _, said := r.checks.said.LoadOrStore(r.key(f), true); strict && own && f.Subject == "" && f.Needs&(check.Cluster|check.Git) == 0 {
		d = diag.NewErrorDiagnostic(r.summary(f), r.detail(f))
	} else if !said {
		d = diag.NewWarningDiagnostic(r.summary(f), r.detail(f))
	} else {
		return
	}
	if at := r.locate(f); own && len(at.Steps()) > 0 {
		d = diag.WithPath(at, d)
	}
	r.diags.Append(d)
}

// summary is unique to a finding, since the CLI folds warnings that share one.
func (r reporter) summary(f check.Finding) string {
	parts := []string{r.object}
	if f.Subject != "" {
		return string(f.Code) + ": " + f.Subject
	}
	if f.Reference > 0 && f.Updater == r.updater {
		if parts = append(parts, fmt.Sprint("reference ", f.Reference)); f.Application != "" {
			parts = append(parts, "Application "+f.Application)
		}
	}
	if f.Image != "" {
		parts = append(parts, "image "+f.Image)
	} else if f.Annotation != "" {
		parts = append(parts, "key "+f.Annotation[strings.Index(f.Annotation, "/")+1:])
	}
	return unknown.Display(string(f.Code) + ": " + strings.Join(parts, ", "))
}

// detail says where the wiring is if it is not in this resource.
func (r reporter) detail(f check.Finding) string {
	if f.Updater == r.updater {
		return f.Message
	}
	return placed(f)
}

func placed(f check.Finding) string {
	if f.Reference == 0 || f.Subject != "" {
		return f.Message
	}
	return fmt.Sprintf("%s%sThe wiring is reference %d of the ImageUpdater %s.", f.Message, paragraphAfter(f.Message), f.Reference, f.Updater)
}

// reportGaps says, once a run, what could not be checked.
func (c *Config) reportGaps(gaps []survey.Gap, ignored []string, diags *diag.Diagnostics) {
	for _, gap := range gaps {
		if errors.Is(gap.Err, ErrUnknownConnection) || c.silences(codes.NotChecked, ignored) {
			continue
		}
		summary := string(codes.NotChecked) + ": " + gap.Subject
		if _, said := c.checks.said.LoadOrStore(summary, true); !said {
			diags.AddWarning(summary, fmt.Sprintf("%s To do without these checks, add %q to ignore_checks.", gap.Message, codes.NotChecked))
		}
	}
}

// liveFindings surveys a live Application for a data source. render has Argo CD render its sources.
func (c *Config) liveFindings(ctx context.Context, live object.Object, render bool, ignored []string, diags *diag.Diagnostics) survey.Report {
	report := c.surveyor().Application(ctx, live, survey.Scope{Registries: c.reach(survey.AllImages), Render: render, Audit: true})
	c.reportGaps(report.Gaps, ignored, diags)
	var findings []check.Finding
	for _, f := range report.Findings {
		f.Message = placed(f)
		// The updater's own faults are found from each wiring.
		repeated := slices.ContainsFunc(findings, func(earlier check.Finding) bool { return earlier.Code == f.Code && earlier.Message == f.Message })
		if !repeated {
			findings = append(findings, f)
		}
	}
	report.Findings = findings
	return report
}
