package acceptance

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A connection is a way for the provider to reach Applications. It returns a new namespace, and
// a workspace whose provider has that namespace and raises no findings.
type connection func(t *testing.T) (testenv.Namespace, *testenv.Workspace)

func throughKubernetes(t *testing.T) (testenv.Namespace, *testenv.Workspace) {
	t.Helper()
	ns := sharedCluster(t).Namespace(t)
	return ns, quietWorkspace(t, ns)
}

// quietWorkspace raises no findings, and so asks no registry.
func quietWorkspace(t *testing.T, ns testenv.Namespace) *testenv.Workspace {
	t.Helper()
	w := ns.Workspace(t)
	w.Provider(t, `checks = "off"`)
	return w
}

// A scenario is a test of Applications, which must behave the same on every connection.
type scenario func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace)

// onEachConnection suits a scenario that does not mind whether Argo CD acts on its Applications.
func onEachConnection(t *testing.T, test scenario) {
	t.Helper()
	test.run(t, throughKubernetes, newestAPI, oldestAPI)
}

// onEachIdleConnection has no controller, so Applications may name any host, and nothing else writes to them.
func onEachIdleConnection(t *testing.T, test scenario) {
	t.Helper()
	test.run(t, throughKubernetes, newestIdleAPI, oldestIdleAPI)
}

// onEachNewIdleConnection is for a configuration with fields that Argo CD 2.12 lacks.
func onEachNewIdleConnection(t *testing.T, test scenario) {
	t.Helper()
	test.runOn(t, map[string]connection{"kubernetes": throughKubernetes, "argocd-" + testenv.ArgoCD34: newestIdleAPI.connection})
}

// onEachSyncingConnection has a controller that syncs the Applications.
func onEachSyncingConnection(t *testing.T, test scenario) {
	t.Helper()
	test.run(t, func(t *testing.T) (testenv.Namespace, *testenv.Workspace) {
		t.Helper()
		ns := sharedArgoCD(t).Cluster.Namespace(t)
		return ns, quietWorkspace(t, ns)
	}, newestAPI, oldestAPI)
}

func (test scenario) run(t *testing.T, kubernetes connection, newest, oldest api) {
	t.Helper()
	test.runOn(t, map[string]connection{
		"kubernetes": kubernetes, "argocd-" + testenv.ArgoCD34: newest.connection, "argocd-" + testenv.ArgoCD212: oldest.connection,
	})
}

func (test scenario) runOn(t *testing.T, connections map[string]connection) {
	t.Helper()
	for name, connect := range connections {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns, w := connect(t)
			test(t, ns, w)
		})
	}
}
