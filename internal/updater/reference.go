package updater

import (
	_ "crypto/sha256" // The reference parser accepts only digests whose hash is linked in.
	"strings"

	"github.com/distribution/reference"
)

// A Reference is an image as the updater parses it. In an image list, Tag is the constraint.
type Reference struct {
	Alias      string
	Registry   string
	Repository string
	Tag        string
	Digest     string
}

// ParseReference reads "[alias=][registry/]repository[:tag][@digest]" as the updater does.
// It never fails: what is no valid Docker reference goes to a second, looser grammar.
func ParseReference(text string) Reference {
	var r Reference
	if alias, rest, ok := strings.Cut(text, "="); ok {
		r.Alias, text = alias, rest
	}
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		r.parseLoosely(text)
		return r
	}
	r.Registry, r.Repository = reference.Domain(named), reference.Path(named)
	if r.Registry == "docker.io" && !strings.HasPrefix(text, "docker.io") {
		r.Registry = ""
	}
	if !strings.HasPrefix(text, "library/") {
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

func (r *Reference) parseLoosely(text string) {
	if host, rest, ok := strings.Cut(text, "/"); ok && strings.Contains(host, ".") {
		text = rest
		// The updater looks for the host only up to the next "=", but cuts it off regardless.
		if !strings.Contains(host, "=") {
			r.Registry = host
		}
	}
	text, digest, digested := strings.Cut(text, "@")
	if digested {
		r.Repository, r.Tag = splitTag(text)
		r.Digest = digest
		return
	}
	r.Repository, r.Tag, _ = strings.Cut(text, ":")
}

// splitTag cuts at a colon after the last slash, so that a registry's port is no tag.
func splitTag(text string) (name, tag string) {
	path := strings.LastIndex(text, "/") + 1
	if colon := strings.LastIndex(text[path:], ":"); colon >= 0 {
		return text[:path+colon], text[path+colon+1:]
	}
	return text, ""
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
