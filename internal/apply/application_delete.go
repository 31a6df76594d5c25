package apply

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// UnknownSuccessor stands for the id of a new Application whose name or namespace is not known at plan.
const UnknownSuccessor = "(known after apply)"

// A Deletion is the delete of one Application.
type Deletion struct {
	Ref       object.Ref
	Ownership application.Ownership
	// Successor is the id of the Application that replaces this one, if that is known.
	Successor string
	// CreatedFirst is set if the CLI has created a successor under create_before_destroy, without naming it.
	CreatedFirst bool
	// Final is set if the whole configuration is being destroyed, so that no create will want the entries.
	Final bool
}

// DeleteApplication saves the updater's entries of an Application for the next one of its name, and then deletes it.
// A delete cannot know that none will come: the name may have moved to another resource's address.
func (r *Run) DeleteApplication(ctx context.Context, d Deletion) ([]finding.Finding, error) {
	objectStore, err := r.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	name := r.Pending.Replacements.lock(d.Ref)
	defer name.Unlock()
	if name.created {
		// The old Application was gone already, and this one belongs to another resource.
		return nil, nil
	}

	// The updater may have written since the plan.
	live, err := objectStore.Get(ctx, d.Ref)
	if store.IsAbsent(err) {
		return r.WarnOfDeleted(ctx, d.Ref, d.Ownership.PriorOverrides), nil
	}
	if err != nil {
		return nil, err
	}
	warnings := r.saveEntries(ctx, d, r.WithImageUpdaters(ctx, d.Ownership, live).Snapshot(live))
	if ctx.Err() != nil {
		// An interrupt may have stopped the save.
		return nil, context.Cause(ctx)
	}
	if err := objectStore.Delete(ctx, d.Ref); err != nil {
		return warnings, err
	}
	if name.blocked != nil {
		// The service would otherwise be gone until the next apply, which takes over what this create leaves.
		if err := name.blocked.attemptCreate(ctx, objectStore, name); err != nil {
			slog.WarnContext(ctx, "The create that waited for this name failed again", "application", d.Ref.String())
		}
	}
	return warnings, nil
}

// saveEntries leaves a snapshot for this run, and saves it for a later one.
func (r *Run) saveEntries(ctx context.Context, d Deletion, snapshot application.Snapshot) []finding.Finding {
	r.Pending.Replacements.left.Put(snapshot.ID, snapshot)
	if d.Successor != "" && d.Successor != snapshot.ID {
		snapshot.Successor = d.Successor
		r.Pending.Replacements.leftFor.Put(d.Successor, snapshot)
	}
	if d.Final || len(snapshot.Entries) == 0 {
		r.retireSnapshots(ctx, d.Ref)
		return nil
	}
	entries := "\n" + snapshot.Overrides().List() + "\n\n" + restoreAdvice
	err := r.saveSnapshot(ctx, snapshot)
	switch {
	case errors.Is(err, client.ErrSavedLocally):
		return []finding.Finding{{
			Summary: fmt.Sprintf("The tags of Application %s are saved only on this machine", d.Ref),
			Message: fmt.Sprintf("The ConfigMap %s did not take them. %s A later apply finds them only on this machine, "+
				"in the same directory:%s", client.SnapshotsName, finding.Sentence(err), entries),
		}}
	case err != nil:
		return []finding.Finding{{
			Summary: fmt.Sprintf("The tags of Application %s could not be saved", d.Ref),
			Message: finding.Sentence(err) + " An Application that takes its name in this apply still gets them, " +
				"but not one in a later apply:" + entries,
		}}
	case d.CreatedFirst || d.Successor == UnknownSuccessor:
		return []finding.Finding{{
			Summary: fmt.Sprintf("The tags of Application %s stay with its name", d.Ref),
			Message: "The CLI replaces it, and does not tell a provider by what if the new name was not known at plan, " +
				"or under create_before_destroy. " +
				"An Application that takes this name gets these entries, and one with another name does not:" + entries,
		}}
	case d.Successor == snapshot.ID:
		// The CLI does not show the warnings of a plan that -replace has forced.
		return r.warnIfSavedLocally(ctx)
	}
	return nil
}

const restoreAdvice = "To restore the version, set pin on the image, or declare the entries as starting values."

// WarnOfDeleted says which of the updater's entries an Application had that someone else has deleted.
// It says nothing if the provider deleted it, and has saved them.
func (r *Run) WarnOfDeleted(ctx context.Context, ref object.Ref, had application.Overrides) []finding.Finding {
	if len(had) == 0 {
		return nil
	}
	if saved, _ := r.candidates(ctx, ref, nil); len(saved) > 0 {
		return nil
	}
	return []finding.Finding{{
		Summary: fmt.Sprintf("Application %s was deleted, and its running tag with it", ref),
		Message: "If it is created again, the tag in git runs until the updater's next cycle. " +
			"At the last refresh it had these entries:\n" + had.List() + "\n\n" + restoreAdvice,
	}}
}
