package application

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// visibleValue returns an entry's value, or "" if it may be a secret. Overrides are shown in plans and in messages.
// What the updater writes is the name or tag of an image. Any other entry must prove to be one.
func (o Ownership) visibleValue(tool updater.Tool, e entry, claim Claim) string {
	wasHidden := slices.ContainsFunc(o.PriorOverrides, func(prior Override) bool {
		return prior.Name == e.Name && prior.Value == ""
	})
	switch {
	case tool == updater.Kustomize:
		return e.Value
	case HoldsSecret(e.Name), redact.URL(e.Value) != e.Value:
		return ""
	case claim == ByName, claim == Presumed, claim == Orphaned && wasHidden:
		isImage := imageSetting.MatchString(e.Name) && imageValue.MatchString(e.Value)
		if redact.CanBeSecret(e.Value) && !isImage {
			return ""
		}
	}
	return e.Value
}

var (
	// imageSetting matches names such as image.tag, image.name and APP_VERSION, and not image.pullSecret or repo.url.
	imageSetting = regexp.MustCompile(`(?i)(image|image[._]?(name|spec)|tag|repo|repository|version|digest)$`)
	imageValue   = regexp.MustCompile(`^[\w./:@+-]+$`)
)

var secretLike = regexp.MustCompile(
	`(?i)(password|passwd|token|(api|access|private|secret)[_-]?key|(client|app|jwt|session|webhook)[_-]?secret|\.secret)$`)

// HoldsSecret reports whether a parameter's name says that it holds a secret, and not that it names a Secret.
func HoldsSecret(name string) bool {
	return secretLike.MatchString(name) && !strings.Contains(strings.ToLower(name), "existing")
}
