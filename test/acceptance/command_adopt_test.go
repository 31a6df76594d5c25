package acceptance

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestAdoptGivesFormattedHCLThatPlansOnlyImports(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	created := len(loadApplications(t, ns, "*.yaml"))
	updaters, err := filepath.Glob(filepath.Join(testenv.Checkout(t), "internal", "model", "imageupdater", "testdata", "*.yaml"))
	testenv.Must(t, err)
	for _, file := range append(updaters, "testdata/sets.yaml") {
		for _, o := range testenv.ParseYAML(t, testenv.ReadFile(t, file)) {
			ns.CreateObject(t, o)
			created++
		}
	}
	const spec = "spec: {project: default, destination: {}}"
	ns.Create(t, `{kind: Application, metadata: {name: generated,
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: services, uid: "1"}]}, `+spec+"}")
	for _, name := range []string{"2048", "a.b", "a-b"} {
		ns.Create(t, fmt.Sprintf("{kind: Application, metadata: {name: %q}, %s}", name, spec))
	}
	// One of the samples belongs to a parent.
	adoptable := created + 3 - 1

	w := quietWorkspace(t, ns)
	var adopted testenv.Result
	for _, request := range w.User.RequestsDuring(t, func() { adopted = w.Argoimage(t, 0, "adopt", "-n", ns.Name) }) {
		if request.Writes() || request.Resource == "secrets" {
			t.Errorf("adopt made the request %+v", request)
		}
	}
	t.Log(adopted.Stdout)
	adopted.Expect(t, `generated: it belongs to the ApplicationSet "services"`, `it belongs to the Application "root"`)
	expectEqual(t, "the lines on standard error", 2, strings.Count(adopted.Stderr, "\n"))
	adopted.Refute(t, "last-applied", "updater_overrides", `project = "default"`, "prune = false", "labels = {}", "wait =")
	adopted.Expect(t, `images = ["redis=registry.example.com/mirror/redis:7.2.5"]`)
	adopted.Refute(t, "docs-site:1.4.2", "docs-indexer:1.4.2")
	ids := regexp.MustCompile(`to = argoimage_application\..*\n  id = "(.*)"`).FindAllStringSubmatch(adopted.Stdout, -1)
	if len(ids) == 0 || !slices.IsSortedFunc(ids, func(a, b []string) int { return strings.Compare(a[1], b[1]) }) {
		t.Errorf("the Applications are not sorted: %q", ids)
	}

	for _, cli := range []testenv.Program{testenv.OpenTofu, testenv.Terraform} {
		w.CLI = cli
		w.Config(t, adopted.Stdout)
		w.Must(t, "fmt", "-check", "-diff", "main.tf")
		w.Must(t, "plan").Expect(t, fmt.Sprintf("%d to import, 0 to add, 0 to change, 0 to destroy", adoptable))
	}

	t.Log("names and filters select")
	one := w.Argoimage(t, 0, "adopt", ns.Name+"/2048")
	expectEqual(t, "the HCL", fmt.Sprintf(`import {
  to = argoimage_application._2048
  id = "%s/2048"
}

resource "argoimage_application" "_2048" {
  name      = "2048"
  namespace = %[1]q

  destination {}
}
`, ns.Name), one.Stdout)
	w.Argoimage(t, 2, "adopt", "-n", ns.Name, "--project", "nobody").Expect(t, "that -l and --project select")
	w.Argoimage(t, 2, "adopt", "-n", ns.Name, "2048", "generatd").Expect(t, `Did you mean "generated"?`)
}
