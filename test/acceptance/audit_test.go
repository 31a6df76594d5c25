package acceptance

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const declaredImage = "registry.example.com/acme/api"

// declareTracked creates Applications that are said to run 1.0.0 of declaredImage, with more annotations.
func declareTracked(t *testing.T, ns testenv.Namespace, annotations string, names ...string) {
	t.Helper()
	metadata := fmt.Sprintf(`annotations: {argocd-image-updater.argoproj.io/image-list: "app=%s:~1", %s}`, declaredImage, annotations)
	for _, name := range names {
		ns.Create(t, deployedApplication(name, "default", metadata, declaredImage+":1.0.0"))
	}
}

func TestTheAuditFailsWhileTheUpdaterCannotWork(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "robot", Password: "rotated"})
	registry.Push(t, "acme/api", "1.0.0")
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", routeTo(registry))
	ns.Create(t, annotationsUpdaterYAML)
	ns.Create(t, `{kind: Secret, metadata: {name: login}, stringData: {login: "robot:old"}}`)
	declareTracked(t, ns, fmt.Sprintf(`argocd-image-updater.argoproj.io/pull-secret: "secret:%s/login#login"`, ns.Name), "a", "b", "c")
	ns.Update(t, "Application", "c", func(app object.Object) {
		owner := `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: services, uid: "1"}`
		app.Child("metadata").SetChildren("ownerReferences", testenv.ParseYAML(t, owner))
	})
	ns.UpdateStatus(t, "ImageUpdater", "all", func(o object.Object) {
		o.Ensure("status").SetChildren("conditions", testenv.ParseYAML(t, `{type: Error, status: "True", reason: PartialErrors,
  message: "3 error(s) occurred during image update checks.", lastTransitionTime: "2026-01-02T03:04:05Z"}`))
	})
	ns.Update(t, "Deployment", "argocd-image-updater", func(o object.Object) {
		o.Child("spec", "template", "spec").SetString("serviceAccountName", "without-a-role")
	})

	w := ns.Workspace(t)
	got, _ := audit(t, w, "")
	var causes []string
	for _, cause := range got.Causes {
		causes = append(causes, fmt.Sprint(cause.Severity, " ", cause.Code, " ", len(cause.Applications)))
	}
	slices.Sort(causes)
	want := []string{"error registry-unreachable 3", "error updater-forbidden 3", "error updater-reports-error 3"}
	if diff := cmp.Diff(want, causes); diff != "" || got.image("a").Stage != "unknown" {
		t.Errorf("(-want +got):\n%s\n%+v", diff, got)
	}
	if ofSet, _ := audit(t, w, `application_set = "services"`); len(ofSet.Applications) != 1 || ofSet.Applications[0].Name != "c" {
		t.Errorf("the set has %+v", ofSet.Applications)
	}

	w.Config(t, testenv.Example(t, "audit/main.tf"))
	w.Fails(t, "plan", "401 Unauthorized", "PartialErrors", "without-a-role may not list")

	t.Log("the policy check warns, and shows the causes to a policy engine")
	w.Config(t, testenv.Example(t, "check/main.tf"))
	plan := w.Plan(t)
	plan.Expect(t, "Check block assertion failed", ns.Name+"/a: updater-forbidden")
	if shown := plan.JSON(t).Child("planned_values", "outputs", "causes").Children("value"); len(shown) != len(want) {
		t.Errorf("the plan shows the causes %v", shown)
	}

	w.Config(t, gate("a", `tag = "1.1.0"`, "1h"))
	w.Fails(t, "plan", "Waiting cannot help", "registry-unreachable", "updater-forbidden")
}

func TestAProjectThatForbidsEndsAGateAndAWaitForAPin(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", "")
	ns.Create(t, annotationsUpdaterYAML)
	ns.Create(t, `{kind: AppProject, metadata: {name: default}, spec: {sourceRepos: ["*"]}}`)
	declareTracked(t, ns, "", "api")
	w := ns.Workspace(t)
	w.Provider(t, `check_registries = "never"`)
	w.Config(t, gate("api", `tag = "1.1.0"`, "1h"))
	w.Fails(t, "plan", "Waiting cannot help", "project-forbids", "does not permit the destination")

	pinnedTo := func(tag string) string {
		wiring := wiringBlock(declaredImage, fmt.Sprintf("pin = %q", tag))
		return destinedFor("pinned", "https://git.example.com/acme/deploy.git", toShop, "wait = true\n"+wiring)
	}
	t.Log("a create only warns, because an error would taint the Application")
	w.Config(t, pinnedTo("1.0.0"))
	w.Apply(t).Expect(t, "was created, but is not ready", "Waiting cannot help")
	w.Config(t, pinnedTo("1.1.0"))
	w.Fails(t, "apply", "Waiting cannot help", "does not permit the destination")
}

func TestWhatTheAccountMayNotReadIsNeverLive(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "robot", Password: "secret"})
	registry.Push(t, "acme/api", "1.0.0")
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", routeTo(registry))
	ns.Create(t, `{kind: Secret, metadata: {name: login}, stringData: {login: "robot:secret"}}`)
	ns.Create(t, fmt.Sprintf(`{kind: ImageUpdater, metadata: {name: all}, spec: {applicationRefs: [{namePattern: api,
  images: [{alias: app, imageName: "%s:~1", commonUpdateSettings: {pullSecret: "secret:%s/login#login"}}]}]}}`, declaredImage, ns.Name))
	ns.Create(t, deployedApplication("api", "default", "", declaredImage+":1.0.0"))

	for withheld, want := range map[string][]string{
		"nothing":       {"live"},
		"secrets":       {"unknown", "not-checked"},
		"imageupdaters": {"not-checked"},
	} {
		t.Run(withheld, func(t *testing.T) {
			t.Parallel()
			rules, err := json.Marshal(slices.DeleteFunc(rulesOf(t, "role-checks.yaml"), func(rule object.Object) bool {
				return slices.Contains(rule.GetStrings("resources"), withheld)
			}))
			testenv.Must(t, err)
			w := ns.Workspace(t)
			w.User = ns.LimitedUser(t, string(rules))
			w.Provider(t, "")
			got, result := audit(t, w, `settle = "1h"`)
			if diff := cmp.Diff(want, got.summary()["api"]); diff != "" || result.Says("not-checked") != (withheld != "nothing") {
				t.Errorf("(-want +got):\n%s\n%s", diff, result)
			}
		})
	}
}

func TestWaitsShareTheirRequestsAndStopOnInterrupt(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", routeTo(registry))
	ns.Create(t, annotationsUpdaterYAML)
	names := []string{"a", "b", "c"}
	declareTracked(t, ns, "", names...)

	w := ns.Workspace(t)
	config := `data "argoimage_applications" "all" { settle = "1h" }`
	for _, name := range names {
		config += gate(name, `tag = "1.1.0"`, "1h")
	}
	w.Config(t, config)
	w.Env["TF_LOG_PROVIDER"] = "info"
	count := func(t testenv.T, verb string) int {
		return len(slices.DeleteFunc(w.User.Requests(t), func(r testenv.Request) bool {
			return r.Resource != "applications" || r.Verb != verb
		}))
	}
	press := make(chan struct{})
	watch := testenv.Spawn(func(t testenv.T) {
		defer close(press)
		// One list starts the audit, and four are its first polls.
		testenv.Eventually(t, "some shared polls", func() bool { return count(t, "list") >= 9 })
	})
	result := w.Interrupt(t, press, make(chan struct{}), "plan")
	watch(t)
	if result.ExitCode != 1 {
		t.Errorf("want a failure, but %s", result)
	}
	if log := testenv.ReadFile(t, filepath.Join(w.Home, "interrupt.log")); !strings.Contains(log, "Waiting for images to settle") ||
		!strings.Contains(log, "1.1.0 is not-written") {
		t.Errorf("the log does not show the progress:\n%s", log)
	}
	// A wait that runs alone reads its Application at each poll, so this leaves room for one that starts early.
	if gets := count(t, "get"); gets > 6*len(names) {
		t.Errorf("%d waits read their unchanged Applications %d times", len(names), gets)
	}
}

func TestWaitsRefuseWhatCannotBeMeant(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorkspace(t)
	w.Config(t, gate("empty", `tag = " "`, "1m")+gate("unset", `tag = ""`, "1m")+gate("whole", `tag = "ghcr.io/acme/api:1.0.0"`, "1m")+
		gate("days", `stable_for = "1d"`, "1m")+gate("never", "", "0s")+gate("fine", `tag = "1.0.0\n"`, " 1m")+
		`data "argoimage_applications" "all" { settle = "-5m" }`)
	const data = "data.argoimage_application."
	expectErrors(t, w.Try(t, "validate"), map[string][]string{
		data + "empty": {"tag is empty"}, data + "unset": {"tag is empty"}, data + "whole": {"without the image's name"},
		data + "days": {"not a length of time"}, data + "never": {"not a length of time"},
		"data.argoimage_applications.all": {"not a length of time"},
	})
}
