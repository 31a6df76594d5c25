package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestTheDataSourcesGiveHCLForAResourceThatLeavesNoTrace(t *testing.T) {
	t.Parallel()
	argoCD := sharedArgoCD(t)
	ns := argoCD.Cluster.Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	const settings = namesakesIgnored + "\ncheck_registries = \"never\"\ncheck_git = \"never\"\n"
	application := labelled("api", "api", "helm {}", fmt.Sprintf(`
image_updater {
  image {
    alias      = "app"
    name       = %q
    constraint = "1.4.2"
  }
}`, serviceImage))
	const audits = `
data "argoimage_application" "one" { name = argoimage_application.api.name }
data "argoimage_applications" "all" { depends_on = [argoimage_application.api] }
output "one" { value = join(" ", data.argoimage_application.one.findings[*].message) }
output "all" { value = data.argoimage_applications.all.report }
`

	writer, importer := ns.Workspace(t), ns.Workspace(t)
	writeProvider(t, writer, ns, settings, newestAPI.block(t, argoCD.Login(t, "admin", argoCD.Password)))
	writer.Config(t, application)
	writer.Apply(t)
	writer.Config(t, application+audits)
	importer.Provider(t, settings)
	importer.Config(t, importer.Argoimage(t, 0, "adopt", "-n", ns.Name).Stdout+audits)

	for name, w := range map[string]*testenv.Workspace{"written through the API": writer, "imported": importer} {
		w.Apply(t).Expect(t, "0 changed")
		for _, output := range []string{"one", "all"} {
			var text string
			w.Output(t, output, &text)
			if !strings.Contains(text, `constraint = "~1.4"`) {
				t.Errorf("%s: the output %s has no HCL: %s", name, output, text)
			}
		}
	}
}
