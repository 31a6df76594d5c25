package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// targetBase returns the index of the source from whose directory the updater resolves a relative path.
func (f *Facts) targetBase() int {
	if f.Version.Before(1, 0, 0) {
		return f.Source
	}
	// Since 1.0 that is the source that it would pick if the target did not force the tool.
	_, base := f.App.chooseSource(f.Version, updater.RawWriteBack{})
	return base
}

// targetPath returns the values file, or the kustomization's directory, that the updater edits.
// It starts at the repository's root.
func (f *Facts) targetPath() string {
	back := f.WriteBack.Declared()
	if back.Target == updater.TargetHelmValues {
		back.Path = cmp.Or(back.Path, "values.yaml")
	}
	return gitfiles.Join(f.App.Sources()[f.targetBase()].Path, back.Path)
}

// writesValuesFile reports whether the updater commits to a Helm values file.
func (f *Facts) writesValuesFile() bool {
	return f.WriteBack.InGit() && f.WriteBack.Declared().Target == updater.TargetHelmValues
}

func (f *Facts) writesKustomization() bool {
	return f.WriteBack.InGit() && f.WriteBack.Declared().Target == updater.TargetKustomization
}

// asTargetPath spells a directory as the path of a write_back block.
func asTargetPath(dir string) string { return "/" + cmp.Or(gitfiles.Join(dir, ""), ".") }

// targetNotRead goes by the spec alone. The rules after it in gitRules find more once the files have been read.
func targetNotRead(f *Facts) *finding.Finding {
	if f.Repository() == "" {
		return nil
	}
	// A plugin, or Kustomize with a chart of its own, may read any file.
	onlyHelm := true
	for i, tool := range f.App.sourceTypes() {
		onlyHelm = onlyHelm && (tool == updater.Helm || f.App.Sources()[i].IsValuesOnly())
	}
	switch {
	case writesOverrideFile(f.WriteBack):
		return overrideFileNotRead(f)
	case f.writesKustomization() && onlyHelm:
		return f.dependsOnSourceType(findingAt("write_back.target", "The updater would edit a kustomization, "+
			"but the Application is rendered by Helm, which reads none. Remove target, or write %s.", f.valuesTarget()))
	case f.writesKustomization():
		return kustomizationOfOtherSource(f)
	case onlyHelm:
		return valuesNotRead(f)
	}
	return nil
}

func overrideFileNotRead(f *Facts) *finding.Finding {
	switch {
	case !isGit(f.source()):
		return findingAt("write_back.target", "The updater would commit the file %s, "+
			"which Argo CD reads only from a source in git, and this one is a chart. "+
			"Set path to a values file that the Application reads, with %s.", f.overrideFile(), f.valuesTarget())
	case f.readsTarget(f.Source):
		return nil
	}
	problem := findingAt("write_back.repository", "The updater would commit the file %s to %s, but Argo CD looks for "+
		"it in %s. Remove repository.", f.overrideFile(), redact.URL(f.Repository()), redact.URL(f.source().RepoURL))
	// Until both have been read, one may be a mirror of the other.
	if f.Git.tree(f.Source) == nil {
		problem.Severity = finding.Warning
	}
	return problem
}

// kustomizationOfOtherSource finds the updater looking for the kustomization in the directory of a
// chart that comes first.
func kustomizationOfOtherSource(f *Facts) *finding.Finding {
	// An unknown version may be 0.x, which gets this right, unless the wiring is an ImageUpdater.
	affected := f.Version.Known() || f.usesReference()
	meansOwnDirectory := path.Clean(f.WriteBack.Declared().Path) == "."
	if !affected || !meansOwnDirectory || f.App.sourceTypes()[f.Source] != updater.Kustomize ||
		f.targetPath() == gitfiles.Join(f.source().Path, "") {
		return nil
	}
	return findingAt("write_back.path", "The updater takes the kustomization's directory from %s, and not from %s. "+
		"It would edit the one in %q, so nothing is deployed. Write path = %q.",
		f.describeSource(f.targetBase()), f.describeSource(f.Source), "/"+f.targetPath(), asTargetPath(f.source().Path))
}

func valuesNotRead(f *Facts) *finding.Finding {
	file := f.targetPath()
	var read []string
	for i := range f.App.Sources() {
		if f.mayReadValues(i, file) {
			return nil
		}
		files, _ := f.valuesFilesOf(i) // They are known, since a source with unknown files may read any.
		read = append(read, files...)
	}
	read = slices.Compact(read)
	const cause = "The updater would commit to %s, which this Application does not read, so nothing is deployed. "
	if len(read) == 0 {
		return findingAt("write_back.path", cause+"It reads no values from git: "+
			`add that repository as a source with ref = "values", and %q to value_files.`, file, "$values/"+file)
	}
	return findingAt("write_back.path", cause+"From git it reads %s. Write path = %q, or add the file to value_files.",
		file, finding.Enumerate(read), "/"+cmp.Or(updater.Nearest(file, read), read[len(read)-1]))
}

// valuesFilesOf returns the paths and patterns of the values files that a source reads from git.
// They are not known if one has a variable or a URL in it.
func (f *Facts) valuesFilesOf(index int) (files []string, known bool) {
	source := f.App.Sources()[index]
	if s := f.files(); s != nil && s.index == index {
		source = s.merged.view
	}
	if isGit(source) && !source.IsValuesOnly() {
		files = append(files, gitfiles.Join(source.Path, "values.yaml"))
	}
	for _, name := range updater.Deref(source.Helm).ValueFiles {
		if referenced, rest := f.App.referencedSource(name); referenced >= 0 {
			name = "/" + rest
		} else if !isGit(source) && !strings.Contains(name, "://") {
			continue
		}
		if strings.Contains(name, "$") || strings.Contains(name, "://") || strings.Contains(name, "**") {
			return nil, false
		}
		files = append(files, gitfiles.Join(source.Path, name))
	}
	return files, true
}

// mayReadValues reports whether a source reads a values file in git, or may do so.
func (f *Facts) mayReadValues(index int, file string) bool {
	source := f.App.Sources()[index]
	// Helm also reads the values of the charts within a chart.
	inSubchart := strings.HasPrefix(file, gitfiles.Join(source.Path, "charts")+"/") && path.Base(file) == "values.yaml"
	if inSubchart && isGit(source) && !source.IsValuesOnly() {
		return true
	}
	read, known := f.valuesFilesOf(index)
	return !known || slices.ContainsFunc(read, func(pattern string) bool {
		return pattern == file || globMatches(pattern, file)
	})
}

// skipsTargetFiles reports whether git was not read, or targetNotRead already says that the target does not matter.
func (f *Facts) skipsTargetFiles() bool { return f.Git == nil || targetNotRead(f) != nil }

func kustomizationMissing(f *Facts) *finding.Finding {
	if f.skipsTargetFiles() || !f.writesKustomization() {
		return nil
	}
	dir := f.targetPath()
	if _, err := f.Git.target.Kustomization(dir); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	fix := "Add a kustomization.yaml there."
	dirs := f.Git.target.KustomizationDirs()
	own, nearest := gitfiles.Join(f.source().Path, ""), updater.Nearest(dir, dirs)
	if slices.Contains(dirs, own) {
		fix = fmt.Sprintf("To edit the source's own, write path = %q.", asTargetPath(own))
	} else if nearest != "" {
		fix = fmt.Sprintf("Add a kustomization.yaml there, or write path = %q.", asTargetPath(nearest))
	}
	return findingAt("write_back.path", "The updater would edit the kustomization in %q of %s, but that directory has "+
		"none, and the updater does not create one. Every write fails. %s", "/"+dir, redact.URL(f.Repository()), fix)
}

func kustomizationNotEditable(f *Facts) *finding.Finding {
	if f.skipsTargetFiles() || !f.writesKustomization() {
		return nil
	}
	kustomization, err := f.Git.target.Kustomization(f.targetPath())
	if err != nil || kustomization.Documents == 1 {
		return nil
	}
	return findingAt("write_back.path", "The updater edits a kustomization only if its file holds exactly one YAML "+
		"document, and %s holds %d. Every write fails. Leave only the kustomization in that file.",
		kustomization.Path, kustomization.Documents)
}

func valuesNotEditable(f *Facts, image *Image) *finding.Finding {
	if f.skipsTargetFiles() || !f.writesValuesFile() || !image.targetsKnown() {
		return nil
	}
	// A file that does not exist yet is created.
	text, _ := f.Git.target.Read(f.targetPath())
	for _, entry := range slices.Backward(image.Writes(updater.Helm, "")) {
		if err := gitfiles.CheckSettable(text, entry.Name); err != nil {
			return findingAt("helm", "The updater cannot set %s in %s, because %s. Every write fails. "+
				"Give the file that value, or set helm { image_name, image_tag } to values that it has, "+
				"or image_spec to one that holds the whole image.", entry.Name, f.targetPath(), err)
		}
	}
	return nil
}

// targetNotIncluded fires only if none of the sources can reach the target.
func targetNotIncluded(f *Facts) *finding.Finding {
	if f.skipsTargetFiles() || writesOverrideFile(f.WriteBack) || kustomizationMissing(f) != nil {
		return nil
	}
	var inRepository bool
	for i, tool := range f.App.sourceTypes() {
		if tool == "" || tool == updater.Plugin || f.lacksFiles(i) {
			return nil
		}
		inRepository = inRepository || f.readsTarget(i)
		// Only a render shows which kustomizations a source reads, in its own repository or in another.
		if tool == updater.Kustomize && (!f.hasTrial() || !f.writesKustomization()) {
			return nil
		}
	}
	if !inRepository {
		return findingAt("write_back.repository", "The updater would commit to %s, "+
			"but no source of this Application reads that repository, so nothing is deployed. "+
			"Set repository to that of the source, or remove it.", redact.URL(f.Repository()))
	}
	if !f.writesKustomization() || !f.hasTrial() || slices.Contains(f.Trial.current.Kustomizations, f.targetPath()) {
		return nil
	}
	return findingAt("write_back.path", "The updater would edit the kustomization in %q, which the Application's own "+
		"does not include, so nothing is deployed. Write path = %q.", "/"+f.targetPath(), asTargetPath(f.source().Path))
}

// valuesOverriddenByLaterFile finds a values file that sets the image's tag after the one that the updater edits.
func valuesOverriddenByLaterFile(f *Facts, image *Image) *finding.Finding {
	if f.skipsTargetFiles() || !f.writesValuesFile() || f.files() == nil || !image.targetsKnown() {
		return nil
	}
	name, _ := tagEntry(image.Tracked, updater.Helm)
	var later string
	for _, file := range slices.Backward(f.files().valuesFiles) {
		if file.Path == f.targetPath() && later != "" {
			return findingAt("write_back.path", "The updater would commit %s to %s, but Helm reads %s afterwards, "+
				"which sets it too, so nothing is deployed. Write path = %q, or remove %[1]s from that file.",
				name, file.Path, later, "/"+later)
		}
		if file.Path == f.targetPath() {
			break
		}
		if _, sets := file.Values[name]; sets {
			later = cmp.Or(later, file.Path)
		}
	}
	return nil
}
