package acceptance

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// echoLogins stands in for a cluster, Argo CD, a registry and a git host. It quotes each request in its refusal.
// The first refusal of each path is transient, so that a retry is logged too.
func echoLogins() http.HandlerFunc {
	var failedOnce sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		username, password, _ := r.BasicAuth()
		echo := fmt.Sprintf("refused %s:%s %v %s", username, password, r.Header, body)
		_, again := failedOnce.LoadOrStore(r.URL.Path, true)
		status, reply := http.StatusForbidden, object.Object{"message": echo}
		if !again {
			status = http.StatusServiceUnavailable
		}
		w.Header().Set("Content-Type", "application/json")
		path := r.URL.Path
		switch {
		case path == "/api/version":
			status, reply = http.StatusOK, object.Object{"Version": "v3.4.3"}
		case path == "/v2/":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="https://%s/token"`, r.Host))
			status = http.StatusUnauthorized
		case path == "/token":
			status = http.StatusOK
		case strings.HasPrefix(path, "/apis/"):
			reply = object.Object{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status, "message": echo}
		case strings.HasPrefix(path, "/api/v1/"):
			reply["code"] = 3
		case r.Header.Get("Authorization") == "":
			status = http.StatusUnauthorized
		default:
			w.Header().Set("Content-Type", "text/plain")
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func TestNoSecretShowsWhenAServerEchoesALogin(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	server := ns.Cluster.Certificate.Serve(t, echoLogins()).Listener.Addr().String()
	w := ns.Workspace(t)
	w.Env["SSL_CERT_FILE"] = ns.Cluster.Certificate.File
	s := newLeakSearch(t, w)
	withServer := strings.NewReplacer("SERVER", server, "TOKEN", `${replace(var.s[0], "/[^a-z0-9]/", "")}`).Replace

	w.Provider(t, withServer("registry_login {\nregistry = \"SERVER\"\nusername = \"bot\"\npassword = var.s[1]\n}"))
	w.Config(t, withServer(`
resource "argoimage_registry_credentials" "pull" {
  name     = "pull"
  registry = "SERVER"
  username = "bot"
  password = var.s[2]
}
resource "argoimage_git_credentials" "push" {
  name     = "push"
  username = "bot"
  password = var.s[3]
}
resource "argoimage_application" "api" {
  name = "api"
  source {
    repo_url = "https://SERVER/deploy.git"
    path     = "."
  }
  destination { server = "https://kubernetes.default.svc" }
  image_updater {
    image {
      alias       = "secret"
      name        = "SERVER/secret"
      pull_secret = argoimage_registry_credentials.pull.reference
    }
    image {
      alias       = "login"
      name        = "SERVER/login"
      pull_secret = "ext:/scripts/login.sh"
    }
    write_back {
      method      = "git"
      credentials = argoimage_git_credentials.push.reference
    }
  }
}`))
	s.run(t, "apply -auto-approve", 0, "registry-unreachable", "git-login-refused")

	var connections strings.Builder
	for i, block := range []string{
		`kubernetes { host = "https://u:${var.s[4]}@SERVER" }`,
		`kubernetes { host = "https://u:TOKEN@SERVER" }`,
		"kubernetes {\nhost = \"SERVER\"\nproxy_url = \"u:${var.s[5]}@SERVER\"\n}",
		"kubernetes {\nhost = \"SERVER\"\ntoken = \"TOKEN\"\n}",
		"kubernetes {\nhost = \"SERVER\"\nusername = \"u\"\npassword = var.s[6]\n}",
		"argocd {\nserver_addr = \"SERVER\"\nauth_token = \"TOKEN\"\nheaders = [\"X-Key: ${var.s[7]}\"]\n}",
		"argocd {\nserver_addr = \"SERVER\"\nusername = \"u\"\npassword = var.s[8]\n}",
		"argocd {\nserver_addr = \"https://u:${var.s[9]}@SERVER\"\nauth_token = \"TOKEN\"\n}",
	} {
		fmt.Fprintf(&connections, `
provider "argoimage" {
  alias = "p%[1]d"
  %[2]s
}
data "argoimage_application" "d%[1]d" {
  provider = argoimage.p%[1]d
  name     = "d%[1]d"
}`, i, block)
	}
	w.Config(t, withServer(connections.String()+`
data "argoimage_image" "api" {
  name = "SERVER/api"
}
resource "argoimage_application" "invalid" {
  for_each = { alias = "a: *%s", template = "a: {{%s}}", tag = "a: !!int %s", number = "a: %s: b" }
  name     = each.key
  source {
    repo_url = "https://SERVER/deploy.git"
    helm { values_object = format(each.value, "TOKEN") }
  }
  destination { server = "https://kubernetes.default.svc" }
  image_updater {
    image { name = "https://bot:TOKEN@SERVER/api" }
    write_back { repository = "https://bot:${var.s[10]}@SERVER/deploy.git" }
  }
}`))
	s.run(t, "plan", 1, "git-settings-ignored", "image-malformed", "values_object", "argoimage_image.api",
		"argoimage_application.d0", "argoimage_application.d4", "argoimage_application.d7", "refused the login", "(sensitive)")
}
