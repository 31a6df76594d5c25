package application

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// Declared returns the part of a live spec that a configuration declares, with its sources listed. The overrides
// are left out, or shown as their starting values. Where Argo CD takes two shapes for one, the prior shape is kept.
func (o Owner) Declared(live object.Object, overrides Overrides, project Projection) object.Object {
	spec := specWithSourceList(live).Clone()
	sources, priors, priorOf := sourcesOf(spec), sourcesOf(o.Prior.Spec), pairSources(spec, o.Prior.Spec)
	for s, source := range sources {
		for _, tool := range updater.Tools {
			o.declaredEntries(entriesOf(source, tool), entriesOf(at(priors, priorOf[s]), tool), func(e entry) bool {
				return overrides.claim(s, tool, e.Name) != ""
			}).store(source, tool)
		}
	}

	known := project(spec)
	knowns, originals := sourcesOf(known), sourcesOf(specWithSourceList(live))
	for s, source := range sources {
		prior := at(priors, priorOf[s])
		if directory := knowns[s].Child("directory"); directory != nil && len(directory.Child("jsonnet")) == 0 {
			follow(source.Child("directory"), prior.Child("directory"), "jsonnet")
			delete(directory, "jsonnet")
		}
		for _, key := range toolKeys {
			normalised := s == 0 && isSingle(live) && key != "plugin" && o.Prior.Spec != nil
			switch {
			case len(knowns[s].Child(key)) > 0:
			case normalised && isRemovedAsEmpty(key, prior.Child(key)), key == "directory" && directoryConflictsWithEntries(prior, originals[s]):
				source[key] = prior[key]
			// An import shows an object of empty values, unless it is there for the updater's entries.
			case o.Prior.Spec == nil && len(entriesOf(originals[s], updater.Tool(key))) == 0:
			// Among several sources an empty object counts, as it decides which one the updater changes.
			case prior.Child(key) == nil && (normalised || len(originals[s].Child(key)) > 0):
				delete(source, key)
			}
		}
	}
	if len(known.Child("syncPolicy")) == 0 && o.Prior.Spec != nil {
		follow(spec, o.Prior.Spec, "syncPolicy")
	}
	if spec[historyKey] == defaultHistory && o.Prior.Spec != nil && o.Prior.Spec[historyKey] == nil {
		delete(spec, historyKey)
	}
	return spec
}

// follow makes an object that means nothing present, and empty, exactly if the prior one is.
func follow(live, prior object.Object, key string) {
	if prior.Child(key) != nil && len(prior.Child(key)) == 0 {
		live.SetChild(key, object.Object{})
	} else {
		delete(live, key)
	}
}

// declaredEntries returns the entries to show, in the prior order.
func (o Owner) declaredEntries(live, prior entries, overridden func(entry) bool) entries {
	var shown entries
	for _, e := range live {
		switch {
		case overridden(e):
			if p := prior.starting(e); p != none && shown.index(prior[p]) == none && (prior[p].Name == e.Name || live.index(prior[p]) == none) {
				shown = append(shown, prior[p])
			}
		// Without sight of the ImageUpdaters, an entry that appears may be tracked by one.
		case !o.Unsure || o.Prior.Spec == nil || prior.index(e) != none:
			shown = append(shown, e)
		}
	}
	// As unsigned numbers, the positions of new entries, which are none, sort last.
	slices.SortStableFunc(shown, func(a, b entry) int { return cmp.Compare(uint(prior.index(a)), uint(prior.index(b))) })
	return shown
}

// Missing returns the paths, below the spec, of what Prior declares and a live Application lacks or contradicts.
func (o Owner) Missing(live object.Object, project Projection) []string {
	return missing("", map[string]any(o.Prior.Spec), map[string]any(project(o.Declared(live, o.Overrides(live), project))))
}

func missing(path string, want, live any) []string {
	var paths []string
	wantMap, _ := want.(map[string]any)
	liveMap, isMap := live.(map[string]any)
	wantList, _ := want.([]any)
	liveList, isList := live.([]any)
	switch {
	case reflect.DeepEqual(want, live):
	case isMap:
		for _, key := range slices.Sorted(maps.Keys(wantMap)) {
			paths = append(paths, missing(path+"."+key, wantMap[key], liveMap[key])...)
		}
	case isList:
		for i, element := range wantList {
			paths = append(paths, missing(fmt.Sprintf("%s[%d]", path, i), element, at(liveList, i))...)
		}
	default:
		paths = []string{path}
	}
	return paths
}
