package resources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
)

// maxRewrites bounds how often a wait restores an edit, so that it never fights an owner that keeps reverting it.
const maxRewrites = 3

// An applicationWrite is one create or update, from the request to the end of its wait.
type applicationWrite struct {
	config *Config
	want   declaredApplication
	// before owns the Application as it was, and after as it is.
	before, after application.Owner
	// replaced is the Application as an update found it.
	replaced, live object.Object
	// unapplied lists what the write itself left different from want: others' changes since the plan.
	unapplied []string
}

// change is the edit, which may be made again after a conflict.
func (w *applicationWrite) change(ctx context.Context, live object.Object) {
	w.after = w.config.informed(ctx, w.before, live).Apply(live, w.want.Declaration)
	w.unapplied = w.after.Missing(live, specFields.Project)
}

func (w *applicationWrite) create(ctx context.Context) error {
	store, err := w.config.Applications()
	if err != nil {
		return err
	}
	app := kube.Applications.New(w.want.ref)
	w.change(ctx, app)
	w.live, err = store.Create(ctx, app)
	return err
}

func (w *applicationWrite) update(ctx context.Context, ref object.Ref) error {
	store, err := w.config.Applications()
	if err != nil {
		return err
	}
	live, err := store.Update(ctx, ref, func(live object.Object) error {
		if w.live == nil {
			w.replaced = live.Clone()
		}
		w.change(ctx, live)
		return nil
	})
	if err == nil {
		w.live = live
	}
	return err
}

// undone lists the fields that were written and are not in the live Application.
func (w *applicationWrite) undone(live object.Object) []string {
	return slices.DeleteFunc(w.after.Missing(live, specFields.Project), func(field string) bool { return slices.Contains(w.unapplied, field) })
}

// settle confirms that the write was stored whole and, if asked to, waits for Argo CD.
func (w *applicationWrite) settle(ctx context.Context, plan tftypes.Value, operation string) error {
	if dropped := w.undone(w.live); len(dropped) > 0 {
		return fmt.Errorf("the server did not store %s. An older Argo CD drops the fields that it lacks: remove the setting, "+
			"or upgrade Argo CD and its CustomResourceDefinition", "spec"+strings.Join(dropped, ", spec"))
	}
	if !w.want.wait {
		return nil
	}
	store, err := w.config.Applications()
	if err != nil {
		return err
	}
	ctx, cancel := withTimeout(ctx, plan, operation)
	defer cancel()

	rewrites, said := 0, ""
	_, err = store.Await(ctx, w.want.ref, func(live object.Object) (bool, error) {
		// The updater writes back the whole spec as it was at the start of its cycle.
		if undone := w.undone(live); len(undone) > 0 {
			if rewrites++; rewrites > maxRewrites {
				return false, fmt.Errorf("another writer, such as an ApplicationSet or a parent Application, keeps reverting spec%s", undone[0])
			}
			tflog.Info(ctx, "Another writer undid the change, so it is written again", map[string]any{"application": w.want.ref.String()})
			return false, w.update(ctx, w.want.ref)
		}
		w.live = live
		if progress := application.Progress(live); progress != said {
			said = progress
			tflog.Info(ctx, "Waiting for Synced and Healthy", map[string]any{"application": w.want.ref.String(), "status": progress})
		}
		return application.Ready(live), nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped waiting for Synced and Healthy: %w.\n\n%s", context.Cause(ctx), application.Progress(w.live))
	}
	return err
}

// report records who owns what after the write, and warns of what the write could not do.
func (w *applicationWrite) report(ctx context.Context, private privateState) diag.Diagnostics {
	diags := ledgerOf(w.live, w.after.Held).save(ctx, private)
	for _, pin := range w.before.NewPins(w.want.Declaration) {
		if !pin.Deployable(w.live) {
			diags.AddAttributeWarning(imageUpdaterPath, fmt.Sprintf("The pin of %s in %s waits for the updater", pin.Image.Alias, w.want.ref),
				fmt.Sprintf("The Application does not show whether it uses Helm or Kustomize, so the updater deploys %s at its next cycle. "+
					"To deploy a pin at once, give the source a helm {} or kustomize {} block.", pin.Tag))
		}
	}
	return append(diags, w.findings(ctx)...)
}

// applicationFailed puts a refused field's error on its attribute.
func applicationFailed(verb string, ref object.Ref, err error) diag.Diagnostic {
	failure := applicationSubject.failed(verb, ref, err)
	if dropped, ok := errors.AsType[*storage.UnknownFieldsError](err); ok {
		at := specFields.Locate(path.Empty(), strings.TrimPrefix(dropped.Fields[0], "spec."))
		return diag.NewAttributeErrorDiagnostic(at, failure.Summary(), fmt.Sprintf("%s Nothing was written. The setting is %s.", failure.Detail(), at))
	}
	return failure
}
