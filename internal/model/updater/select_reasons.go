package updater

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A Reason is why a tag is not eligible.
type Reason int

// The reasons, in the order in which the updater meets them.
const (
	NotFollowed Reason = iota
	NotAllowed
	Ignored
	NotVersion
	LeadingZero
	Prerelease
	OutOfRange
	Unreadable
	WrongPlatform
	Undated
)

// A Rejection is a tag that is not eligible.
type Rejection struct {
	Tag    string
	Reason Reason
	// Detail is the setting that rejects the tag or, for WrongPlatform, the platforms that it has.
	Detail string
}

// Why gives the reason in words that can follow the tag.
func (r Rejection) Why() string {
	switch r.Reason {
	case NotFollowed:
		return "is not the followed tag " + r.Detail
	case NotAllowed:
		return "does not match allow_tags " + r.Detail
	case Ignored:
		return "matches ignore_tags " + r.Detail
	case NotVersion:
		return "is not a version"
	case LeadingZero:
		return "has a leading zero, so Image Updater 0.16 does not take it for a version"
	case Prerelease:
		return `is a prerelease, which needs a constraint with "-0"`
	case OutOfRange:
		return "is outside the constraint " + r.Detail
	case WrongPlatform:
		if r.Detail == "" {
			return "is not an image for any platform"
		}
		return "is built only for " + r.Detail
	case Undated:
		return "has no build date"
	}
	return "has no readable manifest"
}

var (
	number      = regexp.MustCompile(`\d+`)
	releaseName = regexp.MustCompile(`^[vV]?\d+\.\d+`)
	attachment  = regexp.MustCompile(`^sha256-[0-9a-f]{64}(\.\w+)?$`)
)

// IsAttachment reports whether a tag holds the signature, attestation or SBOM of another image.
func IsAttachment(tag string) bool { return attachment.MatchString(tag) }

// NaturalKey returns a string that sorts as people read the tag: build-9 before build-10.
func NaturalKey(tag string) string {
	return number.ReplaceAllStringFunc(tag, func(digits string) string {
		digits = strings.TrimLeft(digits, "0")
		return "0" + string(rune(len(digits))) + digits
	})
}

// sortNewestFirst guesses at age from names, since a list of tags has no dates:
// releases from the highest down, then other tags, then attachments.
func sortNewestFirst(rejected []Rejection) {
	keys := make(map[string]string, len(rejected))
	for _, r := range rejected {
		switch {
		case releaseName.MatchString(r.Tag):
			// The "." puts a release above its own prereleases.
			keys[r.Tag] = "2" + NaturalKey(strings.TrimLeft(r.Tag, "vV")) + "."
		case !IsAttachment(r.Tag):
			keys[r.Tag] = "1" + NaturalKey(r.Tag)
		}
	}
	slices.SortFunc(rejected, func(a, b Rejection) int {
		return cmp.Or(cmp.Compare(keys[b.Tag], keys[a.Tag]), cmp.Compare(b.Tag, a.Tag))
	})
}
