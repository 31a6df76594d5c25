package imageupdater

import "testing"

func TestSpec(t *testing.T) {
	for name, tc := range map[string]struct{ declared, want string }{
		"an image's block gets the inherited strategy and force": {
			`{strategy: latest, force_update: true, application_ref: [{name_pattern: api, image: [{alias: a, name: ghcr.io/a, allow_tags: "^v"}, {alias: b, name: ghcr.io/b}]}]}`,
			`{commonUpdateSettings: {updateStrategy: newest-build, forceUpdate: true}, applicationRefs: [{namePattern: api, images: [
			  {alias: a, imageName: ghcr.io/a, commonUpdateSettings: {updateStrategy: newest-build, forceUpdate: true, allowTags: "regexp:^v"}}, {alias: b, imageName: ghcr.io/b}]}]}`,
		},
		"a reference's write-back gets the inherited method": {
			`{write_back: {method: git, credentials: "secret:argocd/git", pull_request: github}, application_ref: [{name_pattern: api, write_back: {target: kustomization}}]}`,
			`{writeBackConfig: {method: "git:secret:argocd/git", gitConfig: {pullRequest: {github: {}}}},
			  applicationRefs: [{namePattern: api, writeBackConfig: {method: "git:secret:argocd/git", gitConfig: {writeBackTarget: kustomization}}}]}`,
		},
		"half of a joined setting borrows the other half": {
			`{write_back: {method: git, credentials: "secret:argocd/git", branch: main, target: helmvalues}, application_ref: [
			  {name_pattern: a, write_back: {method: git, push_branch: bump, path: prod.yaml}}, {name_pattern: b, write_back: {credentials: repocreds}}]}`,
			`{writeBackConfig: {method: "git:secret:argocd/git", gitConfig: {branch: main, writeBackTarget: helmvalues}}, applicationRefs: [
			  {namePattern: a, writeBackConfig: {method: "git:secret:argocd/git", gitConfig: {branch: "main:bump", writeBackTarget: "helmvalues:prod.yaml"}}},
			  {namePattern: b, writeBackConfig: {method: "git:repocreds"}}]}`,
		},
		"verification is inherited by blocks, and by a reference that uses annotations": {
			`{verification: {enabled: false, cosign_key: {secret_name: s, key: k}}, application_ref: [{name_pattern: a, use_annotations: true},
			  {name_pattern: b, verification: {enabled: true}}, {name_pattern: c, verification: {cosign_key: {secret_name: t, key: k}}}]}`,
			`{imagesVerification: {enabled: false, cosignKey: {secretName: s, key: k}}, applicationRefs: [
			  {namePattern: a, useAnnotations: true, imagesVerification: {enabled: false}},
			  {namePattern: b, imagesVerification: {enabled: true, cosignKey: {secretName: s, key: k}}},
			  {namePattern: c, imagesVerification: {enabled: false, cosignKey: {secretName: t, key: k}}}]}`,
		},
		"a pin overrides the inherited ignore list with one that the updater keeps": {
			`{ignore_tags: ["*-rc*"], application_ref: [{name_pattern: api, image: [{name: ghcr.io/acme/api, constraint: "~1", pin: 1.0.0-rc1}]}]}`,
			`{commonUpdateSettings: {updateStrategy: semver, forceUpdate: false, ignoreTags: ["*-rc*"]}, applicationRefs: [{namePattern: api, images: [{alias: api, imageName: ghcr.io/acme/api,
			  commonUpdateSettings: {updateStrategy: alphabetical, forceUpdate: false, allowTags: 'regexp:^1\.0\.0-rc1$', ignoreTags: [""]}}]}]}`,
		},
		"what says nothing is left out, so that older CRDs take it": {
			`{application_namespace: argocd, write_back: {}, application_ref: [{name_pattern: " api\n", use_annotations: false, match_labels: {}, image: [{name: "nginx ", helm: {}}]}]}`,
			`{applicationRefs: [{namePattern: api, images: [{alias: nginx, imageName: nginx}]}]}`,
		},
		"raw settings join their reference and image": {
			`{raw_spec: '{"applicationRefs":[{"namePattern":"api","images":[{"alias":"a","commonUpdateSettings":{"allowTags":"^v"}},{"alias":"b","imageName":"B"}]}]}',
			  strategy: name, application_ref: [{name_pattern: api, image: [{alias: a, name: nginx}]}]}`,
			`{commonUpdateSettings: {updateStrategy: alphabetical, forceUpdate: false}, applicationRefs: [{namePattern: api, images: [
			  {alias: a, imageName: nginx, commonUpdateSettings: {updateStrategy: alphabetical, forceUpdate: false, allowTags: "^v"}}, {alias: b, imageName: B}]}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, mustSpec(t, declared(t, tc.declared)), parseYAML(t, tc.want)) })
	}
}

func TestCompleteFillsOnlyWhatIsDemanded(t *testing.T) {
	o := withSpec(parseYAML(t, `{applicationRefs: [{namePattern: a, images: [{alias: a, manifestTargets: {helm: {tag: t}}}, {alias: b, manifestTargets: {helm: {spec: s}}}]}]}`))
	Complete(o, []string{"spec.namespace", "spec.applicationRefs[0].images[0].manifestTargets.helm.name", "spec.applicationRefs[0].images[1].imageName"})
	expect(t, o.Child("spec"), parseYAML(t, `{namespace: argocd, applicationRefs: [{namePattern: a, images: [
	  {alias: a, manifestTargets: {helm: {name: image.name, tag: t}}}, {alias: b, manifestTargets: {helm: {spec: s}}}]}]}`))
}

func TestPrunedNamesAttributes(t *testing.T) {
	u := declared(t, `{write_back: {method: git, pull_request: github}, verification: {enabled: false}, application_ref: [
	  {name_pattern: a, match_labels: {team: x}, image: [{name: one}, {name: two, plugin: {image_spec: IMAGE}}]}, {name_pattern: b, use_annotations: true}]}`)
	crd := parseYAML(t, `{spec: {versions: [{name: v1alpha1, schema: {openAPIV3Schema: {properties: {spec: {properties: {
	  writeBackConfig: {properties: {method: {}, gitConfig: {properties: {branch: {}}}}},
	  applicationRefs: {items: {properties: {namePattern: {}, labelSelectors: {properties: {matchLabels: {additionalProperties: {}}}},
	    images: {items: {properties: {alias: {}, imageName: {}, manifestTargets: {properties: {helm: {}}}}}}}}}}}}}}}]}}`)
	spec := mustSpec(t, u)
	expect(t, places(u.Pruned(spec, Unknown(spec, crd))),
		[]string{"field-pruned 1/2 plugin", "field-pruned 2/0 use_annotations", "field-pruned 0/0 verification", "field-pruned 0/0 write_back.pull_request"})
	// An update may send the reference's copy alone.
	expect(t, places(u.Pruned(spec, []string{"spec.applicationRefs[1].imagesVerification"})), []string{"field-pruned 2/0 verification"})
}
