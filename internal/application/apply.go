package application

import (
	"maps"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// Apply changes a live Application by the difference between Prior and want, and by nothing else.
// It returns the Owner of the result, which holds the overrides as they now are. Applying twice is applying once.
func (o Owner) Apply(live object.Object, want Declaration) Owner {
	// Only the result shows which source the updater writes to, so a trial finds the entries that are handed over to it.
	claimed := want.claims()
	trial := o.write(live.Clone(), want, func(_ int, tool updater.Tool, e updater.Entry) bool { return claimed(tool, e) })
	return o.write(live, want, func(source int, tool updater.Tool, e updater.Entry) bool {
		claim := trial.Held.claim(source, tool, e.Name)
		return claim == ByName || claim == ByAnnotations
	})
}

func (o Owner) write(live object.Object, want Declaration, handed handover) Owner {
	_, _, pruned := o.Carry(want)
	// A name counts from the write that adds it: after an import, that write is the first.
	o.Prior.Unmanaged = slices.Concat(o.Prior.Unmanaged, want.Unmanaged)
	w := writer{overrides: o.Overrides(live), pruned: pruned, handed: handed, priorOf: pairSources(specWithSourceList(live), o.Prior.Spec)}
	w.mergeSpec(o.Prior.Spec, want.Spec, live)
	mergeMetadata(o.Prior, want, live)
	o.deployPins(live, want)

	o.Prior, o.Held = want, w.carried
	o.Held = o.Overrides(live)
	return o
}

func mergeMetadata(prior, want Declaration, live object.Object) {
	base, wanted := prior.Annotations(), want.Annotations()
	current, _ := updater.SplitAnnotations(live.Metadata().Annotations)
	switch {
	case base.Means(wanted):
		wanted = base
	case current.Means(base):
		// Keys that meant nothing, and so were in no state, could come to mean something.
		base, wanted = current, wanted.Respelled(current)
	}
	live.MergeMetadata(withAnnotations(prior.Metadata, base), withAnnotations(want.Metadata, wanted))
}

func withAnnotations(meta object.Metadata, own updater.Annotations) object.Metadata {
	_, rest := updater.SplitAnnotations(meta.Annotations)
	meta.Annotations = own.Join(rest)
	return meta
}

// A handover reports whether an entry that is no longer declared stays for the updater, given its source's new position.
type handover func(source int, tool updater.Tool, e updater.Entry) bool

// A writer merges a spec around the updater's entries.
type writer struct {
	// overrides index the live sources, and pruned the prior ones, which priorOf gives for each live one.
	overrides, pruned Overrides
	priorOf           []int
	handed            handover
	// carried collects the overrides that remain, by the new position of their source.
	carried Overrides
	sources int
}

func (w *writer) mergeSpec(base, want, live object.Object) {
	before := specWithSourceList(live).Children("sources")
	sources := mergeList(base.Children("sources"), want.Children("sources"), before, sourceIdentities, w.mergeSource)
	spec := live.Ensure("spec")
	switch list := spec.Children("sources"); {
	case len(sources) > 1 || len(sources) == 1 && len(list) == 1:
		spec.SetChildren("sources", sources)
		if len(list) == 0 {
			delete(spec, "source")
		}
	default:
		spec.SetChild("source", at(sources, 0))
		if len(list) > 0 {
			delete(spec, "sources")
		}
	}

	skip := []string{"sources", "sourceHydrator"}
	if spec[historyKey] == defaultHistory && want[historyKey] == nil {
		skip = append(skip, historyKey)
	}
	merge(base, want, spec, skip...)
	switch hydrator := want.Child("sourceHydrator"); {
	case hydrator != nil:
		index, from := len(before), base.Child("sourceHydrator")
		if drySource(spec) == nil {
			index, from = none, nil
		}
		merge(from, hydrator, spec.Ensure("sourceHydrator"), "drySource")
		w.mergeSource(from.Child("drySource"), drySource(want), spec.Ensure("sourceHydrator", "drySource"), index)
	case base.Child("sourceHydrator") != nil:
		delete(spec, "sourceHydrator")
	}
}

// mergeSource merges the next source of the result, which was at index in the live Application.
func (w *writer) mergeSource(base, want, live object.Object, index int) {
	for _, key := range toolKeys {
		if switchesTool(base, want, key) {
			delete(live, key)
		}
	}
	merge(base, want, live, "helm", "kustomize", "plugin")
	for _, tool := range updater.Tools {
		w.mergeTool(base, want, live, tool, index)
	}
	if directoryConflictsWithEntries(want, live) && base.Child("directory") == nil {
		delete(live, "directory")
	}
	w.sources++
}

func (w *writer) mergeTool(base, want, live object.Object, tool updater.Tool, index int) {
	key := string(tool)
	from, to, declared := base.Child(key), want.Child(key), entriesOf(base, tool)
	changed := !reflect.DeepEqual(from, to)
	if live.Child(key) == nil && (to == nil || !changed) {
		return
	}
	if changed && (live.Child(key) == nil || isRemovedAsEmpty(key, from)) {
		// Argo CD may have removed the object, so what is not in it now has to be written again.
		from, declared = maps.Clone(from), nil
		maps.DeleteFunc(from, func(field string, _ any) bool { return live.Child(key)[field] == nil })
	}
	current := entriesOf(live, tool)
	merge(from, to, live.Ensure(key), listKeys[tool])
	w.mergeEntries(declared, entriesOf(want, tool), current, tool, index).store(live, tool)
	if to == nil && (changed || len(current) > 0) && withoutEmptyValues(live[key]) == nil {
		delete(live, key)
	}
}

func (w *writer) mergeEntries(base, want, live entries, tool updater.Tool, index int) entries {
	var merged, overridden, freed entries
	for _, e := range live {
		b, d := base.index(e), want.index(e)
		edited := d != none && (b == none || !base[b].means(want[d]))
		switch claim := w.overrides.claim(index, tool, e.Name); {
		case claim != "" && w.pruned.claim(w.priorOf[index], tool, e.Name) != "":
			freed = append(freed, e)
			continue
		// An edit beats a guess.
		case claim != "" && (claim != Presumed || !edited):
			overridden = append(overridden, e)
			w.carried = append(w.carried, Override{w.sources, tool, e.Name, e.Value, claim})
		case b != none && d == none && !w.handed(w.sources, tool, e.Entry):
			continue
		case edited && !e.means(want[d]):
			e = e.edited(want[d])
		}
		merged = append(merged, e)
	}
	for _, e := range want {
		b := base.index(e)
		starts := func(o entry) bool { return want.starting(o) == want.index(e) }
		due := b == none || !base[b].means(e) || slices.ContainsFunc(freed, starts)
		if due && merged.index(e) == none && !slices.ContainsFunc(overridden, starts) {
			merged = append(merged, e)
		}
	}
	return merged
}

// edited returns want with the fields of e that the schema lacks.
func (e entry) edited(want entry) entry {
	if e.fields != nil {
		fields := maps.Clone(e.fields)
		delete(fields, "value")
		delete(fields, "forceString")
		maps.Copy(fields, want.fields)
		want.fields = fields
	}
	return want
}
