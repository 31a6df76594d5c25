package acceptance

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// setWorkspace returns a namespace in which the ApplicationSet controller runs, and a workspace that connects through Kubernetes.
func setWorkspace(t *testing.T, a api) (testenv.Namespace, *testenv.Workspace) {
	t.Helper()
	a.server(t).StartSetController(t)
	ns := a.server(t).Cluster.Namespace(t)
	ns.RunPods(t)
	return ns, quietWorkspace(t, ns)
}

// useSetAPI makes a workspace connect through Argo CD's API, with only the policy that the guide gives for sets.
func useSetAPI(t *testing.T, a api, ns testenv.Namespace, w *testenv.Workspace) {
	t.Helper()
	writeProvider(t, w, ns, `checks = "off"`, a.block(t, a.server(t).Account(t, testenv.Example(t, "permissions/policy-sets.csv"))))
}

// wiredSet returns a set whose Applications track <registry>/acme/<service>. top and template hold its other arguments.
func wiredSet(name, registry string, ns testenv.Namespace, top, template string) string {
	return fmt.Sprintf(`
resource "argoimage_application_set" %[1]q {
  name        = %[1]q
  go_template = true
  %s
  template {
    %s
    destination {
      server    = %q
      namespace = %q
    }
    sync_policy {
      automated {}
    }
    image_updater {
      image {
        alias      = "app"
        name       = "%s/acme/{{ .path.basename }}"
        constraint = "~1"
        helm {
          image_name = "image.repository"
        }
      }
    }
  }
}
`, name, top, template, testenv.InCluster, ns.Name, registry)
}

// listOf returns a list generator with the parameters that a git generator would give for these directories.
func listOf(services ...string) string {
	elements := make([]string, len(services))
	for i, service := range services {
		elements[i] = fmt.Sprintf("{ path = { basename = %q } }", service)
	}
	return "generator {\n list { elements = jsonencode([" + strings.Join(elements, ", ") + "]) }\n}\n"
}

func sourceIn(repo *testenv.Repository, more string) string {
	return fmt.Sprintf("name = \"{{ .path.basename }}\"\nsource {\n repo_url = %q\n path = \"{{ .path.basename }}\"\n %s\n}\n", repo.URL, more)
}

// reconcile makes the controller go over each set once more, so that whatever it would undo has been undone.
func reconcile(t *testing.T, ns testenv.Namespace) {
	t.Helper()
	const key = "argocd.argoproj.io/application-set-refresh"
	for _, set := range ns.List(t, "ApplicationSet") {
		name := set.Ref().Name
		ns.Update(t, "ApplicationSet", name, func(o object.Object) { o.Ensure("metadata", "annotations").SetString(key, "true") })
		testenv.Eventually(t, "a refresh of "+name, func() bool {
			return ns.Get(t, "ApplicationSet", name).Metadata().Annotations[key] == ""
		})
	}
}

func specText(t *testing.T, ns testenv.Namespace, app string) string {
	t.Helper()
	text, err := json.Marshal(ns.Get(t, "Application", app).Child("spec"))
	testenv.Must(t, err)
	return string(text)
}

func expectInSpec(t *testing.T, ns testenv.Namespace, app string, want ...string) {
	t.Helper()
	spec := specText(t, ns, app)
	for _, text := range want {
		if !strings.Contains(spec, text) {
			t.Errorf("%s lacks %s: %s", app, text, spec)
		}
	}
}

var updaterCRDInstall sync.Mutex

// ensureUpdaterCRD gives a shared cluster the CRD once. Replacing it would fail the requests of other tests.
func ensureUpdaterCRD(t *testing.T, cluster *testenv.Cluster) {
	t.Helper()
	updaterCRDInstall.Lock()
	defer updaterCRDInstall.Unlock()
	if cluster.In("").Find(t, "CustomResourceDefinition", client.UpdaterCRD.Name) == nil {
		cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	}
}

// deployTag has the updater deploy 1.1.0 to each Application: the real one if there is one, and otherwise its stand-in.
func deployTag(t *testing.T, ns testenv.Namespace, registry *testenv.Registry, apps ...string) {
	t.Helper()
	program := testenv.RealUpdater(t)
	if program != nil && program.Controller && ns.Find(t, "ImageUpdater", "all") == nil {
		ensureUpdaterCRD(t, ns.Cluster)
		ns.Create(t, annotationsUpdaterYAML)
	}
	for _, app := range apps {
		ns.AwaitRunning(t, app, registry.Host+"/acme/"+app+":1.0.0")
		if program == nil {
			ns.StandIn(t, app, testenv.Update{Image: registry.Host + "/acme/" + app, Tag: "1.1.0"})
		}
	}
	if program != nil {
		t.Log(program.Cycle(t, ns, registry.RegistriesConf()))
	}
	for _, app := range apps {
		ns.AwaitRunning(t, app, registry.Host+"/acme/"+app+":1.1.0")
	}
}

func TestASetKeepsTheUpdatersTags(t *testing.T) {
	t.Parallel()
	onEachAPI(t, func(t *testing.T, a api) {
		ns, w := setWorkspace(t, a)
		if a.server(t).Version == testenv.ArgoCD34 {
			useSetAPI(t, a, ns, w)
		}
		registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
		image := func(name string) string { return registry.Push(t, "acme/"+name, "1.0.0", "1.1.0") + ":1.0.0" }
		repo := testenv.NewRepository(t, testenv.HelmChart("chart", image("chart")),
			testenv.KustomizeApp("overlay", image("overlay")), testenv.HelmChart("pair", image("pair")))
		configureSets := func(top, revision, listed string) {
			top += "\n"
			follows := fmt.Sprintf("target_revision = %q\n", revision)
			helm := fmt.Sprintf("helm {\n parameter {\n name = \"greeting\"\n value = %q\n }\n}", listed)
			// On a host with a port, the real updater would replace another image of the same host.
			kustomize := fmt.Sprintf(`kustomize { images = ["registry.invalid/acme/sidecar:%s"] }`, listed)
			values := fmt.Sprintf("source {\n repo_url = %q\n ref = \"values\"\n}", repo.URL)
			w.Config(t, wiredSet("chart", registry.Host, ns, top+listOf("chart"), sourceIn(repo, follows+helm))+
				strings.Replace(wiredSet("overlay", registry.Host, ns, top+listOf("overlay"), sourceIn(repo, follows+kustomize)),
					`image_name = "image.repository"`, "", 1)+
				wiredSet("pair", registry.Host, ns, top+listOf("pair"), sourceIn(repo, follows+helm)+values))
		}

		const onlyRules = "wait = true\nkeep_overrides = \"rules\""
		configureSets(onlyRules, "HEAD", "first")
		w.Apply(t).Refute(t, "not ready")
		deployTag(t, ns, registry, "chart", "overlay", "pair")
		reconcile(t, ns)
		w.NoChanges(t)
		for _, app := range []string{"chart", "overlay", "pair"} {
			expectInSpec(t, ns, app, "1.1.0")
		}

		// Under rules, a change beside the list keeps the tag unless there are several sources.
		configureSets(onlyRules, "main", "first")
		refused := w.Fails(t, "plan", "set-drops-overrides: "+ns.Name+"/pair", "pair: helm image.tag = 1.1.0", `keep_overrides = "carry"`)
		refused.Refute(t, "chart: helm", "overlay: kustomize", "delete")

		// The default keeps it in all three, also when a parameter is added by hand.
		configureSets("", "main", "second")
		w.Apply(t).Refute(t, "set-drops-overrides", "restored", "may not have")
		ns.Refresh(t, "chart")
		ns.Update(t, "Application", "chart", func(app object.Object) {
			application.SetEntry(app, 0, updater.Helm, updater.Entry{Name: "byHand", Value: "yes"})
		})
		reconcile(t, ns)
		w.NoChanges(t)
		for _, app := range []string{"chart", "overlay", "pair"} {
			expectInSpec(t, ns, app, `"main"`, "second", "1.1.0")
		}
	})
}

func TestAGitGeneratorWiresANewServiceWithNoApply(t *testing.T) {
	t.Parallel()
	ns, w := setWorkspace(t, newestAPI)
	useSetAPI(t, newestAPI, ns, w)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := func(name string) string { return registry.Push(t, "acme/"+name, "1.0.0", "1.1.0") + ":1.0.0" }
	repo := testenv.NewRepository(t, testenv.HelmChart("api", image("api")))
	generator := fmt.Sprintf("wait = true\ngenerator {\n git {\n repo_url = %q\n directory { path = \"*\" }\n }\n}", repo.URL)
	configureSet := func(template string) {
		w.Config(t, strings.Replace(wiredSet("services", registry.Host, ns, generator, template), `image_name = "image.repository"`, "", 1))
	}
	configureSet(sourceIn(repo, ""))
	w.Apply(t).Refute(t, "not ready")

	repo.Commit(t, testenv.KustomizeApp("web", image("web")))
	reconcile(t, ns)
	ns.Refresh(t, "web")
	deployTag(t, ns, registry, "api", "web")
	reconcile(t, ns)
	expectInSpec(t, ns, "web", "/acme/web:1.1.0")
	w.NoChanges(t)

	configureSet(sourceIn(repo, `kustomize { images = ["busybox:1"] }`))
	w.Fails(t, "plan", "set-drops-overrides", "api: helm", "another source or tool").Refute(t, "web: kustomize")

	// The controller's own error ends the wait.
	configureSet(sourceIn(repo, `target_revision = "{{ fail \"no such revision\" }}"`))
	w.Fails(t, "apply", "was updated, but is not ready", "The ApplicationSet controller reports", "no such revision")

	w.Destroy(t).Expect(t, "Deleted with their workloads: api, web")
	if left := ns.List(t, "Application"); len(left) > 0 {
		t.Errorf("the destroy did not wait for %s", left[0].Ref())
	}
}

func TestApplicationsAreHandedOverToASet(t *testing.T) {
	t.Parallel()
	ns, w := setWorkspace(t, newestAPI)
	const registry = "registry.invalid"
	repo := testenv.NewRepository(t, testenv.HelmChart("api", registry+"/acme/api:1.0.0"),
		testenv.HelmChart("web", registry+"/acme/web:1.0.0"))
	w.Config(t, deployed("api", repo.URL, "api", ns, "", `
  wait = true
  sync_policy {
    automated {}
  }
  image_updater {
    image {
      alias = "app"
      name  = "`+registry+`/acme/api"
      helm { image_name = "image.repository" }
    }
  }`))
	w.Apply(t)
	ns.StandIn(t, "api", testenv.Update{Image: registry + "/acme/api", Tag: "1.1.0"})
	ns.AwaitRunning(t, "api", registry+"/acme/api:1.1.0")
	identify := func() string {
		app, workload := ns.Get(t, "Application", "api").Child("metadata"), ns.Get(t, "Deployment", "api").Child("metadata")
		return fmt.Sprint(app["uid"], workload["uid"], workload["generation"])
	}
	before := identify()

	configureSet := func(top string, services ...string) {
		w.Config(t, wiredSet("services", registry, ns, top+listOf(services...), sourceIn(repo, ""))+`
removed {
  from = argoimage_application.api
  lifecycle { destroy = false }
}`)
	}
	configureSet(`keep_overrides = "none"`+"\n", "api", "web")
	w.Fails(t, "plan", "guides/checks.md#set-drops-overrides", `set keep_overrides = "carry"`)
	configureSet("wait = true\n", "api", "web")
	w.Apply(t).Refute(t, "set-drops-overrides", "not ready")
	reconcile(t, ns)
	expectInSpec(t, ns, "api", "1.1.0")
	if owners := ns.Get(t, "Application", "api").Child("metadata").Children("ownerReferences"); len(owners) != 1 || identify() != before {
		t.Errorf("it has the owners %v, and was %s and is %s", owners, before, identify())
	}

	configureSet("wait = true\n", "api")
	w.Apply(t).Expect(t, "deletes Applications", "Deleted with their workloads: web.")
	testenv.Eventually(t, "web to be deleted", func() bool { return ns.Find(t, "Deployment", "web") == nil })
}
