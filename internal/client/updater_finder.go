package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// ErrNotInstalled means that the namespace was read, and holds no updater.
// Any other error of a Finder means that it could not look.
var ErrNotInstalled = errors.New("no Deployment of Image Updater")

// An UpdaterFinder reads through its Stores' caches, so it makes each request at most once between writes,
// unless the context asks for a fresh answer; see cache.Fresh.
// It is safe for concurrent use, and must not be copied.
type UpdaterFinder struct {
	Deployments, ConfigMaps, CRDs *store.Store
	// Namespace is where the updater runs.
	Namespace string
	// Declared is the version that the user gave, which overrides detection.
	Declared updater.Version

	parsed cache.Memo[registriesFile, registriesconf.Config]
}

// A registriesFile is the text of a registries.conf, with the version of the updater that reads it.
type registriesFile struct {
	text    string
	version updater.Version
}

// Deployment returns the updater of the namespace. If there are several, it prefers one that runs.
func (f *UpdaterFinder) Deployment(ctx context.Context) (updater.Deployment, error) {
	found, err := f.deployments(ctx)
	if err != nil {
		return updater.Deployment{}, err
	}
	return slices.MaxFunc(found, func(a, b updater.Deployment) int {
		return cmp.Or(cmp.Compare(min(a.Replicas, 1), min(b.Replicas, 1)), cmp.Compare(a.ReadyReplicas, b.ReadyReplicas))
	}), nil
}

func (f *UpdaterFinder) deployments(ctx context.Context) ([]updater.Deployment, error) {
	all, err := f.Deployments.ListCached(ctx, store.Query{Namespace: f.Namespace})
	if err != nil {
		return nil, err
	}
	var found []updater.Deployment
	for _, o := range all {
		if d, ok := updater.ParseDeployment(o); ok {
			found = append(found, d)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%w in the namespace %q", ErrNotInstalled, f.Namespace)
	}
	return found, nil
}

// Scope returns the settings that limit what the updater looks at.
func (f *UpdaterFinder) Scope(ctx context.Context) (updater.Scope, error) {
	d, err := f.Deployment(ctx)
	if err != nil {
		return updater.Scope{}, err
	}
	return d.Scope(func(name string) (object.Object, error) { return f.ReadConfigMap(ctx, name) })
}

// ConfigMap returns the address of the updater's ConfigMap: the one that it mounts, or else the default.
func (f *UpdaterFinder) ConfigMap(ctx context.Context) object.Ref {
	d, _ := f.Deployment(ctx)
	return object.Ref{Namespace: f.Namespace, Name: cmp.Or(d.ConfigMap, updater.DefaultConfigMap)}
}

// Registries returns the updater's registries.conf, which is nil if there is none. Callers must not change it.
// The error is a *finding.Finding if this updater would refuse the file, and otherwise says why it could not be read.
func (f *UpdaterFinder) Registries(ctx context.Context) (registriesconf.Config, error) {
	configMap, err := f.ReadConfigMap(ctx, f.ConfigMap(ctx).Name)
	if err != nil {
		return nil, err
	}
	s := registriesFile{RegistriesConf(configMap), f.Version(ctx)}
	return f.parsed.Do(s, func() (registriesconf.Config, error) { return registriesconf.Parse(s.text, s.version) })
}

// ReadConfigMap returns a ConfigMap of the namespace, or nil if there is none, as the updater's manifests allow.
// Callers must not change it.
func (f *UpdaterFinder) ReadConfigMap(ctx context.Context, name string) (object.Object, error) {
	configMap, err := f.ConfigMaps.GetCached(ctx, object.Ref{Namespace: f.Namespace, Name: name})
	if store.IsAbsent(err) {
		return nil, nil
	}
	return configMap, err
}
