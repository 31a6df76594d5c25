package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// GitAccess is what the git server answered to the updater's login.
type GitAccess struct {
	// Secret holds that login.
	Secret object.Ref
	// Refs are nil unless the server listed them.
	Refs *gitfiles.Refs
	// LoginRefused and PushDenied hold the server's refusal, and UnknownHostKey names the key that it showed.
	// Each may be nil.
	LoginRefused, PushDenied, UnknownHostKey error
}

// gitAccessRules ask whether the git server lets the updater commit.
var gitAccessRules = []Rule{
	{Code: finding.GitHostKeyUnknown, Needs: finding.Git, Config: hostKeyUnknown},
	{Code: finding.GitLoginRefused, Needs: finding.Git, Config: gitLoginRefused},
	{Code: finding.GitPushDenied, Needs: finding.Git, Config: pushDenied},
	{Code: finding.GitBranchInvalid, Needs: finding.Git, Config: branchIsATag},
	{Code: finding.GitBranchMissing, Needs: finding.Git, Config: branchMissing},
}

func (f *Facts) askedGitServer() bool { return f.GitAccess != nil }

// refs returns the references of the repository that the updater commits to, or nil if they were not listed.
func (f *Facts) refs() *gitfiles.Refs {
	if f.GitAccess == nil {
		return nil
	}
	return f.GitAccess.Refs
}

func hostKeyUnknown(f *Facts) *finding.Finding {
	if f.GitAccess.UnknownHostKey == nil {
		return nil
	}
	host := credentials.GitHost(f.Repository())
	return findingAt("write_back.credentials", "The git server %s shows %s, which the ConfigMap %s does not have for "+
		"it. With repocreds the updater then refuses to connect, and commits nothing. If that is the server's true "+
		"key, add an argoimage_known_host with host = %[1]q and its keys, as ssh-keyscan prints them.",
		host, f.GitAccess.UnknownHostKey, credentials.KnownHostsConfigMap).WithSubject("git server " + host)
}

// loginSubject names a login to a repository, which many Applications may share.
func (f *Facts) loginSubject() string {
	return fmt.Sprintf("%s with the Secret %s", redact.URL(f.Repository()), f.GitAccess.Secret)
}

func gitLoginRefused(f *Facts) *finding.Finding {
	if f.GitAccess.LoginRefused == nil {
		return nil
	}
	return findingAt("write_back.credentials", "The git server does not let the login in the Secret %s read %s: %s. "+
		"The updater will fail in the same way at the next new tag. "+
		"Renew the token or key if it has expired, give it access to this repository, or correct the repository's URL.",
		f.GitAccess.Secret, redact.URL(f.Repository()), f.GitAccess.LoginRefused).WithSubject(f.loginSubject())
}

func pushDenied(f *Facts) *finding.Finding {
	if f.GitAccess.PushDenied == nil {
		return nil
	}
	return findingAt("write_back.credentials", "The login in the Secret %s may read %s, "+
		"but the git server refuses it a push: %s. The updater will fail in the same way at the next new tag. "+
		"Give the token, key or App write access, or set credentials to a Secret that has it. "+
		"An archived repository refuses every push.",
		f.GitAccess.Secret, redact.URL(f.Repository()), f.GitAccess.PushDenied).WithSubject(f.loginSubject())
}

// lacksBranch reports whether the repository is known not to have the branch that the updater checks out.
func (f *Facts) lacksBranch() bool {
	revision, known := f.BaseRevision()
	return known && f.refs() != nil && !f.refs().HasBranch(revision)
}

func branchIsATag(f *Facts) *finding.Finding {
	revision, _ := f.BaseRevision()
	if !f.lacksBranch() || f.refs().Find(revision) == "" || f.hasSource() && baseNotABranch(f) != nil {
		return nil
	}
	return findingAt("write_back.branch", "The updater would commit to %q, which is a tag of %s and not a branch, "+
		"so every write fails. Have the Application follow a branch, and commit to that.",
		revision, redact.URL(f.Repository()))
}

func branchMissing(f *Facts) *finding.Finding {
	revision, _ := f.BaseRevision()
	if !f.lacksBranch() || f.refs().Find(revision) != "" || f.hasSource() && baseNotABranch(f) != nil {
		return nil
	}
	branches := slices.Sorted(slices.Values(f.refs().Branches()))
	branch, repository := cmp.Or(revision, "HEAD"), redact.URL(f.Repository())
	fix := "Create it, or set branch to the one that the Application follows."
	if f.WriteBack.Declared().Branch == "" {
		fix = "Create it, or correct the source's target_revision, from which the updater takes the name."
	}
	return findingAt("write_back.branch", "The updater starts each commit from the branch %q, "+
		"and %s has no such branch, so every write fails. It has %s.%s %s",
		branch, repository, cmp.Or(finding.Enumerate(branches), "none"), updater.DidYouMean(branch, branches), fix).
		WithSubject(fmt.Sprintf("branch %s of %s", branch, repository))
}
