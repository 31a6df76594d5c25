package application

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func TestHandOver(t *testing.T) {
	for name, tc := range map[string]struct {
		is                       *updater.Config
		base, live, want, result string
		lost                     int
	}{
		"an entry replaces its starting value, beside an edit": {
			is:   tracking(),
			base: `sources: [{helm: {parameters: [{name: image.tag, value: v0}, {name: a, value: x}]}}]`,
			live: `source: {future: 1, helm: {parameters: [TAG, {name: a, value: x}]}}`,
			want: `sources: [{helm: {parameters: [{name: image.tag, value: v0}, {name: a, value: z}]}}]`,

			result: `source: {helm: {parameters: [TAG, {name: a, value: z}]}}`,
		},
		"an entry follows its source, and outlives the tracking": {
			base: `sources: [{path: p}]`, live: `source: {path: p, kustomize: {images: ["ghcr.io/acme/app:v2"]}}`,
			want:   `sources: [{ref: v}, {path: p}]`,
			result: `sources: [{ref: v}, {path: p, kustomize: {images: ["ghcr.io/acme/app:v2"]}}]`,
		},
		"a pin beats the entry": {
			is:   tracking(pinned),
			base: `sources: [{path: p}]`, live: `source: {path: p, helm: {parameters: [NAME, TAG]}}`, want: `sources: [{path: p}]`,
			result: `source: {path: p, helm: {parameters: [NAME, {name: image.tag, value: v1, forceString: true}]}}`,
		},
		"another tool loses the entry": {
			is:   tracking(),
			base: `sources: [{path: p}]`, live: `source: {path: p, helm: {parameters: [TAG]}}`,
			want: `sources: [{path: p, kustomize: {namePrefix: x}}]`, result: `source: {path: p, kustomize: {namePrefix: x}}`, lost: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := liveApplication(t, tc.live, tracking())
			old := Observed{Ownership{Prior: Declaration{Spec: parse(t, tc.base), Config: tracking()}}.Observe(live), live}
			want := Declaration{Spec: parse(t, tc.want), Config: tc.is, Prune: true}
			successor := object.Object{}
			Ownership{Prior: Declaration{Spec: object.Object{}}}.Apply(successor, want)

			_, lost := old.HandOver(successor, want)

			diff := cmp.Diff(parse(t, tc.result), successor.Child("spec"))
			if diff != "" || len(lost) != tc.lost {
				t.Errorf("lost %v, want %d lost. The spec (-want +got):\n%s", lost, tc.lost, diff)
			}
		})
	}
}

func TestCounterpart(t *testing.T) {
	const shop = `{sources: [{path: api}], destination: {namespace: shop}}`
	for name, tc := range map[string]struct {
		candidates []string
		want       int
	}{
		"the same sources and destination": {[]string{`sources: [{path: web}]`, shop}, 1},
		"another destination":              {[]string{`{sources: [{path: api}], destination: {namespace: test}}`}, none},
		"two that are alike":               {[]string{shop, shop}, none},
		"two, of which one has the spec":   {[]string{`{project: a, sources: [{path: api}], destination: {namespace: shop}}`, shop}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var candidates []Declaration
			for _, spec := range tc.candidates {
				candidates = append(candidates, Declaration{Spec: parse(t, spec)})
			}
			got := Declaration{Spec: parse(t, shop)}.Counterpart(candidates)
			if got != tc.want {
				t.Errorf("got %d, want %d", got, tc.want)
			}
		})
	}
}

func TestWorkloadsAreTheSameOnlyIfTheirNamesDoNotDependOnTheApplication(t *testing.T) {
	for _, tc := range []struct {
		declared, live string
		want           bool
	}{
		{`sources: [{path: p}]`, `source: {path: p, kustomize: {images: ["ghcr.io/acme/app:v2"]}}`, true},
		{`sources: [{path: p}]`, `source: {path: p, kustomize: {namePrefix: x, images: ["ghcr.io/acme/app:v2"]}}`, false},
		{`sources: [{path: p, helm: {releaseName: r}}]`, `source: {path: p, helm: {releaseName: r, parameters: [TAG]}}`, true},
		{`sources: [{path: p}]`, `source: {path: p, helm: {parameters: [TAG]}}`, false},
	} {
		owner := Ownership{Prior: Declaration{Spec: parse(t, tc.declared), Config: tracking()}}
		if owner.DeclaresWorkloadsOf(liveApplication(t, tc.live, tracking()), known) != tc.want {
			t.Errorf("%s beside %s: want %v", tc.declared, tc.live, tc.want)
		}
	}
}

func TestASpecThatUsesTheApplicationsNameDeclaresOtherWorkloads(t *testing.T) {
	declared := parse(t, `sources: [{path: p, helm: {releaseName: r}}]`)
	live := liveApplication(t, `source: {path: p, helm: {releaseName: r, parameters: [TAG]}}`, tracking())
	for _, source := range []object.Object{declared.Children("sources")[0], live.Child("spec", "source")} {
		source.Child("helm")["valueFiles"] = []any{"$ARGOCD_APP_NAME.yaml"}
	}
	owner := Ownership{Prior: Declaration{Spec: declared, Config: tracking()}}
	if owner.DeclaresWorkloadsOf(live, known) {
		t.Error("the Applications count as deploying the same workloads")
	}
}
