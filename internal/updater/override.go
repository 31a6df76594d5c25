package updater

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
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
type Entry struct{ Name, Value string }

// ParseKustomizeImage reads an element of kustomize.images: "name:tag" or "name=other:tag".
func ParseKustomizeImage(text string) Entry {
	if name, value, ok := strings.Cut(text, "="); ok {
		return Entry{name, value}
	}
	name, _, _ := strings.Cut(text, "@")
	name, _ = splitTag(name)
	return Entry{name, text}
}

// KustomizeImage is the inverse of ParseKustomizeImage.
func (e Entry) KustomizeImage() string {
	if ParseKustomizeImage(e.Value).Name == e.Name {
		return e.Value
	}
	return e.Name + "=" + e.Value
}

// Target returns the image's target for a tool, which is zero if it names none.
func (t Tracked) Target(tool Tool) Target {
	return map[Tool]Target{Helm: t.Helm, Kustomize: t.Kustomize, Plugin: t.Plugin}[tool]
}

// Writes returns the entries that argocd write-back sets to deploy a tag.
func (t Tracked) Writes(tool Tool, tag string) []Entry {
	target, whole := t.Target(tool), t.Name()+":"+tag
	switch {
	case tool == Kustomize:
		return []Entry{{cmp.Or(target.Name, t.Name()), whole}}
	case target.Spec != "":
		return []Entry{{target.Spec, whole}}
	case tool == Helm:
		// Both are written even if only one is configured.
		target.Name, target.Tag = cmp.Or(target.Name, "image.name"), cmp.Or(target.Tag, "image.tag")
	}
	return slices.DeleteFunc([]Entry{{target.Name, t.Name()}, {target.Tag, tag}}, func(e Entry) bool { return e.Name == "" })
}

// Overwrites reports whether argocd write-back of this image replaces the entry.
func (t Tracked) Overwrites(tool Tool, entry Entry) bool {
	if slices.ContainsFunc(t.Writes(tool, ""), func(e Entry) bool { return e.Name == entry.Name }) {
		return true
	}
	// Kustomize entries are matched by repository path too, whatever their registry.
	return tool == Kustomize && ParseReference(entry.Value).Repository == t.Repository
}

// SharedParameter returns a Helm parameter that both images would set, to values that may differ.
func (t Tracked) SharedParameter(other Tracked) (string, bool) {
	if unknown.In(t.Identifier, other.Identifier) || t.Identifier == other.Identifier {
		return "", false
	}
	for _, mine := range t.Writes(Helm, "one") {
		for _, theirs := range other.Writes(Helm, "another") {
			// A chart that is given only tag parameters never reads the default name parameter.
			unread := t.Helm.Name+other.Helm.Name == "" && mine.Value == t.Name() && (t.Helm.Tag != other.Helm.Tag || unknown.In(t.Helm.Tag))
			if mine.Name == theirs.Name && mine.Value != theirs.Value && !unread && !unknown.In(mine.Name) {
				return mine.Name, true
			}
		}
	}
	return "", false
}
