package updater

import (
	"path"
	"slices"
	"strings"
)

// Sources describe an Application's sources, as far as the updater's choice among them goes.
type Sources struct {
	// Blocks holds, for each source, the tool whose object it has, or "".
	Blocks []Tool
	// Types holds, for each source, its type in the Application's status, in lower case.
	// It is empty before Argo CD has looked.
	Types []Tool
	// Hydrated is set if the one source is a hydrator's dry source.
	Hydrated bool
}

// Tool returns the tool that the updater takes the Application for, or "" if it finds none.
// An unknown version acts as the newest.
func (s Sources) Tool(v Version, back RawWriteBack) Tool {
	target := back.Declared()
	file := path.Base(strings.TrimPrefix(back.Target, TargetHelmValues+":"))
	isYAML := strings.HasSuffix(file, ".yaml") || strings.HasSuffix(file, ".yml")
	isValues := target.Target == TargetHelmValues && target.Path == "" ||
		isYAML && !strings.HasPrefix(file, ".argocd-source-")
	old := v.Before(1, 0, 0)
	switch {
	case target.Target == TargetKustomization && (old || back.InGit() && !v.Before(1, 0, 1)):
		return Kustomize
	case target.Target == TargetHelmValues && old && v.AtLeast(0, 18, 0),
		isValues && back.InGit() && !v.Before(1, 1, 0):
		return Helm
	case s.Hydrated && s.Blocks[0] != "" && !v.Before(1, 3, 0):
		return s.Blocks[0]
	}
	if i := slices.IndexFunc(s.Types, func(t Tool) bool { return slices.Contains(Tools, t) }); i >= 0 {
		return s.Types[i]
	}
	return ""
}

// Choose returns the index of the one source that receives all images. An unknown version acts as the newest.
func (s Sources) Choose(v Version, tool Tool) int {
	ofTool := slices.Index(s.Blocks, tool)
	ofEither := slices.IndexFunc(s.Blocks, func(t Tool) bool { return t == Helm || t == Kustomize })
	var tries []int
	switch {
	case tool == "":
	case v.Before(0, 18, 0), v.AtLeast(1, 0, 0) && v.Before(1, 1, 0):
		tries = []int{ofEither}
	case v.Before(1, 0, 0):
		tries = []int{ofTool}
	case v.Before(1, 3, 0):
		tries = []int{ofTool, ofEither}
	default:
		ofType := -1
		if len(s.Types) == len(s.Blocks) {
			ofType = slices.Index(s.Types, tool)
		}
		tries = []int{ofTool, ofType, slices.IndexFunc(s.Blocks, func(t Tool) bool { return t != "" })}
	}
	for _, i := range tries {
		if i >= 0 {
			return i
		}
	}
	return 0
}
