package check

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const (
	writesValuesFile = helmKeys + ", " + inGit + ", write-back-target: "
	twoSources       = "sources: [{" + chartRepo + ", helm: {valueFiles: [$values/api/prod.yaml]}}, " + valuesSource + "]"
	withHost         = "helm: {parameters: [{name: ingress.host, value: a}]}"
)

func formerly(back updater.RawWriteBack) func(*Facts) {
	return func(f *Facts) {
		f.Before = &back
		f.App.Before = &application.View{Spec: application.Spec{Source: &application.Source{}}}
	}
}

// besideOtherWriter gives the Application a neighbour that commits to the same entry, but for one edit.
func besideOtherWriter(edit func(*GitEntry)) func(*Facts) {
	return func(f *Facts) {
		f.OtherGitEntries = f.GitEntries()
		f.OtherGitEntries[0].Application.Name = "prod"
		edit(&f.OtherGitEntries[0])
	}
}

var gitCases = map[string]ruleCase{
	"one entry, and another choice of tag": {code: "git-entry-shared", says: "argocd/prod",
		fires: scene{keys: writesValuesFile + "helmvalues", source: helm, edit: besideOtherWriter(func(e *GitEntry) { e.Choice = "pin" })},
		miss:  scene{edit: besideOtherWriter(func(*GitEntry) {})}},
	"one entry over SSH, and another branch": {code: "git-entry-shared", says: "argocd/prod",
		fires: scene{keys: writesValuesFile + "helmvalues", source: helm, edit: besideOtherWriter(func(e *GitEntry) {
			e.Choice, e.Repository = "pin", "git@git.example.com:acme/deploy"
		})},
		miss: scene{edit: besideOtherWriter(func(e *GitEntry) { e.Choice, e.Revision = "pin", "prod" })}},
	"the chart's repository by name": {code: "git-repository-not-git", says: "charts.example.com", beside: "git-target-not-read",
		fires: scene{source: chartRepo, keys: inGit + ", git-branch: main, git-repository: 'https://charts.example.com'"},
		miss:  scene{keys: inGit + ", git-branch: main, git-repository: '" + repo + "'"}},
	"a chart alone": {code: "git-repository-not-git", says: "charts.example.com",
		fires: scene{keys: inGit, source: chartRepo}, miss: scene{keys: "write-back-method: argocd"}},
	"a chart with values in git": {code: "git-repository-not-git", says: `repository = "` + repo,
		fires: scene{keys: writesValuesFile + "'helmvalues:/api/prod.yaml'", spec: twoSources},
		miss:  scene{keys: writesValuesFile + "'helmvalues:/api/prod.yaml', git-repository: '" + repo + "'"}},

	"a commit as the base": {code: "git-branch-invalid", says: "not a branch",
		fires: scene{keys: inGit, source: "targetRevision: 3b9e1f07c2a84d65e0b7f3a19c5d2e8460af71bc"}, miss: scene{source: "targetRevision: HEAD"}},
	"a branch by its full name, and the advice": {code: "git-branch-invalid", says: `Set branch = "main"`,
		fires: scene{keys: inGit, source: "targetRevision: refs/heads/main"}, miss: scene{keys: inGit + ", git-branch: main"}},
	"a tag as the base": {code: "git-branch-invalid", says: "like a tag",
		fires: scene{keys: inGit, source: "targetRevision: v2.7.0"}, miss: scene{source: "targetRevision: release-2.7"}},
	"a chart's version as the base": {code: "git-branch-invalid", says: "version of a chart",
		fires: scene{keys: writesValuesFile + "'helmvalues:/api/prod.yaml', git-repository: 'git@git.example.com:acme/deploy'", spec: twoSources},
		miss:  scene{keys: writesValuesFile + "'helmvalues:/api/prod.yaml', git-repository: 'git@git.example.com:acme/deploy', git-branch: main"}},
	"another branch": {code: "git-branch-not-tracked", says: `Set branch = "main"`,
		fires: scene{keys: inGit + ", git-branch: master"}, miss: scene{source: "targetRevision: HEAD"}},
	"another branch with no review": {code: "git-branch-not-tracked", says: `push_branch = "bump"`,
		fires: scene{keys: inGit + ", git-branch: bump"}, miss: scene{keys: inGit + ", git-branch: 'main:bump'"}},

	"a values file that is not listed": {code: "git-target-not-read", says: `path = "/api/values-prod.yaml"`,
		fires: scene{keys: writesValuesFile + "'helmvalues:values-prd.yaml'", source: "helm: {valueFiles: [values-prod.yaml]}"},
		miss:  scene{source: "helm: {valueFiles: ['../api/values-*.yaml']}"}},
	"the chart's own values are listed": {code: "git-target-not-read", says: `path = "/api/values.yaml"`,
		fires: scene{keys: writesValuesFile + "'helmvalues:/environments/production/shop.yaml'", source: "helm: {valueFiles: [values.yaml]}"},
		miss:  scene{keys: writesValuesFile + "'helmvalues:/api/values.yaml'"}},
	"a path from the wrong directory": {code: "git-target-not-read", says: "commit to prod.yaml",
		fires: scene{keys: writesValuesFile + "'helmvalues:prod.yaml', git-repository: '" + repo + "'", spec: twoSources},
		miss:  scene{keys: writesValuesFile + "'helmvalues:api/prod.yaml', git-repository: '" + repo + "'"}},
	"a dot for the kustomization behind a chart": {code: "git-target-not-read", says: `path = "/api"`,
		fires: scene{version: "1.3.0", keys: inGit + ", write-back-target: 'kustomization:./'", spec: sourcesOf(database, inGitAt("api", kustomize))},
		miss:  scene{version: "0.18.0"}},
	"a kustomization for a chart": {code: "git-target-not-read", says: "rendered by Helm",
		fires: scene{keys: inGit + ", write-back-target: kustomization", source: helm}, miss: scene{source: kustomize}},
	"an override file for a chart": {code: "git-target-not-read", says: "is a chart",
		fires: scene{keys: inGit + ", git-repository: '" + repo + "'", spec: twoSources},
		miss:  scene{keys: writesValuesFile + "'helmvalues:/api/prod.yaml', git-repository: '" + repo + "'"}},
	"an override file in another repository": {code: "git-target-not-read", says: "acme/config",
		fires: scene{keys: inGit + ", git-repository: 'https://git.example.com/acme/config'"},
		miss:  scene{keys: inGit + ", git-repository: 'ssh://git@ssh.example.com:443/Acme/deploy/'"}},

	"a token in a URL is not repeated": {code: "git-target-not-read", says: "to https://git.example.com/acme/config,",
		fires: scene{keys: inGit + ", git-repository: 'https://bot:token@git.example.com/acme/config'"},
		miss:  scene{keys: inGit + ", git-repository: 'https://bot:token@git.example.com/acme/deploy'"}},

	"the tag as a parameter": {code: "helmvalues-masked-by-spec", says: "prune_overrides",
		fires: scene{keys: writesValuesFile + "helmvalues", source: tagged("1.0.0")}, miss: scene{source: withHost}},
	"the tag in inline values": {code: "helmvalues-masked-by-spec", says: "inline values",
		fires: scene{keys: writesValuesFile + "helmvalues", source: "helm: {values: 'image: {tag: 1.0.0}'}"},
		miss:  scene{source: "helm: {valuesObject: {image: {pullPolicy: Always}}}"}},

	"the tag in the spec's Kustomize images": {code: "override-orphaned", says: "beats the kustomization",
		fires: scene{keys: inGit + ", write-back-target: kustomization", source: "kustomize: {images: ['" + image + ":1.0.0']}"},
		miss:  scene{source: "kustomize: {images: ['redis:7']}"}},

	"other parameters under 1.3": {code: "override-file-masks-spec", says: "ingress.host would fall back",
		fires: scene{version: "1.3.0", keys: inGit, source: withHost}, miss: scene{version: "1.2.2"}},
	"an edited parameter under the file": {code: "override-file-masks-spec", says: "this change to ingress.host",
		fires: scene{keys: inGit, source: withHost, edit: formerly(updater.RawWriteBack{Method: "git"})}, miss: scene{source: tagged("1.0.0")}},
	"leaving git": {code: "override-file-masks-spec", says: "Delete the file api/.argocd-source-api.yaml",
		fires: scene{edit: formerly(updater.RawWriteBack{Method: "git"})}, miss: scene{edit: formerly(updater.RawWriteBack{Method: "git", Target: "kustomization"})}},
	"leaving git outside Argo CD's namespace": {code: "override-file-masks-spec", says: ".argocd-source-shop_api.yaml",
		fires: scene{metadata: "namespace: shop", edit: func(f *Facts) {
			f.Before, f.Installation = &updater.RawWriteBack{Method: "git"}, &Installation{Namespace: "argocd"}
		}}, miss: scene{keys: "write-back-method: 'git:repocreds'"}},
	"a password among the parameters": {code: "override-file-copies-parameters", says: "commit db.password to git",
		fires: scene{keys: inGit, source: "helm: {parameters: [{name: db.password, value: hunter2}]}"},
		miss:  scene{source: "helm: {parameters: [{name: db.existingSecret, value: db}, {name: db.passwordSecretName, value: db}]}"}},
}
