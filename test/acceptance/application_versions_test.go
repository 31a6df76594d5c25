package acceptance

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// One cluster goes from no CRD, through an old one, to one that is newer than the provider.
func TestApplicationAcrossVersionsOfTheCRD(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, "")
	ns := cluster.Namespace(t)
	w := quietWorkspace(t, ns)
	paused := func(path string) string {
		config := minimal("app", "", "sync_policy {\nautomated {\nenabled = false\n}\n}")
		return strings.Replace(config, `path     = "app"`, `path = "`+path+`"`, 1)
	}
	w.Config(t, paused("app"))
	plan := w.Plan(t)
	w.Fails(t, "apply", "no CustomResourceDefinition for Application", "Install Argo CD first")

	const old = testenv.ArgoCD212
	cluster.InstallArgoCDCRDs(t, old)
	w.Fails(t, "apply", "does not have spec.syncPolicy.automated.enabled",
		"The setting is sync_policy[0].automated[0].enabled", "enabled = false")
	if ns.Find(t, "Application", "app") != nil || len(plan.Changes) != 1 {
		t.Fatalf("the Application was created with auto-sync on, or not planned: %v", plan.Changes)
	}

	crd := testenv.ParseYAML(t, testenv.ArgoCDCRD(t, old, "application"))[0]
	spec := crd.Child("spec").Children("versions")[0].Child("schema", "openAPIV3Schema", "properties", "spec", "properties")
	spec.Child("syncPolicy", "properties", "automated", "properties").SetChild("enabled", object.Object{"type": "boolean"})
	for _, properties := range []object.Object{spec, spec.Child("source", "properties")} {
		properties.SetChild("future", object.Object{"type": "string"})
	}
	manifest, err := json.Marshal(crd)
	testenv.Must(t, err)
	cluster.InstallCRD(t, string(manifest))
	w.Apply(t)
	ns.Update(t, "Application", "app", func(app object.Object) {
		app.Child("spec")["future"], app.Child("spec", "source")["future"] = "top", "source"
	})
	w.NoChanges(t)
	w.Config(t, paused("moved"))
	w.Apply(t)
	got := ns.Get(t, "Application", "app").Child("spec")
	if got.GetString("future") != "top" || got.Child("source").GetString("future") != "source" ||
		got.Child("source").GetString("path") != "moved" {
		t.Errorf("the unknown fields did not survive the update: %v", got)
	}
}
