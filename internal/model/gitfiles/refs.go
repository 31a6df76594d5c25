package gitfiles

import "strings"

// The prefixes of the full names of references.
const (
	BranchPrefix = "refs/heads/"
	TagPrefix    = "refs/tags/"
)

// Refs are the branches and tags of a repository.
type Refs struct {
	// Hashes holds what each reference points to, by its full name.
	Hashes map[string]string
	// DefaultBranch is the short name of the branch that HEAD stands for, or "".
	DefaultBranch string
}

// Branch returns the short name of the branch that a revision would name. An empty revision means HEAD.
func (r Refs) Branch(revision string) string {
	if revision == "" || revision == "HEAD" {
		return r.DefaultBranch
	}
	return strings.TrimPrefix(revision, BranchPrefix)
}

// HasBranch reports whether a revision names a branch that exists.
func (r Refs) HasBranch(revision string) bool {
	return r.Hashes[BranchPrefix+r.Branch(revision)] != ""
}

// Find returns the full name of the branch or tag that a revision names, or "".
func (r Refs) Find(revision string) string {
	for _, name := range []string{BranchPrefix + r.Branch(revision), TagPrefix + revision, revision} {
		if r.Hashes[name] != "" {
			return name
		}
	}
	return ""
}

// Branches returns the short names of all branches, in no order.
func (r Refs) Branches() []string {
	var branches []string
	for name := range r.Hashes {
		if branch, isBranch := strings.CutPrefix(name, BranchPrefix); isBranch {
			branches = append(branches, branch)
		}
	}
	return branches
}
