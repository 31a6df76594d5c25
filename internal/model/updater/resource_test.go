package updater

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestChoose(t *testing.T) {
	const images = `images: [{alias: a, imageName: x}]`
	ref := func(pattern, more string) string {
		return `{namePattern: "` + pattern + `", ` + images + `, ` + more + `}, `
	}
	for name, tc := range map[string]struct {
		refs string
		// want is the index of the reference, or -1.
		want int
	}{
		"none matches":                    {ref("web", "") + ref("*", `labelSelectors: {matchLabels: {env: dev}}`), -1},
		"a name beats labels":             {ref("*", `labelSelectors: {matchLabels: {env: prod}}`) + ref("shop-api", ""), 1},
		"even an empty selector beats":    {ref("shop-ap?", "") + ref("*", `labelSelectors: {}`), 1},
		"more conditions win":             {ref("shop-*", `labelSelectors: {}`) + ref("*", `labelSelectors: {matchExpressions: [{key: env, operator: Exists}]}`), 1},
		"more letters win, but not a set": {ref("[a-z][a-z]op*", "") + ref("sho*", ""), 1},
		"the first wins a tie":            {ref("s*", "") + ref("*i", ""), 0},
		"a malformed selector":            {ref("shop-api", `labelSelectors: {matchExpressions: [{key: env, operator: in}]}`) + ref("*", ""), 1},
		"a malformed pattern stops all":   {ref("*", "") + ref("[", ""), -1},
		"no annotations to use":           {ref("shop-api", `useAnnotations: true`) + ref("*", ""), 1},
		"unusable credentials":            {ref("shop-api", `writeBackConfig: {method: "git:token"}`) + ref("*", ""), 1},
		"a pull request from a branch":    {ref("shop-api", `writeBackConfig: {method: git, gitConfig: {branch: "a:b", pullRequest: {github: {}}}}`) + ref("*", ""), 1},
		"usable git":                      {ref("shop-api", `writeBackConfig: {method: "git:secret:n/s", gitConfig: {branch: "a:b"}}`) + ref("*", ""), 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := decode[Resource](t, `metadata: {namespace: argocd}, spec: {applicationRefs: [`+tc.refs+`]}`)
			got, _, ok := r.Choose(object.Ref{Namespace: "argocd", Name: "shop-api"}, object.Metadata{Labels: map[string]string{"env": "prod"}})
			if !ok {
				got = -1
			}
			expect(t, got, tc.want)
		})
	}
}

func TestChooseByNamespace(t *testing.T) {
	r := decode[Resource](t, `metadata: {namespace: own}, spec: {namespace: named, applicationRefs: [{namePattern: "*", useAnnotations: true}]}`)
	for namespace, want := range map[string]bool{"own": true, "named": true, "other": false} {
		if _, _, got := r.Choose(object.Ref{Namespace: namespace, Name: "a"}, object.Metadata{Annotations: map[string]string{Prefix + KeyImageList: "x"}}); got != want {
			t.Errorf("an Application in %s is chosen: %v", namespace, got)
		}
	}
}

func TestSpecTrack(t *testing.T) {
	spec := decode[Spec](t, `commonUpdateSettings: {updateStrategy: name, allowTags: "regexp:v", ignoreTags: [a]},
	  writeBackConfig: {gitConfig: {branch: main}}, imagesVerification: {cosignKey: {secretName: s, key: k}}, applicationRefs: [
	  {namePattern: git, writeBackConfig: {method: git, gitConfig: {pullRequest: {gitlab: {}}}}, commonUpdateSettings: {ignoreTags: [b]}, images: [
	    {alias: a, imageName: x, manifestTargets: {plugin: {spec: IMAGE}}},
	    {alias: b, imageName: "z:~1", commonUpdateSettings: {updateStrategy: "", allowTags: ""}, imagesVerification: {enabled: false}}]},
	  {namePattern: spec, images: [{alias: a, imageName: x}]},
	  {namePattern: annotated, useAnnotations: true}]`)
	annotations := map[string]string{Prefix + KeyImageList: "own"}

	expect(t, spec.Track(spec.ApplicationRefs[0], annotations), EffectiveConfig{
		WriteBack: RawWriteBack{Method: "git", Branch: "main", PullRequest: "gitlab"},
		Images: []Tracked{
			{
				Reference: Reference{Alias: "a", Repository: "x"}, Identifier: "x", Plugin: Target{Spec: "IMAGE"}, Verification: spec.Verification,
				Settings: Settings{Strategy: "name", AllowTags: "regexp:v", IgnoreTags: []string{"b"}},
			},
			{Reference: Reference{Alias: "b", Repository: "z", Tag: "~1"}, Identifier: "z:~1", Settings: Settings{Strategy: "semver", AllowTags: "any", IgnoreTags: []string{"b"}}},
		},
	})
	// The branch is there for another reference, so it is not ignored.
	expect(t, places(spec.Track(spec.ApplicationRefs[1], annotations).Faults()), "")
	expect(t, spec.Track(spec.ApplicationRefs[2], annotations), Annotations{KeyImageList: "own"}.Track(Latest))
}
