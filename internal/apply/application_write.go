package apply

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// maxRewrites limits how often a wait restores an edit, so that it never fights an owner that keeps reverting it.
const maxRewrites = 3

// An ApplicationWrite is one create or update of an Application, from the request to the end of its wait.
type ApplicationWrite struct {
	Run  *Run
	Want DeclaredApplication
	// Normalize reduces a live spec to the form in which a declaration holds it.
	Normalize func(spec object.Object) object.Object

	// Ownership and Live describe the Application after the write.
	Ownership application.Ownership
	Live      object.Object
	// Warnings say what the write could not do, whether or not it failed.
	Warnings []finding.Finding

	priorOwnership application.Ownership
	// priorLive is the Application as an update found it.
	priorLive object.Object
	// sent is the Application as it was sent to the server.
	sent object.Object
	// changedByOthers lists the fields that differ from Want because others changed them after the plan.
	changedByOthers []application.Difference

	// renamed is the Application that a rename deletes after its create.
	renamed *Deletion
	// handover says which entries a create has inherited.
	handover application.Handover
	// syncHeld is set if a rename has created the Application without automated sync.
	syncHeld bool
}

// Update applies the difference between the owner's declaration and Want to the live Application at ref.
func (w *ApplicationWrite) Update(ctx context.Context, ref object.Ref, owner application.Ownership) error {
	store, err := w.Run.Store(kube.Applications)
	if err != nil {
		return err
	}
	w.priorOwnership = owner
	live, err := store.Update(ctx, ref, func(live object.Object) error {
		if w.Live == nil {
			w.priorLive = live.Clone()
		}
		w.apply(ctx, live)
		return nil
	})
	if err == nil {
		w.Live = live
	}
	return err
}

// apply edits an Application in memory. It runs again after a conflict.
func (w *ApplicationWrite) apply(ctx context.Context, live object.Object) {
	w.Ownership = w.Run.WithImageUpdaters(ctx, w.priorOwnership, live).Apply(live, w.Want.Declaration)
	LogOverrides(ctx, w.Want.Ref, w.Ownership.PriorOverrides)
	w.sent = live
	w.changedByOthers = w.Ownership.Missing(live, w.Normalize)
}

// Wait returns once the Application is Synced and Healthy, and its workloads run each image's tag, which may be a new pin.
// It fails when ctx ends, or as soon as it sees that waiting cannot help.
func (w *ApplicationWrite) Wait(ctx context.Context) error {
	store, err := w.Run.Store(kube.Applications)
	if err != nil {
		return err
	}
	rewrites, lastLogged := 0, ""
	pins := w.watchPins()
	_, err = store.Await(ctx, w.Want.Ref, func(live object.Object) (bool, error) {
		// The updater writes back the whole spec as it was at the start of its cycle, which can undo this write.
		undone := w.missingFields(live)
		if len(undone) > 0 {
			rewrites++
			if rewrites > maxRewrites {
				return false, fmt.Errorf("another writer, such as an ApplicationSet or a parent Application, "+
					"keeps reverting %s", undone[0].Field)
			}
			slog.InfoContext(ctx, "Another writer undid the change, so it is written again", "application", w.Want.Ref.String())
			return false, w.Update(ctx, w.Want.Ref, w.priorOwnership)
		}
		w.Live = live
		progress := application.Progress(live)
		if progress != lastLogged {
			lastLogged = progress
			slog.InfoContext(ctx, "Waiting for Synced and Healthy", "application", w.Want.Ref.String(), "status", progress)
		}
		pinsLive, err := pins.Look(ctx, live)
		return pinsLive && application.Ready(live), err
	})
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case pins.Waiting():
		return pins.Failure(fmt.Sprintf("Stopped waiting for the images to run: %s.\n\n%s",
			context.Cause(ctx), application.Progress(w.Live)))
	}
	return fmt.Errorf("stopped waiting for Synced and Healthy: %w.\n\n%s",
		context.Cause(ctx), application.Progress(w.Live))
}

// watchPins returns a watch for the pins that this write sets, changes or tries again, under either write-back.
func (w *ApplicationWrite) watchPins() *audit.Watch {
	prior := pinGoals(w.priorOwnership.Prior)
	priorTags := w.priorOwnership.Prior.Config.Pins()
	goals := slices.DeleteFunc(pinGoals(w.Want.Declaration), func(goal check.Goal) bool {
		return slices.Contains(prior, goal) && !updater.IsMarkedPin(priorTags[goal.Alias])
	})
	return w.Run.Auditor.WatchInApply(goals, w.Want.Ignored)
}

func pinGoals(declared application.Declaration) []check.Goal {
	var goals []check.Goal
	for _, image := range declared.Annotations().Track(updater.Latest).Images {
		pin := image.Pinned()
		if pin != "" {
			goals = append(goals, check.Goal{Alias: cmp.Or(image.Alias, image.Name()), Tag: pin})
		}
	}
	return goals
}

// NewPins returns the pins that this write sets or changes.
func (w *ApplicationWrite) NewPins() []application.Pin {
	return w.priorOwnership.NewPins(w.Want.Declaration)
}

// Check checks the Application that has just been written.
func (w *ApplicationWrite) Check(ctx context.Context) []finding.Finding {
	overrides := w.Ownership.WithoutNewOrphans(w.Ownership.PriorOverrides, slices.Concat(w.priorOwnership.PriorOverrides, w.handover.Passed))
	change := audit.Change{Before: w.priorLive, After: w.Live, Written: true, Overrides: overrides}
	return w.Run.applicationReporter(w.Want).AfterWrite(ctx, func(scope audit.Scope) audit.Report {
		return w.Run.Auditor.Collector.Change(ctx, change, scope)
	})
}
