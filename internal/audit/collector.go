// Package audit gathers the facts that the checks need, from the cluster, the registries, git and Argo CD, and reports
// what the checks find. It also waits for images. It asks each question once a run, and never writes.
package audit

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/registry"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Collector serves one run of the provider. It is safe for concurrent use, and must not be copied.
type Collector struct {
	*client.Client
	FallbackLogins FallbackLogins
	planned        *Planned
	deadline       deadline

	// firstSecrets and namesAsked say when one list is cheaper than more reads by name.
	firstSecrets firstNames
	namesAsked   atomic.Int64

	// knownWirings holds the result of wiringsOf for each revision. Callers must not change it.
	knownWirings cache.Memo[string, []*check.Facts]

	// These remember what servers have answered.
	reviews    cache.Responses[access, bool]
	projects   cache.Responses[object.Ref, *argocd.Project]
	renders    cache.Responses[string, argocd.Description]
	owners     cache.Memo[ownerKey, object.Object]
	sameNames  cache.Memo[store.Query, map[string][]string]
	gitEntries gitEntries
	registries registry.Client
	git        git.Client
	trials     trials
}

// Planned holds what the plans of one run tell the checks of other resources, since the cluster does not have it yet.
type Planned struct {
	// annotations holds those that the run leaves on each Application that it has checked, by id.
	// The checks of an ImageUpdater use them in place of the live ones, which the same apply may be about to change.
	annotations cache.Map[string, map[string]string]
	// changed holds what stays the same in each Application that the run changes, by id.
	// Its own resource checks the rest, as that will be.
	changed cache.Map[string, unchangedParts]
	// resources holds the objects whose resources the run has planned.
	resources cache.Map[resourceKey, bool]
	// hosts holds the keys that the run gives to each SSH host.
	hosts cache.Map[plannedHost, credentials.KnownHost]
	// secrets holds the Secrets whose login the run changes.
	secrets cache.Map[object.Ref, object.Object]
	// gitEntries holds where the updater will commit for each Application.
	gitEntries gitEntries
	// versionChanged is set if the updater's version is not the one of the last apply.
	versionChanged atomic.Bool
}

// A Scope says how far a check reaches beyond the cluster.
type Scope struct {
	// Registries says which images' registries are asked.
	Registries Reach
	// Git says for which images git is read.
	Git Reach
	// Render has Argo CD render the sources even if nothing about them changes.
	Render bool
	// Audit makes the requests that a plan makes only for what changes.
	Audit bool
	// Waiting is set for the polls of a wait, which has a timeout of its own in place of the run's deadline.
	Waiting bool
	// Single leaves out the check that compares an Application with all others of its namespace.
	Single bool
	// Observe, if it is set, adds what runs to the facts before the rules are applied.
	Observe func(ctx context.Context, app *check.Application, wirings []*check.Facts)
}

// A Reach selects images.
type Reach int

// The values of check_registries and check_git, as they apply to one object's checks.
const (
	NoImage Reach = iota
	ChangedImages
	AllImages
)

func (r Reach) includes(changed bool) bool { return r == AllImages || r == ChangedImages && changed }

// A Report is the outcome of one object's checks.
type Report struct {
	// Configs holds the facts of each wiring that has images and is not superseded.
	Configs  []*check.Facts
	Findings []finding.Finding
	// Skipped holds a not-checked finding for each thing that could not be read. Its Subject names that thing.
	Skipped []finding.Finding
}

// isOutage reports whether the cluster did not answer, or answered with a server error.
func isOutage(err error) bool {
	return request.IsTransient(err) || errors.Is(err, context.DeadlineExceeded)
}

// Invalidate empties the cache of the kinds that an apply may create beside the object that is checked.
func (collector *Collector) Invalidate() {
	collector.reviews.Clear()
	for _, kind := range []kube.Kind{kube.Applications, kube.Secrets, kube.ImageUpdaters, kube.Deployments} {
		objectStore, err := collector.Store(kind)
		if err == nil {
			objectStore.Invalidate()
		}
	}
}
