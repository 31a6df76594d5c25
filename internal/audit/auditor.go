package audit

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// An Auditor runs the checks of one run, and remembers what it has reported. It is safe for concurrent use.
type Auditor struct {
	Settings
	Collector *Collector

	observer observer
	// reported holds the key of each warning that the run has given.
	reported cache.Map[string, bool]
	// firstMissed holds the time at which a write first found each missing object missing.
	firstMissed cache.Map[string, time.Time]
}

// New returns the Auditor of a run. It makes no request.
func New(c *client.Client, settings Settings, planned *Planned) *Auditor {
	collector := &Collector{Client: c, FallbackLogins: settings.FallbackLogins, planned: planned}
	return &Auditor{Settings: settings, Collector: collector}
}

// ChecksPlans reports whether a planned change is checked. An apply plans each change again, and an error there
// would stop it half way. So once the run is known to be an apply, changes are checked only after their write.
func (a *Auditor) ChecksPlans() bool {
	return a.Checks != ChecksOff && a.Collector.Phase() != client.Applying
}

// Ignores reports whether the provider's ignore_checks, or that of a resource, silences a code.
func (a *Auditor) Ignores(code finding.Code, ignored []string) bool {
	matches := func(listed string) bool { return finding.Code(strings.TrimSpace(listed)) == code }
	return code != "" && (slices.ContainsFunc(a.IgnoreChecks, matches) || slices.ContainsFunc(ignored, matches))
}

// FirstInRun reports whether this is the run's first call with a key. It is for a warning that many resources would give.
func (a *Auditor) FirstInRun(key string) bool {
	_, first := a.reported.PutIfAbsent(key, true)
	return first
}

// forDataSource returns the context in which a data source reads.
//
// A plan changes nothing, so its data sources share every response. In any other phase, a resource that a data source
// depends on may just have pushed an image. So it shares only the requests that are made while it reads.
func (a *Auditor) forDataSource(ctx context.Context) context.Context {
	if a.Collector.Phase() == client.Planning {
		return ctx
	}
	return cache.Fresh(ctx)
}
