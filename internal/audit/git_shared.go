package audit

import (
	"context"
	"slices"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// gitEntries knows where in git the updater commits for each Application.
// Plans and audits each have their own, since an audit describes the cluster as it is.
type gitEntries struct {
	// listed holds all Applications of each namespace that an audit has listed already.
	listed cache.Map[string, []object.Object]
	// live holds the entries of each namespace by their path, as the run first found them.
	live cache.Memo[string, map[string][]check.GitEntry]

	mu sync.Mutex
	// checked holds, by id, those of the Applications that the run has checked, which a plan may be about to create or change.
	checked map[string][]check.GitEntry
}

// useList saves listing the namespaces again. The list has to have all Applications of each of its namespaces.
func (g *gitEntries) useList(applications []object.Object) {
	byNamespace := map[string][]object.Object{}
	for _, live := range applications {
		namespace := live.Ref().Namespace
		byNamespace[namespace] = append(byNamespace[namespace], live)
	}
	for namespace, listed := range byNamespace {
		g.listed.Put(namespace, listed)
	}
}

func (g *gitEntries) record(app object.Ref, entries []check.GitEntry) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.checked == nil {
		g.checked = map[string][]check.GitEntry{}
	}
	g.checked[app.String()] = entries
}

// at returns the entries at a path. What the run has checked of an Application replaces its live entries.
func (g *gitEntries) at(path string, live map[string][]check.GitEntry) []check.GitEntry {
	g.mu.Lock()
	defer g.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(live[path]), func(entry check.GitEntry) bool {
		_, checked := g.checked[entry.Application.String()]
		return checked
	})
	for _, entries := range g.checked {
		for _, entry := range entries {
			if entry.Path == path {
				found = append(found, entry)
			}
		}
	}
	return found
}

// readOtherGitEntries finds where the updater commits for other Applications, if this one could share a file with them.
func (c *collection) readOtherGitEntries(ctx context.Context, f *check.Facts) {
	if c.scope.Single {
		f.OthersUnread = true
		return
	}
	// These settings are held by another resource, which the plan may be about to change. That resource compares them.
	if c.ofDependents || f.Reference != nil && !f.Reference.Declared && !c.scope.Audit && !c.changesGit(f) {
		return
	}
	known := &c.planned.gitEntries
	if c.scope.Audit {
		known = &c.gitEntries
	}
	own := f.GitEntries()
	known.record(f.Ref, own)
	if len(own) == 0 {
		return
	}
	var live map[string][]check.GitEntry
	// An Application that the plan has not reached yet may be about to move to another file. So one that stays as it is
	// is compared only with those that the plan has reached, and the second of two says what they share.
	if (c.scope.Audit || c.changesGit(f)) && object.CheckNamespace(f.Ref.Namespace) == nil && c.Outage() == nil {
		var err error
		live, err = known.live.Do(f.Ref.Namespace, func() (map[string][]check.GitEntry, error) {
			return c.liveGitEntries(ctx, known, f.Ref.Namespace)
		})
		c.recordRead("the Applications of "+f.Ref.Namespace, err)
	}
	// All images of a wiring are committed to one path.
	f.OtherGitEntries = slices.DeleteFunc(known.at(own[0].Path, live), func(entry check.GitEntry) bool {
		return entry.Application.String() == f.Ref.String()
	})
}

func (c *collection) liveGitEntries(ctx context.Context, known *gitEntries, namespace string) (map[string][]check.GitEntry, error) {
	var err error
	apps, listed := known.listed.Get(namespace)
	if !listed {
		apps, err = c.list(request.FailFast(ctx), kube.Applications, store.Query{Namespace: namespace})
	}
	updaters, _ := c.updaters(ctx, namespace) // The check of the Application itself reports a failure.
	byPath := map[string][]check.GitEntry{}
	for _, live := range apps {
		for _, f := range wiringsOf(live, updaters, c.version) {
			for _, entry := range f.GitEntries() {
				byPath[entry.Path] = append(byPath[entry.Path], entry)
			}
		}
	}
	return byPath, err
}
