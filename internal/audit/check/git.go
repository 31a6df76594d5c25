package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// gitRules ask whether a commit can be made, and lands where the Application reads.
var gitRules = []Rule{
	{Code: finding.GitRepositoryNotGit, Needs: finding.Config, Config: repositoryNotGit},
	{Code: finding.GitBranchInvalid, Needs: finding.Config, Config: baseNotABranch},
	{Code: finding.GitBranchNotTracked, Needs: finding.Config, Config: branchNotTracked},
	{Code: finding.GitTargetNotRead, Needs: finding.Config, Config: targetNotRead},
	{Code: finding.GitTargetMissing, Needs: finding.Git, Config: kustomizationMissing},
	{Code: finding.GitTargetInvalid, Needs: finding.Git, Config: kustomizationNotEditable},
	{Code: finding.GitTargetInvalid, Needs: finding.Git, Image: valuesNotEditable},
	{Code: finding.GitTargetNotRead, Needs: finding.Git, Config: targetNotIncluded},
	{Code: finding.GitTargetNotRead, Needs: finding.Git, Image: valuesOverriddenByLaterFile},
	{Code: finding.GitEntryShared, Needs: finding.Config | finding.Cluster, Image: gitEntryShared},
	{Code: finding.HelmvaluesMaskedBySpec, Needs: finding.Config, Image: valuesMasked},
	{Code: finding.OverrideOrphaned, Needs: finding.Cluster, Image: kustomizationMasked},
	{Code: finding.OverrideFileMisnamed, Needs: finding.Cluster, Config: overrideFileMisnamed},
	{Code: finding.OverrideFileMasksSpec, Needs: finding.Config, Config: fileMasksEntries},
	{Code: finding.OverrideFileCopiesParameters, Needs: finding.Config, Config: fileCopiesSecret},
	{Code: finding.CommitNotDeployed, Needs: finding.Cluster | finding.Git, Image: commitNotDeployed},
}

// GitKnown reports whether all that decides where a commit goes is known, and free of faults.
func (f *Facts) GitKnown() bool {
	back := f.WriteBack
	hasFault := slices.ContainsFunc(f.Faults, func(fault *finding.Finding) bool { return fault.At.Image == 0 })
	if hasFault || unknown.In(back.Repository, back.Branch, back.Target) {
		return false
	}
	return f.App == nil || !slices.ContainsFunc(f.App.Sources(), func(s application.Source) bool {
		return unknown.In(s.RepoURL, s.Path, s.Chart, s.Ref, s.TargetRevision) ||
			s.Helm != nil && unknown.In(s.Helm.ValueFiles...)
	})
}

func isGit(s application.Source) bool {
	return s.Chart == "" && !strings.HasPrefix(s.RepoURL, "oci://")
}

// Repository returns the URL that the updater commits to. It is "" if there is none, or it is not known.
func (f *Facts) Repository() string {
	url := f.WriteBack.Repository
	if url == "" && f.hasSource() && isGit(f.source()) && (f.Tool != "" || f.App.hasOneRepository()) {
		url = f.source().RepoURL
	}
	if !f.WriteBack.InGit() || unknown.In(url) {
		return ""
	}
	return url
}

// hasOneRepository reports whether all sources have the same URL, so that it does not matter which the updater picks.
func (a *Application) hasOneRepository() bool {
	sources := a.Sources()
	return !slices.ContainsFunc(sources, func(s application.Source) bool { return s.RepoURL != sources[0].RepoURL })
}

// BaseRevision returns the revision that the updater checks out to commit, which has to be a branch. "" means HEAD.
func (f *Facts) BaseRevision() (revision string, known bool) {
	if branch := f.WriteBack.Declared().Branch; branch != "" {
		return branch, true
	}
	if !f.hasSource() {
		return "", false
	}
	return f.revisionSource().TargetRevision, true
}

// revisionSource returns the source whose target_revision the updater takes if no branch is set.
func (f *Facts) revisionSource() application.Source {
	// The updater looks for a source whose URL is the very same text.
	index := slices.IndexFunc(f.App.Sources(), func(s application.Source) bool { return s.RepoURL == f.Repository() })
	if index < 0 || f.Version.Before(0, 16, 0) {
		return f.source()
	}
	return f.App.Sources()[index]
}

func repositoryNotGit(f *Facts) *finding.Finding {
	chart := f.source()
	if isGit(chart) || cmp.Or(f.WriteBack.Repository, chart.RepoURL) != chart.RepoURL {
		return nil
	}
	const cause = "The updater would commit to %s, which is the repository of the chart and not git, " +
		"so every write fails. "
	if i := slices.IndexFunc(f.App.Sources(), isGit); i >= 0 {
		return findingAt("write_back.repository", cause+"Set repository = %q with %s. "+
			"Set path to the values file, from the repository's root.",
			redact.URL(chart.RepoURL), redact.URL(f.App.Sources()[i].RepoURL), f.valuesTarget())
	}
	return findingAt("write_back.repository", cause+`Use method = "argocd", and remove the git settings. `+
		"Or keep a values file in git as a second source, and name it with repository, branch, target and path.",
		redact.URL(chart.RepoURL))
}

var (
	commitOrRange = regexp.MustCompile(`^[0-9a-f]{40}$|^refs/tags/|[*^~<> ]`)
	releaseTag    = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)
)

func baseNotABranch(f *Facts) *finding.Finding {
	if f.Repository() == "" {
		return nil
	}
	revision, _ := f.BaseRevision()
	branch, isFullName := strings.CutPrefix(revision, gitfiles.BranchPrefix)
	if isFullName {
		return findingAt("write_back.branch", "The updater can check out a branch only by its short name, "+
			"so with %q every write fails. Set branch = %q.", revision, branch)
	}
	if f.WriteBack.Declared().Branch != "" {
		return nil
	}
	source := f.revisionSource()
	const cause = "With no branch set, the updater commits to the source's target_revision, and %q is %s. "
	switch {
	case !isGit(source) && revision != "":
		return findingAt("write_back.branch", cause+"Every write fails. Set branch.",
			revision, "the version of a chart")
	case commitOrRange.MatchString(revision):
		return findingAt("write_back.branch", cause+"Every write fails. Have the Application follow a branch.",
			revision, "not a branch")
	// Once the references are listed, there is no need to guess.
	case releaseTag.MatchString(revision) && f.refs() == nil:
		problem := findingAt("write_back.branch", cause+"A commit to a tag fails. "+
			"Have the Application follow a branch.", revision, "named like a tag")
		problem.Needs = finding.Git
		return problem.WithSeverity(finding.Warning)
	}
	return nil
}

func branchNotTracked(f *Facts) *finding.Finding {
	back := f.WriteBack.Declared()
	if back.PushBranch != "" || back.PullRequest != "" || f.lacksBranch() || baseNotABranch(f) != nil {
		return nil
	}
	// Without the references, HEAD has the name "", and may be any branch.
	refs := cmp.Or(f.refs(), &gitfiles.Refs{})
	revision, _ := f.BaseRevision()
	branch := refs.Branch(revision)
	var followed string
	for _, source := range f.App.Sources() {
		if !isGit(source) || !credentials.SameRepository(source.RepoURL, f.Repository()) {
			continue
		}
		name := refs.Branch(source.TargetRevision)
		if name == "" || name == branch {
			return nil
		}
		followed = cmp.Or(followed, name)
	}
	if branch == "" || followed == "" {
		return nil
	}
	return findingAt("write_back.branch", "The updater commits to %q, "+
		"but the Application follows %q, so no update is deployed until someone merges it. Set branch = %[2]q. "+
		"To have updates reviewed first, add push_branch = %[1]q.", branch, followed)
}

func valuesMasked(f *Facts, image *Image) *finding.Finding {
	if !f.writesValuesFile() {
		return nil
	}
	const cause = "The Application sets %s itself, %s, and that beats every values file: " +
		"the updater commits new tags, and none is deployed. "
	name, _ := tagEntry(image.Tracked, updater.Helm)
	source := slices.Index(f.App.sourceTypes(), updater.Helm)
	if f.source().Helm != nil || source < 0 {
		source = f.Source
	}
	if slices.Contains(entryNames(entriesOf(f.App.Sources()[source], updater.Helm)), name) {
		problem := findingAt("helm.image_tag", cause+
			"Put the running tag into the values file, then remove the parameter. "+
			"If argocd write-back left it there, prune_overrides = true removes it.", name, "as a Helm parameter")
		problem.Needs = finding.Cluster
		return problem
	}
	if inlineValues(f.App.rawSource(source).Child("helm")).At(name) == nil {
		return nil
	}
	return findingAt("helm.image_tag", cause+"Move it into the values file.", name, "in its inline values")
}

// kustomizationMasked finds an entry of the spec that overrides the kustomization which the updater commits to.
// Unlike overrideOrphaned it need not know who wrote the entry, so it also serves Applications that others manage.
func kustomizationMasked(f *Facts, image *Image) *finding.Finding {
	if !f.writesKustomization() || len(f.App.Orphans) > 0 {
		return nil
	}
	name, _ := tagEntry(image.Tracked, updater.Kustomize)
	for _, entry := range entriesOf(f.source(), updater.Kustomize) {
		held := versionOf(updater.ParseReference(entry.Value))
		if entry.Name == name && held != "" {
			return findingAtField(f.App.sourceField(f.Source)+".kustomize.images",
				"The Application's own Kustomize images hold %q, and that beats the kustomization: "+
					"the updater commits new tags, and none is deployed. Put %s into the kustomization, "+
					"then remove the entry.", entry.KustomizeImage(), held).WithSeverity(finding.Error)
		}
	}
	return nil
}
