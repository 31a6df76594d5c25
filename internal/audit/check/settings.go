package check

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// settingRules need only the wiring and the updater's version.
var settingRules = []Rule{
	{Code: finding.ConstraintPinsVersion, Needs: finding.Config, Image: constraintPins},
	{Code: finding.ConstraintIgnored, Needs: finding.Config, Image: latestIgnored},
	{Code: finding.PlatformsIgnored, Needs: finding.Config, Image: platformsIgnored},
	{Code: finding.ForceUpdateDropsConstraint, Needs: finding.Config, Image: forceDropsConstraint},
	{Code: finding.AllowTagsInvalid, Needs: finding.Config, Image: filterWithWhitespace},
	{Code: finding.IgnoreTagsNotGlob, Needs: finding.Config, Image: globWithWhitespace},
	{Code: finding.GitBranchInvalid, Needs: finding.Config, Config: branchRefused},
	{Code: finding.GitBranchInvalid, Needs: finding.Config, Config: pushBranchUnusable},
	{Code: finding.GitTargetInvalid, Needs: finding.Config, Config: pathWithLineBreak},
	{Code: finding.HelmvaluesNeedsPaths, Needs: finding.Config, Image: valuesNeedPaths},
	{Code: finding.HelmvaluesOverwritten, Needs: finding.Config, Config: valuesOverwritten},
}

func latestIgnored(_ *Facts, image *Image) *finding.Finding {
	if !image.IgnoresLatest() || image.Pinned() != "" {
		return nil
	}
	return findingAt("constraint", "The %s strategy ignores the tag latest after the image's name, and chooses among all "+
		"tags. Remove that tag. If the image is meant to follow it, use the digest strategy.",
		image.strategy()).WithSeverity(finding.Warning)
}

var exactVersion = regexp.MustCompile(`^=?\s*v?(\d+\.\d+)\.\d+([-+][\w.+-]+)?$`)

func constraintPins(_ *Facts, image *Image) *finding.Finding {
	exact := exactVersion.FindStringSubmatch(image.Tag)
	if exact == nil || image.strategy() != updater.Semver {
		return nil
	}
	return findingAt("constraint", "The constraint %q allows that one version only. "+
		"It is not a starting point: the image never moves past it, and is moved back to it. "+
		"Write a range, such as constraint = %q or constraint = %q. To hold the image there on purpose, use pin.",
		image.Tag, "~"+exact[1], "^"+strings.TrimLeft(image.Tag, "= v"))
}

// characterClass matches a set such as [^ ], within which white space is harmless.
var characterClass = regexp.MustCompile(`\[[^]]*]`)

func hasWhitespace(pattern string) bool {
	return strings.ContainsFunc(characterClass.ReplaceAllString(pattern, ""), unicode.IsSpace)
}

func filterWithWhitespace(_ *Facts, image *Image) *finding.Finding {
	allow, _ := updater.ParseAllowTags(image.AllowTags)
	if allow == nil || !hasWhitespace(allow.String()) {
		return nil
	}
	return findingAt("allow_tags", "The white space in %q is part of the pattern. No tag has any, "+
		"so that part matches nothing. Write allow_tags = %q.", allow, strings.Join(strings.Fields(allow.String()), ""))
}

func globWithWhitespace(_ *Facts, image *Image) *finding.Finding {
	i := slices.IndexFunc(image.IgnoreTags, hasWhitespace)
	if i < 0 {
		return nil
	}
	return findingAt("ignore_tags", "%q has white space, which no tag has, so it ignores nothing. "+
		"Write each glob as an element of its own. In an annotation, separate them with commas.", image.IgnoreTags[i])
}

func platformsIgnored(f *Facts, image *Image) *finding.Finding {
	if len(image.Platforms) == 0 || image.readsManifests() || image.strategy() == "" {
		return nil
	}
	// A list on a level above may be there for other images.
	if f.Reference != nil && !slices.ContainsFunc(f.Reference.spec().Images, func(c updater.ImageConfig) bool {
		return c.Alias == image.Alias && len(c.Settings.Value().Platforms) > 0
	}) {
		return nil
	}
	return findingAt("platforms", "The %s strategy goes by the names of tags and reads no manifest, "+
		"so it also picks a tag that is not built for %s. Only newest-build and digest use platforms. Remove it.",
		image.strategy(), finding.Enumerate(image.Platforms))
}

func forceDropsConstraint(f *Facts, image *Image) *finding.Finding {
	if !image.Forced() || image.Tag == "" {
		return nil
	}
	if image.strategy() == updater.Digest {
		return findingAt("force_update", "Updater %s forgets the tag %q that a forced image follows, so every check "+
			"of the image fails, and nothing is deployed. Upgrade the updater to 1.0.1 or later.", f.Version, image.Tag)
	}
	return findingAt("force_update", "Updater %s forgets the constraint %q of a forced image, "+
		"and deploys tags outside it. "+
		"Upgrade the updater to 1.0.1 or later, or replace the constraint with allow_tags.", f.Version, image.Tag)
}

func valuesNeedPaths(f *Facts, image *Image) *finding.Finding {
	if !f.writesValuesFile() || image.hasHelmPaths() {
		return nil
	}
	return findingAt("helm", "Updater %s has no default paths in a values file, so the commit fails, "+
		"and with it that of the other images. Give %s an alias and its chart's paths, as in %s.",
		f.Version, image.Name(), usualHelmPaths)
}

func valuesOverwritten(f *Facts) *finding.Finding {
	if !f.writesValuesFile() {
		return nil
	}
	return findingAt("write_back.target", "Updater %s replaces the whole values file with a list of parameters, "+
		"so your values would be lost. Upgrade it to 1.0.1 or later.", f.Version)
}

// valuesTarget returns the settings that make the updater commit to a values file, for a message.
func (f *Facts) valuesTarget() string {
	if f.Version.Before(1, 3, 0) && slices.ContainsFunc(f.Images, func(image Image) bool { return !image.hasHelmPaths() }) {
		return `target = "helmvalues" and give each image an alias and its chart's paths, as in ` + usualHelmPaths
	}
	return `target = "helmvalues"`
}

const usualHelmPaths = `helm { image_name = "image.repository", image_tag = "image.tag" }`

func (i *Image) hasHelmPaths() bool {
	return i.Helm.Spec != "" || i.Helm.Name != "" && i.Helm.Tag != ""
}
