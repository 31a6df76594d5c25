package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// An api is a real Argo CD, and a token with only the policy that the guide on permissions gives.
type api struct {
	server func(testenv.T) *testenv.ArgoCD
	token  func(testenv.T) string
}

func newAPI(server func(testenv.T) *testenv.ArgoCD) api {
	return api{server, testenv.Shared(func(t testenv.T) string {
		return server(t).Account(t, testenv.Example(t, "permissions/policy.csv"))
	})}
}

var (
	newestAPI = newAPI(sharedArgoCD)
	oldestAPI = newAPI(testenv.Shared(func(t testenv.T) *testenv.ArgoCD { return testenv.StartArgoCD(t, testenv.ArgoCD212, "gitops") }))

	newestIdleAPI, oldestIdleAPI = idleAPI(testenv.ArgoCD34), idleAPI(testenv.ArgoCD212)
)

func idleAPI(version string) api {
	return newAPI(testenv.Shared(func(t testenv.T) *testenv.ArgoCD {
		server := testenv.StartArgoCD(t, version, "argocd")
		server.StopController()
		return server
	}))
}

// connection has the argocd block alone.
func (a api) connection(t *testing.T) (testenv.Namespace, *testenv.Workspace) {
	t.Helper()
	ns := a.server(t).Cluster.Namespace(t)
	w := ns.Workspace(t)
	writeProvider(t, w, ns, `checks = "off"`, a.block(t, a.token(t)))
	return ns, w
}

func (a api) block(t *testing.T, token string) string {
	t.Helper()
	server := a.server(t)
	return fmt.Sprintf("argocd {\n server_addr = %q\n cert_file = %q\n auth_token = %q\n}", server.Address, server.Certificate.File, token)
}

func usesArgoCD(t *testing.T, w *testenv.Workspace) bool {
	t.Helper()
	return strings.Contains(w.Read(t, "provider.tf"), "argocd {")
}

func onEachAPI(t *testing.T, test func(*testing.T, api)) {
	t.Helper()
	for version, a := range map[string]api{testenv.ArgoCD34: newestAPI, testenv.ArgoCD212: oldestAPI} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, a)
		})
	}
}

func TestNewerFieldsSurviveArgoCDsAPIWhileTheSourceIsBroken(t *testing.T) {
	t.Parallel()
	ns, w := newestAPI.connection(t)
	const kustomize = "kustomize { ignore_missing_components = true }"
	expect := func(team string) {
		t.Helper()
		live := ns.Get(t, "Application", "api")
		if spec := live.Child("spec"); spec.Child("syncPolicy", "automated")["enabled"] != false ||
			spec.Child("source", "kustomize")["ignoreMissingComponents"] != true || live.Metadata().Labels["team"] != team {
			t.Fatalf("want the newer fields and the team %q, got %v", team, live)
		}
	}
	w.Config(t, deployed("api", missingRepository, "api", ns, kustomize, pausedSync))
	w.Apply(t)
	expect("")

	w.Remove(t, testenv.StateFile)
	w.Write(t, "import.tf", importApplications("api"))
	w.Apply(t).Expect(t, "1 imported, 0 added, 0 changed")

	w.Config(t, deployed("api", missingRepository, "api", ns, kustomize, pausedSync+`labels = { team = "shop" }`))
	w.Apply(t)
	expect("shop")
}

func TestOldArgoCDIsNotLeftToTurnAutoSyncOn(t *testing.T) {
	t.Parallel()
	ns, w := oldestAPI.connection(t)
	w.Config(t, deployed("api", missingRepository, "api", ns, "", pausedSync))
	w.Fails(t, "apply", "Argo CD v2.12.3", "Nothing was written", "sync_policy[0].automated[0].enabled")
	if ns.Find(t, "Application", "api") != nil {
		t.Error("it was created")
	}
}

func TestArgoCDsAPIDropsOnlyWhatIsGone(t *testing.T) {
	t.Parallel()
	onEachAPI(t, func(t *testing.T, a api) {
		ns, w := a.connection(t)
		server := a.server(t)
		w.Config(t, deployed("api", missingRepository, "api", ns, "", "")+deployed("web", missingRepository, "web", ns, "", ""))
		w.Apply(t)
		state := w.Read(t, testenv.StateFile)

		t.Log("an equal Application is not adopted")
		w.Remove(t, testenv.StateFile)
		w.Fails(t, "apply", "It exists already", fmt.Sprintf(`id = "%s/api"`, ns.Name))
		w.Write(t, testenv.StateFile, state)

		t.Log("one that moves out of sight, or is forbidden, stays in the state")
		server.Project(t, ns.Name)
		ns.Update(t, "Application", "api", func(app object.Object) { app.Child("spec").SetString("project", ns.Name) })
		w.Fails(t, "apply -refresh-only", `has moved from the project "default"`)
		writeProvider(t, w, ns, `checks = "off"`, a.block(t, server.Account(t, "")))
		w.Fails(t, "apply -refresh-only", "applications, get, default/"+ns.Name+"/web")
		if kept := w.State(t); len(kept) != 2 {
			t.Fatalf("the state holds only %v", kept)
		}

		t.Log("within sight, a move is drift and a deletion is planned again")
		ns.Delete(t, "Application", "web")
		writeProvider(t, w, ns, `checks = "off"`, a.block(t, server.Login(t, "admin", server.Password)))
		want := map[string]string{"argoimage_application.api": "update", "argoimage_application.web": "create"}
		expectEqual(t, "the plan", want, w.Apply(t).Changes)
		if project := ns.Get(t, "Application", "api").Ref().Project; project != "default" {
			t.Errorf("it is still in the project %s", project)
		}
	})
}

func TestDestroyThroughArgoCDsAPICascadesOnlyByTheFinalizer(t *testing.T) {
	t.Parallel()
	onEachAPI(t, func(t *testing.T, a api) {
		ns, w := a.connection(t)
		repo := testenv.NewRepository(t, testenv.KustomizeApp("kept", serviceImage+":1.0.0"),
			testenv.KustomizeApp("removed", serviceImage+":1.0.0"))
		w.Config(t, deployed("kept", repo.URL, "kept", ns, "", automatedSync)+
			deployed("removed", repo.URL, "removed", ns, "", automatedSync+`finalizers = ["resources-finalizer.argocd.argoproj.io"]`))
		w.Apply(t)
		ns.AwaitRunning(t, "kept", serviceImage+":1.0.0")
		ns.AwaitRunning(t, "removed", serviceImage+":1.0.0")
		w.Destroy(t)
		apps, left := ns.List(t, "Application"), ns.List(t, "Deployment")
		if len(apps) != 0 || len(left) != 1 || left[0].Ref().Name != "kept" || left[0].Deleting() {
			t.Errorf("want only the Deployment kept, got %v and %v", apps, left)
		}
	})
}
