package apply

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// DeleteApplication deletes an Application, and passes the updater's entries on if the delete is part of a replacement.
// successor is the id of the replacement that the plan named, or "".
func (r *Run) DeleteApplication(ctx context.Context, ref object.Ref, owner application.Ownership, successor string,
) ([]finding.Finding, error) {
	objectStore, err := r.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	_, createdFirst := r.Pending.Replacements.DestroyPlanned.Take(ref.String())
	replaced := createdFirst || successor != ""
	if !replaced && len(owner.PriorOverrides) == 0 {
		return nil, objectStore.Delete(ctx, ref)
	}

	// The updater may have written since the plan.
	live, err := objectStore.Get(ctx, ref)
	switch {
	case store.IsAbsent(err) && replaced:
		return lostWarning(ref, "It was already gone.", owner.PriorOverrides), nil
	case err != nil && replaced:
		return nil, err
	case err != nil:
		return nil, objectStore.Delete(ctx, ref)
	}
	old := r.observe(ctx, owner, live)

	var warnings []finding.Finding
	switch {
	case len(old.PriorOverrides) == 0:
	case createdFirst:
		warnings = r.handOverToCreated(ctx, objectStore, old)
	default:
		r.Pending.Replacements.addDeleted(old, successor)
	}
	err = objectStore.Delete(ctx, ref)
	if errors.As(err, new(*store.StuckDeletionError)) && successor != "" {
		warnings = lostWarning(ref, "It is still being deleted, so a later apply will create it again.", old.PriorOverrides)
	}
	return warnings, err
}

func (r *Run) observe(ctx context.Context, owner application.Ownership, live object.Object) application.Observed {
	return application.Observed{Ownership: r.WithImageUpdaters(ctx, owner, live).Observe(live), Live: live}
}

// inherit gives an Application that is about to be created the entries of the one that it replaces.
// It returns that predecessor, if this run has deleted it.
func (w *ApplicationWrite) inherit(ctx context.Context, objectStore *store.Store, live object.Object) application.Observed {
	app := application.Observed{Ownership: w.Ownership, Live: live}
	predecessor, found := w.Run.Pending.Replacements.predecessorOf(app)
	old := predecessor.Observed
	if !found {
		old, found = w.findSameWorkloads(ctx, objectStore, app)
	}
	if !found {
		w.Run.Pending.Replacements.addCreated(w.Want)
		return application.Observed{}
	}

	oldRef := old.Live.Ref()
	if oldRef.String() != w.Want.Ref.String() && !old.IsSameService(app) {
		reason := fmt.Sprintf("Its replacement, %s, deploys other images.", w.Want.Ref)
		w.Warnings = append(w.Warnings, lostWarning(oldRef, reason, old.PriorOverrides)...)
		return application.Observed{}
	}
	slog.DebugContext(ctx, "The new Application starts with the updater's entries of the one that it replaces",
		"application", w.Want.Ref.String(), "predecessor", oldRef.String())
	kept, lost := old.HandOver(live, w.Want.Declaration)
	w.Warnings = append(w.Warnings, lostWarning(oldRef, sourceChanged, lost)...)
	w.Ownership.PriorOverrides = kept
	w.Ownership = w.Ownership.Observe(live)
	return predecessor.Observed
}

const sourceChanged = "The source that had the updater's entries was removed, or changed its tool."

// findSameWorkloads returns the Application whose workloads a new one is about to take over, if there is one.
// That is the only sign of create_before_destroy that a create has. A failure to read counts as no sign.
func (w *ApplicationWrite) findSameWorkloads(ctx context.Context, objectStore *store.Store, app application.Observed,
) (application.Observed, bool) {
	if len(app.TrackedRepositories()) == 0 {
		return application.Observed{}, false
	}
	ctx = request.FailFast(ctx)
	deployed, _ := w.Run.Pending.Replacements.deployed.Do(w.Want.Ref.Namespace, func() ([]object.Object, error) {
		all, err := objectStore.List(ctx, store.Query{Namespace: w.Want.Ref.Namespace})
		return slices.DeleteFunc(all, func(o object.Object) bool { return o.Child("status")["resources"] == nil }), err
	})
	owner := app.Ownership
	owner.PriorOverrides = nil
	for _, listed := range deployed {
		if !owner.DeclaresWorkloadsOf(listed, w.Normalize) {
			continue
		}
		live, err := objectStore.Get(ctx, listed.Ref())
		if err == nil {
			w.Run.Pending.Replacements.handedOver.Put(live.Ref().String(), true)
			return w.Run.observe(ctx, owner, live), true
		}
	}
	return application.Observed{}, false
}

// handOverToCreated writes an old Application's entries into a replacement that this run has already created.
func (r *Run) handOverToCreated(ctx context.Context, objectStore *store.Store, old application.Observed) []finding.Finding {
	oldRef := old.Live.Ref()
	_, done := r.Pending.Replacements.handedOver.Take(oldRef.String())
	if done {
		return nil
	}
	successor, found := r.Pending.Replacements.takeSuccessor(old.Prior)
	if !found {
		return lostWarning(oldRef, "Under create_before_destroy, the provider needs exactly one new "+
			"Application with the same sources and destination to recognize its replacement. "+
			"It found none, or several.", old.PriorOverrides)
	}

	owner := application.Ownership{Prior: successor.Declaration}
	var kept, lost application.Overrides
	live, err := objectStore.Update(ctx, successor.Ref, func(live object.Object) error {
		if !old.IsSameService(r.observe(ctx, owner, live)) {
			return errors.New("it deploys other images")
		}
		kept, lost = old.HandOver(live, successor.Declaration)
		return nil
	})
	if err != nil {
		err = fmt.Errorf("its replacement, %s, could not be given the updater's entries: %w", successor.Ref, err)
		return lostWarning(oldRef, finding.Sentence(err), old.PriorOverrides)
	}

	late := finding.Finding{
		Summary: fmt.Sprintf("Application %s got the running tag only after its creation", successor.Ref),
		Message: "Under create_before_destroy it was created first, so Argo CD may have deployed the tag in git for a moment. " +
			"It now has the updater's entries of " + oldRef.String() + ":\n" + kept.List(),
	}
	if len(r.observe(ctx, owner, live).PriorOverrides) < len(kept) {
		late.Message += "\n\nNothing tracks some of them under the new name. Declare those, or the next plan removes them."
	}
	return append(lostWarning(oldRef, sourceChanged, lost), late)
}

// lostWarning says which of the updater's entries a replacement has lost, if any, and how to restore them.
func lostWarning(old object.Ref, reason string, lost application.Overrides) []finding.Finding {
	if len(lost) == 0 {
		return nil
	}
	return []finding.Finding{{
		Summary: fmt.Sprintf("Replacing Application %s lost its running tag", old),
		Message: reason + " Without these entries, the tag in git runs until the updater's next cycle:\n" + lost.List() +
			"\n\nTo restore the version, set pin on the image and apply, or declare the entries as starting values.",
	}}
}
