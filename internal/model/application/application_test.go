package application

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// parse reads YAML in which NAME and TAG stand for the two parameters that the updater writes.
func parse(t *testing.T, text string) object.Object {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(strings.NewReplacer(
		"NAME", "{name: image.name, value: ghcr.io/acme/app, forceString: true}",
		"TAG", "{name: image.tag, value: v2, forceString: true}").Replace(text)))
	if err != nil {
		t.Fatal(err)
	}
	o, err := object.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func tracking(change ...func(*updater.Config)) *updater.Config {
	w := &updater.Config{Images: []updater.Image{{Alias: "app", Name: "ghcr.io/acme/app"}}}
	for _, f := range change {
		f(w)
	}
	return w
}

func pinned(w *updater.Config) { w.Images[0].Pin = "v1" }
func inGit(w *updater.Config)  { w.WriteBack = &updater.WriteBack{Method: "git"} }

func liveApplication(t *testing.T, spec string, wiring *updater.Config) object.Object {
	t.Helper()
	live := object.New("v1", "Application", object.Ref{Namespace: "argocd", Name: "app"})
	live.SetChild("spec", parse(t, spec))
	live.Child("metadata").SetStringMap("annotations", updater.Render(wiring, nil).Join(nil))
	return live
}

// known stands for the schema, which has every field but "future".
func known(spec object.Object) object.Object {
	var drop func(any)
	drop = func(value any) {
		switch v := value.(type) {
		case map[string]any:
			delete(v, "future")
			for _, inner := range v {
				drop(inner)
			}
		case []any:
			for _, inner := range v {
				drop(inner)
			}
		}
	}
	spec = spec.Clone()
	drop(map[string]any(spec))
	return spec
}

var tracksByResource = []updater.Resource{func() (r updater.Resource) {
	r.Metadata.Namespace = "argocd"
	r.Spec.ApplicationRefs = []updater.ApplicationRef{{NamePattern: "a*", Images: []updater.ImageConfig{{Alias: "app", ImageName: "ghcr.io/acme/app"}}}}
	return r
}()}

func TestApply(t *testing.T) {
	for name, tc := range map[string]struct {
		owner            Ownership
		was, is          *updater.Config
		base, want, live string
		unmanaged        []string
		prune            bool
		result           string
	}{
		"a parameter changes around the updater's": {
			was: tracking(), is: tracking(),
			base:   `sources: [{helm: {parameters: [{name: a, value: x}, {name: b}]}}]`,
			want:   `sources: [{helm: {parameters: [{name: a, value: z}, {name: c}]}}]`,
			live:   `source: {helm: {parameters: [{name: a, value: x, future: 1}, NAME, {name: b}, TAG]}}`,
			result: `source: {helm: {parameters: [{name: a, value: z, future: 1}, NAME, TAG, {name: c}]}}`,
		},
		"a removed block leaves the updater's entries and unknown fields": {
			was: tracking(), is: tracking(),
			base: `sources: [{path: p, helm: {releaseName: r}}]`, want: `sources: [{path: p}]`,
			live:   `source: {path: p, helm: {releaseName: r, future: 1, parameters: [TAG]}}`,
			result: `source: {path: p, helm: {future: 1, parameters: [TAG]}}`,
		},
		"undeclaring the default history writes nothing": {
			base: `revisionHistoryLimit: 10`, want: `{}`, live: `revisionHistoryLimit: 10`, result: `revisionHistoryLimit: 10`,
		},
		"undeclaring another history removes it": {
			base: `revisionHistoryLimit: 3`, want: `{}`, live: `revisionHistoryLimit: 3`, result: `{}`,
		},
		"a removed automated block goes whole": {
			base: `syncPolicy: {automated: {prune: true}}`, want: `{}`,
			live: `syncPolicy: {future: 1, automated: {prune: true, future: 1}}`, result: `syncPolicy: {future: 1}`,
		},
		"a switch to another tool removes the old one's object": {
			was: tracking(), is: tracking(),
			base: `sources: [{path: p}]`, want: `sources: [{path: p, kustomize: {namePrefix: x}}]`,
			live: `source: {path: p, helm: {parameters: [TAG]}}`, result: `source: {path: p, kustomize: {namePrefix: x}}`,
		},
		"overrides follow a source into a list": {
			was: tracking(), is: tracking(),
			base: `sources: [{repoURL: r, chart: c}]`, want: `sources: [{repoURL: g, ref: v}, {repoURL: r, chart: c}]`,
			live:   `source: {repoURL: r, chart: c, future: 1, helm: {parameters: [TAG]}}`,
			result: `sources: [{repoURL: g, ref: v}, {repoURL: r, chart: c, future: 1, helm: {parameters: [TAG]}}]`,
		},
		"overrides never land on a source that only provides files": {
			was: tracking(), is: tracking(),
			base: `sources: [{repoURL: g, path: p}]`, want: `sources: [{repoURL: g, ref: v}, {repoURL: r, chart: c}]`,
			live:   `source: {repoURL: g, path: p, helm: {parameters: [TAG]}}`,
			result: `sources: [{repoURL: g, ref: v}, {repoURL: r, chart: c, helm: {parameters: [TAG]}}]`,
		},
		"a name follows a source through any change": {
			was: tracking(), is: tracking(),
			base: `sources: [{name: a, path: p}, {name: b, path: q}]`, want: `sources: [{name: b, path: p}, {name: a, path: q}]`,
			live:   `sources: [{name: a, path: p, helm: {parameters: [TAG]}}, {name: b, path: q}]`,
			result: `sources: [{name: b, path: p}, {name: a, path: q, helm: {parameters: [TAG]}}]`,
		},
		"a list of one stays a list": {
			base: `sources: [{path: p}]`, want: `sources: [{path: q}]`, live: `sources: [{path: p}]`, result: `sources: [{path: q}]`,
		},
		"what others changed since the plan stays": {
			base: `{project: a, sources: [{path: p}]}`, want: `{project: b, sources: [{path: p}]}`,
			live: `{project: a, sources: [{path: p, targetRevision: x}, {path: new}]}`, result: `{project: b, sources: [{path: p, targetRevision: x}, {path: new}]}`,
		},
		"the second Helm source's parameter is ours": {
			was: tracking(), is: tracking(),
			base:   `sources: [{path: p, helm: {}}, {path: q, helm: {parameters: [{name: image.tag, value: a}]}}]`,
			want:   `sources: [{path: p, helm: {}}, {path: q, helm: {parameters: [{name: image.tag, value: b}]}}]`,
			live:   `sources: [{path: p, helm: {parameters: [TAG]}}, {path: q, helm: {parameters: [{name: image.tag, value: a}]}}]`,
			result: `sources: [{path: p, helm: {parameters: [TAG]}}, {path: q, helm: {parameters: [{name: image.tag, value: b}]}}]`,
		},
		"the second Helm source's parameter can be removed": {
			was: tracking(), is: tracking(),
			base: `sources: [{path: p, helm: {}}, {path: q, helm: {parameters: [TAG]}}]`, want: `sources: [{path: p, helm: {}}, {path: q}]`,
			live:   `sources: [{path: p, helm: {parameters: [TAG]}}, {path: q, helm: {parameters: [TAG]}}]`,
			result: `sources: [{path: p, helm: {parameters: [TAG]}}, {path: q}]`,
		},
		"new tracking takes over the first Helm source's parameter alone": {
			is:   tracking(),
			base: `sources: [{path: p, helm: {parameters: [TAG]}}, {path: q, helm: {parameters: [TAG]}}]`, want: `sources: [{path: p}, {path: q}]`,
			live:   `sources: [{path: p, helm: {parameters: [TAG]}}, {path: q, helm: {parameters: [TAG]}}]`,
			result: `sources: [{path: p, helm: {parameters: [TAG]}}, {path: q}]`,
		},
		"a newly unmanaged entry is not reset to its starting value": {
			unmanaged: []string{"image.tag"},
			base:      `sources: [{helm: {parameters: [TAG]}}]`, want: `sources: [{helm: {parameters: [{name: image.tag, value: v0}]}}]`,
			live: `source: {helm: {parameters: [TAG]}}`, result: `source: {helm: {parameters: [TAG]}}`,
		},
		"an empty directory block removes nothing": {
			was: tracking(), is: tracking(), base: `sources: [{path: p}]`, want: `sources: [{path: p, directory: {}}]`,
			live: `source: {path: p, helm: {parameters: [TAG]}}`, result: `source: {path: p, helm: {parameters: [TAG]}}`,
		},
		"an empty directory block on a new path removes the old tool's object": {
			was: tracking(), is: tracking(), base: `sources: [{path: p}]`, want: `sources: [{path: q, directory: {}}]`,
			live: `source: {path: p, helm: {parameters: [TAG]}}`, result: `source: {path: q, directory: {}}`,
		},
		"pruning makes way for a declared image of another name": {
			owner: Ownership{PriorOverrides: Overrides{{Tool: updater.Kustomize, Name: "ghcr.io/acme/app", Value: "ghcr.io/acme/app:v2", Claim: Orphaned}}}, prune: true,
			base: `sources: [{kustomize: {images: ["old=ghcr.io/acme/app:v0"]}}]`, want: `sources: [{kustomize: {images: ["old=ghcr.io/acme/app:v0"]}}]`,
			live: `source: {kustomize: {images: ["ghcr.io/acme/app:v2"]}}`, result: `source: {kustomize: {images: ["old=ghcr.io/acme/app:v0"]}}`,
		},
		"an edited starting value is not written": {
			was: tracking(), is: tracking(),
			base: `sources: [{kustomize: {images: ["old=ghcr.io/acme/app:v0"]}}]`, want: `sources: [{kustomize: {images: ["old=ghcr.io/acme/app:v1", "redis:7"]}}]`,
			live: `source: {kustomize: {images: ["ghcr.io/acme/app:v2"]}}`, result: `source: {kustomize: {images: ["ghcr.io/acme/app:v2", "redis:7"]}}`,
		},
		"under git write-back a tag parameter is ours": {
			was: tracking(inGit), is: tracking(inGit),
			base: `sources: [{helm: {parameters: [TAG]}}]`, want: `sources: [{helm: {parameters: [{name: image.tag, value: v3}]}}]`,
			live: `source: {helm: {parameters: [TAG]}}`, result: `source: {helm: {parameters: [{name: image.tag, value: v3}]}}`,
		},
		"an entry that moves to unmanaged_overrides stays": {
			unmanaged: []string{"build"},
			base:      `sources: [{helm: {parameters: [{name: build, value: x}]}}]`, want: `sources: [{helm: {}}]`,
			live: `source: {helm: {parameters: [{name: build, value: x}]}}`, result: `source: {helm: {parameters: [{name: build, value: x}]}}`,
		},
		"pruning makes way for the declared value": {
			owner: Ownership{PriorOverrides: Overrides{{Tool: updater.Helm, Name: "image.tag", Value: "v2", Claim: Orphaned}}}, prune: true,
			base: `sources: [{helm: {parameters: [{name: image.tag, value: v0}]}}]`, want: `sources: [{helm: {parameters: [{name: image.tag, value: v0}]}}]`,
			live: `source: {helm: {parameters: [TAG]}}`, result: `source: {helm: {parameters: [{name: image.tag, value: v0}]}}`,
		},
		"pruning keeps what an ImageUpdater tracks": {
			owner: Ownership{PriorOverrides: Overrides{{Tool: updater.Helm, Name: "image.tag", Value: "v2", Claim: ByResource}}, Updaters: tracksByResource}, prune: true,
			base: `sources: [{}]`, want: `sources: [{}]`, live: `source: {helm: {parameters: [TAG]}}`, result: `source: {helm: {parameters: [TAG]}}`,
		},
		"a presumed entry can be edited": {
			owner: Ownership{UpdatersUnreadable: true},
			base:  `sources: [{kustomize: {images: ["redis:6"]}}]`, want: `sources: [{kustomize: {images: ["redis:8"]}}]`,
			live: `source: {kustomize: {images: ["redis:7", "app:v2"]}}`, result: `source: {kustomize: {images: ["redis:8", "app:v2"]}}`,
		},
		"a field that Argo CD removed is written again beside a new one": {
			was: tracking(), is: tracking(),
			base: `sources: [{kustomize: {labelWithoutSelector: true}}]`, want: `sources: [{kustomize: {labelWithoutSelector: true, namePrefix: x}}]`,
			live:   `source: {kustomize: {images: ["ghcr.io/acme/app:v2"]}}`,
			result: `source: {kustomize: {images: ["ghcr.io/acme/app:v2"], labelWithoutSelector: true, namePrefix: x}}`,
		},
		"a pin on a chart is written at once": {
			was: tracking(), is: tracking(pinned),
			base: `sources: [{ref: v}, {chart: c}]`, want: `sources: [{ref: v}, {chart: c}]`, live: `sources: [{ref: v}, {chart: c}]`,
			result: `sources: [{ref: v}, {chart: c, helm: {parameters: [NAME, {name: image.tag, value: v1, forceString: true}]}}]`,
		},
		"a pin does not guess the tool": {
			was: tracking(), is: tracking(pinned), base: `sources: [{path: p}]`, want: `sources: [{path: p}]`, live: `source: {path: p}`, result: `source: {path: p}`,
		},
		"a pin under git write-back is left to the updater": {
			was: tracking(inGit), is: tracking(inGit, pinned), base: `sources: [{chart: c}]`, want: `sources: [{chart: c}]`, live: `source: {chart: c}`, result: `source: {chart: c}`,
		},
		"a dry source keeps its overrides": {
			was: tracking(), is: tracking(),
			base: `sourceHydrator: {drySource: {path: p, helm: {}}}`, want: `sourceHydrator: {drySource: {path: q, helm: {}}}`,
			live: `sourceHydrator: {drySource: {path: p, helm: {parameters: [TAG]}}}`, result: `sourceHydrator: {drySource: {path: q, helm: {parameters: [TAG]}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			owner, live := tc.owner, liveApplication(t, tc.live, tc.was)
			owner.Prior = Declaration{Spec: parse(t, tc.base), Config: tc.was}
			want := Declaration{Spec: parse(t, tc.want), Config: tc.is, Unmanaged: tc.unmanaged, Prune: tc.prune}
			for _, attempt := range []string{"first", "repeated"} {
				owner.Apply(live, want)
				if diff := cmp.Diff(liveApplication(t, tc.result, tc.is), live); diff != "" {
					t.Fatalf("%s write (-want +got):\n%s", attempt, diff)
				}
			}
		})
	}
}

func TestRead(t *testing.T) {
	for name, tc := range map[string]struct {
		owner       Ownership
		was, is     *updater.Config
		prior, live string
		// declared is empty if there is no drift.
		declared, claims string
	}{
		"the updater's entries add no blocks to the state": {
			was: tracking(), is: tracking(), prior: `sources: [{path: p}]`, live: `source: {path: p, helm: {parameters: [TAG, NAME]}}`,
			claims: "image.name:annotations image.tag:annotations",
		},
		"the default history is no drift":  {prior: `sources: [{}]`, live: `{source: {}, revisionHistoryLimit: 10}`},
		"a declared default history stays": {prior: `{sources: [{}], revisionHistoryLimit: 10}`, live: `{source: {}, revisionHistoryLimit: 10}`},
		"another history is drift": {
			prior: `sources: [{}]`, live: `{source: {}, revisionHistoryLimit: 3}`, declared: `{sources: [{}], revisionHistoryLimit: 3}`,
		},
		"another entry is drift": {
			was: tracking(), is: tracking(), prior: `sources: [{}]`, live: `source: {helm: {parameters: [TAG, {name: a}]}}`,
			declared: `sources: [{helm: {parameters: [{name: a}]}}]`, claims: "image.tag:annotations",
		},
		"a starting value shows as declared": {
			was: tracking(), is: tracking(), prior: `sources: [{helm: {parameters: [{name: image.tag, value: v0}, {name: a}]}}]`,
			live: `source: {helm: {parameters: [{name: a}, TAG]}}`, claims: "image.tag:annotations",
		},
		"an absent starting value is drift": {
			was: tracking(), is: tracking(), prior: `sources: [{helm: {parameters: [TAG]}}]`, live: `source: {}`, declared: `sources: [{}]`,
		},
		"a write just before the annotations were removed by hand is kept": {
			was: tracking(), prior: `sources: [{}]`, live: `source: {helm: {parameters: [TAG]}}`, claims: "image.tag:orphaned",
		},
		"declaring the running value takes an orphan over": {
			owner: Ownership{PriorOverrides: Overrides{{Tool: updater.Helm, Name: "image.tag", Value: "v2", Claim: Orphaned}}},
			prior: `sources: [{helm: {parameters: [TAG]}}]`, live: `source: {helm: {parameters: [TAG]}}`,
		},
		"a starting value that the updater only forced to a string is no drift after tracking ends": {
			owner: Ownership{PriorOverrides: Overrides{{Tool: updater.Helm, Name: "image.tag", Value: "v2", Claim: ByAnnotations}}},
			prior: `sources: [{helm: {parameters: [{name: image.tag, value: v2}]}}]`, live: `source: {helm: {parameters: [TAG]}}`, claims: "image.tag:orphaned",
		},
		"a starting value that an unseen ImageUpdater forced to a string is no drift": {
			owner: Ownership{UpdatersUnreadable: true},
			prior: `sources: [{helm: {parameters: [{name: image.tag, value: v2}]}}]`, live: `source: {helm: {parameters: [TAG]}}`, claims: "image.tag:presumed",
		},
		"an empty directory block gives way to the updater's entries": {
			was: tracking(), is: tracking(), prior: `sources: [{directory: {}}]`, live: `sources: [{helm: {parameters: [TAG]}}]`, claims: "image.tag:annotations",
		},
		"an ImageUpdater claims entries": {
			owner: Ownership{Updaters: tracksByResource}, prior: `sources: [{}]`, live: `source: {kustomize: {images: ["ghcr.io/acme/app:v2"]}}`,
			claims: "ghcr.io/acme/app:resource",
		},
		"an ImageUpdater that the last refresh saw leaves orphans": {
			owner: Ownership{PriorTracked: []updater.Image{{Name: "ghcr.io/acme/app", Helm: &updater.Target{Tag: "build"}}}},
			prior: `sources: [{}]`, live: `source: {helm: {parameters: [{name: build, value: v2}, {name: a}]}}`,
			declared: `sources: [{helm: {parameters: [{name: a}]}}]`, claims: "build:orphaned",
		},
		"so does one that no refresh saw, where the entry looks like its work": {
			owner: Ownership{Updaters: []updater.Resource{}}, prior: `sources: [{helm: {parameters: [{name: image.tag, value: v0}]}}]`,
			live:     `source: {helm: {parameters: [TAG, NAME, {name: a, forceString: true}]}}`,
			declared: `sources: [{helm: {parameters: [{name: image.tag, value: v0}, {name: a, forceString: true}]}}]`,
			claims:   "image.name:orphaned image.tag:orphaned",
		},
		"a changed Kustomize image is drift, if nothing shows that the updater changed it": {
			owner: Ownership{Updaters: []updater.Resource{}}, prior: `sources: [{kustomize: {images: ["redis:6"]}}]`,
			live: `source: {kustomize: {images: ["redis:7"]}}`, declared: `sources: [{kustomize: {images: ["redis:7"]}}]`,
		},
		"a new image is drift beside those that an ImageUpdater tracks": {
			owner: Ownership{Updaters: tracksByResource}, prior: `sources: [{}]`,
			live: `source: {kustomize: {images: ["redis:7"]}}`, declared: `sources: [{kustomize: {images: ["redis:7"]}}]`,
		},
		"unseen ImageUpdaters make new entries no drift": {
			owner: Ownership{UpdatersUnreadable: true}, prior: `sources: [{}]`, live: `source: {helm: {parameters: [TAG, {name: a}]}}`, claims: "image.tag:presumed",
		},
		"but an edit that the updater cannot have made still is": {
			owner: Ownership{UpdatersUnreadable: true}, prior: `sources: [{helm: {parameters: [{name: a, value: x}]}}]`, live: `source: {helm: {parameters: [{name: a, value: z}]}}`,
			declared: `sources: [{helm: {parameters: [{name: a, value: z}]}}]`,
		},
		"an import without ImageUpdaters leaves out only what looks like an image": {
			owner: Ownership{UpdatersUnreadable: true}, live: `source: {helm: {parameters: [TAG, {name: a, forceString: true}]}}`,
			declared: `sources: [{helm: {parameters: [{name: a, forceString: true}]}}]`, claims: "image.tag:presumed",
		},
		"what Argo CD normalises away is no drift": {
			prior: `{syncPolicy: {}, sources: [{helm: {}, kustomize: {forceCommonLabels: true}}]}`, live: `source: {}`,
		},
		"nor is what it adds": {
			prior: `sources: [{directory: {recurse: true}}]`, live: `source: {directory: {recurse: true, jsonnet: {}}}`,
		},
		"nor an object that holds only unknown fields": {
			prior: `sources: [{}, {path: p}]`, live: `{syncPolicy: {future: 1}, sources: [{helm: {future: 1}}, {path: p}]}`,
		},
		"among several sources an empty object counts": {
			prior: `sources: [{path: p, helm: {}}, {path: q}]`, live: `sources: [{path: p}, {path: q, helm: {}}]`, declared: `sources: [{path: p}, {path: q, helm: {}}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			owner, live := tc.owner, liveApplication(t, tc.live, tc.is)
			owner.Prior = Declaration{Spec: parse(t, tc.prior), Config: tc.was}
			overrides, want := owner.Overrides(live), owner.Prior.Spec
			if tc.declared != "" {
				want = parse(t, tc.declared)
			}
			if diff := cmp.Diff(want, known(owner.Declared(live, overrides, known))); diff != "" {
				t.Errorf("declared (-want +got):\n%s", diff)
			}
			var claims []string
			for _, o := range overrides {
				claims = append(claims, fmt.Sprintf("%s:%s", o.Name, o.Claim))
			}
			if got := strings.Join(claims, " "); got != tc.claims {
				t.Errorf("the claims are %q, want %q", got, tc.claims)
			}
		})
	}
}

func TestTheLastWriterTellsAnOrphanFromDrift(t *testing.T) {
	const (
		images     = `{"f:spec": {"f:source": {"f:kustomize": {"f:images": {}}}}}`
		namePrefix = `{"f:spec": {"f:source": {"f:kustomize": {"f:namePrefix": {}}}}}`
	)
	for name, tc := range map[string]struct {
		image, manager, fields string
		orphans                int
	}{
		"the updater changed a declared image":      {"redis:7", "manager", images, 1},
		"the updater changed one of many sources":   {"redis:7", "manager", `{"f:spec": {"f:sources": {}}}`, 1},
		"the updater once wrote some other field":   {"redis:7", "manager", namePrefix, 0},
		"someone added an image in Argo CD's UI":    {"nginx:1", "argocd-server", images, 0},
		"a program that we do not know added one":   {"nginx:1", "other", images, 1},
		"someone edited another field in that time": {"nginx:1", "argocd-server", namePrefix, 1},
	} {
		t.Run(name, func(t *testing.T) {
			live := liveApplication(t, fmt.Sprintf(`source: {kustomize: {images: [%q]}}`, tc.image), nil)
			record := parse(t, fmt.Sprintf(`{manager: %s, fieldsV1: %s}`, tc.manager, tc.fields))
			live.Child("metadata").SetChildren("managedFields", []object.Object{record})
			prior := Declaration{Spec: parse(t, `sources: [{kustomize: {images: ["redis:6"]}}]`)}

			got := Ownership{Prior: prior, Updaters: []updater.Resource{}}.Overrides(live)
			if len(got) != tc.orphans {
				t.Errorf("got the overrides %v, want %d", got, tc.orphans)
			}
		})
	}
}

func TestAnnotationsAreWrittenOnlyWhereTheirMeaningChanges(t *testing.T) {
	live := liveApplication(t, `{}`, nil)
	spelt := updater.Annotations{"image-list": " app=ghcr.io/acme/app ,\n", "app.update-strategy": "semver"}
	live.Child("metadata").SetStringMap("annotations", spelt.Join(nil))
	owner := Ownership{Prior: Declaration{Spec: object.Object{}, Config: tracking()}}

	owner.Apply(live, Declaration{Config: tracking(func(w *updater.Config) { w.ForceUpdate = new(false) })})
	if diff := cmp.Diff(spelt.Join(nil), live.Metadata().Annotations); diff != "" {
		t.Errorf("an equivalent wiring (-want +got):\n%s", diff)
	}
	owner.Apply(live, Declaration{Config: tracking(func(w *updater.Config) { w.Strategy = "name" })})
	want := updater.Annotations{"image-list": spelt["image-list"], "update-strategy": "alphabetical"}
	if diff := cmp.Diff(want.Join(nil), live.Metadata().Annotations); diff != "" {
		t.Errorf("a key that meant nothing must not come to beat the new strategy (-want +got):\n%s", diff)
	}
}

func TestReady(t *testing.T) {
	const spec = `spec: {source: {path: p, chart: ""}, destination: {name: c}}` + "\n"
	const compared = `comparedTo: {source: {path: p}, destination: {name: c, server: s}}`
	for text, want := range map[string]bool{
		spec + `status: {health: {status: Healthy}, sync: {status: Synced, ` + compared + `}}`:                                     true,
		spec + `status: {health: {status: Progressing}, sync: {status: Synced, ` + compared + `}}`:                                 false,
		spec + `status: {health: {status: Healthy}, sync: {status: OutOfSync, ` + compared + `}}`:                                  false,
		spec + `status: {health: {status: Healthy}, sync: {status: Synced, ` + strings.Replace(compared, "h: p", "h: q", 1) + `}}`: false,
		spec + `status: {health: {status: Healthy}, sync: {status: Synced}}`:                                                       false,
	} {
		if got := Ready(parse(t, text)); got != want {
			t.Errorf("Ready(%s) = %v", text, got)
		}
	}
}

func TestAnUnmanagedValueIsShownOnlyIfItCannotBeSecret(t *testing.T) {
	for _, tc := range []struct{ name, value, shown string }{
		{"build", "7", "7"},
		{"image.tag", "1.20.3", "1.20.3"},
		{"db.password", "secret", ""},
		{"db.url", "secret", ""},
		{"image.pullSecret", "secret", ""},
		{"git.repo", "https://bot:secret@git.test", ""},
	} {
		live := liveApplication(t, `source: {helm: {parameters: [{name: `+tc.name+`, value: "`+tc.value+`"}]}}`, nil)
		owner := Ownership{Prior: Declaration{Spec: parse(t, `sources: [{}]`), Unmanaged: []string{tc.name}}}
		// It stays hidden once unmanaged_overrides no longer names it.
		for _, claim := range []Claim{ByName, Orphaned} {
			got := owner.Overrides(live)
			if diff := cmp.Diff(Overrides{{Tool: updater.Helm, Name: tc.name, Value: tc.shown, Claim: claim}}, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			owner.PriorOverrides, owner.Prior.Unmanaged = got, nil
		}
	}
}

func TestAPresumedEntryShowsItsValueOnlyIfItLooksLikeAnImage(t *testing.T) {
	live := liveApplication(t, `source: {helm: {parameters: [TAG, {name: password, value: secret, forceString: true}]}}`, nil)
	got := Ownership{UpdatersUnreadable: true, Prior: Declaration{Spec: parse(t, `sources: [{}]`)}}.Overrides(live)
	if diff := cmp.Diff(Overrides{{Tool: updater.Helm, Name: "image.tag", Value: "v2", Claim: Presumed}, {Tool: updater.Helm, Name: "password", Value: "", Claim: Presumed}}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
