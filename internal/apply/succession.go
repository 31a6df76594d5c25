package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// This file links an old Application to a new one of another name by their place, which is their sources and destination.
// The CLI may ask for the delete and the create in either order, so each looks for the other.

// A newcomer is a new Application that no name links to an older one.
type newcomer struct {
	want  DeclaredApplication
	app   object.Object
	owner application.Ownership
	// own is its snapshot, by which it is compared with older Applications.
	own application.Snapshot
	// handover is what it has inherited, if anything.
	handover application.Handover
}

func newcomerOf(want DeclaredApplication, app object.Object, owner application.Ownership) newcomer {
	return newcomer{want: want, app: app, owner: owner, own: owner.Snapshot(app)}
}

// isLinked reports whether snapshots of a name settle what its new Application inherits.
// Those that were handed over do not, since their successor may have newer entries.
func isLinked(snapshots []application.Snapshot) bool {
	return slices.ContainsFunc(snapshots, func(s application.Snapshot) bool { return !s.HandedOver })
}

// possiblePredecessors returns the Applications that a newcomer may succeed: those that are leaving in this run,
// those of its place that exist, and those that an earlier run has deleted.
func (r *Run) possiblePredecessors(ctx context.Context, n newcomer, leaving []application.Snapshot) []application.Snapshot {
	known := map[string]bool{n.want.Ref.String(): true}
	var candidates []application.Snapshot
	for _, snapshot := range leaving {
		if !known[snapshot.ID] && snapshot.Successor == "" && !r.Pending.Replacements.isReused(snapshot.ID) {
			candidates = append(candidates, snapshot)
		}
		known[snapshot.ID] = true
	}
	for _, live := range r.existingLike(ctx, n) {
		if id := live.Ref().String(); !known[id] {
			candidates, known[id] = append(candidates, r.snapshotBeside(ctx, live, n)), true
		}
	}
	saved, _ := r.savedSnapshots(ctx) // The look under the name has reported any failure.
	for _, snapshot := range saved {
		if !known[snapshot.ID] && !snapshot.HandedOver {
			candidates = append(candidates, snapshot)
		}
	}
	return candidates
}

// existingAt returns the Applications that have the place of a new one. A role that cannot list them finds none,
// and the delete of the old Application then hands its entries over.
func (r *Run) existingAt(ctx context.Context, want DeclaredApplication) ([]object.Object, error) {
	byPlace, err := r.Pending.Replacements.existing.Do(want.Ref.Namespace, func() (map[string][]object.Object, error) {
		applications, err := r.Store(kube.Applications)
		if err != nil {
			return nil, err
		}
		listed, err := applications.ListCached(ctx, store.Query{Namespace: want.Ref.Namespace})
		byPlace := map[string][]object.Object{}
		for _, live := range listed {
			place := application.OwnershipOfLive(live).Prior.Place()
			byPlace[place] = append(byPlace[place], live)
		}
		return byPlace, err
	})
	if errors.Is(err, store.ErrForbidden) || store.IsAbsent(err) {
		return nil, nil
	}
	return byPlace[want.Place()], err
}

// existingLike returns those Applications of a newcomer's place that it may succeed.
func (r *Run) existingLike(ctx context.Context, n newcomer) []object.Object {
	existing, _ := r.existingAt(ctx, n.want) // A create has reported any failure, and a plan does without.
	snapshots, _ := r.existingSnapshots.Do(n.want.Ref.Namespace+"/"+n.want.Place(), func() ([]application.Snapshot, error) {
		snapshots := make([]application.Snapshot, len(existing))
		for i, live := range existing {
			snapshots[i] = r.WithImageUpdaters(ctx, application.OwnershipOfLive(live), live).Snapshot(live)
		}
		return snapshots, nil
	})
	var alike []object.Object
	for i, snapshot := range snapshots {
		if n.own.MaySucceed(snapshot) {
			alike = append(alike, existing[i])
		}
	}
	return alike
}

func (r *Run) snapshotBeside(ctx context.Context, live object.Object, n newcomer) application.Snapshot {
	return r.WithImageUpdaters(ctx, application.OwnershipOfLive(live), live).SnapshotBeside(live, n.want.Declaration)
}

// findPredecessor returns the handover to a newcomer that is about to be created.
func (r *Run) findPredecessor(ctx context.Context, applications *store.Store, n newcomer) (application.Handover, error) {
	if _, err := r.existingAt(ctx, n.want); err != nil {
		return application.Handover{}, fmt.Errorf("cannot look for an Application that it replaces: %w", err)
	}
	leaving := r.Pending.Replacements.left.Values()
	handover, rivals := n.owner.FindPredecessor(n.app, r.possiblePredecessors(ctx, n, leaving)...)
	if len(rivals) > 0 && !rivals[0].Stays {
		// While its name is taken, the newcomer may still turn out to succeed the Application of that name.
		if _, err := applications.Get(ctx, n.want.Ref); store.IsAbsent(err) {
			return handover, fmt.Errorf("%s\n\nTo choose its tag, set pin on the image", describeRivals(n.want.Ref, rivals))
		}
	}
	if handover.From.Stays && len(handover.Passed) > 0 {
		// The updater may have written since the list.
		live, err := applications.Get(ctx, handover.From.Ref())
		if err == nil {
			handover, _ = n.owner.FindPredecessor(n.app, r.snapshotBeside(ctx, live, n))
		} else if !store.IsAbsent(err) {
			return handover, fmt.Errorf("cannot read %s, whose tags it would start with: %w", handover.From.ID, err)
		}
	}
	return handover, nil
}

func describeRivals(ref object.Ref, rivals []application.Snapshot) string {
	text := fmt.Sprintf("%s could succeed any of several Applications of its source and destination, and their tags differ.", ref)
	slices.SortFunc(rivals, func(a, b application.Snapshot) int { return strings.Compare(a.ID, b.ID) })
	for _, rival := range rivals {
		text += "\n\n" + rival.ID + cmp.Or(rival.Overrides().List(), "\n  the tag in git")
	}
	return text
}

// leave notes that an Application is about to be deleted, and gives its entries to a successor that this run has already
// created. It returns the snapshot with that successor. If a finding fails, the Application must not be deleted.
func (r *Run) leave(ctx context.Context, d Deletion, snapshot application.Snapshot) (application.Snapshot, []finding.Finding, error) {
	replacements := &r.Pending.Replacements
	replacements.succession.Lock()
	replacements.left.Put(snapshot.ID, snapshot)
	newcomers := replacements.newcomers.Values()
	replacements.succession.Unlock()
	if snapshot.Successor != "" {
		return snapshot, nil, nil
	}

	var findings []finding.Finding
	heir, handover := findHeir(newcomers, snapshot)
	// The state of the heir is stored by now, and without it an orphan would be drift.
	if len(handover.Passed) > 0 && len(handover.Passed.Orphans()) == 0 {
		snapshot.Successor, snapshot.HandedOver = heir.want.Ref.String(), true
		changed, err := r.handOver(ctx, heir, handover)
		if err != nil {
			return snapshot, nil, fmt.Errorf("cannot give its tags to %s: %w", heir.want.Ref, err)
		}
		if changed {
			findings = append(findings, passed(heir.want.Ref, handover, nil))
		}
	}
	if d.CreatedFirst {
		findings = append(findings, r.refuseUnreachedSuccessor(ctx, d, snapshot, newcomers)...)
	}
	return snapshot, findings, nil
}

// findHeir returns the one newcomer that is closest to an Application, or the zero Handover if there is no such one.
func findHeir(newcomers []newcomer, snapshot application.Snapshot) (heir newcomer, closest application.Handover) {
	tied := false
	for _, n := range newcomers {
		if n.handover.Settles(snapshot) || !n.own.MaySucceed(snapshot) {
			continue
		}
		handover, _ := n.owner.FindPredecessor(n.app, snapshot)
		switch {
		case len(handover.Passed) == 0 || closest.Closer(handover):
		case n.handover.From.ID != snapshot.ID && n.handover.Closer(handover):
		case len(closest.Passed) == 0 || handover.Closer(closest):
			heir, closest, tied = n, handover, false
		default:
			tied = true
		}
	}
	if tied {
		return newcomer{}, application.Handover{}
	}
	return heir, closest
}

// handOver writes entries into a newcomer, unless the updater has written there since the create.
// It reports whether that changed anything.
func (r *Run) handOver(ctx context.Context, heir newcomer, handover application.Handover) (changed bool, err error) {
	applications, err := r.Store(kube.Applications)
	if err != nil {
		return false, err
	}
	_, err = applications.Update(ctx, heir.want.Ref, func(live object.Object) error {
		if before := heir.owner.Overrides(live); slices.Equal(before, heir.owner.PriorOverrides) {
			changed = !slices.Equal(before, heir.owner.Inherit(live, handover).PriorOverrides)
		}
		return nil
	})
	if err == nil {
		heir.handover = handover
		r.Pending.Replacements.newcomers.Put(heir.want.Ref.String(), heir)
	}
	return changed, err
}

// refuseUnreachedSuccessor stops the delete under create_before_destroy if the tags have not reached the new Application.
// That is one of the newcomers, but the CLI does not say which.
func (r *Run) refuseUnreachedSuccessor(ctx context.Context, d Deletion, snapshot application.Snapshot, newcomers []newcomer,
) []finding.Finding {
	var refusal []finding.Finding
	for _, n := range newcomers {
		passing := n.owner.PlanHandover(n.app, snapshot).Passed
		lacks := func(o application.Override) bool {
			return !slices.ContainsFunc(n.owner.PriorOverrides, func(own application.Override) bool { return own.Value == o.Value })
		}
		leftInGit := r.refuseLeftOverrideFile(ctx, d, n.want)
		switch {
		case leftInGit != nil:
			refusal = leftInGit
		case len(passing) > 0 && !snapshot.HandedOver && slices.ContainsFunc(passing, lacks):
			refusal = []finding.Finding{{
				Fails: true, Summary: fmt.Sprintf("Application %s is not deleted, since its tags have not reached its successor", d.Ref),
				Message: fmt.Sprintf("Under create_before_destroy the CLI does not say which Application replaces it. If that is %s, "+
					"it lacks these entries:\n%s\n\n%s Then apply again, which deletes %s.", n.want.Ref, passing.List(), restoreAdvice, d.Ref),
			}}
		case snapshot.Place() == n.want.Place() && (len(passing) > 0 || len(snapshot.Entries) == 0):
			return nil
		}
	}
	return refusal
}
