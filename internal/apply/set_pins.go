package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// pinned returns a generated Application with the pins that its annotations have, and those pins by their aliases.
func (d DeclaredSet) pinned(app object.Object) (PinnedApplication, map[string]appset.Pin) {
	pins, tags := d.PinsIn(app)
	return PinnedApplication{Live: app, Tags: tags, Ignored: d.Ignored}, pins
}

// unheldPins returns the pins that no Application has in its annotations, so that the updater would not keep them.
func (d DeclaredSet) unheldPins(apps []object.Object) []appset.Pin {
	held := map[appset.Pin]bool{}
	for _, app := range apps {
		_, pins := d.pinned(app)
		for _, pin := range pins {
			held[pin] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(d.Pins), func(pin appset.Pin) bool { return held[pin] })
}

// UndeployedSetPins returns the pins of a set that only another apply would deploy. A refresh marks them in state.
func (r *Run) UndeployedSetPins(ctx context.Context, declared DeclaredSet, live object.Object) []appset.Pin {
	if len(declared.AllPins()) == 0 || r.Auditor.Ignores(finding.PinNotDeployed, declared.Ignored) {
		return nil
	}
	around, _ := r.namespaceState(ctx, declared.Ref.Namespace) // The plan reports what was skipped.
	if around.ApplicationsUnread {
		return nil
	}
	apps := appset.Generated(live, around.Applications)
	undeployed := audit.InParallel(apps, func(app object.Object) (undeployed []appset.Pin) {
		pinned, pins := declared.pinned(app)
		for _, alias := range r.UndeployedPins(ctx, pinned) {
			undeployed = append(undeployed, pins[alias])
		}
		return undeployed
	})
	return append(slices.Concat(undeployed...), declared.unheldPins(apps)...)
}

// planOwnWrites says what the apply itself will write for a set's Applications: new image names, and commits of pins.
func (r *Run) planOwnWrites(ctx context.Context, want DeclaredSet, change appset.Change) []finding.Finding {
	var findings []finding.Finding
	var moves []string
	for _, planned := range plannedApplications(change) {
		if planned.Before == nil {
			continue
		}
		pinned, _ := want.pinned(planned.After)
		findings = append(findings, r.PlanPins(ctx, pinned)...)
		for _, move := range change.OutcomeOf(planned.After).Moves(planned.After) {
			moves = append(moves, fmt.Sprintf("  %s: %s becomes %s", planned.After.Ref().Name, move.From.Name(), move.To.Name()))
		}
	}
	if len(moves) == 0 {
		return findings
	}
	return append(findings, r.setReporter(want).Say([]finding.Finding{{
		Summary: fmt.Sprintf("The running tags of %s move to other images", want.name()),
		Message: "The apply gives the updater's entries the new names, and keeps their tags. " +
			"That needs the right to update the Applications. Make sure that the new repositories have those tags.\n\n" + strings.Join(moves, "\n"),
	}})...)
}

// completeApplications holds, lifts and deploys the pins of a set that its controller has acted on, and renames entries.
// It takes one Application after the other, since their commits may go to one branch.
func (w *SetWrite) completeApplications(ctx context.Context, objectStore *store.Store) ([]finding.Finding, error) {
	listed, err := objectStore.ListCached(ctx, store.Query{Namespace: w.Want.Ref.Namespace})
	if err != nil {
		return nil, err
	}
	var findings []finding.Finding
	var undeployed []appset.Pin
	var failures []error
	apps := slices.DeleteFunc(appset.Generated(w.live, listed), object.Object.Deleting)
	for i, app := range apps {
		if apps[i], err = w.complete(ctx, objectStore, app); err != nil {
			failures = append(failures, err)
			continue
		}
		pinned, pins := w.Want.pinned(apps[i])
		_, pinned.PriorTags = w.prior.PinsIn(apps[i])
		deployed := w.Run.DeployPins(ctx, pinned)
		findings = append(findings, deployed...)
		for _, alias := range FailedPins(deployed) {
			undeployed = append(undeployed, pins[alias])
		}
	}
	unheld := w.Want.unheldPins(apps)
	w.Undeployed = slices.Concat(undeployed, unheld)
	if len(failures) == 0 {
		findings = append(findings, w.pinsNotDeployed(unheld, "The set has generated no such Application, or it does not track that image.")...)
	}
	return findings, errors.Join(failures...)
}

// complete writes to an Application only if it has to, since a role for sets may lack that right.
func (w *SetWrite) complete(ctx context.Context, objectStore *store.Store, app object.Object) (object.Object, error) {
	completed := app.Clone()
	w.change.Complete(completed)
	if reflect.DeepEqual(completed, app) {
		return app, nil
	}
	live, err := objectStore.Update(ctx, app.Ref(), func(live object.Object) error {
		w.change.Complete(live)
		return nil
	})
	if err == nil {
		return live, nil
	}
	advice := "Fix that, and apply again"
	for _, move := range w.change.OutcomeOf(app).Moves(app) {
		advice += fmt.Sprintf(". Or replace %s with %s in its spec by hand", move.From.Name(), move.To.Name())
	}
	return app, fmt.Errorf("the Application %s cannot be updated: %w. %s", app.Ref().Name, err, advice)
}

func (w *SetWrite) pinsNotDeployed(pins []appset.Pin, reason string) []finding.Finding {
	var findings []finding.Finding
	for _, pin := range pins {
		findings = append(findings, finding.Finding{
			Code: finding.PinNotDeployed, Fails: true, Summary: fmt.Sprintf("%s: %s", finding.PinNotDeployed, w.Want.Ref),
			Message: fmt.Sprintf("The pin of %s at %s is not deployed. %s Fix that, and apply again.",
				cmp.Or(pin.Application, "the image "+pin.Alias), pin.Tag, reason),
		})
	}
	return w.Run.setReporter(w.Want).Say(findings)
}
