package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

var sourceFileRules = []Rule{
	{Code: finding.OverrideFileLeftover, Needs: finding.Git, Config: overrideFileLeftover},
	{Code: finding.KustomizeEntryCollision, Needs: finding.Git, Image: fileHasEarlierEntry},
}

// argoCDNamespace returns the namespace that Argo CD runs in.
func (f *Facts) argoCDNamespace() string {
	return cmp.Or(f.App.Status.ControllerNamespace, f.ArgoCDNamespace, f.Ref.Namespace)
}

// overrideFile returns the path, from the repository's root, of the file that git write-back writes without a target.
func (f *Facts) overrideFile() string {
	// The updater names the file by its own idea of Argo CD's namespace.
	var namespace string
	if f.Installation != nil {
		namespace = f.Installation.Namespace
		if f.Installation.Scope != nil {
			namespace = f.Installation.Scope.ArgoCDNamespace
		}
	}
	if namespace == "" || namespace == "default" {
		namespace = f.Ref.Namespace
	}
	return gitfiles.Join(f.source().Path, gitfiles.OverrideFile(f.Ref, namespace))
}

func overrideFileMisnamed(f *Facts) *finding.Finding {
	if !writesOverrideFile(f.WriteBack) || f.Installation == nil || f.Installation.Scope == nil || targetNotRead(f) != nil {
		return nil
	}
	read := gitfiles.Join(f.source().Path, gitfiles.OverrideFile(f.Ref, f.argoCDNamespace()))
	if read == f.overrideFile() {
		return nil
	}
	target := f.valuesTarget()
	if f.Tool == updater.Kustomize {
		target = `target = "kustomization"`
	}
	fix := fmt.Sprintf("Start the updater with --argocd-namespace=%s, or set", f.argoCDNamespace())
	if f.argoCDNamespace() == "default" {
		fix = "The updater cannot be told otherwise, so set"
	}
	return findingAt("write_back.target", "The updater takes %q for Argo CD's namespace, so it would commit %s, "+
		"but Argo CD reads only %s. The commits succeed, and nothing is deployed. %s %s.",
		f.Installation.Scope.ArgoCDNamespace, f.overrideFile(), read, fix, target)
}

// overrideFileLeftover finds an override file in git that hides what the updater writes elsewhere.
func overrideFileLeftover(f *Facts) *finding.Finding {
	if writesOverrideFile(f.WriteBack) {
		return nil
	}
	s := f.files()
	file := f.listOverride()
	hidden := "the list in the Application, to which the updater writes"
	if f.WriteBack.InGit() {
		file, hidden = f.fileThatSetsATag(), "the file that the updater commits to"
	}
	if file == "" {
		return nil
	}
	return findingAt("write_back.method", "The file %s in %s overrides %s: the Pods stay on their tag, "+
		"with the Application Synced and no error anywhere. %s",
		file, redact.URL(s.merged.view.RepoURL), hidden, deleteOverrideFile)
}

const deleteOverrideFile = "Put the running tag in the new place first, for instance with pin, " +
	"and then delete the file. " +
	"Otherwise the Pods go back to the manifests' tag until the updater's next cycle."

// fileThatSetsATag returns the path of an override file that decides the tag of one of the images, or "".
func (f *Facts) fileThatSetsATag() string {
	s := f.files()
	listFile := f.listOverride()
	valuesFile := cmp.Or(s.overriding(f.Tool, "valuesObject"), s.overriding(f.Tool, "values"))
	for _, image := range f.Images {
		name, _ := tagEntry(image.Tracked, f.Tool)
		if listFile != "" && slices.Contains(entryNames(entriesOf(s.merged.view, f.Tool)), name) {
			return listFile
		}
		if valuesFile != "" && inlineValues(s.merged.raw.Child("helm")).At(name) != nil {
			return valuesFile
		}
	}
	return ""
}

// fileLeftBehind guesses what overrideFileLeftover knows once the files are read.
func fileLeftBehind(f *Facts) *finding.Finding {
	staysInUse := writesOverrideFile(f.WriteBack) || unknown.In(f.WriteBack.Method, f.WriteBack.Target)
	if !f.wroteOverrideFile() || staysInUse || !f.hasSource() || !isGit(f.source()) || f.hasSourceFiles() {
		return nil
	}
	return findingAt("write_back.method", "Delete the file %s from %s. "+
		"Git write-back leaves it behind, and while it is there it overrides whatever the updater writes from now on: "+
		"the Pods stay on its tag, with the Application Synced and no error anywhere. %s",
		f.overrideFile(), redact.URL(f.source().RepoURL), deleteOverrideFile).WithSeverity(finding.Error)
}

func writesOverrideFile(back updater.RawWriteBack) bool { return back.InGit() && back.Target == "" }

// wroteOverrideFile reports whether the write-back that a change replaces committed to an override file.
func (f *Facts) wroteOverrideFile() bool { return f.Before != nil && writesOverrideFile(*f.Before) }

// ownEntries returns the entries of the chosen source that no image writes.
func (f *Facts) ownEntries(source application.Source) []updater.Entry {
	return slices.DeleteFunc(slices.Clone(entriesOf(source, f.Tool)), func(entry updater.Entry) bool {
		return slices.ContainsFunc(f.Images, func(image Image) bool {
			return image.Overwrites(f.Tool, entry, f.Version) || !image.targetsKnown()
		})
	})
}

// entryNames returns the sorted names of entries, each once.
func entryNames(entries []updater.Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// entriesNotIn returns the entries that others lack, or have with another value.
func entriesNotIn(entries, others []updater.Entry) []updater.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry updater.Entry) bool { return slices.ContainsFunc(others, entry.Equivalent) })
}

// fileMasksEntries finds entries of the spec that the list in the updater's own override file replaces.
func fileMasksEntries(f *Facts) *finding.Finding {
	if !writesOverrideFile(f.WriteBack) || !isGit(f.source()) {
		return nil
	}
	var inFile []updater.Entry
	fileExists := f.listOverride() == f.overrideFile()
	if fileExists {
		inFile = entriesOf(f.files().merged.view, f.Tool)
	}
	own := f.ownEntries(f.source())
	lost := slices.DeleteFunc(entryNames(own), func(name string) bool { return slices.Contains(entryNames(inFile), name) })
	if f.Tool == updater.Helm && len(lost) > 0 && f.Version.AtLeast(1, 3, 0) {
		target := f.valuesTarget()
		if fileExists {
			target += ", and delete that file once the values file has the running tag"
		}
		return findingAt("write_back.target", "Updater %s commits only the image's parameters to %s, "+
			"and that list replaces the Application's. From the first commit on, "+
			"%s would fall back to the chart's default, with no sign of it. Move them to values_object, or set %s.",
			f.Version, f.overrideFile(), finding.Enumerate(lost), target).WithSeverity(finding.Error)
	}

	// earlier are the entries that a plan starts from, if the file was in use then.
	earlier := own
	if f.App.Before != nil && f.wroteOverrideFile() && f.Source < len(f.App.Before.Sources()) {
		earlier = f.ownEntries(f.App.Before.Sources()[f.Source])
	}
	added, removed := entriesNotIn(own, earlier), entriesNotIn(earlier, own)
	cause := "Once the updater has committed %s, the list in that file replaces the Application's, " +
		"so this change to %s does not take effect by itself. "
	if f.hasSourceFiles() {
		cause = "The list in %s replaces the Application's, so the Application's setting for %s has no effect. "
		added = entriesNotIn(own, inFile)
		removed = slices.DeleteFunc(removed, func(entry updater.Entry) bool { return !slices.ContainsFunc(inFile, entry.Equivalent) })
	}
	masked := entryNames(slices.Concat(added, removed))
	if len(masked) == 0 || f.hasSourceFiles() && !fileExists {
		return nil
	}
	problem := findingAtField(f.App.sourceField(f.Source)+"."+string(f.Tool),
		cause+"Make the same change in that file, or give write_back a target.", f.overrideFile(), finding.Enumerate(masked))
	problem.Needs = finding.Git
	return problem
}

// fileMergesUntrackedEntry finds a Kustomize entry of the spec that has the image under another name.
// The updater copies the spec's list into the override file, and from then on takes the two entries for one.
func fileMergesUntrackedEntry(f *Facts, image *Image) *finding.Finding {
	if !writesOverrideFile(f.WriteBack) || f.Tool != updater.Kustomize {
		return nil
	}
	for _, entry := range f.ownEntries(f.source()) {
		if image.SameInOverrideFile(updater.ParseReference(entry.Value), f.Version) {
			return findingAt("kustomize", "The Application's Kustomize entry %q has the same image as %q. The updater copies both "+
				"into %s, where each later commit overwrites one with the other. Remove that entry if nothing needs it. %s",
				entry.KustomizeImage(), image.label(), f.overrideFile(), overrideFileAdvice)
		}
	}
	return nil
}

// fileHasEarlierEntry finds an entry of the override file that the updater would edit in place of the image's own.
// It edits the first that has the image, and Kustomize goes by the last that has the name.
func fileHasEarlierEntry(f *Facts, image *Image) *finding.Finding {
	if !writesOverrideFile(f.WriteBack) || f.Tool != updater.Kustomize || f.listOverride() != f.overrideFile() {
		return nil
	}
	inFile := entriesOf(f.files().merged.view, f.Tool)
	edited := slices.IndexFunc(inFile, func(entry updater.Entry) bool {
		return image.SameInOverrideFile(updater.ParseReference(entry.Value), f.Version)
	})
	if edited < 0 || !slices.ContainsFunc(inFile[edited+1:], func(entry updater.Entry) bool { return entry.Name == image.KustomizeName() }) {
		return nil
	}
	isTracked := slices.ContainsFunc(f.Images, func(other Image) bool { return other.KustomizeName() == inFile[edited].Name })
	if isTracked || fileMergesUntrackedEntry(f, image) != nil {
		return nil // Another finding names the cause.
	}
	return findingAt("kustomize", "The updater writes each new tag of %q over the entry %q in %s, because that is the first with "+
		"its image. A later entry for %q keeps the old tag, and decides what runs. Move that later entry to the top of the list.",
		image.label(), inFile[edited].KustomizeImage(), f.overrideFile(), image.KustomizeName())
}

func fileCopiesSecret(f *Facts) *finding.Finding {
	if !writesOverrideFile(f.WriteBack) || f.Tool != updater.Helm {
		return nil
	}
	secrets := slices.DeleteFunc(f.ownEntries(f.source()), func(e updater.Entry) bool {
		return !application.HoldsSecret(e.Name) || slices.Contains([]string{"", "true", "false"}, e.Value)
	})
	if len(secrets) == 0 {
		return nil
	}
	return findingAt("write_back.target", "Updater %s copies every Helm parameter into %s, "+
		"so it would commit %s to git in plain text. Keep secrets out of the parameters, or set %s.",
		f.Version, f.overrideFile(), finding.Enumerate(entryNames(secrets)), f.valuesTarget())
}
