package application

import (
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Resource is one that an Application deploys, as its status or the result of a sync lists it.
type Resource struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Status    string `json:"status,omitempty"`
	// Health is stored only before Argo CD 3.0, unless it is configured to.
	Health struct {
		Status string `json:"status,omitempty"`
	} `json:"health,omitzero"`

	// Only the result of a sync has these. It has Images from Argo CD 3.1, without those of init containers.
	HookType  string   `json:"hookType,omitempty"`
	HookPhase string   `json:"hookPhase,omitempty"`
	Images    []string `json:"images,omitempty"`
}

// workloadGroups holds the API group of each kind that makes Pods. Other groups have kinds of the same names.
var workloadGroups = map[string]string{
	"Deployment": "apps", "StatefulSet": "apps", "DaemonSet": "apps", "CronJob": "batch", "Job": "batch", "Rollout": "argoproj.io",
}

// IsWorkload reports whether the resource is of a kind that makes Pods.
func (r Resource) IsWorkload() bool {
	group, known := workloadGroups[r.Kind]
	return known && (r.Group == group || r.Group == "")
}

// WasApplied reports whether a sync has applied the resource, and it is a workload and no hook.
func (r Resource) WasApplied() bool {
	return r.IsWorkload() && r.HookType == "" && r.Status == "Synced"
}

// onlyWorkloadsAndHooks drops the resources that say nothing of a rollout, which are the bulk of a status.
func onlyWorkloadsAndHooks(resources []Resource) []Resource {
	return slices.DeleteFunc(resources, func(r Resource) bool { return !r.IsWorkload() && r.HookType == "" })
}

// A SyncResult says what the last sync deployed.
type SyncResult struct {
	Source    object.Object   `json:"source,omitempty"`
	Sources   []object.Object `json:"sources,omitempty"`
	Revision  string          `json:"revision,omitempty"`
	Revisions []string        `json:"revisions,omitempty"`
	Resources []Resource      `json:"resources,omitempty"`
}

// SourceViews returns the sources that were synced.
func (r SyncResult) SourceViews() []Source {
	sources := r.Sources
	if len(sources) == 0 && r.Source != nil {
		sources = []object.Object{r.Source}
	}
	views := make([]Source, len(sources))
	for i, source := range sources {
		views[i], _ = object.As[Source](source) // The CRD gives it that shape.
	}
	return views
}

// IsOwnCluster reports whether the destination is the cluster that Argo CD runs in.
func (d Destination) IsOwnCluster() bool {
	return strings.TrimRight(d.Server, "/") == "https://kubernetes.default.svc" || d.Server == "" && d.Name == "in-cluster"
}

// LeftByUpdater names the entries for images in the spec, if the API server has the updater down as one of its writers.
func (v View) LeftByUpdater() []string {
	var wrote bool
	for _, record := range v.Metadata.ManagedFields {
		wrote = wrote || slices.Contains(updaterFieldManagers, record.Manager)
	}
	if !wrote {
		return nil
	}
	var names []string
	for _, source := range v.Sources() {
		for _, parameter := range updater.Deref(source.Helm).Parameters {
			if imageLike.MatchString(parameter.Name) {
				names = append(names, parameter.Name)
			}
		}
		for _, image := range updater.Deref(source.Kustomize).Images {
			names = append(names, updater.ParseKustomizeImage(image).Name)
		}
	}
	return names
}
