package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// CanAskRegistry reports whether the image at an index has a valid name and known settings.
func (f *Facts) CanAskRegistry(index int) bool {
	image := &f.Images[index]
	settings := slices.Concat([]string{image.Alias, image.Identifier, image.Strategy, image.AllowTags, image.PullSecret},
		image.IgnoreTags, image.Platforms)
	return !unknown.In(settings...) && !slices.ContainsFunc(f.Faults, func(fault *finding.Finding) bool {
		return fault.At == finding.Place{Image: index + 1, Attribute: "name"}
	})
}

// RequiredReferences lists the tags and digests that an image's repository must have: its pin, and what the spec holds.
func (f *Facts) RequiredReferences(image *Image) []string {
	var references []string
	if image.Pinned() != "" {
		references = append(references, image.pinnedReference())
	}
	// A runtime pulls by the digest if there is one, whatever the tag.
	tag, digest, _ := strings.Cut(image.Written, "@")
	switch {
	case image.Written == "" || f.writtenForAnother(image):
	case updater.PinDigest(image.Written) != "":
		references = append(references, digest)
	case digest == "" && updater.CheckTag(tag) == nil:
		references = append(references, tag)
	}
	return references
}

// pinnedReference returns what a runtime pulls the pinned image by: its digest if the pin has one, or else its tag.
func (i *Image) pinnedReference() string { return cmp.Or(updater.PinDigest(i.Pinned()), i.Pinned()) }

func (i *Image) isPinnedToDigest() bool { return updater.PinDigest(i.Pinned()) != "" }

// writtenForAnother reports whether the spec pairs the written tag with another name, as it does while an image moves.
func (f *Facts) writtenForAnother(image *Image) bool {
	entries := entriesOf(f.source(), f.Tool)
	own := updater.ParseReference(image.Name())
	return slices.ContainsFunc(image.Writes(f.Tool, ""), func(written updater.Entry) bool {
		return written.Value != "" && slices.ContainsFunc(entries, func(e updater.Entry) bool {
			return e.Name == written.Name && !updater.ParseReference(e.Value).SameImage(own)
		})
	})
}
