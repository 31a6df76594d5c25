package updater

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// A pin is written as a filter that allows only the pinned text, so the updater picks no other tag.
// For "tag@sha256:…" no tag matches, and the updater leaves the image alone.

var pinnedDigestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// CheckPin fails on a string that is neither a tag nor "tag@sha256:…".
func CheckPin(pin string) error {
	tag, digest, hasDigest := strings.Cut(pin, "@")
	switch {
	case pinnedDigestPattern.MatchString(strings.TrimPrefix(pin, "@")):
		return fmt.Errorf("a digest needs its tag before it. Write %q", "latest@"+strings.TrimPrefix(pin, "@"))
	case hasDigest && !pinnedDigestPattern.MatchString(digest):
		return fmt.Errorf(`%q is not a digest, which is "sha256:" and 64 lower-case hexadecimal digits`, digest)
	}
	if err := CheckTag(tag); err != nil {
		return fmt.Errorf("%w. A pin is one tag, or a tag and a digest, and never a range or an image's name", err)
	}
	return nil
}

// notDeployedMark follows a pin in state while it is not deployed. It differs from the configuration, so the next
// apply tries again, but it is written like the pin itself.
const notDeployedMark = " (not deployed)"

// MarkedPin returns what state holds for a pin that is not deployed.
func MarkedPin(pin string) string { return strings.TrimSuffix(pin, notDeployedMark) + notDeployedMark }

// IsMarkedPin reports whether a state says that a pin is not deployed.
func IsMarkedPin(pin string) bool { return strings.HasSuffix(pin, notDeployedMark) }

// UnmarkedPin returns the "tag" or "tag@digest" of a pin in a configuration or a state.
func UnmarkedPin(pin string) string {
	return strings.TrimSpace(strings.TrimSuffix(pin, notDeployedMark))
}

// MarkPin adds or removes the mark of a pin that is not deployed, and keeps the pin's spelling.
func (i *Image) MarkPin(undeployed bool) {
	i.Pin = strings.TrimSuffix(i.Pin, notDeployedMark)
	if undeployed {
		i.Pin += notDeployedMark
	}
}

// Pins returns the pins of a wiring, which may be nil, by alias.
func (w *Config) Pins() map[string]string {
	pins := map[string]string{}
	for _, image := range Deref(w).Images {
		if UnmarkedPin(image.Pin) != "" {
			pins[strings.TrimSpace(image.Alias)] = image.Pin
		}
	}
	return pins
}

// PinDigest returns the digest of a pin, or "" if the pin is only a tag or is not known yet.
func PinDigest(pin string) string {
	_, digest, _ := strings.Cut(UnmarkedPin(pin), "@")
	if unknown.In(pin) || !pinnedDigestPattern.MatchString(digest) {
		return ""
	}
	return digest
}

// Pinned returns the tag or "tag@digest" that the image's settings hold it to, as a pin writes them, or "".
func (t Tracked) Pinned() string {
	pattern, _ := cutRegexpPrefix(t.AllowTags)
	pin := strings.ReplaceAll(strings.Trim(pattern, "^$"), `\`, "")
	strategy, _ := ParseStrategy(t.Strategy)
	if strategy != Alphabetical || pattern != "^"+regexp.QuoteMeta(pin)+"$" {
		return ""
	}
	return pin
}

// DigestPinNotDeployed is the reason for RefuseDigestPins.
const DigestPinNotDeployed = "Here a pin cannot have a digest. The updater chooses only by tag, so a digest has to be " +
	"deployed by the resource that manages the Application or its ImageUpdater. Pin it there, or pin a tag."

// RefuseDigestPins returns a fault for each image whose pin has a digest, for places where nothing could deploy it.
func RefuseDigestPins(images []Image, reason string) []*finding.Finding {
	var refused []*finding.Finding
	for n, image := range images {
		if PinDigest(image.Pin) != "" {
			at := finding.Place{Image: n + 1, Attribute: "pin"}
			refused = append(refused, &finding.Finding{Code: finding.PinInvalid, Message: reason, At: at, Image: image.Label()})
		}
	}
	return refused
}
