package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A write is the updater's write of one version, with what a fix would change beside it. The zero write changes nothing.
type write struct {
	image   updater.Tracked
	version string
	// kustomization replaces the directory of the kustomization that git write-back edits, unless it is nil.
	kustomization *string

	// values are Helm values that beat all others, and removed is a Helm parameter that is taken out of the source.
	values  []updater.Entry
	removed string
	// The rest is as in rendering.Input.
	copyDefaults, skipSchema bool
	findValuesOf             string
}

// errNotWritable means that the updater could not edit its file, which other rules explain.
var errNotWritable = errors.New("the updater cannot edit the file")

// trialSources returns the indexes of the sources that the updater's write may reach.
func (f *Facts) trialSources() []int {
	if !f.hasSource() || !f.GitKnown() || f.Tool != updater.Helm && f.Tool != updater.Kustomize {
		return nil
	}
	// Without the branch that it commits to, the updater writes nothing, and another finding says why.
	if f.WriteBack.InGit() && f.Git == nil {
		return nil
	}
	var indexes []int
	for i, tool := range f.App.sourceTypes() {
		// The spec's list belongs to the source that the updater picks.
		reached := i == f.Source || f.sharesOverrideFile(i) || f.writesValuesFile() || f.writesKustomization()
		if tool == f.Tool && reached {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// sharesOverrideFile reports whether a source reads the override file that the updater commits.
// Argo CD applies that file to every source of the Application that has its directory.
func (f *Facts) sharesOverrideFile(index int) bool {
	source, picked := f.App.Sources()[index], f.source()
	return writesOverrideFile(f.WriteBack) && f.readsTarget(index) && source.TargetRevision == picked.TargetRevision &&
		gitfiles.Join(source.Path, "") == gitfiles.Join(picked.Path, "")
}

// renderWith renders the sources that a write may reach, as one.
func (f *Facts) renderWith(render Renderer, w write) (rendering.Output, error) {
	inputs, err := f.renderInputs(w)
	indexes := f.trialSources()
	var all rendering.Output
	for i, input := range inputs {
		output, err := render(input)
		if err != nil || output.Failure != "" {
			return output, err
		}
		for _, container := range output.Containers {
			container.Source, container.ID = indexes[i], fmt.Sprint(i, " ", container.ID)
			all.Containers = append(all.Containers, container)
		}
		all.Objections = append(all.Objections, output.Objections...)
		all.Kustomizations = append(all.Kustomizations, output.Kustomizations...)
		all.MarkerElsewhere = all.MarkerElsewhere || output.MarkerElsewhere
		all.Values.Add(output.Values)
	}
	return all, err
}

// renderAsItIs renders any one source. The output is empty if that is no chart or kustomization, or was not read.
func (f *Facts) renderAsItIs(render Renderer, index int) (rendering.Output, error) {
	tool := f.App.sourceTypes()[index]
	if tool != updater.Helm && tool != updater.Kustomize || !f.isRead(index) {
		return rendering.Output{}, nil
	}
	input, err := f.renderInput(index, f.trees(), write{})
	if err != nil {
		return rendering.Output{}, err
	}
	return render(input)
}

// isRead reports whether a source is known, with its files if those are in git.
func (f *Facts) isRead(index int) bool {
	return !f.lacksFiles(index) && !unknown.In(fmt.Sprint(f.App.rawSource(index)))
}

// trees returns the files of each source, or nil for one that has none in git.
func (f *Facts) trees() []gitfiles.Tree {
	trees := make([]gitfiles.Tree, len(f.App.Sources()))
	for i := range trees {
		trees[i] = f.Git.tree(i)
	}
	return trees
}

// renderInputs returns nil while a source is not known, or was not read.
func (f *Facts) renderInputs(w write) ([]rendering.Input, error) {
	indexes := f.trialSources()
	if indexes == nil || unknown.In(f.Ref.String(), f.Ref.Project) {
		return nil, nil
	}
	trees := f.trees()
	for i, source := range f.App.Sources() {
		needed := slices.Contains(indexes, i) || source.Ref != ""
		if needed && !f.isRead(i) {
			return nil, nil
		}
		if w.version == "" || !f.WriteBack.InGit() || trees[i] == nil || !f.readsTarget(i) {
			continue
		}
		// The commit is made on the source's own branch, as if any pull request had been merged.
		var err error
		if trees[i], err = f.commitOf(w, trees[i]); err != nil {
			return nil, errNotWritable
		}
	}
	inputs := make([]rendering.Input, len(indexes))
	for i, index := range indexes {
		var err error
		if inputs[i], err = f.renderInput(index, trees, w); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// specEntries returns the list of the source that the updater picks, as it is once the updater has set a version in it.
func (f *Facts) specEntries(w write) []updater.Entry {
	kept := slices.DeleteFunc(slices.Clone(entriesOf(f.source(), f.Tool)), func(entry updater.Entry) bool {
		return w.image.Overwrites(f.Tool, entry, f.Version) || f.isOutdatedByCommit(entry)
	})
	return append(kept, f.entriesWritten(w)...)
}

// isOutdatedByCommit reports whether an entry of the spec belongs to an image whose tag the updater has committed.
// With one image the updater also writes the others, with the tags that run, so such an entry is never copied to git.
func (f *Facts) isOutdatedByCommit(entry updater.Entry) bool {
	if f.Git == nil || f.Git.target == nil {
		return false
	}
	return slices.ContainsFunc(f.Images, func(image Image) bool {
		if image.Paused || !image.Overwrites(f.Tool, entry, f.Version) {
			return false
		}
		committed, _ := f.committedVersion(image.Tracked) // A file that cannot be read fails the write.
		return committed != ""
	})
}

func (f *Facts) entriesWritten(w write) []updater.Entry {
	// A pruned tag may come with no name.
	return slices.DeleteFunc(w.image.Writes(f.Tool, w.version), func(entry updater.Entry) bool { return entry.Value == "" })
}

// commitOf returns a tree with the updater's edit of the file that git write-back commits to.
func (f *Facts) commitOf(w write, tree gitfiles.Tree) (gitfiles.Tree, error) {
	name, edit := f.overrideFile(), func(text string) (string, error) {
		// Before 1.3, and for Kustomize, the updater copies all of the spec's list into the file.
		if f.Tool == updater.Helm && !f.Version.Before(1, 3, 0) {
			return gitfiles.WriteOverrides(text, f.Tool, f.entriesWritten(w))
		}
		return gitfiles.WriteOverrides(text, f.Tool, f.specEntries(w))
	}
	switch {
	case f.writesValuesFile():
		name, edit = f.targetPath(), func(text string) (string, error) { return gitfiles.WriteValues(text, w.image, w.version) }
	case f.writesKustomization():
		kustomization, err := tree.Kustomization(*cmp.Or(w.kustomization, new(f.targetPath())))
		if err != nil {
			return nil, err
		}
		name, edit = kustomization.Path, func(text string) (string, error) { return gitfiles.WriteKustomization(text, w.image, w.version) }
	}
	text, err := tree.Read(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		text, err = edit(text)
	}
	return tree.With(name, text), err
}

func (f *Facts) renderInput(index int, trees []gitfiles.Tree, w write) (rendering.Input, error) {
	raw := f.App.rawSource(index)
	if w.version != "" && f.WriteBack.InSpec() {
		raw = f.sourceAfter(w)
	}
	_, merged, err := f.overridesOf(index, trees[index], raw)
	if err != nil {
		return rendering.Input{}, err
	}
	source, err := object.As[rendering.Source](merged.raw)
	if err != nil {
		return rendering.Input{}, errors.New("a field of the source has the wrong type")
	}
	variables := f.buildVariables(index)
	source.Expand(variables)

	helm := &source.Helm
	helm.SkipSchemaValidation = helm.SkipSchemaValidation || w.skipSchema
	helm.Parameters = slices.DeleteFunc(helm.Parameters, func(p rendering.Parameter) bool { return p.Name == w.removed })
	for _, value := range w.values {
		helm.Parameters = append(helm.Parameters, rendering.Parameter{Name: value.Name, Value: value.Value, ForceString: true})
	}
	input := rendering.Input{
		Source: source, IsChart: f.App.sourceTypes()[index] == updater.Helm, Tree: trees[index],
		Release:      cmp.Or(helm.ReleaseName, f.Ref.Name),
		Namespace:    cmp.Or(helm.Namespace, variables["ARGOCD_APP_NAMESPACE"]),
		CopyDefaults: w.copyDefaults, Marker: marker, FindValuesOf: w.findValuesOf,
	}
	files := namedFiles{app: f.App, trees: trees, source: index, variables: variables}
	if input.ValueFiles, err = files.valueFiles(*helm); err != nil {
		return rendering.Input{}, err
	}
	for _, parameter := range helm.FileParameters {
		file, err := files.read(files.locate(parameter.Path))
		if err != nil {
			return rendering.Input{}, err
		}
		input.ParameterFiles = append(input.ParameterFiles, file)
	}
	return input, nil
}

// sourceAfter returns the source that the updater picks, as argocd write-back leaves it.
func (f *Facts) sourceAfter(w write) object.Object {
	source := f.App.rawSource(f.Source).Clone()
	if f.Tool == updater.Kustomize {
		source.Ensure("kustomize").SetStrings("images", kustomizeImages(f.specEntries(w)))
		return source
	}
	helm := source.Ensure("helm")
	parameters := helm.Children("parameters")
	for _, entry := range f.entriesWritten(w) {
		parameters = slices.DeleteFunc(parameters, func(p object.Object) bool { return p.GetString("name") == entry.Name })
		parameters = append(parameters, object.Object{"name": entry.Name, "value": entry.Value, "forceString": true})
	}
	helm.SetChildren("parameters", parameters)
	return source
}

func kustomizeImages(entries []updater.Entry) []string {
	images := make([]string, len(entries))
	for i, entry := range entries {
		images[i] = entry.KustomizeImage()
	}
	return images
}

func (f *Facts) buildVariables(index int) rendering.Variables {
	source := f.App.Sources()[index]
	revision, name, namespace := source.TargetRevision, f.Ref.Name, f.App.Spec.Destination.Namespace
	if f.Git.tree(index) != nil {
		revision = f.Git.commits[index].Hash
	}
	if f.Ref.Namespace != f.argoCDNamespace() {
		name = f.Ref.Namespace + "_" + name
	}
	if !unknown.IsSet(namespace) {
		namespace = "default"
	}
	return rendering.Variables{
		"ARGOCD_APP_NAME":                   name,
		"ARGOCD_APP_NAMESPACE":              namespace,
		"ARGOCD_APP_PROJECT_NAME":           f.Ref.Project,
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         fmt.Sprintf("%.7s", revision),
		"ARGOCD_APP_REVISION_SHORT_8":       fmt.Sprintf("%.8s", revision),
		"ARGOCD_APP_SOURCE_REPO_URL":        source.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            source.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": source.TargetRevision,
	}
}

// namedFiles finds the files that a Helm source names, in its own repository or in that of another source.
type namedFiles struct {
	app       *Application
	trees     []gitfiles.Tree
	source    int
	variables rendering.Variables
}

// A location is a path, or a pattern of paths, in the repository of a source.
type location struct {
	source int
	path   string
}

func (n namedFiles) locate(name string) location {
	if index, path := n.app.referencedSource(name); index >= 0 {
		return location{index, gitfiles.Join("", n.variables.Expand(path))}
	}
	return location{n.source, gitfiles.Join(n.app.Sources()[n.source].Path, n.variables.Expand(name))}
}

func (n namedFiles) read(at location) (rendering.File, error) {
	tree := n.trees[at.source]
	if tree == nil {
		return rendering.File{Path: at.path, InArchive: true}, nil
	}
	entry := tree.Follow(at.path)
	switch {
	case entry == nil:
		return rendering.File{}, fmt.Errorf("%s: %w", at.path, fs.ErrNotExist)
	case entry.Unreadable != "":
		return rendering.File{}, fmt.Errorf("%s is %s", at.path, entry.Unreadable)
	}
	return rendering.File{Path: at.path, Text: entry.Text}, nil
}

func (n namedFiles) valueFiles(helm rendering.Helm) ([]rendering.File, error) {
	var named []location
	for _, name := range helm.ValueFiles {
		if strings.Contains(name, "://") {
			return nil, errors.New("a values file is a URL, which the provider does not fetch")
		}
		named = append(named, n.locate(name))
	}
	var files []rendering.File
	for _, at := range named {
		for _, match := range n.expand(at, named) {
			file, err := n.read(match)
			if errors.Is(err, fs.ErrNotExist) && helm.IgnoreMissingValueFiles {
				continue
			}
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// expand returns the files that a pattern matches. As in Argo CD, one that is also named keeps the place of its name.
func (n namedFiles) expand(at location, named []location) []location {
	if !strings.ContainsAny(at.path, "*?[") || n.trees[at.source] == nil {
		return []location{at}
	}
	dir, _ := doublestar.SplitPattern(at.path)
	var matches []location
	for _, path := range n.trees[at.source].Under(dir) {
		match := location{at.source, path}
		if doublestar.MatchUnvalidated(at.path, path) && !slices.Contains(named, match) {
			matches = append(matches, match)
		}
	}
	return matches
}
