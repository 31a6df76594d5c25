package appset

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func parse(t testing.TB, text string) object.Object {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	o, err := object.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// newSet returns a set with the given fields in its spec.
func newSet(t testing.TB, spec string) object.Object {
	t.Helper()
	return parse(t, "{metadata: {name: fleet, namespace: argocd}, spec: {"+spec+"}}")
}

func newUpdater(t testing.TB, refs string) updater.Resource {
	t.Helper()
	resource, err := object.As[updater.Resource](parse(t, "{metadata: {name: u, namespace: argocd}, spec: {applicationRefs: ["+refs+"]}}"))
	if err != nil {
		t.Fatal(err)
	}
	return resource
}

// withRules returns a copy of a set with the rules of a mode.
func withRules(t testing.TB, set object.Object, mode Mode, around NamespaceState) object.Object {
	t.Helper()
	return newChange(t, set, set, Declaration{Mode: mode}, around).After
}

// newChange returns the change from one set to a copy of another, which gets its rules.
func newChange(t testing.TB, before, after object.Object, want Declaration, around NamespaceState) Change {
	t.Helper()
	change, err := NewChange(before, after.Clone(), want, around)
	if err != nil {
		t.Fatal(err)
	}
	return change
}

// usual is a controller with no settings of its own.
var usual = Controller{Known: true, SetsOverride: true}

// ownedByFleet makes an Application one that the set of newSet has generated.
func ownedByFleet(app object.Object) object.Object {
	app.Ensure("metadata").SetChildren("ownerReferences", []object.Object{{"kind": "ApplicationSet", "name": "fleet"}})
	return app
}

func namesOf(apps []object.Object) []string {
	var names []string
	for _, app := range apps {
		names = append(names, app.Ref().Name)
	}
	return names
}
