package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

const (
	// treeTimeout ends a read of a resource tree. If Argo CD has none cached, it waits for its controller, which may be down.
	treeTimeout = 10 * time.Second
	// treePause is for how long no tree is read after one has timed out.
	treePause = time.Minute
)

// An observer reads the workloads of a run. All Applications that deploy to a namespace share its lists.
type observer struct {
	workloads cache.Responses[kindInNamespace, []workload.Stored]
	pods      cache.Responses[string, []workload.StoredPod]
	// sameCluster says whether the Kubernetes connection reaches the cluster that Argo CD runs in.
	sameCluster cache.Responses[struct{}, bool]
	// treeTimedOut is when a read of a tree last did, or nil.
	treeTimedOut atomic.Pointer[time.Time]
}

type kindInNamespace struct{ kind, namespace string }

// observe adds what runs to an Application's facts. A plan does without, and goes by the Application's status.
func (in inspection) observe(ctx context.Context, app *check.Application, wirings []*check.Facts) {
	app.Audited = true
	if !slices.ContainsFunc(wirings, func(f *check.Facts) bool { return len(f.Images) > 0 }) {
		return
	}
	c := in.auditor.Collector.collect(in.scope)
	app.BehindIsIntended = in.ignores(finding.WorkloadBehind)
	app.Stale = c.staleness(ctx, app, in.ignores(finding.StatusStale))
	in.readWorkloads(cache.NotBefore(ctx, in.workloadsAfter), app, wirings)
	for _, f := range wirings {
		c.readProposals(ctx, f)
		if in.auditor.CheckRegistries != Never {
			c.confirmBuilds(ctx, f, in.awaitedTags)
		}
	}
}

// readWorkloads takes the best source that it can read. A failure is no finding by itself, since the status often suffices.
func (in inspection) readWorkloads(ctx context.Context, app *check.Application, wirings []*check.Facts) {
	if app.Status.Sync.Status == "" {
		return
	}
	app.PodsUnread = "To let the provider see the Pods, give it an argocd block."
	if app.Spec.Destination.IsOwnCluster() && len(app.Workloads.Workloads) > 0 {
		err := in.auditor.readFromKubernetes(ctx, app)
		if err == nil {
			return
		}
		app.PodsUnread = "The provider cannot read the workloads: " + strings.TrimSuffix(err.Error(), ".") + "."
		if errors.Is(err, store.ErrForbidden) {
			app.PodsUnread = "To let the provider see the Pods, allow it to list them and the workloads " +
				"in the namespaces that the Application deploys to."
		}
	}
	// Each tree costs a request. It comes from the application controller, so it is as old as the status.
	worthReading := in.showsWorkloads || slices.ContainsFunc(wirings, (*check.Facts).NeedsTree)
	if in.auditor.Collector.HasArgoCD() && app.Stale == "" && !app.Status.ReconciledAt.IsZero() && worthReading {
		if err := in.auditor.readFromTree(ctx, app); err != nil {
			app.PodsUnread = "The provider cannot read its resource tree: " + strings.TrimSuffix(err.Error(), ".") + "."
		}
	}
}

func (a *Auditor) readFromKubernetes(ctx context.Context, app *check.Application) error {
	if err := a.Collector.Outage(); err != nil {
		return err
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	if err := a.confirmSameCluster(ctx, app); err != nil {
		return err
	}
	var workloads []workload.Stored
	var pods []workload.StoredPod
	namespaces, kinds := map[string]bool{}, map[kindInNamespace]bool{}
	for _, w := range app.Workloads.Workloads {
		if !namespaces[w.Namespace] {
			listed, err := a.listPods(ctx, w.Namespace)
			if err != nil {
				return err
			}
			namespaces[w.Namespace], pods = true, append(pods, listed...)
		}
		// A Job counts only by its Pods.
		if key := (kindInNamespace{w.Kind, w.Namespace}); !kinds[key] && w.Kind != workload.Job {
			listed, err := a.listWorkloads(ctx, key)
			if err != nil {
				return err
			}
			kinds[key], workloads = true, append(workloads, listed...)
		}
	}
	inventory, doubts := workload.FromKubernetes(app.Status, workloads, pods)
	for _, owner := range doubts {
		key := kindInNamespace{owner.Kind, owner.Namespace}
		if _, listable := kube.Workloads[key.kind]; listable && !kinds[key] {
			listed, _ := a.listWorkloads(ctx, key) // The doubt then stays.
			kinds[key], workloads = true, append(workloads, listed...)
			inventory, _ = workload.FromKubernetes(app.Status, workloads, pods)
		}
	}
	app.Workloads = inventory
	return nil
}

// confirmSameCluster fails unless the Kubernetes connection reaches the cluster that Argo CD runs in.
// The provider's two connections need not agree, and another cluster may have workloads of the same names.
func (a *Auditor) confirmSameCluster(ctx context.Context, app *check.Application) error {
	if !a.Collector.HasArgoCD() {
		return nil
	}
	same, err := a.observer.sameCluster.Get(ctx, struct{}{}, "the cluster of Argo CD", func() (bool, error) {
		stored, err := a.Collector.ApplicationInKubernetes(ctx, app.Ref())
		return stored != nil && stored.Child("metadata").GetString("uid") == app.Metadata.UID, err
	})
	if err == nil && !same {
		return errors.New("its kubernetes block reaches another cluster than the one that Argo CD runs in")
	}
	return err
}

func (a *Auditor) listPods(ctx context.Context, namespace string) ([]workload.StoredPod, error) {
	objectStore, err := a.Collector.Store(kube.Pods)
	if err != nil {
		return nil, err
	}
	if namespace == "" {
		return nil, errors.New("the status does not say in which namespace they are")
	}
	return a.observer.pods.Get(ctx, namespace, "the Pods of "+namespace, func() ([]workload.StoredPod, error) {
		return store.ListAs(ctx, objectStore, store.Query{Namespace: namespace}, workload.ParsePod)
	})
}

func (a *Auditor) listWorkloads(ctx context.Context, key kindInNamespace) ([]workload.Stored, error) {
	objectStore, err := a.Collector.Store(kube.Workloads[key.kind])
	if err != nil {
		return nil, err
	}
	description := fmt.Sprintf("the %ss of %s", key.kind, key.namespace)
	return a.observer.workloads.Get(ctx, key, description, func() ([]workload.Stored, error) {
		parse := func(data []byte) (workload.Stored, error) { return workload.Parse(key.kind, data) }
		return store.ListAs(ctx, objectStore, store.Query{Namespace: key.namespace}, parse)
	})
}

func (a *Auditor) readFromTree(ctx context.Context, app *check.Application) error {
	errSlow := fmt.Errorf("it got none from Argo CD within %s. Check that the application controller runs", treeTimeout)
	if timedOut := a.observer.treeTimedOut.Load(); timedOut != nil && time.Since(*timedOut) < treePause {
		return errSlow
	}
	argoCD, err := a.Collector.ArgoCD()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, treeTimeout, errSlow)
	defer cancel()
	nodes, err := argoCD.ResourceTree(ctx, app.Ref())
	var cronJobs []workload.Stored
	if err == nil && app.Workloads.Has(workload.CronJob) {
		cronJobs, err = argoCD.CronJobs(ctx, app.Ref())
	}
	switch {
	case err == nil:
		app.Workloads = workload.FromTree(app.Status, nodes, cronJobs)
	case errors.Is(context.Cause(ctx), errSlow):
		a.observer.treeTimedOut.Store(new(time.Now()))
		return errSlow
	}
	return err
}

// confirmBuilds asks the registries whether the digests beside the workloads' tags are those of the tags.
// One that gives no answer leaves the stage unknown, which says so.
func (c *collection) confirmBuilds(ctx context.Context, f *check.Facts, awaited []string) {
	for i := range f.Images {
		image := &f.Images[i]
		builds := f.BuildsToConfirm(image, awaited)
		if len(builds) == 0 || !f.CanAskRegistry(i) {
			continue
		}
		r, usable := routeForChecks(f, image)
		if !usable {
			continue
		}
		c.withDeadline(ctx, "the registry "+r.Host, func(ctx context.Context) []finding.Finding {
			for build, belongs := range c.askAboutBuilds(ctx, c.withFallbackLogin(ctx, r), builds) {
				f.App.Builds[image.Name()+":"+build] = belongs
			}
			return nil
		})
	}
}

func (c *collection) askAboutBuilds(ctx context.Context, r route, builds []string) map[string]bool {
	repository, err := c.registries.Repository(r.endpoint(), r.login, r.Path)
	if err != nil {
		return nil
	}
	answers := map[string]bool{}
	for _, build := range builds {
		tag, digest, _ := strings.Cut(build, "@")
		if belongs, err := repository.HasDigest(ctx, tag, digest); err == nil {
			answers[build] = belongs
		}
	}
	return answers
}
