package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// These rules find a winner that is older than another tag.

func numbersSortedAsText(c tagChoice) *finding.Finding {
	if !c.ranksBy(updater.Alphabetical) {
		return nil
	}
	latest := latestByName(c.Candidates)
	if latest == c.winner {
		return nil
	}
	return findingAt("strategy", "The updater picks %s:%s and not %s, because the alphabetical strategy sorts numbers "+
		"as text. Later builds never win once their number has more digits. %s",
		c.name, c.winner, latest, c.numericOrderAdvice(latest))
}

// latestByName returns the tag that sorts last as text, unless the name of another says that it is later.
func latestByName(tags []string) string {
	latest := slices.Max(tags)
	for _, tag := range tags {
		if isLaterByName(tag, latest) {
			latest = tag
		}
	}
	return latest
}

// patternAdvice says how to keep to tags like one. It changes the strategy too if that would sort their
// numbers as text.
func (c tagChoice) patternAdvice(tag string) string {
	pattern := patternFor(tag)
	settings := fmt.Sprintf("allow_tags = %q", pattern)
	if c.ranksBy(updater.Alphabetical) {
		alike := slices.DeleteFunc(slices.Clone(c.Tags), func(other string) bool { return patternFor(other) != pattern })
		switch {
		case latestByName(alike) == slices.Max(alike):
		case isRelease(tag):
			settings += ` with strategy = "semver"`
		default:
			settings += ` with strategy = "newest-build"`
		}
	}
	return fmt.Sprintf("For tags like %s, write %s.", tag, settings)
}

// isLaterByName reports whether the name of a says that it is a later build or release than b.
func isLaterByName(a, b string) bool {
	if isNumeric(a) || isNumeric(b) {
		return compareAlike(a, b) > 0
	}
	return cmp.Or(compareVersions(a, b), compareAlike(a, b)) > 0
}

// numericOrderAdvice says how to make a tag win that has a higher number than the winner.
func (c tagChoice) numericOrderAdvice(tag string) string {
	pattern := ""
	if slices.ContainsFunc(c.Candidates, func(other string) bool { return patternFor(other) != patternFor(tag) }) {
		pattern = patternFor(tag)
	}
	if isRelease(tag) && isRelease(c.winner) {
		return fmt.Sprintf("Write %s.", c.switchStrategy(updater.Semver, pattern))
	}
	return fmt.Sprintf("Write %s, or pad the numbers with zeros when you tag a build.",
		c.switchStrategy(updater.NewestBuild, pattern))
}

func downgrade(c tagChoice) *finding.Finding {
	if c.running == "" || !c.image.Running.SameImage(c.image.Reference) || c.dependsOnVersion() || !c.winnerIsOlder() {
		return nil
	}
	attribute, cause := "name", fmt.Sprintf("The registry no longer has %s. Push it again.", c.running)
	rejected := slices.IndexFunc(c.Rejected, func(r updater.Rejection) bool { return r.Tag == c.running })
	switch {
	case rejected >= 0:
		attribute, _ = c.fixFor(c.Rejected[rejected])
		cause = fmt.Sprintf("%s %s. Change that setting to admit it.", c.running, c.Rejected[rejected].Why())
	case slices.Contains(c.Candidates, c.running):
		attribute = "strategy"
		cause = fmt.Sprintf("The %s strategy does not compare numbers. %s",
			c.selector.Strategy(), c.numericOrderAdvice(c.running))
	}
	problem := findingAt(attribute, "%s runs %s, and the updater will replace it with the older %s. "+
		"%s If you mean to roll back, set pin = %[3]q.", c.name, c.running, c.winner, cause)
	problem.Needs, problem.Applications = finding.Cluster|finding.Registry, []string{c.facts.Ref.Name}
	return problem
}

// winnerIsOlder reports whether the tag that wins is older than the one that runs.
func (c tagChoice) winnerIsOlder() bool {
	// Leaving a build number for a release, or a moving tag for a build, is what other findings advise.
	leavesNumber := isNumeric(c.running) && !isNumeric(c.winner)
	switch {
	case c.ranksBy(updater.Semver):
		return !leavesNumber && compareVersions(c.winner, c.running) < 0
	case c.ranksBy(updater.Alphabetical):
		return isLaterByName(c.running, c.winner)
	case !isNumeric(c.winner) && !isNumeric(c.running) && compareVersions(c.winner, c.running) < 0:
		return true
	}
	winner, _ := c.selector.Newest(c.Manifests[c.winner])
	running, _ := c.selector.Newest(c.Manifests[c.running])
	bothDated := winner.Created != nil && running.Created != nil
	return bothDated && !isFloating(c.running) && winner.Created.Before(*running.Created)
}

// switchStrategy returns the settings that rank by another strategy, with a filter unless pattern is "".
func (c tagChoice) switchStrategy(strategy updater.Strategy, pattern string) string {
	settings := fmt.Sprintf("strategy = %q", strategy)
	if pattern != "" {
		settings += fmt.Sprintf(" with allow_tags = %q", pattern)
	}
	if c.image.Tag != "" {
		settings += ", and remove constraint"
	}
	return settings
}

// followAdvice says how to follow a tag that moves from build to build.
func (c tagChoice) followAdvice(tag string) string {
	var obsolete []string
	if c.image.Tag != "" {
		obsolete = append(obsolete, "constraint")
	}
	if allow, _ := updater.ParseAllowTags(c.image.AllowTags); allow != nil && !allow.MatchString(tag) {
		obsolete = append(obsolete, "allow_tags")
	}
	advice := fmt.Sprintf(`To follow %s as it moves, write strategy = "digest" with follow_tag = %[1]q`, tag)
	return strings.Join(append([]string{advice}, obsolete...), ", and remove ") + "."
}
