package application

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// containers mean nothing when empty, so undeclaring one removes only the fields that were declared in it.
var containers = []string{"syncPolicy", "jsonnet", "helm", "kustomize", "directory"}

// merge applies the difference between base and want to live, apart from the skipped keys.
func merge(base, want, live object.Object, skip ...string) {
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
		if merge(base.Child(key), nil, child); withoutEmptyValues(child) == nil {
			delete(live, key)
		}
	case want[key] == nil:
		delete(live, key)
	// Helm's values are one document, in which null is a value.
	case want.Child(key) != nil && child != nil && key != "valuesObject":
		merge(base.Child(key), want.Child(key), child)
	case len(want.Children(key)) > 0:
		live.SetChildren(key, mergeList(base.Children(key), want.Children(key), live.Children(key), elementIdentities,
			func(base, want, live object.Object, _ int) { merge(base, want, live) }))
	default:
		live[key] = runtime.DeepCopyJSONValue(want[key])
	}
}

// mergeList returns the list that want describes, made of live's own elements, so that what others put in
// them travels along. Elements that others added are kept, last. It calls mergeElement for each element of the
// result in turn, with its counterparts and its index in live; one that live lacks starts out empty, with no base and the index none.
func mergeList(base, want, live []object.Object, identities []identity, mergeElement func(base, want, live object.Object, index int)) []object.Object {
	baseOf, liveOf := pair(want, base, identities), pair(base, live, identities)
	var added []int
	for l := range live {
		if !slices.Contains(liveOf, l) {
			added = append(added, l)
		}
	}
	var merged []object.Object
	for w, wanted := range want {
		l := none
		if b := baseOf[w]; b != none {
			l = liveOf[b]
		}
		if l == none {
			// It is there already if this write is a repeat.
			if found := pairByIdentity([]object.Object{wanted}, pick(live, added), identities)[0]; found != none {
				l = added[found]
				added = slices.Delete(added, found, found+1)
			}
		}
		element, from := object.Object{}, object.Object(nil)
		if l != none {
			element, from = live[l], at(base, baseOf[w])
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
