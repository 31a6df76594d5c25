package audit

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// gitEntries knows where in git the updater commits for each Application. Its maps are by the Application's id.
type gitEntries struct {
	// live holds those of each namespace, as the run first found them.
	live cache.Memo[string, map[string][]check.GitEntry]

	mu sync.Mutex
	// checked holds those of the Applications that the run has checked, which a plan may be about to create or change.
	checked map[string][]check.GitEntry
}

func (g *gitEntries) record(app object.Ref, entries []check.GitEntry) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.checked == nil {
		g.checked = map[string][]check.GitEntry{}
	}
	g.checked[app.String()] = entries
}

// readOtherGitEntries finds where the updater commits for other Applications, if this one could share a file with them.
func (c *collection) readOtherGitEntries(ctx context.Context, f *check.Facts) {
	own := f.GitEntries()
	c.gitEntries.record(f.Ref, own)
	if len(own) == 0 {
		return
	}
	all := map[string][]check.GitEntry{}
	if object.CheckNamespace(f.Ref.Namespace) == nil && c.Outage() == nil {
		live, err := c.gitEntries.live.Do(f.Ref.Namespace, func() (map[string][]check.GitEntry, error) {
			return c.liveGitEntries(ctx, f.Ref.Namespace)
		})
		c.recordRead("the Applications of "+f.Ref.Namespace, err)
		maps.Copy(all, live)
	}
	c.gitEntries.mu.Lock()
	maps.Copy(all, c.gitEntries.checked)
	c.gitEntries.mu.Unlock()
	delete(all, f.Ref.String())
	for _, entries := range all {
		for _, entry := range entries {
			if slices.ContainsFunc(own, func(mine check.GitEntry) bool { return mine.Path == entry.Path }) {
				f.OtherGitEntries = append(f.OtherGitEntries, entry)
			}
		}
	}
}

func (c *collection) liveGitEntries(ctx context.Context, namespace string) (map[string][]check.GitEntry, error) {
	apps, err := c.list(request.FailFast(ctx), kube.Applications, store.Query{Namespace: namespace})
	updaters, _ := c.updaters(ctx, namespace) // The check of the Application itself reports a failure.
	entries := map[string][]check.GitEntry{}
	for _, live := range apps {
		app, err := check.ApplicationOf(live)
		if err != nil {
			continue
		}
		id := app.Ref().String()
		for _, reference := range app.SelectAmong(slices.Clone(updaters), c.version) {
			entries[id] = append(entries[id], check.OfReference(reference, app, c.version).GitEntries()...)
		}
		if adopted := slices.ContainsFunc(app.Selections, check.Selection.Adopts); adopted || len(app.Selections) == 0 {
			entries[id] = append(entries[id], check.OfAnnotations(app, c.version, adopted).GitEntries()...)
		}
	}
	return entries, err
}
