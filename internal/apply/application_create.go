package apply

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// ReplacesAnnotation marks an Application that replaces another, from its create until that is about to be in the
// state. If the apply is killed in between, the next one takes the marked Application over.
const ReplacesAnnotation = "argoimage/replaces"

// takenNameTimeout is how long a create waits for the same apply to start deleting the Application that has its name.
// It is short because the wait holds one of the CLI's few slots, which that delete may need.
const takenNameTimeout = 10 * time.Second

// Create creates the Application, with the updater's entries of the one that it replaces.
func (w *ApplicationWrite) Create(ctx context.Context) error {
	objectStore, err := w.Run.Store(kube.Applications)
	if err != nil {
		return err
	}
	started := time.Now()
	// If ctx ends, the last attempt's error is returned.
	_ = request.Poll(ctx, func(time.Time) (bool, error) {
		name := w.Run.Pending.Replacements.lock(w.Want.Ref)
		defer name.Unlock()
		err = w.attemptCreate(ctx, objectStore, name)
		taken := errors.Is(err, store.ErrExists) && !name.created.Load()
		if taken && time.Since(started) < takenNameTimeout {
			return false, nil
		}
		if taken {
			name.blocked = &ApplicationWrite{Run: w.Run, Want: w.Want, Normalize: w.Normalize, renamed: w.renamed}
		}
		return true, nil
	})
	if err != nil && w.renamed == nil && len(w.handover.Passed) > 0 && !w.handover.From.Stays {
		w.Warnings = append(w.Warnings, finding.Finding{
			Summary: fmt.Sprintf("The tags of Application %s are saved for the next apply", w.handover.From.ID),
			Message: fmt.Sprintf("Once it can be created, %s starts with:\n%s", w.Want.Ref, w.handover.Passed.List()),
		})
	}
	return err
}

// attemptCreate sends one create. The caller has locked the name.
func (w *ApplicationWrite) attemptCreate(ctx context.Context, objectStore *store.Store, name *applicationName) error {
	if name.deleteFailed {
		// The next apply would delete the new Application on behalf of the old resource.
		return errors.New("the delete of the earlier Application of that name has not finished. Apply again")
	}
	w.priorOwnership = ownershipOfNothing()
	app := kube.Applications.New(w.Want.Ref)
	w.apply(ctx, app)
	replacements := &w.Run.Pending.Replacements
	replacements.succession.RLock()
	defer replacements.succession.RUnlock()
	linked, err := w.inherit(ctx, objectStore, app)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		// An interrupt may have cut the search for its tags short.
		return context.Cause(ctx)
	}
	live, err := objectStore.Create(ctx, app)
	if errors.Is(err, store.ErrExists) && !name.created.Load() {
		holder, getErr := objectStore.Get(ctx, w.Want.Ref)
		if getErr == nil && isUnfinishedReplacement(holder) {
			slog.InfoContext(ctx, "Taking over the Application that an earlier apply left", "application", w.Want.Ref.String())
			// What differs from the configuration is drift, which the next plan shows.
			live, err = holder, nil
			w.sent, w.Ownership = holder, w.Ownership.Observe(holder)
			w.changedByOthers = w.Ownership.Missing(holder, w.Normalize)
		}
	}
	if err != nil {
		return err
	}
	w.Live, name.blocked = live, nil
	name.created.Store(true)
	if !linked {
		created := newcomerOf(w.Want, app, w.Ownership)
		created.handover = w.handover
		replacements.newcomers.Put(w.Want.Ref.String(), created)
	}
	return nil
}

func isUnfinishedReplacement(live object.Object) bool {
	return live.Metadata().Annotations[ReplacesAnnotation] != "" && !live.Deleting()
}

// inherit gives an Application that is about to be created the entries that pass to it.
// It reports whether a name links it to an older one.
func (w *ApplicationWrite) inherit(ctx context.Context, objectStore *store.Store, app object.Object) (linked bool, err error) {
	var renamed *application.Snapshot
	var replaces string
	if _, deleted := w.Run.Pending.Replacements.left.Get(w.Want.Ref.String()); deleted {
		replaces = w.Want.Ref.String()
	}
	if w.renamed != nil {
		old, err := objectStore.Get(ctx, w.renamed.Ref)
		if err != nil {
			return false, fmt.Errorf("cannot read %s, which it replaces: %w", w.renamed.Ref, err)
		}
		renamed, replaces = new(w.Run.WithImageUpdaters(ctx, w.renamed.Ownership, old).Snapshot(old)), old.Ref().String()
		if _, cascades := application.Cascade(old); cascades {
			// Argo CD would not sync again after the old Application's finalizer had deleted the workloads.
			w.syncHeld = true
			delete(app.Child("spec", "syncPolicy"), "automated")
		}
	}
	candidates, err := w.Run.linkedSnapshots(ctx, w.Want.Ref, renamed)
	if err != nil {
		return false, fmt.Errorf("cannot look for the tags of an Application that it replaces: %w", err)
	}
	w.handover, linked = w.Ownership.PlanHandover(app, candidates...), isLinked(candidates)
	if !linked {
		byPlace, err := w.Run.findPredecessor(ctx, objectStore, newcomerOf(w.Want, app, w.Ownership))
		if err != nil {
			return false, err
		}
		if byPlace.Supersedes(w.handover) {
			w.handover = byPlace
		}
	}
	if len(w.handover.Passed) > 0 {
		replaces = w.handover.From.ID
		slog.DebugContext(ctx, "The new Application starts with the updater's entries of the one that it replaces",
			"application", w.Want.Ref.String(), "predecessor", replaces)
		w.Ownership = w.Ownership.Inherit(app, w.handover)
	}
	if replaces != "" {
		app.Ensure("metadata", "annotations").SetString(ReplacesAnnotation, replaces)
	}
	return linked, nil
}

// Rename creates the Application under its new name, and only then deletes the old one.
// If it fails, the state keeps the old name, and the next apply goes on from where this one stopped.
func (w *ApplicationWrite) Rename(ctx context.Context, old object.Ref, owner application.Ownership) error {
	w.renamed = &Deletion{Ref: old, Ownership: owner, Successor: &Successor{ID: w.Want.Ref.String(), Checked: true}}
	if err := w.Create(ctx); err != nil {
		return err
	}
	warnings, err := w.Run.DeleteApplication(ctx, *w.renamed)
	w.Warnings = append(w.Warnings, warnings...)
	if err != nil {
		return &UnfinishedRenameError{err}
	}
	automated := w.Want.Spec.Child("syncPolicy", "automated")
	if !w.syncHeld || automated == nil {
		return nil
	}
	err = w.editCreated(ctx, func(live object.Object) { live.Ensure("spec", "syncPolicy").SetChild("automated", automated.Clone()) })
	if err != nil {
		return &UnfinishedRenameError{err}
	}
	return nil
}

// An UnfinishedRenameError is the failure of a rename that has already created the new Application.
type UnfinishedRenameError struct{ error }

func (e *UnfinishedRenameError) Unwrap() error { return e.error }

// Finish is the last step of a create or a rename. It removes what was kept in case the apply stopped.
func (w *ApplicationWrite) Finish(ctx context.Context) []finding.Finding {
	ctx = request.FailFast(context.WithoutCancel(ctx))
	var inherited application.Snapshot
	if len(w.handover.Passed) > 0 {
		inherited = w.handover.From
	}
	w.Run.retireSnapshots(ctx, w.Want.Ref, inherited)
	warnings := w.Run.withheld(w.Want.Ref, w.handover)
	if inherited.ID != "" && w.renamed == nil && (inherited.ID != w.Want.Ref.String() || !inherited.SavedAt.IsZero()) {
		// The plan may not have known the name, or may be older than the delete.
		warnings = append(warnings, passed(w.Want.Ref, w.handover, nil))
	}
	if !isUnfinishedReplacement(w.Live) {
		return warnings
	}
	err := w.editCreated(ctx, func(live object.Object) {
		live.MergeMetadata(object.Metadata{Annotations: map[string]string{ReplacesAnnotation: ""}}, object.Metadata{})
	})
	if err != nil {
		warnings = append(warnings, finding.Finding{
			Summary: fmt.Sprintf("Application %s keeps the annotation %s", w.Want.Ref, ReplacesAnnotation),
			Message: finding.Sentence(err) + " Remove it, or another configuration that creates this name takes the Application over.",
		})
	}
	return warnings
}

// editCreated changes the Application that this write has created, even after an interrupt.
func (w *ApplicationWrite) editCreated(ctx context.Context, edit func(live object.Object)) error {
	objectStore, err := w.Run.Store(kube.Applications)
	if err != nil {
		return err
	}
	live, err := objectStore.Update(context.WithoutCancel(ctx), w.Want.Ref, func(live object.Object) error {
		edit(live)
		return nil
	})
	if err == nil {
		w.Live = live
	}
	return err
}
