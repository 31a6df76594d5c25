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
	// UntrustedCertificate is set if only Argo CD trusts the server. Each may be nil.
	LoginRefused, PushDenied, UnknownHostKey, UntrustedCertificate error
	// TrustedBy is the ConfigMap from which the updater's Pod gets known hosts or certificates, if it is known to have one.
	TrustedBy object.Ref
}

// gitAccessRules ask whether the git server lets the updater commit.
var gitAccessRules = []Rule{
	{Code: finding.GitHostKeyUnknown, Needs: finding.Git, Config: hostKeyUnknown},
	{Code: finding.GitCertificateUntrusted, Needs: finding.Git, Config: certificateUntrusted},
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
	argoCDs := object.Ref{Namespace: f.ArgoCDNamespace, Name: credentials.KnownHostsConfigMap}
	configMap := cmp.Or(f.GitAccess.TrustedBy, argoCDs)
	fix := fmt.Sprintf("add an argoimage_known_host with host = %q and its keys, as ssh-keyscan prints them.", host)
	switch {
	case configMap.Name != argoCDs.Name:
		fix = "add it to that ConfigMap, as ssh-keyscan prints it."
	case configMap != argoCDs:
		fix += fmt.Sprintf(" Give it namespace = %q, since the updater's Pod mounts the ConfigMap of its own namespace.",
			configMap.Namespace)
	}
	return findingAt("write_back.credentials", "The git server %s shows %s, which the ConfigMap %s does not have for "+
		"it. With repocreds the updater then refuses to connect, and commits nothing. If that is the server's true key, %s",
		host, f.GitAccess.UnknownHostKey, configMap, fix).WithSubject("git server " + host)
}

// VerifiesGitServer reports whether the updater checks the server's certificate or host key when it uses a login.
func (f *Facts) VerifiesGitServer(login credentials.GitLogin) bool {
	return f.WantsRepoCreds() || login.AppKey != "" && f.Version.AtLeast(1, 2, 0)
}

func certificateUntrusted(f *Facts) *finding.Finding {
	if f.GitAccess.UntrustedCertificate == nil {
		return nil
	}
	hostname := credentials.GitHostname(f.Repository())
	problem := findingAt("write_back.credentials", "Only the ConfigMap %s/%s has the authority of the git server %s. "+
		"The updater does not read it from there, so it fails to verify the server, and commits nothing.",
		f.ArgoCDNamespace, credentials.CertificatesConfigMap, hostname).WithSubject("git server " + credentials.GitHost(f.Repository()))
	if mounted := f.GitAccess.TrustedBy; mounted.Name != "" {
		problem.Message += fmt.Sprintf(" Add the authority to the ConfigMap %s, which its Pod mounts, under the key %q.", mounted, hostname)
		return problem
	}
	if namespace := updater.Deref(f.Installation).Namespace; namespace != f.ArgoCDNamespace {
		problem.Message += fmt.Sprintf(" Copy that ConfigMap to the namespace %q.", namespace)
	}
	problem.Message += fmt.Sprintf(" Mount it in the updater's Deployment:\n\n"+certificatesMount+
		"\n\nIf the updater's image already has that authority, add this code to ignore_checks.",
		credentials.CertificatesConfigMap)
	return problem
}

// certificatesMount uses a directory of its own, since updater 1.3 mounts its webhook's Secret at the usual one.
const certificatesMount = `  env:
    - {name: ARGOCD_TLS_DATA_PATH, value: /app/git-tls}
  volumeMounts:
    - {name: git-tls, mountPath: /app/git-tls}
  volumes:
    - {name: git-tls, configMap: {name: %s}}`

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
