package acceptance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestAnySetImportsToNoChanges(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]connection{
		"Kubernetes": func(t *testing.T) (testenv.Namespace, *testenv.Workspace) {
			ns := sharedSetCluster(t).Namespace(t)
			return ns, quietWorkspace(t, ns)
		},
		"API": func(t *testing.T) (testenv.Namespace, *testenv.Workspace) {
			ns := oldestIdleAPI.server(t).Cluster.Namespace(t)
			w := ns.Workspace(t)
			useSetAPI(t, oldestIdleAPI, ns, w)
			return ns, w
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns, w := connect(t)
			var imports string
			for _, set := range testenv.ParseYAML(t, testenv.ReadFile(t, "testdata/sets.yaml")) {
				name := ns.CreateObject(t, set).Ref().Name
				imports += importBlock("argoimage_application_set."+name, name)
			}
			w.Config(t, imports)
			w.Must(t, "plan", "-generate-config-out=generated.tf")
			w.Apply(t).Expect(t, "4 imported, 0 added, 0 changed")
			w.NoChanges(t)
			generated := strings.Join(strings.Fields(w.Read(t, "generated.tf")), " ")
			for _, want := range []string{`name = "ghcr.io/acme/{{service}}"`, `keep_overrides = "none"`, "matrix {", "pullRequest ="} {
				if !strings.Contains(generated, want) {
					t.Errorf("the generated configuration lacks %s:\n%s", want, w.Read(t, "generated.tf"))
				}
			}
		})
	}
}

// oldResource returns the state of a resource of another provider, in the layout of a state file.
func oldResource(w *testenv.Workspace, provider, address string, attributes map[string]any) map[string]any {
	typeName, name, _ := strings.Cut(address, ".")
	return map[string]any{
		"mode": "managed", "type": typeName, "name": name, "provider": fmt.Sprintf("provider[%q]", providerHost(w)+"/"+provider),
		"instances": []map[string]any{{"schema_version": 1, "attributes": attributes}},
	}
}

func TestMovesFromManifestsWriteNothing(t *testing.T) {
	t.Parallel()
	ns := sharedSetCluster(t).Namespace(t)
	w := quietWorkspace(t, ns)
	useOtherProviders(t, w, "hashicorp/kubernetes", "alekc/kubectl", "argoproj-labs/argocd")

	// create makes an object with one label that its manifest declares, and one that another writer has added.
	create := func(kind, name, spec string) object.Object {
		live := ns.Create(t, fmt.Sprintf("{kind: %s, metadata: {name: %s, labels: {team: shop, added: later}}, spec: %s}",
			kind, name, spec))
		manifest := object.New(live.GetString("apiVersion"), kind, live.Ref())
		manifest.Child("metadata").SetStringMap("labels", map[string]string{"team": "shop"})
		return manifest
	}
	asManifest := func(address string, manifest object.Object) map[string]any {
		return oldResource(w, "hashicorp/kubernetes", address,
			map[string]any{"manifest": map[string]any{"value": manifest, "type": "dynamic"}})
	}
	asKubectl := func(address string, manifest object.Object) map[string]any {
		body, err := json.Marshal(manifest)
		testenv.Must(t, err)
		return oldResource(w, "alekc/kubectl", address, map[string]any{"api_version": manifest["apiVersion"], "kind": manifest["kind"],
			"name": manifest.Ref().Name, "override_namespace": ns.Name, "yaml_body": string(body)})
	}
	appSpec := fmt.Sprintf("{project: default, source: {repoURL: %q, chart: service}, destination: {server: %q}}",
		missingRepository, testenv.InCluster)
	createSet := func(name string) object.Object {
		return create("ApplicationSet", name, fmt.Sprintf(`{goTemplate: true, generators: [{list: {elements: [{service: %s-api}, {service: %[1]s-web}]}}],
  template: {metadata: {name: "{{ .service }}"}, spec: %s}}`, name, appSpec))
	}
	resources := []any{
		asManifest("kubernetes_manifest.app", create("Application", "app", appSpec)),
		asManifest("kubernetes_manifest.first", createSet("first")),
		asKubectl("kubectl_manifest.second", createSet("second")),
		asKubectl("kubectl_manifest.all", create("ImageUpdater", "all", `{applicationRefs: [{namePattern: "*", useAnnotations: true}]}`)),
		oldResource(w, "argoproj-labs/argocd", "argocd_application_set.third",
			map[string]any{"id": "third:", "metadata": []any{createSet("third")["metadata"]}}),
	}
	state, err := json.Marshal(map[string]any{
		"version": 4, "serial": 1, "lineage": "00000000-0000-0000-0000-000000000000", "resources": resources,
	})
	testenv.Must(t, err)
	w.Write(t, testenv.StateFile, string(state))

	const labels = `labels = { team = "shop" }`
	moved := func(from, to string) string { return fmt.Sprintf("moved {\n  from = %s\n  to   = %s\n}\n", from, to) }
	w.Config(t, idleSet("first", labels, "")+idleSet("second", labels, "")+idleSet("third", labels, "")+fmt.Sprintf(`
resource "argoimage_application" "app" {
  name = "app"
  %s
  source {
    repo_url = %q
    chart    = "service"
  }
  destination { server = %q }
}
resource "argoimage_updater" "all" {
  name = "all"
  %[1]s
  application_ref {
    name_pattern    = "*"
    use_annotations = true
  }
}
`, labels, missingRepository, testenv.InCluster)+
		moved("kubectl_manifest.second", "argoimage_application_set.second")+moved("kubectl_manifest.all", "argoimage_updater.all")+
		moved("argocd_application_set.third", "argoimage_application_set.third"))

	expectNoWrites(t, w, func() {
		w.Write(t, "moved.tf", moved("kubernetes_manifest.first", "argoimage_application.app")+
			moved("kubernetes_manifest.app", "argoimage_application_set.first"))
		w.Fails(t, "plan", "It holds the ApplicationSet", "manages only the kind Application of")
		w.Write(t, "moved.tf", moved("kubernetes_manifest.app", "argoimage_application.app")+
			moved("kubernetes_manifest.first", "argoimage_application_set.first"))
		w.Apply(t).Expect(t, "0 added, 0 changed, 0 destroyed")
		w.NoChanges(t)
	})
}

func TestTheFunctionsWireASetThatIsKeptElsewhere(t *testing.T) {
	t.Parallel()
	ns, w := setWorkspace(t, newestAPI)
	w.Config(t, `
locals {
  settings = { image = [{ alias = "app", name = "registry.invalid/acme/{{ .service }}", constraint = "~1" }] }
}
output "set" {
  value = {
    annotations = provider::argoimage::annotations(local.settings)
    rules       = [{ jqPathExpressions = provider::argoimage::application_set_rules(local.settings) }]
  }
}`)
	w.Apply(t)
	var written object.Object
	w.Output(t, "set", &written)

	set := testenv.ParseYAML(t, fmt.Sprintf(`{kind: ApplicationSet, metadata: {name: elsewhere}, spec: {goTemplate: true,
  generators: [{list: {elements: [{service: api}]}}], template: {metadata: {name: "{{ .service }}"},
  spec: {project: default, destination: {server: %q}, sources: [{repoURL: %q, path: api}, {repoURL: %[2]q, ref: values}]}}}}`,
		testenv.InCluster, missingRepository))[0]
	set.Child("spec", "template", "metadata")["annotations"] = written["annotations"]
	set.Child("spec")["ignoreApplicationDifferences"] = written["rules"]
	ns.CreateObject(t, set)
	reconcile(t, ns)
	ns.StandIn(t, "api", testenv.Update{Image: "registry.invalid/acme/api", Tag: "1.1.0", Tool: testenv.Kustomize})
	reconcile(t, ns)
	expectInSpec(t, ns, "api", "registry.invalid/acme/api:1.1.0")
}
