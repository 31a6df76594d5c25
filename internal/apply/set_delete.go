package apply

import (
	"cmp"
	"context"
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// DeleteSet deletes a set. Kubernetes then deletes its Applications, or leaves them without an owner if the set has the
// finalizer "orphan". If wait is set, DeleteSet returns only after that.
func (r *Run) DeleteSet(ctx context.Context, ref object.Ref, wait bool) error {
	objectStore, err := r.Store(kube.ApplicationSets)
	if err != nil {
		return err
	}
	// A set that is gone may have been released too.
	mayBeReleased, keeps := true, false
	_, err = objectStore.Update(ctx, ref, func(live object.Object) error {
		keeps = appset.KeepsApplications(live)
		mayBeReleased = appset.IsReleased(live) && !keeps
		// Once its deletion has begun, Kubernetes is already releasing the Applications.
		if live.Deleting() {
			return nil
		}
		appset.UndoRelease(live)
		if keeps {
			appset.StopClaiming(live)
		}
		return nil
	})
	if err == nil && keeps {
		err = awaitRefresh(ctx, objectStore, ref)
	}
	if err != nil && !store.IsAbsent(err) {
		return err
	}
	if err = objectStore.Delete(ctx, ref); err == nil && mayBeReleased {
		err = r.deleteReleased(ctx, ref)
	}
	if err != nil || !wait {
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

// deleteReleased deletes the Applications that a stopped replacement of a set has left without an owner.
func (r *Run) deleteReleased(ctx context.Context, ref object.Ref) error {
	applications, err := r.Store(kube.Applications)
	if err != nil {
		return err
	}
	applications.Invalidate()
	around, _ := r.namespaceState(ctx, ref.Namespace) // The plan has said what cannot be read.
	released := appset.ReleasedBy(ref.Name, around.Applications)
	err = cmp.Or(audit.InParallel(released, func(app object.Object) error { return applications.Delete(ctx, app.Ref()) })...)
	if err != nil {
		return fmt.Errorf("a stopped replacement has left %s without an owner, and deleting them failed: %w. "+
			"Delete them by hand, or apply the set once more before you destroy it", namesOf(released), err)
	}
	return nil
}
