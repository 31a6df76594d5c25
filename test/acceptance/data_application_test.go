package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

type imageProgress struct {
	Alias, Name string
	Eligible    string `json:"eligible_tag"`
	Written     string `json:"written_tag"`
	Running     string `json:"running_tag"`
}

type applicationAnswer struct {
	ID, Project, Sync, Health string
	Conditions                []struct{ Type, Message string }
	Findings                  []reportedFinding
	Images                    []imageProgress
}

// routeTo returns a registries.conf that sends the images of registry.example.com to a test's registry.
func routeTo(registry *testenv.Registry) string {
	return fmt.Sprintf("registries:\n- {name: test, prefix: registry.example.com, api_url: %q}\n", registry.URL)
}

// deployedApplication is a Kustomize Application whose spec holds an image that its Pods run.
func deployedApplication(name, project, metadata, image string) string {
	return fmt.Sprintf(`
kind: Application
metadata: {name: %s, %s}
spec:
  project: %s
  source: {repoURL: "https://git.example.com/acme/deploy.git", path: app, kustomize: {images: [%q]}}
  destination: {server: "https://kubernetes.default.svc", namespace: app}
  syncPolicy: {automated: {}}
status:
  sourceType: Kustomize
  sync: {status: Synced}
  health: {status: Healthy}
  summary: {images: [%[4]q]}
  conditions: [{type: OrphanedResourceWarning, message: one orphan}]
`, name, metadata, project, image)
}

func TestApplicationDataFollowsEachImage(t *testing.T) {
	t.Parallel()
	const api = "registry.example.com/acme/api"
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	registry.Push(t, "acme/api", "1.4.2", "1.4.3", "2.0.0")
	registry.Push(t, "acme/maps", "1.4.2", "1.4.3")
	before := registry.PushImage(t, "acme/api", testenv.Image{Tag: "main", Platforms: []string{"linux/amd64"}})
	after := registry.PushImage(t, "acme/api", testenv.Image{Tag: "main", Platforms: []string{"linux/amd64"}})

	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", routeTo(registry))
	ns.Create(t, `
kind: ImageUpdater
metadata: {name: all}
spec:
  applicationRefs:
  - {namePattern: "*", useAnnotations: true}
  - namePattern: typed
    images: [{alias: edge, imageName: "`+api+`:main", commonUpdateSettings: {updateStrategy: digest}}]`)
	listing := `annotations: {argocd-image-updater.argoproj.io/image-list: "app=` + api + `:~1.4"}`
	ns.Create(t, deployedApplication("typed", "shop", "labels: {tier: web}", api+":main@"+before))
	ns.Create(t, deployedApplication("annotated", "shop", "labels: {tier: web}, "+listing, api+":1.4.2"))
	ns.Create(t, deployedApplication("pruned", "default", "labels: {tier: web}, "+listing, api+":1.4.1"))
	loadApplications(t, ns, "35-*")

	w := ns.Workspace(t)
	w.Provider(t, `checks = "error"`)
	w.Config(t, fmt.Sprintf(`
data "argoimage_application" "each" {
  for_each = { typed = "typed", annotated = "%s/annotated", pruned = " pruned\n", empty = "no-tag-matches" }
  name     = each.value
}
data "argoimage_application" "quiet" {
  name          = "pruned"
  ignore_checks = ["image-not-found", "image-behind"]
}
data "argoimage_applications" "all" {}
data "argoimage_applications" "some" {
  project      = "shop"
  match_labels = { tier = "web" }
}
data "argoimage_applications" "none" { match_labels = { tier = "" } }
output "each" { value = merge(data.argoimage_application.each, { quiet = data.argoimage_application.quiet }) }
output "lists" {
  value = [for list in [data.argoimage_applications.all, data.argoimage_applications.some, data.argoimage_applications.none] : list.applications]
}`, ns.Name))
	w.Apply(t).Refute(t, "Warning")

	var got map[string]applicationAnswer
	w.Output(t, "each", &got)
	want := applicationAnswer{
		ID: ns.Name + "/annotated", Project: "shop", Sync: "Synced", Health: "Healthy",
		Conditions: []struct{ Type, Message string }{{"OrphanedResourceWarning", "one orphan"}},
		Images:     []imageProgress{{"app", api, "1.4.3", "1.4.2", "1.4.2"}},
	}
	if diff := cmp.Diff(want, got["annotated"], cmpopts.IgnoreFields(applicationAnswer{}, "Findings")); diff != "" {
		t.Error(diff)
	}
	wantTyped := []imageProgress{{"edge", api, "main@" + after, "main@" + before, "main@" + before}}
	expectEqual(t, "the images of typed", wantTyped, got["typed"].Images)
	for key, want := range map[string][]string{
		"annotated": {"image-behind"}, "typed": {"image-behind"}, "pruned": {"image-not-found", "image-behind"}, "quiet": nil,
	} {
		if !slices.Equal(reportedCodes(got[key].Findings), want) {
			t.Errorf("%s: got %+v, want %q", key, got[key].Findings, want)
		}
	}
	if !slices.ContainsFunc(got["empty"].Findings, func(f reportedFinding) bool {
		return f.Code == "no-eligible-tag" && f.Severity == "error" && strings.Contains(f.Message, "1.4.3 does not match")
	}) {
		t.Errorf("with no eligible tag: %+v", got["empty"].Findings)
	}

	var lists [][]applicationAnswer
	w.Output(t, "lists", &lists)
	for i, want := range []string{"annotated no-tag-matches pruned typed", "annotated typed", ""} {
		var names []string
		for _, app := range lists[i] {
			names = append(names, strings.TrimPrefix(app.ID, ns.Name+"/"))
		}
		if strings.Join(names, " ") != want || lists[i] == nil {
			t.Fatalf("list %d is %q, want %q", i, names, want)
		}
	}
	if diff := cmp.Diff(got["pruned"].Findings, lists[0][2].Findings); diff != "" {
		t.Error(diff)
	}

	asked := len(registry.Requests())
	w.Provider(t, `check_registries = "never"`)
	w.Apply(t)
	var blind map[string]applicationAnswer
	w.Output(t, "each", &blind)
	if len(registry.Requests()) != asked || blind["annotated"].Images[0] != (imageProgress{"app", api, "", "1.4.2", "1.4.2"}) {
		t.Errorf("under never: %+v, after %q", blind["annotated"], registry.Requests()[asked:])
	}
}

func TestApplicationDataOnEachConnection(t *testing.T) {
	t.Parallel()
	onEachConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		w.Config(t, deployed("looked-up", missingRepository, "app", ns, "", fmt.Sprintf("labels = { test = %q }", ns.Name))+`
data "argoimage_application" "one" { name = argoimage_application.looked-up.id }
data "argoimage_applications" "all" {
  match_labels = argoimage_application.looked-up.labels
  depends_on   = [data.argoimage_application.one]
}
output "ids" { value = concat([data.argoimage_application.one.id], data.argoimage_applications.all.applications[*].id) }`)
		w.Apply(t)
		var ids []string
		w.Output(t, "ids", &ids)
		if !slices.Equal(ids, slices.Repeat([]string{ns.Name + "/looked-up"}, 2)) {
			t.Errorf("got %q", ids)
		}
		w.Write(t, "absent.tf", `data "argoimage_application" "absent" { name = "absent" }`)
		// Argo CD's API does not tell a missing Application from a forbidden one.
		result := w.Fails(t, "plan")
		if !result.Says("There is no Application "+ns.Name+"/absent") && !result.Says("/absent does not exist, or this account") {
			t.Error(result)
		}
	})
}

func TestApplicationDataFailuresSayWhatToDo(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Config(t, `
data "argoimage_application" "absent" { name = "absent" }
data "argoimage_application" "torn" {
  name      = "one/api"
  namespace = "another"
}
data "argoimage_applications" "syntax" { match_labels = { tier = "web,team!=x" } }`)
	w.Fails(t, "plan", "There is no Application "+ns.Name+"/absent", "add depends_on", "Remove one",
		`No Application can have the label "tier" = "web,team!=x"`)

	w.User = ns.LimitedUser(t, `[{apiGroups: [""], resources: [configmaps], verbs: [get]}]`)
	w.Provider(t, "")
	w.Config(t, `
data "argoimage_application" "one" { name = "api" }
data "argoimage_applications" "all" {}`)
	w.Fails(t, "plan", `cannot get resource "applications"`, `cannot list resource "applications"`, "Grant that permission")
}

// wiredFleet names its Applications after their namespace, since updater 0.18 confuses namesakes.
func wiredFleet(ns testenv.Namespace, count int, image, settings string) string {
	return fmt.Sprintf(`
resource "argoimage_application" "app" {
  count   = %d
  name    = "%s-${count.index}"
  project = "default"
  source {
    repo_url = "https://git.example.com/acme/deploy.git"
    path     = "app"
    kustomize {}
  }
  destination { server = "https://kubernetes.default.svc" }
  sync_policy {
    automated {}
  }
  image_updater {
    image {
      alias = "app"
      name  = "registry.example.com/%s"
      %s
    }
  }
}`, count, ns.Name, image, settings)
}

func TestPlansAskRegistriesOnlyAboutChanges(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	registry.Push(t, "acme/api", "1.4.2", "1.4.3")
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", routeTo(registry))
	w := ns.Workspace(t)
	w.Provider(t, `checks = "error"`)

	w.Config(t, wiredFleet(ns, 3, "acme/api", `allow_tags = "^v"`))
	w.Fails(t, "plan", "no-eligible-tag", "1.4.3 does not match allow_tags ^v")
	if requests := strings.Join(registry.Requests(), " "); strings.Count(requests, "/tags/list") != 1 {
		t.Errorf("three Applications cost %s", requests)
	}
	w.Config(t, wiredFleet(ns, 3, "acme/api", `pin = "v1.4.2"`))
	w.Fails(t, "plan", "image-not-found", `Did you mean "1.4.2"?`)

	w.Config(t, wiredFleet(ns, 3, "acme/api", `pin = "1.4.2"`))
	w.Apply(t)
	asked := len(registry.Requests())
	w.NoChanges(t)
	if len(registry.Requests()) != asked {
		t.Errorf("a plan with no changes asked for %q", registry.Requests()[asked:])
	}
	w.Provider(t, `check_registries = "always"`)
	w.NoChanges(t)
	if len(registry.Requests()) == asked {
		t.Error("under always, the registry was not asked")
	}
}

func TestABrokenRegistryCostsOneWarning(t *testing.T) {
	t.Parallel()
	hang := func(http.Handler) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	}
	for says, options := range map[string]testenv.RegistryOptions{
		"no answer within 5s": {Wrap: hang},
		"401 Unauthorized":    {Username: "robot", Password: "rotated"},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			registry := testenv.StartRegistry(t, options)
			ns := sharedCluster(t).Namespace(t)
			ns.DeclareUpdater(t, "0.18.0", routeTo(registry))
			ns.Create(t, `{kind: Secret, metadata: {name: login}, stringData: {login: "robot:old"}}`)
			w := ns.Workspace(t)
			w.Provider(t, "checks = \"error\"\ncheck_git = \"never\"")
			w.Config(t, wiredFleet(ns, 30, "acme/app-${count.index}", fmt.Sprintf(`pull_secret = "secret:%s/login#login"`, ns.Name)))
			result := w.Try(t, "plan")
			result.Expect(t, "registry-unreachable", says)
			if result.ExitCode != 0 || len(result.Diagnostics) != 1 || len(registry.Requests()) > 15 {
				t.Errorf("%d requests gave:\n%s", len(registry.Requests()), result)
			}
		})
	}
}
