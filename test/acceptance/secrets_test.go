package acceptance

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// secretMarker starts and ends every secret of these tests, so that half of a secret is found too.
const secretMarker = "zq7marker"

// A leakSearch runs the CLI with secrets in var.s, and fails if one shows in the output or in the trace log.
type leakSearch struct {
	*testenv.Workspace
	random *rand.Rand
}

func newLeakSearch(t *testing.T, w *testenv.Workspace) leakSearch {
	t.Helper()
	w.Write(t, "secrets.tf", "variable \"s\" {\n  type      = list(string)\n  sensitive = true\n}")
	w.Env["TF_LOG"], w.Env["TF_LOG_PATH"] = "TRACE", filepath.Join(w.Dir, "trace.log")
	search := leakSearch{w, rand.New(rand.NewPCG(13, 5))}
	search.rotateSecrets()
	return search
}

// rotateSecrets makes new secrets, each with characters that break parsers or that servers escape.
func (s leakSearch) rotateSecrets() {
	awkward := []string{"", "/", "@", ":", " ", ",", `"`, `\`, "<é>", "?", "#", "%", "'"}
	secrets := make([]string, 20)
	for i := range secrets {
		middle := awkward[s.random.IntN(len(awkward))] + awkward[s.random.IntN(len(awkward))]
		secrets[i] = fmt.Sprint(secretMarker, s.random.Uint32(), middle, secretMarker)
	}
	list, _ := json.Marshal(secrets)
	s.Env["TF_VAR_s"] = string(list)
}

// run runs a command, which has to end with this exit code and print each of want.
func (s leakSearch) run(t *testing.T, command string, exitCode int, want ...string) {
	t.Helper()
	s.Write(t, "trace.log", "")
	result := s.Run(t, strings.Fields(command)...)
	log := s.Read(t, "trace.log")
	for line := range strings.Lines(result.Stdout + result.Stderr + log) {
		// The CLI itself logs each value that a refresh has changed, sensitive or not.
		if holdsSecret(line, secretMarker) && !strings.Contains(line, ", but now ") {
			t.Errorf("%s printed or logged a secret: %.600s", command, line)
		}
	}
	if result.ExitCode != exitCode || !strings.Contains(log, "[TRACE]") {
		t.Fatalf("want the exit code %d and a trace log, but %s", exitCode, result)
	}
	result.Expect(t, want...)
}

// echoWrites refuses each write as a talkative webhook does, quoting what was sent and what is stored.
func echoWrites(w http.ResponseWriter, r *http.Request, server http.Handler) {
	if r.Method == http.MethodGet || strings.Contains(r.URL.Path, "reviews") {
		server.ServeHTTP(w, r)
		return
	}
	quoted, _ := io.ReadAll(r.Body)
	if r.Method != http.MethodPost {
		read, stored := httptest.NewRequest(http.MethodGet, r.URL.Path, nil), httptest.NewRecorder()
		read.Header = r.Header
		server.ServeHTTP(stored, read)
		quoted = append(quoted, stored.Body.Bytes()...)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(object.Object{
		"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": http.StatusBadRequest,
		"message": fmt.Sprintf("the webhook refuses %s, that is %[1]q", quoted),
	})
}

// drift changes some lists and maps within a JSON value, in ways that move their values to other positions.
func (s leakSearch) drift(key string, value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = s.drift(key, value[i])
		}
		if len(value) > 1 && s.random.IntN(3) == 0 {
			return value[1:]
		}
		if s.random.IntN(2) == 0 {
			slices.Reverse(value)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			value[name] = s.drift(name, value[name])
			if (key == "map" || key == "commonAnnotations") && s.random.IntN(2) == 0 {
				value[name+"-renamed"] = value[name]
				delete(value, name)
			}
		}
	}
	return value
}

// secretSources has a secret in each argument of a source that can hold one, after a value that is not secret.
const secretSources = `
  source {
    repo_url = "https://git.example.com/deploy.git"
    ref      = "values"
  }
  source {
    repo_url = "https://bot:${var.s[0]}@git.example.com/chart.git"
    path     = "chart"
    helm {
      values        = yamlencode({ db = { password = var.s[1] } })
      values_object = jsonencode({ name = var.s[2] })
      parameter {
        name  = "aa"
        value = "plain"
      }
      parameter {
        name  = "db.login"
        value = var.s[3]
      }
      parameter {
        name  = "db.url"
        value = "postgres://app:${var.s[4]}@db"
      }
    }
  }
  source {
    repo_url = "https://git.example.com/deploy.git"
    path     = "kustomize"
    kustomize {
      common_annotations = { login = var.s[5] }
      patch { path = "patch.yaml" }
      patch { patch = yamlencode([{ op = "add", path = "/data/login", value = var.s[6] }]) }
    }
  }
  source {
    repo_url = "https://git.example.com/deploy.git"
    path     = "jsonnet"
    directory {
      jsonnet {
        ext_var {
          name  = "aa"
          value = "plain"
        }
        ext_var {
          name  = "login"
          value = var.s[7]
        }
      }
    }
  }
  source {
    repo_url = "https://git.example.com/deploy.git"
    path     = "plugin"
    plugin {
      env {
        name  = "AA"
        value = "plain"
      }
      env {
        name  = "LOGIN"
        value = var.s[8]
      }
      parameter {
        name  = "list"
        array = ["plain", var.s[9]]
      }
      parameter {
        name   = "others"
        string = var.s[10]
        map    = { name = var.s[11] }
      }
    }
  }
  info {
    name  = "aa"
    value = "plain"
  }
  info {
    name  = "dashboard"
    value = "https://grafana.example.com/?token=${var.s[12]}"
  }
  destination { server = "https://kubernetes.default.svc" }
`

const secretResources = `
resource "argoimage_application" "sources" {
  name                = "sources"
  annotations         = { "example.com/webhook" = var.s[13] }
  unmanaged_overrides = ["db.url"]
  ` + secretSources + `
}
resource "argoimage_application" "wired" {
  for_each = { chart = "oci://bot:", git = "ssh://bot:" }
  name     = each.key
  source {
    repo_url = "${each.value}${var.s[14]}@git.example.com/deploy.git"
    path     = "."
  }
  destination { server = "https://kubernetes.default.svc" }
  image_updater {
    image { name = "registry.example.com/api" }
    write_back {
      method     = "git"
      repository = each.key == "git" ? "https://bot:${var.s[15]}@git.example.com/other.git" : null
    }
  }
}
resource "argoimage_application_set" "services" {
  name = "services"
  generator {
    list { elements = jsonencode([{ service = "api" }]) }
  }
  generator {
    list { elements = jsonencode([{ service = "web", login = var.s[18] }]) }
  }
  generator {
    clusters { values = { service = "cluster", login = var.s[19] } }
  }
  template {
    name = "{{service}}"
    ` + secretSources + `
  }
}
resource "argoimage_registry_credentials" "pull" {
  name     = "pull"
  registry = "registry.example.com"
  username = "bot"
  password = var.s[16]
}
resource "argoimage_git_credentials" "push" {
  name     = "push"
  username = "bot"
  password = var.s[17]
}
`

func TestNoSecretShowsAfterDriftOrAServerError(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, testenv.ArgoCD34)
	cluster.InstallCRD(t, testenv.ArgoCDCRD(t, testenv.ArgoCD34, "applicationset"))
	ns := cluster.Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	w := ns.Workspace(t)
	proxy, kubeconfig := w.User.StartProxy(t)
	w.User.Kubeconfig = kubeconfig
	w.Provider(t, "")
	w.Config(t, secretResources)
	s := newLeakSearch(t, w)

	proxy.Inject(echoWrites)
	s.run(t, "apply -auto-approve", 1, "Cannot create Application", "Cannot create ApplicationSet", "Cannot create Secret",
		"The webhook refuses")
	proxy.Inject(testenv.Pass)
	s.run(t, "apply -auto-approve", 0, "git-repository-not-git")

	for _, command := range []string{"plan", "apply -auto-approve -refresh-only", "apply -auto-approve"} {
		ns.Update(t, "ApplicationSet", "services", func(live object.Object) { s.drift("spec", live["spec"]) })
		for _, app := range ns.List(t, "Application") {
			ns.Update(t, "Application", app.Ref().Name, func(live object.Object) {
				s.drift("spec", live["spec"])
				spec, _ := json.Marshal(live["spec"])
				live.Ensure("status").SetChildren("conditions", []object.Object{
					{"type": "ComparisonError", "message": "cannot render " + string(spec)},
				})
			})
		}
		s.run(t, command, 0, "argoimage_application.sources")
	}
	s.run(t, "plan -detailed-exitcode", 0, "cannot render")

	s.rotateSecrets()
	proxy.Inject(echoWrites)
	s.run(t, "apply -auto-approve", 1, "Cannot update Application", "Cannot update ApplicationSet", "Cannot update Secret",
		"starting-value-ignored")
	s.run(t, "destroy -auto-approve", 1, "Cannot delete Application", "Cannot delete Secret", "The webhook refuses")
}
