package resources

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/updaterspec"
)

// crdPatience outlasts the five seconds for which replicated API servers hold back a new CRD.
const crdPatience = 10 * time.Second

// An updaterSend makes one write. It calls complete on the object just before.
type updaterSend func(store *storage.Store, spec object.Object, complete func(object.Object)) error

// write sends an ImageUpdater in the shape that the installed CRD needs. It learns that shape from the
// server's refusals, since an account that is confined to a namespace may not read the CRD.
func (r *updaterResource) write(ctx context.Context, verb string, plan declaredUpdater, send updaterSend) diag.Diagnostics {
	store, storeErr := r.config.store(kube.ImageUpdaters)
	spec, err := plan.Spec(plan.Namespace)
	if err = errors.Join(storeErr, err); err == nil {
		// The outcome is the last attempt's, whether or not the time ran out.
		_ = wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, crdPatience, true, func(context.Context) (bool, error) {
			err = send(store, spec, func(object.Object) {})
			if required := kube.Required(err); len(required) > 0 {
				err = send(store, spec, func(o object.Object) { updaterspec.Complete(o, required) })
			}
			return !r.mayYetServe(ctx, spec, err), nil
		})
	}
	var diags diag.Diagnostics
	if dropped := (*storage.UnknownFieldsError)(nil); errors.As(err, &dropped) {
		for _, fault := range plan.Pruned(spec, dropped.Fields) {
			diags.AddAttributeError(updaterFaultPath(fault), fmt.Sprintf("Cannot %s ImageUpdater %s (%s)", verb, plan.Ref, fault.Code), fault.Message)
		}
	} else if err != nil {
		diags.Append(updaterSubject.failed(verb, plan.Ref, err))
	}
	return diags
}

// mayYetServe reports whether a write may have failed only because a CRD that has just been installed or upgraded is not served yet.
func (r *updaterResource) mayYetServe(ctx context.Context, spec object.Object, failure error) bool {
	if !errors.Is(failure, storage.ErrNoKind) && !errors.As(failure, new(*storage.UnknownFieldsError)) {
		return false
	}
	definitions, err := r.config.store(kube.Definitions)
	if err != nil {
		return false
	}
	crd, err := definitions.Get(ctx, installation.CRD)
	return !storage.IsAbsent(err) && len(updaterspec.Unknown(spec, crd)) == 0
}

const updaterFinalizer = "resources-finalizer.argocd-image-updater.argoproj.io"

// explainLingering says why the updater has not let go of a deleted ImageUpdater, and how to free it.
func (r *updaterResource) explainLingering(ctx context.Context, lingering *storage.StuckDeletionError) error {
	ref, finalizers := lingering.Object.Ref(), lingering.Object.Metadata().Finalizers
	if !slices.Contains(finalizers, updaterFinalizer) {
		return lingering
	}
	cause := "It may be stopped, or may not watch this namespace."
	if finder, err := r.config.installation(r.config.UpdaterNamespace); err == nil {
		switch deployment, err := finder.Fresh().Deployment(ctx); {
		case errors.Is(err, installation.ErrNotInstalled):
			cause = fmt.Sprintf("The namespace %q has no Deployment of it.", finder.Namespace)
		case err == nil && deployment.ReadyReplicas == 0:
			cause = fmt.Sprintf("Its Deployment %s has no ready replica.", deployment.Ref)
		}
	}
	others, err := json.Marshal(slices.DeleteFunc(finalizers, func(f string) bool { return f == updaterFinalizer }))
	if err != nil {
		return err
	}
	return fmt.Errorf("%w. Only a running Image Updater 1.x removes its finalizer. %s Start it, or free the object with\n\n"+
		"  kubectl --namespace %s patch imageupdater %s --type merge --patch '{\"metadata\":{\"finalizers\":%s}}'\n\n"+
		"and destroy again. That changes no Application. If this configuration installs the updater, add depends_on, so that it goes last",
		lingering, cause, ref.Namespace, ref.Name, others)
}
