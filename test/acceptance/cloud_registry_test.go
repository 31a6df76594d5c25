package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var cloudHosts = []string{"123456789012.dkr.ecr.eu-west-1.amazonaws.com", "europe-west1-docker.pkg.dev", "acme.azurecr.io"}

// startCloudRegistry starts a registry that holds acme/api:1.0.0 and 1.1.0, and takes the logins of all three clouds.
func startCloudRegistry(t *testing.T) *testenv.Registry {
	registry := testenv.StartTokenRegistry(t, testenv.CloudLogins)
	registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	return registry
}

func TestStandInLoginsCheckARegistryThatNeedsAScript(t *testing.T) {
	t.Parallel()
	token, registry := testenv.CloudLogins["AWS"], startCloudRegistry(t)
	// The other registry would take the same login, and its prefix is the first one's host.
	other := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "AWS", Password: token})
	other.Push(t, "acme/api", "1.0.0")
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", fmt.Sprintf(`registries:
- {name: cloud, prefix: cloud.example.com, api_url: %[1]q, credentials: "ext:/scripts/login.sh"}
- {name: no login, prefix: bare.example.com, api_url: %[1]q}
- {name: diverted, prefix: %[2]q, api_url: %[3]q, credentials: "ext:/scripts/login.sh"}`, registry.URL, registry.Host, other.URL))
	confine(t, ns, "--application-namespace="+ns.Name)

	w := ns.Workspace(t)
	helperRuns := filepath.Join(w.Home, "helper-runs")
	testenv.WriteProgram(t, w.Home, "docker-credential-cloud",
		fmt.Sprintf("#!/bin/sh\ncat >>%s\necho '{\"Username\":\"AWS\",\"Secret\":%q}'\n", helperRuns, token))
	testenv.WriteFile(t, w.Home, ".docker/config.json", fmt.Sprintf(`{"credHelpers":{%q:"cloud"}}`, registry.Host))
	w.Env["PATH"] = w.Home + ":" + os.Getenv("PATH")
	w.Env["TF_LOG"], w.Env["TF_LOG_PATH"] = "trace", filepath.Join(w.Dir, "log")
	w.Write(t, "token.tf", "variable \"token\" {\n  ephemeral = true\n  default = \"\"\n}")
	loginBlock := fmt.Sprintf("registry_login {\nregistry = %q\nusername = \"AWS\"\npassword = var.token\n}", registry.URL+"/")
	checked := tracking("checked", "cloud.example.com/acme/api", "~7")
	const imageData = `data "argoimage_image" "it" { name = "cloud.example.com/acme/api" }`

	// A stand-in that is refused blames no setting, and a helper is not tried in its place.
	w.Provider(t, loginBlock)
	w.Config(t, checked)
	w.Env["TF_VAR_token"] = "expired-token"
	refused := w.Plan(t)
	refused.Expect(t, "not-checked: registry "+registry.Host, "used its registry_login instead")
	refused.Refute(t, "registry-unreachable", "expired-token")

	w.Env["TF_VAR_token"] = token + "\n"
	w.Config(t, checked+imageData+"\n"+tracking("bare", "bare.example.com/acme/api", "~1")+
		tracking("diverted", registry.Host+"/acme/api", "~7"))
	plan := w.Plan(t)
	plan.Expect(t, "no-eligible-tag: "+ns.Name+"/checked", "not-checked: registry "+other.Host, "without a login")
	plan.Refute(t, "no-eligible-tag: "+ns.Name+"/diverted")
	if _, err := os.Stat(helperRuns); err == nil {
		t.Error("a credential helper ran without use_docker_config")
	}
	everything := plan.Stdout + w.Must(t, "show", "-json", plan.File).Stdout + w.Apply(t, plan.File).Stdout

	w.Provider(t, "use_docker_config = true\ncheck_registries = \"always\"")
	withHelper := w.NoChanges(t)
	withHelper.Expect(t, "no-eligible-tag: "+ns.Name+"/checked", "The Docker configuration has no login")
	if runs := testenv.ReadFile(t, helperRuns); runs != registry.Host {
		t.Errorf("want the helper to be asked once, for its own host, but it was asked for %q", runs)
	}

	if tag := w.State(t)["data.argoimage_image.it"].GetString("tag"); tag != "1.1.0" {
		t.Errorf("argoimage_image has the tag %q", tag)
	}
	log := w.Read(t, "log")
	everything += withHelper.Stdout + log + w.Read(t, testenv.StateFile)
	if strings.Contains(everything, token) || strings.Contains(everything, "expired-token") {
		t.Error("a token is in the output, the plan, the state or the log")
	}
	if !strings.Contains(log, "Request to a registry") || !strings.Contains(log, "the tags of "+registry.Host) {
		t.Error("the log lacks the requests or the cache hits")
	}
}

func TestAStandInServesWhereTheUpdatersLoginCannotBeRead(t *testing.T) {
	t.Parallel()
	certificate := testenv.NewCertificate(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "ci", Password: "hunter2", Certificate: &certificate})
	image := registry.Push(t, "acme/api", "1.0.0")
	login := fmt.Sprintf("registry_login {\nregistry = %q\nusername = \"ci\"\npassword = \"hunter2\"\n}\n", registry.Host)

	// With no cluster there is neither a registries.conf nor a Secret.
	w := testenv.NewWorkspace(t)
	w.Env["SSL_CERT_FILE"] = certificate.File
	config := fmt.Sprintf(`
data "argoimage_image" "it" {
  for_each    = { none = null, secret = "pullsecret:argocd/login" }
  name        = %q
  pull_secret = each.value
}
output "tags" { value = join(",", values(data.argoimage_image.it)[*].tag) }`, image)
	w.Config(t, "provider \"argoimage\" {\n"+login+"}"+config)
	w.Must(t, "plan").Expect(t, `"1.0.0,1.0.0"`)

	w.Config(t, "provider \"argoimage\" {\n"+login+login+"}"+config)
	w.Fails(t, "plan", "Repeated registry_login")
}

func TestCloudRegistryFeedsRegistriesConf(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorkspace(t)
	w.Config(t, fmt.Sprintf(`
locals { clouds = [for host in ["%s"] : provider::argoimage::cloud_registry(host)] }
output "conf" { value = provider::argoimage::registries_conf(local.clouds[*].entry) }
output "scripts" { value = { for cloud in local.clouds : cloud.script_name => cloud.script } }`, strings.Join(cloudHosts, `", "`)))
	w.Apply(t)
	var conf string
	var scripts map[string]string
	w.Output(t, "conf", &conf)
	w.Output(t, "scripts", &scripts)
	for name, script := range scripts {
		if !strings.Contains(conf, "credentials: ext:/scripts/"+name+"\n  credsexpire: ") || !strings.HasPrefix(script, "#!/bin/sh\n") {
			t.Errorf("%s is no script that this file names:\n%s", name, conf)
		}
	}
	if len(scripts) != len(cloudHosts) {
		t.Errorf("got %d scripts", len(scripts))
	}

	w.Config(t, `output "other" { value = provider::argoimage::cloud_registry("ghcr.io") }`)
	w.Fails(t, "plan", `"ghcr.io" is not a private registry of a known cloud`, "argoimage_registry_credentials")
}

func TestTheUpdaterLogsInWithEachCloudScript(t *testing.T) {
	t.Parallel()
	updater := testenv.NeedUpdater(t)
	ns, cloud := sharedUpdaterCluster(t).Namespace(t), testenv.StartCloud(t, nil)
	var conf registriesconf.Config
	for i, host := range cloudHosts {
		login, err := registriesconf.CloudLoginFor(host)
		testenv.Must(t, err)
		// Each needs its own registry: updater 0.18 mixes up the logins of entries that share an api_url.
		login.Entry.APIURL, login.Entry.Credentials = startCloudRegistry(t).URL, "ext:"+cloud.Install(t, login.Script)
		conf = append(conf, login.Entry)

		name := fmt.Sprint("cloud-", i)
		ns.Create(t, fmt.Sprintf(`
kind: Application
metadata: {name: %s, annotations: {argocd-image-updater.argoproj.io/image-list: "app=%s/acme/api:~1"}}
spec: {project: default, source: {repoURL: "https://git.invalid/a", path: api}, destination: {}}`, name, host))
		ns.Update(t, "Application", name, func(app object.Object) {
			syncedTo(app, host+"/acme/api:1.0.0")
			app.Child("status").SetString("sourceType", "Helm")
		})
	}
	if updater.Controller {
		ns.Create(t, annotationsUpdaterYAML)
	}
	log := updater.Cycle(t, ns, conf.Render())
	for i, host := range cloudHosts {
		if tag := testenv.HelmParameter(ns.Get(t, "Application", fmt.Sprint("cloud-", i)), "image.tag"); tag != "1.1.0" {
			t.Errorf("%s: the updater wrote the tag %q:\n%s", host, tag, log)
		}
	}
}
