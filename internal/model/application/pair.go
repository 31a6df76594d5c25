package application

import (
	"encoding/json"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// An identity returns a key by which to recognize an element of a list, or "" if the element has none.
type identity func(object.Object) string

func byName(o object.Object) string { return o.GetString("name") }

func byContent(o object.Object) string {
	text, _ := json.Marshal(withoutEmptyValues(o)) // It was parsed from JSON, so it can be marshalled.
	return string(text)
}

func byLocation(source object.Object) string {
	return byContent(object.Object{"chart": source["chart"], "path": source["path"], "ref": source["ref"]})
}

func byRepositoryAndLocation(source object.Object) string {
	return source.GetString("repoURL") + byLocation(source)
}

// byRelease tells apart two releases of one chart.
func byRelease(source object.Object) string {
	return byRepositoryAndLocation(source) + source.Child("helm").GetString("releaseName")
}

// The identities to try, in order. byLocation follows a source to a new repository.
var (
	sourceIdentities  = []identity{byName, byContent, byRelease, byRepositoryAndLocation, byLocation}
	elementIdentities = []identity{byContent, byName}
)

// none is the index of an element that has no counterpart.
const none = -1

// pairByIdentity returns, for each element of a, the index of its counterpart in b, or none.
func pairByIdentity(a, b []object.Object, identities []identity) []int {
	pairs := slices.Repeat([]int{none}, len(a))
	taken := make([]bool, len(b))
	for _, identify := range identities {
		if !slices.Contains(pairs, none) {
			break
		}
		free := map[string][]int{}
		for j, element := range b {
			if !taken[j] {
				id := identify(element)
				free[id] = append(free[id], j)
			}
		}
		for i, element := range a {
			if pairs[i] != none {
				continue
			}
			id := identify(element)
			if id != "" && len(free[id]) > 0 {
				pairs[i], free[id] = free[id][0], free[id][1:]
				taken[pairs[i]] = true
			}
		}
	}
	return pairs
}

// pair pairs elements by identity, and then the remaining ones by position.
func pair(a, b []object.Object, identities []identity) []int {
	if len(a) == 1 && len(b) == 1 {
		return []int{0}
	}
	pairs := pairByIdentity(a, b, identities)
	for _, valuesOnly := range []bool{false, true} {
		inA, inB := positions(a, valuesOnly), positions(b, valuesOnly)
		for n := range min(len(inA), len(inB)) {
			if pairs[inA[n]] == none && !slices.Contains(pairs, inB[n]) {
				pairs[inA[n]] = inB[n]
			}
		}
	}
	return pairs
}

// positions returns the indexes of the sources that only provide files through a ref, or those of all other elements.
// The two kinds are paired separately, because the updater's entries have no effect on a source of the first kind.
func positions(list []object.Object, valuesOnly bool) []int {
	var indexes []int
	for i, o := range list {
		if IsValuesOnly(o) == valuesOnly {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// pairSources returns, for each of sourcesOfSpec(a), the index of its counterpart in sourcesOfSpec(b), or none.
func pairSources(a, b object.Object) []int {
	pairs := pair(a.Children("sources"), b.Children("sources"), sourceIdentities)
	switch {
	case drySource(a) == nil:
		return pairs
	case drySource(b) == nil:
		return append(pairs, none)
	}
	return append(pairs, len(b.Children("sources")))
}

// at returns a list's element, or the zero value for none.
func at[T any](list []T, i int) (element T) {
	if i >= 0 && i < len(list) {
		element = list[i]
	}
	return element
}
