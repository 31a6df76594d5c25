package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// sharedSetCluster is sharedUpdaterCluster with the newest CRD of ApplicationSets. No controller acts on them.
var sharedSetCluster = testenv.Shared(func(t testenv.T) *testenv.Cluster {
	cluster := sharedUpdaterCluster(t)
	cluster.InstallCRD(t, testenv.ArgoCDCRD(t, testenv.ArgoCD35, "applicationset"))
	return cluster
})

// idleSet returns a set that no controller is meant to act on, with more at its top and in its template.
func idleSet(name, top, template string) string {
	return fmt.Sprintf(`
resource "argoimage_application_set" %[1]q {
  name        = %[1]q
  go_template = true
  generator {
    list { elements = jsonencode([{ service = "%[1]s-api" }, { service = "%[1]s-web" }]) }
  }
  %s
  template {
    name = "{{ .service }}"
    source {
      repo_url = %q
      chart    = "service"
    }
    destination { server = %q }
    %s
  }
}
`, name, top, missingRepository, testenv.InCluster, template)
}

// generateByHand creates an Application of an idleSet, as its controller would.
func generateByHand(t *testing.T, ns testenv.Namespace, set, name string) {
	t.Helper()
	ns.Create(t, fmt.Sprintf(`{kind: Application, metadata: {name: %s,
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: %s, uid: %q}]},
  spec: {project: default, source: {repoURL: %q, chart: service}, destination: {server: %q}}}`,
		name, set, ns.Get(t, "ApplicationSet", set).Child("metadata")["uid"], missingRepository, testenv.InCluster))
}

func TestASetsFaultsAreCaughtBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	ns := sharedSetCluster(t).Namespace(t)
	w := quietWorkspace(t, ns)
	w.Config(t, idleSet("tagged", `keep_overrides = "cary"`, wiringBlock("ghcr.io/acme/{{ .service }}:latest", "")))
	w.Fails(t, "validate", `Did you mean "carry"?`, "image-malformed", `"ghcr.io/acme/{{ … }}"`)

	w.Config(t, idleSet("misspelt", "", wiringBlock("ghcr.io/acme/{{ .servce }}", ""))+
		idleSet("open", "", `project = "{{ .service"`)+
		idleSet("rule", `ignore_application_difference { jq_path_expressions = [".spec["] }`, ""))
	expectNoWrites(t, w, func() {
		result := w.Fails(t, "apply", `no entry for key "servce"`, "not a valid Go template", "not valid jq",
			"guides/checks.md#set-invalid")
		for _, d := range result.Diagnostics {
			if strings.Contains(d.Summary, "/open") && !strings.Contains(d.Snippet.Code, "project") {
				t.Errorf("the error is on the line %q", d.Snippet.Code)
			}
		}
	})
}

func TestTheRoleForSetsSuffices(t *testing.T) {
	t.Parallel()
	ns := sharedSetCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.User = userWithRoles(t, ns, "role-sets.yaml")
	w.Provider(t, `checks = "off"`)
	for _, image := range []string{"ghcr.io/acme/first", "ghcr.io/acme/second"} {
		w.Config(t, idleSet("fleet", "", wiringBlock(image, "")))
		w.Apply(t).Refute(t, "not-checked")
	}
	w.Destroy(t)
}

func TestGeneratedApplicationsAreCheckedAndRulesFollowTheImageUpdaters(t *testing.T) {
	t.Parallel()
	ns := sharedSetCluster(t).Namespace(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	ns.DeclareUpdater(t, "1.3.0", registry.RegistriesConf())
	registry.Push(t, "acme/wired-api", "1.0.0")
	registry.Push(t, "acme/wired-web", "nightly")
	image := registry.Push(t, "acme/shop", "1.0.0")
	w := ns.Workspace(t)
	configureAll := func(tagParameter, top string) {
		w.Config(t, idleSet("wired", "", wiringBlock(registry.Host+"/acme/{{ .service }}", ""))+idleSet("shop", top, "")+fmt.Sprintf(`
resource "argoimage_updater" "all" {
  # The set is written first, when nothing tracks its Applications yet.
  depends_on = [argoimage_application_set.shop]
  name       = "all"
  application_ref {
    name_pattern    = "wired-*"
    use_annotations = true
  }
  application_ref {
    name_pattern = "shop-*"
    image {
      alias = "app"
      name  = %q
      helm { image_tag = %q }
    }
  }
}`, image, tagParameter))
	}
	rules := func() string {
		return fmt.Sprint(ns.Get(t, "ApplicationSet", "shop").At("spec.ignoreApplicationDifferences"))
	}

	configureAll("oldTag", "")
	created := w.Apply(t)
	created.Expect(t, "no-eligible-tag: "+ns.Name+"/wired", "This is about the Application wired-web.")
	created.Refute(t, "write-back-reverted")
	if !strings.Contains(rules(), "oldTag") {
		t.Errorf("one apply leaves the rules %s", rules())
	}
	w.NoChanges(t)

	generateByHand(t, ns, "shop", "shop-api")
	configureAll("newTag", "")
	w.Apply(t).Expect(t, "write-back-reverted", "one more apply")
	w.Plan(t).Show(t).Expect(t, `keep_overrides = "none" -> "carry"`)
	w.Apply(t)
	if !strings.Contains(rules(), "newTag") || strings.Contains(rules(), "oldTag") {
		t.Errorf("the next apply leaves the rules %s", rules())
	}

	// The set's plan cannot see the change to the ImageUpdater, so the apply must not drop the tags of its old rule.
	configureAll("lastTag", `labels = { team = "shop" }`)
	w.Apply(t)
	if !strings.Contains(rules(), "lastTag") || !strings.Contains(rules(), "newTag") {
		t.Errorf("a change to both leaves the rules %s", rules())
	}
	w.NoChanges(t)
}

func TestAPlanWarnsOfDeletionsIfTheControllerOverrulesTheSetsPolicy(t *testing.T) {
	t.Parallel()
	ns := sharedSetCluster(t).Namespace(t)
	ns.Create(t, `{kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {applicationsetcontroller.policy: sync}}`)
	w := quietWorkspace(t, ns)
	config := idleSet("shop", `sync_policy { applications_sync = "create-update" }`, "")
	w.Config(t, config)
	w.Apply(t)
	generateByHand(t, ns, "shop", "shop-api")

	w.Config(t, strings.Replace(config, `{ service = "shop-api" }, `, "", 1))
	w.Plan(t).Expect(t, "deletes Applications", "shop-api")
	ns.Update(t, "ConfigMap", "argocd-cmd-params-cm", func(parameters object.Object) {
		parameters.Child("data").SetString("applicationsetcontroller.enable.policy.override", "true")
	})
	w.Plan(t).Refute(t, "deletes Applications")
}

func TestAPlanNamesRollingSyncAsWhatHoldsTagsBack(t *testing.T) {
	t.Parallel()
	ns := sharedSetCluster(t).Namespace(t)
	ns.Create(t, `{kind: ConfigMap, metadata: {name: argocd-cmd-params-cm},
  data: {applicationsetcontroller.enable.progressive.syncs: "true"}}`)
	w := ns.Workspace(t)
	w.Provider(t, "check_registries = \"never\"\ncheck_git = \"never\"")
	const strategy = "strategy {\n type = \"RollingSync\"\n rolling_sync {\n step { max_update = 1 }\n }\n}"
	w.Config(t, idleSet("shop", strategy, "sync_policy {\n automated {}\n}\n"+wiringBlock("ghcr.io/acme/{{ .service }}", "")))
	w.Plan(t).Expect(t, "no-auto-sync", "RollingSync", `method = "git"`)
}

func TestTheLimitsOfArgoCDsAPIForASetAreClearErrors(t *testing.T) {
	t.Parallel()
	ns := oldestIdleAPI.server(t).Namespace
	w := ns.Workspace(t)
	useSetAPI(t, oldestIdleAPI, ns, w)
	const raw = `generator {
  raw = jsonencode({ matrix = { generators = [{ clusters = {} }, { plugin = { configMapRef = { name = "none" } } }] } })
}
`
	w.Config(t, idleSet("fleet", raw+`labels = { team = "shop" }`, ""))
	plan := w.Plan(t)
	if sets := ns.List(t, "ApplicationSet"); len(sets) > 0 {
		t.Fatal("the plan has created the set")
	}
	w.Apply(t, plan.File).Refute(t, "not ready")
	w.NoChanges(t)

	w.Config(t, idleSet("fleet", raw, `project = "{{ .service }}"`))
	w.Fails(t, "plan", "cannot remove the label team", "label applicationset fleet team-", "refuses a templated project")

	ns.Update(t, "ApplicationSet", "fleet", func(set object.Object) { delete(set.Child("metadata"), "labels") })
	w.Config(t, idleSet("fleet", raw, "sync_policy {\n automated { enabled = false }\n}"))
	w.Fails(t, "apply", "spec.template.spec.syncPolicy.automated.enabled", "Nothing was written")
	w.Config(t, idleSet("fleet", raw+`strategy { deletion_order = "Reverse" }`, ""))
	w.Fails(t, "apply", "did not store spec.strategy.deletionOrder")

	// This version would apply an update of a set in another namespace to its namesake.
	other := fmt.Sprintf("namespace = %q\n", ns.Cluster.Namespace(t).Name)
	w.Remove(t, testenv.StateFile)
	w.Config(t, idleSet("fleet", other, ""))
	w.Apply(t)
	w.Config(t, idleSet("fleet", other, `labels = { revision = "2" }`))
	w.Fails(t, "apply", "can update a set only in its own namespace")
}
