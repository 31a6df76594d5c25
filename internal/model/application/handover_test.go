package application

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func trackingImages(images ...updater.Image) *updater.Config { return &updater.Config{Images: images} }

// created returns a new Application of that name and declaration, with its Ownership.
func created(name string, declared Declaration) (object.Object, Ownership) {
	app := object.New("", "", object.Ref{Namespace: "argocd", Name: name})
	return app, Ownership{Prior: Declaration{Spec: object.Object{}}}.Apply(app, declared)
}

func TestInherit(t *testing.T) {
	for name, tc := range map[string]struct {
		is                       *updater.Config
		base, live, want, result string
		withheld                 int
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
		"another tool does not get the entry": {
			is:   tracking(),
			base: `sources: [{path: p}]`, live: `source: {path: p, helm: {parameters: [TAG]}}`,
			want: `sources: [{path: p, kustomize: {namePrefix: x}}]`, result: `source: {path: p, kustomize: {namePrefix: x}}`, withheld: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := liveApplication(t, tc.live, tracking())
			snapshot := Ownership{Prior: Declaration{Spec: parse(t, tc.base), Config: tracking()}}.Snapshot(live)
			successor, owner := created("api", Declaration{Spec: parse(t, tc.want), Config: tc.is, Prune: true})
			snapshot.ID = successor.Ref().String()

			handover := owner.PlanHandover(successor, snapshot)
			owner.Inherit(successor, handover)

			diff := cmp.Diff(parse(t, tc.result), successor.Child("spec"))
			if diff != "" || len(handover.Withheld) != tc.withheld {
				t.Errorf("withheld %v, want %d. The spec (-want +got):\n%s", handover.Withheld, tc.withheld, diff)
			}
		})
	}
}

func TestWhichEntriesPassToANewName(t *testing.T) {
	billing, auth := updater.Image{Alias: "app", Name: "acme/billing"}, updater.Image{Alias: "app", Name: "acme/auth"}
	envoy := updater.Image{Alias: "envoy", Name: "envoy", Helm: &updater.Target{Spec: "proxy"}}
	stable := billing
	stable.Constraint = "~1"
	const same = `{sources: [{path: billing}], destination: {namespace: shop}}`
	for name, tc := range map[string]struct {
		spec   string
		config *updater.Config
		want   string
	}{
		"a rename":                       {same, trackingImages(billing, envoy), "image.name image.tag proxy"},
		"a new path":                     {`{sources: [{path: b}], destination: {namespace: shop}}`, trackingImages(billing), "image.name image.tag"},
		"a new destination":              {`{sources: [{path: billing}], destination: {namespace: b}}`, trackingImages(billing), "image.name image.tag"},
		"a new path and destination":     {`{sources: [{path: b}], destination: {namespace: b}}`, trackingImages(billing, envoy), ""},
		"another image, and one sidecar": {same, trackingImages(auth, envoy), "proxy"},
		"no tracking":                    {same, nil, ""},
		"a constraint that rules it out": {same, trackingImages(stable), ""},
	} {
		t.Run(name, func(t *testing.T) {
			old, oldOwner := created("billing", Declaration{Spec: parse(t, same), Config: trackingImages(billing, envoy)})
			for name, value := range map[string]string{"image.name": "acme/billing", "image.tag": "2.0.0", "proxy": "envoy:1.30.0"} {
				SetEntry(old, 0, updater.Helm, updater.Entry{Name: name, Value: value})
			}
			app, owner := created("new", Declaration{Spec: parse(t, tc.spec), Config: tc.config})
			var got []string
			for _, override := range owner.PlanHandover(app, oldOwner.Snapshot(old)).Passed {
				got = append(got, override.Name)
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("passed %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAnUntrackedEntryPassesOnlyIfNothingButTheNameChanges(t *testing.T) {
	for name, tc := range map[string]struct {
		before, after object.Object
		want          int
	}{
		"the release keeps its name": {object.Object{}, object.Object{"releaseName": "old"}, 1},
		"other values":               {object.Object{"values": "a"}, object.Object{"values": "b"}, 0},
		"values that use the name":   {object.Object{"values": "$ARGOCD_APP_NAME"}, object.Object{"values": "$ARGOCD_APP_NAME"}, 0},
	} {
		declare := func(helm object.Object) Declaration {
			spec := parse(t, `sources: [{path: p}]`)
			spec.Children("sources")[0].SetChild("helm", helm)
			return Declaration{Spec: spec, Unmanaged: []string{"build"}}
		}
		old, oldOwner := created("old", declare(tc.before))
		SetEntry(old, 0, updater.Helm, updater.Entry{Name: "build", Value: "7"})
		app, owner := created("new", declare(tc.after))
		if got := owner.PlanHandover(app, oldOwner.Snapshot(old)).Passed; len(got) != tc.want {
			t.Errorf("%s: passed %v, want %d", name, got, tc.want)
		}
	}
}

func TestASavedSnapshotHoldsNoSecret(t *testing.T) {
	spec := parse(t, `sources: [{repoURL: "https://bot:hunter2-url@git.invalid/r", helm: {parameters: [{name: key, value: hunter2-declared}]}}]`)
	app, owner := created("api", Declaration{Spec: spec, Unmanaged: []string{"db.password"}})
	SetEntry(app, 0, updater.Helm, updater.Entry{Name: "db.password", Value: "hunter2-unmanaged"})
	saved, err := json.Marshal(owner.Snapshot(app).WithoutSecrets())
	if err != nil || strings.Contains(string(saved), "hunter2") {
		t.Errorf("saved %s, %v", saved, err)
	}
}

func TestAnImageThatMovesKeepsItsTag(t *testing.T) {
	for name, tc := range map[string]struct {
		target           *updater.Target
		from, to, result string
		tool             updater.Tool
		entries          []updater.Entry
	}{
		"Helm": {
			from: `sources: [{helm: {}}]`, to: `sources: [{helm: {}}]`, tool: updater.Helm,
			entries: []updater.Entry{{Name: "image.name", Value: "old/shop"}, {Name: "image.tag", Value: "v2"}},
			result:  `source: {helm: {parameters: [{name: image.name, value: new/shop, forceString: true}, TAG]}}`,
		},
		"Helm, with one parameter": {
			target: &updater.Target{Spec: "image"}, from: `sources: [{helm: {}}]`, to: `sources: [{helm: {}}]`, tool: updater.Helm,
			entries: []updater.Entry{{Name: "image", Value: "old/shop:v2"}},
			result:  `source: {helm: {parameters: [{name: image, value: "new/shop:v2", forceString: true}]}}`,
		},
		"Kustomize, with a starting value that moves too": {
			from: `sources: [{kustomize: {images: ["old/shop:v1"]}}]`, to: `sources: [{kustomize: {images: ["new/shop:v1"]}}]`,
			tool: updater.Kustomize, entries: []updater.Entry{{Name: "old/shop", Value: "old/shop:v2"}},
			result: `source: {kustomize: {images: ["new/shop:v2"]}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			app, owner := created("shop", Declaration{Spec: parse(t, tc.from), Config: trackingImages(updater.Image{Alias: "app", Name: "old/shop", Helm: tc.target})})
			for _, e := range tc.entries {
				SetEntry(app, 0, tc.tool, e)
			}
			owner = owner.Observe(app)
			want := Declaration{Spec: parse(t, tc.to), Config: trackingImages(updater.Image{Alias: "app", Name: "new/shop", Helm: tc.target}), Prune: true}

			planned, _, _ := owner.PlanOverrides(want)
			applied := owner.Apply(app, want)

			if diff := cmp.Diff(parse(t, tc.result), app.Child("spec")); diff != "" {
				t.Errorf("the spec (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(planned, applied.PriorOverrides); diff != "" {
				t.Errorf("the overrides (-planned +applied):\n%s", diff)
			}
		})
	}
}
