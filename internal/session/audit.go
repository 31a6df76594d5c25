package session

import (
	"context"
	"errors"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// AuditApplication checks a live Application for a data source. If render is set, Argo CD renders its sources.
// The report leaves out the ignored findings. The diagnostics say what could not be checked.
func (s *Session) AuditApplication(ctx context.Context, live object.Object, render bool, ignored []string) (survey.Report, []Diagnostic) {
	scope := s.scope(survey.AllImages)
	scope.Render, scope.Audit = render, true
	report := s.Surveyor.Application(ctx, live, scope)

	var findings []check.Finding
	for _, f := range s.withoutIgnored(report.Findings, ignored) {
		f.Message = messageWithUpdater(f)
		// A fault of the updater itself is found once for each wiring.
		repeated := slices.ContainsFunc(findings, func(earlier check.Finding) bool {
			return earlier.Code == f.Code && earlier.Message == f.Message
		})
		if !repeated {
			findings = append(findings, f)
		}
	}
	report.Findings = findings
	return report, s.reportGaps(report.Gaps, ignored)
}

// ChooseTag returns the tag that the updater would pick for an image. The running tag may be empty.
// The diagnostics are also set beside an error, which they may explain.
func (s *Session) ChooseTag(ctx context.Context, image updater.Tracked, running string, ignored []string) (survey.Choice, []Diagnostic, error) {
	choice, err := s.Surveyor.Image(s.ForDataSource(ctx), image, running)
	choice.Findings = s.withoutIgnored(choice.Findings, ignored)
	// Choosing a tag needs no cluster, so having none is not worth a warning.
	if _, clusterErr := s.Kubernetes(); errors.Is(clusterErr, kube.ErrNotConfigured) || errors.Is(clusterErr, ErrNoKubernetes) {
		return choice, nil, err
	}
	return choice, s.reportGaps(choice.Gaps, ignored), err
}

func (s *Session) withoutIgnored(findings []check.Finding, ignored []string) []check.Finding {
	return slices.DeleteFunc(findings, func(f check.Finding) bool { return s.Ignores(f.Code, ignored) })
}
