package acceptance

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func rulesOf(t *testing.T, files ...string) []object.Object {
	t.Helper()
	var rules []object.Object
	for _, file := range files {
		rules = append(rules, testenv.ParseYAML(t, testenv.Example(t, "permissions/"+file))[0].Children("rules")...)
	}
	return rules
}

// userWithRoles returns a user who has only these Roles of the guide on permissions, in the namespace.
func userWithRoles(t *testing.T, ns testenv.Namespace, files ...string) testenv.User {
	t.Helper()
	return ns.LimitedUser(t, rulesText(t, files...))
}

func rulesText(t *testing.T, files ...string) string {
	t.Helper()
	rules, err := json.Marshal(rulesOf(t, files...))
	testenv.Must(t, err)
	return string(rules)
}

func TestEachRoleSufficesAndHasNothingToSpare(t *testing.T) {
	t.Parallel()
	for role, config := range map[string]string{
		"role-applications.yaml": minimal("api", "", `labels = { revision = var.revision }`),
		"role-credentials.yaml": `resource "argoimage_git_credentials" "git" {
  name     = "git"
  username = var.revision
  password = "hunter2"
}`,
		"role-registries.yaml": `resource "argoimage_registry" "own" {
  name    = "own"
  prefix  = "registry.invalid"
  api_url = "https://registry.invalid"
  limit   = var.revision
}`,
		"role-updaters.yaml": `resource "argoimage_updater" "all" {
  name = "all"
  application_ref {
    name_pattern    = "${var.revision}*"
    use_annotations = true
  }
}`,
	} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			ns := sharedUpdaterCluster(t).Namespace(t)
			ns.DeclareUpdater(t, "1.3.0", "")
			w := ns.Workspace(t)
			w.User = userWithRoles(t, ns, role)
			w.Provider(t, "checks = \"error\"\ncheck_registries = \"never\"")
			w.Config(t, "variable \"revision\" {}\n"+config)
			w.Apply(t, "-var=revision=1")
			w.Apply(t, "-var=revision=2").Expect(t, "0 added, 1 changed")
			w.Destroy(t, "-var=revision=2").Expect(t, "1 destroyed")
			expectEveryRuleUsed(t, w.User, role)
		})
	}
}

func TestRoleForChecksLeavesNothingUnchecked(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "registries: [{name: own, prefix: registry.invalid, api_url: https://registry.invalid}]")
	w := ns.Workspace(t)
	w.Config(t, minimal("api", "helm {}", fmt.Sprintf(`image_updater {
  pull_secret = "pullsecret:%s/missing"
  image { name = %q }
  write_back { method = "git" }
}`, ns.Name, serviceImage)))
	use := func(roles ...string) {
		w.User = userWithRoles(t, ns, roles...)
		w.Provider(t, `check_registries = "never"`)
	}
	use("role-applications.yaml")
	w.Apply(t).Expect(t, "not-checked: the cluster")
	use("role-applications.yaml", "role-checks.yaml")
	checked := w.NoChanges(t)
	checked.Expect(t, "secret-unreadable", "git-credentials-missing")
	checked.Refute(t, "not-checked")
}

func expectEveryRuleUsed(t *testing.T, user testenv.User, role string) {
	t.Helper()
	var used []string
	for _, request := range user.Requests(t) {
		used = append(used, fmt.Sprint(request.Verb, " ", request.Resource))
	}
	for _, rule := range rulesOf(t, role) {
		for _, verb := range rule.GetStrings("verbs") {
			for _, resource := range rule.GetStrings("resources") {
				if !slices.Contains(used, verb+" "+resource) {
					t.Errorf("%s allows %s %s, which was not used", role, verb, resource)
				}
			}
		}
	}
}
