package updater

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// A Strategy is the order in which the updater ranks tags.
type Strategy string

// The strategies, by their current names.
const (
	Semver       Strategy = "semver"
	NewestBuild  Strategy = "newest-build"
	Alphabetical Strategy = "alphabetical"
	Digest       Strategy = "digest"
)

// ParseStrategy accepts any case and the old names. Empty means Semver,
// and so does an unknown word, for which it also returns a fault.
func ParseStrategy(value string) (Strategy, error) {
	s := Strategy(strings.ToLower(value))
	switch s {
	case Semver, NewestBuild, Alphabetical, Digest:
		return s, nil
	case "":
		return Semver, nil
	case "latest":
		return NewestBuild, nil
	case "name":
		return Alphabetical, nil
	}
	return Semver, finding.New(finding.StrategyUnknown, `%q is not a strategy, so the updater would fall back to semver.%s `+
		`Write "semver", "newest-build", "alphabetical" or "digest".`, value,
		DidYouMean(value, []string{string(Semver), string(NewestBuild), string(Alphabetical), string(Digest)}))
}

// ParseConstraint reads the range of the semver strategy.
func ParseConstraint(value string) (*semver.Constraints, error) {
	constraint, err := semver.NewConstraint(value)
	if err != nil {
		return nil, finding.New(finding.ConstraintInvalid, "%q is not a version range, so the updater would never pick a "+
			`tag. Write a range such as "~1.4" or ">=1.2 <2". To follow a moving tag, use strategy = "digest" with `+
			"follow_tag; to match names, use allow_tags.", value)
	}
	return constraint, nil
}

const (
	allowAny     = "any"
	regexpPrefix = "regexp:"
)

// ParseAllowTags reads the updater's own spelling of the filter. A nil pattern allows
// every tag. After a fault the updater allows none.
func ParseAllowTags(value string) (*regexp.Regexp, error) {
	if value == "" || strings.EqualFold(value, allowAny) {
		return nil, nil
	}
	pattern, ok := cutRegexpPrefix(value)
	if !ok {
		return nil, finding.New(finding.AllowTagsNoPrefix, "The filter %q lacks the prefix %q, so the updater allows no tag "+
			"at all. Write %q, or use allow_tags, which adds the prefix.", value, regexpPrefix, regexpPrefix+value)
	}
	allow, err := regexp.Compile(pattern)
	if err != nil {
		return nil, finding.New(finding.AllowTagsInvalid, "The updater cannot compile %q, so it would allow no tag at all: %s. "+
			"Write a regular expression in RE2 syntax, which has no lookahead or backreferences. "+
			`It is not a glob, so write "^v" for "v*". To exclude tags, use ignore_tags.`, pattern, err)
	}
	if strings.HasPrefix(pattern, " ") {
		return nil, finding.New(finding.AllowTagsInvalid, "The space after %q is part of the pattern, and no tag has a "+
			"space. Write %q.", regexpPrefix, regexpPrefix+strings.TrimSpace(pattern))
	}
	return allow, nil
}

// regexpOnly matches syntax that regular expressions use, and that a glob for tags never needs.
var regexpOnly = regexp.MustCompile(`^\^|[$|(){}]|\\[dws]|^(?i:regexp:)`)

// CheckIgnoreGlob fails on a pattern that can ignore no tag.
func CheckIgnoreGlob(glob string) error {
	if _, err := path.Match(glob, ""); err != nil {
		return finding.New(finding.IgnoreTagsNotGlob,
			`%q is a malformed glob, so it ignores nothing. Close each "[" with "]".`, glob)
	}
	// No tag starts with a dot, so a leading ".*" can only be meant as a regular expression.
	if regexpOnly.MatchString(glob) || strings.HasPrefix(glob, ".") {
		return finding.New(finding.IgnoreTagsNotGlob, "%q looks like a regular expression, but the updater matches it as a "+
			`glob against the whole tag, so it ignores nothing. Write a glob such as "*-rc*".`, glob)
	}
	return nil
}

var platformPattern = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9_]+(/[a-z0-9.]+)?$`)

// CheckPlatform fails on a platform that no manifest can have.
func CheckPlatform(platform string) error {
	if !platformPattern.MatchString(platform) {
		return finding.New(finding.PlatformMismatch, "%q is not a platform, so no image would match it. Write os/arch or "+
			`os/arch/variant in lower case, such as "linux/arm64", and put each platform in an element of its own.`,
			platform)
	}
	return nil
}

var tagPattern = regexp.MustCompile(`^\w[\w.-]{0,127}$`)

// CheckTag fails on a string that cannot be a tag in a registry.
func CheckTag(tag string) error {
	if !tagPattern.MatchString(tag) {
		return fmt.Errorf(`%q is not a tag, which is up to 128 letters, digits, "_", "." and "-"`, tag)
	}
	return nil
}

func cutRegexpPrefix(value string) (string, bool) {
	if n := len(regexpPrefix); len(value) >= n && strings.EqualFold(value[:n], regexpPrefix) {
		return value[n:], true
	}
	return value, false
}
