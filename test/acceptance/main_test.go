// Package acceptance tests the provider as users run it: built, and driven by the real CLI.
// Tests run in parallel on shared servers, each in a namespace of its own.
package acceptance

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// sharedCluster has Argo CD's CRDs, but neither the ImageUpdater CRD nor a running Argo CD,
// so nothing acts on the hosts that its Applications name.
var sharedCluster = testenv.Shared(func(t testenv.T) *testenv.Cluster {
	return testenv.StartCluster(t, testenv.ArgoCD34)
})

// sharedUpdaterCluster is like sharedCluster, but has the ApplicationSet and the newest ImageUpdater CRD too. No updater runs.
var sharedUpdaterCluster = testenv.Shared(func(t testenv.T) *testenv.Cluster {
	cluster := testenv.StartCluster(t, testenv.ArgoCD34)
	cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	cluster.InstallCRD(t, testenv.ArgoCDCRD(t, testenv.ArgoCD34, "applicationset"))
	return cluster
})

// sharedArgoCD syncs Applications in any namespace. Give it only repositories from testenv.
var sharedArgoCD = testenv.Shared(func(t testenv.T) *testenv.ArgoCD {
	return testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
})

func TestMain(m *testing.M) {
	defer testenv.StopShared()
	m.Run()
}
