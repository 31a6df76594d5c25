package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestRemovingALoginKeepsTheOthersOfItsSecret(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	ns.Create(t, fmt.Sprintf(`{kind: Secret, metadata: {name: pull}, type: kubernetes.io/dockerconfigjson,
  stringData: {.dockerconfigjson: '{"auths": {"a.test": {"auth": %[1]q}, "b.test": {"auth": %[1]q}, "c.test": {"auth": %[1]q}}}'}}`,
		base64Of("me:password")))
	w := ns.Workspace(t)
	manage := func(names ...string) {
		var config strings.Builder
		for _, name := range names {
			fmt.Fprintf(&config, `
import {
  to = argoimage_registry_credentials.%[1]s
  id = "pull"
}
resource "argoimage_registry_credentials" %[1]q {
  name     = "pull"
  registry = "%[1]s.test"
  username = "me"
  password = "password"
}`, name)
		}
		w.Config(t, config.String())
	}
	manage("a", "b", "c")
	w.Apply(t)
	manage("a", "c")
	w.Apply(t, "-replace=argoimage_registry_credentials.c")
	expectEqual(t, "the logins", map[string]string{"a.test": "me:password", "c.test": "me:password"}, pullLogins(t, ns, "pull"))
	w.Destroy(t)
	if ns.Find(t, "Secret", "pull") != nil {
		t.Error("the Secret outlived its last login")
	}
}

func TestTheDefaultRegistryMovesInEitherOrder(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	w := ns.Workspace(t)
	w.Config(t, `
variable "default" {}
resource "argoimage_registry" "first" {
  name    = "first"
  prefix  = "first.test"
  api_url = "https://first.test"
  default = var.default == "first"
}
resource "argoimage_registry" "parallel" {
  name    = "parallel"
  prefix  = "parallel.test"
  api_url = "https://parallel.test"
  default = var.default == "parallel"
}
resource "argoimage_registry" "last" {
  name       = "last"
  prefix     = "last.test"
  api_url    = "https://last.test"
  default    = var.default == "last"
  depends_on = [argoimage_registry.first]
}`)
	expectDefault := func(name string) {
		t.Helper()
		var defaults []string
		for _, entry := range testenv.ParseYAML(t, registriesConf(t, ns, updaterConfigMap))[0].Children("registries") {
			if entry["default"] == true {
				defaults = append(defaults, entry.GetString("name"))
			}
		}
		if got := strings.Join(defaults, " "); got != name {
			t.Errorf("the default is %q, want %q", got, name)
		}
	}
	for _, name := range []string{"last", "first", "parallel", "first"} {
		w.Apply(t, "-var=default="+name).Refute(t, "registries-conf-invalid")
		expectDefault(name)
	}

	t.Log("to an entry that is created before the old default lets go")
	w.Config(t, `
resource "argoimage_registry" "new" {
  name    = "new"
  prefix  = "new.test"
  api_url = "https://new.test"
  default = true
}
resource "argoimage_registry" "first" {
  name       = "first"
  prefix     = "first.test"
  api_url    = "https://first.test"
  depends_on = [argoimage_registry.new]
}`)
	moved := w.Apply(t)
	moved.Expect(t, "new.test is not the default yet")
	moved.Refute(t, "registries-conf-invalid")
	expectDefault("new")
	w.NoChanges(t)
}

func TestAnObjectThatIsStuckInDeletionIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	const config = `
resource "argoimage_git_credentials" "bot" {
  name     = "bot"
  username = "bot"
  password = "password"
}
resource "argoimage_application" "api" {
  name = "api"
  source {
    repo_url = "https://git.example.com/deploy.git"
    path     = "api"
  }
  destination {
    server = "https://kubernetes.default.svc"
  }
}`
	owner, newcomer := ns.Workspace(t), ns.Workspace(t)
	owner.Config(t, config)
	newcomer.Config(t, config)
	owner.Apply(t)
	for kind, name := range map[string]string{"Secret": "bot", "Application": "api"} {
		ns.Update(t, kind, name, func(o object.Object) { o.Child("metadata").SetStrings("finalizers", []string{"example.com/hold"}) })
		ns.Delete(t, kind, name)
	}
	owner.NoChanges(t).Expect(t, "Secret "+ns.Name+"/bot is being deleted", "Application "+ns.Name+"/api is being deleted")
	newcomer.Fails(t, "apply", "An earlier Secret of that name is being deleted", "An earlier Application", "example.com/hold").
		Refute(t, "import")
}
