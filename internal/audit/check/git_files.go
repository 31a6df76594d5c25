package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// sourceFiles are what Argo CD renders one source from.
type sourceFiles struct {
	index int
	// tree is nil for a chart from a Helm repository.
	tree gitfiles.Tree
	// overrides are the override files that Argo CD reads, and merged is the source with them laid over it.
	overrides []gitfiles.Override
	merged    mergedSource
	// valuesFiles start with the chart's own, and each beats those before it. One that was not read has nil Values.
	valuesFiles []gitfiles.ValuesFile
}

// A mergedSource is a source as its override files leave it.
type mergedSource struct {
	raw  object.Object
	view application.Source
}

// entryLists names the list in each tool's block to which the updater writes.
var entryLists = map[updater.Tool]string{updater.Helm: "parameters", updater.Kustomize: "images", updater.Plugin: "env"}

func (f *Facts) hasSourceFiles() bool { return f.files() != nil }

// readSourceFiles returns nil if it is not certain which source deploys the images, or if that was not read.
func (f *Facts) readSourceFiles() (*sourceFiles, error) {
	index := f.deployingSource()
	if index < 0 || f.lacksFiles(index) {
		return nil, nil
	}
	s := &sourceFiles{index: index, tree: f.Git.tree(index)}
	var err error
	s.overrides, s.merged, err = f.overridesOf(index, s.tree, f.App.rawSource(index))
	if err == nil && f.Tool == updater.Helm {
		err = f.readValuesFiles(s)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// overridesOf lays the override files that Argo CD reads for a source over that source.
func (f *Facts) overridesOf(index int, tree gitfiles.Tree, source object.Object) ([]gitfiles.Override, mergedSource, error) {
	dir := f.App.Sources()[index].Path
	return readOverrides(tree, source,
		gitfiles.Join(dir, gitfiles.SharedOverrideFile), gitfiles.Join(dir, gitfiles.OverrideFile(f.Ref, f.argoCDNamespace())))
}

// deployingSource returns the index of the source that deploys the images, or -1 if several may.
func (f *Facts) deployingSource() int {
	types := f.App.sourceTypes()
	first := slices.Index(types, f.Tool)
	switch {
	case f.Tool == "" || first < 0:
		return -1
	// The spec's list and the override file belong to the source that the updater picks.
	case f.WriteBack.InSpec() || writesOverrideFile(f.WriteBack):
		return f.Source
	// A values file or a kustomization may serve any source.
	case f.App.hasSeveral(f.Tool) || slices.Contains(types, ""):
		return -1
	}
	return first
}

// hasSeveral reports whether more than one source has a type.
func (a *Application) hasSeveral(tool updater.Tool) bool {
	types := a.sourceTypes()
	first := slices.Index(types, tool)
	return slices.Contains(types[first+1:], tool)
}

// readOverrides lays those of the named override files that exist over a source, which may be nil.
func readOverrides(tree gitfiles.Tree, source object.Object, names ...string) ([]gitfiles.Override, mergedSource, error) {
	overrides, err := tree.Overrides(names...)
	if err != nil {
		return nil, mergedSource{}, err
	}
	merged := mergedSource{raw: object.Object{}}
	maps.Copy(merged.raw, source)
	for _, override := range overrides {
		if merged.raw, err = override.Apply(merged.raw); err != nil {
			return nil, mergedSource{}, err
		}
	}
	if merged.view, err = object.As[application.Source](merged.raw); err != nil {
		return nil, mergedSource{}, fmt.Errorf("a field of %s has the wrong type", strings.Join(names, " or "))
	}
	return overrides, merged, nil
}

func (f *Facts) readValuesFiles(s *sourceFiles) error {
	var err error
	for _, name := range append([]string{"values.yaml"}, s.merged.raw.Child("helm").GetStrings("valueFiles")...) {
		tree, path := s.tree, gitfiles.Join(s.merged.view.Path, name)
		if index, rest := f.App.referencedSource(name); index >= 0 {
			tree, path, name = f.Git.tree(index), gitfiles.Join("", rest), rest
		}
		var file gitfiles.ValuesFile
		// A URL, a pattern or a variable names a file that only Argo CD can find.
		if tree != nil && !strings.ContainsAny(name, ":*?[$") {
			if file, err = tree.ValuesFile(path); err != nil {
				return err
			}
		}
		s.valuesFiles = append(s.valuesFiles, file)
	}
	return nil
}

// referencedSource resolves a values file such as "$values/prod.yaml". The index is -1 if it names no source.
func (a *Application) referencedSource(valuesFile string) (index int, path string) {
	ref, path, _ := strings.Cut(valuesFile, "/")
	hasRef := func(s application.Source) bool { return s.Ref != "" && "$"+s.Ref == ref }
	return slices.IndexFunc(a.Sources(), hasRef), path
}

// overriding returns the path of the last override file that sets a field of a tool's block, or "".
func (s *sourceFiles) overriding(tool updater.Tool, field string) string {
	for _, override := range slices.Backward(s.overrides) {
		if override.Sets(string(tool), field) {
			return override.Path
		}
	}
	return ""
}

// listOverride returns the path of the override file that replaces the list to which the updater writes, or "".
func (f *Facts) listOverride() string {
	if f.files() == nil {
		return ""
	}
	return f.files().overriding(f.Tool, entryLists[f.Tool])
}
