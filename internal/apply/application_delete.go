package apply

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Successor is the Application that a plan creates in place of another. It is stored in the plan's private state.
type Successor struct {
	// ID is empty while it is not known.
	ID    string `json:"id,omitempty"`
	Place string `json:"place,omitempty"`
	// Ignored holds its ignore_checks.
	Ignored []string `json:"ignored,omitempty"`
	// Checked is set if the plan has compared the two. It cannot for a tainted Application, whose state it does not get.
	Checked bool `json:"checked,omitempty"`
}

// A Deletion is the delete of one Application.
type Deletion struct {
	Ref       object.Ref
	Ownership application.Ownership
	// Successor is set if the CLI will create another Application in its place.
	Successor *Successor
	// CreatedFirst is set if the CLI has created a successor under create_before_destroy, without naming it.
	CreatedFirst bool
	// Final is set if the whole configuration is being destroyed, so that no later apply should get the entries.
	Final bool
}

// DeleteApplication saves the updater's entries of an Application for the next one of its name, and then deletes it.
// A delete cannot know that none will come: the name may have moved to another resource's address.
// If a finding fails, it has deleted nothing.
func (r *Run) DeleteApplication(ctx context.Context, d Deletion) ([]finding.Finding, error) {
	objectStore, err := r.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	name := r.Pending.Replacements.lock(d.Ref)
	defer name.Unlock()
	if name.created.Load() {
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
	snapshot := r.WithImageUpdaters(ctx, d.Ownership, live).Snapshot(live)
	if d.Successor != nil {
		if refusal := r.checkSuccessor(ctx, d, snapshot); refusal != nil {
			return refusal, nil
		}
		snapshot.Successor = d.Successor.ID
	}
	snapshot, warnings, err := r.leave(ctx, d, snapshot)
	if err != nil || slices.ContainsFunc(warnings, func(f finding.Finding) bool { return f.Fails }) {
		return warnings, err
	}
	warnings = append(warnings, r.saveEntries(ctx, d, snapshot)...)
	if ctx.Err() != nil {
		// An interrupt may have stopped the save.
		return nil, context.Cause(ctx)
	}
	if err := objectStore.Delete(ctx, d.Ref); err != nil {
		name.deleteFailed = true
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

// unknownName stands for a name that the plan did not know. No Application can have it, and so no override file has.
const unknownName = "NAME"

// checkSuccessor refuses a replacement that would lose the tags, where the plan could not.
func (r *Run) checkSuccessor(ctx context.Context, d Deletion, snapshot application.Snapshot) []finding.Finding {
	next := d.Successor
	if next.Checked || next.ID == snapshot.ID {
		return nil
	}
	if next.ID == "" && next.Place != snapshot.Place() && len(snapshot.Entries) > 0 {
		return []finding.Finding{RefuseForcedRename(snapshot.ID, "The new name was not known at plan, and the new source or destination "+
			"is another or was not known either. So nothing links the new Application to these entries:\n"+snapshot.Overrides().List())}
	}
	// Of the successor's declaration only the place is known, so the old one stands in for it.
	want := DeclaredApplication{Declaration: d.Ownership.Prior, Ignored: next.Ignored}
	want.Ref = object.Ref{Namespace: d.Ref.Namespace, Name: unknownName}
	if ref, err := object.ParseID(next.ID, d.Ref.Namespace); err == nil {
		want.Ref = ref
		if taken := nameTaken(d.Ref, r.holderOf(ctx, ref)); taken.Fails {
			return []finding.Finding{taken}
		}
	}
	refusal := r.CheckOverrideFile(ctx, d, want)
	if refusal != nil && (next.ID == "" || next.Place != snapshot.Place()) {
		return []finding.Finding{RefuseForcedRename(snapshot.ID, "The updater commits its tags to a file that is named after it, "+
			"and the provider cannot tell which file the new Application will read.")}
	}
	return refusal
}

// RefuseForcedRename is the refusal of a new name in a replacement that the user has forced.
func RefuseForcedRename(old, reason string) finding.Finding {
	return finding.Finding{
		Fails: true, Summary: fmt.Sprintf("Application %s cannot be renamed and replaced at once", old),
		Message: reason + "\n\nNothing has been deleted. Rename it in an apply without -replace, a taint or replace_triggered_by, " +
			"and replace it in another.",
	}
}

// saveEntries saves a snapshot for a later run.
func (r *Run) saveEntries(ctx context.Context, d Deletion, snapshot application.Snapshot) []finding.Finding {
	if d.Final {
		r.forgetSnapshots(ctx, d.Ref)
		return nil
	}
	if len(snapshot.Entries) == 0 {
		r.retireSnapshots(ctx, d.Ref, application.Snapshot{})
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
	case snapshot.Successor == snapshot.ID:
		// The CLI does not show the warnings of a plan that -replace has forced.
		return r.warnIfSavedLocally(ctx)
	}
	return nil
}

// forgetSnapshots removes what is saved of an Application, and of each earlier name that it has had.
func (r *Run) forgetSnapshots(ctx context.Context, ref object.Ref) {
	err := r.editSnapshots(ctx, func(saved []application.Snapshot) (edit client.SnapshotEdit) {
		ids := []string{ref.String()}
		for i := 0; i < len(ids); i++ {
			for _, snapshot := range saved {
				if snapshot.ID == ids[i] {
					edit.Remove = append(edit.Remove, snapshot.ID)
				} else if snapshot.Successor == ids[i] && !slices.Contains(ids, snapshot.ID) {
					ids = append(ids, snapshot.ID)
				}
			}
		}
		return edit
	})
	if err != nil {
		slog.WarnContext(ctx, "Saved tags could not be removed", "application", ref.String(), "error", err.Error())
	}
}

const restoreAdvice = "To restore the version, set pin on the image, or declare the entries as starting values."

// WarnOfDeleted says which of the updater's entries an Application had that someone else has deleted.
// It says nothing if the provider deleted it, and has saved them.
func (r *Run) WarnOfDeleted(ctx context.Context, ref object.Ref, had application.Overrides) []finding.Finding {
	if len(had) == 0 {
		return nil
	}
	if saved, _ := r.linkedSnapshots(ctx, ref, nil); len(saved) > 0 {
		return nil
	}
	return []finding.Finding{{
		Summary: fmt.Sprintf("Application %s was deleted, and its running tag with it", ref),
		Message: "If it is created again, the tag in git runs until the updater's next cycle. " +
			"At the last refresh it had these entries:\n" + had.List() + "\n\n" + restoreAdvice,
	}}
}
