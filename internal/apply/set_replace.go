package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A releasedSet has been deleted without its Applications.
type releasedSet struct {
	set          object.Object
	applications []string
}

// ReleaseSet deletes a set and keeps its Applications, for its successor in the same namespace to take over.
func (r *Run) ReleaseSet(ctx context.Context, ref, successor object.Ref) error {
	objectStore, err := r.Store(kube.ApplicationSets)
	if err != nil {
		return err
	}
	set, err := objectStore.Get(ctx, ref)
	if store.IsAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	appset.UndoRelease(set)
	// Argo CD's API silently leaves out of a list what the account may not read, so the set's status is asked too.
	old := releasedSet{set, appset.NamesInStatus(set)}
	around, _ := r.namespaceState(cache.Fresh(ctx), ref.Namespace) // The plan has said what cannot be read.
	for _, app := range appset.Generated(set, around.Applications) {
		if name := app.Ref().Name; !slices.Contains(old.applications, name) {
			old.applications = append(old.applications, name)
		}
	}
	if len(old.applications) == 0 && !around.ApplicationsUnread {
		return objectStore.Delete(ctx, ref)
	}

	_, err = objectStore.Update(ctx, ref, func(live object.Object) error {
		appset.Release(live, around.Applications)
		return nil
	})
	if store.IsAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	// The controller must have left its last pass under the old rules.
	if err := awaitRefresh(ctx, objectStore, ref); err != nil {
		return err
	}
	if err := objectStore.Delete(ctx, ref); err != nil {
		return err
	}
	r.Pending.writtenSets.released.Put(successor, old)
	return nil
}

// awaitRefresh waits for the controller's pass over a set. It fails only if ctx ends, since a controller that
// never answers makes no passes.
func awaitRefresh(ctx context.Context, sets *store.Store, ref object.Ref) error {
	patient, cancel := context.WithTimeout(ctx, controllerPatience)
	defer cancel()
	_, _ = sets.Await(patient, ref, func(live object.Object) (bool, error) { return !appset.Refreshing(live), nil })
	return context.Cause(ctx)
}

// TraceSet looks for what a stopped replacement has left of a set that is gone. That is the set which was created in
// its place, or else Applications without an owner.
func (r *Run) TraceSet(ctx context.Context, ref object.Ref) (successor object.Object, hasReleased bool) {
	around, _ := r.namespaceState(ctx, ref.Namespace) // The plan reports what was skipped.
	// A role need not be able to list sets, so they are found through their Applications.
	owners := map[string]bool{"": true, ref.Name: true}
	for _, app := range around.Applications {
		if name := appset.OwnerOf(app); !owners[name] {
			owners[name] = true
			if set := r.readSet(ctx, object.Ref{Namespace: ref.Namespace, Name: name}); appset.PredecessorOf(set) == ref.Name {
				return set, false
			}
		}
	}
	return nil, len(appset.ReleasedBy(ref.Name, around.Applications)) > 0
}

// releaseUnrecorded makes way for a create. If a replacement was stopped just after its own create, the set is there but
// in no state. It is replaced once more, since the configuration may have changed.
func (w *SetWrite) releaseUnrecorded(ctx context.Context) error {
	if appset.PredecessorOf(w.Run.readSet(ctx, w.Want.Ref)) == "" {
		return nil
	}
	return w.Run.ReleaseSet(ctx, w.Want.Ref, w.Want.Ref)
}

// predecessor returns the name of the set whose Applications a new set takes over, or "".
func (w *SetWrite) predecessor() string {
	name := cmp.Or(w.prior.Ref.Name, w.change.Before.Ref().Name)
	for _, o := range w.change.Outcomes {
		name = cmp.Or(name, appset.ReleaserOf(o.Live))
	}
	return name
}

// Conclude is the last step of a write. It only logs a failure, since the next plan finds the set unfinished.
func (w *SetWrite) Conclude(ctx context.Context) {
	if appset.PredecessorOf(w.change.After) == "" {
		return
	}
	objectStore, _ := w.Run.Store(kube.ApplicationSets) // The set was just written through it.
	_, err := objectStore.Update(ctx, w.Want.Ref, func(live object.Object) error {
		appset.UnmarkSuccessor(live)
		return nil
	})
	slog.DebugContext(ctx, "Concluded the replacement of an ApplicationSet", "set", w.Want.Ref.String(), "error", err)
}

// Replaced returns the address of the set that has released its Applications for this write. If the write fails,
// that set must stay in the state, or a destroy would leave them behind.
func (w *SetWrite) Replaced() (ref object.Ref, found bool) {
	old, found := w.Run.Pending.writtenSets.released.Get(w.Want.Ref)
	return old.set.Ref(), found
}

// Recover follows a Prepare or a Write that has failed with cause, and returns the error to report.
// It puts a replaced set back, which takes its Applications over again.
func (w *SetWrite) Recover(ctx context.Context, cause error) error {
	old, _ := w.Run.Pending.writtenSets.released.Get(w.Want.Ref)
	if len(old.applications) == 0 {
		return cause
	}
	if _, mayExist := errors.AsType[*store.UnconfirmedError](cause); !mayExist {
		objectStore, _ := w.Run.Store(kube.ApplicationSets) // The old set was just deleted through it.
		set := kube.ApplicationSets.New(old.set.Ref())
		set.MergeMetadata(object.Metadata{}, old.set.Metadata())
		set.SetChild("spec", old.set.Child("spec"))
		appset.RequestRefresh(set)
		if _, err := objectStore.Create(ctx, set); err == nil {
			_ = awaitRefresh(ctx, objectStore, set.Ref()) // The apply fails in any case.
			return fmt.Errorf("%w. The old set is back, with its Applications", cause)
		}
	}
	return fmt.Errorf("%w. The old set is gone. These Applications keep running without an owner, "+
		"until an apply creates the new set: %s", cause, strings.Join(old.applications, ", "))
}

// checkNameIsFree fails with store.ErrExists if there is a set at an address. A rename asks before it deletes the old set.
func (r *Run) checkNameIsFree(ctx context.Context, ref object.Ref) error {
	objectStore, err := r.Store(kube.ApplicationSets)
	if err != nil || object.CheckName(ref.Name) != nil {
		return err // The name may not be known yet.
	}
	_, err = objectStore.Get(ctx, ref)
	if err == nil {
		return request.Because(store.ErrExists, fmt.Errorf("the ApplicationSet %s exists already. Choose another name, "+
			"or remove that set in an earlier apply. If only its address in the configuration has changed, write a moved block", ref))
	} else if store.IsAbsent(err) {
		return nil
	}
	return err
}
