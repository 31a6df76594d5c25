package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A crashingShop is an Application whose status says that Pods run 1.2.0 and 1.3.0, while git holds 1.3.0.
// No Argo CD runs.
type crashingShop struct {
	ns         testenv.Namespace
	w          *testenv.Workspace
	repository *testenv.GiteaRepository
	// url is where the updater commits, and writeBack holds more arguments of that block.
	url, writeBack string
	// inUpdater puts the settings into an argoimage_updater.
	inUpdater, paused bool
}

func shopKustomization(tag string) testenv.Files {
	return testenv.Files{"shop/kustomization.yaml": fmt.Sprintf("images:\n- name: %s\n  newTag: %s\n", gitImage, tag)}
}

func newCrashingShop(t *testing.T, writeBack string) *crashingShop {
	t.Helper()
	gitea := testenv.SharedGitea(t)
	s := &crashingShop{repository: gitea.NewRepository(t, shopKustomization("1.3.0")), writeBack: writeBack}
	s.ns = sharedUpdaterCluster(t).Namespace(t)
	s.ns.DeclareUpdater(t, "1.3.0", "")
	s.w = s.ns.Workspace(t)
	s.w.Provider(t, onlyGit)
	s.url = s.repository.URL
	gitea.Trust(t, s.ns)
	s.ns.Create(t, fmt.Sprintf("{kind: Secret, metadata: {name: git}, stringData: {username: %s, password: %s}}",
		testenv.GiteaUser, testenv.GiteaPassword))
	s.pin(t, "")
	s.w.Apply(t)
	s.ns.Update(t, "Application", "shop", func(app object.Object) {
		app.Ensure("status", "summary").SetStrings("images", []string{gitImage + ":1.2.0", gitImage + ":1.3.0"})
	})
	return s
}

func (s *crashingShop) pin(t *testing.T, pin string) {
	t.Helper()
	wiring := fmt.Sprintf(`
    image {
      alias      = "app"
      name       = %q
      constraint = "~1"
      pin        = %q
      paused     = %t
    }
    write_back {
      method      = "git"
      credentials = "secret:%s/git"
      target      = "kustomization"
      %s
    }
`, gitImage, pin, s.paused, s.ns.Name, s.writeBack)
	own, updater := "image_updater {"+wiring+"}", annotationsUpdater
	if s.inUpdater {
		own, updater = "", strings.Replace(annotationsUpdater, "use_annotations = true", wiring, 1)
	}
	s.w.Config(t, deployed("shop", s.url, "shop", s.ns, "kustomize {}", automatedSync+own)+updater)
}

func (s *crashingShop) committed(t *testing.T, name string) string {
	t.Helper()
	s.repository.Clone.Git(t, "fetch", "origin")
	return s.repository.Clone.Git(t, "show", "origin/main:"+name)
}

func TestAPinIsDeployedUnderAPauseThatTheProviderCannotSee(t *testing.T) {
	t.Parallel()
	s := newCrashingShop(t, "")
	s.w.Config(t, strings.Replace(s.w.Read(t, "main.tf"), "application_ref", "paused = true\napplication_ref", 1))
	s.w.Apply(t)
	s.w.Must(t, "state", "rm", "argoimage_updater.all")
	s.w.User = s.ns.LimitedUser(t, `[{apiGroups: ["", apps, argoproj.io], resources: ["*"], verbs: [get, list, update]}]`)
	configure := func(provider, arguments string) {
		s.w.Provider(t, onlyGit+"\n"+provider)
		s.pin(t, "1.1.0")
		s.w.Config(t, strings.NewReplacer(annotationsUpdater, "", "image_updater {", arguments+"\nimage_updater {").Replace(s.w.Read(t, "main.tf")))
	}

	configure("commit_pins = false", "wait = true\ntimeouts { update = \"1s\" }")
	s.w.Fails(t, "apply", "Warning: pin-not-deployed", "may be paused", "value: 1.1.0", "timeouts.update")

	configure("", "")
	s.w.Apply(t)
	expectEqual(t, "the kustomization", strings.TrimSpace(shopKustomization("1.1.0")["shop/kustomization.yaml"]),
		strings.TrimSpace(s.committed(t, "shop/kustomization.yaml")))
}

func TestAPinThatMayNotBeCommittedFailsTheApply(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		writeBack, says string
		setUp           func(*testing.T, *crashingShop)
	}{
		"push branch": {writeBack: `push_branch = "updates"`, says: "go through a push branch"},
		"commit_pins": {says: "commit_pins = false", setUp: func(t *testing.T, s *crashingShop) {
			s.w.Provider(t, onlyGit+"\ncommit_pins = false")
		}},
		"commit_pins in an ImageUpdater": {says: "commit_pins = false", setUp: func(t *testing.T, s *crashingShop) {
			s.inUpdater = true
			s.w.Provider(t, onlyGit+"\ncommit_pins = false")
		}},
		"protected branch": {says: "protected branch", setUp: func(t *testing.T, s *crashingShop) { s.repository.Protect(t, nil) }},
		"the forge demands signatures": {says: "refuses the push", setUp: func(t *testing.T, s *crashingShop) {
			s.repository.Protect(t, object.Object{"enable_push": true, "require_signed_commits": true})
		}},
		"the project demands signatures": {says: "accepts only signed commits", setUp: func(t *testing.T, s *crashingShop) {
			s.ns.Create(t, `{kind: AppProject, metadata: {name: default}, spec: {signatureKeys: [{keyID: 4AEE18F83AFDEB23}]}}`)
		}},
		"the updater signs": {says: "the updater signs its commits", setUp: func(t *testing.T, s *crashingShop) {
			s.ns.Update(t, "Deployment", "argocd-image-updater", func(deployment object.Object) {
				container := deployment.Child("spec", "template", "spec").Children("containers")[0]
				container.SetStrings("args", []string{"run", "--git-commit-signing-key", "/keys/id"})
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newCrashingShop(t, c.writeBack)
			if c.setUp != nil {
				c.setUp(t, s)
			}
			refs := s.repository.Refs(t)
			s.pin(t, "1.2.0")
			s.w.Fails(t, "apply", "pin-not-deployed", c.says, "repository: "+s.url, "branch: main", "file: shop/kustomization.yaml",
				"key: images[name="+gitImage+"].newTag", "value: 1.2.0").Refute(t, testenv.GiteaPassword)
			expectEqual(t, "the references", refs, s.repository.Refs(t))
			if !strings.HasPrefix(name, "commit_pins") {
				return
			}

			t.Log("the next plan tries again, until the commit is made by hand")
			s.w.Plan(t).Show(t).Expect(t, `"1.2.0 (not deployed)" -> "1.2.0"`)
			s.w.Fails(t, "apply", "pin-not-deployed")
			s.repository.Commit(t, shopKustomization("1.2.0"))
			s.w.NoChanges(t)
		})
	}
}

func TestWithOnlyArgoCDsAPIAPinIsCommittedByHand(t *testing.T) {
	t.Parallel()
	ns, w := newestIdleAPI.connection(t)
	repository := testenv.NewRepository(t, testenv.Files{"shop/kustomization.yaml": "resources: []\n"})
	pin := func(tag string) {
		w.Config(t, deployed("by-hand", repository.URL, "shop", ns, `kustomize { name_prefix = "a-" }`, fmt.Sprintf(`
  image_updater {
    paused = true
    image {
      alias = "app"
      name  = %q
      pin   = %q
    }
    write_back { method = "git" }
  }`, gitImage, tag)))
	}
	pin("1.1.0")
	w.Apply(t).Expect(t, "pin-not-deployed", gitImage+":1.1.0")
	pin("1.2.0")
	w.Fails(t, "apply", "pin-not-deployed", "Add a kubernetes block", "key: kustomize.images", gitImage+":1.2.0")
}

func TestAPinIsCommittedAgainIfTheBranchHasMoved(t *testing.T) {
	t.Parallel()
	s := newCrashingShop(t, "")
	gitea := testenv.SharedGitea(t)
	proxy := testenv.StartProxy(t, gitea.Address, gitea.Certificate)
	var overtake sync.Once
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			overtake.Do(func() { s.repository.Commit(t, testenv.Files{"notes.txt": "from another writer\n"}) })
		}
		server.ServeHTTP(w, r)
	})
	s.url = strings.Replace(s.url, gitea.Address, proxy.Address, 1)
	digest := "sha256:" + strings.Repeat("a", 64)
	s.pin(t, "1.2.0@"+digest)
	s.w.Apply(t)
	want := shopKustomization("1.2.0\n  digest: " + digest)["shop/kustomization.yaml"]
	expectEqual(t, "the kustomization", want, s.committed(t, "shop/kustomization.yaml"))
	expectEqual(t, "the other writer's file", "from another writer\n", s.committed(t, "notes.txt"))
	s.w.NoChanges(t)

	t.Log("a commit that undoes the pin shows in the next plan, and a push whose reply is lost still counts")
	s.repository.Commit(t, shopKustomization("1.3.0"))
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			testenv.LoseReply(w, r, server)
		}
		server.ServeHTTP(w, r)
	})
	s.w.Apply(t).Expect(t, "1 changed")
	expectEqual(t, "the kustomization", want, s.committed(t, "shop/kustomization.yaml"))
}

func TestAPinThatNoPodRunsIsLeftToTheUpdaterUnlessThatIsPaused(t *testing.T) {
	t.Parallel()
	s := newCrashingShop(t, "")
	refs := s.repository.Refs(t)
	s.pin(t, "1.3.1")
	s.w.Apply(t)
	expectEqual(t, "the references", refs, s.repository.Refs(t))

	s.paused = true
	s.pin(t, "1.3.1")
	s.w.Apply(t).Expect(t, "The apply commits a pin to git", "its updates are paused")
	expectEqual(t, "the kustomization", shopKustomization("1.3.1")["shop/kustomization.yaml"], s.committed(t, "shop/kustomization.yaml"))
	t.Log(s.repository.Clone.Git(t, "log", "-1", "--format=fuller", "origin/main"))
}

func TestThePlanOfAPinShowsOnlyItsEntry(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := quietWorkspace(t, ns)
	configure := func(pin string) {
		sidecar := "}\nimage {\nalias = \"side\"\nname = \"acme/sidecar\"\nhelm {\nimage_spec = \"sidecar\"\n}"
		w.Config(t, applicationBlock("app", "helm", `name = "app"`, wiringBlock(serviceImage, "pin = "+pin+"\n"+sidecar)))
	}
	overrides := func() map[string]object.Object {
		byName := map[string]object.Object{}
		for _, override := range w.State(t)["argoimage_application.app"].Children("updater_overrides") {
			byName[override.GetString("name")] = override
		}
		return byName
	}
	configure("null")
	w.Apply(t)
	ns.StandIn(t, "app", testenv.Update{Image: "acme/sidecar", Tag: "1.5.0"})
	for _, step := range []struct{ pin, shows string }{
		{`"1.3.0"`, `+ value = "1.3.0"`},
		{`"1.2.0"`, `value = "1.3.0" -> "1.2.0"`},
		{"terraform_data.tag.output", `value = "1.2.0" -> (known after apply)`},
	} {
		if strings.HasPrefix(step.pin, "terraform_data") {
			w.Write(t, "tag.tf", `resource "terraform_data" "tag" { input = "1.1.0" }`)
		}
		configure(step.pin)
		plan := w.Plan(t)
		shown := plan.Show(t)
		shown.Expect(t, step.shows)
		shown.Refute(t, "-> null", "1.5.0")
		w.Apply(t, plan.File)
		planned := overrides()
		w.Apply(t, "-refresh-only")
		expectEqual(t, "the entries that a refresh finds", planned, overrides())
	}
}
