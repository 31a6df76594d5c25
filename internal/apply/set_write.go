package apply

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A DeclaredSet is an ApplicationSet as a plan or a state declares it.
type DeclaredSet struct {
	appset.Declaration
	Ref object.Ref
	// Ignored holds the resource's ignore_checks.
	Ignored []string
}

// A SetWrite is one create or update of an ApplicationSet, from the request to the end of its wait.
type SetWrite struct {
	Run  *Run
	Want DeclaredSet
	// WillWait has the write ask for a refresh, by which Wait can tell that the controller has seen it.
	WillWait bool

	sent, live object.Object
	// priorError is what the controller reported before the write.
	priorError string
}

// Write creates the set if prior is nil. Otherwise it applies the difference between prior and Want to the live set.
func (w *SetWrite) Write(ctx context.Context, prior *DeclaredSet) error {
	objectStore, err := w.Run.Store(kube.ApplicationSets)
	if err != nil {
		return err
	}
	if prior == nil {
		set := kube.ApplicationSets.New(w.Want.Ref)
		if err := w.apply(ctx, set, appset.Declaration{}); err != nil {
			return err
		}
		w.live, err = objectStore.Create(ctx, set)
	} else {
		w.live, err = objectStore.Update(ctx, w.Want.Ref, func(live object.Object) error {
			return w.apply(ctx, live, prior.Declaration)
		})
	}
	if err != nil {
		return err
	}
	w.Run.Pending.writtenSets.add(w.Want)
	w.Run.updateSetRules(ctx, w.Want)
	return nil
}

// apply edits a set in memory. It runs again after a conflict.
func (w *SetWrite) apply(ctx context.Context, set object.Object, prior appset.Declaration) error {
	w.sent, w.priorError = set, appset.ErrorOf(set)
	appset.Apply(set, prior, w.Want.Declaration)
	if w.WillWait {
		appset.RequestRefresh(set)
	}
	return w.Run.writeRules(ctx, set, w.Want)
}

// writeRules gives a set, in memory, the rules for the ImageUpdaters as they are now.
func (r *Run) writeRules(ctx context.Context, set object.Object, declared DeclaredSet) error {
	// This renews them in the cache. Reading all the Applications afresh too would cost a long list for each write.
	_, _ = r.ImageUpdaters(cache.Fresh(ctx), declared.Ref.Namespace)
	around, _ := r.namespaceState(ctx, declared.Ref.Namespace) // The plan has said what cannot be read.
	return appset.WriteRules(set, declared.Declaration, around)
}

// writtenSets are the sets that a run has written. The same apply may write an ImageUpdater that selects their
// Applications, in any order. Whichever comes last brings the set's rules up to date.
type writtenSets struct {
	mu   sync.Mutex
	sets []DeclaredSet
	// updaterChanged is set before the run first writes or deletes an ImageUpdater.
	updaterChanged atomic.Bool
}

func (w *writtenSets) add(set DeclaredSet) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sets = append(w.sets, set)
}

func (w *writtenSets) all() []DeclaredSet {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.sets)
}

// updateWrittenSets gives the sets that this run has written the rules for an ImageUpdater that it has written since.
func (r *Run) updateWrittenSets(ctx context.Context) {
	for _, set := range r.Pending.writtenSets.all() {
		r.updateSetRules(ctx, set)
	}
}

// updateSetRules only logs a failure, since the next plan finds the missing rules and adds them.
func (r *Run) updateSetRules(ctx context.Context, set DeclaredSet) {
	around, _ := r.namespaceState(ctx, set.Ref.Namespace)
	if set.Mode == appset.ModeNone || len(around.Updaters) == 0 {
		return
	}
	objectStore, err := r.Store(kube.ApplicationSets)
	if err == nil {
		_, err = objectStore.Update(ctx, set.Ref, func(live object.Object) error { return r.writeRules(ctx, live, set) })
	}
	slog.DebugContext(ctx, "Brought the rules of an ApplicationSet up to date",
		"set", set.Ref.String(), "error", err)
}

// Verify fails if the server did not store all that was written.
func (w *SetWrite) Verify() error {
	var missing []application.Difference
	for _, path := range appset.Unstored(w.sent, w.live) {
		missing = append(missing, application.Difference{Field: "spec" + path, Dropped: w.live.At("spec"+path) == nil})
	}
	return specNotStored(missing)
}

// Wait returns once the controller has acted on the write, and every Application of the set is Synced and Healthy.
func (w *SetWrite) Wait(ctx context.Context) error {
	if err := w.waitForController(ctx); err != nil {
		return err
	}
	return w.Run.waitForGenerated(ctx, w.live, "Synced and Healthy", func(app object.Object) bool {
		return app.Deleting() || application.Ready(app)
	})
}

func (w *SetWrite) waitForController(ctx context.Context) error {
	objectStore, err := w.Run.Store(kube.ApplicationSets)
	if err != nil {
		return err
	}
	reported := func() error {
		message := redact.For(w.live).Text(appset.ErrorOf(w.live))
		return fmt.Errorf("the ApplicationSet controller reports: %s", message)
	}
	_, err = objectStore.Await(ctx, w.Want.Ref, func(live object.Object) (bool, error) {
		w.live = live
		message := appset.ErrorOf(live)
		// The error from before the write may be about the old spec, so it gets time to clear.
		if message != "" && message != w.priorError {
			return false, reported()
		}
		return message == "" && !appset.Refreshing(live), nil
	})
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case appset.ErrorOf(w.live) != "":
		return fmt.Errorf("%w, and %w", context.Cause(ctx), reported())
	}
	return fmt.Errorf("%w, and Argo CD has not looked at it. "+
		"Is the ApplicationSet controller running, and does it watch this namespace?", context.Cause(ctx))
}

// DeleteSet deletes a set. Kubernetes then deletes its Applications, which it waits for if wait is set.
func (r *Run) DeleteSet(ctx context.Context, ref object.Ref, wait bool) error {
	objectStore, err := r.Store(kube.ApplicationSets)
	if err != nil {
		return err
	}
	if err := objectStore.Delete(ctx, ref); err != nil || !wait {
		return err
	}
	return r.waitForGenerated(ctx, kube.ApplicationSets.New(ref), "gone", func(object.Object) bool { return false })
}

// describedApplications is how many Applications a failed wait describes. It names the others.
const describedApplications = 3

// waitForGenerated waits until each Application of a set is done. goal says that in words.
func (r *Run) waitForGenerated(ctx context.Context, set object.Object, goal string,
	done func(app object.Object) bool,
) error {
	objectStore, err := r.Store(kube.Applications)
	if err != nil {
		return err
	}
	// The controller has changed the Applications since they were cached.
	defer objectStore.Invalidate()
	var pending []object.Object
	_, err = objectStore.AwaitList(ctx, store.Query{Namespace: set.Ref().Namespace}, func(apps []object.Object) (bool, error) {
		pending = slices.DeleteFunc(appset.Generated(set, apps), done)
		slog.DebugContext(ctx, "Waiting for the Applications of a set to be "+goal, "set", set.Ref().String(), "pending", len(pending))
		return len(pending) == 0, nil
	})
	if err == nil || ctx.Err() == nil || len(pending) == 0 {
		return err
	}
	lines := []string{fmt.Sprintf("stopped waiting for %s to be %s: %s.", namesOf(pending), goal, context.Cause(ctx))}
	for _, app := range pending[:min(len(pending), describedApplications)] {
		lines = append(lines, app.Ref().Name+": "+application.Progress(app))
	}
	return errors.New(strings.Join(lines, "\n\n"))
}
