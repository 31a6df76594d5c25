package check

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A proposedTag is one that the updater has pushed to a branch of its own, for someone to merge.
type proposedTag struct{ branch, tag string }

// pullRequestPrefix starts the name of each branch from which the updater opens a pull request. A hash of the changes ends it.
const pullRequestPrefix = "image-updater-"

// ProposalBranches returns the branches that exist, and to which the updater would push the tags that git lacks.
func (f *Facts) ProposalBranches() []string {
	template := f.WriteBack.Declared().PushBranch
	if f.Git == nil || f.GitAccess == nil || f.GitAccess.Refs == nil || template == "" && !f.opensPullRequests() {
		return nil
	}
	var branches []string
	for _, values := range f.possiblePushes() {
		pushed, _ := updater.RenderBranch(template, values)
		for _, branch := range f.GitAccess.Refs.Branches() {
			isPullRequest := strings.HasPrefix(branch, pullRequestPrefix) && strings.HasSuffix(branch, "-"+values.SHA256)
			if branch == pushed || f.opensPullRequests() && isPullRequest {
				branches = append(branches, branch)
			}
		}
	}
	return sortedSet(branches)
}

// possiblePushes returns what the name of the branch is made from, if the updater has pushed
// the images that are behind all together, or one by one.
func (f *Facts) possiblePushes() []updater.BranchValues {
	// The updater calls a tag that has a digest by the digest.
	spelled := func(version string) string {
		tag, digest, _ := strings.Cut(version, "@")
		return cmp.Or(digest, tag)
	}
	var changes []updater.BranchImage
	for i := range f.Images {
		image := &f.Images[i]
		if image.eligible() != "" && !f.isWritten(image, image.eligible()) {
			changes = append(changes, updater.BranchImage{
				Name: image.Repository, Alias: image.Alias, OldTag: spelled(image.RunningTag()), NewTag: spelled(image.eligible()),
			})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	var pushes []updater.BranchValues
	for _, together := range append(slices.Collect(slices.Chunk(changes, 1)), changes) {
		hash := sha256.New()
		for _, change := range together {
			_, _ = fmt.Fprintf(hash, "%s-%s-%s,", change.Name, change.OldTag, change.NewTag)
		}
		pushes = append(pushes, updater.BranchValues{SHA256: fmt.Sprintf("%x", hash.Sum(nil)), Images: together})
	}
	return pushes
}

// AddProposal records which of the eligible tags a branch holds, in the file that the updater edits.
func (f *Facts) AddProposal(branch string, commit *gitfiles.Commit) {
	onBranch, state := *f, *f.Git
	state.target, onBranch.Git = commit.Tree, &state
	for i := range f.Images {
		image := &f.Images[i]
		if tag, err := onBranch.committedVersion(image.Tracked); err == nil && tag != "" && sameTag(tag, image.eligible()) {
			f.App.proposals[image.label()] = proposedTag{branch, tag}
		}
	}
}

func (f *Facts) awaitsMerge(image *Image, tag string) bool {
	proposed := f.App.proposals[image.label()].tag
	return proposed != "" && sameWrite(proposed, tag) && !f.isWritten(image, tag)
}

func awaitingMerge(f *Facts, image *Image) *finding.Finding {
	if !f.awaitsMerge(image, image.eligible()) {
		return nil
	}
	return findingAt("write_back", "The updater has pushed %s:%s to the branch %s. Merge that branch to deploy it.",
		image.Name(), image.eligible(), f.App.proposals[image.label()].branch)
}
