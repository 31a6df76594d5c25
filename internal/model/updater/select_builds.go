package updater

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// DefaultPlatform stands for the platform of the updater's own Pod, which it looks for by default.
const DefaultPlatform = "linux/amd64"

// A Manifest is what a tag points to: one image, or an index of images for several platforms.
type Manifest struct {
	Digest string
	Index  bool
	Builds []Build
}

// A Build is an image for one platform.
type Build struct {
	// Platform is os/arch or os/arch/variant.
	Platform string
	// Digest is that of the image's own manifest, which is the same under every tag and index that holds it.
	Digest string
	// Created is nil if the image has no valid date, or if it was not read.
	Created *time.Time
}

// Platforms returns the platforms that the updater looks for.
func (s Selector) Platforms() []string {
	if len(s.image.Platforms) == 0 {
		return []string{DefaultPlatform}
	}
	return s.image.Platforms
}

// wantsPlatform reports whether a platform counts. One named without a variant stands for all its variants.
func (s Selector) wantsPlatform(platform string) bool {
	return slices.ContainsFunc(s.Platforms(), func(wanted string) bool {
		return platform == wanted || strings.Count(wanted, "/") == 1 && strings.HasPrefix(platform, wanted+"/")
	})
}

// NeedsDate reports whether Select needs the date of an index's image for a platform.
func (s Selector) NeedsDate(platform string) bool {
	return s.strategy == NewestBuild && s.wantsPlatform(platform)
}

// Newest returns the manifest's latest build for a wanted platform. It has no date unless all of them have one.
func (s Selector) Newest(m Manifest) (newest Build, found bool) {
	for _, build := range m.Builds {
		switch {
		case !s.wantsPlatform(build.Platform):
		case build.Created == nil:
			return build, true
		case !found || build.Created.After(*newest.Created):
			newest, found = build, true
		}
	}
	return newest, found
}

// byBuildDate returns the tags that have an image for a wanted platform, the latest built first.
func (s Selector) byBuildDate(tags []string, manifests map[string]Manifest, reject rejecter) []string {
	var kept []string
	dates := map[string]time.Time{}
	for _, tag := range tags {
		manifest := manifests[tag]
		build, found := s.Newest(manifest)
		switch {
		case len(manifest.Builds) == 0:
			reject(tag, Unreadable, "")
		case !found:
			reject(tag, WrongPlatform, strings.Join(manifest.Platforms(), ", "))
		case build.Created == nil && (s.strategy == NewestBuild || !manifest.Index):
			reject(tag, Undated, "")
		default:
			kept, dates[tag] = append(kept, tag), Deref(build.Created)
		}
	}
	slices.SortFunc(kept, func(a, b string) int { return cmp.Or(dates[b].Compare(dates[a]), cmp.Compare(b, a)) })
	return kept
}

// Platforms lists the platforms that the manifest has images for. Attestations and signatures have none.
func (m Manifest) Platforms() []string {
	var platforms []string
	for _, build := range m.Builds {
		if build.Platform != "unknown/unknown" && build.Platform != "/" && !slices.Contains(platforms, build.Platform) {
			platforms = append(platforms, build.Platform)
		}
	}
	return platforms
}
