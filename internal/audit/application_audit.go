package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// An Audit is what the data sources say of one Application.
type Audit struct {
	// Live is the Application. Callers must not change it.
	Live   object.Object
	Images []check.ImageStatus
	// Findings leaves out the ignored codes.
	Findings []finding.Finding
	// Configs holds the facts of each wiring that has images.
	Configs []*check.Facts

	skipped []finding.Finding
}

// An inspection audits Applications for one data source, or for one wait.
type inspection struct {
	auditor *Auditor
	scope   Scope
	// ignored holds the ignore_checks of the data source or the resource.
	ignored []string
	// silent ignores every code.
	silent bool
	// settling is set if the user has asked what is stuck.
	// Even what the provider's own settings hide is then a finding.
	settling bool

	// workloadsAfter is the time before which no workload may have been read.
	workloadsAfter time.Time
	// showsWorkloads is set if the workloads are part of the answer, so that they are read even where the stage is clear.
	showsWorkloads bool
	// awaitedTags are those of a wait's goals.
	awaitedTags []string
}

// asOfNow has the workloads read again, so that they are no older than the Applications.
// Waits poll at the same moments, so they still share each list.
func (in inspection) asOfNow() inspection {
	in.workloadsAfter = time.Now().Truncate(time.Second)
	return in
}

func (in inspection) ignores(code finding.Code) bool { return in.auditor.Ignores(code, in.ignored) }

func (a *Auditor) inspection(ignored []string) inspection {
	scope := a.Scope(AllImages)
	scope.Audit = true
	return inspection{auditor: a, scope: scope, ignored: ignored}
}

// ofOne is for the audit of a single Application. Argo CD renders its sources, and its workloads are read.
// No other Application is, so that the time does not depend on how many there are.
func (in inspection) ofOne() inspection {
	in.scope.Render, in.scope.Single, in.showsWorkloads = true, true, true
	return in
}

// AuditApplication audits one Application. The diagnostics say what was not checked.
func (a *Auditor) AuditApplication(ctx context.Context, live object.Object, ignored []string) (Audit, []finding.Finding) {
	in := a.inspection(ignored).ofOne().asOfNow()
	result := in.audit(a.forDataSource(ctx), live)
	in.addBehind(&result)
	return result, Reporter{Auditor: a, Ignored: ignored}.Say(result.skipped)
}

// audit gathers all but the findings on images that are behind, which depend on how long the caller has waited.
func (in inspection) audit(ctx context.Context, live object.Object) Audit {
	in.scope.Observe = in.observe
	report := in.auditor.Collector.Application(ctx, live, in.scope)
	result := Audit{Live: live, Configs: report.Configs, skipped: report.Skipped}
	for _, wiring := range report.Configs {
		wiring.App.Findings = report.Findings
		for i := range wiring.Images {
			result.Images = append(result.Images, wiring.Status(&wiring.Images[i]))
		}
	}
	var findings []finding.Finding
	for _, f := range report.Findings {
		f.Message = messageWithUpdater(f)
		findings = append(findings, f)
	}
	for _, skipped := range in.skippedThatHideImages(result) {
		skipped.Severity = finding.Warning
		findings = append(findings, skipped)
	}
	in.add(&result, findings...)
	return result
}

// add adds the findings that are not ignored, and that the audit does not have already, as happens for a fault that wirings share.
func (in inspection) add(result *Audit, findings ...finding.Finding) {
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return in.silent || in.ignores(f.Code) })
	result.Findings = finding.Merge(append(result.Findings, findings...), finding.ByMessage)
}

// addBehind adds a finding for each image that is not live.
func (in inspection) addBehind(result *Audit) {
	var findings []finding.Finding
	for _, image := range result.Images {
		findings = append(findings, ifNotLive(image)...)
	}
	in.add(result, findings...)
}

func ifNotLive(image check.ImageStatus) []finding.Finding {
	switch {
	case image.Unseen:
		return []finding.Finding{image.UnseenFinding()}
	case image.Behind:
		return []finding.Finding{image.BehindFinding()}
	}
	return nil
}

// markStuck is for an image that has been behind for all of a wait. If the audit names its cause, that alone becomes
// the error. Otherwise it returns the finding to add.
func (a *Audit) markStuck(image check.ImageStatus, waited time.Duration) []finding.Finding {
	named := false
	for i, f := range a.Findings {
		if image.IsExplainedBy(f) {
			named, a.Findings[i].Severity = true, finding.Error
		}
	}
	switch {
	case named:
		return nil
	case image.Unseen:
		return []finding.Finding{image.UnseenFinding()}
	}
	return []finding.Finding{image.StuckFinding(waited)}
}

// skippedThatHideImages returns the skipped checks that hide where an image stands. They become findings,
// since an audit without findings has to mean that the images run.
func (in inspection) skippedThatHideImages(result Audit) []finding.Finding {
	if len(result.Images) == 0 {
		// An ImageUpdater that could not be read may track some.
		return slices.DeleteFunc(slices.Clone(result.skipped), func(skipped finding.Finding) bool {
			return errors.Is(skipped.Err, client.ErrNoKubernetes) && !in.settling
		})
	}
	// An image that is Unseen has a finding of its own.
	unknown := slices.IndexFunc(result.Images, func(image check.ImageStatus) bool { return image.Stage == check.Unknown && !image.Unseen })
	if unknown < 0 {
		return nil
	}
	onlyGitCanTell := result.Images[unknown].Eligible != "" && !result.Images[unknown].Behind
	switch {
	case in.scope.Registries == NoImage && !in.settling:
		return nil
	case in.scope.Registries == NoImage:
		return []finding.Finding{turnedOff("check_registries")}
	case in.scope.Git == NoImage && in.settling && onlyGitCanTell:
		return append(slices.Clone(result.skipped), turnedOff("check_git"))
	}
	return result.skipped
}

func turnedOff(argument string) finding.Finding {
	message := fmt.Sprintf(`The provider has %s = "never", so settle cannot tell whether an image is stuck. `+
		`Remove that argument.`, argument)
	return finding.Finding{Code: finding.NotChecked, Subject: argument, Message: message}
}

// explanation lists the findings, each in a paragraph of its own.
func (a Audit) explanation() string {
	var text string
	for _, f := range a.Findings {
		text += fmt.Sprintf("\n\n%s: %s", f.Code, f.Message)
	}
	return text
}
