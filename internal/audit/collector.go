// Package audit gathers the facts that the checks need, from the cluster, the
// registries, git and Argo CD. It asks each question once a run, however many objects share it.
package audit

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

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
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Collector serves one run of the provider. It is safe for concurrent use, and must not be copied.
type Collector struct {
	// Version is the updater's, if the configuration states it. Namespace is Argo CD's.
	Version   updater.Version
	Namespace string
	// Started is when the run began.
	Started        time.Time
	FallbackLogins FallbackLogins

	// These fail if there is no such connection. Updaters returns those that may reach a namespace.
	Kubernetes func() (*kube.Client, error)
	Store      func(kube.Kind) (*store.Store, error)
	Finder     func() (*client.UpdaterFinder, error)
	Updaters   func(ctx context.Context, namespace string) ([]updater.Resource, error)
	// ArgoCD is nil without a connection to its API.
	ArgoCD func() (*argocd.Client, error)

	// applying is set once the run has seen an object that is younger than itself.
	applying atomic.Bool
	// outage is the cluster's latest failure to answer.
	outage   atomic.Pointer[outage]
	deadline deadline

	// plannedAnnotations holds the annotations that this run leaves on each Application that it has checked, by id.
	// The checks of an ImageUpdater use them in place of the live ones, which the same apply may be about to change.
	plannedAnnotations cache.Map[string, map[string]string]
	// plannedHosts holds the keys that this run gives to each SSH host.
	plannedHosts cache.Map[string, credentials.KnownHost]

	// firstSecrets and namesAsked say when one list is cheaper than more reads by name.
	firstSecrets firstNames
	namesAsked   atomic.Int64

	// These remember what servers have answered.
	reviews    cache.Responses[access, bool]
	projects   cache.Responses[object.Ref, *argocd.Project]
	renders    cache.Responses[string, *check.Rendered]
	owners     cache.Memo[ownerKey, object.Object]
	sameNames  cache.Memo[store.Query, map[string][]string]
	registries registry.Client
	git        git.Client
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
	Findings []check.Finding
	Gaps     []Gap
}

// A Gap is something that could not be checked.
type Gap struct {
	// Subject names what could not be read, such as "registry ghcr.io". A run says each once.
	Subject string
	// Message gives the cause, and what would let the check run.
	Message string
	// Err is the cause, where callers may want to tell one from another.
	Err error
}

// Applying reports whether there is any sign that the run is an apply.
// A provider is not told, and an apply plans each change again.
func (s *Collector) Applying() bool { return s.applying.Load() || s.Written() }

// Written reports whether the run has written to the cluster.
func (s *Collector) Written() bool {
	kinds := []kube.Kind{kube.Applications, kube.ApplicationSets, kube.Secrets, kube.ImageUpdaters, kube.ConfigMaps}
	return slices.ContainsFunc(kinds, func(kind kube.Kind) bool {
		objectStore, err := s.Store(kind)
		return err == nil && objectStore.Written()
	})
}

// outageExpiry is for how long a failure of the cluster keeps the checks from asking it again.
const outageExpiry = 45 * time.Second

type outage struct {
	err error
	at  time.Time
}

// Outage returns the error of a cluster that has just failed to answer, or nil.
// During an outage no check asks the cluster, since each would wait for the same timeout.
func (s *Collector) Outage() error {
	latest := s.outage.Load()
	if latest == nil || time.Since(latest.at) > outageExpiry {
		return nil
	}
	return latest.err
}

// isOutage reports whether the cluster did not answer, or answered with a server error.
func isOutage(err error) bool {
	return request.IsTransient(err) || errors.Is(err, context.DeadlineExceeded)
}

// recordOutage starts an outage if the error is one.
// It does not prolong an outage, whose own error callers pass back.
func (s *Collector) recordOutage(err error) {
	if isOutage(err) && s.Outage() == nil {
		s.outage.Store(&outage{err, time.Now()})
	}
}

// detectApply concludes that this is an apply if an object was created after the run began,
// presumably by another provider.
func (s *Collector) detectApply(o object.Object) {
	created, err := time.Parse(time.RFC3339, o.Child("metadata").GetString("creationTimestamp"))
	if err == nil && created.After(s.Started) {
		s.applying.Store(true)
	}
}

// Invalidate empties the cache of the kinds that an apply may create beside the object that is checked.
func (s *Collector) Invalidate() {
	s.reviews.Clear()
	for _, kind := range []kube.Kind{kube.Applications, kube.Secrets, kube.ImageUpdaters, kube.Deployments} {
		objectStore, err := s.Store(kind)
		if err == nil {
			objectStore.Invalidate()
		}
	}
}
