package acceptance

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// setRunning makes an Application's status show a Helm source whose Pods run an image.
func setRunning(t *testing.T, ns testenv.Namespace, name, image string) {
	t.Helper()
	ns.Update(t, "Application", name, func(app object.Object) {
		app.Ensure("status", "summary").SetStrings("images", []string{image})
		app.Ensure("status").SetString("sourceType", "Helm")
	})
}

func setUpdaterVersion(t *testing.T, ns testenv.Namespace, version string) {
	t.Helper()
	ns.Update(t, "Deployment", "argocd-image-updater", func(deployment object.Object) {
		deployment.Child("spec", "template", "spec").Children("containers")[0].SetString("image", "argocd-image-updater:v"+version)
	})
}

// onlyRegistries has the provider ask registries and no git server.
const onlyRegistries = "check_git = \"never\"\nignore_checks = [\"app-name-ambiguous\", \"no-auto-sync\", \"prerelease-eligible\", \"prerelease-excluded\"]\n"

// expectQuietPlan fails unless a plan has no change and no finding, and leaves the registry alone.
func expectQuietPlan(t *testing.T, w *testenv.Workspace, registry *testenv.Registry) {
	t.Helper()
	before := len(registry.Requests())
	expectFindings(t, w.NoChanges(t))
	if requests := registry.Requests()[before:]; len(requests) > 0 {
		t.Errorf("a plan with no changed input made the requests %q", requests)
	}
}

func TestAnotherVersionOfTheUpdaterRunsTheChecks(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/api", "1.1.0", "2.1.0-alpine")
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", registry.RegistriesConf())
	w := ns.Workspace(t)
	w.Provider(t, onlyRegistries)
	config := labelled("api", "api", "helm {}", wiringBlock(image, ""))
	w.Config(t, config)
	w.Apply(t)
	setRunning(t, ns, "api", image+":2.1.0-alpine")
	expectQuietPlan(t, w, registry)

	// Such a plan does not know which tag runs, so it cannot see the downgrade.
	expectChecksWithoutRefresh := func() {
		t.Helper()
		before := len(registry.Requests())
		expectFindings(t, w.NoChanges(t, "-refresh=false"), "warning annotations-not-read")
		if len(registry.Requests()) == before {
			t.Error("a plan without a refresh did not ask the registry")
		}
	}

	t.Log("the version is declared ahead of the upgrade")
	w.Provider(t, onlyRegistries+`updater_version = "1.3.0"`)
	expectFindings(t, w.NoChanges(t), "warning annotations-not-read", "warning downgrade")
	expectChecksWithoutRefresh()

	t.Log("the state is from a release that recorded no version")
	state := w.Read(t, testenv.StateFile)
	w.Write(t, testenv.StateFile, regexp.MustCompile(`"private": ?"[^"]*"`).ReplaceAllString(state, `"private": ""`))
	expectFindings(t, w.NoChanges(t), "warning annotations-not-read", "warning downgrade")
	expectChecksWithoutRefresh()
	w.Provider(t, onlyRegistries)
	expectQuietPlan(t, w, registry)
	w.Write(t, testenv.StateFile, state)

	t.Log("someone else upgrades the updater")
	w.Provider(t, onlyRegistries)
	setUpdaterVersion(t, ns, "1.3.0")
	expectFindings(t, w.Apply(t), "warning annotations-not-read", "warning downgrade")
	expectFindings(t, w.NoChanges(t), "warning annotations-not-read")

	t.Log("an ImageUpdater starts to read the annotations")
	w.Config(t, config+annotationsUpdater)
	plan := w.Plan(t)
	plan.Expect(t, "downgrade: "+ns.Name+"/api, image app")
	w.Apply(t, plan.File)
	expectQuietPlan(t, w, registry)
}

func TestALabelThatWiresAnApplicationRunsItsChecks(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/api", "1.1.0")
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", registry.RegistriesConf())
	ns.Create(t, fmt.Sprintf(`
kind: ImageUpdater
metadata: {name: labelled}
spec:
  applicationRefs:
  - {namePattern: "*", labelSelectors: {matchLabels: {updates: "yes"}}, images: [{alias: app, imageName: "%s:2.x"}]}`, image))
	w := ns.Workspace(t)
	w.Provider(t, onlyRegistries)
	apply := func(labels string) testenv.Result {
		w.Config(t, minimal("api", "helm {}", "labels = {"+labels+"}"))
		return w.Apply(t)
	}
	apply(`team = "a"`).Refute(t, "no-eligible-tag")
	apply(`team = "a", updates = "yes"`).Expect(t, "no-eligible-tag")
	apply(`team = "b", updates = "yes"`).Refute(t, "no-eligible-tag")
}

func TestAChangedRegistryLoginOrEntryIsTriedOnTheImagesThatUseIt(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "bot", Password: "right-password"})
	mirror := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	mirror.Push(t, "acme/api", "1.0.0")
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	w := ns.Workspace(t)
	w.Provider(t, onlyRegistries)
	configure := func(password, apiURL string) {
		w.Config(t, fmt.Sprintf(`
resource "argoimage_registry_credentials" "login" {
  name     = "login"
  registry = %[1]q
  api_url  = %[3]q
  username = "bot"
  password = %[2]q
}
resource "argoimage_registry" "entry" {
  name               = "test"
  prefix             = %[1]q
  api_url            = %[3]q
  credentials        = argoimage_registry_credentials.login.reference
  credentials_expire = "30m"
}`, registry.Host, password, apiURL)+labelled("api", "api", "helm {}", "depends_on = [argoimage_registry.entry]\n"+wiringBlock(image, "")))
	}
	configure("right-password", registry.URL)
	w.Apply(t)
	setRunning(t, ns, "api", image+":1.1.0")
	expectQuietPlan(t, w, registry)

	configure("wrong-password", registry.URL)
	plan := w.Plan(t)
	expectFindings(t, plan.Result, "warning registry-unreachable")
	plan.Expect(t, "This affects "+ns.Name+"/api")
	plan.Refute(t, "wrong-password")

	configure("right-password", mirror.URL)
	plan = w.Plan(t)
	expectFindings(t, plan.Result, "warning downgrade")
	expectFindings(t, w.Apply(t, plan.File), "warning downgrade")
	expectQuietPlan(t, w, mirror)

	configure("right-password", registry.URL)
	expectFindings(t, w.Plan(t).Result)
}

func TestAnEntryIsTriedBesideAnUnrelatedChangeAndWhenItIsRemoved(t *testing.T) {
	t.Parallel()
	registry, mirror := testenv.StartRegistry(t, testenv.RegistryOptions{}), testenv.StartRegistry(t, testenv.RegistryOptions{})
	registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	mirror.Push(t, "acme/api", "1.0.0")
	const image = "registry.invalid/acme/api"
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	w := ns.Workspace(t)
	w.Provider(t, onlyRegistries)
	application := func(team string) string {
		return labelled("api", "api", "helm {}", fmt.Sprintf("labels = { team = %q }\n", team)+wiringBlock(image, ""))
	}
	// The Application is planned and written first, as it may be whenever nothing orders the two.
	entry := func(apiURL string) string {
		return fmt.Sprintf(`
resource "argoimage_registry" "entry" {
  name       = "test"
  prefix     = "registry.invalid"
  api_url    = %q
  depends_on = [argoimage_application.api]
}`, apiURL)
	}
	w.Config(t, application("a")+entry(registry.URL))
	w.Apply(t)
	setRunning(t, ns, "api", image+":1.1.0")

	w.Config(t, application("b")+entry(mirror.URL))
	plan := w.Plan(t)
	expectFindings(t, plan.Result, "warning downgrade")
	expectFindings(t, w.Apply(t, plan.File), "warning downgrade")

	w.Config(t, application("b"))
	plan = w.Plan(t)
	expectFindings(t, plan.Result, "warning registry-unreachable")
	plan.Expect(t, "This affects "+ns.Name+"/api", "which the plan removes")

	w.Config(t, application("b")+entry(mirror.URL))
	expectFindings(t, w.Destroy(t))
}

func TestAChangedHostKeyIsTriedOnTheRepositoriesOfThatHost(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	forge := newGitForge(t, ns, gitImage, map[string]gitCase{"api": gitCases["unknown-host"]})
	host, trueKey, _ := strings.Cut(strings.ReplaceAll(testenv.SharedGitea(t).KnownHosts, "127.0.0.1", "localhost"), " ")
	_, otherKey := testenv.NewSSHKey(t)
	configure := func(key, keys string) {
		w.Config(t, forge.config()+fmt.Sprintf(`
resource "terraform_data" "scan" { input = %q }
resource "argoimage_known_host" "forge" {
  host = %q
  keys = [%s]
}`, key, host, keys))
	}
	const known, knownAfterApply = "terraform_data.scan.input", "terraform_data.scan.output"
	configure(trueKey, known)
	w.Apply(t)
	expectFindings(t, w.NoChanges(t))

	configure(otherKey, known)
	plan := w.Plan(t)
	expectFindings(t, plan.Result, "warning git-host-key-unknown")
	plan.Expect(t, "This affects "+ns.Name+"/api")

	t.Log("the key is not known before the apply")
	configure(otherKey, knownAfterApply)
	plan = w.Plan(t)
	expectFindings(t, plan.Result)
	expectFindings(t, w.Apply(t, plan.File), "warning git-host-key-unknown")
	configure(trueKey, knownAfterApply)
	expectFindings(t, w.Apply(t))
}

func TestAnnotationsThatNoReferenceAdoptsAreOneFinding(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", "")
	ns.Create(t, "kind: ImageUpdater\nmetadata: {name: some}\nspec: {applicationRefs: [{namePattern: 'in-*', useAnnotations: true}]}")
	w := ns.Workspace(t)
	w.Provider(t, onlyRegistries+`check_registries = "never"`)
	w.Config(t, tracking("in-a", gitImage, "~1")+tracking("out-a", gitImage, "~1")+tracking("out-b", gitImage, "~1"))
	w.Apply(t)
	expectFindings(t, w.NoChanges(t), "warning annotations-not-read")
}

func TestAChangedGitLoginIsTriedOnTheRepositoriesThatUseIt(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	gitea := testenv.SharedGitea(t)
	gitea.Trust(t, ns)
	repo := gitea.NewRepository(t, testenv.KustomizeApp("api", gitImage+":1.0.0"))
	token := gitea.Token(t, "write:repository")
	// The Applications name the Secret as text, so nothing orders them after it.
	applications := fleetOnGit("named", 5, repo.URL, ns.Name+"/bot") +
		strings.Replace(fleetOnGit("shared", 2, repo.URL, "repocreds"), "secret:repocreds", "repocreds", 1)
	configure := func(named, shared string) {
		w.Config(t, applications+fmt.Sprintf(`
resource "argoimage_git_credentials" "named" {
  name     = "bot"
  username = "bot"
  password = %q
}
resource "argoimage_git_credentials" "shared" {
  name     = "argocd"
  username = "bot"
  password = %q
  argocd_repository {
    url      = %q
    insecure = true
  }
}`, named, shared, repo.URL))
	}
	w.Config(t, applications)
	w.Apply(t)

	t.Log("a new Secret, for Applications that exist")
	configure("a-typo", token)
	created := w.Apply(t)
	created.Expect(t, "git-login-refused: "+repo.URL+" with the Secret "+ns.Name+"/bot", "This affects "+ns.Name+"/named-0")
	created.Refute(t, "a-typo", "shared-0,")

	configure(token, token)
	expectFindings(t, w.Apply(t))

	t.Log("a changed Secret")
	configure(token, gitea.Token(t, "read:repository"))
	plan := w.Plan(t)
	expectFindings(t, plan.Result, "warning git-push-denied")
	plan.Expect(t, "This affects "+ns.Name+"/shared-0")
	expectFindings(t, w.Apply(t, plan.File), "warning git-push-denied")
	expectFindings(t, w.NoChanges(t))
}

func TestAPlanWorksForARoleThatCannotReadSecrets(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	const noRemotes = "check_registries = \"never\"\n" + notAboutGit
	w.Provider(t, noRemotes)
	config := pullCredentials + fleetOnGit("api", 2, "https://git.invalid/deploy.git", ns.Name+"/bot") + `
resource "argoimage_git_credentials" "bot" {
  name     = "bot"
  username = "bot"
  password = "first"
}
`
	w.Config(t, config)
	w.Apply(t)
	expectFindings(t, w.NoChanges(t))

	w.User = ns.LimitedUser(t, `[{apiGroups: ["", apps, argoproj.io], resources: [configmaps, pods, deployments, applications, appprojects], verbs: [get, list]}]`)
	w.Provider(t, noRemotes)
	plan := w.NoChanges(t)
	expectFindings(t, plan, "warning not-checked")
	plan.Expect(t, "does not look for drift")

	w.Config(t, strings.Replace(config, "first", "second", 1))
	changed := w.Plan(t).Result
	changed.Expect(t, "1 to change")
	expectFindings(t, changed, "warning not-checked")

	w.Config(t, config+importBlock("argoimage_git_credentials.other", "other")+
		"resource \"argoimage_git_credentials\" \"other\" { name = \"other\" }")
	w.Fails(t, "plan", "Cannot import")
}

func TestOnlyWhatTheUpdatersPodMountsVerifiesAGitServer(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	own := ns.Cluster.Namespace(t)
	own.DeclareUpdater(t, "0.18.0", "")
	editUpdater := func(edit func(pod, container object.Object)) {
		own.Update(t, "Deployment", "argocd-image-updater", func(deployment object.Object) {
			pod := deployment.Child("spec", "template", "spec")
			edit(pod, pod.Children("containers")[0])
		})
	}
	editUpdater(func(_, container object.Object) {
		container.SetStrings("args", []string{"run", "--argocd-namespace", ns.Name})
	})
	gitea := testenv.SharedGitea(t)
	forge := newGitForge(t, ns, gitImage, map[string]gitCase{
		"https": gitCases["repocreds"], "ssh": {login: "repocreds", writeBack: toKustomization + overSSH},
	})
	ns.Update(t, "Secret", "argocd-https", func(secret object.Object) { delete(secret.Child("data"), "insecure") })
	ns.Update(t, "Secret", "argocd-ssh", func(secret object.Object) { secret.Child("data").SetString("url", base64Of("ssh://git@127.0.0.1")) })
	w := ns.Workspace(t)
	w.Provider(t, onlyGit+fmt.Sprintf("\nupdater_namespace = %q", own.Name))
	w.Config(t, forge.config())

	plan := w.Plan(t)
	expectEqual(t, "the plan", map[string][]string{"https": {"git-certificate-untrusted"}, "ssh": {"git-host-key-unknown"}},
		codesByName(plan.Result))
	plan.Expect(t, fmt.Sprintf("Copy that ConfigMap to the namespace %q", own.Name), fmt.Sprintf("namespace = %q", own.Name))

	t.Log("follow the advice")
	gitea.Trust(t, own)
	editUpdater(func(pod, container object.Object) {
		container.SetChildren("env", []object.Object{{"name": "ARGOCD_TLS_DATA_PATH", "value": "/app/git-tls"}})
		container.SetChildren("volumeMounts", append(container.Children("volumeMounts"),
			object.Object{"name": "git-tls", "mountPath": "/app/git-tls"}))
		pod.SetChildren("volumes", append(pod.Children("volumes"),
			object.Object{"name": "git-tls", "configMap": object.Object{"name": "argocd-tls-certs-cm"}}))
	})
	expectFindings(t, w.Plan(t).Result)
}
