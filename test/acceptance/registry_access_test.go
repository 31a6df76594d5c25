package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// likeAzure guards a registry as Azure's does. The user "scoped" stands for a scope-map token, for which the action
// pull does not cover a list of tags. The firewall keeps out the user "outside".
func likeAzure(registry http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, _, _ := r.BasicAuth()
		token, isList := r.Header.Get("Authorization"), strings.HasSuffix(r.URL.Path, "/tags/list")
		challenge := fmt.Sprintf(`Bearer realm="http://%s/token",service="azure"`, r.Host)
		switch {
		case user == "outside":
			http.Error(w, "client with IP '192.0.2.1' is not allowed access.", http.StatusForbidden)
		case r.URL.Path == "/token":
			_ = json.NewEncoder(w).Encode(map[string]string{"access_token": user + "/" + r.URL.Query().Get("scope")})
		case token == "":
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
		case isList && strings.Contains(token, "scoped/") && !strings.Contains(token, "metadata_read"):
			w.Header().Set("WWW-Authenticate", challenge+`,scope="repository:acme/api:metadata_read"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			registry.ServeHTTP(w, r)
		}
	})
}

func TestARegistrysRefusalIsBlamedOnItsCause(t *testing.T) {
	t.Parallel()
	forbidAll := func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	}
	for name, tc := range map[string]struct {
		guard                func(http.Handler) http.Handler
		user, says, severity string
	}{
		"a service principal":                     {likeAzure, "principal", "", ""},
		"a scope-map token":                       {likeAzure, "scoped", "asks for that scope only since 1.2", "error"},
		"the registry's firewall":                 {likeAzure, "outside", "does not admit this machine", "warning"},
		"an ingress that admits only the cluster": {forbidAll, "principal", "does not admit this machine", "warning"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			registry := testenv.StartRegistry(t, testenv.RegistryOptions{Wrap: tc.guard})
			image := registry.Push(t, "acme/api", "1.0.0")
			ns := sharedCluster(t).Namespace(t)
			ns.DeclareUpdater(t, "0.18.0", registry.RegistriesConf())
			ns.Create(t, fmt.Sprintf(`
kind: Secret
metadata: {name: login}
stringData: {key: "%s:password"}
---
kind: Application
metadata:
  name: api
  annotations:
    argocd-image-updater.argoproj.io/image-list: app=%s
    argocd-image-updater.argoproj.io/app.pull-secret: secret:%s/login#key
    argocd-image-updater.argoproj.io/app.force-update: "true"
spec:
  project: default
  source: {repoURL: "file:///deploy.git", path: api, kustomize: {}}
  destination: {server: %q}
status: {sourceType: Kustomize}`, tc.user, image, ns.Name, testenv.InCluster))

			w := ns.Workspace(t)
			w.Config(t, `
data "argoimage_application" "api" { name = "api" }
output "refusals" {
  value = join("\n", [for f in data.argoimage_application.api.findings : "${f.severity}: ${f.message}" if f.code == "registry-unreachable"])
}`)
			w.Apply(t)
			var got string
			w.Output(t, "refusals", &got)
			if severity, message, _ := strings.Cut(got, ": "); severity != tc.severity || !strings.Contains(message, tc.says) {
				t.Errorf("got %q, want the severity %q and %q", got, tc.severity, tc.says)
			}

			// The updater runs on this machine, so it can judge only what the provider says of the login.
			if updater := testenv.RealUpdater(t); updater != nil && !updater.Controller && tc.severity != "warning" {
				log := updater.Cycle(t, ns, registry.RegistriesConf())
				if failed := strings.Contains(log, "Could not get tags from registry"); failed != (tc.severity == "error") {
					t.Errorf("the real updater disagrees:\n%s", log)
				}
			}
		})
	}
}
