package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// settingRules need only the wiring and the updater's version.
var settingRules = []Rule{
	{Code: codes.ConstraintPinsVersion, Needs: Config, Image: constraintPins},
	{Code: codes.PlatformsIgnored, Needs: Config, Image: platformsIgnored},
	{Code: codes.ForceUpdateDropsConstraint, Needs: Config, Image: forceDropsConstraint},
	{Code: codes.HelmvaluesNeedsPaths, Needs: Config, Image: valuesNeedPaths},
	{Code: codes.HelmvaluesOverwritten, Needs: Config, Wiring: valuesOverwritten},
}

var exactVersion = regexp.MustCompile(`^=?\s*v?(\d+\.\d+)\.\d+([-+][\w.+-]+)?$`)

func constraintPins(_ *Facts, image *Image) *Finding {
	exact := exactVersion.FindStringSubmatch(image.Tag)
	if exact == nil || image.strategy() != updater.Semver {
		return nil
	}
	return findingAt("constraint", "The constraint %q is not where the updater starts, but the only version that it allows: the image never moves past it, "+
		"and is moved back to it. Write a range such as %q or %q. To hold the image there on purpose, use pin.",
		image.Tag, "~"+exact[1], "^"+strings.TrimLeft(image.Tag, "= v"))
}

func platformsIgnored(f *Facts, image *Image) *Finding {
	if len(image.Platforms) == 0 || image.readsManifests() || image.strategy() == "" {
		return nil
	}
	// A list on a level above may be there for other images.
	if f.Reference != nil && !slices.ContainsFunc(f.Reference.spec().Images, func(c updater.ImageConfig) bool {
		return c.Alias == image.Alias && len(c.Settings.Value().Platforms) > 0
	}) {
		return nil
	}
	return findingAt("platforms", "The %s strategy goes by the names of tags and reads no manifest, so it also picks a tag that is not built for %s. "+
		"Only newest-build and digest use platforms. Remove it.", image.strategy(), Enumerate(image.Platforms))
}

func forceDropsConstraint(f *Facts, image *Image) *Finding {
	if !image.Forced() || image.Tag == "" {
		return nil
	}
	return findingAt("force_update", "Updater %s forgets the constraint %q of a forced image, and deploys tags outside it. Upgrade the updater, or limit the tags with allow_tags.",
		f.Version, image.Tag)
}

// writesValuesFile reports whether the updater commits to a Helm values file.
func (f *Facts) writesValuesFile() bool {
	return f.WriteBack.InGit() && f.WriteBack.Declared().Target == updater.TargetHelmValues
}

func valuesNeedPaths(f *Facts, image *Image) *Finding {
	if !f.writesValuesFile() || image.Helm.Spec != "" || image.Helm.Name != "" && image.Helm.Tag != "" {
		return nil
	}
	return findingAt("helm", "Updater %s has no default paths in a values file, so the commit fails, for the Application's other images too. Give %s an alias and "+
		`helm { image_name = "image.repository", image_tag = "image.tag" }, with the chart's own paths, or image_spec.`, f.Version, image.Name())
}

func valuesOverwritten(f *Facts) *Finding {
	if !f.writesValuesFile() {
		return nil
	}
	return findingAt("write_back.target", "Updater %s replaces the whole values file with a list of parameters, so your values would be lost. Upgrade it to 1.0.1 or later.", f.Version)
}
