package acceptance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// expectAgreement compares the command's JSON with a data source, whose arguments it does not repeat.
func expectAgreement(t *testing.T, w *testenv.Workspace, output string, arguments []string, result testenv.Result) {
	t.Helper()
	var want, got object.Object
	w.Output(t, output, &want)
	for _, argument := range arguments {
		delete(want, argument)
	}
	testenv.Must(t, json.Unmarshal([]byte(result.Stdout), &got))
	expectEqual(t, "the command's JSON", want, got)
}

func TestTheCommandWithRealArgoCD(t *testing.T) {
	t.Parallel()
	argoCD := sharedArgoCD(t)
	s := newSite(t, argoCD.Cluster.Namespace(t), "0.18.0")
	image := s.registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	files := testenv.Files{}
	for _, name := range []string{"current", "behind", "filtered"} {
		maps.Copy(files, rollingApp(name, image+":1.0.0", 600))
	}
	repo := testenv.NewRepository(t, files)
	s.track(t, "current", repo.URL, image+":~1.0", nil)
	s.track(t, "behind", repo.URL, image+":~1", nil)
	s.track(t, "filtered", repo.URL, image, map[string]string{"app.allow-tags": "regexp:^v1"})
	for _, app := range s.List(t, "Application") {
		s.awaitLive(t, app.Ref().Name, image+":1.0.0")
	}

	w := s.workspace(t)
	common := []string{"-n", s.Name, "--ignore", "app-name-ambiguous"}
	command := func(w *testenv.Workspace, exitCode int, args ...string) testenv.Result {
		t.Helper()
		return w.Argoimage(t, exitCode, append(args, common...)...)
	}

	t.Log("the JSON is that of the data sources, on each connection")
	token := argoCD.Account(t, "p, terraform, applications, get, *, allow\n"+testenv.Example(t, "permissions/policy-checks.csv"))
	viaAPI := []string{"--argocd-server", argoCD.Address, "--argocd-server-crt", argoCD.Certificate.File}
	kubernetes := fmt.Sprintf("\nkubernetes { config_path = %q }", w.User.Kubeconfig)
	for blocks, flags := range map[string][]string{
		kubernetes:                             nil,
		newestAPI.block(t, token) + kubernetes: append([]string{"--kubeconfig", w.User.Kubeconfig}, viaAPI...),
		newestAPI.block(t, token):              viaAPI,
	} {
		w := s.Workspace(t)
		w.Env["ARGOCD_AUTH_TOKEN"] = token
		writeProvider(t, w, s.Namespace, namesakesIgnored, blocks)
		w.Config(t, `
data "argoimage_applications" "all" {}
data "argoimage_application" "one" { name = "filtered" }
output "all" { value = data.argoimage_applications.all }
output "one" { value = data.argoimage_application.one }`)
		w.Apply(t)
		// Argo CD's API alone does not show the updater's registries.conf, without which this registry cannot be read.
		exitCode := 2
		if strings.Contains(blocks, kubernetes) {
			exitCode = 1
		}
		expectAgreement(t, w, "all", []string{"namespace", "project", "match_labels", "application_set", "settle", "ignore_checks"},
			command(w, exitCode, append([]string{"status", "-o", "json"}, flags...)...))
		expectAgreement(t, w, "one", []string{"wait_for", "timeouts", "ignore_checks"},
			command(w, exitCode, append([]string{"status", "filtered", "-o", "json"}, flags...)...))
	}

	t.Log("the text has no colour in a pipe, and the exit code gives the verdict")
	for _, request := range w.User.RequestsDuring(t, func() {
		all := command(w, 1, "status")
		all.Expect(t, s.Name+"/behind app not-written 1.1.0 1.0.0", "no-eligible-tag in "+s.Name+"/filtered")
		all.Refute(t, "\x1b[")
		t.Log(all.Stdout)
		command(w, 0, "status", "current").Expect(t, "✓ workloads", "Nothing. Every image is live.")
		command(w, 1, "status", "behind").Expect(t, "✓ registry 1.1.0", "✗ write", "What to do warning: image-behind")
		filtered := command(w, 1, "status", "filtered")
		filtered.Expect(t, "✗ registry no tag is eligible")
		t.Log(filtered.Stdout)
	}) {
		if request.Writes() && request.Resource != "subjectaccessreviews" {
			t.Errorf("the command made the request %+v", request)
		}
	}
	w.Argoimage(t, 0, "status", s.Name+"/current", "--ignore", "app-name-ambiguous").Expect(t, "Nothing. Every image is live.")
	settled := command(w, 1, "status", "--settle", "2s")
	settled.Expect(t, "update-stuck in "+s.Name+"/behind")
	if !strings.Contains(settled.Stderr, "APPLICATION") || !strings.Contains(settled.Stderr, "Waiting for "+image) {
		t.Errorf("want the first look and the progress on standard error, but %s", settled)
	}

	t.Log("its advice is an annotation, which cures the finding")
	_, advice, _ := strings.Cut(command(w, 1, "status", "filtered").Stdout, "write "+updaterKey)
	advice, _, _ = strings.Cut(advice, ".\n")
	s.Update(t, "Application", "filtered", func(app object.Object) {
		maps.Copy(app.Child("metadata", "annotations"), testenv.ParseYAML(t, updaterKey+advice)[0])
	})
	cured := command(w, 1, "status", "filtered")
	cured.Expect(t, "✓ registry 1.1.0")
	cured.Refute(t, "no-eligible-tag")

	t.Log("a wait ends by its timeout, by Ctrl-C, or when the tag is live")
	command(w, 1, "wait", "behind", "--tag", "1.1.0", "--timeout", "1s").Expect(t, "--timeout of 1s has passed", "not-written")
	command(w, 2, "wait", "behind", "--alias", "ap").Expect(t, `no image with the alias "ap"`)
	waitAnd := func(act func(*os.Process)) int {
		cmd := w.ArgoimageCommand(t, append([]string{"wait", "behind", "--tag", "1.1.0", "--timeout", "5m"}, common...)...)
		stderr, err := cmd.StderrPipe()
		testenv.Must(t, err)
		testenv.Must(t, cmd.Start())
		lines := bufio.NewScanner(stderr)
		lines.Scan()
		act(cmd.Process)
		for lines.Scan() {
			t.Log(lines.Text())
		}
		_ = cmd.Wait() // The exit code tells.
		return cmd.ProcessState.ExitCode()
	}
	expectEqual(t, "the exit code after Ctrl-C", 130, waitAnd(func(p *os.Process) { testenv.Must(t, p.Signal(os.Interrupt)) }))
	expectEqual(t, "the exit code once it is live", 0, waitAnd(func(*os.Process) {
		s.StandIn(t, "behind", testenv.Update{Image: image, Tag: "1.1.0"})
	}))

	t.Log("the argocd CLI's login serves, whichever context is current")
	w.Env["ARGOCD_OPTS"] = "--grpc-web --config " + testenv.WriteFile(t, w.Home, "argocd.yaml", fmt.Sprintf(`
current-context: other
contexts: [{name: other, server: "127.0.0.1:0", user: other}, {name: test, server: %[1]q, user: test}]
servers: [{server: "127.0.0.1:0"}, {server: %[1]q, insecure: true}]
users: [{name: other}, {name: test, auth-token: %[2]q}]`, argoCD.Address, token))
	command(w, 0, "status", "current", "--argocd-server", "https://"+argoCD.Address, "--context", "test")
	w.Argoimage(t, 0, "adopt", "-n", s.Name, "--argocd-server", argoCD.Address).
		Expect(t, `resource "argoimage_application" "current"`, "Skipped all ImageUpdaters. The API of Argo CD serves only")
	delete(w.Env, "ARGOCD_OPTS")
	expectOneLine(t, command(w, 2, append([]string{"status"}, viaAPI...)...), `Run "argocd login", or set ARGOCD_AUTH_TOKEN`)
	w.Env["ARGOCD_AUTH_TOKEN"] = "not-a-token"
	expectOneLine(t, command(w, 2, append([]string{"status"}, viaAPI...)...), "does not accept the token", "Set a new ARGOCD_AUTH_TOKEN")
}

func expectOneLine(t *testing.T, result testenv.Result, want ...string) {
	t.Helper()
	result.Expect(t, want...)
	if result.Stdout != "" || strings.Count(result.Stderr, "\n") != 1 {
		t.Errorf("want one line on standard error, but %s", result)
	}
}

func TestAWrongCallGetsOneLine(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).NamedNamespace(t, "storefront")
	declareTracked(t, ns, "", "checkout")
	w := ns.Workspace(t)
	for call, want := range map[string]string{
		"status -n storefront chekout":              `no Application named "chekout" in the namespace "storefront". Did you mean "checkout"?`,
		"wait -n storefront chekout":                `Did you mean "checkout"?`,
		"status -n storefrnt":                       `no Application in the namespace "storefrnt". Did you mean -n storefront?`,
		"status -n storefrnt checkout":              "Did you mean -n storefront?",
		"adopt -n storefrnt":                        "Did you mean -n storefront?",
		"status -n storefront -l team=none":         "that -l and --project select",
		"status -n storefront -l a=b=c":             "is not a label selector",
		"status checkout -l team=shop":              "either a name, or -l",
		"status -n Storefront":                      "lower-case",
		"status --token wrong":                      "refused the credentials",
		"status --context nowhere":                  `"nowhere" does not exist`,
		"status --kubeconfig /nonexistent/config":   "/nonexistent/config",
		"status --ignore no-eligble-tag":            `Did you mean "no-eligible-tag"?`,
		"status --settle 10":                        "missing unit",
		"status -o yaml":                            `"text" or "json"`,
		"stauts":                                    "Did you mean this? status",
		"wait":                                      "the name of one Application",
		"wait checkout --tag=":                      "the tag is empty",
		"wait checkout --tag ghcr.io/acme/checkout": "is not a tag",
	} {
		expectOneLine(t, w.Argoimage(t, 2, strings.Fields(call)...), want)
	}
	w.Argoimage(t, 0, "__complete", "status", "-n", "storefront", "").Expect(t, "checkout")

	w.Env["KUBECONFIG"] = ""
	expectOneLine(t, w.Argoimage(t, 2, "status"), "no kubeconfig at "+filepath.Join(w.Home, ".kube", "config"))
}
