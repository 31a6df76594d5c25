package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var offeredBlock = regexp.MustCompile(`(?s)\n  (helm|kustomize) \{\n.*?\n  \}`)

// followTrialAdvice expects a plan to name each of trialCases, follows the advice, and expects a quiet plan.
func followTrialAdvice(t *testing.T, ns testenv.Namespace, image string) (gitForge, *testenv.Workspace) {
	t.Helper()
	host, _, _ := strings.Cut(image, "/")
	fill := func(name, text string) string {
		return strings.NewReplacer("DIR", name, "HOST", host, "IMAGE", image).Replace(text)
	}
	fillFiles := func(name string, files testenv.Files) testenv.Files {
		filled := testenv.Files{}
		for path, text := range files {
			filled[fill(name, path)] = fill(name, text)
		}
		return filled
	}
	cases := map[string]gitCase{}
	for name, c := range trialCases {
		c.files = fillFiles(name, c.files)
		cases[name] = c.gitCase
	}
	forge := newGitForge(t, ns, image, cases)
	w := ns.Workspace(t)
	w.Provider(t, onlyGit)
	w.Config(t, forge.config())
	plan := w.Plan(t)
	expectEqual(t, "the plan", forge.codes(), codesByName(plan.Result))

	edits := testenv.Files{}
	for _, diagnostic := range plan.Diagnostics {
		name := strings.TrimPrefix(diagnostic.Address, "argoimage_application.")
		wrong, fixed := trialCases[name], cases[name]
		if says := fill(name, wrong.says); !strings.Contains(diagnostic.Detail, says) {
			t.Errorf("want %q in %s", says, diagnostic)
		}
		fixed.image = cmp.Or(offeredBlock.FindString(diagnostic.Detail), fixed.image)
		fixed.source = cmp.Or(fill(name, wrong.thenSource), fixed.source)
		cases[name] = fixed
		maps.Copy(edits, fillFiles(name, wrong.thenFiles))
	}
	forge.Commit(t, edits)
	w.Config(t, forge.config())
	expectFindings(t, w.Plan(t).Result)
	return forge, w
}

func TestAPlanNamesAWriteThatGoesWrongAndItsAdviceQuietsIt(t *testing.T) {
	t.Parallel()
	ns, _ := gitWorkspace(t)
	followTrialAdvice(t, ns, gitImage)
}

func TestAfterATrialsAdviceTheRealUpdaterDeploysTheTag(t *testing.T) {
	t.Parallel()
	updater := testenv.NeedUpdater(t)
	ns := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd").Namespace
	ns.RunPods(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	if updater.Controller {
		ns.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
		ns.Create(t, annotationsUpdaterYAML)
	}
	ns.DeclareUpdater(t, updater.Version, registry.RegistriesConf())
	forge, w := followTrialAdvice(t, ns, image)
	w.Apply(t)

	awaitTag := func(tag string) {
		for name := range trialCases {
			ns.Refresh(t, name)
		}
		for name := range trialCases {
			testenv.Eventually(t, name+" to run only "+tag, func() bool {
				images := forge.ns.Get(t, "Application", name).Child("status", "summary").GetStrings("images")
				images = slices.DeleteFunc(images, func(other string) bool { return !strings.Contains(other, "acme/api") })
				return slices.Equal(images, []string{image + ":" + tag})
			})
		}
	}
	awaitTag("1.0.0")
	updater.MustCycle(t, ns, registry.RegistriesConf())
	awaitTag("1.1.0")
	if images := ns.Get(t, "Application", "default-list").Child("status", "summary").GetStrings("images"); len(images) != 2 {
		t.Errorf("the list has lost a container: %q", images)
	}
}

// serveChart serves a Helm repository with the chart api, behind a login. It returns the arguments of a source for that
// chart, and the paths of the requests since the last call.
func serveChart(t *testing.T, ns testenv.Namespace) (string, func() []string) {
	t.Helper()
	dir := testenv.TempDir(t)
	for name, text := range testenv.HelmChart("api", gitImage+":1.0.0") {
		testenv.WriteFile(t, dir, name, text)
	}
	testenv.Output(t, exec.Command("tar", "-C", dir, "-czf", filepath.Join(dir, "api.tgz"), "api"))
	testenv.WriteFile(t, dir, "index.yaml", "entries: {api: [{version: 1.0.0, urls: [api.tgz]}]}")

	var mu sync.Mutex
	var requested []string
	server := testenv.NewCertificate(t).Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requested = append(requested, r.URL.Path)
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServerFS(os.DirFS(dir)).ServeHTTP(w, r)
	}))
	ns.Create(t, fmt.Sprintf("kind: Secret\nmetadata: {name: charts, labels: {argocd.argoproj.io/secret-type: repository}}\n"+
		"stringData: {type: helm, name: acme, url: %q, username: bot, password: secret, insecure: 'true'}", server.URL))
	return fmt.Sprintf("repo_url = %q\nchart = \"api\"\ntarget_revision = \"1.0.0\"", server.URL), func() []string {
		mu.Lock()
		defer mu.Unlock()
		paths := requested
		requested = nil
		return paths
	}
}

func TestAChartIsFetchedOnceARunAndOnlyOnChanges(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	fromRepository, requested := serveChart(t, ns)
	dependsOn := "{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{name: api, version: 1.0.0, repository: '@acme'}]}"
	forge := newGitForge(t, ns, gitImage, map[string]gitCase{
		"right": {chart: true, inSpec: true, location: fromRepository},
		"wrong": {code: unused, chart: true, inSpec: true, location: fromRepository, image: `helm { image_tag = "api.tag" }`},
		"values": {code: unused, chart: true, location: fromRepository, valuesSource: true, image: helmBlock("image.name", "image.version"),
			source: `helm { value_files = ["$values/DIR/prod.yaml"] }`, files: testenv.Files{"DIR/prod.yaml": "a: b\n"},
			writeBack: toHelmValues + "path = \"/DIR/prod.yaml\"\nrepository = local.url\nbranch = \"main\""},
		"umbrella": chartCase(unused, defaultTarget, "", "", testenv.Files{"DIR/Chart.yaml": dependsOn}),
		"endless":  chartCase("not-checked", "", "a: '{{ tpl .Values.a . }}'", "{{ tpl .Values.a . }}"),
	})
	set := fmt.Sprintf(`
resource "argoimage_application_set" "set" {
  name        = "set"
  go_template = true
  generator {
    list { elements = jsonencode([{ name = "one" }, { name = "two" }]) }
  }
  template {
    name = "{{ .name }}"
    source {
      %s
    }
    destination { server = %q }
    sync_policy {
      automated {}
    }
    %s
  }
}`, fromRepository, testenv.InCluster, wiringBlock(gitImage, `helm { image_tag = "tag" }`))
	w.Config(t, forge.config())
	w.Write(t, "set.tf", set)

	once, want := []string{"/index.yaml", "/api.tgz"}, forge.codes()
	want["argoimage_application_set.set"] = []string{unused}
	plan := w.Plan(t)
	expectEqual(t, "the plan", want, codesByName(plan.Result))
	plan.Expect(t, `image_tag  = "api.image.tag"`, "Deployment/wrong still runs", "The same check fails for")
	expectEqual(t, "the plan's requests", once, requested())
	w.Remove(t, "set.tf") // This cluster does not serve sets.

	rendersDuring := func(command func()) int {
		log := filepath.Join(testenv.TempDir(t), "log")
		w.Env["TF_LOG_PROVIDER"], w.Env["TF_LOG_PATH"] = "debug", log
		command()
		return strings.Count(testenv.ReadFile(t, log), "Rendering a source")
	}
	planned := rendersDuring(func() { plan = w.Plan(t) })
	applied := rendersDuring(func() { w.Apply(t, plan.File) })
	if planned == 0 || applied != planned {
		t.Errorf("the plan made %d renders, and its apply %d", planned, applied)
	}
	expectEqual(t, "the requests of a plan and its apply", slices.Repeat(once, 2), requested())
	expectEqual(t, "the renders of a plan with no changes", 0, rendersDuring(func() { expectFindings(t, w.NoChanges(t)) }))
	expectEqual(t, "the requests of a plan with no changes", nil, requested())
}
