package apply

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/memcluster"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestMain(m *testing.M) {
	defer testenv.StopShared()
	m.Run()
}

// A pinScene is an Application with git write-back, whose kustomization on a real forge holds 1.3.0.
type pinScene struct {
	*setScene
	gitea      *testenv.Gitea
	repository *testenv.GiteaRepository
	app        DeclaredApplication
}

const pinnedKustomization = "images:\n- name: acme/api\n  newTag: %s\n"

func newPinScene(t *testing.T, pin string) *pinScene {
	t.Helper()
	s := &pinScene{setScene: &setScene{T: t}, gitea: testenv.SharedGitea(t)}
	s.repository = s.gitea.NewRepository(t, testenv.Files{"api/kustomization.yaml": fmt.Sprintf(pinnedKustomization, "1.3.0")})
	s.Put(kube.Secrets, s.secret("git", map[string]string{"username": testenv.GiteaUser, "password": testenv.GiteaPassword}))
	s.Put(kube.ConfigMaps, s.parse(`{metadata: {namespace: argocd, name: %s}, data: {127.0.0.1: %q}}`,
		credentials.CertificatesConfigMap, s.gitea.Certificate.PEM))
	s.app.Ref = generatedRef
	s.useSource("kustomize: {namePrefix: a}")
	s.app.Config = &updater.Config{
		Images:    []updater.Image{{Alias: "app", Name: "acme/api", Pin: pin}},
		WriteBack: &updater.WriteBack{Method: "git", Credentials: "secret:argocd/git", Target: "kustomization"},
	}
	return s
}

func (s *pinScene) useSource(tool string) {
	s.app.Spec = s.parse(`{project: default, destination: {name: in-cluster},
  sources: [{repoURL: %q, path: api, targetRevision: main, %s}]}`, s.repository.URL, tool)
}

func (s *pinScene) secret(name string, values map[string]string) object.Object {
	secret := kube.Secrets.New(object.Ref{Namespace: memcluster.Namespace, Name: name})
	for key, value := range values {
		secret.Ensure("data").SetString(key, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	return secret
}

func (s *pinScene) run() *Run {
	run := NewRun(s.Client(), audit.Settings{})
	run.CommitPins = true
	return run
}

// pinned stores the Application with a sync status, and Pods that have some tags.
func (s *pinScene) pinned(sync string, tags ...string) PinnedApplication {
	live := kube.Applications.New(s.app.Ref)
	ownershipOfNothing().Apply(live, s.app.Declaration)
	live.SetChild("status", s.parse(`{sync: {status: %s}, summary: {images: ["acme/api:%s"]}}`, sync, strings.Join(tags, `", "acme/api:`)))
	live.Ensure("status", "sync").SetChild("comparedTo", live.Clone().Child("spec"))
	s.Put(kube.Applications, live)
	return s.app.Pinned(live)
}

func (s *pinScene) crashing() PinnedApplication { return s.pinned("Synced", "1.2.0", "1.3.0") }

func (s *pinScene) committed(name string) string {
	s.repository.Clone.Git(s.T, "fetch", "origin")
	return s.repository.Clone.Git(s.T, "show", "origin/main:api/"+name)
}

func (s *pinScene) expectNone(findings []finding.Finding) {
	s.Helper()
	if len(findings) > 0 {
		s.Errorf("the findings are %v", findings)
	}
}

func (s *pinScene) forbid(kinds ...kube.Kind) {
	s.Refuse = func(_ string, kind kube.Kind, _ object.Ref) error {
		if slices.Contains(kinds, kind) {
			return store.ErrForbidden
		}
		return nil
	}
}

// overSSH has the updater commit with a deploy key. more is added to its Secret.
func (s *pinScene) overSSH(more map[string]string) {
	values := map[string]string{"sshPrivateKey": s.repository.DeployKey(s.T, false)}
	maps.Copy(values, more)
	s.Put(kube.Secrets, s.secret("git", values))
	s.app.Config.WriteBack.Repository = s.repository.SSHURL
}

func TestAPinIsCommittedIfTheSameApplyPausesItsUpdaterAfterwards(t *testing.T) {
	s := newPinScene(t, "1.3.1")
	run := s.run()
	s.expectNone(run.DeployPins(t.Context(), s.crashing()))
	s.expect(s.committed("kustomization.yaml"), "1.3.0")

	adopter := DeclaredUpdater{Ref: object.Ref{Namespace: memcluster.Namespace, Name: "all"}}
	adopter.Paused, adopter.Refs = true, []imageupdater.Ref{{NamePattern: "*", UseAnnotations: new(true)}}
	testenv.Must(t, run.CreateUpdater(t.Context(), adopter))
	s.expectNone(run.DeployUpdaterPins(t.Context(), DeclaredUpdater{}, adopter, nil))
	s.expect(s.committed("kustomization.yaml"), "1.3.1")
}

func TestAPinIsNotLeftToAnUpdaterThatMayBePaused(t *testing.T) {
	s := newPinScene(t, "1.3.1")
	s.forbid(kube.ImageUpdaters, kube.Secrets)
	findings := s.run().DeployPins(t.Context(), s.crashing())
	s.expect(findings, "may be paused", "value:      1.3.1")
	if failed := append(FailedPins(findings), s.run().UndeployedPins(t.Context(), s.crashing())...); len(failed) > 0 {
		t.Errorf("the pins %v fail on a doubt", failed)
	}

	t.Log("an updater before 1.0 has no ImageUpdaters")
	run := s.run()
	run.UpdaterVersion = updater.Version{Minor: 18}
	s.expectNone(run.DeployPins(t.Context(), s.crashing()))

	t.Log("with the updater's login, the apply commits it")
	s.forbid(kube.ImageUpdaters)
	s.expectNone(s.run().DeployPins(t.Context(), s.crashing()))
	s.expect(s.committed("kustomization.yaml"), "1.3.1")
}

func TestAPinIsCommittedWithEachLogin(t *testing.T) {
	for name, setUp := range map[string]func(*pinScene){
		"repocreds": func(s *pinScene) {
			secret := s.secret("repo", map[string]string{"url": s.repository.URL, "username": testenv.GiteaUser, "password": testenv.GiteaPassword})
			secret.Ensure("metadata", "labels").SetString("argocd.argoproj.io/secret-type", "repository")
			s.Put(kube.Secrets, secret)
			s.app.Config.WriteBack.Credentials = ""
		},
		"a known SSH server": func(s *pinScene) {
			s.overSSH(nil)
			s.Put(kube.ConfigMaps, s.parse(`{metadata: {namespace: argocd, name: %s}, data: {%s: %q}}`,
				credentials.KnownHostsConfigMap, credentials.KnownHostsKey, s.gitea.KnownHosts))
		},
		"a Secret that says insecure": func(s *pinScene) { s.overSSH(map[string]string{"insecure": "true"}) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newPinScene(t, "1.2.0")
			setUp(s)
			s.expectNone(s.run().DeployPins(t.Context(), s.crashing()))
			s.expect(s.committed("kustomization.yaml"), "1.2.0")
		})
	}
}

func TestAPinIsNotCommittedWhereThatIsUnsafe(t *testing.T) {
	for says, setUp := range map[string]func(*pinScene){
		"no host key":                           func(s *pinScene) { s.overSSH(nil) },
		"cannot tell whether":                   func(s *pinScene) { s.forbid(kube.Projects, kube.Deployments) },
		"does not have the updater's login for": func(s *pinScene) { s.forbid(kube.Secrets) },
		"replace the Application's own greeting": func(s *pinScene) {
			s.useSource("helm: {parameters: [{name: greeting, value: hello}]}")
			s.app.Config.WriteBack.Target = ""
		},
	} {
		t.Run(says, func(t *testing.T) {
			s := newPinScene(t, "1.2.0")
			s.repository.ExpectUnchanged(t)
			setUp(s)
			findings := s.run().DeployPins(t.Context(), s.crashing())
			s.expect(findings, says, "branch:     main", "value:      1.2.0")
			s.expect(FailedPins(findings), "app")
		})
	}
}

// deployFromUpdater moves the settings into an ImageUpdater, which has more of them than annotations do.
func (s *pinScene) deployFromUpdater() []finding.Finding {
	u := DeclaredUpdater{Ref: object.Ref{Namespace: memcluster.Namespace, Name: "all"}}
	u.Refs = []imageupdater.Ref{{NamePattern: "api", Images: []imageupdater.Image{{Image: s.app.Config.Images[0]}}}}
	u.WriteBack, s.app.Config = s.app.Config.WriteBack, nil
	s.crashing()
	return s.run().DeployUpdaterPins(s.Context(), DeclaredUpdater{}, u, nil)
}

func TestAPinIsCommittedForAPlugin(t *testing.T) {
	s := newPinScene(t, "1.2.0")
	s.useSource("plugin: {name: render}")
	s.app.Config.WriteBack.Target, s.app.Config.Images[0].Plugin = "", &updater.Target{Spec: "IMAGE"}
	s.expectNone(s.deployFromUpdater())
	s.expect(s.committed(".argocd-source-api.yaml"), "plugin:\n  env:\n    - name: IMAGE\n      value: acme/api:1.2.0\n")
}

func TestAPinIsNotCommittedPastAPullRequest(t *testing.T) {
	s := newPinScene(t, "1.2.0")
	s.repository.ExpectUnchanged(t)
	s.app.Config.WriteBack.PullRequest = "github"
	findings := s.deployFromUpdater()
	s.expect(findings, "through a pull request")
	s.expect(FailedPins(findings), "app")
}

func TestThePodsTellOfAPinWhereGitCannotBeRead(t *testing.T) {
	s := newPinScene(t, "1.2.0")
	s.forbid(kube.Secrets)
	s.app.Config.Images[0].Paused = true
	marked := func(app PinnedApplication) PinnedApplication {
		app.Tags["app"] = updater.MarkedPin("1.2.0")
		return app
	}
	for name, c := range map[string]struct {
		app        PinnedApplication
		undeployed bool
	}{
		"an apply has failed":              {marked(s.crashing()), true},
		"it was then committed by hand":    {marked(s.pinned("Synced", "1.2.0")), false},
		"a create has only warned":         {s.pinned("Synced", "1.3.0"), true},
		"it runs, and something else lags": {s.pinned("OutOfSync", "1.2.0"), false},
	} {
		if got := s.run().UndeployedPins(t.Context(), c.app); (len(got) > 0) != c.undeployed {
			t.Errorf("%s: a refresh marks %v", name, got)
		}
	}

	t.Log("git may hold another tag, which matters only for a new pin")
	app := s.pinned("OutOfSync", "1.2.0")
	s.expect(FailedPins(s.run().DeployPins(t.Context(), app)), "app")
	app.PriorTags = app.Tags
	s.expectNone(s.run().DeployPins(t.Context(), app))
}

func TestAPinThatRendersAsNoTagIsNotWritten(t *testing.T) {
	s := newPinScene(t, "")
	s.app.Config.WriteBack = nil
	app := s.crashing()
	app.Tags = map[string]string{"app": "<no value>"}
	s.expect(s.run().DeployPins(t.Context(), app), "pin-invalid", "is not a tag")
	if spec := fmt.Sprint(s.generatedSpec()); strings.Contains(spec, "no value") {
		t.Errorf("the spec is %s", spec)
	}
}

func TestThePlanOfACreateAnnouncesItsCommit(t *testing.T) {
	s := newPinScene(t, "1.2.0")
	s.repository.ExpectUnchanged(t)
	s.app.Config.Images[0].Paused = true
	s.expect(s.run().PlanApplicationPins(t.Context(), DeclaredApplication{}, s.app), "The apply commits a pin to git")
}
