package updater

import (
	_ "crypto/sha256" // The reference parser accepts only digests whose hash is linked in.
	"strings"

	"github.com/distribution/reference"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
)

// A Reference is an image as the updater parses it. In an image list, Tag is the constraint.
type Reference struct {
	Alias      string
	Registry   string
	Repository string
	Tag        string
	Digest     string
}

// parsedNames saves time, since a plan parses each name many times, with a slow regular expression.
var parsedNames cache.Memo[string, reference.Named]

// ParseReference reads "[alias=][registry/]repository[:tag][@digest]" as the updater does.
// It never fails, because a string that is not a valid Docker reference goes to a second, looser parser.
func ParseReference(image string) Reference {
	var r Reference
	if alias, rest, ok := strings.Cut(image, "="); ok {
		r.Alias, image = alias, rest
	}
	named, err := parsedNames.Do(image, func() (reference.Named, error) { return reference.ParseNormalizedNamed(image) })
	if err != nil {
		r.parseLoosely(image)
		return r
	}
	r.Registry, r.Repository = reference.Domain(named), reference.Path(named)
	if r.Registry == "docker.io" && !strings.HasPrefix(image, "docker.io") {
		r.Registry = ""
	}
	if !strings.HasPrefix(image, "library/") {
		r.Repository = strings.TrimPrefix(r.Repository, "library/")
	}
	if tagged, ok := named.(reference.Tagged); ok {
		r.Tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		r.Digest = digested.Digest().String()
	}
	return r
}

func (r *Reference) parseLoosely(image string) {
	if host, rest, ok := strings.Cut(image, "/"); ok && strings.Contains(host, ".") {
		image = rest
		// The updater looks for the host only up to the next "=", but cuts it off regardless.
		if !strings.Contains(host, "=") {
			r.Registry = host
		}
	}
	if strings.Contains(image, "@") {
		r.Repository, r.Tag, r.Digest = SplitImage(image)
	} else {
		r.Repository, r.Tag, _ = strings.Cut(image, ":")
	}
}

// SplitImage splits "name:tag@digest" as it is written. The tag and the digest are optional.
func SplitImage(image string) (name, tag, digest string) {
	image, digest, _ = strings.Cut(image, "@")
	name, tag = splitTag(image)
	return name, tag, digest
}

// splitTag cuts at a colon after the last slash, so that a registry's port is not taken for a tag.
func splitTag(image string) (name, tag string) {
	colon := strings.LastIndex(image, ":")
	if colon <= strings.LastIndex(image, "/") {
		return image, ""
	}
	return image[:colon], image[colon+1:]
}

// Name is the registry and repository, as write-back spells them.
func (r Reference) Name() string {
	if r.Registry == "" || strings.HasPrefix(r.Repository, r.Registry+"/") {
		return r.Repository
	}
	return r.Registry + "/" + r.Repository
}

// SameImage reports whether the updater takes both for one image. It compares spellings, not meanings.
func (r Reference) SameImage(other Reference) bool {
	return r.Registry == other.Registry && r.Repository == other.Repository
}

// SameInOverrideFile reports whether the updater takes two Kustomize entries for one when it edits an override file.
// It goes by their images alone. From 1.1, an image that names no registry is also the same as one on "docker.io".
func (r Reference) SameInOverrideFile(other Reference, v Version) bool {
	bothOnDockerHub := r.Registry+other.Registry == "docker.io" && !v.Before(1, 1, 0)
	return r.SameImage(other) || bothOnDockerHub && r.Repository == other.Repository
}
