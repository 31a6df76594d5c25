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
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const (
	// clusterTimeout limits a few reads of the cluster. A failure is cached, so a run waits this long only once.
	clusterTimeout = 15 * time.Second
	// maxReadsByName is how many objects are read one by one before a single list request replaces the rest.
	maxReadsByName = 4
)

// A visit is one survey in progress.
type visit struct {
	*Surveyor
	scope   Scope
	report  Report
	version updater.Version
	// installed is nil until it is needed.
	installed *check.Installation
	// applicationChanged is set if the survey is of a change that creates an Application or edits its spec.
	applicationChanged bool
	// unread lists what could not be read from the cluster, and cause is the first error.
	unread []string
	cause  error
}

func (s *Surveyor) visit(scope Scope) *visit {
	return &visit{Surveyor: s, scope: scope, version: s.Version}
}

// WithClusterTimeout limits reads of the cluster that only a check needs. They give up quickly on a failing server.
func WithClusterTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(request.FailFast(ctx), clusterTimeout)
}

// recordRead reports whether a read succeeded. If it failed, it records what is missing from the facts.
func (v *visit) recordRead(what string, err error) bool {
	v.recordOutage(err)
	if err != nil && !slices.Contains(v.unread, what) {
		v.unread = append(v.unread, what)
		v.cause = cmp.Or(v.cause, err)
	}
	return err == nil
}

func (v *visit) addGaps(gaps []Gap) { v.report.Gaps = append(v.report.Gaps, gaps...) }

// finish returns the report, with one gap for all that the cluster would not show.
func (v *visit) finish() Report {
	if v.cause == nil {
		return v.report
	}
	message := fmt.Sprintf("The checks could not read %s: %s.",
		check.Enumerate(v.unread), strings.TrimSuffix(v.cause.Error(), "."))
	if !v.version.Known() {
		message += " The updater's version is unknown, so findings that depend on it are skipped: set updater_version."
	}
	if errors.Is(v.cause, store.ErrForbidden) {
		message += " Give the provider's account permission to get and list these."
	}
	v.report.Gaps = append(v.report.Gaps, Gap{Subject: "the cluster", Message: message, Err: v.cause})
	return v.report
}

func (v *visit) list(ctx context.Context, kind kube.Kind, query store.Query) ([]object.Object, error) {
	objectStore, err := v.Store(kind)
	if err != nil {
		return nil, err
	}
	return objectStore.ListCached(ctx, query)
}

// configMap returns a ConfigMap, or nil if it does not exist.
func (v *visit) configMap(ctx context.Context, namespace, name string) (object.Object, error) {
	objectStore, err := v.Store(kube.ConfigMaps)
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
func (v *visit) updaters(ctx context.Context, namespace string) ([]*updater.Resource, error) {
	if object.CheckNamespace(namespace) != nil {
		return nil, nil // It is not known yet.
	}
	if err := v.Outage(); err != nil {
		return nil, err
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	resources, err := v.Updaters(ctx, namespace)
	if err != nil {
		return nil, err
	}
	pointers := make([]*updater.Resource, len(resources))
	for i := range resources {
		pointers[i] = &resources[i]
	}
	return pointers, nil
}
