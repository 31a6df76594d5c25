package updater

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// A Listing is what a registry holds for one repository.
type Listing struct {
	// Tags are in the registry's order.
	Tags []string
	// Manifests holds those of the tags that [Selector.Reads] names. One that is absent is unreadable.
	Manifests map[string]Manifest
	// SortMode is the registry's tagsortmode in registries.conf.
	SortMode string
}

// sortedByTime reports whether the updater takes the order of the list for the order of the builds, and reads no manifest.
func (l Listing) sortedByTime() (sorted, newestFirst bool) {
	newestFirst = strings.EqualFold(l.SortMode, "latest-first")
	return newestFirst || strings.EqualFold(l.SortMode, "latest-last"), newestFirst
}

// A Selection is the updater's verdict on each tag of a repository.
type Selection struct {
	// Candidates are the eligible tags, the winner first.
	Candidates []string
	// Rejected are the others, those that look newest first.
	Rejected []Rejection
	// EmptyPool is set if the strategy had nothing to rank. Up to 1.1 the updater then goes on with the running tag.
	EmptyPool bool
	// Fault is set if the updater gives up on the image. There is then no candidate.
	Fault *finding.Finding
}

// Tag returns the tag that the updater picks, or "".
func (s Selection) Tag() string {
	if len(s.Candidates) == 0 {
		return ""
	}
	return s.Candidates[0]
}

// A Selector picks a tag as one version of the updater does. An unknown version acts as the newest.
type Selector struct {
	image    Tracked
	version  Version
	strategy Strategy
	allow    *regexp.Regexp
	// allowErr is set if the filter cannot be read, and so allows nothing.
	allowErr error
	// running is a tag whose build date is wanted even if the filters reject it.
	running string
}

// Selector returns the image's Selector. Faulty settings are taken as the updater takes them.
func (t Tracked) Selector(v Version) Selector {
	s := Selector{image: t, version: v}
	s.strategy, _ = ParseStrategy(t.Strategy)
	s.allow, s.allowErr = ParseAllowTags(t.AllowTags)
	return s
}

// Strategy returns the order in which tags are ranked.
func (s Selector) Strategy() Strategy { return s.strategy }

// WithRunning returns a Selector that also reads the build date of the running tag, so that a rollback can be seen.
func (s Selector) WithRunning(tag string) Selector {
	s.running = tag
	return s
}

// Admits reports whether a tag's name passes the filters and the constraint.
func (s Selector) Admits(tag string) bool {
	// With a sort mode, Select judges names alone and needs no manifest.
	return s.Select(Listing{Tags: []string{tag}, SortMode: "latest-last"}, "").Tag() == tag
}

// Reads returns the tags whose manifests are needed.
func (s Selector) Reads(l Listing) []string {
	if sorted, _ := l.sortedByTime(); sorted || s.strategy != NewestBuild && s.strategy != Digest {
		return nil
	}
	tags := s.filter(l.Tags, ignoreRejection)
	if s.strategy == NewestBuild && slices.Contains(l.Tags, s.running) && !slices.Contains(tags, s.running) {
		tags = append(tags, s.running)
	}
	return tags
}

// Select judges the tags. The running tag, which may be empty, is never compared with them.
func (s Selector) Select(l Listing, running string) Selection {
	var result Selection
	if s.strategy == Digest && s.image.Tag == "" {
		return Selection{Fault: finding.New(finding.DigestNeedsTag, "The digest strategy has no tag to follow.")}
	}
	reject := func(tag string, reason Reason, detail string) {
		result.Rejected = append(result.Rejected, Rejection{tag, reason, detail})
	}
	pool := s.filter(l.Tags, reject)
	sorted, newestFirst := l.sortedByTime()
	switch {
	case s.strategy == Semver:
		versions := s.versions(pool, reject)
		pool = nil
		result.EmptyPool = len(versions) == 0
		if !result.EmptyPool {
			pool, result.Fault = s.inRange(versions, running, reject)
		}
	case s.strategy == Alphabetical:
		slices.SortFunc(pool, func(a, b string) int { return cmp.Compare(b, a) })
	case !sorted:
		pool = s.byBuildDate(pool, l.Manifests, reject)
	case !newestFirst:
		slices.Reverse(pool)
	}
	if s.strategy != Semver {
		result.EmptyPool = len(pool) == 0
	}
	result.Candidates = pool
	sortNewestFirst(result.Rejected)
	return result
}

// A rejecter is told of each tag that is not eligible.
type rejecter func(tag string, reason Reason, detail string)

func ignoreRejection(string, Reason, string) {}

// filter applies the settings that look only at a tag's name.
func (s Selector) filter(tags []string, reject rejecter) []string {
	var kept []string
	for _, tag := range tags {
		ignoredBy := slices.IndexFunc(s.image.IgnoreTags, func(glob string) bool {
			matched, _ := filepath.Match(glob, tag)
			return matched
		})
		switch {
		case s.strategy == Digest && tag != s.image.Tag:
			reject(tag, NotFollowed, s.image.Tag)
		case s.allowErr != nil:
			reject(tag, NotAllowed, s.image.AllowTags)
		case s.allow != nil && !s.allow.MatchString(tag):
			reject(tag, NotAllowed, s.allow.String())
		case ignoredBy >= 0:
			reject(tag, Ignored, s.image.IgnoreTags[ignoredBy])
		default:
			kept = append(kept, tag)
		}
	}
	return kept
}

var leadingZero = regexp.MustCompile(`^v?(\d+\.){0,2}0\d`)

// versions returns the tags that are versions, the highest first.
func (s Selector) versions(tags []string, reject rejecter) []*semver.Version {
	strict := s.version.AtLeast(0, 16, 0) && s.version.Before(0, 17, 0)
	var versions []*semver.Version
	for _, tag := range tags {
		v, err := semver.NewVersion(tag)
		switch {
		case err != nil:
			reject(tag, NotVersion, "")
		case strict && leadingZero.MatchString(tag):
			reject(tag, LeadingZero, "")
		default:
			versions = append(versions, v)
		}
	}
	slices.SortFunc(versions, func(a, b *semver.Version) int {
		return cmp.Or(b.Compare(a), cmp.Compare(b.Original(), a.Original()))
	})
	return versions
}

func (s Selector) isVersion(tag string) bool {
	return len(s.versions([]string{tag}, ignoreRejection)) > 0
}

// inRange applies the constraint.
func (s Selector) inRange(versions []*semver.Version, running string, reject rejecter) ([]string, *finding.Finding) {
	if running != "" && s.version.Before(1, 1, 1) && !s.isVersion(running) {
		return nil, finding.New(finding.RunningTagNotSemver, "Image Updater %s does not update from %q, which is not a "+
			"version. Deploy a version once, or upgrade the updater to 1.1.1 or later.", s.version, running)
	}
	expression := cmp.Or(s.image.Tag, "*")
	constraint, err := ParseConstraint(expression)
	if err != nil {
		return nil, finding.New(finding.ConstraintInvalid, "%s", err)
	}
	constraint.IncludePrerelease = s.image.Tag == "" && s.version.Before(1, 3, 0)
	admits := constraint.Check
	if s.image.Tag != "" && s.version.Before(0, 17, 0) {
		admits = checkEachBound(constraint)
	}
	var tags []string
	for _, v := range versions {
		switch {
		case admits(v):
			tags = append(tags, v.Original())
		case v.Prerelease() != "" && admits(semver.New(v.Major(), v.Minor(), v.Patch(), "", "")):
			reject(v.Original(), Prerelease, s.image.Tag)
		default:
			reject(v.Original(), OutOfRange, expression)
		}
	}
	return tags, nil
}

// checkEachBound checks a range as updaters before 0.17 do: a prerelease passes only if every bound names one.
func checkEachBound(constraint *semver.Constraints) func(*semver.Version) bool {
	var branches [][]*semver.Constraints
	for branch := range strings.SplitSeq(constraint.String(), "||") {
		var bounds []*semver.Constraints
		for _, expression := range strings.Fields(branch) {
			if bound, err := semver.NewConstraint(expression); err == nil {
				bounds = append(bounds, bound)
			}
		}
		branches = append(branches, bounds)
	}
	return func(v *semver.Version) bool {
		return slices.ContainsFunc(branches, func(bounds []*semver.Constraints) bool {
			return !slices.ContainsFunc(bounds, func(bound *semver.Constraints) bool { return !bound.Check(v) })
		})
	}
}
