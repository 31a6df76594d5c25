package acceptance

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/testenv"
)

// A connection is a way for the provider to reach Applications. It returns a new namespace, and
// a workspace whose provider has that namespace and raises no findings.
type connection func(t *testing.T) (testenv.Namespace, *testenv.Workspace)

// connections are those that every Application must behave the same on.
var connections = map[string]connection{
	"kubernetes":    throughKubernetes,
	"argocd-3.4.3":  newestAPI.connection,
	"argocd-2.12.3": oldestAPI.connection,
}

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

func onEachConnection(t *testing.T, test func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace)) {
	t.Helper()
	for name, connect := range connections {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns, w := connect(t)
			test(t, ns, w)
		})
	}
}
