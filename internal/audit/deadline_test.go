package audit

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// The clock of this test is simulated. Like the CLI, it runs ten checks at a time.
func TestTheDeadlineEndsOnlySlowRuns(t *testing.T) {
	// The race detector crashes if simulated timers fire on several threads at once: see https://go.dev/issue/78156.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const checksPerServer, ms = 1000, time.Millisecond
	type servers map[string]time.Duration
	for name, tc := range map[string]struct {
		scope Scope
		phase client.Phase
		// servers says how long a check of each takes, and pause is the time between two checks.
		servers servers
		pause   time.Duration
		// finished is how many checks must finish. If some do not, the run must end within a minute.
		finished int
	}{
		"a plan, and a server that never ends":   {servers: servers{"a": time.Hour}},
		"a plan, and a server that crawls":       {servers: servers{"a": 3 * time.Second}},
		"a plan, and three slow servers":         {servers: servers{"a": time.Hour, "b": time.Hour, "c": time.Hour}},
		"a plan still asks a healthy server":     {servers: servers{"a": time.Hour, "b": 20 * ms}, finished: 1000},
		"a large healthy plan":                   {servers: servers{"a": 900 * ms}, finished: 1000},
		"an audit, and a server that never ends": {scope: Scope{Audit: true}, servers: servers{"a": time.Hour}},
		"a large healthy audit":                  {scope: Scope{Audit: true}, servers: servers{"a": 20 * time.Second}, finished: 1000},
		"a long apply":                           {phase: client.Applying, servers: servers{"a": 12 * time.Second}, pause: time.Minute, finished: 1000},
		"a wait":                                 {scope: Scope{Waiting: true}, servers: servers{"a": time.Hour}, finished: 1000},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				collector, started := offline(Settings{}).Collector, time.Now()
				collector.SetPhase(tc.phase)
				var finished, skipped atomic.Int64
				var group errgroup.Group
				group.SetLimit(10)
				for range checksPerServer {
					for server, takes := range tc.servers {
						group.Go(func() error {
							found := collector.collect(tc.scope).withDeadline(t.Context(), server, func(ctx context.Context) []finding.Finding {
								if request.Sleep(ctx, takes) == nil {
									finished.Add(1)
								}
								return nil
							})
							skipped.Add(int64(len(found)))
							return request.Sleep(t.Context(), tc.pause)
						})
					}
				}
				_ = group.Wait()

				all, took := checksPerServer*len(tc.servers), time.Since(started)
				if int(finished.Load()) < tc.finished || int(finished.Load()+skipped.Load()) < all {
					t.Errorf("of %d checks, %d finished and %d gave a gap", all, finished.Load(), skipped.Load())
				}
				if tc.finished < all && took > time.Minute {
					t.Errorf("the run took %s", took)
				}
			})
		})
	}
}
