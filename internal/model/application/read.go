package application

import (
	"cmp"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Declared returns the part of a live spec that a configuration declares, which becomes the new state. It leaves out
// the updater's entries, so that they are never a diff. For example, with these Helm parameters:
//
//	              prior state   live            result
//	replicas      2             5               5        drift, which the plan will repair
//	debug         -             true            true     drift, which the plan will remove
//	image.tag     1.0.0         1.4.2           1.0.0    the updater's entry, shown as its starting value
//	image.name    -             ghcr.io/a/app   -        the updater's entry, left out
//
// The result has its sources in a list. Where Argo CD treats two forms alike, the result keeps the prior form.
func (o Ownership) Declared(live object.Object, overrides Overrides, normalize Normalizer) object.Object {
	spec := specWithSourceList(live).Clone()
	sources, priorSources := sourcesOfSpec(spec), sourcesOfSpec(o.Prior.Spec)
	priorIndex := pairSources(spec, o.Prior.Spec)
	for s, source := range sources {
		for _, tool := range updater.Tools {
			isOverride := func(e entry) bool { return overrides.claim(s, tool, e.Name) != "" }
			prior := entriesOf(at(priorSources, priorIndex[s]), tool)
			o.declaredEntries(entriesOf(source, tool), prior, isOverride).store(source, tool)
		}
	}

	importing := o.Prior.Spec == nil
	normal := normalize(spec)
	normalSources, liveSources := sourcesOfSpec(normal), SourcesOf(live)
	for s, source := range sources {
		prior := at(priorSources, priorIndex[s])
		directory := normalSources[s].Child("directory")
		if directory != nil && len(directory.Child("jsonnet")) == 0 {
			copyEmptyObject(source.Child("directory"), prior.Child("directory"), "jsonnet")
			delete(directory, "jsonnet")
		}
		for _, key := range toolKeys {
			argoCDRemovesIfEmpty := s == 0 && hasSingleSource(live) && key != "plugin" && !importing
			switch {
			case len(normalSources[s].Child(key)) > 0:
				// The object has settings, so it is shown as it is.
			case argoCDRemovesIfEmpty && isRemovedAsEmpty(key, prior.Child(key)),
				key == "directory" && directoryConflictsWithEntries(prior, liveSources[s]):
				source[key] = prior[key]
			case importing && len(entriesOf(liveSources[s], updater.Tool(key))) == 0:
				// An import shows an empty object, unless it exists only to hold the updater's entries.
			case prior.Child(key) == nil && (argoCDRemovesIfEmpty || len(liveSources[s].Child(key)) > 0):
				// Any other empty object is drift: among several sources, it decides which one the updater changes.
				delete(source, key)
			}
		}
	}
	if len(normal.Child("syncPolicy")) == 0 && !importing {
		copyEmptyObject(spec, o.Prior.Spec, "syncPolicy")
	}
	if spec[historyKey] == defaultHistory && !importing && o.Prior.Spec[historyKey] == nil {
		delete(spec, historyKey)
	}
	return spec
}

// copyEmptyObject gives spec an empty object under key if prior has one, and otherwise removes the key.
func copyEmptyObject(spec, prior object.Object, key string) {
	if prior.Child(key) != nil && len(prior.Child(key)) == 0 {
		spec.SetChild(key, object.Object{})
	} else {
		delete(spec, key)
	}
}

// declaredEntries returns the entries to show in state, in the prior order.
func (o Ownership) declaredEntries(live, prior entries, isOverride func(entry) bool) entries {
	var shown entries
	for _, e := range live {
		if !isOverride(e) {
			p := prior.index(e)
			if p != none && prior[p].Equivalent(e.Entry) {
				e.text = prior[p].text
			}
			// While the ImageUpdaters cannot be read, a new entry may be one that they track.
			if !o.UpdatersUnreadable || o.Prior.Spec == nil || p != none {
				shown = append(shown, e)
			}
			continue
		}
		// Before 1.3 the updater replaces an entry for any name, so that one which is gone is no drift.
		p := prior.replacedIndex(e, func(start entry) bool { return live.index(start) != none })
		if p != none && shown.index(prior[p]) == none {
			shown = append(shown, prior[p])
		}
	}
	// A new entry has the position none, which sorts last as an unsigned number.
	slices.SortStableFunc(shown, func(a, b entry) int { return cmp.Compare(uint(prior.index(a)), uint(prior.index(b))) })
	return shown
}
