package apply

import (
	"context"
	"fmt"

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
	var old releasedSet
	around, _ := r.namespaceState(cache.Fresh(ctx), ref.Namespace) // The plan has said what cannot be read.
	for _, app := range appset.Generated(kube.ApplicationSets.New(ref), around.Applications) {
		old.applications = append(old.applications, app.Ref().Name)
	}
	if len(old.applications) == 0 && !around.ApplicationsUnread {
		return objectStore.Delete(ctx, ref)
	}

	_, err = objectStore.Update(ctx, ref, func(live object.Object) error {
		if old.set == nil {
			old.set = live.Clone()
		}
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
	r.Pending.writtenSets.released.Put(successor, old)
	return objectStore.Delete(ctx, ref)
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
