package acceptance

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestWaitWithRealArgoCD(t *testing.T) {
	t.Parallel()
	onEachSyncingConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		// With no nodes only an Application without Pods becomes Healthy.
		settings := func(name string) string { return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}" }
		repo := testenv.NewRepository(t, testenv.Files{"one/a.yaml": settings("one"), "two/a.yaml": settings("two")})
		configure := func(name, path, timeout string) {
			w.Config(t, fmt.Sprintf(`
resource "argoimage_application" "app" {
  name       = %q
  wait       = true
  finalizers = ["resources-finalizer.argocd.argoproj.io"]
  source {
    repo_url = %q
    path     = %q
    directory {}
  }
  destination {
    server    = %q
    namespace = %q
  }
  sync_policy {
    automated {}
  }
  timeouts {
    create = %[6]q
    update = %[6]q
  }
}`, name, repo.URL, path, testenv.InCluster, ns.Name, timeout))
		}

		t.Log("a timeout on create warns, and does not taint")
		configure("app", "absent", "1s")
		w.Apply(t).Expect(t, "was created, but is not ready", "timeouts.create of 1s has passed")
		w.NoChanges(t)

		t.Log("a timeout on update fails with Argo CD's words")
		testenv.Eventually(t, "a condition", func() bool {
			return len(ns.Get(t, "Application", "app").Child("status").Children("conditions")) > 0
		})
		configure("app", "absent", "2s")
		w.Fails(t, "apply", "was updated, but is not ready", "ComparisonError", "app path does not exist")

		for _, path := range []string{"one", "two"} {
			configure("app", path, "3m")
			if path == "two" {
				w.Write(t, "main.tf", strings.Replace(w.Read(t, "main.tf"), "automated {}", "automated { prune = true }", 1))
			}
			w.Apply(t)
			if ns.Find(t, "ConfigMap", path) == nil {
				t.Fatalf("the wait ended before %q was deployed", path)
			}
		}
		w.NoChanges(t)
		w.Destroy(t).Expect(t, "deletes its workloads")
		if ns.Find(t, "ConfigMap", "two") != nil {
			t.Error("destroy returned before the workloads were gone")
		}
	})
}

func TestWaitWritesAgainWhatTheUpdaterOverwrote(t *testing.T) {
	t.Parallel()
	onEachIdleConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		const wiring = "image_updater {\nimage {\nname = \"registry.invalid/app\"\n}\n}\n"
		w.Config(t, minimal("app", `helm { release_name = "old" }`, wiring))
		w.Apply(t)
		stale := ns.Get(t, "Application", "app")

		awaitEdit := func(t testenv.T) {
			testenv.Eventually(t, "the edit", func() bool {
				return ns.Get(t, "Application", "app").Child("spec", "source", "helm").GetString("releaseName") == "new"
			})
		}
		others := testenv.Spawn(func(t testenv.T) {
			awaitEdit(t)
			ns.StandIn(t, "app", testenv.Update{Image: "registry.invalid/app", Tag: "v2", Stale: stale})
			awaitEdit(t)
			ns.Update(t, "Application", "app", func(app object.Object) {
				compared := maps.Clone(app.Child("spec"))
				delete(compared, "project")
				app.Ensure("status", "health")["status"], app.Ensure("status", "sync")["status"] = "Healthy", "Synced"
				app.Child("status", "sync").SetChild("comparedTo", compared)
			})
		})
		w.Config(t, minimal("app", `helm { release_name = "new" }`, wiring+"wait = true"))
		w.Apply(t)
		others(t)
		if tag := testenv.HelmParameter(ns.Get(t, "Application", "app"), "image.tag"); tag != "v2" {
			t.Errorf("the tag is %q", tag)
		}
		w.NoChanges(t)

		w.Config(t, minimal("renamed", `kustomize { name_prefix = "new" }`, wiring))
		w.Plan(t).Expect(t, "loses its running tag", "helm image.tag = v2")
	})
}
