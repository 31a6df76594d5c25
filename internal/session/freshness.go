package session

import (
	"context"
	"os"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
)

// isPlan reports whether a run is certainly a plan. The plugin protocol does not say.
// A command that plans and then applies starts the provider twice, and the first start is the plan.
func isPlan(settings Settings) bool {
	if settings.PlanningCommandID == "" {
		return false
	}
	const key = "the plan has started"
	starts := history{command: settings.PlanningCommandID}
	isFirst := starts.markReported(key)
	// If the first start could leave no record, the second looks like the first.
	_, err := os.Stat(starts.file(key))
	return isFirst && err == nil
}

// ForDataSource returns the context in which a data source reads.
//
// A plan changes nothing, so its data sources share every response, and a repository is listed once.
// During an apply each reads afresh, because the resources that it depends on may just have pushed an image.
func (s *Session) ForDataSource(ctx context.Context) context.Context {
	if s.isPlan {
		return ctx
	}
	return cache.Fresh(ctx)
}
