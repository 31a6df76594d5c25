package imageupdater

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Merge applies the difference between base and want to a live ImageUpdater. It changes nothing if
// they mean the same, keeps the fields that this provider does not know, and may be repeated.
func Merge(live object.Object, base, want Updater) error {
	from, err := base.revealedSpec(live.Ref().Namespace)
	if err != nil {
		return err
	}
	to, err := want.revealedSpec(live.Ref().Namespace)
	if err != nil {
		return err
	}
	if !from.equivalent(to) {
		spec := node{Object: live.Ensure("spec")}
		updater.RevealPaused(spec.Object)
		spec.merge(from, to)
		spec.walk(node.fillDefaults)
		updater.HidePaused(spec.Object)
	}
	return nil
}

func (n node) merge(base, want node) {
	for _, f := range fields {
		own := f.get(want.Object)
		edited := !reflect.DeepEqual(f.get(base.Object), own)
		// Live may spell out a value that base inherits, or leave to inheritance one that base spells out.
		meaningChanged := base.meaning(f) != want.meaning(f)
		liveInherits := own != nil && f.get(n.Object) == nil
		if edited || meaningChanged || liveInherits && inheritanceChanged(f, base, want) {
			n.replace(f, own)
		}
	}
	wanted := want.Child(targetsKey)
	if !reflect.DeepEqual(base.Child(targetsKey), wanted) {
		// The CRD allows one target, and the old one may hold more than base knows.
		for tool := range n.Child(targetsKey) {
			if wanted[tool] == nil {
				field{path: targetsKey + "." + tool}.set(n.Object, nil)
			}
		}
	}
	n.mergeChildren(base, want)
}

// replace sets a field. A change of the pull request's host keeps the settings beside it, such as labels.
func (n node) replace(f field, value any) {
	live, _ := f.get(n.Object).(map[string]any)
	wanted, isObject := value.(map[string]any)
	if isObject && live != nil && f.path == pullRequest.path {
		maps.DeleteFunc(live, func(key string, _ any) bool { return slices.Contains(updater.PullRequestHosts, key) })
		maps.Copy(live, wanted)
		return
	}
	f.set(n.Object, value)
}

// inheritanceChanged reports whether leaving a field out could mean something else in want than in base.
func inheritanceChanged(f field, base, want node) bool {
	return f.inherited && (f.meaning(base.parentValue(f)) != f.meaning(want.parentValue(f)) ||
		base.meaning(useAnnotations) != want.meaning(useAnnotations) ||
		!reflect.DeepEqual(base.Child(f.block()), want.Child(f.block())))
}

func (n node) mergeChildren(base, want node) {
	children, live := n.children(), n.childrenByKey()
	inOrder, before, after := base.children(), base.childrenByKey(), want.childrenByKey()
	for i, wanted := range want.children() {
		prior, had := before[wanted.key()]
		if !had && i < len(inOrder) && after[inOrder[i].key()].Object == nil {
			// A new child in the position of a removed one is taken to be that one, renamed.
			prior = inOrder[i]
		}
		current, exists := live[wanted.key()]
		if !exists && prior.Object != nil {
			current, exists = live[prior.key()]
		}
		switch {
		case exists && prior.Object != nil:
			current.merge(prior, wanted)
		case exists:
			current.merge(node{current.Clone(), &base, current.depth}, wanted)
		case !had || !prior.equivalent(wanted):
			children = append(children, wanted)
		}
	}
	isRemoved := func(child node) bool { return before[child.key()].Object != nil && after[child.key()].Object == nil }
	children = slices.DeleteFunc(children, isRemoved)
	order := want.childKeys()
	if !slices.Equal(order, base.childKeys()) {
		// Children that others added have the index -1, which sorts last as a uint.
		slices.SortStableFunc(children, func(a, b node) int {
			return cmp.Compare(uint(slices.Index(order, a.key())), uint(slices.Index(order, b.key())))
		})
	}
	n.setChildren(children)
}
