package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const (
	// clusterTimeout limits a few reads of the cluster. A failure is cached, so a run waits this long only once.
	clusterTimeout = 15 * time.Second
	// maxReadsByName is how many objects are read one by one before a single list request replaces the rest.
	maxReadsByName = 4
)

// A collection is the gathering of facts for one object, while it is in progress.
type collection struct {
	*Collector
	scope   Scope
	report  Report
	version updater.Version
	// installed is nil until it is needed.
	installed *check.Installation
	// applicationChanged is set if the change creates an Application or edits its spec.
	applicationChanged bool
	// sourcesChanged is set if it creates one or edits its sources.
	sourcesChanged bool
	// ofDependents is set if the object is checked because one of its inputs changes.
	ofDependents bool
	// skipsTrial is set if that input, such as a login or a host key, cannot change what a write does.
	skipsTrial bool
	// unread lists what could not be read from the cluster, and cause is the first error.
	unread []string
	cause  error
}

func (collector *Collector) collect(scope Scope) *collection {
	return &collection{Collector: collector, scope: scope, version: collector.UpdaterVersion}
}

// WithClusterTimeout limits reads of the cluster that only a check needs. They give up quickly on a failing server.
func WithClusterTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(request.FailFast(ctx), clusterTimeout)
}

// recordRead reports whether a read succeeded. If it failed, it records what is missing from the facts.
func (c *collection) recordRead(what string, err error) bool {
	if err != nil && !slices.Contains(c.unread, what) {
		c.unread = append(c.unread, what)
		c.cause = cmp.Or(c.cause, err)
	}
	return err == nil
}

func (c *collection) addSkipped(skipped []finding.Finding) {
	c.report.Skipped = append(c.report.Skipped, skipped...)
}

// finish returns the report, with one not-checked finding for all that the cluster would not show.
func (c *collection) finish() Report {
	if c.cause == nil {
		return c.report
	}
	if c.lacksOnlySecrets() {
		c.report.Skipped = append(c.report.Skipped, SecretsForbidden(c.cause))
		return c.report
	}
	message := fmt.Sprintf("The checks could not read %s: %s.",
		finding.Enumerate(c.unread), strings.TrimSuffix(c.cause.Error(), "."))
	if !c.version.Known() {
		message += " The updater's version is unknown, so findings that depend on it are skipped: set updater_version."
	}
	if errors.Is(c.cause, store.ErrForbidden) {
		message += " Give the provider's account permission to get and list these."
	}
	c.report.Skipped = append(c.report.Skipped, finding.Finding{Code: finding.NotChecked, Subject: "the cluster", Message: message, Err: c.cause})
	return c.report
}

func (c *collection) list(ctx context.Context, kind kube.Kind, query store.Query) ([]object.Object, error) {
	objectStore, err := c.Store(kind)
	if err != nil {
		return nil, err
	}
	return objectStore.ListCached(ctx, query)
}

// configMap returns a ConfigMap, or nil if it does not exist.
func (c *collection) configMap(ctx context.Context, namespace, name string) (object.Object, error) {
	objectStore, err := c.Store(kube.ConfigMaps)
	if err != nil {
		return nil, err
	}
	configMap, err := objectStore.GetCached(ctx, object.Ref{Namespace: namespace, Name: name})
	if store.IsAbsent(err) {
		return nil, nil
	}
	return configMap, err
}

// updaters returns the ImageUpdaters that may reach a namespace. It is nil if they cannot be read.
func (c *collection) updaters(ctx context.Context, namespace string) ([]*updater.Resource, error) {
	if object.CheckNamespace(namespace) != nil {
		return nil, nil // It is not known yet.
	}
	if err := c.Outage(); err != nil {
		return nil, err
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	resources, err := c.ImageUpdaters(ctx, namespace)
	if err != nil {
		return nil, err
	}
	pointers := make([]*updater.Resource, len(resources))
	for i := range resources {
		pointers[i] = &resources[i]
	}
	return pointers, nil
}
