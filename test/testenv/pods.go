package testenv

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Behavior is what a container does under the stand-in kubelet.
type Behavior int

// The behaviors.
const (
	// Works becomes Ready. In the Pod of a Job, it succeeds.
	Works Behavior = iota
	// Crashes is in a crash loop, after five restarts. In the Pod of a Job, it fails.
	Crashes
	// CrashedOnce waits for its first restart.
	CrashedOnce
	FailsToPull
	// Hangs runs, and neither becomes Ready nor ends.
	Hangs
)

// containerStates holds the status of a container that keeps its Pod from being Ready.
var containerStates = map[Behavior]string{
	Crashes:     `{restartCount: 5, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, reason: Error}}}`,
	CrashedOnce: `{restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, reason: Error}}}`,
	FailsToPull: `{state: {waiting: {reason: ImagePullBackOff, message: Back-off pulling image}}}`,
	Hangs:       `{state: {running: {}}}`,
}

const (
	readyState        = `{ready: true, state: {running: {}}}`
	succeededState    = `{state: {terminated: {exitCode: 0, reason: Completed}}}`
	failedState       = `{state: {terminated: {exitCode: 1, reason: Error}}}`
	initializingState = `{state: {waiting: {reason: PodInitializing}}}`
)

const kubeletInterval = 200 * time.Millisecond

// A Kubelet writes the status of a namespace's Pods, so that workloads roll out, Jobs end and Applications become Healthy.
type Kubelet struct {
	namespace Namespace

	mu    sync.Mutex
	rules []behaviorRule
	// revisit is set until the Pods that have started already have been given a new rule.
	revisit bool
}

type behaviorRule struct {
	container, imageSuffix string
	behavior               Behavior
}

// RunPods stands in for a kubelet in this namespace until the test ends.
// Each container Works, unless its image ends in one of crashing, such as "api:1.1.0".
func (n Namespace) RunPods(t T, crashing ...string) *Kubelet {
	t.Helper()
	k := &Kubelet{namespace: n}
	for _, suffix := range crashing {
		k.Set(suffix, Crashes)
	}
	stop := make(chan struct{})
	wait := Spawn(func(t T) {
		for {
			select {
			case <-stop:
				return
			case <-time.After(kubeletInterval):
				k.updatePods(t)
			}
		}
	})
	t.Cleanup(func() {
		close(stop)
		wait(t)
	})
	return k
}

// Set gives a behavior to each container whose image has the suffix, also in Pods that run already. The last call wins.
func (k *Kubelet) Set(imageSuffix string, behavior Behavior) {
	k.SetContainer("", imageSuffix, behavior)
}

// SetContainer is Set for the containers of one name, such as a hook that has the image of a Deployment.
func (k *Kubelet) SetContainer(name, imageSuffix string, behavior Behavior) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rules = append(k.rules, behaviorRule{name, imageSuffix, behavior})
	k.revisit = true
}

func (k *Kubelet) updatePods(t T) {
	k.mu.Lock()
	defer k.mu.Unlock()
	n, selector := k.namespace, "status.phase=Pending"
	if k.revisit {
		selector = "status.phase!=Succeeded,status.phase!=Failed"
	}
	k.revisit = false
	for _, pod := range n.call(t, http.MethodGet, n.Path("Pod", "")+"?fieldSelector="+selector, nil, 0).Children("items") {
		status := k.statusOf(t, pod.Child("spec"))
		if slices.Equal(statesOf(status), statesOf(pod.Child("status"))) {
			continue
		}
		pod.SetChild("status", status)
		// A write fails if the Pod has changed or is gone. The next round sees it again if it is still there.
		code, _ := n.Cluster.Do(t, http.MethodPut, n.Path("Pod", pod.Ref().Name)+"/status", pod)
		k.revisit = k.revisit || code == http.StatusConflict
	}
}

// statesOf describes each container of a Pod's status, so that a status that would not change is not written.
func statesOf(status object.Object) []string {
	var states []string
	for _, container := range slices.Concat(status.Children("initContainerStatuses"), status.Children("containerStatuses")) {
		restarts, _ := container["restartCount"].(int64)
		states = append(states, fmt.Sprint(container["ready"] == true, restarts, container.At("state.waiting.reason"),
			container.At("state.terminated.reason")))
	}
	return states
}

// statusOf returns the status in which a Pod with this spec ends up.
func (k *Kubelet) statusOf(t T, spec object.Object) object.Object {
	status := object.Object{}
	add := func(list string, container object.Object, state string) {
		entry := ParseYAML(t, state)[0]
		entry["name"], entry["image"] = container["name"], container["image"]
		status.SetChildren(list, append(status.Children(list), entry))
	}
	initialized := true
	for _, container := range spec.Children("initContainers") {
		behavior := k.behaviorOf(container)
		add("initContainerStatuses", container, cmp.Or(containerStates[behavior], succeededState))
		initialized = initialized && behavior == Works
	}

	isJob := spec.GetString("restartPolicy") != "Always"
	var behaviors []Behavior
	for _, container := range spec.Children("containers") {
		behavior := k.behaviorOf(container)
		behaviors = append(behaviors, behavior)
		state := cmp.Or(containerStates[behavior], readyState)
		switch {
		case !initialized:
			state = initializingState
		case isJob && behavior == Works:
			state = succeededState
		case isJob && behavior == Crashes:
			state = failedState
		}
		add("containerStatuses", container, state)
	}

	phase, ready := "Running", "False"
	allWork := slices.Max(behaviors) == Works
	switch {
	case !initialized || slices.Contains(behaviors, FailsToPull):
		phase = "Pending"
	case isJob && slices.Contains(behaviors, Crashes):
		phase = "Failed"
	case isJob && allWork:
		phase = "Succeeded"
	case allWork:
		ready = "True"
	}
	status.SetString("phase", phase)
	condition := object.Object{"type": "Ready", "status": ready, "lastTransitionTime": time.Now().UTC().Format(time.RFC3339)}
	status.SetChildren("conditions", []object.Object{condition})
	return status
}

func (k *Kubelet) behaviorOf(container object.Object) Behavior {
	for _, rule := range slices.Backward(k.rules) {
		named := rule.container == "" || rule.container == container.GetString("name")
		if named && strings.HasSuffix(container.GetString("image"), rule.imageSuffix) {
			return rule.behavior
		}
	}
	return Works
}

// AddNode creates a Node, on which each DaemonSet then wants a Pod. It does nothing if the cluster has it already.
func (c *Cluster) AddNode(t T, name string) {
	t.Helper()
	nodes := c.In("")
	nodes.call(t, http.MethodPost, nodes.Path("Node", ""), object.New("v1", "Node", object.Ref{Name: name}), http.StatusConflict)
	// The API server taints a new Node as not ready.
	nodes.Update(t, "Node", name, func(node object.Object) { delete(node.Ensure("spec"), "taints") })
}
