package workload

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
)

// A Stored is a workload as Kubernetes holds it, without its Pods.
type Stored struct {
	Workload
	// templateIn names the Deployment that holds a Rollout's template, or is "".
	templateIn string
	// hasOwner is set if something, such as an operator, has made it from another resource.
	hasOwner bool
}

type podSpec struct {
	InitContainers, Containers []struct{ Name, Image string }
}

type podTemplate struct{ Spec podSpec }

func (s podSpec) images() []string {
	var images []string
	for _, container := range slices.Concat(s.Containers, s.InitContainers) {
		images = append(images, container.Image)
	}
	return images
}

// A manifest has the fields of all five kinds.
type manifest struct {
	Metadata struct {
		Namespace, Name string
		Generation      int
		OwnerReferences []struct{}
	}
	Spec struct {
		Replicas    *int
		Paused      bool
		Template    podTemplate
		JobTemplate struct {
			Spec struct{ Template podTemplate }
		}
		WorkloadRef    struct{ Name string }
		UpdateStrategy struct {
			Type          string
			RollingUpdate struct{ Partition int }
		}
	}
	Status struct {
		// A Rollout has it as a string.
		ObservedGeneration intstr.IntOrString
		Conditions         []struct{ Reason string }

		Replicas, UpdatedReplicas, ReadyReplicas, AvailableReplicas int

		DesiredNumberScheduled, UpdatedNumberScheduled, NumberAvailable int

		Phase, StableRS, CurrentPodHash string
		Abort                           bool
	}
}

// Parse reads a workload of a kind from its JSON. The elements of a list do not say their kind.
func Parse(kind string, data []byte) (Stored, error) {
	var m manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return Stored{}, err
	}
	w := Workload{ID: ID{kind, m.Metadata.Namespace, m.Metadata.Name}, Template: m.Spec.Template.Spec.images()}
	if kind == CronJob {
		w.Template, w.State = m.Spec.JobTemplate.Spec.Template.Spec.images(), Settled
		return Stored{Workload: w}, nil
	}
	w.Desired = cmp.Or(m.Spec.Replicas, new(1))
	if kind == DaemonSet {
		w.Desired = new(m.Status.DesiredNumberScheduled)
	}
	w.State = Progressing
	if m.Status.ObservedGeneration.IntValue() >= m.Metadata.Generation {
		w.State, w.Reason = m.state(kind, *w.Desired)
	}
	return Stored{Workload: w, templateIn: m.Spec.WorkloadRef.Name, hasOwner: len(m.Metadata.OwnerReferences) > 0}, nil
}

// state reads the status of a workload whose controller has seen its spec.
func (m manifest) state(kind string, desired int) (State, string) {
	status := m.Status
	switch kind {
	case StatefulSet:
		return m.stateUnderUpdateStrategy(desired, status.UpdatedReplicas, status.ReadyReplicas)
	case DaemonSet:
		return m.stateUnderUpdateStrategy(desired, status.UpdatedNumberScheduled, status.NumberAvailable)
	case Rollout:
		return m.stateOfRollout()
	}
	timedOut := struct{ Reason string }{"ProgressDeadlineExceeded"}
	switch {
	case status.Replicas == desired && status.UpdatedReplicas == desired && status.AvailableReplicas == desired:
		return Settled, ""
	case m.Spec.Paused:
		return Progressing, "Paused"
	case slices.Contains(status.Conditions, timedOut):
		return Failed, timedOut.Reason
	}
	return Progressing, ""
}

func (m manifest) stateUnderUpdateStrategy(desired, updated, ready int) (State, string) {
	strategy := m.Spec.UpdateStrategy
	switch {
	case ready != desired:
		return Progressing, ""
	case updated == desired:
		return Settled, ""
	case strategy.Type == "OnDelete":
		return Settled, strategy.Type
	case updated >= desired-strategy.RollingUpdate.Partition:
		return Settled, "Partition"
	}
	return Progressing, ""
}

func (m manifest) stateOfRollout() (State, string) {
	switch status := m.Status; {
	case status.Abort:
		return Failed, "RolloutAborted"
	case status.Phase == "Degraded":
		return Failed, status.Phase
	case status.Phase == "Paused":
		return Progressing, status.Phase
	case status.Phase == "Healthy" && status.StableRS == status.CurrentPodHash:
		return Settled, ""
	}
	return Progressing, ""
}

// A StoredPod is a Pod as Kubernetes holds it.
type StoredPod struct {
	Pod
	owner ID
	// active is false if it has ended or is being deleted.
	active bool
}

type containerStatus struct {
	Name, ImageID    string
	Ready            bool
	RestartCount     int
	State, LastState struct {
		Waiting    struct{ Reason string }
		Running    *struct{}
		Terminated *struct {
			Reason   string
			ExitCode int
		}
	}
}

// failure also finds a container that is between two crashes.
func (c containerStatus) failure() string {
	ended := cmp.Or(c.State.Terminated, c.LastState.Terminated)
	switch {
	case isFailure(c.State.Waiting.Reason):
		return c.State.Waiting.Reason
	case !c.Ready && ended != nil && ended.ExitCode != 0:
		return cmp.Or(ended.Reason, "Error")
	}
	return ""
}

// ParsePod reads a Pod from its JSON.
func ParsePod(data []byte) (StoredPod, error) {
	var p struct {
		Metadata metav1.ObjectMeta
		Spec     podSpec
		Status   struct {
			Phase                                    string
			Conditions                               []struct{ Type, Status string }
			InitContainerStatuses, ContainerStatuses []containerStatus
		}
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return StoredPod{}, err
	}
	pod := Pod{
		Images: p.Spec.images(), Created: p.Metadata.CreationTimestamp.Time,
		Ready: slices.Contains(p.Status.Conditions, struct{ Type, Status string }{"Ready", "True"}),
	}
	digests := map[string]string{}
	for _, container := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if failure := container.failure(); failure != "" && pod.Failure == "" {
			pod.Failure, pod.Restarts, pod.Restarting = failure, container.RestartCount, container.State.Running != nil
		}
		_, digests[container.Name], _ = strings.Cut(container.ImageID, "@")
	}
	for _, container := range slices.Concat(p.Spec.Containers, p.Spec.InitContainers) {
		image := container.Image
		if digests[container.Name] != "" && !strings.Contains(image, "@") {
			image += "@" + digests[container.Name]
		}
		pod.Pulled = append(pod.Pulled, image)
	}
	stored := StoredPod{Pod: pod}
	stored.owner, stored.Revision = controllerOf(&p.Metadata)
	stored.active = p.Metadata.DeletionTimestamp == nil && p.Status.Phase != "Succeeded" && p.Status.Phase != "Failed"
	return stored, nil
}

// controllerOf returns a Pod's workload and its revision.
// A ReplicaSet is named after its owner and the hash in the Pod's labels, so it need not be read.
func controllerOf(pod *metav1.ObjectMeta) (ID, string) {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return ID{}, ""
	}
	for label, kind := range map[string]string{"pod-template-hash": Deployment, "rollouts-pod-template-hash": Rollout} {
		if name, found := strings.CutSuffix(owner.Name, "-"+pod.Labels[label]); found && owner.Kind == "ReplicaSet" {
			return ID{kind, pod.Namespace, name}, owner.Name
		}
	}
	return ID{owner.Kind, pod.Namespace, owner.Name}, pod.Labels["controller-revision-hash"]
}

// FromKubernetes picks an Application's workloads and Pods from all those of its namespaces.
// doubts are the owners of further Pods that it counts as the Application's, unless workloads shows that they are not.
func FromKubernetes(status application.Status, workloads []Stored, pods []StoredPod) (inventory Inventory, doubts []ID) {
	inventory = FromLastSync(status)
	inventory.Source = Kubernetes
	for i := range inventory.Workloads {
		w := &inventory.Workloads[i]
		stored, found := findStored(workloads, w.ID)
		switch {
		case found:
			stored.OutOfSync = w.OutOfSync
			*w = stored.Workload
		case w.Kind != Job:
			w.setHealth(ReasonMissing)
		}
		if holder, found := findStored(workloads, ID{Deployment, w.Namespace, stored.templateIn}); found {
			w.Template = holder.Template
		}
	}
	// An image of the Application is placed once some Pod accounts for it.
	placed := map[string]bool{}
	var foreign []StoredPod
	for _, pod := range pods {
		w := inventory.find(pod.owner)
		if w == nil && pod.active && pod.owner.Kind != Job {
			foreign = append(foreign, pod)
			continue
		}
		if w != nil && pod.active {
			w.Pods = append(w.Pods, pod.Pod)
		}
		for _, image := range pod.Images {
			placed[image] = slices.Contains(inventory.OtherImages, image)
		}
	}
	// Argo CD does not list what an operator has made from a resource of the Application.
	// So a Pod is certainly another's only if its workload is seen to have no owner.
	unowned, doubtful := withoutOwner(workloads), map[string]bool{}
	for _, pod := range foreign {
		for _, image := range pod.Images {
			if placed[image] && !unowned[pod.owner] {
				doubtful[image], doubts = true, append(doubts, pod.owner)
			}
		}
	}
	inventory.OtherImages = slices.DeleteFunc(slices.Clone(inventory.OtherImages), func(image string) bool {
		return placed[image] && !doubtful[image]
	})
	return inventory, doubts
}

func withoutOwner(workloads []Stored) map[ID]bool {
	unowned := map[ID]bool{}
	for _, stored := range workloads {
		unowned[stored.ID] = !stored.hasOwner
	}
	return unowned
}

func findStored(workloads []Stored, id ID) (Stored, bool) {
	index := slices.IndexFunc(workloads, func(stored Stored) bool { return stored.ID == id })
	if index < 0 {
		return Stored{}, false
	}
	return workloads[index], true
}
