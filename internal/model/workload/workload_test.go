package workload

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
)

func jsonOf(t *testing.T, fields string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheStateOfAWorkload(t *testing.T) {
	const seen, timedOut = "observedGeneration: 2, ", "conditions: [{reason: ProgressDeadlineExceeded}]"
	for name, tc := range map[string]struct {
		kind, spec, status string
		want               State
		reason             string
	}{
		"all replicas are new":          {Deployment, "", seen + "replicas: 1, updatedReplicas: 1, availableReplicas: 1", Settled, ""},
		"an old replica is left":        {Deployment, "", seen + "replicas: 2, updatedReplicas: 1, availableReplicas: 1", Progressing, ""},
		"the deadline has passed":       {Deployment, "", seen + timedOut, Failed, "ProgressDeadlineExceeded"},
		"that of an earlier spec has":   {Deployment, "", "observedGeneration: 1, " + timedOut, Progressing, ""},
		"it is paused":                  {Deployment, "paused: true", seen, Progressing, "Paused"},
		"the partition is reached":      {StatefulSet, "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}", seen + "readyReplicas: 3, updatedReplicas: 1", Settled, "Partition"},
		"the partition is not reached":  {StatefulSet, "replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}", seen + "readyReplicas: 3, updatedReplicas: 1", Progressing, ""},
		"a DaemonSet waits for deletes": {DaemonSet, "updateStrategy: {type: OnDelete}", seen + "desiredNumberScheduled: 2, numberAvailable: 2", Settled, "OnDelete"},
		"a canary is promoted":          {Rollout, "", "observedGeneration: '2', phase: Healthy, stableRS: b, currentPodHash: b", Settled, ""},
		"a canary is paused":            {Rollout, "", "observedGeneration: '2', phase: Paused, stableRS: a, currentPodHash: b", Progressing, "Paused"},
		"a canary is aborted":           {Rollout, "", "observedGeneration: '2', phase: Degraded, abort: true", Failed, "RolloutAborted"},
		"the canary before was aborted": {Rollout, "", "observedGeneration: '1', phase: Degraded, abort: true", Progressing, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Parse(tc.kind, jsonOf(t, fmt.Sprintf("metadata: {generation: 2}, spec: {%s}, status: {%s}", tc.spec, tc.status)))
			if err != nil || got.State != tc.want || got.Reason != tc.reason {
				t.Errorf("got %+v and %v, want the state %d and the reason %q", got, err, tc.want, tc.reason)
			}
		})
	}
}

func TestTheFailureOfAPod(t *testing.T) {
	const crashed = "lastState: {terminated: {exitCode: 137, reason: OOMKilled}}"
	for name, tc := range map[string]struct {
		status, want string
		forGood      bool
	}{
		"it starts":                   {"containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]", "", false},
		"it has recovered":            {"containerStatuses: [{ready: true, restartCount: 9, " + crashed + "}]", "", false},
		"it is between two crashes":   {"containerStatuses: [{restartCount: 2, state: {running: {}}, " + crashed + "}]", "OOMKilled", false},
		"its fourth start may work":   {"containerStatuses: [{restartCount: 3, state: {running: {}}, " + crashed + "}]", "OOMKilled", false},
		"an init container loops":     {"initContainerStatuses: [{restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]", "CrashLoopBackOff", true},
		"an init container got there": {"initContainerStatuses: [{restartCount: 3, state: {terminated: {exitCode: 0}}, " + crashed + "}]", "", false},
		"a Secret may yet come":       {"containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError}}}]", "CreateContainerConfigError", false},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := ParsePod(jsonOf(t, "status: {"+tc.status+"}"))
			if err != nil || got.Failure != tc.want || got.FailsForGood(time.Now()) != tc.forGood {
				t.Errorf("got %+v and %v", got, err)
			}
		})
	}
}

func TestARolloutGetsItsPodsAndTheTemplateThatItRefersTo(t *testing.T) {
	rollout, _ := Parse(Rollout, jsonOf(t, "metadata: {name: api}, spec: {workloadRef: {name: api}}"))
	holder, _ := Parse(Deployment, jsonOf(t, "metadata: {name: api}, spec: {template: {spec: {containers: [{image: 'api:2'}]}}}"))
	pod, _ := ParsePod(jsonOf(t, "spec: {containers: [{name: a, image: 'api:1'}]}, status: {containerStatuses: [{name: a, imageID: 'api@sha256:1'}]}, "+
		"metadata: {labels: {rollouts-pod-template-hash: f00}, ownerReferences: [{kind: ReplicaSet, name: api-f00, controller: true}]}"))
	status := application.Status{Resources: []application.Resource{{Kind: Rollout, Name: "api"}}}
	status.Summary.Images = []string{"api:1", "made-by-an-operator:1"}

	got, _ := FromKubernetes(status, []Stored{rollout, holder}, []StoredPod{pod})
	w := got.Workloads[0]
	if !slices.Equal(w.Template, []string{"api:2"}) || len(w.Pods) != 1 || w.Pods[0].Pulled[0] != "api:1@sha256:1" {
		t.Errorf("got %+v", w)
	}
	if !slices.Equal(got.OtherImages, []string{"made-by-an-operator:1"}) {
		t.Errorf("the other images are %q", got.OtherImages)
	}
}

func TestWhichPodsOfATreeCount(t *testing.T) {
	for name, tc := range map[string]struct {
		health, reason, containers, restarts string
		want                                 string
	}{
		"it is ready":               {"Healthy", "Running", "1/1", "", "ready"},
		"it has succeeded":          {"Healthy", "Completed", "0/1", "", "ended"},
		"it is being deleted":       {"Progressing", "Terminating", "1/1", "", "ended"},
		"it was evicted":            {"Degraded", "Evicted", "0/1", "4", "ended"},
		"its node was shut down":    {"Degraded", "Error", "0/1", "", "ended"},
		"it has just crashed again": {"Degraded", "Error", "0/1", "4", "Error"},
		"it cannot pull":            {"Degraded", "ErrImagePull", "0/1", "", "ErrImagePull"},
		"an init container loops":   {"Progressing", "Init:CrashLoopBackOff", "0/1", "4", "CrashLoopBackOff"},
		"it initializes":            {"Progressing", "Init:0/1", "0/1", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var tree struct{ Nodes []Node }
			err := json.Unmarshal(jsonOf(t, fmt.Sprintf(`nodes: [{kind: StatefulSet, name: db, health: {status: Progressing}},
  {kind: Pod, name: db-0, parentRefs: [{kind: StatefulSet, name: db}], health: {status: %s},
   info: [{name: Status Reason, value: %q}, {name: Containers, value: %q}, {name: Restart Count, value: %q}]}]`,
				tc.health, tc.reason, tc.containers, tc.restarts)), &tree)
			if err != nil {
				t.Fatal(err)
			}
			got := "ended"
			for _, w := range FromTree(application.Status{}, tree.Nodes, nil).Workloads {
				if got = w.Pods[0].Failure; w.Pods[0].Ready {
					got = "ready"
				}
			}
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
