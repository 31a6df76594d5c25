package registry

import (
	"context"
	"slices"
)

// HasDigest reports whether a digest is that of a tag, or of one of the platforms in the tag's index.
func (r *Repository) HasDigest(ctx context.Context, tag, digest string) (bool, error) {
	own, err := r.Digest(ctx, tag)
	if err != nil || own == digest {
		return err == nil, err
	}
	index, err := r.manifest(ctx, tag)
	return slices.ContainsFunc(index.Manifests, func(platform descriptor) bool { return platform.Digest == digest }), err
}
