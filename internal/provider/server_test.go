package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var sharedCluster = testenv.Shared(func(t testenv.T) *testenv.Cluster {
	cluster := testenv.StartCluster(t, testenv.ArgoCD35)
	cluster.InstallCRD(t, testenv.ArgoCDCRD(t, testenv.ArgoCD35, "applicationset"))
	cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	return cluster
})

func TestMain(m *testing.M) {
	defer testenv.StopShared()
	m.Run()
}

func frameworkServer() tfprotov6.ProviderServer {
	return providerserver.NewProtocol6(&argoimage{version: "test"})()
}

// The harness fails a step whose apply leaves a plan, or whose import differs from what was created.
func TestApplicationWithAndWithoutTheShortcut(t *testing.T) {
	useOpenTofu(t)
	for name, server := range map[string]func() tfprotov6.ProviderServer{
		"framework": frameworkServer,
		"shortcut":  func() tfprotov6.ProviderServer { return NewServer("test") },
	} {
		t.Run(name, func(t *testing.T) {
			const address = "argoimage_application.app"
			ns := sharedCluster(t).Namespace(t)
			config := func(name string) string {
				return providerBlock(ns) + fmt.Sprintf(`
resource "argoimage_application" "app" {
  name = %q
  source {
    repo_url = "https://git.invalid/deploy.git"
  }
  destination {}
  image_updater {
    image {
      name = "registry.invalid/app"
    }
  }
}`, name)
			}
			plans := func(action plancheck.ResourceActionType) resource.ConfigPlanChecks {
				return resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(address, action)}}
			}
			resource.UnitTest(t, resource.TestCase{
				ProtoV6ProviderFactories: factories(server),
				Steps: []resource.TestStep{
					{Config: config("one"), Check: resource.TestCheckResourceAttr(address, "id", ns.Name+"/one")},
					{
						PreConfig: func() {
							ns.StandIn(t, "one", testenv.Update{Image: "registry.invalid/app", Tag: "v2", Tool: testenv.Kustomize})
						},
						Config: config("one"), ConfigPlanChecks: plans(plancheck.ResourceActionNoop),
						Check: resource.TestCheckResourceAttr(address, "updater_overrides.0.value", "registry.invalid/app:v2"),
					},
					{ResourceName: address, ImportState: true, ImportStateVerify: true},
					{Config: config("two"), ConfigPlanChecks: plans(plancheck.ResourceActionUpdate)},
				},
			})
		})
	}
}

func TestShortcutOpensStatesAsTheFrameworkDoes(t *testing.T) {
	const whole = `{"id": "argocd/app", "name": "app", "source": [], "source_hydrator": [], "destination": [{"name": "c"}], ` +
		`"sync_policy": [], "ignore_difference": [], "info": [], "image_updater": [], "timeouts": []}`
	schemas, err := frameworkServer().GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	testenv.Must(t, err)
	open := func(server tfprotov6.ProviderServer, state string) tftypes.Value {
		resp, err := server.UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
			TypeName: "argoimage_application", RawState: &tfprotov6.RawState{JSON: []byte(state)},
		})
		testenv.Must(t, err)
		value, err := resp.UpgradedState.Unmarshal(schemas.ResourceSchemas["argoimage_application"].ValueType())
		testenv.Must(t, err)
		return value
	}
	for name, state := range map[string]string{
		"a whole state":                whole,
		"from before a block":          strings.Replace(whole, `"info": [], `, "", 1),
		"from before a nested block":   strings.Replace(whole, `"sync_policy": []`, `"sync_policy": [{"automated": []}]`, 1),
		"from a later, larger version": strings.Replace(whole, `"info"`, `"later": 1, "info"`, 1),
	} {
		if diff := cmp.Diff(open(frameworkServer(), state), open(NewServer("test"), state)); diff != "" {
			t.Errorf("%s (-framework +shortcut):\n%s", name, diff)
		}
	}
}
