package application

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// containers are the objects that have no effect when empty.
// Removing one from a declaration removes only the fields that were declared in it.
var containers = []string{"syncPolicy", "jsonnet", "helm", "kustomize", "directory"}

// Merge applies the difference between base and want to live, apart from the skipped keys.
func Merge(base, want, live object.Object, skip ...string) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(want))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if !slices.Contains(skip, key) && !reflect.DeepEqual(base[key], want[key]) {
			mergeKey(base, want, live, key)
		}
	}
}

func mergeKey(base, want, live object.Object, key string) {
	child := live.Child(key)
	switch {
	case want[key] == nil && child != nil && slices.Contains(containers, key):
		Merge(base.Child(key), nil, child)
		if withoutEmptyValues(child) == nil {
			delete(live, key)
		}
	case want[key] == nil:
		delete(live, key)
	// Helm's values are one document, in which null is a value.
	case want.Child(key) != nil && child != nil && key != "valuesObject":
		Merge(base.Child(key), want.Child(key), child)
	case len(want.Children(key)) > 0:
		mergeElement := func(base, want, live object.Object, _ int) { Merge(base, want, live) }
		merged := mergeList(base.Children(key), want.Children(key), live.Children(key), elementIdentities, mergeElement)
		live.SetChildren(key, merged)
	default:
		live[key] = runtime.DeepCopyJSONValue(want[key])
	}
}

// An elementMerger merges one element of a list in place. An element that the live list lacks
// starts out empty, with a nil base and the liveIndex none.
type elementMerger func(base, want, live object.Object, liveIndex int)

// mergeList returns the list that want describes. It reuses the live elements, so fields that other writers set in
// them survive. Elements that other writers added are kept, last. It calls mergeElement in the order of the result.
func mergeList(base, want, live []object.Object, identities []identity, mergeElement elementMerger) []object.Object {
	baseIndex, liveIndex := pair(want, base, identities), pair(base, live, identities)
	var added []int
	for l := range live {
		if !slices.Contains(liveIndex, l) {
			added = append(added, l)
		}
	}
	var merged []object.Object
	for w, wanted := range want {
		l := none
		if baseIndex[w] != none {
			l = liveIndex[baseIndex[w]]
		}
		if l == none {
			// If this write is being repeated, the element is already there.
			found := pairByIdentity([]object.Object{wanted}, pick(live, added), identities)[0]
			if found != none {
				l = added[found]
				added = slices.Delete(added, found, found+1)
			}
		}
		element, from := object.Object{}, object.Object(nil)
		if l != none {
			element, from = live[l], at(base, baseIndex[w])
		}
		mergeElement(from, wanted, element, l)
		merged = append(merged, element)
	}
	for _, l := range added {
		mergeElement(nil, nil, live[l], l)
		merged = append(merged, live[l])
	}
	return merged
}

func pick(list []object.Object, indexes []int) []object.Object {
	picked := make([]object.Object, len(indexes))
	for i, index := range indexes {
		picked[i] = list[index]
	}
	return picked
}
