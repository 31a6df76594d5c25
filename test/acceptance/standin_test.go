package acceptance

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// Other tests rely on the stand-in, so this one holds it to the real updater where there is one.
func TestStandInWritesWhatTheUpdaterDoes(t *testing.T) {
	t.Parallel()
	ns := sharedArgoCD(t).Cluster.Namespace(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	api, web := registry.Push(t, "acme/api", "1.0.0", "1.1.0"), registry.Push(t, "acme/web", "1.0.0", "1.1.0")
	repo := testenv.NewRepository(t, testenv.HelmChart("api", api+":1.0.0"), testenv.KustomizeApp("web", web+":1.0.0"))

	apps := map[string]struct{ image, written string }{
		"api": {api, fmt.Sprintf(`helm: {parameters: [{name: image.repository, value: %q, forceString: true},
  {name: image.tag, value: 1.1.0, forceString: true}]}`, api)},
		"web": {web, fmt.Sprintf(`kustomize: {images: ["%s:1.1.0"]}`, web)},
	}
	for name, app := range apps {
		ns.Create(t, fmt.Sprintf(`
kind: Application
metadata:
  name: %[1]s
  annotations:
    argocd-image-updater.argoproj.io/image-list: %[1]s=%[2]s
    argocd-image-updater.argoproj.io/api.helm.image-name: image.repository
spec:
  project: default
  source: {repoURL: %[3]q, path: %[1]s}
  destination: {server: %[4]q, namespace: %[5]s}
  syncPolicy: {automated: {prune: true}}`, name, app.image, repo.URL, testenv.InCluster, ns.Name))
	}
	before := map[string]object.Object{}
	for name, app := range apps {
		ns.AwaitRunning(t, name, app.image+":1.0.0")
		before[name] = ns.Get(t, "Application", name)
	}
	expectWritten := func(writer string) {
		for name, app := range apps {
			want := testenv.ParseYAML(t, fmt.Sprintf("{repoURL: %q, path: %s, %s}", repo.URL, name, app.written))[0]
			if diff := cmp.Diff(want, ns.Get(t, "Application", name).Child("spec", "source")); diff != "" {
				t.Errorf("%s after %s (-want +got):\n%s", name, writer, diff)
			}
			ns.AwaitRunning(t, name, app.image+":1.1.0")
		}
	}
	if updater := testenv.RealUpdater(t); updater != nil && !updater.Controller {
		updater.MustCycle(t, ns, registry.RegistriesConf())
		expectWritten("the updater")
	}
	for name, app := range apps {
		ns.StandIn(t, name, testenv.Update{Image: app.image, Tag: "1.1.0", Stale: before[name]})
	}
	expectWritten("the stand-in")
}
