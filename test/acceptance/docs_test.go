package acceptance

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var (
	hclFence     = regexp.MustCompile("(?ms)^ *```(?:hcl|terraform|tf)\n(.*?)^ *```")
	variableName = regexp.MustCompile(`(?m)^\s*variable "(.+?)"`)
	query        = regexp.MustCompile(`(?m)^\s*list "`)
	rootOnly     = regexp.MustCompile(`(?m)^\s*(import|provider "argoimage") \{`)
)

// documentedHCL returns every example, and every HCL block of a Markdown file, with a place where it stands.
// Templates that are not plain Markdown are seen through docs/.
func documentedHCL(t *testing.T) map[string]string {
	places := map[string]string{}
	root := testenv.Checkout(t)
	testenv.Must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) == ".tf", strings.HasSuffix(name, ".tfquery.hcl"):
			places[strings.TrimSpace(testenv.ReadFile(t, filepath.Join(root, name)))] = name
		case path.Ext(name) == ".md":
			text := testenv.ReadFile(t, filepath.Join(root, name))
			for _, at := range hclFence.FindAllStringSubmatchIndex(text, -1) {
				places[strings.TrimSpace(text[at[2]:at[3]])] = fmt.Sprintf("%s line %d", name, 1+strings.Count(text[:at[2]], "\n"))
			}
		}
		return nil
	}))
	return places
}

func TestDocumentedHCLIsValid(t *testing.T) {
	t.Parallel()
	places := documentedHCL(t)
	if len(places) == 0 {
		t.Fatal("found no HCL")
	}
	// Starting the CLI is the cost, so whatever can be a child module is one, of a single root.
	parent := testenv.NewWorkspace(t)
	calls := "variable \"unknown\" {}\n"
	for text, place := range places {
		if strings.Contains(text, "mock_provider") {
			continue // TestTheGuideToMocksPasses runs it.
		}
		if query.MatchString(text) {
			t.Run(place, func(t *testing.T) {
				w := testenv.NewWorkspace(t)
				w.CLI = testenv.Terraform
				w.Write(t, "main.tfquery.hcl", text)
				expectValid(t, w, "-query")
			})
			continue
		}
		if !strings.Contains(text, "required_providers") {
			text += "\n" + testenv.RequiredProviders
		}
		if rootOnly.MatchString(text) {
			t.Run(place, func(t *testing.T) {
				w := testenv.NewWorkspace(t)
				w.Config(t, text)
				// The CLI does not validate a provider block that nothing uses.
				w.Write(t, "terraform.tf", `data "argoimage_applications" "uses_the_provider" {}`)
				expectValid(t, w)
			})
			continue
		}
		name := regexp.MustCompile(`\W`).ReplaceAllString(place, "_")
		parent.Write(t, name+"/main.tf", text)
		calls += fmt.Sprintf("module %q {\n  source = \"./%[1]s\"\n", name)
		for _, variable := range variableName.FindAllStringSubmatch(text, -1) {
			calls += "  " + variable[1] + " = var.unknown\n"
		}
		calls += "}\n"
	}
	parent.Config(t, calls)
	parent.Must(t, "get")
	expectValid(t, parent)
}

func expectValid(t *testing.T, w *testenv.Workspace, flags ...string) {
	t.Helper()
	if result := w.Run(t, append([]string{"validate"}, flags...)...); result.ExitCode != 0 || result.Says("Warning:") {
		t.Error(result)
	}
}
