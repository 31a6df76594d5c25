package audit

import (
	"context"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// TagsLeftInGit returns the versions in an Application's override file that the file of its successor does not have.
// It reports false if it could not read git, or the settings do not allow that.
func (a *Auditor) TagsLeftInGit(ctx context.Context, old, renamed object.Object) (left []check.LeftTag, read bool) {
	app, err := check.ApplicationOf(old)
	successor, successorErr := check.ApplicationOf(renamed)
	if err != nil || successorErr != nil || a.Checks == ChecksOff || a.CheckGit == Never {
		return nil, false
	}
	c := a.Collector.collect(Scope{})
	var wirings []*check.Facts
	for _, reference := range app.SelectAmong(c.readUpdaters(ctx, app), c.version) {
		wirings = append(wirings, check.OfReference(reference, app, c.version))
	}
	wirings = append(wirings, check.OfAnnotations(app, c.version, slices.ContainsFunc(app.Selections, check.Selection.Adopts)))
	for _, f := range wirings {
		if !f.WritesOverrideFile() {
			continue
		}
		next := f.Renamed(*successor)
		if next == nil || !c.readCommitted(ctx, f) || !c.readCommitted(ctx, next) {
			return nil, false
		}
		left, read = append(left, f.TagsLeftBy(next)...), true
	}
	return left, read
}

// readCommitted reports whether it could read the branch that the updater commits to.
// The checks of the new Application say why it cannot.
func (c *collection) readCommitted(ctx context.Context, f *check.Facts) bool {
	f.Installation, f.ArgoCDNamespace = c.installed, c.Namespace
	c.withDeadline(ctx, "the git server "+credentials.GitHost(f.Repository()), func(ctx context.Context) []finding.Finding {
		_, err := PinFacts{f, c}.ReadBranch(ctx)
		return skippedGitChecks(f.Repository(), err)
	})
	return f.Git != nil
}
