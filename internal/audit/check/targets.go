package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// targetRules ask whether an image's helm or kustomize settings lead to a place of its own. They need no source,
// so they also check an ImageUpdater that selects no Application yet.
var targetRules = []Rule{
	{Code: finding.HelmTargetInvalid, Needs: finding.Config, Image: helmParametersOverlap},
	{Code: finding.HelmTargetInvalid, Needs: finding.Config, Image: valueInPlaceOfParameter},
	{Code: finding.HelmParameterCollision, Needs: finding.Config, Image: tagParameterShared},
	{Code: finding.KustomizeEntryCollision, Needs: finding.Config, Image: kustomizeEntryShared},
}

// earlierImages returns the images that the updater writes before this one.
func (f *Facts) earlierImages(image *Image) []Image {
	for i := range f.Images {
		if &f.Images[i] == image {
			return f.Images[:i]
		}
	}
	return nil
}

// toolUnknown reports whether there is no source yet, or nothing has shown its type.
func (f *Facts) toolUnknown() bool {
	return f.Tool == "" && (!f.hasSource() || f.App.sourceTypes()[f.Source] == "")
}

// mayUseHelm reports whether the updater sets Helm parameters, or may do so once the source's type is known.
func (f *Facts) mayUseHelm() bool { return f.Tool == updater.Helm || f.toolUnknown() }

func targetMismatch(f *Facts, image *Image) *finding.Finding {
	types := f.App.sourceTypes()
	if f.Tool == "" || image.Target(f.Tool) != (updater.Target{}) || types[f.Source] != f.Tool {
		return nil
	}
	unused := f.unusedTarget(image)
	switch {
	case unused != "" && (slices.Contains(types, unused) || slices.Contains(types, "")):
		return nil // The settings are, or may be, right for another source.
	case f.Tool == updater.Plugin && f.Version.AtLeast(1, 3, 0):
		return f.dependsOnSourceType(findingAt("plugin", "The source is a plugin, "+
			"whose variables have no default names. The updater counts %s as updated and sets nothing. "+
			"Name the variables in the plugin block of an argoimage_updater.", image.Name()))
	case f.Tool == updater.Plugin || unused == "":
		return nil
	case f.Tool == updater.Helm:
		problem := f.dependsOnSourceType(findingAt(string(unused), "The updater treats this Application as Helm, "+
			"so it ignores these %s settings, and sets the parameters image.name and image.tag instead. "+
			"Replace them with helm { image_name, image_tag }.", unused))
		if f.hasTrial() && f.verdictOf(image).problem == nil {
			return problem.WithSeverity(finding.Warning)
		}
		return problem
	}
	return f.dependsOnSourceType(findingAt(string(unused), "The updater treats this Application as Kustomize, "+
		"so it ignores these %s settings, and replaces the image that the manifests call %q. Remove them. If the "+
		"manifests use another name, put it in kustomize { image_name }.", unused, image.Name()).WithSeverity(finding.Warning))
}

func helmParametersOverlap(f *Facts, image *Image) *finding.Finding {
	name, tag := image.HelmParameters().Name, image.HelmParameters().Tag
	if name == "" || !f.mayUseHelm() {
		return nil
	}
	attribute := "helm.image_name"
	if image.Helm.Name == "" {
		attribute = "helm.image_tag"
	}
	// The usual reason for both mistakes is a chart that keeps "name:tag" in one value.
	const fix = "Give image_name and image_tag a parameter each. If the chart takes the whole image in one value, use " +
		"image_spec in their place."
	switch {
	case name == tag:
		return findingAt(attribute, "The image's name and its tag both go to the Helm parameter %q, "+
			"so one overwrites the other, and the Pods get an image that does not exist. "+fix, name)
	case strings.HasPrefix(tag, name+"."), strings.HasPrefix(name, tag+"."):
		return findingAt(attribute, "The image's name goes to the Helm parameter %q, and its tag to %q. "+
			"One lies inside the other, so Helm cannot set both. "+fix, name, tag)
	}
	return nil
}

// What a value looks like, and the path of a Helm parameter does not. A path may have a slash after an escaped dot,
// as in podAnnotations.example\.com/image.
var (
	looksLikeImage = regexp.MustCompile(`^[^\\]*[/:@]`)
	looksLikeTag   = regexp.MustCompile(`^(v?\d+(\.[\dx]+)*([-+].*)?|[~^<>=*].*|latest|sha256:.*)$`)
)

func valueInPlaceOfParameter(f *Facts, image *Image) *finding.Finding {
	var attribute, value string
	helm := image.HelmParameters()
	switch {
	case !f.mayUseHelm():
		return nil
	case looksLikeImage.MatchString(helm.Spec):
		attribute, value = "image_spec", helm.Spec
	case looksLikeImage.MatchString(helm.Name):
		attribute, value = "image_name", helm.Name
	case looksLikeTag.MatchString(helm.Tag), helm.Tag != "" && helm.Tag == image.Tag:
		attribute, value = "image_tag", helm.Tag
	default:
		return nil
	}
	example := usualHelmPaths
	if attribute == "image_spec" {
		example = `helm { image_spec = "image" }`
	}
	return findingAt("helm."+attribute, "%s names the Helm parameter that the updater sets, "+
		"but %q looks like a value for it. The chart is unlikely to read a parameter of that name. Write the path "+
		"that the chart's values.yaml uses, such as %s.", attribute, value, example).WithSeverity(finding.Warning)
}

// defaultParameterShared finds what validation cannot: a collision that exists only if the source uses Helm.
func defaultParameterShared(f *Facts, image *Image) *finding.Finding {
	if f.Tool != updater.Helm {
		return nil
	}
	for _, earlier := range f.earlierImages(image) {
		name, shared := image.SharedParameter(earlier.Tracked)
		if shared && (image.Helm == updater.Target{} || earlier.Helm == updater.Target{}) {
			return f.dependsOnSourceType(findingAt("helm", "The images %q and %q both set the Helm parameter %q, "+
				"which is the default, so one overwrites the other. "+
				"Give each image its own helm { image_name, image_tag }.", earlier.label(), image.label(), name))
		}
	}
	return nil
}

func tagParameterShared(f *Facts, image *Image) *finding.Finding {
	if !f.mayUseHelm() {
		return nil
	}
	for _, earlier := range f.earlierImages(image) {
		bothConfigured := image.Helm != updater.Target{} && earlier.Helm != updater.Target{}
		if earlier.targetsKnown() && image.SharesOnlyTag(earlier.Tracked) && (bothConfigured || f.Tool == updater.Helm) {
			return findingAt("helm.image_tag", "The images %q and %q both set the Helm parameter %q, "+
				"so both run whichever tag was written last, even if one of them does not have it yet. "+
				"If they are always built together, tracking one of them is enough: keep the one that is pushed last. "+
				"Otherwise give each its own image_tag.",
				earlier.label(), image.label(), image.HelmParameters().Tag).WithSeverity(finding.Warning)
		}
	}
	return nil
}

func kustomizeEntryShared(f *Facts, image *Image) *finding.Finding {
	for _, earlier := range f.earlierImages(image) {
		clash := image.KustomizeClash(earlier.Tracked, f.Version, writesOverrideFile(f.WriteBack))
		hasKustomizeSettings := image.Kustomize.Name != "" || earlier.Kustomize.Name != ""
		usesKustomize := f.Tool == updater.Kustomize || f.toolUnknown() && hasKustomizeSettings
		switch {
		case !usesKustomize, clash == updater.NoClash, !earlier.targetsKnown(), unknown.In(earlier.Identifier):
			continue
		case clash == updater.SameEntryName && image.picksSameTag(&earlier):
			continue
		case clash == updater.SameRepositoryPath && f.hasSource() && runningTwice(f, image) != nil:
			continue // That finding names the same cause, with the tags that run.
		}
		problem := findingAt("kustomize", "%s", f.explainClash(clash, &earlier, image))
		if f.mergedInOverrideFile(&earlier, image) {
			problem.Message = finding.AddSentence(problem.Message, overrideFileAdvice)
		}
		if hasKustomizeSettings {
			return problem
		}
		return f.dependsOnSourceType(problem)
	}
	return nil
}

const overrideFileAdvice = `An override file cannot hold two entries for one image, so set write_back { target = "kustomization" }.`

// mergedInOverrideFile reports whether even the newest updater would merge the Kustomize entries of two aliases.
func (f *Facts) mergedInOverrideFile(a, b *Image) bool {
	return f.Tool != updater.Helm && writesOverrideFile(f.WriteBack) && a.SameInOverrideFile(b.Reference, updater.Latest)
}

// picksSameTag reports whether two entries of the image list always end up with one tag, or may do so.
func (i *Image) picksSameTag(other *Image) bool {
	sameFilter := i.AllowTags == other.AllowTags || unknown.In(i.AllowTags, other.AllowTags)
	return i.Identifier == other.Identifier && sameFilter && i.strategy() == other.strategy() &&
		slices.Equal(i.IgnoreTags, other.IgnoreTags)
}

func (f *Facts) explainClash(clash updater.KustomizeClash, earlier, image *Image) string {
	lost := fmt.Sprintf("Each time the updater writes the Kustomize entry of %q, it replaces that of %q, "+
		"which is therefore never updated. ", image.label(), earlier.label())
	switch clash {
	case updater.SameEntryName:
		message := fmt.Sprintf("The images %q and %q share the Kustomize entry for %q, so every container with that "+
			"name gets the image that was written last. Give the containers different image names in the manifests, "+
			"and put each in its image's kustomize { image_name }.",
			earlier.label(), image.label(), image.KustomizeName())
		if image.Repository == earlier.Repository && f.Version.Before(1, 3, 0) {
			message += " Before 1.3 the updater cannot keep two entries for one repository path, so upgrade it as well."
		}
		return message
	case updater.SameRepositoryPath:
		const fix = "each image a kustomize { image_name } with the name that the manifests use."
		if f.Version.Before(1, 3, 0) {
			return lost + fmt.Sprintf("Updater %s tells entries apart by the path %q alone. "+
				"Upgrade it to 1.3, and give "+fix, f.Version, image.Repository)
		}
		return lost + fmt.Sprintf("By default it tells entries apart by the path %q alone. Give "+fix, image.Repository)
	case updater.SameImageInOverrideFile:
		return strings.TrimSpace(lost)
	case updater.SameHostBeforePort:
		return lost + fmt.Sprintf("It compares entries only up to their first colon, "+
			"which here comes before the registry's port. "+
			"Set kustomize { image_name = %q }, and do the same for the other images of that registry.", image.Name())
	}
	return lost + fmt.Sprintf("Updater %s takes a name for any longer one that starts with it. "+
		"List %q first, or upgrade to 0.18.", f.Version, image.label())
}

func renameLost(f *Facts, image *Image) *finding.Finding {
	// A commit to a kustomization leaves the spec's entry, and only a render shows which of the two wins.
	if f.Tool != updater.Kustomize || image.Kustomize.Name != "" || f.writesKustomization() && f.hasTrial() {
		return nil
	}
	for _, entry := range entriesOf(f.source(), updater.Kustomize) {
		ownsEntry := func(other Image) bool { return other.KustomizeName() == entry.Name }
		tracked := slices.ContainsFunc(f.Images, ownsEntry)
		renames := updater.ParseKustomizeImage(entry.Value).Name != entry.Name
		if renames && !tracked && image.Overwrites(updater.Kustomize, entry, f.Version) {
			return findingAt("kustomize", "The updater would replace the entry %q with one for %q alone, "+
				"so the manifests' %q would no longer be renamed. Set kustomize { image_name = %[3]q }.",
				entry.KustomizeImage(), image.Name(), entry.Name)
		}
	}
	return nil
}
