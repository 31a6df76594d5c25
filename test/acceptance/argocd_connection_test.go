package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// watchedAPI puts a proxy with no gRPC before the shared Argo CD, and counts the requests and the logins among them.
func watchedAPI(t *testing.T) (address string, requests, logins *atomic.Int64) {
	t.Helper()
	server := sharedArgoCD(t)
	proxy := testenv.StartProxy(t, server.Address, server.Certificate)
	requests, logins = new(atomic.Int64), new(atomic.Int64)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		requests.Add(1)
		if r.URL.Path == "/api/v1/session" {
			logins.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	return proxy.Address, requests, logins
}

func TestArgoCDBlockAloneReadsNoKubeconfig(t *testing.T) {
	t.Parallel()
	server := sharedArgoCD(t)
	ns, w, user := server.Cluster.Namespace(t), testenv.NewWorkspace(t), server.Cluster.User(t)
	address, _, logins := watchedAPI(t)
	maps.Copy(w.Env, map[string]string{
		"ARGOCD_SERVER": "https://" + address + "/\n", "ARGOCD_INSECURE": "true", "ARGOCD_AUTH_USERNAME": "nobody",
		"ARGOCD_AUTH_PASSWORD": server.Password,
		"ARGOCD_OPTS":          `-H "odd`, "KUBECONFIG": user.Kubeconfig, "KUBE_CONFIG_PATH": user.Kubeconfig,
	})
	writeProvider(t, w, ns, `checks = "off"`, "argocd { grpc_web = true }")
	apps := deployed("api", missingRepository, "api", ns, "", "") + deployed("web", missingRepository, "web", ns, "", "")
	w.Config(t, apps)
	w.Fails(t, "apply", "Check username and password").Refute(t, server.Password)
	w.Env["ARGOCD_AUTH_USERNAME"] = "admin"
	w.Apply(t)
	// Each command plans and applies, and the plan of a create looks whether the name is taken.
	if logins.Load() != 4 {
		t.Errorf("four runs logged in %d times", logins.Load())
	}

	w.Config(t, apps+pullCredentials+annotationsUpdater+`
resource "argoimage_git_credentials" "git" {
  name     = "git"
  username = "bot"
  password = "hunter2"
}
resource "argoimage_registry" "own" {
  name    = "own"
  prefix  = "registry.invalid"
  api_url = "https://registry.invalid"
}`)
	w.Fails(t, "plan", "argoimage_registry_credentials needs the kubernetes block", "argoimage_git_credentials needs the kubernetes block",
		"argoimage_registry needs the kubernetes block", "argoimage_updater needs the kubernetes block")
	if requests := user.Requests(t); len(requests) > 0 {
		t.Errorf("the kubeconfig was used for %v", requests)
	}
}

func TestBothBlocksShareTheWorkThroughAPortForward(t *testing.T) {
	t.Parallel()
	server := sharedArgoCD(t)
	ns := server.Cluster.Namespace(t)
	ns.ServerPod(t, server.Address)
	w := ns.Workspace(t)
	w.User = userWithRoles(t, ns, "role-port-forward.yaml", "role-credentials.yaml")
	w.Provider(t, fmt.Sprintf("checks = \"off\"\nargocd {\n port_forward = true\n auth_token = %q\n context = \"prod\"\n}",
		newestAPI.token(t)))
	w.Config(t, deployed("api", missingRepository, "api", ns, "", "")+pullCredentials)
	w.Apply(t).Expect(t, "context is ignored")
	if ns.Find(t, "Application", "api") == nil || ns.Find(t, "Secret", "pull") == nil {
		t.Error("want both the Application and the Secret")
	}
	if requests := w.User.Requests(t); slices.ContainsFunc(requests, func(r testenv.Request) bool { return r.Resource == "applications" }) {
		t.Errorf("Applications went through Kubernetes: %v", requests)
	}
}

func TestUnknownArgoCDAddressFallsBackToNothing(t *testing.T) {
	t.Parallel()
	server := sharedArgoCD(t)
	ns, w := server.Cluster.Namespace(t), testenv.NewWorkspace(t)
	other, requests, _ := watchedAPI(t)
	maps.Copy(w.Env, map[string]string{"ARGOCD_SERVER": other, "ARGOCD_INSECURE": "1", "ARGOCD_AUTH_TOKEN": newestAPI.token(t)})
	writeProvider(t, w, ns, "", "argocd { server_addr = terraform_data.argocd.output }")
	app := deployed("api", missingRepository, "api", ns, "", "")
	w.Config(t, app+fmt.Sprintf(`resource "terraform_data" "argocd" { input = %q }`, server.Address))
	w.Apply(t)

	t.Log("a refresh under an unknown address keeps the state")
	w.Config(t, app+fmt.Sprintf(`resource "terraform_data" "argocd" { input = "https://%s" }`, server.Address))
	if changes := w.Plan(t).Changes; len(changes) != 1 || ns.Find(t, "Application", "api") == nil || requests.Load() != 0 {
		t.Errorf("want the Application left alone and no request to the variable's server, got %v and %d", changes, requests.Load())
	}
}
