package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// controllerPatience is how long an apply that was not asked to wait gives the ApplicationSet controller.
const controllerPatience = time.Minute

// Finish sees a write through: it waits until the controller has acted, if anything depends on that, makes sure
// that each Application still has its entries, and deploys the pins.
func (w *SetWrite) Finish(ctx context.Context) ([]finding.Finding, error) {
	if !w.asked {
		return nil, nil
	}
	patient := ctx
	if !w.WillWait {
		var cancel context.CancelFunc
		patient, cancel = context.WithTimeoutCause(ctx, controllerPatience, errors.New("a minute has passed"))
		defer cancel()
	}
	if err := w.waitForController(patient); err != nil && w.WillWait {
		return nil, err
	} else if err != nil {
		return append(w.pinsNotDeployed(w.Undeployed, finding.Sentence(err)), finding.Finding{
			Summary: fmt.Sprintf("The Applications of %s may not have this change yet", w.Want.Ref),
			Message: finding.Sentence(err) + " So the apply could not confirm that they keep their tags.",
		}), nil
	}
	w.controllerActed = true

	objectStore, err := w.Run.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	// A role that cannot reach the Applications can still do everything but apply a pin block.
	if w.change.Around.ApplicationsUnread && len(w.Want.Pins) == 0 {
		return w.pinsLeftToUpdater(), nil
	}
	restored, err := w.restoreEntries(ctx, objectStore)
	findings := w.leftBehind(ctx)
	if err == nil && len(restored) > 0 {
		err = w.confirmRestored(ctx, objectStore)
	}
	if err != nil {
		return findings, err
	}
	if len(restored) > 0 {
		findings = append(findings, finding.Finding{
			Summary: fmt.Sprintf("The controller of %s dropped entries, which were restored", w.Want.Ref),
			Message: "Argo CD may have deployed the tag in git for a moment. The Applications have these again:\n" + listEntries(restored),
		})
	}
	completed, err := w.completeApplications(ctx, objectStore)
	if errors.Is(err, store.ErrForbidden) && len(w.Undeployed) == 0 {
		return append(slices.Concat(findings, completed), finding.Finding{
			Summary: fmt.Sprintf("The Applications of %s do not have all of this change", w.Want.Ref), Message: finding.Sentence(err),
		}), nil
	}
	return append(findings, completed...), err
}

func (w *SetWrite) pinsLeftToUpdater() []finding.Finding {
	if len(w.Undeployed) == 0 {
		return nil
	}
	return w.Run.setReporter(w.Want).Say([]finding.Finding{{
		Code: finding.PinNotDeployed, Summary: fmt.Sprintf("%s: %s", finding.PinNotDeployed, w.Want.Ref),
		Message: "The Applications cannot be listed, so the template's pin is left to the updater. " +
			"That does not write a digest, or a tag that some Pods still run.",
	}})
}

// restoreEntries writes back the entries that the rules should have kept, and returns them by the Application's name.
func (w *SetWrite) restoreEntries(ctx context.Context, objectStore *store.Store) (map[string]application.Overrides, error) {
	lost, err := w.lostEntries(ctx, objectStore)
	for _, outcome := range w.change.Outcomes {
		if err == nil && lost[outcome.Live.Ref().Name] != nil {
			_, err = objectStore.Update(ctx, outcome.Live.Ref(), func(app object.Object) error {
				w.change.Restore(outcome, app)
				return nil
			})
		}
	}
	if err != nil && len(lost) > 0 {
		err = fmt.Errorf("the controller has dropped entries, and they cannot be restored: %w. "+
			"Set them by hand, or wait for the updater's next cycle:\n%s", err, listEntries(lost))
	}
	return lost, err
}

// lostEntries reads the Applications afresh, and returns the entries that they should still have.
func (w *SetWrite) lostEntries(ctx context.Context, objectStore *store.Store) (map[string]application.Overrides, error) {
	objectStore.Invalidate()
	apps, err := objectStore.ListCached(ctx, store.Query{Namespace: w.Want.Ref.Namespace})
	byName, lost := map[string]object.Object{}, map[string]application.Overrides{}
	for _, app := range apps {
		byName[app.Ref().Name] = app
	}
	for _, outcome := range w.change.Outcomes {
		app := byName[outcome.Live.Ref().Name]
		if app == nil || app.Deleting() || outcome.Wanted == nil {
			continue
		}
		if entries := w.change.Restore(outcome, app.Clone()); len(entries) > 0 {
			lost[app.Ref().Name] = entries
		}
	}
	return lost, err
}

// confirmRestored fails if the controller removes the restored entries again.
func (w *SetWrite) confirmRestored(ctx context.Context, applications *store.Store) error {
	sets, _ := w.Run.Store(kube.ApplicationSets) // The set was just written through it.
	_, err := sets.Update(ctx, w.Want.Ref, func(live object.Object) error {
		appset.RequestRefresh(live)
		return nil
	})
	if err == nil {
		err = w.waitForController(ctx)
	}
	if err != nil {
		return err
	}
	lost, err := w.lostEntries(ctx, applications)
	if len(lost) > 0 {
		return fmt.Errorf("this ApplicationSet controller does not follow the rules that keep the updater's tags. "+
			`Use write_back { method = "git" }. These entries are lost:`+"\n%s", listEntries(lost))
	}
	return err
}

// leftBehind names the Applications of a replaced set that the new one has not taken over.
func (w *SetWrite) leftBehind(ctx context.Context) []finding.Finding {
	around, _ := w.Run.namespaceState(ctx, w.Want.Ref.Namespace) // They have just been read.
	unowned := slices.DeleteFunc(slices.Clone(around.Applications), func(app object.Object) bool {
		return appset.OwnerOf(app) != "" || !slices.Contains(w.change.Around.Released, app.Ref().Name)
	})
	return leftBehindWarning(w.change, unowned)
}

// Wait returns once every Application of the set is Synced and Healthy, and runs its tags. It follows Finish.
func (w *SetWrite) Wait(ctx context.Context) error {
	return w.Run.Auditor.AwaitGenerated(ctx, w.live, w.Want.Ignored)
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
		if message != "" && message != appset.ErrorOf(w.change.Before) {
			return false, reported()
		}
		// The controller still acts on the other Applications while it refuses one.
		return !appset.Refreshing(live) && (message == "" || !w.WillWait), nil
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
