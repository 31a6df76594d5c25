package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// startMockRegistry starts a registry that answers every request about a repository with the handler.
func startMockRegistry(t *testing.T, certificate *testenv.Certificate, handler http.HandlerFunc) *testenv.Registry {
	return testenv.StartRegistry(t, testenv.RegistryOptions{Certificate: certificate, Wrap: func(next http.Handler) http.Handler {
		mux := http.NewServeMux()
		mux.Handle("/v2/{$}", next)
		mux.Handle("/", handler)
		return mux
	}})
}

func TestASlowRegistryCostsAPlanOneWarning(t *testing.T) {
	t.Parallel()
	slow := startMockRegistry(t, nil, func(w http.ResponseWriter, req *http.Request) {
		time.Sleep(1500 * time.Millisecond)
		w.Header().Set("Link", fmt.Sprintf(`<?%s0>; rel="next"`, req.URL.RawQuery))
		_, _ = w.Write([]byte(`{"tags":["1.0.0"]}`))
	})
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", slow.RegistriesConf())
	confine(t, ns, "--application-namespace="+ns.Name)
	var config strings.Builder
	for i := range 15 {
		config.WriteString(tracking(fmt.Sprint("app-", i), fmt.Sprint(slow.Host, "/acme/api-", i), "~1"))
	}
	w := ns.Workspace(t)
	w.Provider(t, "checks = \"error\"\ncheck_git = \"never\"") // The sources do not exist.
	w.Config(t, config.String())
	plan := w.Plan(t)
	expectFindings(t, plan.Result, "warning not-checked")
	plan.Expect(t, "not-checked: slow servers", slow.Host)
}

func TestHugeManifestsFitUnderTheMemoryCap(t *testing.T) {
	t.Parallel()
	certificate := testenv.NewCertificate(t)
	objects := "[{}" + strings.Repeat(",{}", 1_300_000) + "]"
	index, layers := []byte(`{"manifests":`+objects+`}`), []byte(`{"layers":`+objects+`}`)
	registry := startMockRegistry(t, &certificate, func(w http.ResponseWriter, req *http.Request) {
		switch {
		case strings.HasSuffix(req.URL.Path, "/tags/list"):
			_, _ = fmt.Fprintf(w, `{"tags":["%s"]}`, strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz0123", ""), `","`))
		case strings.Contains(req.URL.Path, "/index/"):
			_, _ = w.Write(index)
		default:
			_, _ = w.Write(layers)
		}
	})
	w := cappedWorkspace(t)
	w.Env["SSL_CERT_FILE"] = certificate.File
	w.Config(t, fmt.Sprintf(`
data "argoimage_image" "huge" {
  for_each = toset(["index", "layers"])
  name     = "%s/acme/${each.key}"
  strategy = "newest-build"
}`, registry.Host))
	w.Fails(t, "plan", "more than 256 entries, which is the limit").Refute(t, "Plugin did not respond")
}

func TestDataSourcesSeeWhatTheSameApplyHasPushed(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/api", "1.0.0")
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", registry.RegistriesConf())
	ns.Create(t, fmt.Sprintf(`
kind: Application
metadata: {name: api, annotations: {argocd-image-updater.argoproj.io/image-list: "app=%s"}}
spec: {project: default, source: {repoURL: "https://git.invalid/a", path: api, helm: {}}, destination: {}}`, image))

	w := ns.Workspace(t)
	w.Config(t, fmt.Sprintf(`
resource "terraform_data" "start" {}
data "argoimage_image" "before" {
  name       = %[1]q
  depends_on = [terraform_data.start]
}
resource "terraform_data" "push" {
  input = data.argoimage_image.before.tag
  provisioner "local-exec" { command = "touch ready; until [ -e pushed ]; do sleep 0.1; done" }
}
data "argoimage_application" "after" {
  name       = "api"
  depends_on = [terraform_data.push]
}
data "argoimage_image" "after" {
  name       = %[1]q
  depends_on = [terraform_data.push, data.argoimage_application.after]
}
output "tags" {
  value = "${data.argoimage_image.before.tag} ${data.argoimage_application.after.images[0].eligible_tag} ${data.argoimage_image.after.tag}"
}`, image))
	awaitPush := testenv.Spawn(func(t testenv.T) {
		testenv.Eventually(t, "the first read", func() bool {
			_, err := os.Stat(filepath.Join(w.Dir, "ready"))
			return err == nil
		})
		registry.Push(t, "acme/api", "1.1.0")
		w.Write(t, "pushed", "")
	})
	w.Apply(t)
	awaitPush(t)
	var tags string
	w.Output(t, "tags", &tags)
	if tags != "1.0.0 1.1.0 1.1.0" {
		t.Errorf("the reads gave %s", tags)
	}

	before := len(registry.Requests())
	w.Plan(t)
	if requests := strings.Join(registry.Requests()[before:], "\n"); strings.Count(requests, "/tags/list") != 1 {
		t.Errorf("a plan should list the repository once:\n%s", requests)
	}
}

func TestATokenServiceOnAPrivateAddressIsNotChecked(t *testing.T) {
	t.Parallel()
	realm := "http://" + testenv.FreeAddress(t) + "/token"
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Wrap: func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer realm=%q", realm))
			w.WriteHeader(http.StatusUnauthorized)
		})
	}})
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", registry.RegistriesConf())
	w, image := ns.Workspace(t), registry.Host+"/acme/api"
	w.Config(t, tracking("private-realm", image, "~1")+fmt.Sprintf(`data "argoimage_image" "it" { name = %q }`, image))
	result := w.Fails(t, "plan", "not-checked: registry", "Cannot read the tags", "token service on a private IP address", "guard")
	result.Refute(t, "registry-unreachable")
}
