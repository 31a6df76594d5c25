// Package client holds the connections of one run, and the stores through which all its reads and writes go.
// The packages below it each speak to one kind of server.
package client

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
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

// Settings say where Argo CD and the updater are.
type Settings struct {
	// Namespace is Argo CD's, and UpdaterNamespace is the updater's. Each is empty while it is unknown.
	Namespace        string
	UpdaterNamespace string
	// UpdaterVersion is set if the user overrides its detection.
	UpdaterVersion updater.Version
}

// Connections prepare the two clients. A Client calls each at most once, when it first needs it.
type Connections struct {
	Kubernetes func() (*kube.Client, error)
	// ArgoCD is nil unless there is a connection to Argo CD's API.
	ArgoCD func() (*argocd.Client, error)
	// Objects, if it is set, serves every kind of object in place of both. It is for tests that need no server.
	Objects func(kube.Kind) store.API
}

// A Client serves one run. The CLI starts a new run for each plan and for each apply. It is safe for concurrent use.
type Client struct {
	Settings
	connections Connections
	phase       atomic.Int32
	// All stores of one server share its policy, so that an outage is waited out once.
	clusterRetries, argoCDRetries *request.RetryPolicy

	snapshots savedSnapshots
	// serversIdentity is set once identifyServers has succeeded.
	serversIdentity atomic.Pointer[string]

	stores  cache.Memo[kube.Kind, *store.Store]
	finders cache.Memo[string, *UpdaterFinder]
	// parsedUpdaters holds each revision of an ImageUpdater, so that it is parsed once for all Applications.
	parsedUpdaters cache.Memo[string, updater.Resource]
}

// New starts a run. It makes no request.
func New(settings Settings, connections Connections) *Client {
	connections.Kubernetes = sync.OnceValues(connections.Kubernetes)
	if connections.ArgoCD != nil {
		connections.ArgoCD = sync.OnceValues(connections.ArgoCD)
	}
	return &Client{
		Settings: settings, connections: connections,
		clusterRetries: store.NewRetryPolicy(), argoCDRetries: store.NewRetryPolicy(),
	}
}

// HasArgoCD reports whether there is a connection to Argo CD's API.
func (c *Client) HasArgoCD() bool { return c.connections.ArgoCD != nil }

// ArgoCD returns the client for Argo CD's API. Call it only if HasArgoCD.
func (c *Client) ArgoCD() (*argocd.Client, error) { return c.connections.ArgoCD() }

// Outage returns the error of a cluster that has just failed to answer a check, or nil.
// During an outage no check asks the cluster, since each would wait for the same timeout.
func (c *Client) Outage() error { return c.clusterRetries.Outage() }

// Kubernetes returns the client for the cluster.
func (c *Client) Kubernetes() (*kube.Client, error) { return c.connections.Kubernetes() }

// Store returns the run's one Store for a kind, so that all resources share its cache.
// Applications and their sets go through Argo CD's API if the provider has that connection.
// Everything else needs Kubernetes.
func (c *Client) Store(kind kube.Kind) (*store.Store, error) {
	return c.stores.Do(kind, func() (*store.Store, error) {
		api, retries, err := c.api(kind)
		if err != nil {
			return nil, err
		}
		var trim func([]byte) ([]byte, error)
		if kind == kube.Applications {
			trim = application.Trim
		}
		return store.New(kind.Kind, api, retries, trim), nil
	})
}

func (c *Client) api(kind kube.Kind) (store.API, *request.RetryPolicy, error) {
	if c.connections.Objects != nil || !c.HasArgoCD() || kind != kube.Applications && kind != kube.ApplicationSets {
		api, err := c.kubernetesAPI(kind)
		return api, c.clusterRetries, err
	}
	argoCD, err := c.ArgoCD()
	switch {
	case err != nil:
		return nil, nil, err
	case kind == kube.ApplicationSets:
		return argoCD.ApplicationSets(), c.argoCDRetries, nil
	}
	return argoCD, c.argoCDRetries, nil
}

func (c *Client) kubernetesAPI(kind kube.Kind) (store.API, error) {
	if c.connections.Objects != nil {
		return c.connections.Objects(kind), nil
	}
	cluster, err := c.Kubernetes()
	if err != nil {
		return nil, err
	}
	return cluster.API(kind), nil
}

// ApplicationInKubernetes reads an Application from the cluster, even if the provider has a connection to Argo CD's API.
func (c *Client) ApplicationInKubernetes(ctx context.Context, ref object.Ref) (object.Object, error) {
	api, err := c.kubernetesAPI(kube.Applications)
	if err != nil {
		return nil, err
	}
	return store.New(kube.Applications.Kind, api, c.clusterRetries, nil).Get(ctx, ref)
}

// Finder returns the UpdaterFinder for the updater in a namespace. The namespace is empty while it is unknown.
func (c *Client) Finder(namespace string) (*UpdaterFinder, error) {
	return c.finders.Do(namespace, func() (*UpdaterFinder, error) { return c.newFinder(namespace) })
}

func (c *Client) newFinder(namespace string) (*UpdaterFinder, error) {
	deployments, deploymentsErr := c.Store(kube.Deployments)
	configMaps, configMapsErr := c.Store(kube.ConfigMaps)
	crds, crdsErr := c.Store(kube.Definitions)
	if err := cmp.Or(deploymentsErr, configMapsErr, crdsErr); err != nil {
		return nil, err
	}
	if namespace == "" {
		return nil, ErrUnknownConnection
	}
	return &UpdaterFinder{
		Deployments: deployments, ConfigMaps: configMaps, CRDs: crds,
		Namespace: namespace, Declared: c.UpdaterVersion,
	}, nil
}
