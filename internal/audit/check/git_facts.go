package check

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A GitState is what git holds for one wiring.
type GitState struct {
	// Commit is the head of the branch that git write-back commits to. It is "" under argocd write-back.
	Commit string

	// target holds the files of that commit.
	target gitfiles.Tree
	// commits holds the commit that each source follows, or nil if that was not read.
	commits []*gitfiles.Commit
	// source is nil unless the source that deploys the images is known, and could be read.
	source *sourceFiles
}

// A GitSource is a revision of a repository that the checks want to read. It is zero for a source that is not in git.
type GitSource struct{ URL, Revision string }

// GitSources returns an element for each source of the Application, or nil while any is not known.
func (f *Facts) GitSources() []GitSource {
	if !f.hasSource() || !f.GitKnown() {
		return nil
	}
	sources := make([]GitSource, len(f.App.Sources()))
	for i, source := range f.App.Sources() {
		if isGit(source) {
			sources[i] = GitSource{URL: source.RepoURL, Revision: source.TargetRevision}
		}
	}
	return sources
}

// SetGit records the commit that git write-back builds on, and that of each of GitSources. Any of them may be nil.
// The error names a file that could not be read. The rules then do without what depends on it.
func (f *Facts) SetGit(target *gitfiles.Commit, sources []*gitfiles.Commit) error {
	f.Git = &GitState{commits: sources}
	if target != nil {
		f.Git.Commit, f.Git.target = target.Hash, target.Tree
	}
	f.detectSourceTypes()

	var err error
	f.Git.source, err = f.readSourceFiles()
	for i := range f.Images {
		image := &f.Images[i]
		if target != nil && image.targetsKnown() {
			committed, readErr := f.committedVersion(image.Tracked)
			image.Committed, err = validVersion(committed), cmp.Or(readErr, err)
		}
	}
	return err
}

// SyncedToCommit reports whether the Application is Synced to the head of the branch that the updater commits to.
func (f *Facts) SyncedToCommit() bool {
	return f.Git != nil && f.App.isSynced() && f.App.comparedCommit(f.Git.Commit)
}

// tree returns the files of a source, or nil if they were not read.
func (g *GitState) tree(source int) gitfiles.Tree {
	if g == nil || g.commits[source] == nil {
		return nil
	}
	return g.commits[source].Tree
}

// lacksFiles reports whether a source is in git, and its files were not read.
func (f *Facts) lacksFiles(source int) bool {
	return isGit(f.App.Sources()[source]) && f.Git.tree(source) == nil
}

// files returns those of the source that deploys the images, or nil.
func (f *Facts) files() *sourceFiles {
	if f.Git == nil {
		return nil
	}
	return f.Git.source
}

// readsTarget reports whether a source is in the repository that the updater commits to.
func (f *Facts) readsTarget(index int) bool {
	source := f.App.Sources()[index]
	// A mirror has another URL, and the same commit.
	mirrored := f.Git.tree(index) != nil && f.Git.commits[index].Hash == f.Git.Commit
	return isGit(source) && (mirrored || credentials.SameRepository(source.RepoURL, f.Repository()))
}

// detectSourceTypes tells the type of each source by its files, as Argo CD will once it has seen the Application.
func (f *Facts) detectSourceTypes() {
	f.App.typesInGit = make([]updater.Tool, len(f.App.Sources()))
	for i, source := range f.App.Sources() {
		tree := f.Git.tree(i)
		if tree.Lookup(gitfiles.Join(source.Path, "Chart.yaml")) != nil {
			f.App.typesInGit[i] = updater.Helm
		}
		if _, err := tree.Kustomization(source.Path); err == nil {
			f.App.typesInGit[i] = updater.Kustomize
		}
	}
	f.Tool, f.Source = f.App.chooseSource(f.Version, f.WriteBack)
}

// committedVersion returns what the file that git write-back edits holds for an image, or "".
func (f *Facts) committedVersion(image updater.Tracked) (string, error) {
	tree := f.Git.target
	switch f.WriteBack.Declared().Target {
	case updater.TargetHelmValues:
		file, err := tree.ValuesFile(f.targetPath())
		name, whole := tagEntry(image, updater.Helm)
		return versionIn(file.Values[name], whole), err
	case updater.TargetKustomization:
		kustomization, err := tree.Kustomization(f.targetPath())
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		return kustomization.Version(image), nil
	}
	_, source, err := readOverrides(tree, nil, f.overrideFile())
	return writtenVersion(image, f.Tool, source.view), err
}

// versionIn returns the version in a Helm value, which is a whole reference if whole is set.
func versionIn(value string, whole bool) string {
	if whole {
		return versionOf(updater.ParseReference(value))
	}
	return value
}

// validVersion returns a "tag", "tag@digest" or "@digest" as it is, and "" for anything else, such as a template.
func validVersion(version string) string {
	tag, _, _ := strings.Cut(version, "@")
	if tag != "" && updater.CheckTag(tag) != nil {
		return ""
	}
	return version
}
