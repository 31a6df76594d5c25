package imageupdater

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A node is a spec, one of its references or one of their images, as JSON.
type node struct {
	object.Object
	parent *node
	depth  int
}

// levels says, by depth, what identifies a node among its siblings, and where its children are.
var levels = [...]struct{ key, list string }{{"", "applicationRefs"}, {namePattern.path, "images"}, {alias.path, ""}}

func (n node) key() string { return n.GetString(levels[n.depth].key) }

func (n node) children() []node {
	var children []node
	for _, child := range n.Children(levels[n.depth].list) {
		children = append(children, node{child, &n, n.depth + 1})
	}
	return children
}

func (n node) setChildren(children []node) {
	objects := make([]object.Object, len(children))
	for i, child := range children {
		objects[i] = child.Object
	}
	n.SetChildren(levels[n.depth].list, objects)
}

func (n node) childrenByKey() map[string]node {
	children := map[string]node{}
	for _, child := range n.children() {
		children[child.key()] = child
	}
	return children
}

func (n node) childKeys() []string {
	var keys []string
	for _, child := range n.children() {
		keys = append(keys, child.key())
	}
	return keys
}

// ensureChild returns the child with the given key, which it appends if there is none.
func (n node) ensureChild(key string) node {
	children := n.children()
	i := slices.IndexFunc(children, func(c node) bool { return c.key() == key })
	if i >= 0 {
		return children[i]
	}
	child := node{object.Object{levels[n.depth+1].key: key}, &n, n.depth + 1}
	n.setChildren(append(children, child))
	return child
}

// walk visits n and then, parents first, all below it.
func (n node) walk(visit func(node)) {
	visit(n)
	for _, child := range n.children() {
		child.walk(visit)
	}
}

// value returns the node's own value, or else the one that it inherits.
func (n node) value(f field) any {
	own := f.get(n.Object)
	if own != nil || !f.inherited || useAnnotations.get(n.Object) == true {
		return own
	}
	return n.parentValue(f)
}

// parentValue returns the value of the node's parent, which may itself be inherited.
func (n node) parentValue(f field) any {
	if n.parent == nil {
		return nil
	}
	return n.parent.value(f)
}

func (n node) meaning(f field) string { return f.meaning(n.value(f)) }

// differences lists the fields that mean something else to the updater in other.
func (n node) differences(other node) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return n.meaning(f) == other.meaning(f) })
}

// equivalent reports whether the updater treats both nodes alike, on every level.
func (n node) equivalent(other node) bool {
	return len(n.differences(other)) == 0 && slices.EqualFunc(n.children(), other.children(), node.equivalent)
}

// overlay sets the known fields of other, and adds its children.
func (n node) overlay(other node) {
	for _, f := range fields {
		value := f.get(other.Object)
		if value != nil {
			f.set(n.Object, value)
		}
	}
	for _, child := range other.children() {
		n.ensureChild(child.key()).overlay(child)
	}
}

// knownFields returns a copy of a spec that holds only the known fields.
func knownFields(spec object.Object) node {
	n := node{Object: object.Object{}}
	n.overlay(node{Object: spec.Clone()})
	return n
}

// defaulted lists the fields that a CRD defaults or demands wherever their block exists.
var defaulted = []field{strategy, forceUpdate, method, verified, cosignKey}

// crdDefaults holds, by path, the values that a CRD gives them.
var crdDefaults = map[string]any{
	strategy.path:    string(updater.Semver),
	forceUpdate.path: false,
	method.path:      updater.MethodArgoCD,
	verified.path:    true,
}

// implied returns what a block means by leaving out a defaulted field.
func (n node) implied(f field) any {
	if f.path == cosignKey.path && verified.get(n.Object) == false {
		return nil
	}
	above := n.parentValue(f)
	inherits := f.block() == verified.block() || useAnnotations.get(n.Object) != true
	if inherits && above != nil {
		return above
	}
	return crdDefaults[f.path]
}

// fillDefaults writes out what each block inherits, so that the CRD's defaults reset nothing.
func (n node) fillDefaults() {
	for _, f := range defaulted {
		if n.Child(f.block()) != nil && f.get(n.Object) == nil {
			f.set(n.Object, n.implied(f))
		}
	}
}

// acceptServerChanges copies into n two changes of live that are not drift: the updater drops an empty list,
// and an old CRD requires a Helm parameter to be filled in. It returns n.
func (n node) acceptServerChanges(live node) node {
	for _, f := range fields {
		own, stored := f.get(n.Object), f.get(live.Object)
		list, isList := own.([]any)
		dropped := isList && len(list) == 0 && stored == nil
		filledIn := own == nil && f.assumed != "" && stored == f.assumed
		if dropped || filledIn {
			f.set(n.Object, stored)
		}
	}
	stored := live.childrenByKey()
	for _, child := range n.children() {
		if match, ok := stored[child.key()]; ok {
			child.acceptServerChanges(match)
		}
	}
	return n
}
