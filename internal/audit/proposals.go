package audit

import (
	"context"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// readProposals looks for tags that the updater has pushed to a branch, and that nobody has merged.
// A branch that cannot be read leaves its tag as not written.
func (c *collection) readProposals(ctx context.Context, f *check.Facts) {
	branches := f.ProposalBranches()
	if len(branches) == 0 {
		return
	}
	c.withDeadline(ctx, "the git server "+credentials.GitHost(f.Repository()), func(ctx context.Context) []finding.Finding {
		logUnread(ctx, redact.URL(f.Repository()), c.readBranches(ctx, f, branches))
		return nil
	})
}

func (c *collection) readBranches(ctx context.Context, f *check.Facts, branches []string) error {
	route, err := c.updaterRoute(ctx, f)
	if err != nil {
		return err
	}
	repository, err := c.git.List(ctx, route.Remote)
	if err != nil {
		return err
	}
	for _, branch := range branches {
		commit, err := repository.Fetch(ctx, gitfiles.BranchPrefix+branch)
		if err != nil {
			return err
		}
		f.AddProposal(branch, commit)
	}
	return nil
}
