package imageupdater

import (
	"math/rand/v2"
	"testing"
)

func TestMerge(t *testing.T) {
	for name, tc := range map[string]struct{ live, base, want, result string }{
		"unknown fields stay, also through a rename": {
			`{future: 1, applicationRefs: [{namePattern: a, future: 2, images: [{alias: i, imageName: one, manifestTargets: {helm: {tag: t, future: 3}}}]}]}`,
			`{application_ref: [{name_pattern: a, image: [{alias: i, name: one, helm: {image_tag: t}}]}]}`,
			`{application_ref: [{name_pattern: b, image: [{alias: j, name: two, helm: {image_tag: u}}]}]}`,
			`{future: 1, applicationRefs: [{namePattern: b, future: 2, images: [{alias: j, imageName: two, manifestTargets: {helm: {tag: u, future: 3}}}]}]}`,
		},
		"edits made since the plan stay": {
			`{applicationRefs: [{namePattern: theirs}, {namePattern: a, images: [{alias: i, imageName: edited}]}, {namePattern: b}, {namePattern: c}]}`,
			`{application_ref: [{name_pattern: a, image: [{alias: i, name: one}]}, {name_pattern: b}, {name_pattern: c}, {name_pattern: deleted}]}`,
			`{application_ref: [{name_pattern: c}, {name_pattern: a, image: [{alias: i, name: one}, {name: two}]}, {name_pattern: deleted}]}`,
			`{applicationRefs: [{namePattern: c}, {namePattern: a, images: [{alias: i, imageName: edited}, {alias: two, imageName: two}]}, {namePattern: theirs}]}`,
		},
		"a restated value follows its parent": {
			`{commonUpdateSettings: {updateStrategy: name, forceUpdate: false}, applicationRefs: [{namePattern: a, commonUpdateSettings: {updateStrategy: name, forceUpdate: false}}]}`,
			`{strategy: name, application_ref: [{name_pattern: a}]}`,
			`{strategy: latest, application_ref: [{name_pattern: a}]}`,
			`{commonUpdateSettings: {updateStrategy: newest-build, forceUpdate: false}, applicationRefs: [{namePattern: a, commonUpdateSettings: {updateStrategy: newest-build, forceUpdate: false}}]}`,
		},
		"a value that was left to inheritance is written when its parent changes": {
			`{applicationRefs: [{namePattern: a}]}`,
			`{application_ref: [{name_pattern: a, strategy: semver}]}`,
			`{strategy: name, application_ref: [{name_pattern: a, strategy: semver}]}`,
			`{commonUpdateSettings: {updateStrategy: alphabetical, forceUpdate: false}, applicationRefs: [{namePattern: a, commonUpdateSettings: {updateStrategy: semver, forceUpdate: false}}]}`,
		},
		"another spelling writes nothing": {
			`{commonUpdateSettings: {updateStrategy: latest}, applicationRefs: [{namePattern: a}]}`,
			`{strategy: latest, application_ref: [{name_pattern: a}]}`,
			`{strategy: newest-build, application_ref: [{name_pattern: a, strategy: newest-build, write_back: {method: argocd}}]}`,
			`{commonUpdateSettings: {updateStrategy: latest}, applicationRefs: [{namePattern: a}]}`,
		},
		"another target replaces what 1.0 had filled in": {
			`{applicationRefs: [{namePattern: a, images: [{alias: i, imageName: i, manifestTargets: {helm: {spec: s, name: image.name, tag: image.tag}}}]}]}`,
			`{application_ref: [{name_pattern: a, image: [{name: i, helm: {image_spec: s}}]}]}`,
			`{application_ref: [{name_pattern: a, image: [{name: i, kustomize: {image_name: k}}]}]}`,
			`{applicationRefs: [{namePattern: a, images: [{alias: i, imageName: i, manifestTargets: {kustomize: {name: k}}}]}]}`,
		},
		"a correct setting repairs a raw one": {
			`{commonUpdateSettings: {allowTags: "^v"}, applicationRefs: [{namePattern: a}]}`,
			`{raw_spec: '{"commonUpdateSettings":{"allowTags":"^v"}}', application_ref: [{name_pattern: a}]}`,
			`{allow_tags: "^v", application_ref: [{name_pattern: a}]}`,
			`{commonUpdateSettings: {allowTags: "regexp:^v", updateStrategy: semver, forceUpdate: false}, applicationRefs: [{namePattern: a}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := withSpec(parseYAML(t, tc.live))
			for range 2 {
				mustMerge(t, live, declared(t, tc.base), declared(t, tc.want))
				expect(t, live.Child("spec"), parseYAML(t, tc.result))
			}
		})
	}
}

func TestMergeReachesAnyUpdater(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 100 {
		live := stored(randomSpec(random))
		before, base, want := live.Clone(), mustDeclare(t, live, Updater{}), mustDeclare(t, stored(randomSpec(random)), Updater{})
		mustMerge(t, live, base, want)
		if expect(t, mustDeclare(t, stored(live.Child("spec")), want), want); t.Failed() {
			t.Fatalf("from %s\nto %s\nwant %s", toJSON(before), toJSON(live), toJSON(mustSpec(t, want)))
		}
	}
}
