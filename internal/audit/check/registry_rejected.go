package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// rejectedFor returns the tags that were rejected for a reason, the newest first.
func (c tagChoice) rejectedFor(reason updater.Reason) []updater.Rejection {
	return slices.DeleteFunc(slices.Clone(c.Rejected), func(r updater.Rejection) bool { return r.Reason != reason })
}

// dependsOnVersion reports whether the updater's version is unknown, and one before 1.3 would pick a prerelease in
// place of the winner.
func (c tagChoice) dependsOnVersion() bool {
	if c.facts.Version.Known() || c.image.Tag != "" {
		return false
	}
	older := c.image.Selector(updater.Version{Major: 1, Minor: 2})
	return older.Select(c.Listing.Listing, "").Tag() != c.winner
}

// listRejections lists the newest rejections, and the newest for each further reason, as a paragraph of its own.
func listRejections(rejected []updater.Rejection) string {
	const newest = 3
	var lines []string
	shown := map[updater.Reason]bool{}
	for i, r := range rejected {
		if i < newest || !shown[r.Reason] {
			lines = append(lines, "  "+r.Tag+" "+r.Why())
			shown[r.Reason] = true
		}
	}
	if more := len(rejected) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return "\n\n" + strings.Join(lines, "\n") + "\n\n"
}

func noEligibleTag(c tagChoice) *finding.Finding {
	_, filterFault := updater.ParseAllowTags(c.image.AllowTags)
	switch {
	case c.winner != "" || c.dependsOnVersion():
		return nil
	case filterFault != nil || c.image.Pinned() != "" && len(c.Missing) > 0:
		return nil // The invalid filter, or the missing pin, has its own problem.
	case c.image.isPinnedToDigest():
		// Such a pin is meant to leave the updater no tag.
		return nil
	case prereleaseExcluded(c) != nil || platformMismatch(c) != nil || leadingZeroSkipped(c) != nil:
		return nil
	case len(c.Tags) == 0:
		return findingAt("name", "%s has no tags, so the updater has nothing to deploy. Push one, or correct the name.",
			c.name)
	}
	nearest := c.nearestToEligible()
	if nearest.Reason == updater.NotFollowed {
		return findingAt("follow_tag", "%s has no tag %q, so the updater has no digest to follow.%s Push that tag, "+
			"or set follow_tag to one that exists.", c.name, c.image.Tag, updater.DidYouMean(c.image.Tag, c.Tags))
	}
	rejected := c.Rejected
	if c.ranksBy(updater.Digest) {
		rejected = []updater.Rejection{nearest}
	}
	attribute, fix := c.fixFor(nearest)
	return findingAt(attribute, "No tag of %s is eligible, so it will not be updated:%s%s",
		c.name, listRejections(rejected), fix)
}

// nearestToEligible returns the rejected tag that was most likely meant to win.
// Its reason names the setting in the way.
func (c tagChoice) nearestToEligible() updater.Rejection {
	unfiltered := c.image.Tracked
	unfiltered.AllowTags = ""
	selector := unfiltered.Selector(c.facts.Version)
	// A tag that has passed more of the settings ranks higher. After that, one build beats a moving tag.
	rank := func(r updater.Rejection) int {
		switch {
		case updater.IsAttachment(r.Tag):
			return -1
		case isFloating(r.Tag):
			return 3 * int(r.Reason)
		case r.Reason == updater.NotAllowed && selector.Admits(r.Tag):
			return 3*int(r.Reason) + 2
		}
		return 3*int(r.Reason) + 1
	}
	return slices.MaxFunc(c.Rejected, func(a, b updater.Rejection) int { return cmp.Compare(rank(a), rank(b)) })
}

// filterAdvice says how to admit a tag that allow_tags rejects, with whatever else would then stand in its way.
func (c tagChoice) filterAdvice(tag string) string {
	unfiltered := c.image.Tracked
	unfiltered.AllowTags, unfiltered.IgnoreTags = "", nil
	_, err := semver.NewVersion(tag)
	switch {
	case c.ranksBy(updater.Digest):
		return "Remove allow_tags, which the digest strategy does not need."
	case isFloating(tag) || err != nil && c.ranksBy(updater.Semver):
		return c.strategyAdvice(tag)
	case !unfiltered.Selector(c.facts.Version).Admits(tag):
		return fmt.Sprintf("For tags like %s, write allow_tags = %q with constraint = %q.",
			tag, patternFor(tag), c.constraintAdmitting(tag))
	}
	return c.patternAdvice(tag)
}

// strategyAdvice says how to deploy a tag that is not a version.
func (c tagChoice) strategyAdvice(tag string) string {
	switch {
	case updater.IsAttachment(tag):
		return "These tags hold only signatures or attestations. Push an image with a tag."
	case isFloating(tag):
		return c.followAdvice(tag)
	}
	return fmt.Sprintf("For tags like %s, write %s.", tag, c.switchStrategy(updater.NewestBuild, patternFor(tag)))
}

// fixFor names the setting that rejects a tag, and says what would let it through.
func (c tagChoice) fixFor(r updater.Rejection) (attribute, fix string) {
	switch r.Reason {
	case updater.NotAllowed:
		return "allow_tags", c.filterAdvice(r.Tag)
	case updater.Ignored:
		return "ignore_tags", fmt.Sprintf("Narrow %q in ignore_tags, or remove it.", r.Detail)
	case updater.NotVersion, updater.LeadingZero:
		return "strategy", "The semver strategy needs tags like 1.4.2. " + c.strategyAdvice(r.Tag)
	case updater.Prerelease, updater.OutOfRange:
		if variantOf(r.Tag) != "" {
			return "constraint", "Push a release within the constraint, or widen it."
		}
		constraint := c.constraintAdmitting(r.Tag)
		return "constraint", fmt.Sprintf("Push a release within the constraint, or widen it: "+
			"constraint = %q admits %s.", constraint, r.Tag)
	}
	return "strategy", fmt.Sprintf("The %s strategy needs an image with a manifest and a build date. "+
		"Push one, or rank by name with semver or alphabetical.", c.selector.Strategy())
}

func prereleaseExcluded(c tagChoice) *finding.Finding {
	if c.dependsOnVersion() {
		return nil
	}
	excluded := c.rejectedFor(updater.Prerelease)
	hasNoSuffix := func(r updater.Rejection) bool { return variantOf(r.Tag) == "" }
	if c.winner != "" || slices.ContainsFunc(c.rejectedFor(updater.OutOfRange), hasNoSuffix) {
		// There are releases, so prereleases are wanted only if the filter or the running tag says so.
		excluded = slices.DeleteFunc(excluded, func(r updater.Rejection) bool {
			runs := variantOf(r.Tag) == variantOf(c.running) && (c.winner == "" || isFlavour(c.running))
			askedFor := c.filterAsksFor(r.Tag) && (c.winner == "" || compareVersions(r.Tag, c.winner) > 0)
			return !runs && !askedFor
		})
	}
	if len(excluded) == 0 {
		return nil
	}
	wanted := excluded[0].Tag
	fix := fmt.Sprintf("Write constraint = %q", c.constraintAdmitting(wanted))
	if !c.filterAsksFor(wanted) {
		fix += fmt.Sprintf(", and allow_tags = %q to keep to that kind of tag", patternFor(wanted))
	}
	if c.winner != "" {
		return findingAt("constraint", `The updater picks %s:%s, because it takes whatever follows a "-" for a `+
			"prerelease:%s%s.", c.name, c.winner, listRejections(excluded), fix)
	}
	return findingAt("constraint", `No tag of %s is eligible, because the updater takes whatever follows a "-" for a `+
		"prerelease:%s%s.", c.name, listRejections(excluded), fix).WithSeverity(finding.Error)
}

// boundEnd matches the end of each bound of a range.
var boundEnd = regexp.MustCompile(`([\dxX*])([ ,|]|$)`)

// constraintAdmitting returns a constraint that admits a version. For a prerelease it prefers the present one, with
// "-0" on its bounds.
func (c tagChoice) constraintAdmitting(tag string) string {
	v := semver.MustParse(tag)
	if v.Prerelease() == "" {
		return fmt.Sprintf("~%d.%d", v.Major(), v.Minor())
	}
	if c.image.Tag == "" || c.image.Tag == "*" {
		return ">=0.0.0-0"
	}
	widened := boundEnd.ReplaceAllString(c.image.Tag, "${1}-0${2}")
	if constraint, err := updater.ParseConstraint(widened); err == nil && constraint.Check(v) {
		return widened
	}
	return fmt.Sprintf("~%d.%d.%d-0", v.Major(), v.Minor(), v.Patch())
}

func leadingZeroSkipped(c tagChoice) *finding.Finding {
	skipped := c.rejectedFor(updater.LeadingZero)
	if len(skipped) == 0 {
		return nil
	}
	better := c.image.Selector(updater.Version{Minor: 17}).Select(c.Listing.Listing, "").Tag()
	if !slices.ContainsFunc(skipped, func(r updater.Rejection) bool { return r.Tag == better }) {
		return nil
	}
	return findingAt("strategy", "%s:%s should win, "+
		"but the updater passes it over:%sUpgrade the updater to 0.17 or later, or write %s.",
		c.name, better, listRejections(skipped), c.switchStrategy(updater.Alphabetical, patternFor(better)))
}

func platformMismatch(c tagChoice) *finding.Finding {
	others := slices.DeleteFunc(c.rejectedFor(updater.WrongPlatform), func(r updater.Rejection) bool {
		// Beside a winner, only its own successors count: a tag such as 1.4-arm64 is meant for another platform.
		return r.Detail == "" || c.winner != "" && compareAlike(r.Tag, c.winner) <= 0
	})
	malformed := slices.ContainsFunc(c.image.Platforms, func(p string) bool { return updater.CheckPlatform(p) != nil })
	if len(others) == 0 || malformed {
		return nil
	}
	outcome := fmt.Sprintf("%s will not be updated", c.name)
	if c.winner != "" {
		outcome = fmt.Sprintf("%s will stay at %s", c.name, c.winner)
	}
	wanted := "for " + strings.Join(c.image.Platforms, " or ")
	if len(c.image.Platforms) == 0 {
		wanted = "for the platform of its own Pod. If that is " + updater.DefaultPlatform
	} else {
		outcome = "so " + outcome
	}
	platform, _, _ := strings.Cut(others[0].Detail, ",")
	problem := findingAt("platforms", "The updater takes only images %s, %s:%sWrite platforms = [%q] if the workload "+
		"runs there, or build for the platform that it does run on.", wanted, outcome, listRejections(others), platform)
	if c.winner != "" || len(c.image.Platforms) == 0 {
		problem.Severity = finding.Warning
	}
	return problem
}

func kustomizeRenameKeepsTag(c tagChoice) *finding.Finding {
	renames := c.image.Kustomize.Name != "" && c.running != "" && !c.image.Running.SameImage(c.image.Reference)
	if !renames || !c.EmptyPool || cmp.Or(c.facts.Tool, updater.Kustomize) != updater.Kustomize {
		return nil
	}
	return findingAt("kustomize.image_name", "No tag of %s is eligible, and Image Updater %s then replaces %s with "+
		"%[1]s:%[4]s, keeping the old image's tag. Make a tag eligible first, or upgrade the updater to 1.2 or later.",
		c.name, c.facts.Version, c.image.Running.Name(), c.running)
}
