package imageupdater

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Declare is the inverse of Spec, for a whole live ImageUpdater. A value becomes typed only if it is valid and renders
// back to the same meaning. Any other goes to RawSpec, so that a broken ImageUpdater is imported without loss.
// Each part of prior, which may be zero, keeps its spelling while it still means what is live.
func Declare(live object.Object, prior Updater) (Updater, error) {
	r := newReader(live)
	rendered, ok := r.render(prior)
	if ok && prior.isDeclared() && rendered.equivalent(r.live) {
		return prior, nil
	}
	u, err := r.declare()
	if err != nil {
		return Updater{}, err
	}
	return r.keepSpelling(u, prior), nil
}

// A reader turns one live ImageUpdater into a declaration.
type reader struct {
	// live holds the known fields of its spec.
	live      node
	namespace string
}

func newReader(live object.Object) reader {
	spec := live.Child("spec").Clone()
	updater.RevealPaused(spec)
	r := reader{knownFields(spec), live.Ref().Namespace}
	r.live.dropNamespace(r.namespace)
	return r
}

// render returns the spec that a declaration would have once the server has stored it. It reports false if it has none.
func (r reader) render(u Updater) (node, bool) {
	spec, err := u.revealedSpec(r.namespace)
	if err != nil {
		return node{}, false
	}
	return spec.acceptServerChanges(r.live), true
}

// declare starts with every setting typed, and moves faulty settings to the raw part until the typed part is valid.
func (r reader) declare() (Updater, error) {
	typed, raw := knownFields(r.live.Object), node{Object: object.Object{}}
	typed.removeDefaults()
	for {
		spec, err := object.As[updater.Spec](typed.Object)
		if err != nil {
			return Updater{}, err
		}
		u := parse(spec)
		if len(raw.Object) > 0 || len(u.Refs) == 0 {
			u.RawSpec = toJSON(raw.Object)
		}
		rendered, err := u.render(raw, r.namespace)
		if err != nil {
			return Updater{}, err
		}
		var faults []place
		for _, fault := range u.Validate() {
			faults = append(faults, place{fault.Reference, fault.At})
		}
		if len(faults) == 0 {
			faults = wronglyRendered(typed, rendered, r.live, place{})
		}
		if len(faults) == 0 || len(typed.Object) == 0 {
			return u, nil
		}
		moveToRaw(typed, raw, faults)
	}
}

// removeDefaults is the inverse of fillDefaults. A block that would be left empty keeps one field.
func (n node) removeDefaults() {
	// A reference with useAnnotations is given a copy of the verification block above it.
	copied := useAnnotations.get(n.Object) == true
	if useAnnotations.get(n.Object) == false {
		useAnnotations.set(n.Object, nil)
	}
	if copied && n.Child(verified.block()) == nil && n.parentValue(verified) != nil {
		verified.set(n.Object, false)
	}
	for _, child := range n.children() {
		child.removeDefaults()
	}
	// These are the defaulted fields. Where a block keeps one, it is the later.
	for _, f := range []field{forceUpdate, strategy, method, cosignKey, verified} {
		own := f.get(n.Object)
		isDefault := own != nil && f.meaning(own) == f.meaning(n.implied(f))
		blockHasMore := len(n.Child(f.block())) > 1
		if isDefault && (blockHasMore || copied && f.path == verified.path) {
			f.set(n.Object, nil)
		}
	}
}

// wronglyRendered locates the typed fields that do not render to what is live.
func wronglyRendered(typed, rendered, live node, at place) []place {
	var faults []place
	for _, f := range rendered.differences(live) {
		at.At.Attribute = f.attributes[0]
		faults = append(faults, at)
	}
	written, stored := rendered.children(), live.childrenByKey()
	for i, child := range typed.children() {
		faults = append(faults, wronglyRendered(child, written[i], stored[child.key()], at.child(i))...)
	}
	return faults
}

// moveToRaw moves the outermost faulty settings from typed to raw. Deeper faults may just be inherited from those.
func moveToRaw(typed, raw node, faults []place) {
	depth := len(levels)
	for _, fault := range faults {
		depth = min(depth, len(fault.indexes()))
	}
	before := node{Object: typed.Clone()}
	// whole collects the nodes that are at fault as a whole, and not in one of their fields.
	var whole []node
	for _, fault := range faults {
		if len(fault.indexes()) > depth {
			continue
		}
		original := before
		for _, i := range fault.indexes() {
			original = original.children()[i]
		}
		atFault := original.fieldsAt(fault.At.Attribute)
		for _, f := range atFault {
			f.set(raw.counterpart(original).Object, f.get(original.Object))
			f.set(typed.counterpart(original).Object, nil)
		}
		if len(atFault) == 0 {
			whole = append(whole, original)
		}
	}
	for _, original := range whole {
		raw.counterpart(original).overlay(original)
		if original.parent == nil {
			clear(typed.Object)
			continue
		}
		parent := typed.counterpart(*original.parent)
		isOriginal := func(child node) bool { return child.key() == original.key() }
		parent.setChildren(slices.DeleteFunc(parent.children(), isOriginal))
	}
}

// counterpart returns the node of the spec n that corresponds to a node of another spec. It creates that node if needed.
func (n node) counterpart(other node) node {
	if other.parent == nil {
		return n
	}
	return n.counterpart(*other.parent).ensureChild(other.key())
}

// fieldsAt returns the fields that the node sets for an attribute or block, except the required ones.
func (n node) fieldsAt(attribute string) []field {
	overlaps := func(other string) bool { return within(other, attribute) || within(attribute, other) }
	var found []field
	for _, f := range fields {
		required := f.path == levels[n.depth].key || f.path == imageName.path
		if !required && f.get(n.Object) != nil && slices.ContainsFunc(f.attributes, overlaps) {
			found = append(found, f)
		}
	}
	return found
}
