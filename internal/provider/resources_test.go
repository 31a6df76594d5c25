package provider

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// useOpenTofu has terraform-plugin-testing run the pinned OpenTofu.
func useOpenTofu(t *testing.T) {
	t.Setenv("TF_ACC_TERRAFORM_PATH", testenv.OpenTofu.Path(t))
	t.Setenv("TF_ACC_PROVIDER_HOST", "registry.opentofu.org")
	t.Setenv("TF_ACC_PROVIDER_NAMESPACE", "hashicorp")
}

func factories(server func() tfprotov6.ProviderServer) map[string]func() (tfprotov6.ProviderServer, error) {
	return map[string]func() (tfprotov6.ProviderServer, error){
		"argoimage": func() (tfprotov6.ProviderServer, error) { return server(), nil }, //nolint:unparam // The harness fixes the signature.
	}
}

func providerBlock(ns testenv.Namespace) string {
	return fmt.Sprintf(`
provider "argoimage" {
  namespace = %q
  checks    = "off"
  kubernetes {
    config_path = %q
  }
}`, ns.Name, ns.Cluster.Admin.Kubeconfig)
}

// The harness fails a step whose apply leaves a plan, or whose import differs from what was applied.
func TestEachResourceIsCreatedUpdatedAndImported(t *testing.T) {
	useOpenTofu(t)
	for typeName, tc := range map[string]struct {
		// body has a %q for the value of attribute, which is first created and then updated.
		body, attribute, created, updated string
		// notImported lists the attributes that an import does not read.
		notImported []string
	}{
		"argoimage_application": {
			attribute: "image_updater.0.image.0.constraint", created: "~1.4", updated: "~2", body: `
  name = "api"
  source {
    repo_url = "https://git.invalid/deploy.git"
  }
  destination {
    name = "in-cluster"
  }
  image_updater {
    image {
      alias      = "app"
      name       = "registry.invalid/api"
      constraint = %q
    }
  }`},
		"argoimage_application_set": {
			attribute: "template.0.source.0.target_revision", created: "main", updated: "release", body: `
  name = "services"
  generator {
    list {
      elements = jsonencode([{ name = "api" }])
    }
  }
  template {
    name = "{{name}}"
    source {
      repo_url        = "https://git.invalid/deploy.git"
      target_revision = %q
    }
    destination {
      name = "in-cluster"
    }
  }`},
		"argoimage_updater": {
			attribute: "application_ref.0.name_pattern", created: "*", updated: "shop-*", body: `
  name = "annotations"
  application_ref {
    name_pattern    = %q
    use_annotations = true
  }`},
		"argoimage_registry": {
			attribute: "credentials_expire", created: "1h", updated: "30m", body: `
  name               = "Harbor"
  prefix             = "registry.invalid"
  api_url            = "https://registry.invalid"
  credentials_expire = %q`},
		"argoimage_registry_credentials": {
			attribute: "username", created: "robot", updated: "updater", notImported: []string{"password"}, body: `
  name     = "harbor"
  registry = "registry.invalid"
  username = %q
  password = "token"`},
		"argoimage_git_credentials": {
			attribute: "username", created: "bot", updated: "updater", notImported: []string{"password"}, body: `
  name     = "git-bot"
  username = %q
  password = "token"`},
		"argoimage_known_host": {
			attribute: "keys.0", body: `
  host = "git.invalid"
  keys = [%q]`,
			created: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIqI4910CfGV/VLbLTy6XXLKZwm/HZQSG/N0iAG0D29c",
			updated: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB",
		},
	} {
		t.Run(typeName, func(t *testing.T) {
			ns, address := sharedCluster(t).Namespace(t), typeName+".test"
			step := func(value string, action plancheck.ResourceActionType) resource.TestStep {
				return resource.TestStep{
					Config:           providerBlock(ns) + fmt.Sprintf("\nresource %q \"test\" {%s\n}", typeName, fmt.Sprintf(tc.body, value)),
					ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(address, action)}},
					Check:            resource.TestCheckResourceAttr(address, tc.attribute, value),
				}
			}
			resource.UnitTest(t, resource.TestCase{
				ProtoV6ProviderFactories: factories(func() tfprotov6.ProviderServer { return NewServer("test") }),
				Steps: []resource.TestStep{
					step(tc.created, plancheck.ResourceActionCreate),
					step(tc.updated, plancheck.ResourceActionUpdate),
					{ResourceName: address, ImportState: true, ImportStateVerify: true, ImportStateVerifyIgnore: tc.notImported},
				},
			})
		})
	}
}
