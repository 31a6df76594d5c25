// Package updater knows Argo CD Image Updater: its grammar, how its versions differ,
// what it writes and which tag it picks. It does no I/O and has no Terraform types.
//
// Settings exist in two forms. A [Config] is what a user declares. An [EffectiveConfig] is what
// one version of the updater makes of an Application's annotations or of a [Resource].
package updater

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A Version is a release of the updater. The zero Version is unknown,
// and is neither before nor at least any other.
type Version struct{ Major, Minor, Patch int }

// Latest is the newest version whose behaviour this package describes.
var Latest = Version{1, 3, 0}

// LastWithoutResources is the last release that reads only annotations, and has no ImageUpdater resource.
var LastWithoutResources = Version{0, 18, 0}

// ParseVersion reads a version such as "1.3.0", "v0.18" or "1.2.0-rc1".
func ParseVersion(value string) (Version, error) {
	v, err := semver.NewVersion(strings.TrimSpace(value))
	if err != nil || v.Major() == 0 && v.Minor() == 0 {
		return Version{}, fmt.Errorf(`%q is not a version of Image Updater. Write one such as "1.3.0" or "0.18.0"`, value)
	}
	return Version{int(v.Major()), int(v.Minor()), int(v.Patch())}, nil
}

// Known reports whether v names a version.
func (v Version) Known() bool { return v != Version{} }

// Before reports whether v is known to be older than the given release.
func (v Version) Before(major, minor, patch int) bool {
	return v.Known() && slices.Compare([]int{v.Major, v.Minor, v.Patch}, []int{major, minor, patch}) < 0
}

// AtLeast reports whether v is known to be the given release or newer.
func (v Version) AtLeast(major, minor, patch int) bool {
	return v.Known() && !v.Before(major, minor, patch)
}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }
