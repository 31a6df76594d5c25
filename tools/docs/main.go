// Docs generates docs/ from the schema, templates/ and examples/, and checks it against the registries' rules.
package main

import (
	"os/exec"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const tfplugindocs = "github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0"

func main() {
	testenv.Main(func(t testenv.T) {
		// Given the schema, tfplugindocs need not download a Terraform. It looks for it under the provider's bare name.
		schema := strings.Replace(testenv.Schema(t), `"registry.terraform.io/argoimage/argoimage"`, `"argoimage"`, 1)
		file := testenv.WriteFile(t, testenv.TempDir(t), "schema.json", schema)
		for _, command := range []string{"generate --rendered-provider-name argoimage", "validate"} {
			args := append([]string{"run", tfplugindocs}, strings.Fields(command)...)
			testenv.Output(t, exec.Command("go", append(args,
				"--provider-name", "argoimage", "--provider-dir", testenv.Checkout(t), "--providers-schema", file)...))
		}
	})
}
