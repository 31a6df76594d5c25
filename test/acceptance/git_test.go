package acceptance

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const (
	gitImage = "registry.example.com/acme/api"
	// onlyGit has the provider ask git and no registry.
	onlyGit = "check_registries = \"never\"\ncheck_git = \"changes\"\n" + notAboutGit
	// Other tests keep namesakes in the same cluster, and with no nodes the updater's Pod is never ready.
	notAboutGit = `ignore_checks = ["app-name-ambiguous", "updater-not-running"]`

	auditedCodes = `
data "argoimage_applications" "all" {}
output "codes" {
  value = { for app in data.argoimage_applications.all.applications : app.name => sort(app.findings[*].code) if length(app.findings) > 0 }
}`
)

func gitWorkspace(t *testing.T) (testenv.Namespace, *testenv.Workspace) {
	t.Helper()
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	w := ns.Workspace(t)
	w.Provider(t, onlyGit)
	return ns, w
}

func TestEachGitMistakeIsNamedAtPlanAndInTheAudit(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	gitea := testenv.SharedGitea(t)
	cases := maps.Clone(gitCases)
	// A push to this repository would create it.
	cases["no-repository"] = gitCase{code: "git-login-refused", login: "user-key",
		writeBack: toKustomization + `repository = replace(local.ssh_url, "/deploy-[0-9]+/", "created-by-a-check")`}
	cases["known-host"] = gitCase{login: "repocreds", writeBack: toKustomization + overSSH}
	remoteChart := cases["values-source"]
	remoteChart.location, _ = serveChart(t, ns)
	remoteChart.writeBack += "\nrepository = local.url"
	cases["remote-chart"] = remoteChart
	forge := newGitForge(t, ns, gitImage, cases)
	forge.ExpectUnchanged(t)
	ns.Create(t, fmt.Sprintf("kind: Secret\nmetadata: {name: user-key, labels: {argocd.argoproj.io/secret-type: repo-creds}}\n"+
		"stringData: {url: 'ssh://git@127.0.0.1', sshPrivateKey: %q}", gitea.UserKey(t)))
	w.Config(t, forge.config())

	plan := w.Plan(t)
	expectEqual(t, "the plan", forge.codes(), codesByName(plan.Result))
	expectOnLine(t, plan.Result, "git-push-denied", "credentials")
	expectOnLine(t, plan.Result, "git-branch-missing", "branch")
	expectOnLine(t, plan.Result, "git-target-missing", `"prod"`)

	w.Provider(t, `checks = "off"`)
	w.Apply(t)
	w.Provider(t, onlyGit)
	w.Write(t, "audit.tf", auditedCodes)
	w.Apply(t, "-refresh-only", "-target=data.argoimage_applications.all")
	var audited map[string][]string
	w.Output(t, "codes", &audited)
	expectEqual(t, "the audit", forge.codes(), audited)
	if gitea.Has(t, "created-by-a-check") {
		t.Error("the checks have created a repository")
	}
}

// fleetOnGit declares Applications that write back to one directory of a repository.
func fleetOnGit(name string, count int, url, secret string) string {
	return fmt.Sprintf(`
resource "argoimage_application" %[1]q {
  count   = %[2]d
  name    = "%[1]s-${count.index}"
  project = "default"
  source {
    repo_url = %[3]q
    path     = "api"
  }
  destination { server = %[4]q }
  sync_policy {
    automated {}
  }
  image_updater {
    image { name = %[5]q }
    write_back {
      method      = "git"
      credentials = "secret:%[6]s"
    }
  }
}
`, name, count, url, testenv.InCluster, gitImage, secret)
}

func TestGitIsAskedOnceForEachLoginAndOnlyOnChanges(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	gitea := testenv.SharedGitea(t)
	forge := newGitForge(t, ns, gitImage, map[string]gitCase{"api": {}})
	forge.ExpectUnchanged(t)
	proxy := testenv.StartProxy(t, gitea.Address, gitea.Certificate)
	var mu sync.Mutex
	requests := map[string]int{}
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		requests[r.Method+" "+r.URL.Query().Get("service")]++
		mu.Unlock()
		server.ServeHTTP(w, r)
	})
	expectRequests := func(each int) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		if requests["GET git-upload-pack"] != each || requests["POST "] != each ||
			requests["GET git-receive-pack"] != each || len(requests) > 3 {
			t.Errorf("made the requests %v, want %d listings, fetches and push tests", requests, each)
		}
		clear(requests)
	}
	url := strings.Replace(forge.URL, gitea.Address, proxy.Address, 1)

	w.Config(t, fleetOnGit("writer", 100, url, ns.Name+"/token")+fleetOnGit("reader", 5, url, ns.Name+"/read-only-token"))
	expectFindings(t, w.Plan(t).Result, "warning git-push-denied")
	expectRequests(2)

	w.Config(t, fleetOnGit("writer", 2, url, ns.Name+"/token"))
	w.Provider(t, "check_registries = \"never\"\n"+notAboutGit)
	w.Apply(t)
	w.Provider(t, onlyGit)
	w.NoChanges(t)
	expectRequests(0)

	w.Provider(t, strings.Replace(onlyGit, "changes", "always", 1))
	w.NoChanges(t)
	expectRequests(1)
}

func TestGitThatCannotBeReadIsSaidOnceAndGetsNoLogin(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	elsewhere := ns.Cluster.Namespace(t)
	const login = "kind: Secret\nmetadata: {name: %s}\nstringData: {username: bot, password: secret, %s}"
	ns.Create(t, fmt.Sprintf(login, "token", "insecure: 'true'"))
	ns.Create(t, fmt.Sprintf(login, "verified", ""))
	ns.Create(t, fmt.Sprintf(login, "other-host", "insecure: 'true', url: 'https://git.example.com/acme'"))
	elsewhere.Create(t, fmt.Sprintf(login, "token", "insecure: 'true'"))
	key, _ := testenv.NewSSHKey(t)
	ns.Create(t, fmt.Sprintf("kind: Secret\nmetadata: {name: key}\nstringData: {sshPrivateKey: %q}", key))

	certificate := testenv.NewCertificate(t)
	stranger := certificate.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the stranger was asked for %s", r.URL)
	}))
	redirector := certificate.Serve(t, http.RedirectHandler(stranger.URL+"/moved.git/info/refs", http.StatusFound))
	closed := testenv.FreeAddress(t)
	// The kernel accepts connections for this listener, and nothing ever answers them.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer silent.Close()
	w.Config(t, fleetOnGit("down", 5, "https://"+closed+"/one.git", ns.Name+"/token")+
		fleetOnGit("down-too", 5, "https://"+closed+"/two.git", ns.Name+"/token")+
		fleetOnGit("ssh-down", 2, "ssh://git@"+testenv.FreeAddress(t)+"/one.git", ns.Name+"/key")+
		fleetOnGit("silent", 5, "https://"+silent.Addr().String()+"/one.git", ns.Name+"/token")+
		fleetOnGit("silent-too", 5, "ssh://git@"+silent.Addr().String()+"/two.git", ns.Name+"/key")+
		fleetOnGit("redirected", 1, redirector.URL+"/a.git", ns.Name+"/token")+
		fleetOnGit("untrusted", 1, stranger.URL+"/untrusted.git", ns.Name+"/verified")+
		fleetOnGit("other-host", 1, stranger.URL+"/other-host.git", ns.Name+"/other-host")+
		fleetOnGit("other-namespace", 1, stranger.URL+"/other-namespace.git", elsewhere.Name+"/token"))
	elsewhere.Create(t, fmt.Sprintf(`
kind: Role
metadata: {name: secrets}
rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]
---
kind: RoleBinding
metadata: {name: updater}
roleRef: {kind: Role, name: secrets}
subjects: [{kind: ServiceAccount, name: default, namespace: %s}]`, ns.Name))

	plan := w.Plan(t)
	expectFindings(t, plan.Result, slices.Repeat([]string{"warning not-checked"}, 7)...)
	plan.Expect(t, "git server "+closed, "did not answer in time", "does not take the login", "argocd-tls-certs-cm",
		"is for git.example.com", "sends it nowhere")
}

func TestTheKnownHostsVerifyAServerForEitherKindOfLogin(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	gitea := testenv.SharedGitea(t)
	forge := newGitForge(t, ns, gitImage, map[string]gitCase{
		"secret":    {login: "read-only-key", writeBack: gitCases["unknown-host"].writeBack},
		"repocreds": gitCases["unknown-host"],
	})
	forge.ExpectUnchanged(t)
	host, trueKey, _ := strings.Cut(strings.ReplaceAll(gitea.KnownHosts, "127.0.0.1", "localhost"), " ")
	_, otherKey := testenv.NewSSHKey(t)
	planWith := func(key string) testenv.Result {
		const resource = "resource \"argoimage_known_host\" \"forge\" {\nhost = %q\nkeys = [%q]\n}\n"
		applications := strings.ReplaceAll(forge.config(), `project = "default"`,
			"project = \"default\"\ndepends_on = [argoimage_known_host.forge]")
		w.Config(t, fmt.Sprintf(resource, host, key)+applications)
		return w.Plan(t).Result
	}

	w.Config(t, forge.config())
	expectFindings(t, w.Plan(t).Result, "warning git-host-key-unknown", "warning git-push-denied")
	// A key counts as soon as it is planned.
	expectFindings(t, planWith(trueKey), "warning git-push-denied")
	// The updater would use the Secret all the same, so for that login another key is no finding.
	plan := planWith(otherKey)
	expectFindings(t, plan, "warning git-host-key-unknown", "warning not-checked")
	plan.Expect(t, "has another for it")
}

func TestACommitThatNoPodRunsIsNamed(t *testing.T) {
	t.Parallel()
	argocd := sharedArgoCD(t)
	ns := argocd.Cluster.Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	// Only Argo CD can render a chart that asks for the cluster's kinds, so no trial gives the cause.
	inDoubt := testenv.Files{"DIR/templates/NOTES.txt": `{{ if not (.Capabilities.APIVersions.Has "argoproj.io/v1alpha1") }}{{ fail "no" }}{{ end }}`}
	wrongKey := gitCases["wrong-key"]
	wrongKey.files = inDoubt
	forge := newGitForge(t, ns, gitImage, map[string]gitCase{
		"sound": gitCases["helm-values"], "wrong-key": wrongKey, "misnamed": {},
	})
	login := ns.Get(t, "Secret", "argocd-https")
	login.Child("metadata").SetString("name", forge.Name)
	argocd.Namespace.CreateObject(t, login)
	w := ns.Workspace(t)
	w.Provider(t, onlyGit)
	w.Config(t, forge.config())

	// The commit comes before the first sync. After a later one, a rollout would have time to finish.
	forge.Commit(t, testenv.Files{
		"sound/values.yaml":     fmt.Sprintf("image: {repository: %s, tag: 1.1.0}\n", gitImage),
		"wrong-key/values.yaml": fmt.Sprintf("image: {repository: %s, tag: 1.0.0, version: 1.1.0}\n", gitImage),
	})
	forge.ExpectUnchanged(t)
	w.Apply(t)
	ns.AwaitRunning(t, "misnamed", gitImage+":1.0.0")
	for name, tag := range map[string]string{"sound": "1.1.0", "wrong-key": "1.0.0"} {
		forge.awaitHead(t, name)
		ns.AwaitRunning(t, name, gitImage+":"+tag)
	}
	w.Write(t, "audit.tf", auditedCodes+`
data "argoimage_application" "one" { name = "wrong-key" }
output "one" { value = concat(data.argoimage_application.one.findings[*].code, data.argoimage_application.one.images[*].committed_tag) }`)
	w.Apply(t)
	var audited map[string][]string
	w.Output(t, "codes", &audited)
	// This updater takes the Applications' namespace for Argo CD's, and Argo CD's status shows that it is not.
	expectEqual(t, "the audit", map[string][]string{"wrong-key": {"commit-not-deployed"}, "misnamed": {"override-file-misnamed"}}, audited)
	var one []string
	w.Output(t, "one", &one)
	if want := []string{"commit-not-deployed", "1.1.0"}; !slices.Equal(one, want) {
		t.Errorf("got %q, want %q", one, want)
	}
}

// awaitHead waits until an Application is Synced to the head of main.
func (f gitForge) awaitHead(t *testing.T, name string) {
	t.Helper()
	head, _, _ := strings.Cut(f.Refs(t), "\t")
	f.ns.Refresh(t, name)
	testenv.Eventually(t, name+" to be Synced to "+head, func() bool {
		status := f.ns.Get(t, "Application", name).Child("status")
		revisions := append(status.Child("sync").GetStrings("revisions"), status.Child("sync").GetString("revision"))
		return slices.Contains(revisions, head) && status.At("sync.status") == "Synced" && status.At("operationState.phase") == "Succeeded"
	})
}

// The real updater is the judge: it must deploy a new tag for exactly the cases that have no finding.
func TestGitFindingsAgreeWithTheRealUpdater(t *testing.T) {
	t.Parallel()
	updater := testenv.NeedUpdater(t)
	ns := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd").Namespace
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	forge := newGitForge(t, ns, image, gitCases)
	version := "0.18.0"
	if updater.Controller {
		version = "1.2.0"
		ns.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
		ns.Create(t, annotationsUpdaterYAML)
	}
	ns.DeclareUpdater(t, version, registry.RegistriesConf())
	w := ns.Workspace(t)
	w.Provider(t, onlyGit)
	w.Config(t, forge.config())
	plan := w.Plan(t)
	expectEqual(t, "the plan", forge.codes(), codesByName(plan.Result))
	w.Apply(t, plan.File)
	for name := range gitCases {
		ns.AwaitRunning(t, name, image+":1.0.0")
	}

	// Pushes over HTTPS and over SSH race for the branch, and the loser succeeds in a later cycle.
	for range 3 {
		t.Log(updater.Cycle(t, ns, registry.RegistriesConf()))
	}
	for name, c := range gitCases {
		forge.awaitHead(t, name)
		want := image + ":1.1.0"
		if c.code != "" || name == "push-branch" {
			want = image + ":1.0.0"
		}
		deployed := ns.Get(t, "Deployment", name).Child("spec", "template", "spec").Children("containers")[0].GetString("image")
		if deployed != want {
			t.Errorf("%s, with the finding %q, deploys %s", name, c.code, deployed)
		}
	}
	if !strings.Contains(forge.Refs(t), "refs/heads/review") {
		t.Error("the updater has not pushed the push branch")
	}
}
