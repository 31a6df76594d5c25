package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// bestOf returns the highest ranked candidate that passes a test, or "".
func (c tagChoice) bestOf(test func(tag string) bool) string {
	if i := slices.IndexFunc(c.Candidates, test); i >= 0 {
		return c.Candidates[i]
	}
	return ""
}

// filterAsksFor reports whether the filter spells out a prerelease's suffix.
func (c tagChoice) filterAsksFor(tag string) bool {
	word := letters.FindString(variantOf(tag))
	withoutPrefix := c.image.AllowTags[strings.Index(c.image.AllowTags, ":")+1:]
	return word != "" && strings.Contains(withoutPrefix, word)
}

// moreNumbers is what may follow a match without making the tag one of another kind: 1.4 goes on as 1.4.2.
var moreNumbers = regexp.MustCompile(`^(\.\d+)*$`)

func allowTagsUnanchored(c tagChoice) *finding.Finding {
	allow, _ := updater.ParseAllowTags(c.image.AllowTags)
	if allow == nil {
		return nil
	}
	allow.Longest()
	// A plain word is meant as a prefix or a suffix. A pattern with classes describes a tag, if any tag fits it whole.
	core := strings.TrimSuffix(strings.TrimPrefix(allow.String(), "^"), "$")
	plain := !strings.ContainsAny(strings.ReplaceAll(core, `\.`, ""), `\[*+{`)
	whole := func(tag string) bool {
		at := allow.FindStringIndex(tag)
		return (at[0] == 0 || tag[:at[0]] == "v") && moreNumbers.MatchString(tag[at[1]:])
	}
	atWordEnds := func(tag string) bool {
		at := allow.FindStringIndex(tag)
		return !splitsWord(tag, at[0]) && (!plain || !splitsWord(tag, at[1]))
	}
	var meant string
	switch {
	case allow.FindString(c.winner) == "":
		return nil
	case !atWordEnds(c.winner):
		meant = c.bestOf(atWordEnds)
	case !plain && !whole(c.winner) && patternFor(c.winner) != patternFor(c.running):
		meant = c.bestOf(whole)
	}
	if meant == "" {
		return nil
	}
	anchored := "^" + core + "$"
	if strings.Contains(core, "|") {
		anchored = "^(" + core + ")$"
	}
	if fixed, err := regexp.Compile(anchored); err != nil || !fixed.MatchString(meant) {
		at := allow.FindStringIndex(meant)
		prefix := strings.TrimSuffix(patternFor(meant[:at[0]]), "$")
		suffix := strings.TrimPrefix(patternFor(meant[at[1]:]), "^")
		anchored = prefix + strings.Trim(anchored, "^$") + suffix
	}
	return findingAt("allow_tags", "The updater will deploy %s:%s and not %s, because allow_tags matches the %q "+
		"within it. Write allow_tags = %q.", c.name, c.winner, meant, allow.FindString(c.winner), anchored)
}

func ignoreTagsSubstring(c tagChoice) *finding.Finding {
	for _, glob := range c.image.IgnoreTags {
		widened := "*" + strings.Trim(glob, "*") + "*"
		// A name with digits is one build that was ruled out, and may since have been deleted.
		if !globMatches(widened, c.winner) || digits.MatchString(glob) || updater.CheckIgnoreGlob(glob) != nil {
			continue
		}
		if !slices.ContainsFunc(c.Tags, func(tag string) bool { return globMatches(glob, tag) }) {
			return findingAt("ignore_tags", "The updater will deploy %s:%s. The glob %q has to match a whole tag, "+
				"and matches none. Write %q.", c.name, c.winner, glob, widened).WithSeverity(finding.Warning)
		}
	}
	return nil
}

func prereleaseEligible(c tagChoice) *finding.Finding {
	variant := variantOf(c.winner)
	if !c.ranksBy(updater.Semver) || c.image.Tag != "" || variant == "" || c.filterAsksFor(c.winner) {
		return nil
	}
	meant := c.bestOf(func(tag string) bool { return variantOf(tag) == "" })
	fix := `constraint = "*", which admits only releases`
	if isFlavour(c.running) {
		if variantOf(c.running) == variant {
			return nil
		}
		meant = c.bestOf(func(tag string) bool { return variantOf(tag) == variantOf(c.running) })
		fix = fmt.Sprintf(`constraint = ">=0.0.0-0" with allow_tags = %q`, patternFor(c.running))
	}
	if meant == "" {
		return nil
	}
	return findingAt("constraint", "The updater will deploy %s:%s and not %s: with no constraint, "+
		"Image Updater %s takes prereleases and variants too. Write %s.", c.name, c.winner, meant, c.facts.Version, fix)
}

func numericTagWins(c tagChoice) *finding.Finding {
	unbounded := c.image.Tag == "" || c.image.Tag == "*" || strings.HasPrefix(c.image.Tag, ">")
	if !c.ranksBy(updater.Semver) || !unbounded || !isNumeric(c.winner) {
		return nil
	}
	var numbers, releases int
	for _, tag := range c.Candidates {
		switch {
		case isNumeric(tag):
			numbers++
		case majorOf(tag) == majorOf(c.winner):
			// The 2 beside a 2.0.0 is that release's short name.
			return nil
		default:
			releases++
		}
	}
	isCommit := func(r updater.Rejection) bool {
		return len(r.Tag) == len(c.winner) && commit.FindString(r.Tag) == r.Tag
	}
	if releases == 0 && slices.ContainsFunc(c.rejectedFor(updater.NotVersion), isCommit) {
		return findingAt("strategy", "The updater will deploy %s:%s, because that commit id has only digits. "+
			"To semver it is a version, and the other commit ids are not. Write %s.",
			c.name, c.winner, c.switchStrategy(updater.NewestBuild, fmt.Sprintf("^[0-9a-f]{%d}$", len(c.winner))))
	}
	// Where numbers are the rule and not the exception, the project has moved on to them.
	movedOn := numbers > releases && (isNumeric(c.running) || c.running == "" && strings.Contains(c.winner, "."))
	if releases == 0 || movedOn {
		return nil
	}
	release := c.bestOf(func(tag string) bool { return !isNumeric(tag) && variantOf(tag) == "" })
	constraint := majorOf(release) + ".x"
	if release == "" {
		release = c.bestOf(func(tag string) bool { return !isNumeric(tag) })
		constraint = majorOf(release) + ".x-0"
	}
	return findingAt("constraint", "The updater will deploy %s:%s and not %s, "+
		"because semver reads it as major version %s, above every release. Write constraint = %q, "+
		"or another range with an upper bound.", c.name, c.winner, release, majorOf(c.winner), constraint)
}

func floatingTagWins(c tagChoice) *finding.Finding {
	if c.ranksBy(updater.Semver) || !isFloating(c.winner) {
		return nil
	}
	var fix string
	if meant := c.bestOf(func(tag string) bool { return !isFloating(tag) }); meant != "" {
		fix = c.patternAdvice(meant)
	}
	if updater.IsAttachment(c.winner) {
		return findingAt("allow_tags", "The updater will deploy %s:%s, which is a signature or an attestation, "+
			"and cannot run. %s",
			c.name, c.winner, cmp.Or(fix, "Push an image with a tag that the filters admit.")).WithSeverity(finding.Error)
	}
	return findingAt("allow_tags", "The updater will deploy %s:%s, which wins under %s. That tag has no number, "+
		"so it seems to be one that moves. The updater compares only names, so it will not deploy a new build that is "+
		"pushed under the same tag. %s", c.name, c.winner, c.selector.Strategy(), cmp.Or(fix, c.followAdvice(c.winner)))
}

func buildDatesEqual(c tagChoice) *finding.Finding {
	winner, _ := c.selector.Newest(c.Manifests[c.winner])
	if !c.ranksBy(updater.NewestBuild) || winner.Created == nil {
		return nil
	}
	rival := c.bestOf(func(tag string) bool {
		build, _ := c.selector.Newest(c.Manifests[tag])
		sameImage := slices.ContainsFunc(c.Manifests[c.winner].Builds, func(b updater.Build) bool {
			return b.Digest == build.Digest
		})
		return build.Created != nil && build.Created.Equal(*winner.Created) && !sameImage
	})
	if rival == "" {
		return nil
	}
	return findingAt("strategy", "%s:%s and %s are different images with one build date, %s, so their names decide, "+
		"and a new push may never win. Stamp each build with its commit's time (SOURCE_DATE_EPOCH), or use tags that "+
		"sort, with semver or alphabetical.", c.name, c.winner, rival, winner.Created.UTC().Format(time.RFC3339))
}
