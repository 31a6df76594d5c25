package apply

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Replacements link the delete of an Application to the create that goes with it. The CLI does not tell a provider that
// the two belong together. So a delete leaves the updater's entries under the Application's name, and a create looks
// under its own. If it finds nothing there, the link is the place; see succession.go. A rename is one update that does both.
//
// All keys are Application ids.
type Replacements struct {
	// Unfinished and DeleteSkipped serve an Application whose create got no reply. It is tainted, and may be running
	// by the next plan. A provider cannot lift a taint, so its delete does nothing, and its create updates it.
	//
	// Unfinished passes its Ownership from the refresh to the plan, which gets no prior state.
	Unfinished cache.Map[string, application.Ownership]
	// DeleteSkipped passes the arguments of its old state from the delete to the create.
	DeleteSkipped cache.Map[string, object.Object]

	// names holds what the run has done with each name.
	names cache.Map[string, *applicationName]
	// left holds the snapshot of each Application that this run deletes.
	// Unlike a saved snapshot, it includes the entries that may be secrets.
	left cache.Map[string, application.Snapshot]
	// newcomers holds each Application that this run has created, and that no name links to an older one.
	newcomers cache.Map[string, newcomer]
	// succession keeps a delete from falling between a create's look at left and its addition to newcomers,
	// where neither would see the other. Creates share it.
	succession sync.RWMutex
	// existing holds the Applications of each namespace by their place, as the run first found them.
	existing cache.Memo[string, map[string][]object.Object]
	// planned is what a plan has seen so far.
	planned planSoFar
}

// An applicationName is locked by each create and each delete of that name, so that neither sees half of the other.
type applicationName struct {
	sync.Mutex
	// created is set once this run has created an Application of the name.
	created atomic.Bool
	// deleteFailed is set if the name stays in the state of its old resource, although the Application may be gone.
	deleteFailed bool
	// blocked is a create that failed because the name was still taken.
	blocked *ApplicationWrite
}

func (r *Replacements) lock(ref object.Ref) *applicationName {
	name, _ := r.names.PutIfAbsent(ref.String(), &applicationName{})
	name.Lock()
	return name
}

// isReused reports whether a new Application of this run has a name, or is planned to have it.
func (r *Replacements) isReused(id string) bool {
	name, found := r.names.Get(id)
	_, planned := r.planned.claims.Get(id)
	return planned || found && name.created.Load()
}

// linkedSnapshots returns the snapshots that a name links to a new Application, the most likely first.
// renamed is the snapshot of the Application that is being renamed to it, or nil.
func (r *Run) linkedSnapshots(ctx context.Context, ref object.Ref, renamed *application.Snapshot) ([]application.Snapshot, error) {
	var linked []application.Snapshot
	id, replacements := ref.String(), &r.Pending.Replacements
	if left, found := replacements.left.Get(id); found {
		linked = append(linked, left)
	}
	for _, left := range replacements.left.Values() {
		if left.Successor == id && left.ID != id {
			linked = append(linked, left)
		}
	}
	if renamed != nil {
		linked = append(linked, *renamed)
	}
	saved, err := r.savedSnapshots(ctx)
	for _, snapshot := range saved {
		// When a rename is undone, what the first one left behind is older than the Application itself.
		outdated := renamed != nil && snapshot.HandedOver && snapshot.Successor == renamed.ID
		if snapshot.ID == id && !outdated || snapshot.Successor == id && !snapshot.HandedOver {
			linked = append(linked, snapshot)
		}
	}
	return linked, err
}

// savedSnapshots returns what this and earlier runs have saved.
func (r *Run) savedSnapshots(ctx context.Context) ([]application.Snapshot, error) {
	if !r.HasArgoCD() {
		return r.Snapshots(ctx)
	}
	// Writes through Argo CD's API do not depend on the other connection.
	saved, err := r.Snapshots(request.FailFast(ctx))
	if err != nil {
		slog.WarnContext(ctx, "The tags that were saved in the cluster cannot be read", "error", err.Error())
	}
	return saved, nil
}

// saveSnapshot keeps the successor that a create has noted for the Application, unless the snapshot names its own.
func (r *Run) saveSnapshot(ctx context.Context, snapshot application.Snapshot) error {
	return r.editSnapshots(ctx, func(saved []application.Snapshot) client.SnapshotEdit {
		i := slices.IndexFunc(saved, func(s application.Snapshot) bool { return s.UID == snapshot.UID })
		if snapshot.Successor == "" && i >= 0 {
			snapshot.Successor, snapshot.HandedOver = saved[i].Successor, saved[i].HandedOver
		}
		return client.SnapshotEdit{Save: []application.Snapshot{snapshot}}
	})
}

func (r *Run) editSnapshots(ctx context.Context, decide func([]application.Snapshot) client.SnapshotEdit) error {
	_, _ = r.savedSnapshots(ctx) // If they cannot be read, the write says why.
	return r.EditSnapshots(ctx, decide)
}

// retireSnapshots removes what was saved for a name that has a new Application, or whose last one had no entries.
// What that Application has inherited is noted as handed over, so that it does not outrank newer entries later.
// A failure is only logged, since a snapshot expires by itself.
func (r *Run) retireSnapshots(ctx context.Context, ref object.Ref, inherited application.Snapshot) {
	id := ref.String()
	err := r.editSnapshots(ctx, func(saved []application.Snapshot) (edit client.SnapshotEdit) {
		// The delete of the inherited one may have yet to save it, perhaps in another run.
		unsaved := inherited.ID != "" && inherited.ID != id
		for _, snapshot := range saved {
			unsaved = unsaved && snapshot.ID != inherited.ID
			if snapshot.ID == id {
				edit.Remove = append(edit.Remove, id)
			} else if snapshot.ID == inherited.ID || snapshot.Successor == id && !snapshot.HandedOver {
				edit.Save = append(edit.Save, snapshot)
			}
		}
		if unsaved {
			edit.Save = append(edit.Save, inherited)
		}
		for i := range edit.Save {
			edit.Save[i].Successor, edit.Save[i].HandedOver = id, true
		}
		return edit
	})
	if err != nil {
		slog.WarnContext(ctx, "Saved tags could not be removed", "application", id, "error", err.Error())
	}
}
