package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// DeleteSet deletes a set. Kubernetes then deletes its Applications, which it waits for if wait is set.
func (r *Run) DeleteSet(ctx context.Context, ref object.Ref, wait bool) error {
	objectStore, err := r.Store(kube.ApplicationSets)
	if err != nil {
		return err
	}
	_, err = objectStore.Update(ctx, ref, func(live object.Object) error {
		appset.UndoRelease(live)
		return nil
	})
	if err != nil && !store.IsAbsent(err) {
		return err
	}
	if err := objectStore.Delete(ctx, ref); err != nil || !wait {
		return err
	}
	applications, err := r.Store(kube.Applications)
	if err != nil {
		return err
	}
	defer applications.Invalidate()
	var left []object.Object
	_, err = applications.AwaitList(ctx, store.Query{Namespace: ref.Namespace}, func(apps []object.Object) (bool, error) {
		left = appset.Generated(kube.ApplicationSets.New(ref), apps)
		return len(left) == 0, nil
	})
	if err == nil || ctx.Err() == nil || len(left) == 0 {
		return err
	}
	return fmt.Errorf("stopped waiting for %s to be gone: %w.\n\n%s: %s",
		namesOf(left), context.Cause(ctx), left[0].Ref().Name, application.Progress(left[0]))
}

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
		appset.Release(live)
		appset.RequestRefresh(live)
		return nil
	})
	if store.IsAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	// The controller must have left its last pass under the old rules. One that never answers makes no passes.
	patient, cancel := context.WithTimeout(ctx, controllerPatience)
	defer cancel()
	_, _ = objectStore.Await(patient, ref, func(live object.Object) (bool, error) { return !appset.Refreshing(live), nil })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := objectStore.Delete(ctx, ref); err != nil {
		return err
	}
	r.Pending.writtenSets.released.Put(successor, old)
	return nil
}

// Recover follows a Prepare or a Write that has failed with cause, and returns the error to report.
// The old set of a rename is still in the state, so it is put back, and takes its Applications over again.
func (w *SetWrite) Recover(ctx context.Context, prior *DeclaredSet, cause error) error {
	old, _ := w.Run.Pending.writtenSets.released.Get(w.Want.Ref)
	if len(old.applications) == 0 {
		return cause
	}
	if _, mayExist := errors.AsType[*store.UnconfirmedError](cause); prior != nil && !mayExist {
		objectStore, _ := w.Run.Store(kube.ApplicationSets) // The old set was just deleted through it.
		set := kube.ApplicationSets.New(old.set.Ref())
		set.MergeMetadata(object.Metadata{}, old.set.Metadata())
		set.SetChild("spec", old.set.Child("spec"))
		if _, err := objectStore.Create(ctx, set); err == nil {
			return fmt.Errorf("%w. The set is back under its old name, with its Applications", cause)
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
