package workload

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
)

// A Node is an element of Argo CD's resource tree.
type Node struct {
	ID
	ParentRefs []ID
	// Images is set only for a Pod.
	Images    []string
	Health    struct{ Status string }
	Info      []struct{ Name, Value string }
	CreatedAt time.Time
}

// FromTree adds the Pods and the health in a resource tree to what an Application's status tells.
// cronJobs may add the templates of those.
func FromTree(status application.Status, nodes []Node, cronJobs []Stored) Inventory {
	inventory := FromLastSync(status)
	inventory.Source, inventory.OtherImages = Tree, nil
	byID := make(map[ID]Node, len(nodes))
	for _, node := range nodes {
		byID[node.ID] = node
	}
	for i := range inventory.Workloads {
		w := &inventory.Workloads[i]
		// A resource that does not exist has a node too, with no time of creation.
		if node := byID[w.ID]; !node.CreatedAt.IsZero() {
			w.setHealth(node.Health.Status)
		} else {
			w.setHealth(ReasonMissing)
		}
		if cronJob, found := findStored(cronJobs, w.ID); found {
			w.Template = cronJob.Template
		}
	}
	for _, node := range nodes {
		if node.Kind != "Pod" {
			continue
		}
		owner := ownerOf(node, byID)
		pod, active := node.pod(owner.Health.Status == "Healthy")
		w := inventory.find(owner.ID)
		switch {
		case !active:
		case w != nil:
			w.Pods = append(w.Pods, pod)
		case slices.Contains([]string{Deployment, StatefulSet, DaemonSet, Rollout, Job}, owner.Kind):
			// An operator has made this workload from a resource of the Application.
			made := Workload{ID: owner.ID, Pods: []Pod{pod}}
			made.setHealth(owner.Health.Status)
			inventory.Workloads = append(inventory.Workloads, made)
		default:
			inventory.OtherImages = append(inventory.OtherImages, pod.Images...)
		}
	}
	return inventory
}

// ownerOf returns the workload of a Pod, past its ReplicaSet or the Job of its CronJob. A Pod with none is its own.
func ownerOf(pod Node, byID map[ID]Node) Node {
	if len(pod.ParentRefs) == 0 {
		return pod
	}
	parent := byID[pod.ParentRefs[0]]
	if len(parent.ParentRefs) > 0 && (parent.Kind == "ReplicaSet" || parent.ParentRefs[0].Kind == CronJob) {
		return byID[parent.ParentRefs[0]]
	}
	return parent
}

func (n Node) info(name string) string {
	for _, item := range n.Info {
		if item.Name == name {
			return item.Value
		}
	}
	return ""
}

// pod reports false for a Pod that has ended or is being deleted. The tree has no phase, so that shows only indirectly.
func (n Node) pod(ownerIsHealthy bool) (Pod, bool) {
	reason := strings.TrimPrefix(n.info("Status Reason"), "Init:")
	restarts, _ := strconv.Atoi(n.info("Restart Count"))
	pod := Pod{Images: n.Images, Pulled: n.Images, Restarts: restarts, Created: n.CreatedAt}
	if len(n.ParentRefs) > 0 {
		pod.Revision = n.ParentRefs[0].Name
	}
	// These are the two reasons that look like a failure to start, and that an ended Pod can have.
	isRetried := isFailure(reason) && reason != "Error" && reason != "UnexpectedAdmissionError"
	switch {
	case reason == "Terminating":
		return pod, false
	case n.Health.Status == "Healthy":
		// A Pod that has succeeded is Healthy too.
		pod.Ready = true
		return pod, !strings.HasPrefix(n.info("Containers"), "0/")
	case n.Health.Status == "Degraded" && !isRetried && (restarts == 0 || ownerIsHealthy || reason == "Evicted"):
		return pod, false
	case n.Health.Status == "Degraded" && reason == "Running":
		pod.Failure, pod.Restarting = "Error", true
	case n.Health.Status == "Degraded" || isFailure(reason):
		pod.Failure = cmp.Or(reason, "Degraded")
	}
	return pod, true
}
