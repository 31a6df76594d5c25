package application_test

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// The configuration edits replicas and the starting tag, and drops debug. Since the plan, someone has changed region,
// and the updater has deployed 1.4.2.
func ExampleOwnership_Apply() {
	owner := application.Ownership{Prior: declare(`{"name": "replicas", "value": "2"}, {"name": "debug", "value": "true"},
		{"name": "region", "value": "eu"}, {"name": "image.tag", "value": "1.0.0"}`)}
	want := declare(`{"name": "replicas", "value": "3"},
		{"name": "region", "value": "eu"}, {"name": "image.tag", "value": "1.1.0"}`)
	live := liveApplication(`{"name": "replicas", "value": "2"}, {"name": "debug", "value": "true"},
		{"name": "region", "value": "us"}, {"name": "image.tag", "value": "1.4.2", "forceString": true}`)

	owner.Apply(live, want)

	printParameters(live.Child("spec").Children("sources")[0])
	// Output:
	// replicas = 3
	// region = us
	// image.tag = 1.4.2
}

// Someone has changed replicas and added debug, and the updater has deployed 1.4.2. Only the first two are drift.
func ExampleOwnership_Declared() {
	owner := application.Ownership{Prior: declare(`{"name": "replicas", "value": "2"}, {"name": "image.tag", "value": "1.0.0"}`)}
	live := liveApplication(`{"name": "replicas", "value": "5"}, {"name": "debug", "value": "true"},
		{"name": "image.tag", "value": "1.4.2", "forceString": true},
		{"name": "image.name", "value": "ghcr.io/a/app", "forceString": true}`)

	state := owner.Declared(live, owner.Overrides(live), object.Object.Clone)

	printParameters(state.Children("sources")[0])
	// Output:
	// replicas = 5
	// image.tag = 1.0.0
	// debug = true
}

// declare returns the declaration of an Application that has some Helm parameters and tracks one image.
func declare(parameters string) application.Declaration {
	spec, err := object.Parse([]byte(`{"sources": [{"helm": {"parameters": [` + parameters + `]}}]}`))
	if err != nil {
		panic(err)
	}
	wiring := &updater.Config{Images: []updater.Image{{Alias: "app", Name: "ghcr.io/a/app"}}}
	return application.Declaration{Spec: spec, Config: wiring}
}

func liveApplication(parameters string) object.Object {
	declared := declare(parameters)
	live := object.Object{}
	live.SetChild("spec", declared.Spec)
	live.Ensure("metadata").SetStringMap("annotations", declared.Annotations().Join(nil))
	return live
}

func printParameters(source object.Object) {
	for _, parameter := range source.Child("helm").Children("parameters") {
		fmt.Println(parameter["name"], "=", parameter["value"])
	}
}
