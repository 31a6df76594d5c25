// Package memcluster keeps objects in memory, for quick tests of writes and waits that need no server.
// It uses no network, so it also works under the simulated clock of testing/synctest.
package memcluster

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Namespace is where Argo CD and the updater are, for the runs that Client starts.
const Namespace = "argocd"

// A Cluster holds objects of any kind. Like Kubernetes, it refuses a write over a newer version. It runs no controller,
// and knows no finalizers. The zero Cluster is ready to use, and safe for concurrent use.
type Cluster struct {
	// Refuse, if it is set, is asked before each request, and may fail it. The verb is one of Kubernetes' RBAC.
	Refuse func(verb string, kind kube.Kind, ref object.Ref) error

	mu      sync.Mutex
	objects map[kube.Kind]map[string]object.Object
	version int
}

// Client starts a run against the cluster.
func (c *Cluster) Client() *client.Client {
	return client.New(client.Settings{Namespace: Namespace, UpdaterNamespace: Namespace}, c.Connections())
}

// Connections reach the cluster, and no API of Argo CD.
func (c *Cluster) Connections() client.Connections {
	return client.Connections{
		Kubernetes: func() (*kube.Client, error) { return nil, client.ErrNoKubernetes },
		Objects:    func(kind kube.Kind) store.API { return api{c, kind} },
	}
}

// Put stores an object as another writer would, in place of any that has its address.
func (c *Cluster) Put(kind kube.Kind, o object.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(kind, o)
}

// Get returns a copy of an object, or nil if there is none.
func (c *Cluster) Get(kind kube.Kind, ref object.Ref) object.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.objects[kind][ref.String()]; o != nil {
		return o.Clone()
	}
	return nil
}

func (c *Cluster) put(kind kube.Kind, o object.Object) object.Object {
	if c.objects == nil {
		c.objects = map[kube.Kind]map[string]object.Object{}
	}
	if c.objects[kind] == nil {
		c.objects[kind] = map[string]object.Object{}
	}
	c.version++
	o = o.Clone()
	metadata := o.Ensure("metadata")
	metadata.SetString("resourceVersion", strconv.Itoa(c.version))
	if metadata["uid"] == nil {
		metadata.SetString("uid", "uid-"+strconv.Itoa(c.version))
		metadata.SetString("creationTimestamp", time.Now().UTC().Format(time.RFC3339))
	}
	c.objects[kind][o.Ref().String()] = o
	return o
}

// An api serves one kind.
type api struct {
	cluster *Cluster
	kind    kube.Kind
}

// serve answers one request. handle receives the stored object, which may be nil.
func (a api) serve(verb string, ref object.Ref, handle func(stored object.Object) (object.Object, error)) ([]byte, error) {
	if a.cluster.Refuse != nil {
		if err := a.cluster.Refuse(verb, a.kind, ref); err != nil {
			return nil, err
		}
	}
	a.cluster.mu.Lock()
	defer a.cluster.mu.Unlock()
	result, err := handle(a.cluster.objects[a.kind][ref.String()])
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

func (a api) Denies(_ context.Context, verb string, ref object.Ref) bool {
	return a.cluster.Refuse != nil && errors.Is(a.cluster.Refuse(verb, a.kind, ref), store.ErrForbidden)
}

func (a api) Get(_ context.Context, ref object.Ref) ([]byte, error) {
	return a.serve("get", ref, func(stored object.Object) (object.Object, error) {
		if stored == nil {
			return nil, store.ErrNotFound
		}
		return stored, nil
	})
}

func (a api) List(_ context.Context, query store.Query, each func([]byte) error) error {
	selector, err := labels.Parse(query.Selector)
	if err != nil {
		return err
	}
	var all map[string]object.Object
	_, err = a.serve("list", object.Ref{Namespace: query.Namespace}, func(object.Object) (object.Object, error) {
		all = maps.Clone(a.cluster.objects[a.kind])
		return nil, nil
	})
	for _, id := range slices.Sorted(maps.Keys(all)) {
		o := all[id]
		inNamespace := query.Namespace == "" || query.Namespace == o.Ref().Namespace
		named := query.Name == "" || query.Name == o.Ref().Name
		if !inNamespace || !named || !selector.Matches(labels.Set(o.Metadata().Labels)) {
			continue
		}
		data, err := json.Marshal(o)
		if err == nil {
			err = each(data)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (a api) Create(_ context.Context, o object.Object) ([]byte, error) {
	return a.serve("create", o.Ref(), func(stored object.Object) (object.Object, error) {
		if stored != nil {
			return nil, store.ErrExists
		}
		return a.cluster.put(a.kind, o), nil
	})
}

func (a api) Replace(_ context.Context, o object.Object) ([]byte, error) {
	return a.serve("update", o.Ref(), func(stored object.Object) (object.Object, error) {
		switch {
		case stored == nil:
			return nil, store.ErrNotFound
		case stored.At("metadata.resourceVersion") != o.At("metadata.resourceVersion"):
			return nil, store.ErrConflict
		}
		return a.cluster.put(a.kind, o), nil
	})
}

func (a api) Delete(_ context.Context, ref object.Ref) error {
	_, err := a.serve("delete", ref, func(stored object.Object) (object.Object, error) {
		if stored == nil {
			return nil, store.ErrNotFound
		}
		delete(a.cluster.objects[a.kind], ref.String())
		return nil, nil
	})
	return err
}
