package acceptance

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const updaterConfigMap = "argocd-image-updater-config"

func registriesConf(t *testing.T, ns testenv.Namespace, configMap string) string {
	t.Helper()
	return ns.Get(t, "ConfigMap", configMap).Child("data").GetString("registries.conf")
}

func setRegistriesConf(t *testing.T, ns testenv.Namespace, text string) {
	t.Helper()
	ns.Update(t, "ConfigMap", updaterConfigMap, func(o object.Object) { o.Ensure("data").SetString("registries.conf", text) })
}

func registriesSample(t *testing.T, name string) string {
	t.Helper()
	return testenv.ReadFile(t, filepath.Join("..", "..", "internal", "model", "registriesconf", "testdata", name+".conf"))
}

func restartedAt(t *testing.T, ns testenv.Namespace) string {
	t.Helper()
	template := ns.Get(t, "Deployment", "argocd-image-updater").Child("spec", "template")
	return template.Child("metadata", "annotations").GetString("kubectl.kubernetes.io/restartedAt")
}

func TestTwentyRegistriesInParallel(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	ns.Delete(t, "ConfigMap", updaterConfigMap)
	w := ns.Workspace(t)
	w.Config(t, `
variable "limit" { default = 1 }
variable "restart" { default = true }
resource "argoimage_registry" "many" {
  count              = 20
  name               = "a: #${count.index}"
  prefix             = "HTTPS://R${count.index}.example.com/"
  api_url            = "r${count.index}.example.com/v2/"
  credentials        = "ext:/scripts/login.sh"
  credentials_expire = "600m"
  insecure           = false
  limit              = var.limit
  restart_updater    = var.restart
}`)
	expectEntries := func(limit int) {
		t.Helper()
		text := registriesConf(t, ns, updaterConfigMap)
		for i := range 20 {
			want := fmt.Sprintf("- name: 'a: #%d'\n  prefix: r%[1]d.example.com\n  api_url: https://r%[1]d.example.com\n"+
				"  credentials: ext:/scripts/login.sh\n  credsexpire: 10h\n  limit: %d\n", i, limit)
			if strings.Count(text, want) != 1 {
				t.Fatalf("want\n%sin\n%s", want, text)
			}
		}
	}
	if applied := w.Apply(t, "-parallelism=20"); len(applied.Diagnostics) > 0 {
		t.Error(applied)
	}
	expectEntries(1)
	first := restartedAt(t, ns)
	w.NoChanges(t)

	w.Apply(t, "-var=limit=2", "-var=restart=false")
	expectEntries(2)
	w.Apply(t, "-var=limit=2")
	if first == "" || restartedAt(t, ns) != first {
		t.Errorf("restarted at %q and %q, want once", first, restartedAt(t, ns))
	}

	setRegistriesConf(t, ns, strings.NewReplacer("prefix: r3.example.com", "prefix: theirs.example.com", "https://r4.", "https://moved.").
		Replace(registriesConf(t, ns, updaterConfigMap)))
	repairs := map[string]string{"argoimage_registry.many[3]": "create", "argoimage_registry.many[4]": "update"}
	expectEqual(t, "drift", repairs, w.Apply(t, "-var=limit=2").Changes)
	expectEntries(2)
	w.Destroy(t, "-parallelism=20")
	text := registriesConf(t, ns, updaterConfigMap)
	if strings.Count(text, "- name") != 1 || !strings.Contains(text, "theirs") || restartedAt(t, ns) == first {
		t.Errorf("restarted at %s, and left\n%s", restartedAt(t, ns), text)
	}
}

func TestARegistryLeavesTheRestOfTheFile(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	working := map[string]string{"anchors": "registries:\n- &a {name: a, prefix: a.io, api_url: 'https://a.io'}\n- <<: *a # Same API.\n  prefix: b.io\n"}
	for _, name := range []string{"01-single-private", "02-several-with-comments", "03-script-with-expiry", "04-default-mirror"} {
		working[name] = registriesSample(t, name)
	}
	broken := map[string]string{"broken": registriesSample(t, "05-unknown-key")}
	for _, files := range []map[string]string{working, broken} {
		for name, text := range maps.Clone(files) {
			files[name+"-crlf"], files[name+"-bom"] = strings.ReplaceAll(text, "\n", "\r\n"), "\ufeff"+text
		}
	}
	working["empty"] = ""
	w := ns.Workspace(t)
	declare := func(files map[string]string) {
		for name, text := range files {
			configMap := object.New("v1", "ConfigMap", object.Ref{Name: name})
			configMap.SetStringMap("data", map[string]string{"registries.conf": text, "log.level": "debug"})
			ns.CreateObject(t, configMap)
		}
		w.Config(t, fmt.Sprintf(`
resource "argoimage_registry" "new" {
  for_each        = toset(split(" ", %q))
  config_map      = each.key
  name            = "New"
  prefix          = "new.example.com"
  api_url         = "https://new.example.com"
  restart_updater = false
}`, strings.Join(slices.Collect(maps.Keys(files)), " ")))
	}
	expectFiles := func(files map[string]string) {
		t.Helper()
		for name, text := range files {
			expectEqual(t, name, map[string]string{"registries.conf": text, "log.level": "debug"},
				ns.Get(t, "ConfigMap", name).GetStringMap("data"))
		}
	}

	declare(working)
	w.Apply(t)
	for name, text := range working {
		added, kept := strings.CutPrefix(registriesConf(t, ns, name), text)
		if !kept || !strings.Contains(added, "prefix: new.example.com") {
			t.Errorf("%s became\n%s", name, registriesConf(t, ns, name))
		}
	}
	w.NoChanges(t)
	w.Destroy(t)
	working["empty"] = "registries:\n"
	expectFiles(working)

	declare(broken)
	errors := slices.DeleteFunc(w.Try(t, "apply").Diagnostics, func(d testenv.Diagnostic) bool {
		return d.Severity != "error" || !strings.Contains(d.Detail, `line 10: "credsExpire" is not a key. Did you mean "credsexpire"?`)
	})
	if len(errors) != len(broken) {
		t.Errorf("want a refusal of each broken file, got %v", errors)
	}
	expectFiles(broken)
}

func TestRegistryImport(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", registriesSample(t, "02-several-with-comments"))
	ns.Create(t, fmt.Sprintf("kind: ConfigMap\nmetadata: {name: other}\ndata: {registries.conf: %q}",
		registriesSample(t, "03-script-with-expiry")+"- {name: 'a: #b', api_url: 'https://a.io', tagsortmode: None}\n"))
	other := "@" + ns.Name + "/other"
	w := ns.Workspace(t)
	w.Config(t, `
resource "argoimage_registry" "usual" {
  name    = "x"
  prefix  = "ghcr.io"
  api_url = "ghcr.io"
}
resource "argoimage_registry" "other" {
  name       = "a: #b"
  api_url    = "a.io"
  config_map = "other"
}`)
	w.Fails(t, "apply", `id = "ghcr.io"`, `id = "a: #b`+other+`"`)

	w.Config(t, `
import {
  to = argoimage_registry.by_hand
  id = "eu.cloud-registry.example.com`+other+`"
}
resource "argoimage_registry" "by_hand" {
  name               = "cloud-eu"
  prefix             = "eu.cloud-registry.example.com"
  api_url            = "https://eu.cloud-registry.example.com/"
  credentials        = "ext:/scripts/login-eu.sh"
  credentials_expire = "660m"
}
`+importsByAddress(map[string]string{
		"argoimage_registry.hub": "docker.io", "argoimage_registry.ghcr": "https://GHCR.io/",
		"argoimage_registry.port": "registry.example.com:5050",
		"argoimage_registry.path": "cloud-registry.example.com/payments", "argoimage_registry.us": "us.cloud-registry.example.com" + other,
		"argoimage_registry.bare": "a: #b" + other,
	}))
	applyGeneratedImports(t, w)

	want := strings.Replace(registriesConf(t, ns, "other"), "11h #", "6h #", 1)
	w.Config(t, strings.Replace(w.Read(t, "main.tf"), "660m", "6h", 1))
	w.Apply(t).Expect(t, "docker-hub-entry-incomplete", "registry-prefix-mismatch")
	if got := registriesConf(t, ns, "other"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRegistryMindsTheInstallation(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.2.2", "")
	ns.Update(t, "ConfigMap", updaterConfigMap, func(o object.Object) {
		o.Ensure("metadata", "annotations").SetString("meta.helm.sh/release-name", "updater")
	})
	w := ns.Workspace(t)
	w.Write(t, "ca.pem", strings.ReplaceAll(ns.Cluster.Certificate.PEM, "\n", "\r\n"))
	w.Config(t, `
resource "argoimage_registry" "harbor" {
  name    = "Harbor"
  prefix  = "harbor.example.com"
  api_url = "https://harbor.example.com"
  ca_data = file("ca.pem")
}`)
	w.Fails(t, "apply", `the Helm release "updater"`, "provider::argoimage::registries_conf",
		"ca_data needs updater 1.3.0, and this is 1.2.2")

	w.User = ns.LimitedUser(t, `[{apiGroups: [""], resources: [configmaps], verbs: [get, update]}]`)
	w.Provider(t, "updater_version = \"1.3.0\"\nignore_checks = [\"registries-conf-reverted\"]")
	applied := w.Apply(t)
	applied.Expect(t, "registries-conf-not-loaded", "rollout restart")
	applied.Refute(t, "Helm")
	entries := testenv.ParseYAML(t, registriesConf(t, ns, updaterConfigMap))[0].Children("registries")
	if entries[0].GetString("ca_data") != ns.Cluster.Certificate.PEM {
		t.Errorf("wrote %v", entries)
	}
	w.NoChanges(t)

	setRegistriesConf(t, ns, "registries: [")
	w.NoChanges(t).Expect(t, "registries-conf-invalid", "is not YAML")
}

func TestRegistriesConfFunction(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorkspace(t)
	w.Config(t, `
locals {
  text = provider::argoimage::registries_conf([
    { name = "a: #b", prefix = "HTTPS://GHCR.io/", api_url = "ghcr.io", limit = "5", credentials = null },
    { name = "yes", api_url = "http://r:5000", default = true, default_namespace = "library", credentials = "env:A", credentials_expire = "90m" },
  ])
}
output "text" { value = local.text }
output "name" { value = yamldecode(local.text).registries[1].name }
output "none" { value = provider::argoimage::registries_conf([]) }`)
	w.Apply(t)
	for name, want := range map[string]string{"name": "yes", "none": "registries: []\n", "text": `registries:
- name: 'a: #b'
  prefix: ghcr.io
  api_url: https://ghcr.io
  limit: 5
- name: "yes"
  api_url: http://r:5000
  credentials: env:A
  credsexpire: 1h30m
  default: true
  defaultns: library
`} {
		var got string
		w.Output(t, name, &got)
		if got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}

	var config strings.Builder
	var causes []string
	for cause, argument := range map[string]string{
		`registries[0] has the unknown key "credsexpire"`: `[{ name = "a", api_url = "a", credsexpire = "1h" }]`,
		`needs the key "api_url"`:                         `[{ name = "a" }]`,
		`a day is "24h"`:                                  `[{ name = "a", api_url = "a", credentials_expire = "1d" }]`,
		"incomplete or malformed":                         `[{ name = "a", api_url = "a", credentials = "secret:argocd/a" }]`,
		"would use only the last":                         `[{ name = "a", api_url = "a", prefix = "a" }, { name = "b", api_url = "a", prefix = "A/" }]`,
		`"b" needs a prefix`:                              `[{ name = "a", api_url = "a" }, { name = "b", api_url = "a" }]`,
		"must be a list of objects":                       `{ name = "a", api_url = "a" }`,
	} {
		causes = append(causes, cause)
		fmt.Fprintf(&config, "output \"o%d\" { value = provider::argoimage::registries_conf(%s) }\n", len(causes), argument)
	}
	w.Config(t, config.String())
	w.Fails(t, "plan", causes...)
}
