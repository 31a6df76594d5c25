package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// wantsGit reports whether git is read for a wiring. By default a plan with no changes contacts no git server.
func (c *collection) wantsGit(f *check.Facts) bool {
	// The cluster holds the logins, and says which servers to trust.
	if c.scope.Git == NoImage || !f.GitKnown() || c.Outage() != nil || c.Namespace == "" {
		return false
	}
	return c.scope.Git == AllImages || c.changesGit(f)
}

// changesGit reports whether the change bears on what a wiring reads from git or writes to it.
func (c *collection) changesGit(f *check.Facts) bool { return c.applicationChanged || wiringChanged(f) }

// askGit sets the facts' GitAccess and Git. It follows the reading of the Secrets.
func (c *collection) askGit(ctx context.Context, f *check.Facts) []finding.Finding {
	if !f.WriteBack.InGit() {
		// This write-back works without git, so all that an unread source costs is the trial, which says so.
		commits, skipped := c.readSources(ctx, f, nil)
		if slices.ContainsFunc(commits, func(commit *gitfiles.Commit) bool { return commit != nil }) {
			logUnread(ctx, f.Ref.String(), f.SetGit(nil, commits))
		}
		return skipped
	}
	// Where the updater has no usable login, another finding already says so.
	if f.Repository() == "" || !f.CanLogInToGit() {
		return nil
	}

	var repository *git.Repository
	var target *gitfiles.Commit
	skipped := c.withDeadline(ctx, "the git server "+credentials.GitHost(f.Repository()), func(ctx context.Context) []finding.Finding {
		var listErr, fetchErr error
		repository, listErr = c.tryGitLogin(ctx, f)
		revision, _ := f.BaseRevision()
		if repository != nil && f.GitSources() != nil && repository.HasBranch(revision) {
			target, fetchErr = repository.Fetch(ctx, repository.Find(revision))
		}
		return skippedGitChecks(f.Repository(), cmp.Or(listErr, fetchErr))
	})
	if target == nil {
		return skipped
	}
	commits, sourceGaps := c.readSources(ctx, f, repository)
	if err := f.SetGit(target, commits); err != nil {
		skipped = append(skipped, finding.Finding{Code: finding.NotChecked, Subject: "files in " + redact.URL(f.Repository()), Err: err,
			Message: fmt.Sprintf("Some checks of %s are skipped, because %s.", f.Ref, err)})
	}
	return append(skipped, sourceGaps...)
}

// tryGitLogin lists the repository and tests a push, as the updater would log in, and records the server's verdict.
// The repository is nil unless it was listed. The error is a failure that is no verdict.
func (c *collection) tryGitLogin(ctx context.Context, f *check.Facts) (*git.Repository, error) {
	route, err := c.updaterRoute(ctx, f)
	if err != nil {
		return nil, err
	}
	access := &check.GitAccess{Secret: route.secret, TrustedBy: route.updaters.configMap}
	repository, err := c.git.List(ctx, route.Remote)
	unverified := errors.Is(err, git.ErrHostKey) || errors.Is(err, git.ErrCertificate)
	switch {
	case unverified && route.trustErr != nil:
		return nil, fmt.Errorf("the ConfigMap that would verify its server cannot be read: %w", route.trustErr)
	// Only with repocreds does the updater look at the host key.
	case errors.Is(err, git.ErrHostKey) && f.WantsRepoCreds():
		access.UnknownHostKey, err = err, nil
	case errors.Is(err, git.ErrRefused):
		access.LoginRefused, err = err, nil
	case err != nil:
		return nil, err
	default:
		access.Refs = &repository.Refs
		c.verifyAsUpdater(ctx, f, route, access)
		err = repository.TestPush(ctx)
		if errors.Is(err, git.ErrRefused) {
			access.PushDenied, err = err, nil
		}
	}
	f.GitAccess = access
	return repository, err
}

// readSources returns the commit that each source follows, or nil where it cannot be read.
// A source in the repository that the updater commits to is read from target, and any other as Argo CD would read it.
func (c *collection) readSources(ctx context.Context, f *check.Facts, target *git.Repository,
) ([]*gitfiles.Commit, []finding.Finding) {
	sources := f.GitSources()
	commits := make([]*gitfiles.Commit, len(sources))
	var skipped []finding.Finding
	for i, source := range sources {
		if source.URL == "" {
			continue
		}
		skipped = append(skipped, c.withDeadline(ctx, "the git server "+credentials.GitHost(source.URL), func(ctx context.Context) []finding.Finding {
			var err error
			commits[i], err = c.readSource(ctx, f, source, target)
			if errors.Is(err, git.ErrRunLimit) {
				return skippedGitChecks(source.URL, err)
			}
			// A URL with no server, such as a file's, is one that only Argo CD can read.
			if err != nil && credentials.GitHost(source.URL) != "" {
				f.UnreadSource = unfetched(source.URL, err)
			}
			return nil
		})...)
	}
	return commits, skipped
}

func (c *collection) readSource(ctx context.Context, f *check.Facts, source check.GitSource,
	repository *git.Repository,
) (*gitfiles.Commit, error) {
	if repository == nil || !credentials.SameRepository(source.URL, f.Repository()) {
		route, err := c.argoCDRoute(ctx, f, source.URL)
		if err != nil {
			return nil, err
		}
		repository, err = c.git.List(ctx, route.Remote)
		if err != nil {
			return nil, err
		}
	}
	ref := repository.Find(source.Revision)
	if plumbing.IsHash(source.Revision) {
		ref = source.Revision
	}
	if ref == "" {
		return nil, fmt.Errorf("the revision %q is no branch, tag or whole hash", source.Revision)
	}
	return repository.Fetch(ctx, ref)
}

func logUnread(ctx context.Context, what string, err error) {
	if err != nil {
		slog.DebugContext(ctx, "Doing without files from git", "for", what, "error", err.Error())
	}
}

// skippedGitChecks says why a repository could not be checked. All repositories of a server that is down share one finding.
func skippedGitChecks(url string, err error) []finding.Finding {
	if err == nil {
		return nil
	}
	if errors.Is(err, git.ErrRunLimit) {
		message := fmt.Sprintf("The files of %s and of any further repository are not checked, because %s. "+
			"Check fewer Applications in one run.", redact.URL(url), err)
		return []finding.Finding{{Code: finding.NotChecked, Subject: "files in git", Message: message, Err: err}}
	}
	host := credentials.GitHost(url)
	subject := "git server " + host
	if host == "" || errors.Is(err, git.ErrLimit) || errors.Is(err, errLoginWithheld) {
		subject = "git repository " + redact.URL(url)
	}
	advice := `To plan without git, set check_git = "never".`
	switch {
	case errors.Is(err, git.ErrCertificate):
		advice = fmt.Sprintf("Add its authority to the ConfigMap %s, under the key %q.",
			credentials.CertificatesConfigMap, credentials.GitHostname(url))
	case errors.Is(err, git.ErrHostKey):
		err = fmt.Errorf("it shows %w, and the ConfigMap %s has another for it", err, credentials.KnownHostsConfigMap)
		advice = "If the server's key has changed, update it there."
	}
	message := fmt.Sprintf("Git write-back to %s is not checked in full: %s. %s", redact.URL(url), err, advice)
	return []finding.Finding{{Code: finding.NotChecked, Subject: subject, Message: message, Err: err}}
}

// readGitForPrune gives the facts of pruned entries the files that a wiring has read,
// or else reads them as Argo CD would. A render then shows what runs without those entries.
func (c *collection) readGitForPrune(ctx context.Context, pruned *check.Facts, wirings []*check.Facts) {
	for _, f := range wirings {
		if f.Git != nil && f.Tool == pruned.Tool {
			pruned.Git = f.Git
		}
	}
	if len(pruned.Images) == 0 || !c.wantsGit(pruned) {
		return
	}
	if pruned.Git == nil {
		c.addSkipped(c.askGit(ctx, pruned))
	}
	c.addSkipped(c.tryWrites(ctx, pruned))
}
