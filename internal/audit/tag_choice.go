package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// ChooseTag returns the tag that the updater would pick for an image. The running tag may be empty.
// The diagnostics are also set beside an error, which they may explain.
func (a *Auditor) ChooseTag(ctx context.Context, image updater.Tracked, running string, ignored []string,
) (Choice, []finding.Finding, error) {
	choice, err := a.Collector.Image(a.forDataSource(ctx), image, running)
	choice.Findings = slices.DeleteFunc(choice.Findings, func(f finding.Finding) bool { return a.Ignores(f.Code, ignored) })
	// Choosing a tag needs no cluster, so having none is not worth a warning.
	_, clusterErr := a.Collector.Kubernetes()
	if errors.Is(clusterErr, kube.ErrNotConfigured) || errors.Is(clusterErr, client.ErrNoKubernetes) {
		return choice, nil, err
	}
	return choice, Reporter{Auditor: a, Ignored: ignored}.Say(choice.Skipped), err
}
