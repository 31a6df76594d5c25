package apply

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Replacements link the delete of an Application to the create that follows it. The CLI does not tell a provider that
// the two belong together, so the link is the name: a delete leaves the updater's entries under the Application's name,
// and a create looks under its own. A rename is one update that does both.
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
	// left holds each snapshot of this run under the name of its Application, and under that of a planned successor.
	// Unlike a saved snapshot, it includes the entries that may be secrets.
	left, leftFor cache.Map[string, application.Snapshot]
	// saving is held for each write of a saved snapshot. They all go to one ConfigMap, so writes at once would only conflict.
	saving sync.Mutex
}

// An applicationName is locked by each create and each delete of that name, so that neither sees half of the other.
type applicationName struct {
	sync.Mutex
	// created is set once this run has created an Application of the name.
	created bool
	// blocked is a create that failed because the name was still taken.
	blocked *ApplicationWrite
}

func (r *Replacements) lock(ref object.Ref) *applicationName {
	name, _ := r.names.PutIfAbsent(ref.String(), &applicationName{})
	name.Lock()
	return name
}

// candidates returns the snapshots that a new Application could inherit from, the most likely first.
// renamed is the snapshot of the Application that is being renamed to it, or nil.
func (r *Run) candidates(ctx context.Context, ref object.Ref, renamed *application.Snapshot) ([]application.Snapshot, error) {
	var candidates []application.Snapshot
	id, replacements := ref.String(), &r.Pending.Replacements
	if left, found := replacements.left.Get(id); found {
		candidates = append(candidates, left)
	}
	if left, found := replacements.leftFor.Get(id); found {
		candidates = append(candidates, left)
	}
	if renamed != nil {
		candidates = append(candidates, *renamed)
	}
	saved, err := r.savedSnapshots(ctx)
	for _, snapshot := range saved {
		// When a rename is undone, what the first one left behind is older than the Application itself.
		outdated := renamed != nil && snapshot.HandedOver && snapshot.Successor == renamed.ID
		if snapshot.ID == id && !outdated || snapshot.Successor == id && !snapshot.HandedOver {
			candidates = append(candidates, snapshot)
		}
	}
	return slices.DeleteFunc(candidates, func(s application.Snapshot) bool { return len(s.Entries) == 0 }), err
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

func (r *Run) saveSnapshot(ctx context.Context, snapshot application.Snapshot) error {
	r.Pending.Replacements.saving.Lock()
	defer r.Pending.Replacements.saving.Unlock()
	return r.SaveSnapshot(ctx, snapshot)
}

func (r *Run) removeSnapshot(ctx context.Context, id string) error {
	r.Pending.Replacements.saving.Lock()
	defer r.Pending.Replacements.saving.Unlock()
	return r.RemoveSnapshot(ctx, id)
}

// retireSnapshots removes what was saved for a name that has a new Application, or none for good.
// A failure is only logged, since a snapshot expires by itself.
func (r *Run) retireSnapshots(ctx context.Context, ref object.Ref) {
	saved, _ := r.savedSnapshots(ctx)
	for _, snapshot := range saved {
		var err error
		switch id := ref.String(); {
		case snapshot.ID == id:
			err = r.removeSnapshot(ctx, id)
		case snapshot.Successor == id && !snapshot.HandedOver:
			snapshot.HandedOver = true
			err = r.saveSnapshot(ctx, snapshot)
		}
		if err != nil {
			slog.WarnContext(ctx, "Saved tags could not be removed", "application", snapshot.ID, "error", err.Error())
		}
	}
}
