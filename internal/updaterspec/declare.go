package updaterspec

import (
	"cmp"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// Declare is the inverse of Spec, for a whole live ImageUpdater. A value becomes typed only if it is valid and renders
// back to the same meaning. Any other goes to RawSpec, so that a broken ImageUpdater is imported without loss.
// Each part of prior, which may be zero, keeps its spelling while it still means what is live.
func Declare(live object.Object, prior Updater) (Updater, error) {
	r := read(live)
	if spec, err := prior.Spec(r.namespace); err == nil && (node{Object: spec}).acceptServerChanges(r.live).equivalent(r.live) &&
		prior.isDeclared() {
		return prior, nil
	}
	u, err := r.declare()
	if err != nil {
		return Updater{}, err
	}
	return r.keepSpelling(u, prior), nil
}

// A liveSpec is the known fields of a live ImageUpdater, and its namespace.
type liveSpec struct {
	live      node
	namespace string
}

func read(live object.Object) liveSpec {
	r := liveSpec{knownFields(live.Child("spec")), live.Ref().Namespace}
	r.live.dropNamespace(r.namespace)
	return r
}

// declare starts with every setting typed, and moves faulty settings to the raw part until the typed part is valid.
func (r liveSpec) declare() (Updater, error) {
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
		faults := u.Validate()
		if len(faults) == 0 {
			faults = wronglyRendered(typed, rendered, r.live, Fault{})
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
	for _, f := range []field{forceUpdate, strategy, method, cosignKey, verified} {
		own := f.get(n.Object)
		if own != nil && f.meaning(own) == f.meaning(n.implied(f)) && (len(n.Child(f.block())) > 1 || copied && f.path == verified.path) {
			f.set(n.Object, nil)
		}
	}
}

// wronglyRendered locates the typed fields that do not render to what is live.
func wronglyRendered(typed, rendered, live node, at Fault) []Fault {
	var faults []Fault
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
func moveToRaw(typed, raw node, faults []Fault) {
	depth := len(slices.MinFunc(faults, func(a, b Fault) int { return cmp.Compare(len(a.indexes()), len(b.indexes())) }).indexes())
	before := node{Object: typed.Clone()}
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
		parent.setChildren(slices.DeleteFunc(parent.children(), func(c node) bool { return c.key() == original.key() }))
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
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return f.get(n.Object) == nil || f.path == levels[n.depth].key || f.path == imageName.path ||
			!slices.ContainsFunc(f.attributes, func(a string) bool { return within(a, attribute) || within(attribute, a) })
	})
}

func parse(spec updater.Spec) Updater {
	u := Updater{ApplicationNamespace: spec.Namespace, Level: parseLevel(spec.Level)}
	for _, written := range spec.ApplicationRefs {
		selector := updater.Deref(written.LabelSelectors)
		ref := Ref{NamePattern: written.NamePattern, MatchExpressions: selector.MatchExpressions, Level: parseLevel(written.Level)}
		if len(selector.MatchLabels) > 0 {
			ref.MatchLabels = selector.MatchLabels
		}
		if written.UseAnnotations {
			ref.UseAnnotations = new(true)
		}
		if back := ref.WriteBack; back != nil && back.Method == updater.MethodGit && updater.Deref(u.WriteBack).Credentials != "" {
			back.Credentials = cmp.Or(back.Credentials, updater.RepoCreds)
		}
		inherited := ref.Under(u.Settings)
		for _, config := range written.Images {
			targets := updater.Deref(config.Targets)
			image := updater.Image{
				Alias: config.Alias, Settings: config.Settings.Value().Declared(),
				Helm: (*updater.Target)(targets.Helm), Kustomize: (*updater.Target)(targets.Kustomize),
				Plugin: (*updater.Target)(targets.Plugin),
			}
			image.SetIdentifier(config.ImageName, inherited)
			if pin := (updater.Tracked{Settings: image.Under(inherited).Written()}).Pinned(); pin != "" &&
				slices.Equal(image.IgnoreTags, []string{noTag}) {
				image.Pin, image.Strategy, image.AllowTags, image.IgnoreTags = pin, "", "", nil
			}
			ref.Images = append(ref.Images, Image{image, parseVerification(config.Verification)})
		}
		u.Refs = append(u.Refs, ref)
	}
	return u
}

func parseLevel(written updater.Level) Level {
	level := Level{Settings: written.Settings.Value().Declared(), Verification: parseVerification(written.Verification)}
	if back := written.WriteBack.Value(); back != (updater.RawWriteBack{}) {
		level.WriteBack = new(back.Declared())
	}
	return level
}

func parseVerification(written *updater.Verification) *Verification {
	if written == nil {
		return nil
	}
	return &Verification{Enabled: written.Enabled, CosignKey: (*CosignKey)(written.CosignKey)}
}
