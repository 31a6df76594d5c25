package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/retry"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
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
	return context.WithTimeout(retry.FailFast(ctx), clusterTimeout)
}

// recordRead reports whether a read succeeded. If it failed, it records what is missing from the facts.
func (v *visit) recordRead(what string, err error) bool {
	v.recordOutage(err)
	if err != nil && !slices.Contains(v.unread, what) {
		v.unread, v.cause = append(v.unread, what), cmp.Or(v.cause, err)
	}
	return err == nil
}

// isOutage reports whether the cluster did not answer, or answered with a server error.
func isOutage(err error) bool {
	return retry.IsTransient(err) || errors.Is(err, context.DeadlineExceeded)
}

// finish returns the report, with one gap for all that the cluster would not show.
func (v *visit) finish() Report {
	if v.cause == nil {
		return v.report
	}
	message := fmt.Sprintf("The checks could not read %s: %s.", check.Enumerate(v.unread), strings.TrimSuffix(v.cause.Error(), "."))
	if !v.version.Known() {
		message += " The updater's version is unknown, so findings that depend on it are skipped: set updater_version."
	}
	if errors.Is(v.cause, storage.ErrForbidden) {
		message += " Give the provider's account permission to get and list these."
	}
	v.report.Gaps = append(v.report.Gaps, Gap{Subject: "the cluster", Message: message, Err: v.cause})
	return v.report
}

// readInstallation finds the updater, and sets the version.
func (v *visit) readInstallation(ctx context.Context) {
	v.installed = &check.Installation{Namespace: v.Namespace}
	finder, err := v.Finder()
	if !v.recordRead("the updater's installation", cmp.Or(err, v.Outage())) {
		return
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	i := v.installed
	deployment, err := finder.Deployment(ctx)
	i.Namespace, i.Missing = finder.Namespace, errors.Is(err, installation.ErrNotInstalled)
	found := !i.Missing && v.recordRead("the Deployments of "+i.Namespace, err)
	if isOutage(err) {
		return
	}
	if v.version = finder.Version(ctx); found {
		i.Deployment = &deployment
		v.detectApply(deployment.Object)
		// A setting that only the Pod can resolve is no gap worth a warning.
		if scope, err := finder.Scope(ctx); err == nil {
			i.Scope = &scope
		}
	}

	i.Registries, err = finder.Registries(ctx)
	if _, refused := errors.AsType[*updater.Fault](err); refused {
		i.RegistriesFault = err
	} else {
		i.RegistriesRead = v.recordRead("the updater's ConfigMap", err)
	}
	if len(i.Registries) > 0 && i.Deployment != nil {
		configMap, _ := finder.ConfigMaps.GetCached(ctx, finder.ConfigMap(ctx)) // It has just been read.
		i.RegistriesChanged, i.Started = check.LastWritten(configMap, registriesconf.FileName), v.lastStart(ctx, deployment)
	}
}

// lastStart returns when a Pod of the updater last read its configuration, or is about to. It is zero if there is none.
func (v *visit) lastStart(ctx context.Context, d updater.Deployment) time.Time {
	selector := labels.Set(d.Object.Child("spec", "selector").GetStringMap("matchLabels")).String()
	pods, err := v.list(ctx, kube.Pods, storage.Query{Namespace: d.Ref.Namespace, Selector: selector})
	v.recordRead("the updater's Pods", err)
	var last string
	for _, pod := range pods {
		var running string
		for _, container := range pod.Child("status").Children("containerStatuses") {
			running = max(running, container.Child("state", "running").GetString("startedAt"))
		}
		last = max(last, cmp.Or(running, pod.Child("status").GetString("startTime"), pod.Child("metadata").GetString("creationTimestamp")))
	}
	started, _ := time.Parse(time.RFC3339, last)
	// The Pod of a restart that has just been asked for may not be listed yet.
	if restarted := d.Restarted(); !started.IsZero() && restarted.After(started) {
		return restarted
	}
	return started
}

func (v *visit) list(ctx context.Context, kind kube.Kind, query storage.Query) ([]object.Object, error) {
	store, err := v.Store(kind)
	if err != nil {
		return nil, err
	}
	return store.ListCached(ctx, query)
}

// readCredentials reads the Secrets with which the updater would log in.
func (v *visit) readCredentials(ctx context.Context, f *check.Facts) {
	if v.Outage() != nil {
		return
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	f.Secrets = map[object.Ref]object.Object{}
	for _, ref := range f.WantedSecrets() {
		if secret, err := v.Secret(ctx, ref); v.recordRead("the Secrets of "+ref.Namespace, err) {
			f.Secrets[ref] = secret
			if secret != nil && v.hiddenFromUpdater(ctx, ref) {
				f.ForbiddenSecrets = append(f.ForbiddenSecrets, ref)
			}
		}
	}
	if f.WantsRepoCreds() && f.App != nil && v.Namespace != "" {
		namespace := v.Namespace
		if v.installed.Scope != nil {
			namespace = v.installed.Scope.ArgoCDNamespace
		}
		secrets, err := v.list(ctx, kube.Secrets, storage.Query{Namespace: namespace, Selector: credentials.RepositorySelector})
		if v.recordRead("the Secrets of "+namespace, err) {
			f.RepoCreds = append([]object.Object{}, secrets...)
		}
	}
}

// Secret returns a Secret, or nil if it does not exist. Callers must not change it.
func (s *Surveyor) Secret(ctx context.Context, ref object.Ref) (object.Object, error) {
	store, err := s.Store(kube.Secrets)
	if err != nil {
		return nil, err
	}
	// An apply writes between its reads, so a list would have to be made again and again.
	if !s.readsByName(ref) && !store.Written() {
		if all, err := store.ListCached(retry.FailFast(ctx), storage.Query{Namespace: ref.Namespace}); err == nil {
			if i := slices.IndexFunc(all, func(o object.Object) bool { return o.Child("metadata").GetString("name") == ref.Name }); i >= 0 {
				return all[i], nil
			}
			return nil, nil
		} else if isOutage(err) {
			return nil, err
		}
	}
	secret, err := store.GetCached(retry.FailFast(ctx), ref)
	if storage.IsAbsent(err) {
		return nil, nil
	}
	s.detectApply(secret)
	return secret, err
}

func (s *Surveyor) readsByName(ref object.Ref) bool {
	s.secretsMu.Lock()
	defer s.secretsMu.Unlock()
	if s.secrets == nil {
		s.secrets = map[string][]string{}
	}
	names := s.secrets[ref.Namespace]
	if len(names) < maxReadsByName && !slices.Contains(names, ref.Name) {
		s.secrets[ref.Namespace] = append(names, ref.Name)
	}
	return slices.Contains(s.secrets[ref.Namespace], ref.Name)
}
