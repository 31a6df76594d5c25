package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const storedStates = "testdata/states"

// Each directory holds a configuration, with the state and the objects that a release made of it.
// None is ever edited. To add one, write its main.tf and run this test with -record.
func TestStatesOfEarlierReleasesPlanClean(t *testing.T) {
	t.Parallel()
	releases, err := os.ReadDir(storedStates)
	testenv.Must(t, err)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			dir := filepath.Join(storedStates, release.Name())
			ns := sharedUpdaterCluster(t).NamedNamespace(t, "release-"+strings.ReplaceAll(release.Name(), ".", "-"))
			w := quietWorkspace(t, ns)
			w.Config(t, testenv.ReadFile(t, filepath.Join(dir, "main.tf")))

			if _, err := os.Stat(filepath.Join(dir, "state.json")); err != nil && *record {
				recordState(t, ns, w, dir)
			} else {
				ns.Create(t, testenv.ReadFile(t, filepath.Join(dir, "objects.yaml")))
				state := testenv.ReadFile(t, filepath.Join(dir, "state.json"))
				w.Write(t, testenv.StateFile, strings.ReplaceAll(state, "registry.opentofu.org/", providerHost(w)+"/"))
			}
			w.NoChanges(t)
		})
	}
}

func TestEveryResourceHasAStoredState(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(storedStates, "*", "state.json"))
	testenv.Must(t, err)
	var states strings.Builder
	for _, file := range files {
		states.WriteString(testenv.ReadFile(t, file))
	}
	for name := range parseSchemaEntries(testenv.ReadFile(t, schemaSnapshot)) {
		if kind, resource := filepath.Split(name); kind == "resource/" && !strings.Contains(states.String(), `"type":"`+resource+`"`) {
			t.Errorf("no state in %s has an %s", storedStates, resource)
		}
	}
}

func recordState(t *testing.T, ns testenv.Namespace, w *testenv.Workspace, dir string) {
	w.CLI = testenv.OpenTofu
	ns.DeclareUpdater(t, "1.3.0", "registries: []\n")
	w.Apply(t)
	ns.StandIn(t, "api", testenv.Update{Image: "registry.example.com/acme/api", Tag: "1.4.2"})
	w.Apply(t, "-refresh-only")

	var manifests []string
	for _, kind := range []string{"Application", "ApplicationSet", "ImageUpdater", "Secret", "ConfigMap"} {
		for _, o := range ns.List(t, kind) {
			for _, serverSet := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
				delete(o.Child("metadata"), serverSet)
			}
			o.SetString("kind", kind)
			data, err := yaml.Marshal(o)
			testenv.Must(t, err)
			manifests = append(manifests, string(data))
		}
	}
	testenv.WriteFile(t, dir, "objects.yaml", strings.Join(manifests, "---\n"))
	testenv.WriteFile(t, dir, "state.json", w.Read(t, testenv.StateFile))
}
