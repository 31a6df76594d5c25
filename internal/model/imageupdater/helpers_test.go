package imageupdater

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// declared reads an Updater from YAML in the names of the configuration.
func declared(t *testing.T, text string) Updater {
	t.Helper()
	var u Updater
	if err := yaml.UnmarshalStrict([]byte(untabbed(text)), &u); err != nil {
		t.Fatal(err)
	}
	return u
}

func parseYAML(t *testing.T, text string) object.Object {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(untabbed(text)))
	if err != nil {
		t.Fatal(err)
	}
	o, err := object.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func withSpec(spec object.Object) object.Object {
	o := object.New("argocd-image-updater.argoproj.io/v1alpha1", "ImageUpdater", object.Ref{Namespace: "argocd", Name: "test"})
	o.SetChild("spec", spec)
	return o
}

// stored returns an ImageUpdater as the API server holds it, with the defaults of the 1.2 and 1.3 CRDs.
func stored(spec object.Object) object.Object {
	spec = spec.Clone()
	node{Object: spec}.walk(func(n node) {
		for f, unset := range map[*field]any{&strategy: "semver", &forceUpdate: false, &method: "argocd", &verified: true} {
			if n.Child(f.block()) != nil && f.get(n.Object) == nil {
				f.set(n.Object, unset)
			}
		}
		if n.depth == 1 && useAnnotations.get(n.Object) == nil {
			useAnnotations.set(n.Object, false)
		}
	})
	return withSpec(spec)
}

func mustSpec(t *testing.T, u Updater) object.Object {
	t.Helper()
	spec, err := u.Spec("argocd")
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func mustDeclare(t *testing.T, live object.Object, prior Updater) Updater {
	t.Helper()
	u, err := Declare(live, prior)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func mustMerge(t *testing.T, live object.Object, base, want Updater) {
	t.Helper()
	if err := Merge(live, base, want); err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func untabbed(text string) string { return strings.ReplaceAll(text, "\t", " ") }
