package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A GitEntry is a place in a values file or a kustomization where the updater commits the tag of one image.
type GitEntry struct {
	Application object.Ref
	Repository  string
	// Revision is the branch as the settings name it.
	Revision string
	// Path is that of the values file, or of the kustomization's directory. Key is the value's or the image's name there.
	Path, Key string
	// Choice holds the settings that decide which tag is committed.
	Choice string
}

// GitEntries returns the entries that the wiring commits to, apart from those in the Application's own override file.
func (f *Facts) GitEntries() []GitEntry {
	var entries []GitEntry
	for i := range f.Images {
		if entry, ok := f.gitEntry(&f.Images[i]); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (f *Facts) gitEntry(image *Image) (GitEntry, bool) {
	if !f.writesToGit() || !f.writesValuesFile() && !f.writesKustomization() || f.Repository() == "" {
		return GitEntry{}, false
	}
	tool := updater.Kustomize
	if f.writesValuesFile() {
		tool = updater.Helm
	}
	entry := GitEntry{Application: f.Ref, Repository: f.Repository(), Path: f.targetPath()}
	entry.Revision, _ = f.BaseRevision()
	entry.Key, _ = tagEntry(image.Tracked, tool)
	entry.Choice = fmt.Sprint(image.Identifier, image.strategy(), image.AllowTags, image.IgnoreTags, image.Platforms)
	return entry, !unknown.In(f.Ref.Name, entry.Key, entry.Choice)
}

// sharingHint returns a sentence for an image whose tag another Application may have overwritten, or "".
func (f *Facts) sharingHint(image *Image) string {
	if _, mayShare := f.gitEntry(image); !mayShare || !f.OthersUnread || image.Committed == "" {
		return ""
	}
	return fmt.Sprintf(` Git has %s. If another Application commits to the same entry, `+
		`"argoimage status" without a name, or argoimage_applications, names it.`, image.Committed)
}

// gitEntryShared finds another Application that commits to the image's entry. Two that always choose the same tag,
// as one service in several clusters does, may share it.
func gitEntryShared(f *Facts, image *Image) *finding.Finding {
	own, ok := f.gitEntry(image)
	if !ok {
		return nil
	}
	// Until git has been read, the default branch has no name, and equals only itself.
	refs := cmp.Or(f.refs(), &gitfiles.Refs{})
	var others []string
	for _, other := range f.OtherGitEntries {
		if other.Path == own.Path && other.Key == own.Key && other.Choice != own.Choice &&
			refs.Branch(other.Revision) == refs.Branch(own.Revision) && credentials.SameRepository(other.Repository, own.Repository) {
			others = append(others, other.Application.String())
		}
	}
	if len(others) == 0 {
		return nil
	}
	slices.Sort(others)
	return findingAt("write_back.path", "The updater commits this image's tag to %s in %q, and does the same for %s, "+
		"whose settings choose another tag. Each commit is deployed by both, whatever their constraints and pins. "+
		"Set path to a values file or a kustomization that only this Application reads, or remove target and path.",
		own.Key, "/"+own.Path, finding.Enumerate(slices.Compact(others)))
}
