package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// CanAskRegistry reports whether the image at an index has a valid name and known settings.
func (f *Facts) CanAskRegistry(index int) bool {
	image := &f.Images[index]
	settings := slices.Concat([]string{image.Alias, image.Identifier, image.Strategy, image.AllowTags, image.PullSecret},
		image.IgnoreTags, image.Platforms)
	return !unknown.In(settings...) && !slices.ContainsFunc(f.Faults, func(fault *updater.Fault) bool {
		return fault.At == updater.Place{Image: index + 1, Attribute: "name"}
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
	entries := entriesOf(f.App.Sources()[f.Source], f.Tool)
	return slices.ContainsFunc(image.Writes(f.Tool, ""), func(written updater.Entry) bool {
		return written.Value != "" && slices.ContainsFunc(entries, func(e updater.Entry) bool {
			return e.Name == written.Name && !updater.ParseReference(e.Value).SameImage(updater.ParseReference(image.Name()))
		})
	})
}

// RunningTag returns the "tag", "tag@digest" or "@digest" that the Pods run, or "".
func (i *Image) RunningTag() string {
	if i.Running == nil {
		return ""
	}
	return versionOf(*i.Running)
}

// keySecret returns the Secret of the key that an image's signature is verified with, if this updater verifies it.
func (f *Facts) keySecret(image *Image) (object.Ref, bool) {
	if image.Verification == nil || !f.Version.AtLeast(1, 3, 0) {
		return object.Ref{}, false
	}
	ref := object.Ref{Namespace: f.Ref.Namespace, Name: image.Verification.CosignKey.SecretName}
	return ref, object.CheckName(ref.Name) == nil && object.CheckNamespace(ref.Namespace) == nil
}

// CosignKey returns the public key that an image's signature is verified with. It is "" if there is none, or it was not read.
func (f *Facts) CosignKey(image *Image) string {
	ref, ok := f.keySecret(image)
	if !ok {
		return ""
	}
	secret, _ := object.As[struct{ Data map[string][]byte }](f.Secrets[ref])
	return string(secret.Data[image.Verification.CosignKey.Key])
}
