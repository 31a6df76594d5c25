package application

import (
	"maps"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Apply changes a live Application by the difference between the prior declaration and want, and by nothing else.
// It is a three-way merge that steps around the updater's entries. For example, with these Helm parameters:
//
//	             base (prior state)   want (plan)   live     result
//	replicas     2                    3             2        3        edited, so it is written
//	debug        true                 -             true     -        no longer declared, so it is removed
//	region       eu                   eu            us       us       not edited, so another writer's change stays
//	image.tag    1.0.0                1.1.0         1.4.2    1.4.2    the updater's entry is never written
//
// Apply returns the Ownership of the result, with the overrides as they are now. Repeating it changes nothing more.
func (o Ownership) Apply(live object.Object, want Declaration) Ownership {
	// An entry that leaves the declaration stays if the updater now tracks it. Only the result shows which source
	// the updater writes to, so a trial on a copy finds those entries first.
	trackedInAnySource := want.leavesToUpdater()
	trial := o.write(live.Clone(), want, func(_ int, tool updater.Tool, e updater.Entry) bool {
		return trackedInAnySource(tool, e)
	})
	return o.write(live, want, func(source int, tool updater.Tool, e updater.Entry) bool {
		claim := trial.PriorOverrides.claim(source, tool, e.Name)
		return claim == ByName || claim == ByAnnotations
	})
}

func (o Ownership) write(live object.Object, want Declaration, keepUndeclared entryFilter) Ownership {
	_, _, pruned := o.PlanOverrides(want)
	// A name in unmanaged_overrides already counts in the write that adds it, which may be the first after an import.
	o.Prior.Unmanaged = slices.Concat(o.Prior.Unmanaged, want.Unmanaged)
	merger := specMerger{
		overrides:      o.Overrides(live),
		pruned:         pruned,
		tracked:        o.trackedImages(want),
		moves:          o.moves(want),
		priorIndex:     pairSources(specWithSourceList(live), o.Prior.Spec),
		keepUndeclared: keepUndeclared,
	}
	merger.mergeSpec(o.Prior.Spec, want.Spec, live)
	MergeMetadata(o.Prior, want, live)
	for _, move := range merger.moves {
		move.Apply(live)
	}
	deployPins(live, o.NewPins(want))

	o.Prior, o.PriorOverrides = want, merger.remaining
	return o.guardEntries(live)
}

// guardEntries ends a write, and returns the Ownership of the result. It respells "image:tag" as "image=image:tag" for an
// alias whose image_name is the image itself, since the updater would otherwise overwrite it with a sibling's tag.
func (o Ownership) guardEntries(live object.Object) Ownership {
	o = o.Observe(live)
	tracked := o.trackedImages(o.Prior)
	for i, override := range o.PriorOverrides {
		if override.Tool != updater.Kustomize || override.Entry().HasOwnName() || override.Claim != ByAnnotations && override.Claim != ByResource {
			continue
		}
		hasSiblings := func(image updater.Tracked) bool {
			return image.Kustomize.Name == override.Name && len(image.Siblings) > 0
		}
		if slices.ContainsFunc(tracked, hasSiblings) {
			o.PriorOverrides[i].RepeatsName = true
			SetEntry(live, override.Source, override.Tool, o.PriorOverrides[i].Entry())
		}
	}
	return o
}

// MergeMetadata is the part of Apply that changes labels, annotations and finalizers, the wiring included.
func MergeMetadata(prior, want Declaration, live object.Object) {
	base, wanted := prior.Annotations(), want.Annotations()
	current, _ := updater.SplitAnnotations(live.Metadata().Annotations)
	switch {
	case base.Equivalent(wanted):
		wanted = base
	case current.Equivalent(base):
		// A live key that had no effect is in no state, but could take effect beside the new keys. Merging from
		// the live keys removes it.
		base, wanted = current, wanted.Respelled(current)
	}
	live.MergeMetadata(withAnnotations(prior.Metadata, base), withAnnotations(want.Metadata, wanted))
}

func withAnnotations(meta object.Metadata, own updater.Annotations) object.Metadata {
	_, rest := updater.SplitAnnotations(meta.Annotations)
	meta.Annotations = own.Join(rest)
	return meta
}

// An entryFilter selects entries. The source is given by its position in the merged spec.
type entryFilter func(source int, tool updater.Tool, e updater.Entry) bool

// A specMerger merges a spec around the updater's entries.
type specMerger struct {
	// overrides are the updater's entries, by the position of their source in the live spec.
	overrides Overrides
	// pruned are the overrides to remove, by the position of their source in the prior declaration.
	pruned Overrides
	// tracked are the images that are tracked after the merge.
	tracked []updater.Tracked
	// moves are made after the merge.
	moves []Move
	// priorIndex gives each live source's position in the prior declaration.
	priorIndex []int
	// keepUndeclared selects the entries that stay, for the updater, although they are no longer declared.
	keepUndeclared entryFilter

	// remaining collects the overrides that stay, by the position of their source in the merged spec.
	remaining Overrides
	// position is that of the source being merged, in the merged spec.
	position int
}

func (m *specMerger) mergeSpec(base, want, live object.Object) {
	liveSources := specWithSourceList(live).Children("sources")
	sources := mergeList(base.Children("sources"), want.Children("sources"), liveSources, sourceIdentities, m.mergeSource)
	spec := live.Ensure("spec")
	storeSources(spec, sources)

	skip := []string{"sources", "sourceHydrator"}
	if spec[historyKey] == defaultHistory && want[historyKey] == nil {
		skip = append(skip, historyKey)
	}
	Merge(base, want, spec, skip...)

	baseHydrator, wantHydrator := base.Child("sourceHydrator"), want.Child("sourceHydrator")
	switch {
	case wantHydrator != nil:
		liveIndex := len(liveSources)
		if drySource(spec) == nil {
			liveIndex, baseHydrator = none, nil
		}
		hydrator := spec.Ensure("sourceHydrator")
		Merge(baseHydrator, wantHydrator, hydrator, "drySource")
		m.mergeSource(baseHydrator.Child("drySource"), drySource(want), hydrator.Ensure("drySource"), liveIndex)
	case baseHydrator != nil:
		delete(spec, "sourceHydrator")
	}
}

// storeSources writes one source to spec.source and several to spec.sources. A list of one stays a list.
func storeSources(spec object.Object, sources []object.Object) {
	listLength := len(spec.Children("sources"))
	if len(sources) > 1 || len(sources) == 1 && listLength == 1 {
		spec.SetChildren("sources", sources)
		if listLength == 0 {
			delete(spec, "source")
		}
		return
	}
	spec.SetChild("source", at(sources, 0))
	if listLength > 0 {
		delete(spec, "sources")
	}
}

// mergeSource merges the next source of the result. liveIndex is its position in the live spec, or none.
func (m *specMerger) mergeSource(base, want, live object.Object, liveIndex int) {
	for _, key := range toolKeys {
		if switchesTool(base, want, key) {
			delete(live, key)
		}
	}
	Merge(base, want, live, "helm", "kustomize", "plugin")
	for _, tool := range updater.Tools {
		m.mergeTool(base, want, live, tool, liveIndex)
	}
	if directoryConflictsWithEntries(want, live) && base.Child("directory") == nil {
		delete(live, "directory")
	}
	m.position++
}

// mergeTool merges a source's helm, kustomize or plugin object.
func (m *specMerger) mergeTool(base, want, live object.Object, tool updater.Tool, liveIndex int) {
	key := string(tool)
	baseTool, wantTool := base.Child(key), want.Child(key)
	baseEntries := entriesOf(base, tool)
	changed := !reflect.DeepEqual(baseTool, wantTool)
	if live.Child(key) == nil && (wantTool == nil || !changed) {
		return
	}
	if changed && (live.Child(key) == nil || isRemovedAsEmpty(key, baseTool)) {
		// Argo CD may have removed the object, so the fields that it lacks now have to be written again.
		baseTool, baseEntries = maps.Clone(baseTool), nil
		maps.DeleteFunc(baseTool, func(field string, _ any) bool { return live.Child(key)[field] == nil })
	}
	liveEntries := entriesOf(live, tool)
	Merge(baseTool, wantTool, live.Ensure(key), listKeys[tool])
	m.mergeEntries(baseEntries, entriesOf(want, tool), liveEntries, tool, liveIndex).store(live, tool)
	if wantTool == nil && (changed || len(liveEntries) > 0) && withoutEmptyValues(live[key]) == nil {
		delete(live, key)
	}
}

// mergeEntries merges the list that the updater writes to. It keeps the live order, and adds new entries last.
func (m *specMerger) mergeEntries(base, want, live entries, tool updater.Tool, liveIndex int) entries {
	var merged, overridden, pruned entries
	for _, e := range live {
		inBase, inWant := base.index(e), want.index(e)
		edited := inWant != none && (inBase == none || !base[inBase].equal(want[inWant]))
		claim := m.overrides.claim(liveIndex, tool, e.Name)
		switch {
		case claim != "" && m.pruned.claim(m.priorIndex[liveIndex], tool, e.Name) != "":
			pruned = append(pruned, e)
			continue
		// An entry that is only presumed to be the updater's can still be edited.
		case claim != "" && (claim != Presumed || !edited):
			overridden = append(overridden, e)
			m.remaining = append(m.remaining, newOverride(m.position, tool, e.Entry, claim))
		case inBase != none && inWant == none && !m.keepUndeclared(m.position, tool, e.Entry):
			continue
		case edited && !e.equal(want[inWant]):
			e = e.replacedBy(want[inWant])
		}
		merged = append(merged, e)
	}
	// The starting values already have the images' new names.
	overridden = overridden.afterMoves(tool, m.moves...)
	for _, e := range want {
		inBase := base.index(e)
		isStartingValueOf := func(override entry) bool { return want.startingValueIndex(override, m.tracked) == want.index(e) }
		needsWrite := inBase == none || !base[inBase].equal(e) || slices.ContainsFunc(pruned, isStartingValueOf)
		if needsWrite && merged.index(e) == none && !slices.ContainsFunc(overridden, isStartingValueOf) {
			merged = append(merged, e)
		}
	}
	return merged
}
