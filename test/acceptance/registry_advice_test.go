package acceptance

import (
	"fmt"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestAdviceOnAnUnreachableRegistryWorks(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	plain := testenv.StartRegistry(t, testenv.RegistryOptions{})
	untrusted := testenv.StartRegistry(t, testenv.RegistryOptions{Certificate: &ns.Cluster.Certificate})
	private := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "robot", Password: "right"})
	for _, registry := range []*testenv.Registry{plain, untrusted, private} {
		registry.Push(t, "acme/api", "1.0.0")
	}
	ns.DeclareUpdater(t, "0.18.0", private.RegistriesConf())
	ns.Create(t, `{kind: Secret, metadata: {name: login}, stringData: {login: "robot:right"}}`)
	w := ns.Workspace(t)
	w.Provider(t, "check_registries = \"always\"\ncheck_git = \"never\"")
	apply := func(alias, pullSecret, registries string) testenv.Result {
		w.Config(t, fmt.Sprintf(`
resource "argoimage_application" "app" {
  for_each = { plain = %q, untrusted = %q, private = %q }
  name     = each.key
  source {
    repo_url = "http://${each.value}/deploy.git"
    path     = "api"
  }
  destination { server = "https://kubernetes.default.svc" }
  image_updater {
    image {
      alias       = %s
      name        = "${each.value}/acme/api"
      constraint  = "~1"
      pull_secret = each.key == "private" ? %s : null
    }
  }
}`, plain.Host, untrusted.Host, private.Host, alias, pullSecret)+registries)
		return w.Apply(t)
	}
	apply("null", "null", "").Expect(t, "registry-unreachable",
		`api_url = "http://`+plain.Host+`"`, "insecure = true", "set pull_secret", "needs an alias")

	apply(`"api"`, `"secret:`+ns.Name+`/login#login"`, fmt.Sprintf(`
resource "argoimage_registry" "plain" {
  name    = "plain"
  prefix  = %[1]q
  api_url = "http://%[1]s"
}
resource "argoimage_registry" "untrusted" {
  name     = "untrusted"
  prefix   = %[2]q
  api_url  = %[2]q
  insecure = true
}`, plain.Host, untrusted.Host))
	expectFindings(t, w.Try(t, "plan"))
}
