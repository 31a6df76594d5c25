package updaterspec

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// Merge applies the difference between base and want to a live ImageUpdater. It changes nothing if
// they mean the same, keeps the fields that this provider does not know, and may be repeated.
func Merge(live object.Object, base, want Updater) error {
	before, err := base.Spec(live.Ref().Namespace)
	if err != nil {
		return err
	}
	after, err := want.Spec(live.Ref().Namespace)
	if err != nil {
		return err
	}
	if from, to := (node{Object: before}), (node{Object: after}); !from.means(to) {
		spec := node{Object: live.Ensure("spec")}
		spec.merge(from, to)
		spec.walk(node.fill)
	}
	return nil
}

func (n node) merge(base, want node) {
	for _, f := range fields {
		// Live may spell out a value that base inherits, or leave to inheritance one that base spells out.
		own := f.get(want.Object)
		if !reflect.DeepEqual(f.get(base.Object), own) || base.meaning(f) != want.meaning(f) ||
			own != nil && f.get(n.Object) == nil && inheritsAnew(f, base, want) {
			f.set(n.Object, own)
		}
	}
	if wanted := want.Child(targetsKey); !reflect.DeepEqual(base.Child(targetsKey), wanted) {
		// The CRD allows one target, and the old one may hold more than base knows.
		for tool := range n.Child(targetsKey) {
			if wanted[tool] == nil {
				field{path: targetsKey + "." + tool}.set(n.Object, nil)
			}
		}
	}
	n.mergeChildren(base, want)
}

// inheritsAnew reports whether leaving a field out could mean something else in want than in base.
func inheritsAnew(f field, base, want node) bool {
	return f.inherited && (f.meaning(base.above(f)) != f.meaning(want.above(f)) || base.meaning(useAnnotations) != want.meaning(useAnnotations) ||
		!reflect.DeepEqual(base.Child(f.block()), want.Child(f.block())))
}

func (n node) mergeChildren(base, want node) {
	children, live := n.children(), n.childrenByKey()
	inOrder, before, after := base.children(), base.childrenByKey(), want.childrenByKey()
	for i, wanted := range want.children() {
		prior, had := before[wanted.key()]
		if !had && i < len(inOrder) && after[inOrder[i].key()].Object == nil {
			// One that stands where another has gone is that one renamed.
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
		case !had || !prior.means(wanted):
			children = append(children, wanted)
		}
	}
	children = slices.DeleteFunc(children, func(c node) bool { return before[c.key()].Object != nil && after[c.key()].Object == nil })
	if order := want.childKeys(); !slices.Equal(order, base.childKeys()) {
		// Those of others, at -1, go last.
		slices.SortStableFunc(children, func(a, b node) int {
			return cmp.Compare(uint(slices.Index(order, a.key())), uint(slices.Index(order, b.key())))
		})
	}
	n.setChildren(children)
}
