package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// misreadingRules find an entry that the updater takes for something other than what was meant.
// Nothing more is reported about that image, since it would all follow from this.
var misreadingRules = []Rule{
	{Code: finding.ConstraintComma, Needs: finding.Config, Image: constraintComma},
	{Code: finding.ConstraintNeedsAlias, Needs: finding.Config, Image: constraintNeedsAlias},
	{Code: finding.ValueWhitespace, Needs: finding.Config, Image: aliasWhitespace},
	{Code: finding.LibraryPathStripped, Needs: finding.Config, Image: libraryPathStripped},
	{Code: finding.LibraryConstraintMismatch, Needs: finding.Config, Image: libraryPathNotRunning},
	{Code: finding.ChartIsNotAnImage, Needs: finding.Config, Image: chartAsImage},
	{Code: finding.InheritedMethodReset, Needs: finding.Config, Config: methodReset},
}

// whitespaceRules find values with white space around them. The other rules then see the values without it.
var whitespaceRules = []Rule{
	{Code: finding.ValueWhitespace, Needs: finding.Config, Image: imageWhitespace},
	{Code: finding.ValueWhitespace, Needs: finding.Config, Config: writeBackWhitespace},
}

// strayBound matches what is left of a constraint after a comma.
var strayBound = regexp.MustCompile(`^=?[<>!~^]|^==`)

func constraintComma(f *Facts, image *Image) *finding.Finding {
	entry := image.Alias + "=" + image.Identifier
	if f.usesReference() || !strayBound.MatchString(entry) {
		return nil
	}
	return findingAt("constraint", "A comma ends an entry of the image list, so %q is read as an image of its own, "+
		"and the constraint before it loses that bound. Write a space in place of the comma, which means the same.",
		strings.TrimPrefix(entry, "="))
}

func constraintNeedsAlias(f *Facts, image *Image) *finding.Finding {
	if f.usesReference() || !strings.Contains(image.Alias, ":") || strings.Contains(image.Alias, "\n") {
		return nil
	}
	return findingAt("alias", `The updater takes everything before the first "=" for the alias, so it looks for an `+
		"image named %q. Put an alias before the entry: %q.", image.Identifier, "app="+image.Alias+"="+image.Identifier)
}

// inLibraryProject reports whether an image's path starts with "library/" on a registry other than Docker Hub.
func inLibraryProject(image updater.Tracked) bool {
	registry := updater.ParseReference(image.BareName()).Registry
	return registry != "" && registry != "docker.io" && strings.HasPrefix(image.BareName(), registry+"/library/")
}

func libraryPathStripped(_ *Facts, image *Image) *finding.Finding {
	if !inLibraryProject(image.Tracked) || image.Name() == image.BareName() {
		return nil
	}
	const cause = `The updater removes "library/" from the path on every registry, so it would look up and deploy %q. `
	if image.strategy() != updater.Semver {
		return findingAt("name", cause+"Move the image to another project.", image.Name())
	}
	return findingAt("name", cause+"Move the image to another project. Or set force_update = true with a constraint "+
		`that has an operator, such as constraint = ">=1.0", which keeps the path.`, image.Name())
}

func libraryPathNotRunning(f *Facts, image *Image) *finding.Finding {
	if !inLibraryProject(image.Tracked) || image.Name() != image.BareName() || image.Forced() || f.keepsLibraryPath() {
		return nil
	}
	return findingAt("name", `The updater removes "library/" from the Pods' image, but keeps it in %q, because the `+
		"constraint has an operator. It would never find the image running. Set force_update = true.", image.Name())
}

// keepsLibraryPath reports whether the updater is newer than the releases that remove "library/" on every registry.
func (f *Facts) keepsLibraryPath() bool {
	return !finding.LibraryPathStripped.Entry().Updaters.Include(finding.Release(f.Version))
}

func chartAsImage(f *Facts, image *Image) *finding.Finding {
	if f.App == nil || image.Running != nil {
		return nil
	}
	for i, source := range f.App.Sources() {
		_, address, _ := strings.Cut(source.RepoURL, "://")
		address = strings.TrimSuffix(cmp.Or(address, source.RepoURL), "/")
		if isGit(source) || image.Name() != address && image.Name() != address+"/"+source.Chart {
			continue
		}
		// One repository of an OCI registry can hold both a chart and its image, so there the Pods must decide.
		if !strings.HasPrefix(source.RepoURL, "http") && (!f.podsLack(image) || len(f.App.Status.Summary.Images) == 0) {
			continue
		}
		return findingAt("name", "%s is the chart of %s, and not a container image. "+
			"The updater does not move chart versions. Remove this image. To follow new versions of the chart, "+
			`write a range such as "1.*" in the source's target_revision.`, image.Name(), f.describeSource(i))
	}
	return nil
}

// trimsValues reports whether the updater may trim the wiring's values, as it does with annotations since 1.1.
func (f *Facts) trimsValues() bool { return !f.usesReference() && !f.Version.Before(1, 0, 0) }

type setting struct{ attribute, value string }

// findWhitespace returns one finding for all the settings that have white space around them, or nil.
func findWhitespace(settings ...setting) *finding.Finding {
	settings = slices.DeleteFunc(settings, func(s setting) bool { return s.value == strings.TrimSpace(s.value) })
	if len(settings) == 0 {
		return nil
	}
	var padded, trimmed []string
	for _, s := range settings {
		padded = append(padded, fmt.Sprintf("%q", s.value))
		trimmed = append(trimmed, fmt.Sprintf("%q", strings.TrimSpace(s.value)))
	}
	return findingAt(settings[0].attribute, "This updater takes the white space in %s for part of the value. Write %s.",
		finding.Enumerate(padded), finding.Enumerate(trimmed))
}

// aliasWhitespace matters only if the image has annotations of its own, which the updater then does not find.
func aliasWhitespace(f *Facts, image *Image) *finding.Finding {
	scope := strings.TrimSpace(image.Alias) + "."
	inScope := func(key string) bool { return strings.HasPrefix(key, scope) }
	if f.trimsValues() || image.Alias+"." == scope || !slices.ContainsFunc(sortedKeys(f.Annotations), inScope) {
		return nil
	}
	return findWhitespace(setting{"alias", image.Alias}, setting{"name", image.Identifier})
}

func imageWhitespace(f *Facts, image *Image) *finding.Finding {
	if f.trimsValues() {
		return nil
	}
	identifier := image.Identifier
	if image.Tag != "" && image.strategy() == updater.Semver {
		identifier = strings.TrimRight(identifier, " \n") // A range may end in a space.
	}
	secret := image.PullSecret
	if _, err := updater.ParseCredential(strings.TrimSpace(secret)); err != nil {
		secret = "" // It may be a password, which no message repeats.
	}
	return findWhitespace(
		setting{"name", identifier},
		setting{"strategy", image.Strategy},
		setting{"allow_tags", image.AllowTags},
		setting{"pull_secret", secret},
		setting{"helm.image_name", image.Helm.Name},
		setting{"helm.image_tag", image.Helm.Tag},
		setting{"helm.image_spec", image.Helm.Spec},
		setting{"kustomize.image_name", image.Kustomize.Name},
	)
}

func writeBackWhitespace(f *Facts) *finding.Finding {
	if f.trimsValues() || !f.WriteBack.InGit() {
		return nil
	}
	return findWhitespace(
		setting{"write_back.repository", f.WriteBack.Repository},
		setting{"write_back.target", f.WriteBack.Target},
	)
}
