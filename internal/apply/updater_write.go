package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// crdTimeout outlasts the five seconds for which replicated API servers hold back a new CRD.
const crdTimeout = 10 * time.Second

// UpdaterFinalizer is the finalizer that Image Updater 1.x puts on each ImageUpdater.
const UpdaterFinalizer = "resources-finalizer.argocd-image-updater.argoproj.io"

// A DeclaredUpdater is an ImageUpdater as a configuration, a plan or a state declares it.
type DeclaredUpdater struct {
	object.Ref
	object.Metadata
	imageupdater.Updater
}

// CreateUpdater creates an ImageUpdater.
func (r *Run) CreateUpdater(ctx context.Context, want DeclaredUpdater) error {
	return r.writeUpdater(ctx, want, func(objectStore *store.Store, spec object.Object, required []string) error {
		o := kube.ImageUpdaters.New(want.Ref)
		o.MergeMetadata(object.Metadata{}, want.Metadata)
		o.SetChild("spec", spec.Clone())
		imageupdater.Complete(o, required)
		_, err := objectStore.Create(ctx, o)
		return err
	})
}

// UpdateUpdater applies the difference between two declarations to the live ImageUpdater.
func (r *Run) UpdateUpdater(ctx context.Context, prior, want DeclaredUpdater) error {
	r.moveImages(ctx, prior, want)
	return r.writeUpdater(ctx, want, func(objectStore *store.Store, _ object.Object, required []string) error {
		_, err := objectStore.Update(ctx, want.Ref, func(live object.Object) error {
			live.MergeMetadata(prior.Metadata, want.Metadata)
			err := imageupdater.Merge(live, prior.Updater, want.Updater)
			imageupdater.Complete(live, required)
			return err
		})
		return err
	})
}

// DeleteUpdater deletes an ImageUpdater, and waits until it is gone.
func (r *Run) DeleteUpdater(ctx context.Context, ref object.Ref) error {
	objectStore, err := r.Store(kube.ImageUpdaters)
	if err != nil {
		return err
	}
	r.Pending.writtenSets.updaterChanged.Store(true)
	return objectStore.Delete(ctx, ref)
}

// An updaterRequest makes one write. It fills in the fields that the installed CRD is known to require.
type updaterRequest func(objectStore *store.Store, spec object.Object, required []string) error

// writeUpdater sends an ImageUpdater in the shape that the installed CRD needs. It learns that shape from the
// server's refusals, since an account that is confined to a namespace may not read the CRD.
func (r *Run) writeUpdater(ctx context.Context, want DeclaredUpdater, send updaterRequest) error {
	objectStore, err := r.Store(kube.ImageUpdaters)
	if err != nil {
		return err
	}
	spec, err := want.Spec(want.Namespace)
	if err != nil {
		return err
	}
	r.Pending.writtenSets.updaterChanged.Store(true)
	pollCtx, cancel := context.WithTimeout(ctx, crdTimeout)
	defer cancel()
	// The result is that of the last attempt, whether or not the time ran out.
	_ = request.Poll(pollCtx, func(time.Time) (bool, error) {
		err = send(objectStore, spec, nil)
		required := kube.Required(err)
		if len(required) > 0 {
			err = send(objectStore, spec, required)
		}
		return !r.crdIsStarting(ctx, spec, err), nil
	})
	if err == nil {
		r.updateWrittenSets(ctx)
	}
	return err
}

// crdIsStarting reports whether a write may have failed only because a new or upgraded CRD is not served yet.
func (r *Run) crdIsStarting(ctx context.Context, spec object.Object, failure error) bool {
	if !errors.Is(failure, store.ErrNoKind) && !errors.As(failure, new(*store.UnknownFieldsError)) {
		return false
	}
	definitions, err := r.Store(kube.Definitions)
	if err != nil {
		return false
	}
	crd, err := definitions.Get(ctx, client.UpdaterCRD)
	return !store.IsAbsent(err) && len(imageupdater.Unknown(spec, crd)) == 0
}

// ExplainStuckUpdater says why the updater has not released a deleted ImageUpdater, and how to free it.
func (r *Run) ExplainStuckUpdater(ctx context.Context, stuck *store.StuckDeletionError) error {
	ref, finalizers := stuck.Object.Ref(), stuck.Object.Metadata().Finalizers
	if !slices.Contains(finalizers, UpdaterFinalizer) {
		return stuck
	}
	others, err := json.Marshal(slices.DeleteFunc(finalizers, func(f string) bool { return f == UpdaterFinalizer }))
	if err != nil {
		return err
	}
	return fmt.Errorf("%w. Only a running Image Updater 1.x removes its finalizer. %s Start it, or free the object with\n\n"+
		"  kubectl --namespace %s patch imageupdater %s --type merge --patch '{\"metadata\":{\"finalizers\":%s}}'\n\n"+
		"and destroy again. That changes no Application. "+
		"If this configuration installs the updater, add depends_on, so that it is destroyed last",
		stuck, r.whyUpdaterIsIdle(ctx), ref.Namespace, ref.Name, others)
}

func (r *Run) whyUpdaterIsIdle(ctx context.Context) string {
	const guess = "It may be stopped, or may not watch this namespace."
	finder, err := r.Finder(r.UpdaterNamespace)
	if err != nil {
		return guess
	}
	deployment, err := finder.Deployment(cache.Fresh(ctx))
	switch {
	case errors.Is(err, client.ErrNotInstalled):
		return fmt.Sprintf("The namespace %q has no Deployment of the updater.", finder.Namespace)
	case err == nil && deployment.ReadyReplicas == 0:
		return fmt.Sprintf("Its Deployment %s has no ready replica.", deployment.Ref)
	}
	return guess
}
