package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
)

// An Audit is what the data sources say of one Application.
type Audit struct {
	// Live is the Application. Callers must not change it.
	Live   object.Object
	Images []check.ImageStatus
	// Findings leaves out the ignored codes.
	Findings []check.Finding

	wirings []*check.Facts
	gaps    []survey.Gap
}

// An auditor audits Applications for one data source, or for one wait.
type auditor struct {
	session *Session
	scope   survey.Scope
	// ignored holds the ignore_checks of the data source or the resource.
	ignored []string
	// silent ignores every code.
	silent bool
	// settling is set if the user has asked what is stuck.
	// Even what the provider's own settings hide is then a finding.
	settling bool
}

func (s *Session) auditor(ignored []string) auditor {
	scope := s.scope(survey.AllImages)
	scope.Audit = true
	return auditor{session: s, scope: scope, ignored: ignored}
}

// AuditApplication audits one Application, and has Argo CD render its sources.
// The diagnostics say what was not checked.
func (s *Session) AuditApplication(ctx context.Context, live object.Object, ignored []string) (Audit, []Diagnostic) {
	a := s.auditor(ignored)
	a.scope.Render = true
	audit := a.audit(s.forDataSource(ctx), live)
	a.addBehind(&audit, check.ImageStatus.BehindFinding)
	return audit, s.reportGaps(audit.gaps, ignored)
}

// audit gathers all but the findings on images that are behind, which depend on how long the caller has waited.
func (a auditor) audit(ctx context.Context, live object.Object) Audit {
	report := a.session.Surveyor.Application(ctx, live, a.scope)
	audit := Audit{Live: live, wirings: report.Wirings, gaps: report.Gaps}
	for _, wiring := range report.Wirings {
		for i := range wiring.Images {
			audit.Images = append(audit.Images, wiring.Status(&wiring.Images[i]))
		}
	}
	for _, f := range report.Findings {
		f.Message = messageWithUpdater(f)
		a.add(&audit, f)
	}
	for _, gap := range a.gapsThatHideImages(audit) {
		a.add(&audit, check.Finding{
			Code: codes.NotChecked, Severity: check.Warning, Subject: gap.Subject, Message: gap.Message,
		})
	}
	return audit
}

// add adds a finding unless it is ignored, or the audit has it already, as happens for a fault that wirings share.
func (a auditor) add(audit *Audit, f check.Finding) {
	repeated := slices.ContainsFunc(audit.Findings, func(earlier check.Finding) bool {
		return earlier.Code == f.Code && earlier.Message == f.Message
	})
	if !repeated && !a.silent && !a.session.Ignores(f.Code, a.ignored) {
		audit.Findings = append(audit.Findings, f)
	}
}

// addBehind adds a finding for each image that is behind.
func (a auditor) addBehind(audit *Audit, finding func(check.ImageStatus) check.Finding) {
	for _, image := range audit.Images {
		if image.Behind {
			a.add(audit, finding(image))
		}
	}
}

// gapsThatHideImages returns the gaps that hide where an image stands. They become findings,
// since an audit without findings has to mean that the images run.
func (a auditor) gapsThatHideImages(audit Audit) []survey.Gap {
	if len(audit.Images) == 0 {
		// An ImageUpdater that could not be read may track some.
		return slices.DeleteFunc(slices.Clone(audit.gaps), func(gap survey.Gap) bool {
			return errors.Is(gap.Err, ErrNoKubernetes) && !a.settling
		})
	}
	unknown := slices.IndexFunc(audit.Images, func(image check.ImageStatus) bool { return image.Stage == check.Unknown })
	if unknown < 0 {
		return nil
	}
	onlyGitCanTell := audit.Images[unknown].Eligible != "" && !audit.Images[unknown].Behind
	switch {
	case a.scope.Registries == survey.NoImage && !a.settling:
		return nil
	case a.scope.Registries == survey.NoImage:
		return []survey.Gap{turnedOff("check_registries")}
	case a.scope.Git == survey.NoImage && a.settling && onlyGitCanTell:
		return append(slices.Clone(audit.gaps), turnedOff("check_git"))
	}
	return audit.gaps
}

func turnedOff(argument string) survey.Gap {
	message := fmt.Sprintf(`The provider has %s = "never", so settle cannot tell whether an image is stuck. `+
		`Remove that argument.`, argument)
	return survey.Gap{Subject: argument, Message: message}
}

// explanation lists the findings, each in a paragraph of its own.
func (a Audit) explanation() string {
	var text string
	for _, f := range a.Findings {
		text += fmt.Sprintf("\n\n%s: %s", f.Code, f.Message)
	}
	return text
}
