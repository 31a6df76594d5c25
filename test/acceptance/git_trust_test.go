package acceptance

import (
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// The real updater is the judge of git-certificate-untrusted, and of its advice.
func TestTheRealUpdaterTrustsOnlyTheCertificatesThatItMounts(t *testing.T) {
	t.Parallel()
	updater := *testenv.NeedUpdater(t)
	cluster := testenv.StartCluster(t, testenv.ArgoCD34)
	ns := cluster.Namespace(t)
	if updater.Controller {
		cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
		ns.Create(t, annotationsUpdaterYAML)
	}
	ns.Create(t, "kind: ConfigMap\nmetadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}")
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	forge := newGitForge(t, ns, image, map[string]gitCase{"api": gitCases["repocreds"]})
	ns.Update(t, "Secret", "argocd-https", func(secret object.Object) { delete(secret.Child("data"), "insecure") })
	ns.DeclareUpdater(t, updater.Version, registry.RegistriesConf())
	w := ns.Workspace(t)
	w.Provider(t, onlyGit)
	w.Config(t, forge.config())
	w.Apply(t).Expect(t, "git-certificate-untrusted", "ARGOCD_TLS_DATA_PATH")
	ns.Update(t, "Application", "api", func(app object.Object) { forge.Clone.Reconcile(t, app) })

	before := forge.Refs(t)
	if log := updater.Cycle(t, ns, registry.RegistriesConf()); forge.Refs(t) != before || !strings.Contains(log, "certificate") {
		t.Errorf("without the mount, the updater should fail on the certificate:\n%s", log)
	}
	mounted := t.TempDir()
	testenv.WriteFile(t, mounted, "127.0.0.1", testenv.SharedGitea(t).Certificate.PEM)
	updater.Env = []string{"ARGOCD_TLS_DATA_PATH=" + mounted}
	if log := updater.Cycle(t, ns, registry.RegistriesConf()); forge.Refs(t) == before {
		t.Errorf("with the mount, the updater should commit:\n%s", log)
	}
}
