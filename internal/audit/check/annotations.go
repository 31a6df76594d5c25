package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// annotationRules find what only annotations can get wrong.
var annotationRules = []Rule{
	{Code: finding.AnnotationUnknown, Needs: finding.Config, Config: prefixMisspelt},
	{Code: finding.AnnotationUnknown, Needs: finding.Config, Annotation: keyUnknown},
	{Code: finding.AnnotationUnknown, Needs: finding.Config, Image: tagMatchDropped},
	{Code: finding.AliasUnknown, Needs: finding.Config, Annotation: aliasUnknown},
	{Code: finding.AliasInvalid, Needs: finding.Config, Image: aliasWithSlash},
	{Code: finding.ImageListEmpty, Needs: finding.Config, Config: listMissing},
	{Code: finding.ForceUpdateInvalid, Needs: finding.Config, Image: forceMisspelt},
}

// unreadKeys lists the keys that no version reads, unless an unknown image list could give them a meaning.
func (f *Facts) unreadKeys() []string {
	if unknown.In(f.Annotations[updater.KeyImageList]) {
		return nil
	}
	return f.Annotations.Unread()
}

// aliasOf returns the alias of a key that ends in the name of an image's setting.
func aliasOf(key string) (string, bool) {
	for _, name := range updater.ImageKeys {
		if alias, ok := strings.CutSuffix(key, "."+name); ok {
			return alias, true
		}
	}
	return "", false
}

func (f *Facts) aliases() []string {
	var aliases []string
	for _, image := range f.Images {
		if alias := strings.TrimSpace(image.Alias); alias != "" {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

func (f *Facts) hasSettingsUnder(alias string) bool {
	return slices.ContainsFunc(updater.ImageKeys, func(name string) bool { return f.Annotations[alias+"."+name] != "" })
}

func prefixMisspelt(f *Facts) *finding.Finding {
	for _, key := range sortedKeys(f.App.Metadata.Annotations) {
		if strings.HasPrefix(key, updater.Prefix) || !strings.Contains(key, "updater") {
			continue
		}
		domain, name, _ := strings.Cut(key, "/")
		_, aliased := aliasOf(name)
		if (aliased || slices.Contains(updater.ApplicationKeys, name)) &&
			updater.Nearest(domain, []string{updater.Prefix, "argocd-image-updater"}) != "" {
			problem := findingAt("", "The updater reads only keys that start with %q, so it ignores %q. Write %q.",
				updater.Prefix, key, updater.Prefix+name)
			problem.Annotation = key
			return problem
		}
	}
	return nil
}

func keyUnknown(f *Facts, key string) *finding.Finding {
	if _, aliased := aliasOf(key); aliased {
		return nil
	}
	const ignored = "The updater does not know the annotation %q, and silently ignores it."
	if slices.Contains(updater.ImageKeys, key) {
		return findingAt("", ignored+" That setting exists only under an image's alias: write %q.",
			key, append(f.aliases(), "<alias>")[0]+"."+key)
	}
	known := slices.Clone(updater.ApplicationKeys)
	for _, alias := range f.aliases() {
		if name, ok := strings.CutPrefix(key, alias+"."); ok {
			if slices.Contains(updater.ApplicationKeys, name) {
				return findingAt("", ignored+" That setting exists only for the whole Application: write %q.",
					key, name)
			}
			if nearest := updater.Nearest(name, updater.ImageKeys); nearest != "" {
				return findingAt("", ignored+" Did you mean %q?", key, alias+"."+nearest)
			}
			known = nil
		}
	}
	if strings.Contains(key, "constraint") || strings.Contains(key, "version") || strings.Contains(key, "semver") {
		return findingAt("", ignored+" A range of versions goes after the image's name in the image list, "+
			`as in "app=ghcr.io/acme/api:~1.4", or in constraint.`, key)
	}
	if hint := updater.DidYouMean(key, known); hint != "" {
		return findingAt("", ignored+"%s", key, hint)
	}
	return findingAt("", ignored+" Remove it, or use the image_updater block, which has only settings that exist.", key)
}

func aliasUnknown(f *Facts, key string) *finding.Finding {
	alias, ok := aliasOf(key)
	if !ok || !f.hasImages() || strings.Contains(f.Annotations[updater.KeyImageList], "\n"+alias+"=") {
		return nil
	}
	keys := slices.DeleteFunc(f.unreadKeys(), func(other string) bool {
		a, _ := aliasOf(other)
		return a != alias
	})
	if keys[0] != key {
		return nil // The finding at the alias's first key names all of them.
	}
	// An image that has no key of its own is probably the one that was meant.
	var bare []string
	for _, image := range f.Images {
		if !f.hasSettingsUnder(image.Alias) {
			bare = append(bare, image.label())
		}
	}
	const unread = "No image in the list has the alias %q, so the updater never reads %s. "
	aliases := f.aliases()
	switch {
	case len(aliases) == 0:
		return findingAt("", unread+"Give the image that alias: %q.",
			alias, finding.Enumerate(keys), alias+"="+f.Images[0].Identifier)
	case updater.Nearest(alias, aliases) != "":
		return findingAt("", unread+"Did you mean %q?", alias, finding.Enumerate(keys), updater.Nearest(alias, aliases))
	case len(bare) > 0:
		return findingAt("", unread+"The list has %s, with no settings. "+
			"Use the same alias in the list and in these keys.", alias, finding.Enumerate(keys), finding.Enumerate(bare))
	default:
		return findingAt("", unread+"The list has %s. Add the image, or remove its keys.",
			alias, finding.Enumerate(keys), finding.Enumerate(aliases)).WithSeverity(finding.Warning)
	}
}

// keyFor returns the key under which 0.x looks for a setting of an image.
func keyFor(image *Image, name string) string {
	return strings.ReplaceAll(image.Alias, "/", "_") + "." + name
}

func tagMatchDropped(f *Facts, image *Image) *finding.Finding {
	key := keyFor(image, updater.KeyTagMatch)
	if f.Annotations[key] == "" || image.AllowTags != "" || !f.Version.AtLeast(1, 0, 0) {
		return nil
	}
	problem := findingAt("allow_tags", "Updater %s no longer reads %q, so it allows every tag. Rename it to %q.",
		f.Version, key, keyFor(image, updater.KeyAllowTags))
	problem.Annotation = updater.Prefix + key
	return problem.WithSeverity(finding.Error)
}

func aliasWithSlash(f *Facts, image *Image) *finding.Finding {
	if !strings.Contains(image.Alias, "/") || !f.Version.AtLeast(1, 0, 0) ||
		!f.hasSettingsUnder(strings.ReplaceAll(image.Alias, "/", "_")) {
		return nil
	}
	return findingAt("alias", `Updater %s no longer turns the "/" of the alias %q into "_", so it finds none of this `+
		"image's settings. Write the alias as %q.", f.Version, image.Alias, strings.ReplaceAll(image.Alias, "/", "_"))
}

func listMissing(f *Facts) *finding.Finding {
	keys := sortedKeys(f.Annotations)
	// A key that is close to the list's is the list itself, or a misspelling that has its own finding.
	if len(keys) == 0 || len(f.App.Selections) > 0 || updater.Nearest(updater.KeyImageList, keys) != "" {
		return nil
	}
	problem := findingAt("", "There is no image list, so the updater skips the Application and never reads %s. "+
		"Add the images, or remove these annotations.", finding.Enumerate(keys))
	problem.Annotation = updater.Prefix + keys[0]
	return problem.WithSeverity(finding.Warning)
}

var affirmative = regexp.MustCompile(`^(?i:true|t|1|yes|y|on)$`)

func forceMisspelt(f *Facts, image *Image) *finding.Finding {
	key := keyFor(image, updater.KeyForceUpdate)
	if _, set := f.Annotations[key]; !set {
		key = updater.KeyForceUpdate
	}
	value := f.Annotations[key]
	_, err := strconv.ParseBool(strings.TrimSpace(value))
	// 1.x takes whatever ParseBool does, and its reader reports the rest.
	mayBeAccepted := f.Version.AtLeast(1, 0, 0) || !f.Version.Known() && err == nil
	if value == "true" || !affirmative.MatchString(strings.TrimSpace(value)) || mayBeAccepted {
		return nil
	}
	problem := findingAt("force_update", "%s is %q, which this updater reads as false. "+
		`It therefore skips the image whenever no Pod runs it. Write "true".`, key, value)
	problem.Annotation = updater.Prefix + key
	return problem
}
