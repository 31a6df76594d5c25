package resources

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A crdSchema is a node of a CustomResourceDefinition's schema.
type crdSchema struct {
	Type                 string
	Required             []string
	Properties           map[string]crdSchema
	Items                *crdSchema
	AdditionalProperties *crdSchema
	IntOrString          bool `json:"x-kubernetes-int-or-string"`
	Free                 bool `json:"x-kubernetes-preserve-unknown-fields"`
}

func specSchema(t *testing.T) crdSchema {
	t.Helper()
	crd := testenv.ParseYAML(t, testenv.ArgoCDCRD(t, testenv.ArgoCD35, "application"))[0]
	spec, err := object.As[crdSchema](crd.Child("spec").Children("versions")[0].Child("schema", "openAPIV3Schema", "properties", "spec"))
	testenv.Must(t, err)
	return spec
}

func (s crdSchema) paths() []string {
	if s.Items != nil {
		return s.Items.paths()
	}
	var paths []string
	for key, property := range s.Properties {
		paths = append(paths, "."+key)
		for _, inner := range property.paths() {
			paths = append(paths, "."+key+inner)
		}
	}
	return paths
}

func TestSchemaHasEveryFieldOfTheCRD(t *testing.T) {
	spec := specSchema(t)
	if diff := cmp.Diff(*spec.Properties["sources"].Items, spec.Properties["source"], cmp.Comparer(func(a, b crdSchema) bool {
		return slices.Equal(slices.Sorted(slices.Values(a.paths())), slices.Sorted(slices.Values(b.paths())))
	})); diff != "" {
		t.Fatalf("source and sources differ, so one block cannot serve both:\n%s", diff)
	}
	delete(spec.Properties, "source")
	declared, wanted := specFields.Paths(), spec.paths()
	for _, path := range wanted {
		if !slices.Contains(declared, path) {
			t.Errorf("the CRD has spec%s, which specFields lacks", path)
		}
	}
	for _, path := range declared {
		if !slices.Contains(wanted, path) {
			t.Errorf("specFields has spec%s, which the CRD lacks", path)
		}
	}
}

var sampleTexts = []string{"", "a", "b", "image.tag", "2", "false", "null", " x\n", "Grüß <&> ${y}", "ghcr.io/acme/app:1.0", "old=ghcr.io/acme/app:2"}

// generate makes JSON that the schema allows, with the empty values that real Applications have.
func (s crdSchema) generate(r *rand.Rand) any {
	switch {
	case s.Free:
		return map[string]any{"n": nil, "big": int64(1)<<62 + r.Int64N(2), "list": []any{}, "map": map[string]any{}, "f": 0.25, "s": "Grüß"}
	case s.IntOrString && r.IntN(2) == 0, s.Type == "integer":
		return r.Int64N(3)
	case s.Type == "boolean":
		return r.IntN(2) == 0
	case s.Type == "array":
		list := make([]any, r.IntN(4))
		for i := range list {
			list[i] = s.Items.generate(r)
		}
		return list
	case s.Type != "object":
		return sampleTexts[r.IntN(len(sampleTexts))]
	}
	m := map[string]any{}
	for range r.IntN(3) {
		if s.AdditionalProperties != nil {
			m[sampleTexts[1+r.IntN(3)]] = s.AdditionalProperties.generate(r)
		}
	}
	density := 1 + r.IntN(6)
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		if slices.Contains(s.Required, key) || r.IntN(density) == 0 {
			m[key] = s.Properties[key].generate(r)
		}
	}
	return m
}

func generateApplication(spec crdSchema, r *rand.Rand, annotations map[string]string) object.Object {
	app := kube.Applications.New(object.Ref{Namespace: "argocd", Name: "app"})
	app["spec"] = spec.generate(r)
	app.Child("metadata").SetStringMap("annotations", annotations)
	return app
}

var emptyApplication = tftypes.NewValue(applicationFields.Schema("").Type().TerraformType(context.Background()), nil)

func imported(live object.Object) (tftypes.Value, application.Ownership) {
	state, owner := refreshed(new(apply.Run), tfschema.Overlay(emptyApplication, refValues(live.Ref())), application.Ownership{}, live)
	owner.Prior = applicationOf(state).Declaration
	return state, owner
}

func TestImportThenWriteChangesNothing(t *testing.T) {
	spec := specSchema(t)
	for seed := range uint64(150) {
		live := generateApplication(spec, rand.New(rand.NewPCG(seed, 1)), map[string]string{updater.Prefix + updater.KeyImageList: "app=ghcr.io/acme/app"})
		state, owner := imported(live)
		if diags := validateApplication(state); diags.HasError() {
			t.Fatalf("seed %d: the imported state is no valid configuration: %v", seed, diags)
		}
		if again, _ := refreshed(new(apply.Run), state, owner, live); !again.Equal(state) {
			t.Fatalf("seed %d: a refresh changes the state:\n%s", seed, cmp.Diff(applicationFields.Encode(state), applicationFields.Encode(again)))
		}
		written := live.Clone()
		owner.Apply(written, owner.Prior)
		if diff := cmp.Diff(live, written); diff != "" {
			t.Fatalf("seed %d: writing the state back changes the Application:\n%s", seed, diff)
		}
	}
}

// Each Application is changed into another at random, which covers every way for a field to come, go or change.
func TestUpdateConvergesInOneApply(t *testing.T) {
	spec := specSchema(t)
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 2))
			live, target := generateApplication(spec, r, nil), generateApplication(spec, r, nil)
			_, owner := imported(live)
			plan, wanted := imported(target)
			after := owner.Apply(live, wanted.Prior)
			if state, _ := refreshed(new(apply.Run), plan, after, live); !state.Equal(plan) {
				t.Fatalf("the next plan is not empty (-planned +read):\n%s", cmp.Diff(applicationFields.Encode(plan), applicationFields.Encode(state)))
			}
		})
	}
}
