package check

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// These patterns guess what people mean by a tag's name. The updater itself knows none of this.
var (
	letters = regexp.MustCompile(`[A-Za-z]+`)
	digits  = regexp.MustCompile(`\d+`)
	// commit matches a git commit id, whole or abbreviated.
	commit = regexp.MustCompile(`g?[0-9a-f]{7,}`)
	// varying matches the parts that differ from build to build.
	varying = regexp.MustCompile(`\b[0-9a-f]{7,}\b|\d+`)
	// numeric matches a build number or a date: a version with no dot, or with a major number that no release has.
	numeric = regexp.MustCompile(`^v?(\d+(-|$)|\d{4})`)
	// unreleased matches the suffixes that mean "not released yet", and not a flavour such as -alpine.
	unreleased = regexp.MustCompile(
		`(?i)^-($|(a|b|m|rc|alpha|beta|pre|preview|dev|snapshot|nightly|canary|next|test|main|master|pr|build)\b)`)
	// numberOrCommit matches a digit, or a commit id that happens to have none.
	numberOrCommit = regexp.MustCompile(`\d|\bg?[a-f]{7,}\b`)
	// lettered matches a tag that counts with a letter in place of a number, as rel-a and rel-b do.
	lettered = regexp.MustCompile(`^(\D+[-_.])[a-z]$`)
)

// patternFor returns a pattern for tags of the same kind: 1.4.2-alpine gives ^\d+\.\d+\.\d+-alpine$.
func patternFor(tag string) string {
	if parts := lettered.FindStringSubmatch(tag); parts != nil {
		return "^" + regexp.QuoteMeta(parts[1]) + "[a-z]$"
	}
	return "^" + varying.ReplaceAllStringFunc(regexp.QuoteMeta(tag), func(part string) string {
		if letters.MatchString(part) {
			return fmt.Sprintf("[0-9a-f]{%d}", len(part))
		}
		return `\d+`
	}) + "$"
}

// variantOf returns a version's suffix without numbers and commit ids, such as "-rc" or "-alpine".
// It is "" if there is no suffix.
func variantOf(tag string) string {
	v, err := semver.NewVersion(tag)
	if err != nil || v.Prerelease() == "" {
		return ""
	}
	return "-" + strings.Join(letters.FindAllString(commit.ReplaceAllString(v.Prerelease(), ""), -1), "-")
}

func isFlavour(tag string) bool {
	variant := variantOf(tag)
	return variant != "" && !unreleased.MatchString(variant)
}

func isNumeric(tag string) bool { return numeric.MatchString(tag) }

func majorOf(tag string) string { return digits.FindString(tag) }

// isFloating reports whether a tag seems to name no one build: nothing in it would change from one build to the next,
// or it is attached to another image.
func isFloating(tag string) bool {
	namesBuild := numberOrCommit.MatchString(tag) || lettered.MatchString(tag)
	return !namesBuild || updater.IsAttachment(tag)
}

// compareVersions orders two tags as releases. It returns 0 if either is no version, or if they differ only in flavour.
func compareVersions(a, b string) int {
	first, errA := semver.NewVersion(a)
	second, errB := semver.NewVersion(b)
	if errA != nil || errB != nil {
		return 0
	}
	order := cmp.Or(cmp.Compare(first.Major(), second.Major()), cmp.Compare(first.Minor(), second.Minor()),
		cmp.Compare(first.Patch(), second.Patch()))
	hasCommit := commit.MatchString(first.Prerelease()) || commit.MatchString(second.Prerelease())
	if order != 0 || isFlavour(a) || isFlavour(b) || hasCommit {
		return order
	}
	return first.Compare(second)
}

// isRelease reports whether a tag is a version with a dot and no suffix, such as 1.4 or v1.4.2.
func isRelease(tag string) bool {
	_, err := semver.NewVersion(tag)
	return err == nil && strings.Contains(tag, ".") && variantOf(tag) == ""
}

// compareAlike orders two tags that differ only in their numbers and commit ids. It returns 0 for any others.
func compareAlike(a, b string) int {
	a, b = withoutCommits(a), withoutCommits(b)
	if digits.ReplaceAllString(a, "0") != digits.ReplaceAllString(b, "0") {
		return 0
	}
	return cmp.Compare(updater.NaturalKey(a), updater.NaturalKey(b))
}

// withoutCommits removes a tag's commit ids, which have no order. One with only digits cannot be told from a number.
func withoutCommits(tag string) string {
	return commit.ReplaceAllStringFunc(tag, func(id string) string {
		if letters.MatchString(id) {
			return ""
		}
		return id
	})
}

// splitsWord reports whether a position lies within a run of letters, or of digits.
func splitsWord(tag string, at int) bool {
	if at == 0 || at == len(tag) {
		return false
	}
	before, after := rune(tag[at-1]), rune(tag[at])
	return unicode.IsLetter(before) && unicode.IsLetter(after) || unicode.IsDigit(before) && unicode.IsDigit(after)
}
