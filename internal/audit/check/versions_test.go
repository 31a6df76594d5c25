package check

import (
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func pushingTo(branch string) string { return inGit + `, git-branch: "main:` + branch + `"` }

// deployedAs gives the facts an updater that watches only its own namespace, with the given fields in its Deployment.
func deployedAs(metadata, container string) scene {
	return scene{version: "1.2.0", edit: installed("", func(_ *Facts, i *Installation) {
		o, _ := object.Parse([]byte(`{"metadata": {"name": "updater", "namespace": "argocd"` + metadata + `},
			"spec": {"template": {"spec": {"containers": [{"image": "argocd-image-updater"` + container + `}]}}}, "status": {"readyReplicas": 1}}`))
		deployment, _ := updater.ParseDeployment(o)
		i.Deployment, i.Scope = &deployment, &updater.Scope{WatchNamespaces: []string{"updater"}}
	})}
}

// forbidding makes every Secret that the facts want one that the updater may not read.
func forbidding(secret object.Object) func(*Facts) {
	return func(f *Facts) {
		holding("", secret)(f)
		f.ForbiddenSecrets = f.WantedSecrets()
	}
}

const (
	ecrImage    = "1.dkr.ecr.eu-west-1.amazonaws.com/api"
	forcedInCR  = "commonUpdateSettings: {forceUpdate: true, updateStrategy: digest}, applicationRefs: [{namePattern: api, images: [{alias: a, imageName: 'nginx:pr-7'}]}]"
	otherGitHub = "\n- {name: Other, prefix: ghcr.io, api_url: 'https://ghcr.io', credentials: 'env:"
)

// versionCases are mostly about what differs between versions of the updater, or between ways of installing it.
var versionCases = map[string]ruleCase{
	"white space hides no other fault": {code: "digest-needs-tag", says: "follow_tag", beside: "value-whitespace",
		fires: scene{list: "app=" + image, keys: `update-strategy: digest, app.helm.image-tag: "image.tag\n"`, source: helm},
		miss:  scene{list: "app=" + image + ":latest"}},
	"white space hides no other rule": {code: "image-not-running", says: "redis", beside: "value-whitespace",
		fires: scene{keys: "update-strategy: 'semver '", status: synced("redis:7")}, miss: scene{status: synced(image + ":1.0.0")}},
	"white space in two values": {code: "value-whitespace", says: `Write "semver" and "any"`,
		fires: scene{keys: "update-strategy: 'semver ', allow-tags: 'any '"}, miss: scene{version: "1.1.0"}},
	"a space after an alias that has keys": {code: "value-whitespace", says: `"app "`,
		fires: scene{list: "app =nginx", keys: "app.update-strategy: name"}, miss: scene{keys: "update-strategy: name"}},
	"a line break in a filter": {code: "allow-tags-invalid", says: `"^a$|^b$"`,
		fires: scene{keys: `allow-tags: "regexp:^a$|\n^b$"`}, miss: scene{keys: "allow-tags: 'regexp:^[^ ]+$'"}},
	"globs that a space separates": {code: "ignore-tags-not-glob", says: "white space",
		fires: scene{keys: "ignore-tags: 'latest main'"}, miss: scene{keys: "ignore-tags: 'latest, main'"}},

	"a line break in a branch": {code: "git-branch-invalid", says: "Git refuses", beside: "git-branch-not-tracked",
		fires: scene{keys: inGit + `, git-branch: "ma\nin"`}, miss: scene{keys: inGit + ", git-branch: main"}},
	"a line break in a path": {code: "git-target-invalid", says: "line break", beside: "git-target-not-read",
		fires: scene{keys: inGit + `, write-back-target: "kustomization:a\nb"`}, miss: scene{keys: inGit + ", write-back-target: kustomization"}},
	"a space in a push branch": {code: "git-branch-invalid", says: `"a #b"`, fires: scene{keys: pushingTo("a #b")}, miss: scene{keys: pushingTo("a#b")}},
	"a tab in a push branch":   {code: "git-branch-invalid", says: "pushes nothing", fires: scene{keys: pushingTo(`a\tb`)}, miss: scene{keys: pushingTo("a-{{ .SHA256 }}")}},
	"the Application's name in a push branch in 0.x": {code: "git-branch-invalid", says: "has no .AppName",
		fires: scene{keys: pushingTo("up-{{.AppName}}")}, miss: scene{keys: pushingTo("up.AppName")}},
	"the Application's name in a push branch in 1.3": {code: "git-branch-invalid", says: "share one branch",
		fires: scene{version: "1.3.0", keys: pushingTo("up-{{.AppName}}")}, miss: scene{keys: pushingTo("up-api")}},
	"nothing but that name in a push branch": {code: "git-branch-invalid", says: "pushes nothing",
		fires: scene{version: "1.3.0", keys: pushingTo("up/{{.AppName}}")}, miss: scene{keys: pushingTo("up/api")}},
	"a digest in a push branch": {code: "git-branch-invalid", says: "colon",
		fires: scene{list: image + ":main", keys: "update-strategy: digest, " + pushingTo("up-{{range .Images}}{{.NewTag}}{{end}}")},
		miss:  scene{keys: "update-strategy: digest, " + pushingTo("up-{{range .Images}}{{slice .NewTag 7 14}}{{end}}")}},

	"a forced digest in 1.0.0": {code: "force-update-drops-constraint", says: "nothing is deployed",
		fires: scene{version: "1.0.0", list: none, updaters: []string{forcedInCR}}, miss: scene{version: "1.0.1"}},
	"a field of Argo CD 2.14 under 0.16": {code: "updater-drops-field", says: "helm.skipTests. Upgrade it to 0.17.0",
		fires: scene{version: "0.16.0", source: "helm: {skipTests: true}"}, miss: scene{version: "0.17.0"}},
	"a field that no release keeps": {code: "updater-drops-field", says: "every release up to 1.3.0",
		fires: scene{version: "1.3.0", spec: "sources: [{repoURL: " + repo + ", path: api, helm: {}}, " +
			"{repoURL: " + repo + ", path: extra, directory: {disableExtensionFilter: true}}]"},
		miss: scene{spec: "sources: [{repoURL: " + repo + ", path: api, helm: {}}, {repoURL: " + repo + ", path: extra, directory: {recurse: true}}]"}},
	"latest, out of habit": {code: "constraint-ignored", says: "ignores the tag latest",
		fires: scene{list: image + ":latest", keys: "update-strategy: newest-build"}, miss: scene{keys: "update-strategy: digest"}},
	"fields of two releases": {code: "updater-drops-field", says: "tagPrefix and name. Upgrade it to 1.3.0",
		fires: scene{version: "0.16.0", source: "name: api, tagPrefix: api/"}, miss: scene{version: "1.3.0"}},
	"library up to 1.3": {code: "library-path-stripped", says: "quay.io/api",
		fires: scene{version: "unknown", list: "app=quay.io/library/api", status: synced("quay.io/library/api:1.0.0")}, miss: scene{version: "1.4.0"}},
	"library beside an operator up to 1.3": {code: "library-constraint-mismatch", says: "force_update",
		fires: scene{list: "app=quay.io/library/api:~1"}, miss: scene{version: "1.4.0"}},

	"a wrong application_namespace": {code: "selector-matches-nothing", says: "Remove application_namespace",
		fires: scene{version: "1.0.2", declared: true, updaters: []string{"namespace: default, applicationRefs: [{namePattern: web, " + apiImages + "}]"}},
		miss:  scene{updaters: []string{"namespace: argocd, " + tracksAPI}}},
	"raw settings beside use_annotations": {code: "cr-settings-ignored", says: "writeBackConfig",
		fires: scene{declared: true, updaters: []string{"writeBackConfig: {method: git}, " + adopter}},
		miss:  scene{updaters: []string{"writeBackConfig: {method: argocd}, " + adopter}}},
	"a CRD that fills in no strategy": {code: "inherited-setting-reset", says: "newest-build",
		fires: scene{list: none, updaters: []string{resetStrategy}},
		miss:  scene{updaters: []string{strings.ReplaceAll(resetStrategy, ", forceUpdate: false", "")}}},

	"an updater that the operator installed": {code: "namespace-not-watched", says: `spec.imageUpdater.env of the ArgoCD resource "gitops"`,
		fires: deployedAs(`, "ownerReferences": [{"kind": "ArgoCD", "name": "gitops"}]`, ""), miss: scene{metadata: "namespace: updater"}},
	"namespaces in a flag": {code: "namespace-not-watched", says: "--watch-namespaces",
		fires: deployedAs("", `, "args": ["--watch-namespaces=updater"]`), miss: scene{metadata: "namespace: updater"}},
	"namespaces in the ConfigMap": {code: "namespace-not-watched", says: "watch.namespaces in the ConfigMap",
		fires: deployedAs("", ""), miss: scene{metadata: "namespace: updater"}},

	"a login kept for as long as its token lives": {code: "registry-credentials-stale", says: "for 12h",
		fires: scene{list: ecrImage, edit: installed(ecr+", credsexpire: 12h}", nil)}, miss: scene{version: "1.2.2"}},
	"two entries with one prefix": {code: "registry-prefix-duplicate", says: "The last entry wins",
		fires: scene{edit: installed(ghcr("credentials: 'env:A'")+otherGitHub+"B'}", nil)},
		miss:  scene{edit: installed(ghcr("credentials: 'env:A'")+otherGitHub+"A'}", nil)}},
	"a forbidden git Secret that 1.3 refuses anyway": {code: "secret-cross-namespace", says: "argocd/login",
		fires: scene{version: "1.3.0", metadata: "namespace: shop", keys: gitSecret, edit: forbidding(secretOf(noon, "username", "bot", "password", "secret"))},
		miss:  scene{keys: inGit}},
	"a missing pull Secret that 1.3 refuses anyway": {code: "secret-cross-namespace", says: "skips the image",
		fires: scene{version: "1.3.0", metadata: "namespace: shop", keys: pullSecret, edit: holding("", nil)}, miss: scene{keys: "pull-secret: 'env:LOGIN'"}},
	"a cosign key that the updater may not read": {code: "secret-unreadable", says: "cosign key",
		fires: scene{list: none, updaters: []string{cosign + ", " + tracksAPI}, edit: forbidding(secretOf(noon, "pub", "key"))},
		miss:  scene{edit: holding("", secretOf(noon, "pub", "key"))}},
}
