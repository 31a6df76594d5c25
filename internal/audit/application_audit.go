package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// An Audit is what the data sources say of one Application.
type Audit struct {
	// Live is the Application. Callers must not change it.
	Live   object.Object
	Images []check.ImageStatus
	// Findings leaves out the ignored codes.
	Findings []check.Finding

	configs []*check.Facts
	gaps    []audit.Gap
}

// An auditor audits Applications for one data source, or for one wait.
type auditor struct {
	session *Session
	scope   audit.Scope
	// ignored holds the ignore_checks of the data source or the resource.
	ignored []string
	// silent ignores every code.
	silent bool
	// settling is set if the user has asked what is stuck.
	// Even what the provider's own settings hide is then a finding.
	settling bool
}

func (s *Session) auditor(ignored []string) auditor {
	scope := s.scope(audit.AllImages)
	scope.Audit = true
	return auditor{session: s, scope: scope, ignored: ignored}
}

// AuditApplication audits one Application, and has Argo CD render its sources.
// The diagnostics say what was not checked.
func (s *Session) AuditApplication(ctx context.Context, live object.Object, ignored []string) (Audit, []Diagnostic) {
	a := s.auditor(ignored)
	a.scope.Render = true
	result := a.audit(s.forDataSource(ctx), live)
	a.addBehind(&result, check.ImageStatus.BehindFinding)
	return result, s.reportGaps(result.gaps, ignored)
}

// audit gathers all but the findings on images that are behind, which depend on how long the caller has waited.
func (a auditor) audit(ctx context.Context, live object.Object) Audit {
	report := a.session.Collector.Application(ctx, live, a.scope)
	result := Audit{Live: live, configs: report.Configs, gaps: report.Gaps}
	for _, wiring := range report.Configs {
		for i := range wiring.Images {
			result.Images = append(result.Images, wiring.Status(&wiring.Images[i]))
		}
	}
	for _, f := range report.Findings {
		f.Message = messageWithUpdater(f)
		a.add(&result, f)
	}
	for _, gap := range a.gapsThatHideImages(result) {
		a.add(&result, check.Finding{
			Code: finding.NotChecked, Severity: check.Warning, Subject: gap.Subject, Message: gap.Message,
		})
	}
	return result
}

// add adds a finding unless it is ignored, or the audit has it already, as happens for a fault that wirings share.
func (a auditor) add(result *Audit, f check.Finding) {
	repeated := slices.ContainsFunc(result.Findings, func(earlier check.Finding) bool {
		return earlier.Code == f.Code && earlier.Message == f.Message
	})
	if !repeated && !a.silent && !a.session.Ignores(f.Code, a.ignored) {
		result.Findings = append(result.Findings, f)
	}
}

// addBehind adds a finding for each image that is behind.
func (a auditor) addBehind(result *Audit, problem func(check.ImageStatus) check.Finding) {
	for _, image := range result.Images {
		if image.Behind {
			a.add(result, problem(image))
		}
	}
}

// gapsThatHideImages returns the gaps that hide where an image stands. They become findings,
// since an audit without findings has to mean that the images run.
func (a auditor) gapsThatHideImages(result Audit) []audit.Gap {
	if len(result.Images) == 0 {
		// An ImageUpdater that could not be read may track some.
		return slices.DeleteFunc(slices.Clone(result.gaps), func(gap audit.Gap) bool {
			return errors.Is(gap.Err, ErrNoKubernetes) && !a.settling
		})
	}
	unknown := slices.IndexFunc(result.Images, func(image check.ImageStatus) bool { return image.Stage == check.Unknown })
	if unknown < 0 {
		return nil
	}
	onlyGitCanTell := result.Images[unknown].Eligible != "" && !result.Images[unknown].Behind
	switch {
	case a.scope.Registries == audit.NoImage && !a.settling:
		return nil
	case a.scope.Registries == audit.NoImage:
		return []audit.Gap{turnedOff("check_registries")}
	case a.scope.Git == audit.NoImage && a.settling && onlyGitCanTell:
		return append(slices.Clone(result.gaps), turnedOff("check_git"))
	}
	return result.gaps
}

func turnedOff(argument string) audit.Gap {
	message := fmt.Sprintf(`The provider has %s = "never", so settle cannot tell whether an image is stuck. `+
		`Remove that argument.`, argument)
	return audit.Gap{Subject: argument, Message: message}
}

// explanation lists the findings, each in a paragraph of its own.
func (a Audit) explanation() string {
	var text string
	for _, f := range a.Findings {
		text += fmt.Sprintf("\n\n%s: %s", f.Code, f.Message)
	}
	return text
}
