package audit

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// readInstallation finds the updater, and sets the version.
func (c *collection) readInstallation(ctx context.Context) {
	c.installed = &check.Installation{Namespace: c.Namespace}
	finder, err := c.Finder(c.UpdaterNamespace)
	if !c.recordRead("the updater's installation", cmp.Or(err, c.Outage())) {
		return
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	i := c.installed
	deployment, err := finder.Deployment(ctx)
	i.Namespace = finder.Namespace
	i.Missing = errors.Is(err, client.ErrNotInstalled)
	found := !i.Missing && c.recordRead("the Deployments of "+i.Namespace, err)
	if isOutage(err) {
		return
	}
	c.version = finder.Version(ctx)
	if found {
		i.Deployment = &deployment
		// A setting that only the Pod can resolve is not worth a warning.
		scope, err := finder.Scope(ctx)
		if err == nil {
			i.Scope = &scope
		}
	}
	if c.planned.versionChanged.Load() && !c.scope.Audit {
		c.scope = c.scope.withAllChanged()
		c.scope.Render = true
	}

	i.Registries, err = finder.Registries(ctx)
	if errors.As(err, new(*finding.Finding)) {
		i.RegistriesFault = err
	} else {
		i.RegistriesRead = c.recordRead("the updater's ConfigMap", err)
	}
	if len(i.Registries) > 0 && i.Deployment != nil {
		configMap, _ := finder.ConfigMaps.GetCached(ctx, finder.ConfigMap(ctx)) // It has just been read.
		i.RegistriesChanged = check.LastWritten(configMap, registriesconf.FileName)
		i.Started = c.lastStart(ctx, deployment)
	}
}

// lastStart returns when a Pod of the updater last read its configuration, or is about to.
// It is zero if there is none.
func (c *collection) lastStart(ctx context.Context, d updater.Deployment) time.Time {
	selector := labels.Set(d.Object.Child("spec", "selector").GetStringMap("matchLabels")).String()
	pods, err := c.list(ctx, kube.Pods, store.Query{Namespace: d.Ref.Namespace, Selector: selector})
	c.recordRead("the updater's Pods", err)
	// Kubernetes writes its times in UTC and in one format, so they can be compared as text.
	var last string
	for _, pod := range pods {
		var running string
		for _, container := range pod.Child("status").Children("containerStatuses") {
			running = max(running, container.Child("state", "running").GetString("startedAt"))
		}
		created := pod.Child("metadata").GetString("creationTimestamp")
		last = max(last, cmp.Or(running, pod.Child("status").GetString("startTime"), created))
	}
	started, _ := time.Parse(time.RFC3339, last)
	// The Pod of a restart that has just been asked for may not be listed yet.
	restarted := d.Restarted()
	if !started.IsZero() && restarted.After(started) {
		return restarted
	}
	return started
}
