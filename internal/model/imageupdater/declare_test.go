package imageupdater

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestDeclareTypesWorkingUpdaters(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.yaml")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, holdsWhole(t, stored(parseYAML(t, string(text)).Child("spec"))).RawSpec, "")
		})
	}
}

// holdsWhole imports live, and checks that the result is valid, stable, and would create the same again.
func holdsWhole(t *testing.T, live object.Object) Updater {
	t.Helper()
	u := mustDeclare(t, live, Updater{})
	expect(t, places(u.Validate()), nil)
	expect(t, mustDeclare(t, live, u), u)
	if !newReader(live).matchesLive(u) {
		t.Errorf("it would be created as %s", toJSON(mustSpec(t, u)))
	}
	if t.Failed() {
		t.Fatalf("live: %s\ndeclared: %s", toJSON(live["spec"]), toJSON(u))
	}
	return u
}

func TestDeclare(t *testing.T) {
	const (
		liveRef = `applicationRefs: [{namePattern: a, images: [{alias: i, imageName: nginx}]}]`
		ref     = `application_ref: [{name_pattern: a, image: [{alias: i, name: nginx}]}]`
	)
	for name, tc := range map[string]struct{ live, want string }{
		"filled values are left out": {
			`{namespace: argocd, commonUpdateSettings: {updateStrategy: digest}, applicationRefs: [{namePattern: a, images: [
			  {alias: i, imageName: "nginx:stable", commonUpdateSettings: {updateStrategy: digest, allowTags: "regexp:^s"}}]}]}`,
			`{strategy: digest, application_ref: [{name_pattern: a, image: [{alias: i, name: nginx, follow_tag: stable, allow_tags: "^s"}]}]}`,
		},
		"a strategy that the CRD has reset shows": {
			`{commonUpdateSettings: {updateStrategy: name}, applicationRefs: [{namePattern: a, commonUpdateSettings: {allowTags: ""}, images: [{alias: i, imageName: nginx}]}]}`,
			`{strategy: name, application_ref: [{name_pattern: a, strategy: semver, allow_tags: any, image: [{alias: i, name: nginx}]}]}`,
		},
		"plain git under a Secret does not inherit it": {
			`{writeBackConfig: {method: "git:secret:argocd/g"}, applicationRefs: [{namePattern: a, writeBackConfig: {method: git}, images: [{alias: i, imageName: nginx}]}]}`,
			`{write_back: {method: git, credentials: "secret:argocd/g"}, application_ref: [{name_pattern: a, write_back: {method: git, credentials: repocreds}, image: [{alias: i, name: nginx}]}]}`,
		},
		"annotations are not verified from above": {
			`{imagesVerification: {cosignKey: {secretName: s, key: k}}, applicationRefs: [{namePattern: a, useAnnotations: true}]}`,
			`{verification: {cosign_key: {secret_name: s, key: k}}, application_ref: [{name_pattern: a, use_annotations: true, verification: {enabled: false}}]}`,
		},
		"a filter that allows nothing stays raw": {
			`{commonUpdateSettings: {updateStrategy: name, allowTags: "^v"}, ` + liveRef + `}`, `{strategy: name, raw_spec: '{"commonUpdateSettings":{"allowTags":"^v"}}', ` + ref + `}`,
		},
		"a broken image stays raw, and its neighbour typed": {
			`{applicationRefs: [{namePattern: a, images: [{alias: b, imageName: "nginx:latest"}, {alias: i, imageName: nginx}]}]}`,
			`{raw_spec: '{"applicationRefs":[{"images":[{"alias":"b","imageName":"nginx:latest"}],"namePattern":"a"}]}', ` + ref + `}`,
		},
		"a pin is recognised": {
			`{applicationRefs: [{namePattern: a, images: [{alias: i, imageName: nginx, commonUpdateSettings: {updateStrategy: alphabetical, allowTags: 'regexp:^1\.2$', ignoreTags: [""]}}]}]}`,
			`{application_ref: [{name_pattern: a, image: [{alias: i, name: nginx, pin: "1.2"}]}]}`,
		},
		"a field of a later CRD is not ours": {`{schedule: daily, ` + liveRef + `}`, `{` + ref + `}`},
		"no spec at all":                     {`{}`, `{raw_spec: "{}"}`},
	} {
		t.Run(name, func(t *testing.T) { expect(t, holdsWhole(t, stored(parseYAML(t, tc.live))), declared(t, tc.want)) })
	}
}

func TestDeclareKeepsSpelling(t *testing.T) {
	const text = `{strategy: Latest, ignore_tags: [dev], force_update: false, application_ref: [{name_pattern: a, allow_tags: "regexp:^v", use_annotations: false, image: [
	  {name: one, pin: "1.0", ignore_tags: [x], helm: {image_spec: image}}, {name: two, strategy: semver, constraint: ">=1, <2", ignore_tags: []}, {name: three}]}]}`
	live := stored(mustSpec(t, declared(t, text)))
	images := live.Child("spec").Children("applicationRefs")[0].Children("images")
	Complete(live, []string{"spec.namespace", "spec.applicationRefs[0].images[0].manifestTargets.helm.name"})
	delete(images[1].Child("commonUpdateSettings"), "ignoreTags")
	expect(t, mustDeclare(t, live, declared(t, text)), declared(t, text))

	images[2]["imageName"] = "other"
	want := declared(t, text)
	want.Refs[0].Images[2].Alias, want.Refs[0].Images[2].Name = "three", "other"
	expect(t, mustDeclare(t, live, declared(t, text)), want)
}

// randomSpec returns a spec that the API server accepts, in which most settings work and some do not.
func randomSpec(random *rand.Rand) object.Object {
	pick := func(o object.Object, odds int, path string, values ...any) {
		if random.IntN(odds) == 0 {
			field{path: path}.set(o, values[random.IntN(len(values))])
		}
	}
	level := func(o object.Object, writesBack bool) object.Object {
		pick(o, 4, strategy.path, "semver", "latest", "newest-build", "Digest", "digest ", "newest", "")
		pick(o, 6, forceUpdate.path, true, false)
		pick(o, 5, "commonUpdateSettings.allowTags", "regexp:^v", "regexp:^v$", "REGEXP:a", "any", "regexp:any", "^v", "regexp:(", "regexp:a ", "")
		pick(o, 5, "commonUpdateSettings.ignoreTags", []any{"a*"}, []any{}, []any{""}, []any{"^a"}, []any{" a", "a,b"})
		pick(o, 8, "commonUpdateSettings.platforms", []any{"linux/arm64"}, []any{}, []any{"arm"})
		pick(o, 8, "commonUpdateSettings.pullSecret", "pullsecret:argocd/p", "p", "")
		key := func(name string) map[string]any { return map[string]any{"secretName": name, "key": "k"} }
		pick(o, 5, "imagesVerification", map[string]any{"enabled": false}, map[string]any{"enabled": false, "cosignKey": key("s")},
			map[string]any{"cosignKey": key("s")}, map[string]any{"cosignKey": key("t")}, map[string]any{"cosignKey": key("a/b")})
		if writesBack {
			pick(o, 2, method.path, "argocd", "git", "git:repocreds", "git:secret:argocd/g", "git:nonsense")
			pick(o, 4, "writeBackConfig.gitConfig.branch", "main", "main:push", ":push", "main:", "a:b:c", "")
			pick(o, 4, "writeBackConfig.gitConfig.writeBackTarget", "helmvalues", "kustomization:/a", "values.yaml", ":a", "")
			pick(o, 6, "writeBackConfig.gitConfig.repository", "https://git.example.com/a", " x", "")
			pick(o, 6, "writeBackConfig.gitConfig.pullRequest", map[string]any{"github": map[string]any{}}, map[string]any{"gitlab": map[string]any{}})
		}
		return o
	}
	spec := level(object.Object{}, true)
	pick(spec, 6, "namespace", "argocd", "apps", "")
	patterns := []string{"a", "b-*", "*", "c?", "d", "e[", " a", ""}
	var refs []object.Object
	for _, p := range random.Perm(len(patterns))[:1+random.IntN(3)] {
		ref := level(object.Object{"namePattern": patterns[p]}, true)
		pick(ref, 4, "useAnnotations", true)
		pick(ref, 4, "labelSelectors", map[string]any{}, map[string]any{"matchLabels": map[string]any{"a": ""}}, map[string]any{"matchLabels": map[string]any{"a b": "c"}},
			map[string]any{"matchExpressions": []any{map[string]any{"key": "a", "operator": "Exists"}}}, map[string]any{"matchExpressions": []any{map[string]any{"key": "a", "operator": "in"}}})
		var images []object.Object
		for _, a := range random.Perm(4)[:1+random.IntN(3)] {
			image := level(object.Object{"alias": "abcd"[a : a+1]}, false)
			pick(image, 1, "imageName", "nginx", "ghcr.io/a", "ghcr.io/b", "ghcr.io/a:~1", "ghcr.io/a:>=1, <2", "a:latest", "a:", "a@sha256:1", "A", " a", "")
			pick(image, 3, targetsKey, map[string]any{"helm": map[string]any{}}, map[string]any{"helm": map[string]any{"name": "n", "tag": "t"}},
				map[string]any{"helm": map[string]any{"name": "n ", "spec": ""}}, map[string]any{"kustomize": map[string]any{"name": ""}},
				map[string]any{"kustomize": map[string]any{"name": "k"}}, map[string]any{"plugin": map[string]any{"name": "N", "tag": "T"}}, map[string]any{"plugin": map[string]any{"name": " ", "tag": "T"}})
			images = append(images, image)
		}
		ref.SetChildren("images", images)
		refs = append(refs, ref)
	}
	spec.SetChildren("applicationRefs", refs)
	return spec
}

func TestDeclareHoldsAnyUpdater(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 200 {
		holdsWhole(t, stored(randomSpec(random)))
	}
}
