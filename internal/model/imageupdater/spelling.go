package imageupdater

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// keepSpelling returns u with the spelling of prior on each level where prior still matches what is live.
// A plan then shows only what has really drifted.
func (r reader) keepSpelling(u, prior Updater) Updater {
	top := u
	top.RawSpec = prior.RawSpec
	if !top.isDeclared() || !r.matchesLive(top) {
		top = u
	}
	raw, _ := top.raw() // It has just been rendered.
	top.Refs = nil
	refs := slices.Clone(u.Refs)
	withPrior := top
	withPrior.Level, withPrior.ApplicationNamespace = prior.Level, prior.ApplicationNamespace
	if r.branchMatchesLive(withPrior, raw) {
		top = withPrior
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
			return r.branchMatchesLive(branch, raw)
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
	// A level's spelling can change what the levels below it inherit.
	top.Refs = refs
	if !r.matchesLive(top) {
		return u
	}
	return top
}

// matchesLive reports whether u means what is live, in whatever order.
func (r reader) matchesLive(u Updater) bool {
	rendered, ok := r.render(u)
	return ok &&
		len(wronglyRendered(rendered, rendered, r.live, place{})) == 0 &&
		len(wronglyRendered(r.live, r.live, rendered, place{})) == 0
}

// branchMatchesLive reports whether an Updater with at most one reference and one image matches those parts of what is
// live.
func (r reader) branchMatchesLive(branch Updater, raw node) bool {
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
	return len(wronglyRendered(shape, spec.acceptServerChanges(r.live), r.live, place{})) == 0
}
