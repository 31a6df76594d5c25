package acceptance

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// loadApplications creates the sample Applications whose file matches the glob, and returns their names.
func loadApplications(t *testing.T, ns testenv.Namespace, glob string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join("testdata", "applications", glob))
	testenv.Must(t, err)
	var names []string
	newest := hasNewestCRD(t, ns)
	for _, file := range files {
		text := testenv.ReadFile(t, file)
		if newest || !strings.Contains(text, "not in the Argo CD 2.12 CRD") {
			names = append(names, ns.Create(t, text).Ref().Name)
		}
	}
	return names
}

func hasNewestCRD(t *testing.T, ns testenv.Namespace) bool {
	t.Helper()
	_, crd := ns.Cluster.Do(t, http.MethodGet, ns.Cluster.In("").Path("CustomResourceDefinition", "applications.argoproj.io"), nil)
	return strings.Contains(string(crd), "ignoreMissingComponents")
}

// contents returns each Application of a namespace, less what the API server itself changes at a write.
func contents(t *testing.T, ns testenv.Namespace) map[string]object.Object {
	t.Helper()
	apps := map[string]object.Object{}
	for _, app := range ns.List(t, "Application") {
		for _, key := range []string{"resourceVersion", "generation", "managedFields"} {
			delete(app.Child("metadata"), key)
		}
		apps[app.Ref().Name] = app
	}
	return apps
}

// asWritten compares Applications exactly, or through Argo CD's API less the empty values that its server adds and drops.
func asWritten(t *testing.T, w *testenv.Workspace) cmp.Option {
	t.Helper()
	if !usesArgoCD(t, w) {
		return cmp.Options{}
	}
	return cmp.Transformer("withoutEmpty", func(o object.Object) map[string]any { return withoutEmpty(o.Clone()) })
}

func withoutEmpty(o object.Object) object.Object {
	for key, value := range o {
		for _, child := range append(o.Children(key), o.Child(key)) {
			withoutEmpty(child)
		}
		text := fmt.Sprint(value)
		if key != "automated" && key != "enabled" && slices.Contains([]string{"", "false", "0", "[]", "map[]"}, text) {
			delete(o, key)
		}
	}
	return o
}

func TestImportWithGeneratedConfigChangesNothing(t *testing.T) {
	t.Parallel()
	onEachIdleConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		names := loadApplications(t, ns, "*.yaml")
		want, stored := contents(t, ns), ns.List(t, "Application")
		w.Config(t, importApplications(names...))
		expectNoWrites(t, w, func() {
			w.Must(t, "plan", "-generate-config-out=generated.tf").Expect(t,
				fmt.Sprintf("%d to import, 0 to add, 0 to change", len(names)), `belongs to the parent Application "root"`)
			w.Apply(t)
			w.NoChanges(t)
		})
		expectEqual(t, "the import wrote", stored, ns.List(t, "Application"))

		generated := w.Read(t, "generated.tf")
		for _, unwanted := range []string{"last-applied", "tracking-id", "post-delete", "notified.notifications", "ghcr.io/acme/accounts:1.4.2"} {
			if strings.Contains(generated, unwanted) {
				t.Errorf("the generated configuration claims %q", unwanted)
			}
		}
		labels := regexp.MustCompile(`(?m)^  labels += (null|\{\}|\{)$`)
		w.Write(t, "generated.tf", labels.ReplaceAllStringFunc(generated, func(line string) string {
			if strings.HasSuffix(line, "{") {
				return line + "\n    added = \"yes\""
			}
			return `  labels = { added = "yes" }`
		}))
		w.Apply(t)
		for _, app := range want {
			app.Ensure("metadata", "labels")["added"] = "yes"
		}
		expectEqual(t, "adding a label changed more", want, contents(t, ns), asWritten(t, w))
	})
}

func TestImportOfBrokenWiringPlansTheRepair(t *testing.T) {
	t.Parallel()
	onEachIdleConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		names := loadApplications(t, ns, "2[356]-*.yaml")
		want := contents(t, ns)
		w.Config(t, importApplications(names...)+testenv.ReadFile(t, "testdata/repairs.tf.txt"))
		w.Apply(t)
		for name, annotations := range map[string]map[string]string{
			"alias-mismatch": {"image-list": "notes=ghcr.io/acme/notes", "notes.update-strategy": "newest-build",
				"notes.allow-tags": "regexp:^main-[0-9a-f]{7}$"},
			"digest-without-tag": {"image-list": "blog=registry.example.com:5050/acme/blog:latest", "blog.update-strategy": "digest"},
			"list-without-commas": {"image-list": "front=ghcr.io/acme/survey-front,back=ghcr.io/acme/survey-back",
				"update-strategy": "semver"},
		} {
			want[name].Child("metadata").SetChild("annotations", object.Object{})
			for key, value := range annotations {
				want[name].Child("metadata", "annotations")[updaterKey+key] = value
			}
		}
		expectEqual(t, "the repair", want, contents(t, ns), asWritten(t, w))
		w.NoChanges(t)
	})
}

func TestImportWithHandWrittenConfigPlansNoChange(t *testing.T) {
	t.Parallel()
	onEachNewIdleConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		names := slices.Concat(loadApplications(t, ns, "0[37]-*.yaml"), loadApplications(t, ns, "21-*.yaml"))
		w.Config(t, importApplications(names...)+testenv.ReadFile(t, "testdata/handwritten.tf.txt"))
		if !usesArgoCD(t, w) {
			w.Must(t, "plan").Expect(t, "3 to import, 0 to add, 0 to change")
			return
		}
		// Argo CD's API hides an explicit "", so declaring one plans an update that writes nothing.
		stored := ns.List(t, "Application")
		w.Apply(t).Expect(t, "3 imported, 0 added, 1 changed")
		expectEqual(t, "it wrote", stored, ns.List(t, "Application"))
		w.NoChanges(t)
	})
}

// In generated configuration the CLIs turn a text that holds JSON into jsonencode, and Terraform turns "" into null.
func TestImportOfJSONTextsAndEmptyValuesPlansNoChange(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	ns.Create(t, `
kind: Application
metadata: {name: texts}
spec:
  project: default
  destination: {name: in-cluster}
  sources:
    - repoURL: https://git.invalid/deploy.git
      helm:
        values: '{"z": 1.0, "a": "<b>"}'
        parameters: [{name: hosts, value: '["a", "b"]'}]
    - repoURL: https://git.invalid/deploy.git
      kustomize:
        patches:
          - patch: |
              [{"op": "replace", "path": "/spec/replicas", "value": 2}]
    - repoURL: https://git.invalid/deploy.git
      plugin: {parameters: [{name: suffix, string: ""}, {name: list, array: []}, {name: map, map: {}}]}`)
	ns.Create(t, `{kind: Application, metadata: {name: app}, spec: {project: default,
  source: {repoURL: "https://git.invalid/deploy.git", path: app, directory: {recurse: false}}, destination: {server: "https://kubernetes.default.svc"}}}`)
	w.Config(t, importApplications("texts", "app")+minimal("app", "directory { recurse = false }", ""))
	w.Must(t, "plan", "-generate-config-out=generated.tf").Expect(t, "2 to import, 0 to add, 0 to change")
}

func TestAdoptionFailuresSayWhatToDo(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	ns.Create(t, `
kind: Application
metadata:
  name: owned
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: fleet, uid: "1"}]
spec: {project: default, destination: {}}`)
	w.Config(t, minimal("owned", "", ""))
	expectNoWrites(t, w, func() {
		w.Fails(t, "import argoimage_application.app a/b/c", "Invalid import id", `Write "namespace/name"`)
		w.Fails(t, "import argoimage_application.app absent", `has no Application named "absent"`)
	})
	w.Fails(t, "apply", "It exists already", fmt.Sprintf(`id = "%s/owned"`, ns.Name))

	admin := w.User
	w.User = ns.LimitedUser(t, `[{apiGroups: [""], resources: [configmaps], verbs: [get]}]`)
	w.Provider(t, `checks = "off"`)
	w.Fails(t, "import argoimage_application.app owned", `cannot get resource "applications"`, "Grant that permission")
	w.User = admin
	w.Provider(t, `checks = "off"`)
	w.Import(t, "argoimage_application.app", "owned").Expect(t, `belongs to the ApplicationSet "fleet", which will revert`)
}

func TestMoveFromArgoCDApplicationWritesNothing(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	ns.Create(t, `
kind: Application
metadata: {name: old}
spec:
  project: default
  revisionHistoryLimit: 10 # The old provider's default, which the configuration leaves out.
  source: {repoURL: "https://git.invalid/deploy.git", path: app}
  destination: {server: "https://kubernetes.default.svc"}`)
	useOtherProviders(t, w, "argoproj-labs/argocd")
	placeholders := strings.NewReplacer("HOST", providerHost(w), "NAMESPACE", ns.Name)
	w.Write(t, testenv.StateFile, placeholders.Replace(testenv.ReadFile(t, "testdata/argocd_application.json")))
	w.Config(t, minimal("old", "", `timeouts { delete = "10m" }`)+`
moved {
  from = argocd_application.old
  to   = argoimage_application.app
}`)
	expectNoWrites(t, w, func() {
		w.Fails(t, "plan -refresh=false", "has not been read yet")
		w.Apply(t).Expect(t, "0 added, 1 changed, 0 destroyed", "will no longer delete its workloads")
		w.NoChanges(t)
	})
}

func TestQueryImportsANamespaceByIdentity(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	w.CLI = testenv.Terraform
	names := loadApplications(t, ns, "0[4678]-*.yaml")
	w.Write(t, "all.tfquery.hcl", `list "argoimage_application" "all" {
  provider = argoimage
}`)
	w.Must(t, "query", "-generate-config-out=generated.tf").Expect(t, ns.Name+"/"+names[0])
	expectNoWrites(t, w, func() { w.Apply(t).Expect(t, "4 imported, 0 added, 0 changed") })
}

func TestImportForEachOverTheDataSource(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	for _, name := range []string{"api", "web"} {
		ns.Create(t, `{kind: Application, metadata: {name: `+name+`}, spec: {project: default,
  source: {repoURL: "https://git.invalid/deploy.git", path: app}, destination: {server: "https://kubernetes.default.svc"}}}`)
	}
	w.Config(t, `
data "argoimage_applications" "all" {}
locals {
  ids = { for app in data.argoimage_applications.all.applications : app.name => app.id }
}
import {
  for_each = local.ids
  to       = argoimage_application.app[each.key]
  id       = each.value
}`+strings.Replace(minimal("", "", "for_each = local.ids"), `""`, "each.key", 1))
	expectNoWrites(t, w, func() { w.Apply(t).Expect(t, "2 imported, 0 added, 0 changed") })
}
