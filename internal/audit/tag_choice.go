package session

import (
	"context"
	"errors"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// ChooseTag returns the tag that the updater would pick for an image. The running tag may be empty.
// The diagnostics are also set beside an error, which they may explain.
func (s *Session) ChooseTag(ctx context.Context, image updater.Tracked, running string, ignored []string,
) (audit.Choice, []Diagnostic, error) {
	choice, err := s.Collector.Image(s.forDataSource(ctx), image, running)
	choice.Findings = slices.DeleteFunc(choice.Findings, func(f check.Finding) bool { return s.Ignores(f.Code, ignored) })
	// Choosing a tag needs no cluster, so having none is not worth a warning.
	_, clusterErr := s.Kubernetes()
	if errors.Is(clusterErr, kube.ErrNotConfigured) || errors.Is(clusterErr, ErrNoKubernetes) {
		return choice, nil, err
	}
	return choice, s.reportGaps(choice.Gaps, ignored), err
}
