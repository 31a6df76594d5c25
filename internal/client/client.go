// Package session holds the state of one run of the provider: its connections, its caches, and the
// findings that it has already reported. The CLI starts a new run for each plan and for each apply.
//
// The package also has the steps that need this state, such as writing an Application. It knows no Terraform types.
package session

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// ErrUnknownConnection means that the provider's connection depends on values that are not known before apply.
// A plan then skips what needs the cluster, and a refresh keeps the state as it is.
var ErrUnknownConnection = errors.New("the provider's connection depends on values that are not known yet. " +
	"Apply what it depends on first, for instance with -target")

// ErrNoKubernetes means that the provider has only Argo CD's API, which serves only Applications and their sets.
var ErrNoKubernetes = errors.New("the provider has only an argocd block, which cannot reach other Kubernetes objects. " +
	`Add a kubernetes block, such as kubernetes { config_path = "~/.kube/config" }. ` +
	"Applications and ApplicationSets will still go through Argo CD's API")

// started is about when the CLI started the provider.
var started = time.Now()

// Connections prepare the provider's two clients. A Session calls each at most once, when it first needs the client.
type Connections struct {
	Kubernetes func() (*kube.Client, error)
	// ArgoCD is nil unless the provider has an argocd block.
	ArgoCD func() (*argocd.Client, error)
}

// A Session is one run of the configured provider. It is safe for concurrent use.
type Session struct {
	Settings
	// Collector gathers the facts for the checks.
	Collector *audit.Collector
	// Replacements carries an Application from one step of its replacement to the next.
	Replacements Replacements

	connections Connections
	// isPlan is set if the run is certainly a plan.
	isPlan bool

	stores  cache.Memo[kube.Kind, *store.Store]
	finders cache.Memo[string, *client.UpdaterFinder]
	// parsedUpdaters holds each revision of an ImageUpdater, so that it is parsed once for all Applications.
	parsedUpdaters cache.Memo[string, updater.Resource]

	// These hold an object by its id, from its refresh until its plan, which then needs no request of its own.
	refreshedApplications, refreshedSets cache.Map[string, object.Object]

	// reported holds the key of each warning that the run has come upon.
	reported cache.Map[string, bool]
	// firstMissed holds the time at which a write first found each missing object missing.
	firstMissed cache.Map[string, time.Time]

	// The CLI applies resources in any order. These let a write finish what an earlier one began.
	writtenSets writtenSets
	// keptSecrets holds each Secret from which this run has removed one of several logins.
	keptSecrets cache.Map[object.Ref, bool]
	// nextDefaults holds, for each ConfigMap, the ID of the registry entry that waits to become the default.
	nextDefaults cache.Map[object.Ref, string]
	// editLocks holds a lock for each ConfigMap whose registries.conf the run edits.
	editLocks cache.Map[object.Ref, *sync.Mutex]
}

// New starts a run. It makes no request.
func New(settings Settings, connections Connections) *Session {
	connections.Kubernetes = sync.OnceValues(connections.Kubernetes)
	if connections.ArgoCD != nil {
		connections.ArgoCD = sync.OnceValues(connections.ArgoCD)
	}
	s := &Session{Settings: settings, connections: connections, isPlan: detectPlan(settings)}
	if settings.CommandID != "" {
		removeOldMarkers()
	}
	s.Collector = &audit.Collector{
		Version:        settings.UpdaterVersion,
		Namespace:      settings.Namespace,
		Started:        started,
		FallbackLogins: settings.FallbackLogins,
		Kubernetes:     connections.Kubernetes,
		ArgoCD:         connections.ArgoCD,
		Store:          s.Store,
		Finder:         func() (*client.UpdaterFinder, error) { return s.finder(settings.UpdaterNamespace) },
		Updaters:       s.imageUpdaters,
	}
	return s
}

// forDataSource returns the context in which a data source reads.
//
// A plan changes nothing, so its data sources share every response, and a repository is listed once.
// During an apply each reads afresh, because the resources that it depends on may just have pushed an image.
func (s *Session) forDataSource(ctx context.Context) context.Context {
	if s.isPlan {
		return ctx
	}
	return cache.Fresh(ctx)
}

// Kubernetes returns the client for the cluster.
func (s *Session) Kubernetes() (*kube.Client, error) { return s.connections.Kubernetes() }

// Store returns the run's one Store for a kind, so that all resources share its cache.
// Applications and their sets go through Argo CD's API if the provider has that connection.
// Everything else needs Kubernetes.
func (s *Session) Store(kind kube.Kind) (*store.Store, error) {
	return s.stores.Do(kind, func() (*store.Store, error) {
		api, err := s.api(kind)
		if err != nil {
			return nil, err
		}
		var trim func([]byte) ([]byte, error)
		if kind == kube.Applications {
			trim = application.Trim
		}
		objectStore := store.NewStore(api, trim)
		objectStore.Kind = kind.Kind
		return objectStore, nil
	})
}

func (s *Session) api(kind kube.Kind) (store.API, error) {
	if kind == kube.Applications && s.connections.ArgoCD != nil {
		return s.connections.ArgoCD()
	}
	if kind == kube.ApplicationSets && s.connections.ArgoCD != nil {
		connection, err := s.connections.ArgoCD()
		if err != nil {
			return nil, err
		}
		return connection.ApplicationSets(), nil
	}
	connection, err := s.Kubernetes()
	if err != nil {
		return nil, err
	}
	return connection.API(kind), nil
}

// finder returns the Finder for the updater in a namespace. The namespace is empty while it is unknown.
func (s *Session) finder(namespace string) (*client.UpdaterFinder, error) {
	return s.finders.Do(namespace, func() (*client.UpdaterFinder, error) { return s.newFinder(namespace) })
}

func (s *Session) newFinder(namespace string) (*client.UpdaterFinder, error) {
	deployments, deploymentsErr := s.Store(kube.Deployments)
	configMaps, configMapsErr := s.Store(kube.ConfigMaps)
	crds, crdsErr := s.Store(kube.Definitions)
	if err := cmp.Or(deploymentsErr, configMapsErr, crdsErr); err != nil {
		return nil, err
	}
	if namespace == "" {
		return nil, ErrUnknownConnection
	}
	return &client.UpdaterFinder{
		Deployments: deployments, ConfigMaps: configMaps, CRDs: crds,
		Namespace: namespace, Declared: s.UpdaterVersion,
	}, nil
}
