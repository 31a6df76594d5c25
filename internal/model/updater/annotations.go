package updater

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Prefix starts the key of every annotation that the updater reads.
const Prefix = "argocd-image-updater.argoproj.io/"

// The names of the annotations. Each follows Prefix, and an image's own setting also follows "<alias>.".
const (
	KeyImageList     = "image-list"
	KeyStrategy      = "update-strategy"
	KeyAllowTags     = "allow-tags"
	KeyTagMatch      = "tag-match"
	KeyIgnoreTags    = "ignore-tags"
	KeyForceUpdate   = "force-update"
	KeyPullSecret    = "pull-secret"
	KeyPlatforms     = "platforms"
	KeyHelmName      = "helm.image-name"
	KeyHelmTag       = "helm.image-tag"
	KeyHelmSpec      = "helm.image-spec"
	KeyKustomizeName = "kustomize.image-name"
	KeyMethod        = "write-back-method"
	KeyTarget        = "write-back-target"
	KeyBranch        = "git-branch"
	KeyRepository    = "git-repository"
)

// ApplicationKeys are the names that some version reads for the whole Application, and ImageKeys those under an alias.
var (
	ApplicationKeys = []string{
		KeyImageList, KeyStrategy, KeyAllowTags, KeyIgnoreTags, KeyForceUpdate, KeyPullSecret,
		KeyMethod, KeyTarget, KeyBranch, KeyRepository,
	}
	ImageKeys = []string{
		KeyStrategy, KeyAllowTags, KeyTagMatch, KeyIgnoreTags, KeyForceUpdate, KeyPullSecret, KeyPlatforms,
		KeyHelmName, KeyHelmTag, KeyHelmSpec, KeyKustomizeName,
	}
)

// Annotations are the updater's annotations of one Application, keyed without Prefix.
type Annotations map[string]string

// SplitAnnotations separates the updater's annotations from the rest.
func SplitAnnotations(all map[string]string) (own Annotations, rest map[string]string) {
	own, rest = Annotations{}, map[string]string{}
	for key, value := range all {
		if name, ok := strings.CutPrefix(key, Prefix); ok {
			own[name] = value
		} else {
			rest[key] = value
		}
	}
	return own, rest
}

// Join is the inverse of SplitAnnotations.
func (a Annotations) Join(rest map[string]string) map[string]string {
	all := make(map[string]string, len(a)+len(rest))
	maps.Copy(all, rest)
	for name, value := range a {
		all[Prefix+name] = value
	}
	return all
}

// Annotations renders the wiring. A wiring with no image has no annotations.
func (w Config) Annotations() Annotations {
	a := Annotations{}
	if len(w.Images) == 0 {
		return a
	}
	a.setSettings("", w.Written())
	entries := make([]listEntry, len(w.Images))
	for n, image := range w.Images {
		image = image.Written(w.Settings)
		entries[n] = listEntry{text: image.Identifier(), paused: w.Paused || image.Paused}
		if image.Alias == "" {
			continue
		}
		entries[n].text = image.Alias + "=" + entries[n].text
		scope := image.Alias + "."
		a.setSettings(scope, image.Settings)
		a.set(scope+KeyPlatforms, strings.Join(image.Platforms, ","))
		helm := Deref(image.Helm)
		a.set(scope+KeyHelmName, helm.Name)
		a.set(scope+KeyHelmTag, helm.Tag)
		a.set(scope+KeyHelmSpec, helm.Spec)
		a.set(scope+KeyKustomizeName, Deref(image.Kustomize).Name)
	}
	a.setImageList(entries)

	back := Deref(w.WriteBack).Written()
	a.set(KeyMethod, back.Method)
	a.set(KeyRepository, back.Repository)
	a.set(KeyBranch, back.Branch)
	a.set(KeyTarget, back.Target)
	return a
}

func (a Annotations) set(key, value string) {
	if value != "" {
		a[key] = value
	}
}

func (a Annotations) setSettings(scope string, s Settings) {
	a.set(scope+KeyStrategy, s.Strategy)
	a.set(scope+KeyAllowTags, s.AllowTags)
	a.set(scope+KeyPullSecret, s.PullSecret)
	if s.IgnoreTags != nil {
		// An empty value is written too, since it clears the Application's list in every version.
		a[scope+KeyIgnoreTags] = strings.Join(s.IgnoreTags, ",")
	}
	if s.ForceUpdate != nil {
		a[scope+KeyForceUpdate] = strconv.FormatBool(*s.ForceUpdate)
	}
}

// Unread lists, sorted, the keys that no version of the updater looks at, and that are no part of a pause.
func (a Annotations) Unread() []string {
	read := map[string]bool{KeyPausedList: true, placeholderForceKey: true}
	for _, key := range ApplicationKeys {
		read[key] = true
	}
	for _, entry := range a.imageList() {
		if alias, _, ok := strings.Cut(entry.text, "="); ok {
			for _, key := range ImageKeys {
				read[strings.ReplaceAll(strings.TrimSpace(alias), "/", "_")+"."+key] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(key string) bool { return read[key] })
}

// splitList splits at commas. It never returns nil.
func splitList(value string) []string { return trimEach(strings.Split(value, ",")) }
