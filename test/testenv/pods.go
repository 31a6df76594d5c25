package testenv

import (
	"net/http"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// What the stand-in kubelet writes as a Pod's status.
const (
	readyStatus = `{phase: Running, conditions: [{type: Ready, status: "True"}],
  containerStatuses: [{name: app, ready: true, state: {running: {}}}]}`
	crashingStatus = `{phase: Running, conditions: [{type: Ready, status: "False"}],
  containerStatuses: [{name: app, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]}`
)

const kubeletInterval = 200 * time.Millisecond

// RunPods stands in for a kubelet in this namespace until the test ends, so that Deployments roll out and Applications
// become Healthy. Each Pod becomes Ready, unless one of its images ends in one of crashing, such as "api:1.1.0".
func (n Namespace) RunPods(t T, crashing ...string) {
	t.Helper()
	stop := make(chan struct{})
	wait := Spawn(func(t T) {
		for {
			select {
			case <-stop:
				return
			case <-time.After(kubeletInterval):
				n.startPods(t, crashing)
			}
		}
	})
	t.Cleanup(func() {
		close(stop)
		wait(t)
	})
}

func (n Namespace) startPods(t T, crashing []string) {
	pending := n.call(t, http.MethodGet, n.Path("Pod", "")+"?fieldSelector=status.phase=Pending", nil, 0)
	for _, pod := range pending.Children("items") {
		status := readyStatus
		if runsAny(pod, crashing) {
			status = crashingStatus
		}
		pod.SetChild("status", ParseYAML(t, status)[0])
		// A write fails if the Pod has changed or is gone. The next round sees it again if it is still there.
		n.Cluster.Do(t, http.MethodPut, n.Path("Pod", pod.Ref().Name)+"/status", pod)
	}
}

func runsAny(pod object.Object, suffixes []string) bool {
	for _, container := range pod.Child("spec").Children("containers") {
		for _, suffix := range suffixes {
			if strings.HasSuffix(container.GetString("image"), suffix) {
				return true
			}
		}
	}
	return false
}
