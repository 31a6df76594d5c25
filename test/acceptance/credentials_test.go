package acceptance

import (
	"archive/zip"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// passwordMark is in every password of these tests, and survives any quoting.
const (
	passwordMark    = "hunter2hunter2"
	awkwardPassword = passwordMark + `:$HOME "a" 'b' \é€<`
)

func secretData(t *testing.T, ns testenv.Namespace, name string) map[string]string {
	t.Helper()
	data := ns.Get(t, "Secret", name).GetStringMap("data")
	for key, value := range data {
		decoded, err := base64.StdEncoding.DecodeString(value)
		testenv.Must(t, err)
		data[key] = string(decoded)
	}
	return data
}

// pullLogins returns the "user:password" of each host of a pull Secret.
func pullLogins(t *testing.T, ns testenv.Namespace, name string) map[string]string {
	t.Helper()
	auths, logins := testenv.ParseYAML(t, secretData(t, ns, name)[".dockerconfigjson"])[0].Child("auths"), map[string]string{}
	for host := range auths {
		login, err := base64.StdEncoding.DecodeString(auths.Child(host).GetString("auth"))
		testenv.Must(t, err)
		logins[host] = string(login)
	}
	return logins
}

// privateKeys makes an SSH key, with a passphrase if one is given, and a GitHub App's.
func privateKeys(t *testing.T, passphrase string) (sshKey, appKey string) {
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	testenv.Must(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	}
	testenv.Must(t, err)
	app, err := rsa.GenerateKey(rand.Reader, 2048)
	testenv.Must(t, err)
	appBlock := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(app)}
	return string(pem.EncodeToMemory(block)), string(pem.EncodeToMemory(appBlock))
}

// expectNoSecret looks for each secret, also as base64 at every alignment, in texts and in all files of the workspace.
func expectNoSecret(t *testing.T, w *testenv.Workspace, secrets []string, texts ...string) {
	t.Helper()
	places := map[string]string{"the output": strings.Join(texts, "\n")}
	var collect func(files fs.FS, within string)
	collect = func(files fs.FS, within string) {
		testenv.Must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, name)
			places[within+name] = string(data)
			if plan, err := zip.NewReader(strings.NewReader(string(data)), int64(len(data))); err == nil {
				collect(plan, name+":")
			}
			return err
		}))
	}
	collect(os.DirFS(w.Dir), "")
	for _, secret := range secrets {
		for place, text := range places {
			if holdsSecret(text, secret) {
				t.Errorf("%s holds the secret %q", place, secret)
			}
		}
	}
}

const writeOnlyCredentials = `
variable "password" { ephemeral = true }
variable "ssh_key" { ephemeral = true }
variable "app_key" { ephemeral = true }
variable "rotation" { default = 1 }
variable "team" { default = "a" }

resource "argoimage_registry_credentials" "pull" {
  name                = "pull"
  labels              = { team = var.team }
  registry            = "HTTPS://Harbor.Example.com:8443/"
  username            = "robot$ci"
  password_wo         = var.password
  password_wo_version = var.rotation
}
resource "argoimage_git_credentials" "token" {
  name                = "token"
  labels              = { team = var.team }
  username            = "bot"
  password_wo         = var.password
  password_wo_version = var.rotation
  argocd_repository {
    url          = "https://git.example.com/acme"
    match_prefix = true
  }
}
resource "argoimage_git_credentials" "ssh" {
  name               = "ssh"
  ssh_private_key_wo = var.ssh_key
}
resource "argoimage_git_credentials" "app" {
  name = "app"
  github_app {
    app_id                 = 12
    installation_id        = 34
    private_key_wo         = var.app_key
    private_key_wo_version = 1
  }
}
output "references" { value = [argoimage_registry_credentials.pull.reference, argoimage_git_credentials.token.reference] }
`

func TestWriteOnlyCredentials(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Config(t, writeOnlyCredentials)
	sshKey, appKey := privateKeys(t, "")
	maps.Copy(w.Env, map[string]string{
		"TF_VAR_password": awkwardPassword, "TF_VAR_ssh_key": strings.ReplaceAll(sshKey, "\n", "\r\n"),
		"TF_VAR_app_key": strings.TrimSpace(appKey),
		"TF_LOG":         "TRACE", "TF_LOG_PATH": filepath.Join(w.Dir, "trace.log"),
	})
	expectLive := func(password string) {
		t.Helper()
		expectEqual(t, "pull", map[string]string{"harbor.example.com:8443": "robot$ci:" + password}, pullLogins(t, ns, "pull"))
		token := secretData(t, ns, "token")
		delete(token, "proxy")
		expectEqual(t, "token", map[string]string{"username": "bot", "password": password,
			"url": "https://git.example.com/acme", "type": "git"}, token)
		expectEqual(t, "ssh", map[string]string{"sshPrivateKey": sshKey}, secretData(t, ns, "ssh"))
		expectEqual(t, "app", map[string]string{"githubAppID": "12", "githubAppInstallationID": "34",
			"githubAppPrivateKey": appKey}, secretData(t, ns, "app"))
	}

	plan := w.Plan(t)
	shown := plan.Show(t)
	shown.Expect(t, `"pullsecret:`+ns.Name+`/pull"`, `"secret:`+ns.Name+`/token"`)
	applied := w.Apply(t, plan.File)
	expectLive(awkwardPassword)
	if kind := ns.Get(t, "Secret", "pull").GetString("type"); kind != "kubernetes.io/dockerconfigjson" {
		t.Errorf("the pull Secret has the type %s", kind)
	}

	foreign := object.Metadata{
		Labels:      map[string]string{"argocd.argoproj.io/instance": "tools"},
		Annotations: map[string]string{"argocd.argoproj.io/tracking-id": "tools:/Secret:argocd/x"},
	}
	for _, name := range []string{"pull", "token"} {
		ns.Update(t, "Secret", name, func(o object.Object) {
			o.MergeMetadata(object.Metadata{}, foreign)
			o.Child("data").SetString("proxy", base64Of("theirs"))
		})
	}
	rotated := passwordMark + "-rotated"
	w.Env["TF_VAR_password"] = rotated
	w.NoChanges(t)
	w.Env["TF_VAR_team"] = "b"
	w.Apply(t)
	expectLive(awkwardPassword)
	w.Env["TF_VAR_rotation"] = "2"
	rotation := w.Apply(t)
	expectLive(rotated)
	for name, labels := range map[string]map[string]string{"pull": {"team": "b"}, "token": {"team": "b", "argocd.argoproj.io/secret-type": "repo-creds"}} {
		maps.Copy(labels, foreign.Labels)
		meta := ns.Get(t, "Secret", name).Metadata()
		expectEqual(t, name+"'s labels", labels, meta.Labels)
		expectEqual(t, name+"'s annotations", foreign.Annotations, meta.Annotations)
		if secretData(t, ns, name)["proxy"] != "theirs" {
			t.Errorf("%s lost another's key", name)
		}
	}

	ns.Update(t, "Secret", "pull", func(o object.Object) { o.Child("data").SetString(".dockerconfigjson", base64Of("{}")) })
	ns.Update(t, "Secret", "token", func(o object.Object) { o.MergeMetadata(o.Metadata(), object.Metadata{}); delete(o, "data") })
	ns.Update(t, "Secret", "ssh", func(o object.Object) { delete(o, "data") })
	ns.Delete(t, "Secret", "app")
	repair := w.Apply(t)
	expectEqual(t, "the repair", map[string]string{
		"argoimage_registry_credentials.pull": "update", "argoimage_git_credentials.token": "update",
		"argoimage_git_credentials.ssh": "update", "argoimage_git_credentials.app": "create",
	}, repair.Changes)
	expectLive(rotated)
	w.NoChanges(t)

	if !strings.Contains(w.Read(t, "trace.log"), "ApplyResourceChange") {
		t.Error("the log holds no trace of the provider")
	}
	expectNoSecret(t, w, []string{passwordMark, strings.Split(sshKey, "\n")[3], strings.Split(appKey, "\n")[9]},
		plan.Stdout, shown.Stdout, applied.Stdout, rotation.Stdout, repair.Stdout)
	w.Destroy(t)
	if left := ns.List(t, "Secret"); len(left) > 0 {
		t.Errorf("%d Secrets are left", len(left))
	}
}

// The sensitive forms are for CLIs without write-only attributes, so this runs on one.
func TestSensitiveCredentials(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	workload := ns.Cluster.In(ns.Name + "-workload")
	w := ns.Workspace(t)
	if w.CLI == testenv.OpenTofu {
		w.CLI = testenv.OldOpenTofu
	}
	sshKey, _ := privateKeys(t, "")
	w.Write(t, "key", strings.TrimSpace(strings.ReplaceAll(sshKey, "\n", "\r\n")))
	config := func(password, git string) {
		w.Config(t, fmt.Sprintf(`
resource "argoimage_registry_credentials" "hub" {
  name             = "hub"
  namespace        = %q
  create_namespace = true
  registry         = "docker.io"
  username         = "me"
  password         = %s
}
resource "argoimage_git_credentials" "bot" {
  name = "bot"
  %s
}`, workload.Name, password, git))
	}
	expectHub := func(password string) {
		t.Helper()
		login := "me:" + password
		expectEqual(t, "hub", map[string]string{"docker.io": login, "https://index.docker.io/v1/": login,
			"registry-1.docker.io": login}, pullLogins(t, workload, "hub"))
	}
	const bySSH = "ssh_private_key = file(\"key\")\nargocd_repository {\nurl = \"git@git.example.com:acme/deploy.git\"\nproject = \"team\"\n}"
	config(`"first"`, bySSH)
	w.Apply(t)
	expectHub("first")
	expectEqual(t, "bot", map[string]string{"sshPrivateKey": sshKey, "url": "git@git.example.com:acme/deploy.git",
		"project": "team", "type": "git"}, secretData(t, ns, "bot"))
	w.NoChanges(t)

	ns.Update(t, "Secret", "bot", func(o object.Object) { o.Child("data").SetString("sshPrivateKey", base64Of(passwordMark)) })
	config(`"second"`, bySSH)
	w.Apply(t)
	expectHub("second")
	if secretData(t, ns, "bot")["sshPrivateKey"] != sshKey {
		t.Error("a key changed by hand was not restored")
	}

	config("null", `username = "bot"`)
	w.Fails(t, "apply", "holds no password or key to keep", "Set password_wo or password")
	config("null", "username = \"bot\"\npassword = \"token\"")
	w.Apply(t)
	expectHub("second")
	expectEqual(t, "bot", map[string]string{"username": "bot", "password": "token"}, secretData(t, ns, "bot"))
	expectEqual(t, "bot's labels", map[string]string{}, ns.Get(t, "Secret", "bot").Metadata().Labels)
	expectNoSecret(t, w, []string{passwordMark})
}

func TestCredentialsImport(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	sshKey, appKey := privateKeys(t, "")
	entry := fmt.Sprintf(`{"username":"me","password":%q,"auth":%q}`, passwordMark, base64Of("me:"+passwordMark))
	ns.Create(t, fmt.Sprintf(`
kind: Secret
metadata:
  name: pull
  labels: {team: a, argocd.argoproj.io/instance: tools}
  annotations: {managed-by: argocd.argoproj.io, kubectl.kubernetes.io/last-applied-configuration: %[1]s, kapp.k14s.io/original: "password: %[1]s"}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths":{"https://ghcr.io":%[2]s,"quay.io":%[2]s}}'}
---
kind: Secret
metadata: {name: token, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {url: "https://git.example.com/a.git", project: team, insecure: "true", name: a, username: bot, password: %[1]s}
---
kind: Secret
metadata: {name: ssh}
stringData: {sshPrivateKey: %[3]q}
---
kind: Secret
metadata: {name: app, labels: {argocd.argoproj.io/secret-type: repo-creds}}
stringData: {url: "https://github.com/acme", githubAppID: "1", githubAppInstallationID: "2", githubAppPrivateKey: %[4]q}
`, passwordMark, entry, sshKey, appKey))

	w := ns.Workspace(t)
	w.Config(t, "resource \"argoimage_git_credentials\" \"token\" {\nname = \"token\"\nusername = \"bot\"\npassword = \"other\"\n}")
	w.Fails(t, "apply", "to = argoimage_git_credentials.token", `id = "`+ns.Name+`/token"`)
	w.Config(t, importsByAddress(map[string]string{
		"argoimage_registry_credentials.pull": ns.Name + "/pull", "argoimage_git_credentials.token": "token",
		"argoimage_git_credentials.ssh": "ssh:" + ns.Name, "argoimage_git_credentials.app": "app",
	}))
	applyGeneratedImports(t, w)
	state := w.State(t)
	pull := state["argoimage_registry_credentials.pull"]
	repository := state["argoimage_git_credentials.token"].Children("argocd_repository")
	if pull.GetString("registry") != "ghcr.io" || len(pull.GetStringMap("annotations")) > 0 ||
		!maps.Equal(pull.GetStringMap("labels"), map[string]string{"team": "a"}) || len(repository) != 1 ||
		repository[0].GetString("project") != "team" {
		t.Errorf("imported %v", state)
	}
	expectNoSecret(t, w, []string{passwordMark, strings.Split(sshKey, "\n")[3], strings.Split(appKey, "\n")[9]})

	w.Write(t, "generated.tf", strings.NewReplacer(`"me"`, `"you"`, `"bot"`, `"robot"`).Replace(w.Read(t, "generated.tf")))
	w.Apply(t)
	login := "you:" + passwordMark
	expectEqual(t, "pull", map[string]string{"ghcr.io": login, "https://ghcr.io": login, "quay.io": "me:" + passwordMark},
		pullLogins(t, ns, "pull"))
	expectEqual(t, "token", map[string]string{
		"url": "https://git.example.com/a.git", "project": "team", "insecure": "true", "name": "a", "username": "robot",
		"password": passwordMark,
	}, secretData(t, ns, "token"))
}

func TestCredentialsAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	w := sharedCluster(t).Namespace(t).Workspace(t)
	locked, _ := privateKeys(t, "passphrase")
	w.Write(t, "locked", locked)
	w.Write(t, "token", passwordMark+"\n")
	var config strings.Builder
	var causes []string
	for cause, body := range map[string]string{
		"ends in a newline":             "username = \"a\"\npassword_wo = file(\"token\")",
		"holds a newline":               "username = \"a\"\npassword = \"" + passwordMark + "\\nb\"",
		"protected by a passphrase":     `ssh_private_key_wo = file("locked")`,
		"Both password and password_wo": "username = \"a\"\npassword = \"" + passwordMark + "\"\npassword_wo = \"b\"",
		"Missing username":              `password = "` + passwordMark + `"`,
		"More than one way":             "username = \"a\"\ngithub_app {\napp_id = 1\ninstallation_id = 2\n}",
		"The URL holds a password": "username = \"a\"\nargocd_repository {\nurl = \"https://a:" + passwordMark +
			"@git.example.com\"\n}",
		"An SSH key needs a URL":       `argocd_repository { url = "https://git.example.com" }`,
		"only for a single repository": "argocd_repository {\nurl = \"git@a:b\"\nmatch_prefix = true\nproject = \"p\"\n}",
	} {
		causes = append(causes, cause)
		fmt.Fprintf(&config, "resource \"argoimage_git_credentials\" \"r%d\" {\nname = \"a\"\n%s\n}\n", len(causes), body)
	}
	w.Config(t, config.String())
	w.Fails(t, "plan", causes...).Refute(t, passwordMark, "OPENSSH")
	w.Config(t, "resource \"argoimage_registry_credentials\" \"a\" {\nname = \"a\"\nregistry = \"ghcr.io\"\nusername = \"a\"\n}")
	w.Fails(t, "plan", "A new Secret needs password_wo or password")
}

func TestCredentialsPlanWithAnUnknownConnection(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := testenv.NewWorkspace(t)
	w.Config(t, fmt.Sprintf(`
resource "terraform_data" "later" { input = { kubeconfig = %q, token = "token", prefix = "ghcr.io", apps = [] } }
provider "argoimage" {
  namespace = %q
  kubernetes { config_path = terraform_data.later.output.kubeconfig }
}
resource "argoimage_git_credentials" "bot" {
  name     = "bot"
  username = terraform_data.later.output.token
  password = terraform_data.later.output.token
  dynamic "github_app" {
    for_each = terraform_data.later.output.apps
    content {
      app_id          = 1
      installation_id = 2
    }
  }
}
resource "argoimage_registry_credentials" "pull" {
  name        = "pull"
  registry    = terraform_data.later.output.prefix
  username    = "me"
  password_wo = terraform_data.later.output.token
}
resource "argoimage_registry" "ghcr" {
  name        = "GitHub"
  prefix      = terraform_data.later.output.prefix
  api_url     = terraform_data.later.output.prefix
  credentials = argoimage_registry_credentials.pull.reference
}`, ns.Cluster.Admin.Kubeconfig, ns.Name))
	plan := w.Plan(t)
	plan.Show(t).Expect(t, `credentials = "pullsecret:`+ns.Name+`/pull"`, `reference = "secret:`+ns.Name+`/bot"`)
	w.Apply(t, plan.File).Expect(t, "updater-not-running")
	expectEqual(t, "pull", map[string]string{"ghcr.io": "me:token"}, pullLogins(t, ns, "pull"))
	w.NoChanges(t)
}

func TestAnErrorThatEchoesTheSecretIsRedacted(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Env["TF_VAR_password"] = awkwardPassword
	config := `
variable "password" { ephemeral = true }
resource "argoimage_git_credentials" "old" {
  name        = "old"
  username    = "bot"
  password_wo = var.password
}`
	w.Config(t, config)
	w.Apply(t)

	for plural, manifest := range map[string]string{
		"validatingadmissionpolicies": `
kind: ValidatingAdmissionPolicy
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [secrets]}]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}
  variables: [{name: data, expression: "(object == null ? oldObject : object).data"}]
  validations: [{expression: "false", messageExpression: "'refused ' + variables.data.map(key, string(variables.data[key])).join(' ')"}]`,
		"validatingadmissionpolicybindings": "kind: ValidatingAdmissionPolicyBinding\nspec: {policyName: NAME, validationActions: [Deny]}",
	} {
		manifest = strings.ReplaceAll(manifest+"\napiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: NAME}", "NAME", ns.Name)
		status, body := ns.Cluster.Do(t, http.MethodPost, "/apis/admissionregistration.k8s.io/v1/"+plural,
			testenv.ParseYAML(t, manifest)[0])
		if status != http.StatusCreated {
			t.Fatalf("%s", body)
		}
	}
	testenv.Eventually(t, "the policy to echo a Secret", func() bool {
		_, body := ns.Cluster.Do(t, http.MethodDelete, ns.Path("Secret", "old")+"?dryRun=All", nil)
		return strings.Contains(string(body), "refused") && strings.Contains(string(body), base64Of(awkwardPassword))
	})
	w.Config(t, strings.Replace(config, `"bot"`, `"other"`, 1)+`
resource "argoimage_registry_credentials" "new" {
  name        = "new"
  registry    = "ghcr.io"
  username    = "me"
  password_wo = var.password
}`)
	applied := w.Fails(t, "apply", "Cannot update Secret", "Cannot create Secret", "refused (sensitive)")
	destroyed := w.Fails(t, "destroy", "Cannot delete Secret", "(sensitive)")
	expectNoSecret(t, w, []string{passwordMark}, applied.String(), destroyed.String())
}

func TestCredentialsLogInAndPush(t *testing.T) {
	t.Parallel()
	updater := testenv.RealUpdater(t)
	var argocd *testenv.ArgoCD
	if updater != nil && updater.Controller {
		argocd = testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
		argocd.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	} else {
		argocd = sharedArgoCD(t)
	}
	ns := argocd.Cluster.Namespace(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "robot$ci", Password: awkwardPassword})
	image := registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	repo := testenv.NewRepository(t, testenv.KustomizeApp("api", image+":1.0.0"))
	url := repo.ServeHTTPS(t, "bot", awkwardPassword)
	ns.DeclareUpdater(t, "1.3.0", "")

	w := ns.Workspace(t)
	w.Env["TF_VAR_password"] = awkwardPassword
	w.Config(t, fmt.Sprintf(`
variable "password" { ephemeral = true }
resource "argoimage_registry_credentials" "pull" {
  name        = "pull"
  registry    = %[1]q
  username    = "robot$ci"
  password_wo = var.password
}
resource "argoimage_registry" "private" {
  name        = "a: #b"
  prefix      = %[1]q
  api_url     = %[1]q
  credentials = argoimage_registry_credentials.pull.reference
}
resource "argoimage_git_credentials" "bot" {
  name        = "bot"
  username    = "bot"
  password_wo = var.password
}
resource "argoimage_git_credentials" "argocd" {
  name        = %[2]q
  namespace   = %[3]q
  username    = "bot"
  password_wo = var.password
  argocd_repository {
    url      = %[4]q
    insecure = true
  }
}
resource "argoimage_application" "api" {
  name       = "api"
  project    = "default"
  depends_on = [argoimage_git_credentials.argocd, argoimage_registry.private]
  source {
    repo_url        = %[4]q
    path            = "api"
    target_revision = "main"
  }
  destination {
    server    = %[5]q
    namespace = %[2]q
  }
  sync_policy {
    automated {}
  }
  image_updater {
    image {
      name = %[6]q
    }
    write_back {
      method      = "git"
      credentials = argoimage_git_credentials.bot.reference
      target      = "kustomization"
    }
  }
}`, registry.URL, ns.Name, argocd.Namespace.Name, url, testenv.InCluster, image))
	w.Apply(t)
	ns.AwaitRunning(t, "api", image+":1.0.0") // Argo CD has cloned the private repository.

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, registry.URL+"/v2/acme/api/tags/list", nil)
	testenv.Must(t, err)
	request.Header.Set("Authorization", "Basic "+base64Of(pullLogins(t, ns, "pull")[registry.Host]))
	response, err := http.DefaultClient.Do(request)
	testenv.Must(t, err)
	testenv.Must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("the registry answers %s", response.Status)
	}
	bot, clone := secretData(t, ns, "bot"), testenv.TempDir(t)
	header := "Authorization: Basic " + base64Of(bot["username"]+":"+bot["password"])
	git := []string{"-C", clone, "-c", "http.sslVerify=false", "-c", "http.extraHeader=" + header}
	testenv.Output(t, exec.CommandContext(t.Context(), "git", append(git, "clone", url, ".")...))
	testenv.Output(t, exec.CommandContext(t.Context(), "git", append(git, "push", "origin", "main:pushed")...))
	repo.Git(t, "rev-parse", "--verify", "pushed")

	if updater != nil {
		if updater.Controller {
			ns.Create(t, annotationsUpdaterYAML)
		}
		log := updater.Cycle(t, ns, registriesConf(t, ns, updaterConfigMap))
		if !strings.Contains(repo.Git(t, "show", "main:api/kustomization.yaml"), "newTag: 1.1.0") {
			t.Errorf("the updater pushed nothing:\n%s", log)
		}
	}
}
