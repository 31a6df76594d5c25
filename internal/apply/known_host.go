package apply

import (
	"context"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A KnownHost is one host of Argo CD's SSH known hosts, as a plan or a state declares it.
type KnownHost struct {
	credentials.KnownHost
	// Namespace is Argo CD's.
	Namespace string
	// Ignored holds the resource's ignore_checks.
	Ignored []string
}

// ConfigMap returns the address of the ConfigMap that holds the host.
func (h KnownHost) ConfigMap() object.Ref {
	return object.Ref{Namespace: h.Namespace, Name: credentials.KnownHostsConfigMap}
}

// ReadKnownHost returns the keys that the ConfigMap has for a host. It fails with store.ErrNotFound if there are none.
func (r *Run) ReadKnownHost(ctx context.Context, host KnownHost) ([]string, error) {
	objectStore, err := r.Store(kube.ConfigMaps)
	if err != nil {
		return nil, err
	}
	// Hosts are refreshed only in a plan, so one request can serve them all.
	configMap, err := objectStore.GetCached(ctx, host.ConfigMap())
	if err != nil {
		return nil, err
	}
	keys := credentials.FindKnownHost(configMap.Child("data").GetString(credentials.KnownHostsKey), host.Host).Keys
	if len(keys) == 0 {
		return nil, store.ErrNotFound
	}
	return keys, nil
}

// CheckPlannedKnownHost tells the checks of git about the host, and runs them if its keys change.
// It also warns if another tool would undo its lines.
func (r *Run) CheckPlannedKnownHost(ctx context.Context, host KnownHost) []finding.Finding {
	// Keys that are not known yet are tried after the write.
	keysKnown := len(host.Keys) > 0
	if keysKnown {
		r.Auditor.Collector.PlanKnownHost(host.Namespace, host.KnownHost)
	}
	objectStore, err := r.Store(kube.ConfigMaps)
	if err != nil || !r.Auditor.ChecksPlans() || r.Outage() != nil {
		return nil
	}
	readCtx, cancel := audit.WithClusterTimeout(ctx)
	defer cancel()
	configMap, _ := objectStore.GetCached(readCtx, host.ConfigMap()) // The refresh or the write reports a failure.
	findings := r.checkKnownHostsOwner(host, configMap)
	live := credentials.FindKnownHost(configMap.Child("data").GetString(credentials.KnownHostsKey), host.Host)
	if !keysKnown || slices.Equal(live.Keys, host.Keys) {
		return findings
	}
	return append(findings, r.reporter(host.Host, host.Ignored).AtPlan(true, r.checkRepositoriesOn(ctx, host))...)
}

// checkRepositoriesOn returns the check of the Applications that commit to a host.
func (r *Run) checkRepositoriesOn(ctx context.Context, host KnownHost) audit.CheckFunc {
	return func(scope audit.Scope) audit.Report { return r.Auditor.Collector.KnownHost(ctx, host.Host, scope) }
}

// CreateKnownHost adds a host's lines. It fails with store.ErrExists if the file has keys for the host already.
func (r *Run) CreateKnownHost(ctx context.Context, host KnownHost) ([]finding.Finding, error) {
	sent := false
	return r.editKnownHosts(ctx, host, func(text string) (string, error) {
		liveKeys := credentials.FindKnownHost(text, host.Host).Keys
		// After a lost reply, the keys that exist are those that were just sent.
		if len(liveKeys) > 0 && (!sent || !slices.Equal(liveKeys, host.Keys)) {
			return "", store.ErrExists
		}
		sent = true
		return credentials.ReplaceKnownHost(text, nil, host.KnownHost), nil
	})
}

// UpdateKnownHost puts the host's keys in place of its former ones. With no keys, it removes the host.
func (r *Run) UpdateKnownHost(ctx context.Context, host KnownHost, formerKeys []string) ([]finding.Finding, error) {
	return r.editKnownHosts(ctx, host, func(text string) (string, error) {
		return credentials.ReplaceKnownHost(text, formerKeys, host.KnownHost), nil
	})
}

func (r *Run) editKnownHosts(ctx context.Context, host KnownHost, edit func(string) (string, error),
) ([]finding.Finding, error) {
	objectStore, err := r.Store(kube.ConfigMaps)
	if err != nil {
		return nil, err
	}
	blank := kube.ConfigMaps.New(host.ConfigMap())
	// Argo CD reads only the ConfigMaps that are labelled as its own.
	blank.Ensure("metadata").SetStringMap("labels", map[string]string{
		"app.kubernetes.io/name":    credentials.KnownHostsConfigMap,
		"app.kubernetes.io/part-of": "argocd",
	})
	configMap, changed, err := client.EditFile(ctx, objectStore, blank, credentials.KnownHostsKey, edit)
	if err != nil || len(host.Keys) == 0 {
		return nil, err
	}
	findings := r.checkKnownHostsOwner(host, configMap)
	if changed {
		findings = append(findings, r.reporter(host.Host, host.Ignored).AfterWrite(ctx, r.checkRepositoriesOn(ctx, host))...)
	}
	return findings, nil
}

func (r *Run) checkKnownHostsOwner(host KnownHost, configMap object.Object) []finding.Finding {
	findings := check.KnownHostsOwned(host.ConfigMap(), client.ConfigMapOwner(configMap))
	if r.Auditor.Checks == audit.ChecksOff {
		return nil
	}
	return r.reporter(host.Host, host.Ignored).Say(findings)
}
