package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A runningSet is a set with a git generator, whose Helm service api and Kustomize service web run the updater's 1.1.0.
type runningSet struct {
	ns       testenv.Namespace
	w        *testenv.Workspace
	registry *testenv.Registry
	repo     *testenv.Repository
	// config is its configuration.
	config string
}

func startRunningSet(t *testing.T, a api, throughAPI bool) runningSet {
	t.Helper()
	ns, w := setWorkspace(t, a)
	if throughAPI {
		useSetAPI(t, a, ns, w)
	}
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := func(name string) string { return registry.Push(t, "acme/"+name, "1.0.0", "1.0.5", "1.1.0") + ":1.0.0" }
	repo := testenv.NewRepository(t, testenv.HelmChart("api", image("api")), testenv.KustomizeApp("web", image("web")))
	generator := fmt.Sprintf("generator {\n git {\n repo_url = %q\n directory { path = \"*\" }\n }\n}\n# top", repo.URL)
	config := wiredSet("services", registry.Host, ns, generator, sourceIn(repo, "")+"# template")
	w.Config(t, config)
	w.Apply(t)
	testenv.Eventually(t, "the Applications", func() bool { return len(ns.List(t, "Application")) == 2 })
	deployTag(t, ns, registry, "api", "web")
	return runningSet{ns, w, registry, repo, config}
}

// configure writes the configuration with pairs of texts replaced.
func (s runningSet) configure(t *testing.T, pairs ...string) {
	t.Helper()
	s.w.Config(t, strings.NewReplacer(pairs...).Replace(s.config))
}

// fingerprint changes if an Application or its Deployment is made anew, or if a Deployment is changed even for a moment.
func (s runningSet) fingerprint(t *testing.T) string {
	t.Helper()
	var parts []any
	for _, name := range []string{"api", "web"} {
		app, workload := s.ns.Get(t, "Application", name).Child("metadata"), s.ns.Get(t, "Deployment", name).Child("metadata")
		parts = append(parts, app["uid"], app["deletionTimestamp"], workload["uid"], workload["generation"])
	}
	return fmt.Sprintln(parts...)
}

func TestASetIsRenamedReplacedAndSwitchedToGitWithoutARestart(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		api        api
		throughAPI bool
	}{"Kubernetes": {oldestAPI, false}, "API": {newestAPI, true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startRunningSet(t, tc.api, tc.throughAPI)
			before := s.fingerprint(t)
			expectUntouched := func(step, owner string) {
				t.Helper()
				reconcile(t, s.ns)
				for _, app := range s.ns.List(t, "Application") {
					expectInSpec(t, s.ns, app.Ref().Name, "1.1.0")
					if appset.OwnerOf(app) != owner {
						t.Errorf("after %s, %s belongs to %q", step, app.Ref().Name, appset.OwnerOf(app))
					}
				}
				if after := s.fingerprint(t); after != before || len(s.ns.List(t, "ApplicationSet")) != 1 {
					t.Fatalf("after %s, %s has become %s", step, before, after)
				}
			}

			s.configure(t, `"services" {`, `"elsewhere" {`)
			s.w.Fails(t, "plan", "set-drops-overrides", "write a moved block")

			s.configure(t, `name        = "services"`, `name = "refused"`, "# top", refusedPolicy)
			s.w.Fails(t, "apply", "old set is back")
			expectUntouched("a refused rename", "services")

			renamed := []string{`name        = "services"`, "name = \"renamed\"\nlifecycle { create_before_destroy = true }"}
			s.configure(t, renamed...)
			s.w.Apply(t).Refute(t, "Warning")
			expectUntouched("a rename", "renamed")

			inGit := []string{`name        = "services"`, `name = "renamed"`, "image_updater {", "image_updater {\nwrite_back { method = \"git\" }"}
			s.configure(t, inGit...)
			s.w.Apply(t).Refute(t, "Warning")
			expectUntouched("a switch to git", "renamed")

			s.w.Apply(t, "-replace=argoimage_application_set.services").Refute(t, "Warning")
			expectUntouched("a replacement", "renamed")
			s.w.NoChanges(t)

			s.configure(t, append(inGit, "# top", refusedPolicy)...)
			s.w.Fails(t, "apply -replace=argoimage_application_set.services", "old set is back")
			s.configure(t, inGit...)
			s.w.Apply(t)
			expectUntouched("a refused replacement", "renamed")

			s.configure(t, append(inGit, "# template", "prune_overrides = true")...)
			s.w.Apply(t)
			s.ns.AwaitRunning(t, "api", s.registry.Host+"/acme/api:1.0.0")
			s.ns.AwaitRunning(t, "web", s.registry.Host+"/acme/web:1.0.0")

			// A replacement that is stopped before its delete leaves the set like this.
			s.ns.Update(t, "ApplicationSet", "renamed", func(set object.Object) { appset.Release(set, nil) })
			s.w.Destroy(t)
			testenv.Eventually(t, "the deletion of the Applications and their workloads", func() bool {
				return len(s.ns.List(t, "Application"))+len(s.ns.List(t, "Deployment")) == 0
			})
		})
	}
}

func TestAChangedTemplateIsCheckedAgainstTheApplicationsOfAGitGenerator(t *testing.T) {
	t.Parallel()
	s := startRunningSet(t, newestAPI, false)
	s.ns.DeclareUpdater(t, "0.18.0", s.registry.RegistriesConf())
	s.w.Provider(t, "")
	const constraint = `constraint = "~1"`
	for setting, code := range map[string]string{
		`constraint = "~2"`:       "no-eligible-tag",
		`pin = "1.9.9"`:           "image-not-found",
		`ignore_tags = ["1.1.0"]`: "downgrade",
	} {
		s.configure(t, constraint, setting)
		s.w.Plan(t).Expect(t, code+": "+s.ns.Name+"/services", "The same check fails for web")
	}
	s.configure(t, constraint, `constraint = "1.x"`)
	s.w.Plan(t).Refute(t, "no-eligible-tag", "downgrade")

	s.configure(t, "image_updater {", "image_updater {\nwrite_back { method = \"git\" }")
	s.w.Plan(t).Expect(t, "override-orphaned", "prune_overrides = true")
}

func TestOneApplicationOfASetIsPinnedPausedAndReleased(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		api        api
		throughAPI bool
	}{"Kubernetes": {oldestAPI, false}, "API": {newestAPI, true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startRunningSet(t, tc.api, tc.throughAPI)
			expectRunning := func(apiTag, webTag string) {
				t.Helper()
				if program := testenv.RealUpdater(t); program != nil {
					t.Log(program.Cycle(t, s.ns, s.registry.RegistriesConf()))
				}
				reconcile(t, s.ns)
				for app, tag := range map[string]string{"api": apiTag, "web": webTag} {
					expectInSpec(t, s.ns, app, tag)
					s.ns.AwaitRunning(t, app, s.registry.Host+"/acme/"+app+":"+tag)
				}
				s.w.NoChanges(t)
			}
			const block = "pin {\n application = \"api\"\n tag = \"1.0.5\"\n}"

			s.configure(t, "# top", block)
			s.w.Apply(t).Refute(t, "Warning")
			expectRunning("1.0.5", "1.1.0")

			s.w.Remove(t, testenv.StateFile)
			s.w.Import(t, "argoimage_application_set.services", s.ns.Name+"/services")
			s.w.Plan(t).Show(t).Refute(t, "+ pin {", "+ tag ")
			s.w.Apply(t)

			withDigest := func(app string) string {
				return "1.0.6@" + s.registry.PushImage(t, "acme/"+app, testenv.Image{Tag: "1.0.6"})
			}
			apiPin, webPin := withDigest("api"), withDigest("web")
			s.configure(t, "# top", strings.Replace(block, "1.0.5", apiPin, 1), `constraint = "~1"`, fmt.Sprintf("pin = %q", webPin))
			s.w.Apply(t).Refute(t, "Warning")
			expectRunning(apiPin, webPin)

			// The block comes before the template's pin, and a pause stops neither.
			s.configure(t, "# top", block, `constraint = "~1"`, "pin = \"1.0.0\"\npaused = true")
			s.w.Apply(t)
			expectRunning("1.0.5", "1.0.0")

			s.configure(t)
			s.w.Apply(t)
			if annotations := s.ns.Get(t, "Application", "api").Metadata().Annotations; annotations[updater.Prefix+"app.allow-tags"] != "" {
				t.Errorf("the pin has left %v", annotations)
			}
			if testenv.RealUpdater(t) != nil {
				expectRunning("1.1.0", "1.1.0")
			} else {
				expectRunning("1.0.5", "1.0.0")
			}

			s.configure(t, "# top", strings.Replace(block, "1.0.5", "1.0.0", 1))
			if tc.throughAPI {
				policy := strings.ReplaceAll(testenv.Example(t, "permissions/policy-sets.csv"), "applications, update", "applications, get")
				writeProvider(t, s.w, s.ns, `checks = "off"`, tc.api.block(t, tc.api.server(t).Account(t, policy)))
			} else {
				s.w.User = s.ns.LimitedUser(t, `[{apiGroups: [argoproj.io], resources: [applicationsets, applications], verbs: [get, list]}]`)
				s.w.Provider(t, `checks = "off"`)
			}
			s.w.Plan(t).Expect(t, "may not update the Applications", "A new pin block")
		})
	}
}
