package acceptance

import (
	"fmt"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestRotatingALoginSaysWhetherItWorks(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "bot", Password: "right-password"})
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", fmt.Sprintf("registries:\n- {name: test, prefix: %q, api_url: %q, credentials: 'pullsecret:%s/cached'}\n",
		registry.Host, registry.URL, ns.Name))
	w := ns.Workspace(t)
	apply := func(cached, own, label string) testenv.Result {
		w.Config(t, fmt.Sprintf(`
resource "argoimage_registry_credentials" "login" {
  for_each = { cached = %q, own = %q }
  name     = each.key
  labels   = { edit = %q }
  registry = %q
  username = "bot"
  password = each.value
}`, cached, own, label, registry.Host))
		return w.Apply(t)
	}
	expectFindings(t, apply("old-password", "old-password", "one"))
	// An update that leaves the login as it is checks nothing.
	expectFindings(t, apply("old-password", "old-password", "two"))

	rotated := apply("right-password", "wrong-password", "two")
	expectFindings(t, rotated, "warning registry-credentials-stale", "warning registry-unreachable")
	rotated.Expect(t, "will not pick up the new login in the Secret "+ns.Name+"/cached", "the Secret "+ns.Name+"/own does not work")
	rotated.Refute(t, "wrong-password", "right-password")

	expectFindings(t, apply("right-password", "right-password", "two"))
}
