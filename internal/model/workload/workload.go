// Package workload says which workloads an Application has, and which images their Pods run.
// It gives one model for three sources of evidence, each of which knows less than the next.
package workload

import (
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
)

// A Source is where an Inventory comes from.
type Source int

// The sources.
const (
	// LastSync is the Application's own status. It has no Pods. From Argo CD 3.1 it has templates, without init containers.
	LastSync Source = iota
	// Tree is Argo CD's resource tree, which adds the Pods.
	Tree
	// Kubernetes is the workloads themselves, so it is the only source that holds while Argo CD is down.
	Kubernetes
)

// An Inventory holds the workloads of one Application.
type Inventory struct {
	Source    Source
	Workloads []Workload
	// OtherImages are those that Argo CD lists for Pods which the source cannot place in a workload.
	OtherImages []string
}

// The kinds that rules tell apart.
const (
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	DaemonSet   = "DaemonSet"
	Rollout     = "Rollout"
	CronJob     = "CronJob"
	Job         = "Job"
)

// An ID names a workload.
type ID struct{ Kind, Namespace, Name string }

func (id ID) String() string { return id.Kind + "/" + id.Name }

// A State is what a workload's controller says of it.
type State int

// The states.
const (
	Unseen State = iota
	Missing
	Progressing
	// Failed means that the controller has given the rollout up.
	Failed
	// Settled means that the controller has nothing left to do. Under OnDelete or a partition, old Pods remain.
	Settled
)

// ReasonMissing is the Reason of a workload that does not exist. It is Argo CD's word for that health.
const ReasonMissing = "Missing"

// A Workload is a resource that makes Pods. What its source lacks is zero.
type Workload struct {
	ID
	// Template holds the images that a new Pod would have.
	Template []string
	Desired  *int
	State    State
	// Reason is one word on the State, such as ProgressDeadlineExceeded or OnDelete.
	Reason string
	// OutOfSync is set if Argo CD has a change for it that it has not applied.
	OutOfSync bool
	// Pods leaves out those that have ended or are being deleted.
	Pods []Pod
}

// KeepsPods reports whether the workload is meant to have Pods all the time.
func (w Workload) KeepsPods() bool { return w.Kind != CronJob && w.Kind != Job }

// A Pod holds what bears on a rollout. It holds nothing else, since a Pod's environment can have secrets.
type Pod struct {
	Images []string
	// Pulled is Images, each with the digest that the runtime reports for it, if it reports one.
	Pulled []string
	Ready  bool
	// Failure is why a container cannot run, such as CrashLoopBackOff, or "".
	Failure  string
	Restarts int
	// Restarting is set if the container that has failed runs again, and may yet become ready.
	Restarting bool
	// Revision is the same for the Pods of one version of the template.
	Revision string
	Created  time.Time
}

const (
	// toleratedRestarts lets a container wait for a database or a sidecar by crashing, as many do.
	toleratedRestarts = 2
	// pullRetryTime lets the kubelet try a pull again. It backs off after the first failure, even if the registry was only busy.
	pullRetryTime = 30 * time.Second
)

// FailsForGood reports whether waiting for the Pod is pointless.
func (p Pod) FailsForGood(now time.Time) bool {
	switch p.Failure {
	case "":
		return false
	case "InvalidImageName", "ErrImageNeverPull":
		return true
	case "ImagePullBackOff":
		return now.Sub(p.Created) >= pullRetryTime
	}
	return p.Restarts > toleratedRestarts && !p.Restarting
}

// isFailure reports whether a container's reason for waiting is a failure, by Argo CD's rule.
func isFailure(reason string) bool {
	return strings.HasPrefix(reason, "Err") || strings.HasSuffix(reason, "Error") || strings.HasSuffix(reason, "BackOff")
}

// FromLastSync returns what an Application's status tells of its workloads. The other sources start from it.
func FromLastSync(status application.Status) Inventory {
	inventory := Inventory{OtherImages: status.Summary.Images}
	for _, resource := range status.Resources {
		if !resource.IsWorkload() {
			continue
		}
		w := Workload{ID: idOf(resource), OutOfSync: resource.Status == "OutOfSync"}
		w.setHealth(resource.Health.Status)
		inventory.Workloads = append(inventory.Workloads, w)
	}
	for _, synced := range status.OperationState.SyncResult.Resources {
		w := inventory.find(idOf(synced))
		switch {
		case w == nil && synced.IsWorkload() && synced.HookPhase == "Running" && synced.Kind == Job:
			inventory.Workloads = append(inventory.Workloads, Workload{ID: idOf(synced)})
		case w != nil && synced.WasApplied():
			w.Template = synced.Images
		}
	}
	return inventory
}

func idOf(resource application.Resource) ID {
	return ID{resource.Kind, resource.Namespace, resource.Name}
}

func (i *Inventory) find(id ID) *Workload {
	index := slices.IndexFunc(i.Workloads, func(w Workload) bool { return w.ID == id })
	if index < 0 {
		return nil
	}
	return &i.Workloads[index]
}

// setHealth takes the State from Argo CD's health of the workload, if there is one.
func (w *Workload) setHealth(health string) {
	switch health {
	case "Healthy":
		w.State = Settled
	case "Progressing":
		w.State = Progressing
	case "Suspended":
		w.State, w.Reason = Progressing, "Paused"
	case "Degraded":
		w.State, w.Reason = Failed, health
	case ReasonMissing:
		w.State, w.Reason = Missing, health
	}
}

// Has reports whether a workload is of a kind.
func (i Inventory) Has(kind string) bool {
	return slices.ContainsFunc(i.Workloads, func(w Workload) bool { return w.Kind == kind })
}
