package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

const (
	// slowCheckBudget is how long one run waits for slow checks, however many of them run at once.
	slowCheckBudget = 35 * time.Second
	// A check becomes slow after slowInPlan in a plan, and after slowInAudit in a data source or after a write.
	slowInPlan  = time.Second
	slowInAudit = 10 * time.Second
	// deadlineTick is how often a slow check looks at the budget.
	deadlineTick = 100 * time.Millisecond
)

var errDeadline = errors.New("the run's time for slow checks is used up")

// A deadline bounds the checks of one run that contact registries, git servers and Argo CD.
//
// It counts only the time during which some check is slow, so neither many quick checks nor a long apply use it up.
// Once it has passed, a check that becomes slow is cancelled and its server is skipped. Other servers are still asked.
// The zero deadline is ready to use.
type deadline struct {
	mu    sync.Mutex
	spent time.Duration
	// countedUntil keeps checks that are slow at the same time from each adding that time.
	countedUntil time.Time
	// skipped holds the servers that were too slow.
	skipped cache.Map[string, bool]
}

// withDeadline runs a check that contacts a server, which is named as in "the registry ghcr.io".
// If the deadline cancels or skips the check, the result is the one finding that all such checks share.
func (c *collection) withDeadline(ctx context.Context, server string, check func(context.Context) []finding.Finding) []finding.Finding {
	if c.scope.Waiting {
		return check(ctx)
	}
	_, skipped := c.deadline.skipped.Get(server)
	if skipped {
		slog.DebugContext(ctx, "Skipping a check, because its server was too slow", "server", server)
		return skippedByDeadline(server)
	}
	// A plan must end soon. An audit or an apply may take as long as it needs, provided that its checks keep ending.
	mustEndSoon := !c.scope.Audit && c.Phase() != client.Applying
	slowAfter := slowInAudit
	if mustEndSoon {
		slowAfter = slowInPlan
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go c.deadline.watch(ctx, cancel, server, slowAfter)
	unchecked := check(ctx)
	if errors.Is(context.Cause(ctx), errDeadline) {
		return skippedByDeadline(server)
	}
	if !mustEndSoon {
		c.deadline.restart()
	}
	return unchecked
}

func skippedByDeadline(server string) []finding.Finding {
	return []finding.Finding{{Code: finding.NotChecked, Subject: "slow servers", Err: errDeadline, Message: fmt.Sprintf(
		"This run has waited %s for slow answers, which is the limit. It skips the remaining checks that need %s, "+
			"or any other server that is slow. Run it again when the server is faster.", slowCheckBudget, server)}}
}

// watch counts the time for which one check is slow, and cancels the check when the budget is used up.
func (d *deadline) watch(ctx context.Context, cancel context.CancelCauseFunc, server string, slowAfter time.Duration) {
	for wait := slowAfter; ; wait = deadlineTick {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if !d.spend(server) {
			cancel(errDeadline)
			return
		}
	}
}

// spend counts the last tick, and reports whether a slow check of the server may go on.
func (d *deadline) spend(server string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spent += min(deadlineTick, time.Since(d.countedUntil))
	d.countedUntil = time.Now()
	if d.spent >= slowCheckBudget {
		d.skipped.Put(server, true)
	}
	_, skipped := d.skipped.Get(server)
	return !skipped
}

// restart gives the run its whole budget again. Servers that were too slow stay skipped.
func (d *deadline) restart() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spent = 0
}
