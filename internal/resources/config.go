// Package resources holds the provider's resources, data sources and functions: their schemas and thin CRUD.
package resources

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// The values of the provider's checks and check_registries.
const (
	ChecksWarn  = "warn"
	ChecksError = "error"
	ChecksOff   = "off"

	RegistriesOnChanges = "changes"
	RegistriesAlways    = "always"
	RegistriesNever     = "never"
)

// ErrUnknownConnection means that the provider's connection depends on values that are not known before apply.
// A plan then skips what needs the cluster, and a refresh keeps the state as it is.
var ErrUnknownConnection = errors.New("the provider's connection depends on values that are not known yet. " +
	"Apply what it depends on first, for instance with -target")

// ErrNoKubernetes means that the provider has only Argo CD's API, which serves nothing but Applications.
var ErrNoKubernetes = errors.New("the provider has only an argocd block, which reaches nothing but Applications. " +
	`Add a kubernetes block, such as kubernetes { config_path = "~/.kube/config" }; Applications will still go through Argo CD's API`)

// A Config is the configured provider, shared by everything in one run.
type Config struct {
	// Namespace and UpdaterNamespace are empty while they are unknown.
	Namespace        string
	UpdaterNamespace string
	// UpdaterVersion is set if the user overrides detection.
	UpdaterVersion    updater.Version
	Checks            string
	CheckRegistries   string
	IgnoreChecks      []string
	IgnoreLabels      []string
	IgnoreAnnotations []string

	// Kubernetes and Applications prepare their connection on the first call.
	Kubernetes   func() (*kube.Client, error)
	Applications func() (*storage.Store, error)
	// ArgoCD is nil unless the provider has that block.
	ArgoCD func() (*argocd.Client, error)

	// parsedUpdaters holds each revision of an ImageUpdater, parsed once for all Applications.
	parsedUpdaters cache.Memo[string, updater.Resource]
	checks         checksState
	resumptions    resumptions
	finders        cache.Memo[string, *installation.Finder]
}

// store returns the Store of a kind that only Kubernetes serves.
func (c *Config) store(kind kube.Kind) (*storage.Store, error) {
	client, err := c.Kubernetes()
	if err != nil {
		return nil, err
	}
	return client.Store(kind), nil
}

// lacksKubernetes fails the plan of a resource that only Kubernetes serves, if the provider has only Argo CD's API.
func (c *Config) lacksKubernetes(s subject, diags *diag.Diagnostics) bool {
	_, err := c.Kubernetes()
	lacks := errors.Is(err, ErrNoKubernetes)
	if lacks {
		diags.AddError(s.typeName+" needs the kubernetes block", tfschema.Sentence(err))
	}
	return lacks
}

// installation returns the run's one Finder for the updater of a namespace, which is empty while unknown.
func (c *Config) installation(namespace string) (*installation.Finder, error) {
	return c.finders.Do(namespace, func() (*installation.Finder, error) {
		client, err := c.Kubernetes()
		if err != nil {
			return nil, err
		}
		if namespace == "" {
			return nil, ErrUnknownConnection
		}
		return &installation.Finder{
			Deployments: client.Store(kube.Deployments), ConfigMaps: client.Store(kube.ConfigMaps), CRDs: client.Store(kube.Definitions),
			Namespace: namespace, Declared: c.UpdaterVersion,
		}, nil
	})
}

// configured is embedded by each resource to receive the Config, which is nil during validate.
type configured struct{ config *Config }

func (c *configured) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.config, _ = req.ProviderData.(*Config)
}
