package updater

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// A Tool is a kind of source whose images the updater can set. Its value is its key in a source.
type Tool string

// The tools.
const (
	Helm      Tool = "helm"
	Kustomize Tool = "kustomize"
	Plugin    Tool = "plugin"
)

// Directory is the type of a source that no tool renders. The updater cannot change such a source.
const Directory Tool = "directory"

// Tools lists the tools whose sources the updater can change.
var Tools = []Tool{Helm, Kustomize, Plugin}

// An Entry is a Helm parameter, a Kustomize image or a plugin variable.
// For Kustomize, Name is the image's name in the manifests and Value its replacement.
type Entry struct {
	Name, Value string
	// RepeatsName is set if a Kustomize image has the form "image=image:tag". Kustomize reads that like "image:tag",
	// but the updater does not: it takes the name in front to mean that the entry is not another alias's.
	RepeatsName bool
}

// ParseKustomizeImage reads an element of kustomize.images: "name:tag" or "name=other:tag".
func ParseKustomizeImage(image string) Entry {
	name, value, named := strings.Cut(image, "=")
	if !named {
		return Entry{Name: nameIn(image), Value: image}
	}
	return Entry{Name: name, Value: value, RepeatsName: name == nameIn(value)}
}

func nameIn(image string) string {
	name, _, _ := SplitImage(image)
	return name
}

// HasOwnName reports whether a Kustomize image has the form "name=image".
func (e Entry) HasOwnName() bool { return e.RepeatsName || e.Name != nameIn(e.Value) }

// Equivalent reports whether two entries render the same, however each is spelled.
func (e Entry) Equivalent(other Entry) bool { return e.Name == other.Name && e.Value == other.Value }

// KustomizeImage is the inverse of ParseKustomizeImage.
func (e Entry) KustomizeImage() string {
	if e.HasOwnName() {
		return e.Name + "=" + e.Value
	}
	return e.Value
}

// Target returns the image's target for a tool, which is zero if it names none.
func (t Tracked) Target(tool Tool) Target {
	switch tool {
	case Helm:
		return t.Helm
	case Kustomize:
		return t.Kustomize
	case Plugin:
		return t.Plugin
	}
	return Target{}
}

// Writes returns the entries that argocd write-back sets to deploy a tag.
func (t Tracked) Writes(tool Tool, tag string) []Entry {
	target, whole := t.Target(tool), t.Name()+":"+tag
	switch {
	case tool == Kustomize:
		return []Entry{{Name: t.KustomizeName(), Value: whole, RepeatsName: t.Kustomize.Name == t.Name()}}
	case target.Spec != "":
		return []Entry{{Name: target.Spec, Value: whole}}
	case tool == Helm:
		// Both are written even if only one is configured.
		target = t.HelmParameters()
	}
	entries := []Entry{{Name: target.Name, Value: t.Name()}, {Name: target.Tag, Value: tag}}
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Name == "" })
}

// KustomizeName returns the name of the image's Kustomize entry.
func (t Tracked) KustomizeName() string { return cmp.Or(t.Kustomize.Name, t.Name()) }

// Owns reports whether an entry deploys this image. That is one which it writes, or a Kustomize entry of its repository
// path that is meant for no other name in the manifests.
func (t Tracked) Owns(tool Tool, entry Entry) bool {
	if slices.ContainsFunc(t.Writes(tool, ""), func(e Entry) bool { return e.Name == entry.Name }) {
		return true
	}
	forAnotherName := t.Kustomize.Name != "" && (entry.HasOwnName() || entry.Name != t.Name()) || slices.Contains(t.Siblings, entry.Name)
	return t.sharesPathWith(tool, entry) && !forAnotherName
}

// Overwrites reports whether argocd write-back of this image replaces the entry. An unknown version acts as the newest.
// The updater tells the Kustomize entries of one path apart only from 1.3, and only if both have the form "name=image".
func (t Tracked) Overwrites(tool Tool, entry Entry, v Version) bool {
	return t.Owns(tool, entry) || t.sharesPathWith(tool, entry) && (t.Kustomize.Name == "" || !entry.HasOwnName() || v.Before(1, 3, 0))
}

// RetaggedBy reports whether a Kustomize entry that no other alias writes replaces the tag which this image's entry sets.
// Kustomize applies the entries in the order of their names, each to the result of the one before.
func (t Tracked) RetaggedBy(tool Tool, entry Entry) bool {
	appliedLater := entry.Name == t.Name() && entry.Name > t.KustomizeName()
	_, tag, digest := SplitImage(entry.Value)
	// The tag "*" sets none: Kustomize keeps the tag that the kustomization has.
	setsVersion := tag != "" && tag != "*" || digest != ""
	return appliedLater && setsVersion && t.sharesPathWith(tool, entry) && !slices.Contains(t.Siblings, entry.Name)
}

// sharesPathWith reports whether a Kustomize entry has the image's repository path, under any registry.
func (t Tracked) sharesPathWith(tool Tool, entry Entry) bool {
	return tool == Kustomize && ParseReference(entry.Value).Repository == t.Repository
}

// HelmParameters returns the Helm parameters that take the image, with the updater's defaults filled in.
// If Spec is set, the updater writes only that one.
func (t Tracked) HelmParameters() Target {
	if t.Helm.Spec != "" {
		return Target{Spec: t.Helm.Spec}
	}
	return Target{Name: cmp.Or(t.Helm.Name, "image.name"), Tag: cmp.Or(t.Helm.Tag, "image.tag")}
}

// SharesOnlyTag reports whether two images have one Helm parameter for their tags, but none for their names.
// A chart whose images are built together may do that on purpose.
func (t Tracked) SharesOnlyTag(other Tracked) bool {
	mine, theirs := t.HelmParameters(), other.HelmParameters()
	if mine.Tag == "" || mine.Tag != theirs.Tag || t.Identifier == other.Identifier {
		return false
	}
	// A chart that is given only tag parameters never reads the default name parameter.
	onlyTagsNamed := t.Helm == Target{Tag: mine.Tag} && other.Helm == t.Helm && t.Name() != other.Name()
	return mine.Name != theirs.Name || onlyTagsNamed
}

// SharedParameter returns a Helm parameter that both images would set, to values that may differ.
// It leaves out the case of SharesOnlyTag.
func (t Tracked) SharedParameter(other Tracked) (string, bool) {
	if unknown.In(t.Identifier, other.Identifier) || t.Identifier == other.Identifier || t.SharesOnlyTag(other) {
		return "", false
	}
	// A chart that is given only tag parameters never reads the default name parameter.
	nameUnread := t.Helm.Name+other.Helm.Name == "" && (t.Helm.Tag != other.Helm.Tag || unknown.In(t.Helm.Tag))
	for _, mine := range t.Writes(Helm, "one") {
		if unknown.In(mine.Name) || nameUnread && mine.Value == t.Name() {
			continue
		}
		for _, theirs := range other.Writes(Helm, "another") {
			if mine.Name == theirs.Name && mine.Value != theirs.Value {
				return mine.Name, true
			}
		}
	}
	return "", false
}

// A KustomizeClash is why the Kustomize entry of one image replaces that of another.
type KustomizeClash int

// The clashes. SameHostBeforePort and NamePrefix come from Argo CD's KustomizeImage.Match, and the others are the updater's own.
const (
	NoClash KustomizeClash = iota
	// SameEntryName means that both entries replace the same image of the manifests.
	SameEntryName
	// SameRepositoryPath means that the updater matches the entries by their path, whatever the registry.
	SameRepositoryPath
	// SameHostBeforePort means that the entries are compared only up to the colon of the registry's port.
	SameHostBeforePort
	// NamePrefix means that this image's name is the start of the other's, which counts as a match before 0.18.
	NamePrefix
	// SameImageInOverrideFile means that git write-back matches an override file's entries by their image alone.
	SameImageInOverrideFile
)

// KustomizeClash says why writing this image replaces the Kustomize entry that an earlier image has just been given.
// An unknown version acts as the newest.
func (t Tracked) KustomizeClash(earlier Tracked, v Version, inOverrideFile bool) KustomizeClash {
	name, earlierName := t.KustomizeName(), earlier.KustomizeName()
	bothNamed := t.Kustomize.Name != "" && earlier.Kustomize.Name != ""
	host, _, hasPort := strings.Cut(name, ":")
	switch {
	case name == earlierName:
		return SameEntryName
	case t.Repository == earlier.Repository && (!bothNamed || v.Before(1, 3, 0)):
		return SameRepositoryPath
	case inOverrideFile && t.SameInOverrideFile(earlier.Reference, v):
		return SameImageInOverrideFile
	case hasPort && t.Kustomize.Name == "" && strings.HasPrefix(earlierName, host+":"):
		return SameHostBeforePort
	case v.Before(0, 18, 0) && strings.HasPrefix(earlierName, name):
		return NamePrefix
	}
	return NoClash
}
