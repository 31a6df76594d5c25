package argocd

import (
	"errors"
	"slices"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func droppedBy(version string, spec object.Object) []string {
	unknown := new(store.UnknownFieldsError)
	errors.As(checkFields(object.Object{"spec": map[string]any(spec)}, "", semver.MustParse(version)), &unknown)
	return unknown.Fields
}

func TestOnlySettingsThatMatterAreRefused(t *testing.T) {
	for name, tc := range map[string]struct {
		version, spec string
		want          []string
	}{
		"auto-sync turned off":    {"v3.0.9", `{syncPolicy: {automated: {enabled: false}}}`, []string{"spec.syncPolicy.automated.enabled"}},
		"on the first to have it": {"v3.1.0-rc1+abc", `{syncPolicy: {automated: {enabled: false}}}`, nil},
		"auto-sync left on":       {"v2.12.3", `{syncPolicy: {automated: {enabled: true}}}`, nil},
		"defaults spelt out":      {"v2.12.3", `{source: {name: "", helm: {skipTests: false, apiVersions: []}}}`, nil},
		"one of several sources":  {"v2.13.0", `{sources: [{helm: {kubeVersion: "1.30"}}, {name: values}]}`, []string{"spec.sources[1].name"}},
		"a later major version":   {"v4.0.0", `{source: {tagPrefix: api/}}`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			if got := droppedBy(tc.version, testenv.ParseYAML(t, tc.spec)[0]); !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestReleasesAgreeWithTheCRDs(t *testing.T) {
	specOf := func(version string) object.Object {
		crd := testenv.ParseYAML(t, testenv.ArgoCDCRD(t, version, "application"))[0]
		return crd.Child("spec").Children("versions")[0].Child("schema", "openAPIV3Schema", "properties", "spec")
	}
	full := specOf(testenv.ArgoCD34)
	for _, version := range []string{testenv.ArgoCD212, testenv.ArgoCD214, testenv.ArgoCD34} {
		var lacks []string
		spec := fill(full, specOf(version), "spec", &lacks)
		slices.Sort(lacks)
		// A field of a missing parent may be named beside it.
		got := slices.DeleteFunc(droppedBy(version, spec), func(field string) bool {
			return slices.ContainsFunc(lacks, func(parent string) bool { return len(field) > len(parent) && field[:len(parent)+1] == parent+"." })
		})
		if !slices.Equal(got, lacks) {
			t.Errorf("%s is refused\n%q, but its CRD lacks\n%q", version, got, lacks)
		}
	}
}

// fill returns an object with every field of the full schema, and notes those that the old one lacks.
func fill(full, old object.Object, path string, lacks *[]string) object.Object {
	o := object.Object{}
	for key := range full.Child("properties") {
		field, oldField := full.Child("properties", key), old.Child("properties", key)
		if old != nil && oldField == nil {
			*lacks = append(*lacks, path+"."+key)
		}
		switch field.GetString("type") {
		case "object":
			o.SetChild(key, fill(field, oldField, path+"."+key, lacks))
		case "array":
			o.SetChildren(key, []object.Object{fill(field.Child("items"), oldField.Child("items"), path+"."+key+"[0]", lacks)})
		default:
			o.SetString(key, "set")
		}
	}
	return o
}
