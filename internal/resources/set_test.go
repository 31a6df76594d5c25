package resources

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var setSpecSchema = testenv.Shared(func(t testenv.T) crdSchema {
	crd := testenv.ParseYAML(t, testenv.ArgoCDCRD(t, testenv.ArgoCD35, "applicationset"))[0]
	spec, err := object.As[crdSchema](crd.Child("spec").Children("versions")[0].Child("schema", "openAPIV3Schema", "properties", "spec"))
	testenv.Must(t, err)
	return spec
})

func TestSetSchemaHasEveryFieldOfTheCRD(t *testing.T) {
	declared := slices.Concat(setSpecFields.Paths(), []string{".template", ".template.metadata", ".template.spec"})
	for _, path := range templateMetadata.Paths() {
		declared = append(declared, ".template.metadata"+path)
	}
	for _, path := range specFields.Paths() {
		declared = append(declared, ".template.spec"+path, ".template.spec"+strings.Replace(path, ".sources", ".source", 1))
	}
	rawKinds := []string{"scmProvider", "pullRequest", "plugin", "clusterDecisionResource"}
	for _, path := range setSpecSchema(t).paths() {
		keys := strings.Split(path, ".")
		inGenerator := keys[1] == generatorsKey
		isJSON := inGenerator && (strings.Contains(path, ".template.") || len(keys) == 5 && slices.Contains(combiningKinds, keys[4]) ||
			slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(rawKinds, key) }))
		if !isJSON && !slices.Contains(declared, path) {
			t.Errorf("the CRD has spec%s, which the set's fields lack", path)
		}
	}
}

func generateSet(spec crdSchema, r *rand.Rand) object.Object {
	set := kube.ApplicationSets.New(object.Ref{Namespace: "argocd", Name: "fleet"})
	set["spec"] = spec.generate(r)
	if r.IntN(2) == 0 {
		set.Child("spec", "template", "metadata").SetStringMap("annotations", updater.Annotations{
			updater.KeyImageList: "app=ghcr.io/acme/{{ .service }}:~1", updater.KeyMethod: "git", updater.KeyBranch: "main:{{.SHA256}}",
		}.Join(nil))
	}
	return set
}

var emptySet = tftypes.NewValue(setFields.Schema("").Type().TerraformType(context.Background()), nil)

func importedSet(live object.Object) tftypes.Value {
	return refreshedSet(new(apply.Run), tfschema.Overlay(emptySet, refValues(live.Ref())), live)
}

func TestSetImportThenWriteChangesNothing(t *testing.T) {
	for seed := range uint64(100) {
		live := generateSet(setSpecSchema(t), rand.New(rand.NewPCG(seed, 3)))
		state := importedSet(live)
		if diags := validateSet(state); diags.HasError() {
			t.Fatalf("seed %d: the imported state is no valid configuration: %v", seed, diags)
		}
		if again := refreshedSet(new(apply.Run), state, live); !again.Equal(state) {
			t.Fatalf("seed %d: a refresh changes the state:\n%s", seed, cmp.Diff(setFields.Encode(state), setFields.Encode(again)))
		}
		declared, written := setOf(state).Declaration, live.Clone()
		appset.Apply(written, declared, declared)
		_, err := appset.NewChange(live, written, declared, appset.NamespaceState{})
		testenv.Must(t, err)
		if diff := cmp.Diff(live, written); diff != "" {
			t.Fatalf("seed %d: writing the state back changes the set:\n%s", seed, diff)
		}
	}
}

// Each set is changed into another at random, which also shows that a state holds all that its set has.
func TestSetUpdateConvergesInOneApply(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 4))
			live, target := generateSet(setSpecSchema(t), r), generateSet(setSpecSchema(t), r)
			plan := importedSet(target)
			appset.Apply(live, setOf(importedSet(live)).Declaration, setOf(plan).Declaration)
			if state := refreshedSet(new(apply.Run), plan, live); !state.Equal(plan) {
				t.Fatalf("the next plan is not empty (-planned +read):\n%s", cmp.Diff(setFields.Encode(plan), setFields.Encode(state)))
			}
			wanted, written := target.Child("spec").Children(generatorsKey), live.Child("spec").Children(generatorsKey)
			if !slices.EqualFunc(wanted, written, appset.SameGenerator) {
				t.Errorf("the generators differ (-wanted +written):\n%s", cmp.Diff(wanted, written))
			}
		})
	}
}
