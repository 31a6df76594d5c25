package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// This test follows the guide on switching write-back, in both directions, with a real Argo CD.
func TestSwitchingWriteBackNeverTakesTheVersionBack(t *testing.T) {
	t.Parallel()
	ns := sharedArgoCD(t).Cluster.Namespace(t)
	repo := testenv.NewRepository(t, testenv.HelmChart("api", serviceImage+":1.0.0"))
	w := quietWorkspace(t, ns)
	apply := func(method, pin string, prune bool) {
		w.Config(t, fmt.Sprintf(`
resource "argoimage_application" "api" {
  name            = "api"
  prune_overrides = %t
  source {
    repo_url = %q
    path     = "api"
  }
  destination {
    server    = %q
    namespace = %q
  }
  sync_policy {
    automated {}
  }
  image_updater {
    image {
      alias = "app"
      name  = %q
      pin   = %s
    }
    write_back {
      method = %q
    }
  }
}`, prune, repo.URL, testenv.InCluster, ns.Name, serviceImage, pin, method))
		w.Apply(t)
	}
	// Each version gives the Deployment a new revision, so a detour through another version would show in the count.
	expect := func(tag, revision string) {
		t.Helper()
		head := strings.TrimSpace(repo.Git(t, "rev-parse", "main"))
		ns.Refresh(t, "api")
		testenv.Eventually(t, "Argo CD to sync the spec and the last commit", func() bool {
			app := ns.Get(t, "Application", "api")
			return application.Compared(app) && app.At("status.sync.status") == "Synced" && app.At("status.sync.revision") == head
		})
		ns.AwaitRunning(t, "api", serviceImage+":"+tag)
		// The Deployment's controller counts the revision a moment after the sync.
		var deployment object.Object
		testenv.Eventually(t, "the Deployment's controller to see the sync", func() bool {
			deployment = ns.Get(t, "Deployment", "api")
			return deployment.At("status.observedGeneration") == deployment.At("metadata.generation")
		})
		got := deployment.Metadata().Annotations["deployment.kubernetes.io/revision"]
		if got != revision {
			t.Fatalf("the Deployment has had %s revisions, want %s", got, revision)
		}
	}
	overrideFile := "api/.argocd-source-" + ns.Name + "_api.yaml"

	apply("argocd", "null", false)
	expect("1.0.0", "1")
	ns.StandIn(t, "api", testenv.Update{Image: serviceImage, Tag: "1.1.0", Tool: testenv.Helm})
	expect("1.1.0", "2")

	t.Log("to git: switch, commit the running tag, prune")
	apply("git", "null", false)
	expect("1.1.0", "2")
	repo.Commit(t, testenv.HelmChart("api", serviceImage+":1.1.0"))
	expect("1.1.0", "2")
	apply("git", "null", true)
	expect("1.1.0", "2")
	expectTags(t, ns, map[string]string{"api": ""})

	t.Log("the updater commits a new tag to its override file")
	repo.Commit(t, testenv.Files{overrideFile: "helm:\n  parameters:\n  - {name: image.tag, value: 1.2.0, forcestring: true}\n"})
	expect("1.2.0", "3")

	t.Log("to argocd: switch, pin the running tag, delete the file, remove the pin")
	apply("argocd", "null", false)
	expect("1.2.0", "3")
	apply("argocd", `"1.2.0"`, false)
	repo.Git(t, "rm", overrideFile)
	repo.Commit(t)
	expect("1.2.0", "3")
	apply("argocd", "null", false)
	expect("1.2.0", "3")
}

func TestAPruneNamesTheVersionThatGitHas(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	cases := map[string]gitCase{
		"chart":     {chart: true, writeBack: toHelmValues},
		"overlay":   {writeBack: toKustomization},
		"committed": {chart: true, writeBack: toHelmValues, files: testenv.HelmChart("DIR", serviceImage+":1.1.0")},
		"untracked": {},
	}
	forge := newGitForge(t, ns, serviceImage, cases)
	inGit := forge.config()
	for name, c := range cases {
		c.inSpec = true
		cases[name] = c
	}
	w := quietWorkspace(t, ns)
	w.Config(t, forge.config())
	w.Apply(t)
	for name, c := range cases {
		tool := map[bool]string{true: testenv.Helm, false: testenv.Kustomize}[c.chart]
		ns.StandIn(t, name, testenv.Update{Image: serviceImage, Tag: "1.1.0", Tool: tool})
	}

	// The last block of the configuration is the wiring of "untracked".
	inGit = inGit[:strings.LastIndex(inGit, "image_updater {")] + "}\n"
	pruning := strings.ReplaceAll(inGit, `project = "default"`, "prune_overrides = true")
	w.Config(t, pruning)
	pruneWarnings := func() map[string]string {
		details := map[string]string{}
		for _, d := range w.Plan(t).Diagnostics {
			name, found := strings.CutPrefix(d.Summary, "prune-rolls-back: "+ns.Name+"/")
			if found {
				details[name] = d.Detail
			}
		}
		return details
	}
	w.Provider(t, onlyGit)
	warnings := pruneWarnings()
	for name := range cases {
		if strings.Contains(warnings[name], "from 1.1.0 to 1.0.0") != (name != "committed") || warnings["committed"] != "" {
			t.Errorf("%s: the warnings are %q", name, warnings)
		}
	}
	w.Provider(t, `check_registries = "never"`)
	warnings = pruneWarnings()
	for name := range cases {
		if !strings.Contains(warnings[name], "from 1.1.0 to whatever git says") {
			t.Errorf("%s: without git, the warning is %q", name, warnings[name])
		}
	}

	t.Log("an apply that only prunes reads git too, although it plans again without a refresh")
	w.Provider(t, onlyGit)
	w.Config(t, inGit)
	w.Apply(t)
	w.Config(t, pruning)
	applied := w.Apply(t)
	applied.Expect(t, "from 1.1.0 to 1.0.0")
	applied.Refute(t, "prune-rolls-back: "+ns.Name+"/committed", "whatever git says")
}
