package acceptance

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestPromotionTakesOnlyWhatIsStableInStaging(t *testing.T) {
	t.Parallel()
	s := newSite(t, sharedArgoCD(t).Cluster.Namespace(t), "0.18.0")
	api := s.registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	files := rollingApp("api-staging", api+":1.1.0", 600)
	maps.Copy(files, rollingApp("api/production", api+":1.0.0", 600))
	repo := testenv.NewRepository(t, files)
	s.track(t, "api-staging", repo.URL, api+":~1", nil)

	w := s.workspace(t)
	w.Config(t, testenv.Example(t, "promotion/main.tf"))
	w.Write(t, "terraform.tfvars", fmt.Sprintf("repository = %q\nnamespace = %q\nsoak = \"3s\"\n", repo.URL, s.Name))
	w.Apply(t).Refute(t, "warning:")
	expectPinned := func() {
		t.Helper()
		production := s.Get(t, "Application", "api-production")
		running := production.Child("status", "summary").GetStrings("images")
		filter := production.Metadata().Annotations[updaterKey+"app.allow-tags"]
		if len(running) != 1 || running[0] != api+":1.1.0" || filter != `regexp:^1\.1\.0$` {
			t.Fatalf("production runs %q, and allows %q", running, filter)
		}
	}
	expectPinned()

	t.Log("unknown")
	w.Provider(t, namesakesIgnored+"\ncheck_registries = \"never\"")
	w.Fails(t, "apply", "in staging is unknown")
	w.Provider(t, namesakesIgnored)

	t.Log("rolling out")
	s.registry.Push(t, "acme/api", crashingTag)
	s.kubelet.Set(":"+crashingTag, testenv.Hangs)
	s.StandIn(t, "api-staging", testenv.Update{Image: api, Tag: crashingTag})
	s.AwaitRunning(t, "api-staging", api+":1.1.0", api+":"+crashingTag)
	w.Write(t, "short_override.tf", "data \"argoimage_application\" \"staging\" {\n  timeouts { read = \"3s\" }\n}")
	w.Fails(t, "apply", "1.10.0 is rolling-out")
	w.Remove(t, "short_override.tf")

	t.Log("failing")
	s.kubelet.Set(":"+crashingTag, testenv.Crashes)
	w.Fails(t, "apply", "Waiting cannot help", "rollout-failing")

	t.Log("a CronJob, which has no Pod to go by")
	repo.Commit(t, cronJobApp("nightly", api+":1.1.0"))
	s.Update(t, "Application", "api-staging", func(app object.Object) {
		app.Child("spec", "source").SetString("path", "nightly")
		app.Child("spec", "syncPolicy", "automated")["prune"] = true
	})
	s.Refresh(t, "api-staging")
	s.awaitLive(t, "api-staging")
	w.Fails(t, "apply", "Waiting cannot help", "No Pod runs")
	expectPinned()
}

func TestWaitHoldsOutForAPinUnderGitWriteBack(t *testing.T) {
	t.Parallel()
	argoCD, gitea := sharedArgoCD(t), testenv.SharedGitea(t)
	s := newSite(t, argoCD.Cluster.Namespace(t), "0.18.0")
	api := s.registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	repo := gitea.NewRepository(t, rollingApp("pinned-in-git", api+":1.1.0", 600))
	gitea.Trust(t, s.Namespace)
	login := fmt.Sprintf("username: %s, password: %s", testenv.GiteaUser, testenv.GiteaPassword)
	s.Create(t, "{kind: Secret, metadata: {name: git}, stringData: {"+login+"}}")
	argoCD.Namespace.Create(t, fmt.Sprintf(`{kind: Secret, metadata: {name: %s, labels: {argocd.argoproj.io/secret-type: repository}},
  stringData: {url: %q, insecure: "true", %s}}`, s.Name, repo.URL, login))

	w := s.workspace(t)
	configure := func(pin, timeout string) {
		w.Config(t, deployed("pinned-in-git", repo.URL, "pinned-in-git", s.Namespace, `target_revision = "main"`, fmt.Sprintf(`
  wait = true
  sync_policy {
    automated {}
  }
  timeouts { update = %q }
  image_updater {
    image {
      alias      = "app"
      name       = %q
      constraint = "~1"
      pin        = %s
    }
    write_back {
      method      = "git"
      credentials = "secret:%s/git"
      target      = "kustomization"
    }
  }`, timeout, api, pin, s.Name)))
	}
	configure("null", "5m")
	w.Apply(t).Refute(t, "is not ready")

	t.Log("while the updater does not commit the pin, the wait fails")
	configure(`"1.0.0"`, "5s")
	w.Fails(t, "apply", "was updated, but is not ready", "timeouts.update of 5s has passed")
	observer := s.workspace(t)
	if got, _ := audit(t, observer, ""); got.image("pinned-in-git").Stage != "not-written" {
		t.Errorf("before the commit: %+v", got)
	}

	t.Log("once it does, the wait ends with the pin running")
	s.registry.Push(t, "acme/api", "0.9.0")
	configure(`"0.9.0"`, "5m")
	cycle := testenv.Spawn(func(t testenv.T) {
		testenv.Eventually(t, "the pin", func() bool {
			return strings.Contains(fmt.Sprint(s.Get(t, "Application", "pinned-in-git").Metadata().Annotations), `0\.9\.0`)
		})
		if program := testenv.RealUpdater(t); program != nil && !program.Controller {
			program.Cycle(t, s.Namespace, s.registry.RegistriesConf())
		} else {
			edited := fmt.Sprintf("resources: [deployment.yaml]\nimages: [{name: %q, newTag: 0.9.0}]\n", api)
			repo.Commit(t, testenv.Files{"pinned-in-git/kustomization.yaml": edited})
		}
		s.Refresh(t, "pinned-in-git")
	})
	w.Apply(t)
	running := s.Get(t, "Application", "pinned-in-git").Child("status", "summary").GetStrings("images")
	cycle(t)
	if len(running) != 1 || running[0] != api+":0.9.0" {
		t.Errorf("the wait ended while the Pods ran %q", running)
	}
	if got, _ := audit(t, observer, ""); got.image("pinned-in-git").Stage != "live" || got.image("pinned-in-git").Committed != "0.9.0" {
		t.Errorf("after the commit: %+v", got)
	}
}
