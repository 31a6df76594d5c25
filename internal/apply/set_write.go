package apply

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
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
	// Undeployed holds the pins that the write has yet to deploy, or could not.
	Undeployed []appset.Pin

	// prior is the set as it was declared before an update, and inPlace is set if that set is the one to write.
	prior   DeclaredSet
	inPlace bool
	// change is what was sent, and live is the set as it was last seen.
	change appset.Change
	live   object.Object
	// asked is set if the write has asked the controller for a refresh, and controllerActed once that is done.
	asked, controllerActed bool
}

// Prepare makes sure that a write can keep the updater's tags. It reads the Applications afresh, and waits until Argo CD
// has compared the last write to each one whose entries the controller must carry over.
// Before a rename, it has the old set release its Applications. prior is nil for a create.
func (w *SetWrite) Prepare(ctx context.Context, prior *DeclaredSet) error {
	objectStore, err := w.Run.Store(kube.ApplicationSets)
	if err != nil {
		return err
	}
	var before object.Object
	if prior != nil {
		w.prior = *prior
		// A stopped replacement may have begun to delete it. A write to it would then be lost.
		before, err = objectStore.Await(ctx, prior.Ref, func(live object.Object) (bool, error) {
			return !live.Deleting() || !appset.IsReleased(live), nil
		})
		if store.IsAbsent(err) && prior.Mode == appset.ModeUnfinished {
			prior = nil // A stopped replacement has deleted it, so only the create is left.
		} else if err != nil {
			return err
		}
	}
	if prior == nil {
		if err := w.releaseUnrecorded(ctx); err != nil {
			return err
		}
		old, _ := w.Run.Pending.writtenSets.released.Get(w.Want.Ref)
		before = old.set
	}
	w.inPlace = prior != nil && prior.Ref == w.Want.Ref
	hadSet := before != nil || w.prior.Ref.Name != ""
	var lagging []object.Object
	start, acceptsLoss := time.Now(), w.Run.Auditor.Ignores(finding.SetDropsOverrides, w.Want.Ignored)
	err = request.Poll(ctx, func(time.Time) (bool, error) {
		// A new set seldom has Applications, and listing them for each would be slow.
		if objectStore, err := w.Run.Store(kube.Applications); err == nil && (hadSet || len(lagging) > 0) {
			objectStore.Invalidate()
		}
		change, err := changeOf(before, prior, w.Want, w.namespaceState(ctx))
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		lagging = change.Uncompared()
		return len(lagging) == 0 || acceptsLoss && time.Since(start) > controllerPatience, err
	})
	switch {
	case err != nil && len(lagging) > 0:
		return fmt.Errorf("%w, and Argo CD has not compared the last write to %s. The change would bring back an older "+
			"tag there, so nothing was written. Apply again once Argo CD has caught up.\n\n%s: %s",
			context.Cause(ctx), namesOf(lagging), lagging[0].Ref().Name, application.Progress(lagging[0]))
	case err != nil || prior == nil || w.inPlace:
		return err
	}
	if err := w.Run.checkNameIsFree(ctx, w.Want.Ref); err != nil {
		return err
	}
	return w.Run.ReleaseSet(ctx, prior.Ref, w.Want.Ref)
}

// namespaceState reads the ImageUpdaters afresh, since the same apply may have changed them.
func (w *SetWrite) namespaceState(ctx context.Context) appset.NamespaceState {
	_, _ = w.Run.ImageUpdaters(cache.Fresh(ctx), w.Want.Ref.Namespace) // This renews them in the cache.
	around, _ := w.Run.namespaceState(ctx, w.Want.Ref.Namespace)       // The plan has said what cannot be read.
	old, _ := w.Run.Pending.writtenSets.released.Get(w.Want.Ref)
	around.Released, around.Predecessor = old.applications, w.prior.Ref.Name
	return around
}

// Write follows Prepare. It applies the difference between the prior declaration and Want to the live set,
// or else creates a set, which takes over the Applications of the one that it replaces.
func (w *SetWrite) Write(ctx context.Context) error {
	objectStore, err := w.Run.Store(kube.ApplicationSets)
	if err != nil {
		return err
	}
	if w.inPlace {
		w.live, err = objectStore.Update(ctx, w.Want.Ref, func(live object.Object) error {
			return w.record(update(live, w.prior.Declaration, w.Want.Declaration, w.namespaceState(ctx)))
		})
	} else {
		old, _ := w.Run.Pending.writtenSets.released.Get(w.Want.Ref)
		if err = w.record(creation(old.set, w.Want, w.namespaceState(ctx))); err == nil {
			if predecessor := w.predecessor(); predecessor != "" {
				appset.MarkSuccessor(w.change.After, predecessor)
			}
			w.live, err = objectStore.Create(ctx, w.change.After)
		}
	}
	if err != nil {
		return err
	}
	w.Run.Pending.writtenSets.add(w.Want)
	w.Run.updateSetRules(ctx, w.Want)
	return nil
}

// record keeps the change that is about to be sent. If anything depends on the controller, it asks for a refresh.
func (w *SetWrite) record(change appset.Change, err error) error {
	w.change, w.Undeployed = change, w.Want.AllPins()
	holdsEntries := slices.ContainsFunc(change.Outcomes, func(o appset.Outcome) bool { return len(change.Held(o.Live)) > 0 })
	changed := !reflect.DeepEqual(change.Before, change.After)
	takesOver := len(change.Around.Released) > 0 || w.prior.Mode == appset.ModeUnfinished
	w.asked = w.asked || w.WillWait || changed && holdsEntries || takesOver || change.HasFollowUps() || len(w.Undeployed) > 0
	if w.asked {
		appset.RequestRefresh(change.After)
	}
	return err
}

// writtenSets are the sets that a run has written. The same apply may write an ImageUpdater that selects their
// Applications, in any order. Whichever comes last brings the set's rules up to date.
type writtenSets struct {
	mu   sync.Mutex
	sets []DeclaredSet
	// updaterChanged is set before the run first writes or deletes an ImageUpdater.
	updaterChanged atomic.Bool
	// released holds each set that the run has replaced, by the address of its successor. If the apply stops,
	// the Applications keep running, and the next create takes them over with the entries of their images.
	released cache.Map[object.Ref, releasedSet]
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
	_, _ = r.ImageUpdaters(cache.Fresh(ctx), set.Ref.Namespace) // This renews them in the cache.
	around, _ := r.namespaceState(ctx, set.Ref.Namespace)
	if set.Mode == appset.ModeNone || len(around.Updaters) == 0 {
		return
	}
	objectStore, err := r.Store(kube.ApplicationSets)
	if err == nil {
		_, err = objectStore.Update(ctx, set.Ref, func(live object.Object) error {
			appset.AddRules(live, set.Declaration, around)
			return nil
		})
	}
	slog.DebugContext(ctx, "Brought the rules of an ApplicationSet up to date",
		"set", set.Ref.String(), "error", err)
}

// Verify fails if the server did not store all that was written.
func (w *SetWrite) Verify() error {
	var missing []application.Difference
	for _, path := range appset.Unstored(w.change.After, w.live) {
		missing = append(missing, application.Difference{Field: "spec" + path, Dropped: w.live.At("spec"+path) == nil})
	}
	return specNotStored(missing)
}
