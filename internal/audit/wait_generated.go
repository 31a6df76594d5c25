package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// describedApplications is how many Applications a failed wait describes. It names the others.
const describedApplications = 3

// A generatedWatch follows one Application of a set.
type generatedWatch struct {
	*Watch
	live object.Object
	// doneAt is the resourceVersion at which it was last found deployed, or "".
	doneAt string
}

func (g *generatedWatch) version() string {
	return g.live.Child("metadata").GetString("resourceVersion")
}

func (g *generatedWatch) isDone() bool { return g.doneAt == g.version() }

func (g *generatedWatch) look(ctx context.Context) error {
	deployed, err := g.Look(ctx, g.live)
	if deployed && application.Ready(g.live) {
		g.doneAt = g.version()
	}
	if err != nil {
		return fmt.Errorf("the Application %s is not deployed. %w", g.live.Ref().Name, err)
	}
	return nil
}

// AwaitGenerated waits until each Application of a set is Synced and Healthy, and its workloads run the tags that are
// written or pinned. It stops as soon as waiting cannot help. ignored holds the resource's ignore_checks.
func (a *Auditor) AwaitGenerated(ctx context.Context, set object.Object, ignored []string) error {
	objectStore, err := a.Collector.Store(kube.Applications)
	if err != nil {
		return err
	}
	// The controller has changed the Applications since they were cached.
	defer objectStore.Invalidate()
	watches := map[string]*generatedWatch{}
	var pending []*generatedWatch
	_, err = objectStore.AwaitList(ctx, store.Query{Namespace: set.Ref().Namespace}, func(apps []object.Object) (bool, error) {
		pending = nil
		for _, app := range slices.DeleteFunc(appset.Generated(set, apps), object.Object.Deleting) {
			name := app.Ref().Name
			if watches[name] == nil {
				watches[name] = &generatedWatch{Watch: a.WatchInApply(nil, ignored)}
			}
			watches[name].live = app
			pending = append(pending, watches[name])
		}
		pending = slices.DeleteFunc(pending, (*generatedWatch).isDone)
		failures := InParallel(pending, func(g *generatedWatch) error { return g.look(ctx) })
		pending = slices.DeleteFunc(pending, (*generatedWatch).isDone)
		slog.DebugContext(ctx, "Waiting for the Applications of a set", "set", set.Ref().String(), "pending", len(pending))
		return len(pending) == 0, cmp.Or(failures...)
	})
	if err == nil || ctx.Err() == nil || len(pending) == 0 {
		return err
	}
	return stoppedWaitingFor(pending, context.Cause(ctx))
}

func stoppedWaitingFor(pending []*generatedWatch, cause error) error {
	var names, details []string
	for i, g := range pending {
		name := g.live.Ref().Name
		names = append(names, name)
		if i < describedApplications {
			details = append(details, strings.TrimSpace(name+": "+application.Progress(g.live)+"\n"+g.status))
		}
	}
	return errors.New(fmt.Sprintf("stopped waiting for %s to be Synced and Healthy: %s.\n\n", strings.Join(names, ", "), cause) +
		strings.Join(details, "\n\n"))
}
