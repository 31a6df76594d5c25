package application

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// PlanOverrides says what an Apply of want does with the prior overrides. It needs no live Application, so a plan can
// use it. The kept ones move with their source. The lost ones go because their source is removed or changes its tool.
func (o Ownership) PlanOverrides(want Declaration) (kept, lost, pruned Overrides) {
	if len(o.PriorOverrides) == 0 {
		return nil, nil, nil
	}
	priorSources, sources := sourcesOfSpec(o.Prior.Spec), sourcesOfSpec(want.Spec)
	priorIndex := pairSources(want.Spec, o.Prior.Spec)
	isTracked, wasTracked := want.leavesToUpdater(), o.Prior.leavesToUpdater()
	afterMoves := o.PriorOverrides.afterMoves(o.moves(want))
	for i, override := range o.PriorOverrides {
		moved := afterMoves[i]
		s := slices.Index(priorIndex, override.Source)
		// An orphan that the prior declaration seemed to track is in a source that the updater does not write to.
		inOtherSource := override.Claim == Orphaned && wasTracked(override.Tool, override.Entry())
		tracked := isTracked(moved.Tool, moved.Entry()) && !inOtherSource
		switch {
		case s == none || switchesTool(at(priorSources, override.Source), sources[s], string(override.Tool)):
			lost = append(lost, override)
		case want.Prune && !tracked && override.Claim != ByResource && override.Claim != Presumed:
			pruned = append(pruned, override)
		default:
			moved.Source = s
			kept = append(kept, moved)
		}
	}
	return kept.sorted(), lost, pruned
}

// An IgnoredStartingValue is an override, and a newly declared value for its entry that will not be written.
type IgnoredStartingValue struct {
	Override
	Declared string
}

// IgnoredStartingValues returns the starting values that want adds or edits, and that an Apply does not write
// because their entries belong to the updater.
func (o Ownership) IgnoredStartingValues(want Declaration) []IgnoredStartingValue {
	kept, _, _ := o.PlanOverrides(want)
	priorSources, sources := sourcesOfSpec(o.Prior.Spec), sourcesOfSpec(want.Spec)
	priorIndex := pairSources(want.Spec, o.Prior.Spec)
	tracked := o.trackedImages(want)
	var ignored []IgnoredStartingValue
	for _, override := range kept {
		live := newUpdaterEntry(override.Tool, override.Entry())
		declared := entriesOf(sources[override.Source], override.Tool)
		i := declared.startingValueIndex(live, tracked)
		if i == none || override.Claim == Presumed {
			continue
		}
		prior := entriesOf(at(priorSources, priorIndex[override.Source]), override.Tool)
		priorValue := at(prior, prior.startingValueIndex(live, tracked)).Value
		if declared[i].Value != override.Value && declared[i].Value != priorValue && priorValue != redact.Moved {
			ignored = append(ignored, IgnoredStartingValue{override, declared[i].Value})
		}
	}
	return ignored
}

// WithoutNewOrphans leaves out of the overrides those that a write has only just orphaned, if an ImageUpdater could take
// them over. Such an ImageUpdater is often written later in the same apply, so only the next refresh can tell.
// The Ownership is that after the write, and before are the overrides that the write started from.
func (o Ownership) WithoutNewOrphans(overrides, before Overrides) Overrides {
	tracksByItself := o.Prior.Annotations()[updater.KeyImageList] != ""
	if tracksByItself || o.Updaters == nil && !o.UpdatersUnreadable {
		return overrides
	}
	return slices.DeleteFunc(slices.Clone(overrides), func(override Override) bool {
		return override.Claim == Orphaned && !slices.ContainsFunc(before, func(old Override) bool {
			return old.Tool == override.Tool && old.Name == override.Name && old.Claim == Orphaned
		})
	})
}
