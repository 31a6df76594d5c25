package acceptance

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestTheGuideToMocksPasses(t *testing.T) {
	t.Parallel()
	guide := testenv.ReadFile(t, filepath.Join(testenv.Checkout(t), "templates", "guides", "pipelines.md.tmpl"))
	_, section, _ := strings.Cut(guide, "\n## Test a module\n")
	blocks := hclFence.FindAllStringSubmatch(section, -1)
	module, test := blocks[0][1], blocks[1][1]
	mockedResources := regexp.MustCompile(`(?s)mock_resource .*?\n  }`)

	for _, cli := range []testenv.Program{testenv.OpenTofu, testenv.Terraform} {
		t.Run(cli.Name, func(t *testing.T) {
			w := testenv.NewWorkspace(t)
			w.CLI = cli
			w.Config(t, module)
			w.Write(t, "tests/wiring.tftest.hcl", test)
			w.Must(t, "test").Expect(t, "1 passed, 0 failed")

			// The guide says that the defaults are needed, and that arguments are still validated.
			w.Write(t, "tests/wiring.tftest.hcl", mockedResources.ReplaceAllString(test, ""))
			w.Fails(t, "test", "credentials-ref-invalid")
		})
	}
}
