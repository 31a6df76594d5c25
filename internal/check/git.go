package check

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/giturl"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// gitRules ask whether a commit can be made, and lands where the Application reads.
var gitRules = []Rule{
	{Code: codes.GitRepositoryNotGit, Needs: Config, Wiring: repositoryNotGit},
	{Code: codes.GitBranchInvalid, Needs: Config, Wiring: baseNotABranch},
	{Code: codes.GitBranchNotTracked, Needs: Config, Wiring: branchNotTracked},
	{Code: codes.GitTargetNotRead, Needs: Config, Wiring: targetNotRead},
	{Code: codes.HelmvaluesMaskedBySpec, Needs: Config, Image: valuesMasked},
	{Code: codes.OverrideOrphaned, Needs: Cluster, Image: kustomizationMasked},
	{Code: codes.OverrideFileMasksSpec, Needs: Config, Wiring: fileMasksEntries},
	{Code: codes.OverrideFileCopiesParameters, Needs: Config, Wiring: fileCopiesSecret},
}

// gitKnown reports whether all that decides where a commit goes is known, and free of faults.
func (f *Facts) gitKnown() bool {
	back := f.WriteBack
	return !unknown.In(back.Repository, back.Branch, back.Target) &&
		!slices.ContainsFunc(f.Faults, func(fault *updater.Fault) bool { return fault.At.Image == 0 }) &&
		!slices.ContainsFunc(f.App.Sources(), func(s application.Source) bool {
			return unknown.In(s.RepoURL, s.Path, s.Chart, s.Ref, s.TargetRevision) || s.Helm != nil && unknown.In(s.Helm.ValueFiles...)
		})
}

func isGit(s application.Source) bool {
	return s.Chart == "" && !strings.HasPrefix(s.RepoURL, "oci://")
}

// Repository returns the URL that the updater commits to. It is "" if there is none, or it is not known.
func (f *Facts) Repository() string {
	url := f.WriteBack.Repository
	if url == "" && f.hasSource() && isGit(f.source()) && (f.Tool != "" || len(f.App.Sources()) == 1) {
		url = f.source().RepoURL
	}
	if !f.WriteBack.InGit() || unknown.In(url) {
		return ""
	}
	return url
}

// committedSources returns the sources that read the repository to which the updater commits.
func (f *Facts) committedSources() []application.Source {
	return slices.DeleteFunc(slices.Clone(f.App.Sources()), func(s application.Source) bool { return !isGit(s) || !giturl.SameRepository(s.RepoURL, f.Repository()) })
}

func repositoryNotGit(f *Facts) *Finding {
	if url := f.WriteBack.Repository; url != "" && url != f.source().RepoURL || isGit(f.source()) {
		return nil
	}
	const cause = "The updater would commit to %s, which is the repository of the chart and not git, so every write fails. "
	if i := slices.IndexFunc(f.App.Sources(), isGit); i >= 0 {
		return findingAt("write_back.repository", cause+`Set repository = %q, with target = "helmvalues" and the path of the values file from its root.`,
			f.source().RepoURL, f.App.Sources()[i].RepoURL)
	}
	return findingAt("write_back.repository", cause+`Use method = "argocd". Or keep a values file in git as a second source, and name it with repository, branch, target and path.`,
		f.source().RepoURL)
}

var (
	commitOrRange = regexp.MustCompile(`^[0-9a-f]{40}$|^refs/tags/|[*^~<> ]`)
	releaseTag    = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)
)

func baseNotABranch(f *Facts) *Finding {
	if f.Repository() == "" || f.WriteBack.Declared().Branch != "" {
		return nil
	}
	// The updater takes the revision of the source whose URL is the very same text.
	source := f.source()
	if i := slices.IndexFunc(f.App.Sources(), func(s application.Source) bool { return s.RepoURL == f.Repository() }); i >= 0 && !f.Version.Before(0, 16, 0) {
		source = f.App.Sources()[i]
	}
	const cause = "With no branch set, the updater commits to the source's target_revision, and %q is %s. "
	switch revision := source.TargetRevision; {
	case !isGit(source) && revision != "":
		return findingAt("write_back.branch", cause+"Every write fails. Set branch.", revision, "the version of a chart")
	case commitOrRange.MatchString(revision):
		return findingAt("write_back.branch", cause+"Every write fails. Have the Application follow a branch.", revision, "not a branch")
	case releaseTag.MatchString(revision):
		finding := findingAt("write_back.branch", cause+"A commit to a tag fails. Have the Application follow a branch.", revision, "named like a tag")
		finding.Needs = Git
		return finding.withSeverity(Warning)
	}
	return nil
}

func branchNotTracked(f *Facts) *Finding {
	back, sources := f.WriteBack.Declared(), f.committedSources()
	short := func(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }
	if back.Branch == "" || back.Branch == "HEAD" || back.PushBranch != "" || back.PullRequest != "" || len(sources) == 0 ||
		slices.ContainsFunc(sources, func(s application.Source) bool {
			return s.TargetRevision == "" || s.TargetRevision == "HEAD" || short(s.TargetRevision) == short(back.Branch)
		}) {
		return nil
	}
	return findingAt("write_back.branch", "The updater commits to %q, but the Application follows %q, so no update is deployed until someone merges it. "+
		"Set branch = %[2]q. To have updates reviewed first, add push_branch = %[1]q.", back.Branch, sources[0].TargetRevision)
}

// pathFromRoot resolves a path as the updater and Argo CD do: within the source's directory, or with a leading slash within the repository.
func pathFromRoot(dir, file string) string {
	if strings.HasPrefix(file, "/") {
		dir = ""
	}
	return strings.TrimPrefix(path.Join("/", dir, file), "/")
}

func targetNotRead(f *Facts) *Finding {
	back, source := f.WriteBack.Declared(), f.source()
	if f.Repository() == "" {
		return nil
	}
	types := f.App.sourceTypes()
	for i, s := range f.App.Sources() {
		// A plugin, or Kustomize with a chart of its own, may read any file.
		if back.Target != "" && types[i] != updater.Helm && !isValuesOnly(s) {
			return nil
		}
	}
	switch {
	case back.Target == updater.TargetHelmValues:
		return valuesNotRead(f)
	case back.Target == updater.TargetKustomization:
		return f.dependsOnSourceType(findingAt("write_back.target", "The updater would edit a kustomization, but the Application is rendered by Helm, which reads none. "+
			`Write target = "helmvalues", or remove it.`))
	case !isGit(source):
		return findingAt("write_back.target", "The updater would commit the file %s, which Argo CD reads only from a source in git, and this one is a chart. "+
			`Set target = "helmvalues", with the path of a values file that the Application reads.`, f.overrideFile())
	case len(f.committedSources()) == 0:
		return findingAt("write_back.repository", "The updater would commit the file %s to %s, but Argo CD looks for it in %s. Remove repository.",
			f.overrideFile(), f.Repository(), source.RepoURL).withSeverity(Warning)
	}
	return nil
}

func valuesNotRead(f *Facts) *Finding {
	// The path is relative to the source that the updater would choose if the target did not force the tool.
	_, base := f.App.chooseSource(f.Version, updater.RawWriteBack{})
	if f.Version.Before(1, 0, 0) {
		base = f.Source
	}
	file := pathFromRoot(f.App.Sources()[base].Path, cmp.Or(f.WriteBack.Declared().Path, "values.yaml"))
	var read []string
	for _, s := range f.App.Sources() {
		if isGit(s) && !isValuesOnly(s) {
			// Helm also reads the values of the charts within this one.
			if strings.HasPrefix(file, pathFromRoot(s.Path, "charts")+"/") && path.Base(file) == "values.yaml" {
				return nil
			}
			read = append(read, pathFromRoot(s.Path, "values.yaml"))
		}
		if s.Helm == nil {
			continue
		}
		for _, name := range s.Helm.ValueFiles {
			if ref, rest, _ := strings.Cut(name, "/"); slices.ContainsFunc(f.App.Sources(), func(s application.Source) bool { return "$"+s.Ref == ref }) {
				name = "/" + rest
			} else if !isGit(s) && !strings.Contains(name, "://") {
				continue
			}
			if strings.Contains(name, "$") || strings.Contains(name, "://") || strings.Contains(name, "**") {
				return nil
			}
			read = append(read, pathFromRoot(s.Path, name))
		}
	}
	if slices.ContainsFunc(read, func(pattern string) bool {
		matched, _ := path.Match(pattern, file)
		return matched || pattern == file
	}) {
		return nil
	}
	const cause = "The updater would commit to %s, which this Application does not read, so nothing is deployed. "
	if len(read) == 0 {
		return findingAt("write_back.path", cause+`It reads no values from git: add that repository as a source with ref = "values", and %q to value_files.`, file, "$values/"+file)
	}
	return findingAt("write_back.path", cause+"From git it reads %s. Write path = %q, or add the file to value_files.",
		file, Enumerate(slices.Compact(read)), "/"+cmp.Or(updater.Nearest(file, read), read[len(read)-1]))
}

func valuesMasked(f *Facts, image *Image) *Finding {
	if !f.writesValuesFile() {
		return nil
	}
	const cause = "The Application sets %s itself, %s, and that beats every values file: the updater commits new tags, and none is deployed. "
	name, _ := tagEntry(image.Tracked, updater.Helm)
	source := slices.Index(f.App.sourceTypes(), updater.Helm)
	if f.source().Helm != nil || source < 0 {
		source = f.Source
	}
	if slices.ContainsFunc(entriesOf(f.App.Sources()[source], updater.Helm), func(e updater.Entry) bool { return e.Name == name }) {
		finding := findingAt("helm.image_tag", cause+"Put the running tag into the values file, then remove the parameter. "+
			"If argocd write-back left it there, prune_overrides = true removes it.", name, "as a Helm parameter")
		finding.Needs = Cluster
		return finding
	}
	if inlineValues(f.App.rawSource(source).Child("helm")).At(name) == nil {
		return nil
	}
	return findingAt("helm.image_tag", cause+"Move it into the values file.", name, "in its inline values")
}

// kustomizationMasked needs no memory of who wrote the entry, so it also serves Applications that others manage.
func kustomizationMasked(f *Facts, image *Image) *Finding {
	if f.WriteBack.Declared().Target != updater.TargetKustomization || len(f.App.Orphans) > 0 {
		return nil
	}
	name, _ := tagEntry(image.Tracked, updater.Kustomize)
	for _, entry := range entriesOf(f.source(), updater.Kustomize) {
		if held := versionOf(updater.ParseReference(entry.Value)); entry.Name == name && held != "" {
			return findingAtField(f.App.sourceField(f.Source)+".kustomize.images", "The Application's own Kustomize images hold %q, and that beats the kustomization: "+
				"the updater commits new tags, and none is deployed. Put %s into the kustomization, then remove the entry.", entry.KustomizeImage(), held).withSeverity(Error)
		}
	}
	return nil
}
