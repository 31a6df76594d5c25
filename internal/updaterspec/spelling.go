package updaterspec

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// respell puts into u, level by level, the spelling of prior where that means what is live,
// so that drift shows only where it is.
func (r reading) respell(u, prior Updater) Updater {
	top := u
	if top.RawSpec = prior.RawSpec; !top.declares() || !r.agrees(top) {
		top = u
	}
	raw, _ := top.raw()
	top.Refs = nil
	refs := slices.Clone(u.Refs)
	spelt := top
	if spelt.Level, spelt.ApplicationNamespace = prior.Level, prior.ApplicationNamespace; r.fitsBranch(spelt, raw) {
		top = spelt
	}
	for i, ref := range u.Refs {
		p := slices.IndexFunc(prior.Refs, func(p Ref) bool { return p.pattern() == ref.pattern() })
		if p < 0 {
			continue
		}
		fits := func(ref Ref, images ...Image) bool {
			branch := top
			ref.Images = images
			branch.Refs = []Ref{ref}
			return r.fitsBranch(branch, raw)
		}
		images := slices.Clone(ref.Images)
		if fits(prior.Refs[p]) {
			ref = prior.Refs[p]
		}
		for n, image := range images {
			for _, before := range prior.Refs[p].Images {
				if before.alias() == image.alias() && fits(ref, before) {
					images[n] = before
				}
			}
		}
		ref.Images = images
		refs[i] = ref
	}
	// A level's spelling can change what those below it borrow.
	if top.Refs = refs; !r.agrees(top) {
		return u
	}
	return top
}

// agrees reports whether u means what is live, in whatever order.
func (r reading) agrees(u Updater) bool {
	spec, err := u.Spec(r.namespace)
	if err != nil {
		return false
	}
	rendered := node{Object: spec}.tolerate(r.live)
	return len(misrendered(rendered, rendered, r.live, Fault{}))+len(misrendered(r.live, r.live, rendered, Fault{})) == 0
}

// fitsBranch reports whether an Updater with at most one reference and one image means, on these, what is live.
func (r reading) fitsBranch(branch Updater, raw node) bool {
	spec, err := branch.render(raw, r.namespace)
	if err != nil {
		return false
	}
	shape := node{Object: object.Object{}}
	for _, ref := range branch.Refs {
		child := shape.ensureChild(ref.pattern())
		for _, image := range ref.Images {
			child.ensureChild(image.alias())
		}
	}
	return len(misrendered(shape, spec.tolerate(r.live), r.live, Fault{})) == 0
}
