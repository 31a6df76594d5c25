package check

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// files holds texts by their path in the repository.
type files map[string]string

const (
	head            = "3b9e1f07c2a84d65e0b7f3a19c5d2e8460af71bc"
	toKustomization = inGit + ", write-back-target: kustomization"
	ownOverride     = "api/.argocd-source-api.yaml"
	chartFirst      = "sources: [{" + chartRepo + ", helm: {releaseName: db}}, {repoURL: '" + repo + "', path: api, targetRevision: main, kustomize: {namePrefix: a}}]"
)

var (
	chartFiles     = chartOf(usualValues, deploymentOf("api", "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"))
	kustomizeFiles = files{
		"api/kustomization.yaml":  "resources: [../base]",
		"base/kustomization.yaml": "resources: [pod.yaml]",
		"base/pod.yaml":           deploymentOf("api", image+":1.0.0"),
	}
	overridesTag   = files{ownOverride: "helm: {parameters: [{name: image.tag, value: 1.1.0, forcestring: true}]}"}
	overridesImage = files{ownOverride: "kustomize: {images: ['" + image + ":1.1.0']}"}
	renamesImage   = files{
		"base/pod.yaml":          deploymentOf("api", "web"),
		"api/kustomization.yaml": "resources: [../base]\nimages: [{name: web, newName: " + image + ", newTag: 1.0.0}]",
	}
)

func commitOf(hash string, sets ...files) *gitfiles.Commit {
	all := files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return &gitfiles.Commit{Hash: hash, Tree: gitfiles.NewTree(all)}
}

// withFiles gives every source in git, and the write-back, one commit, and tries the writes. Later files replace earlier ones.
func withFiles(sets ...files) func(*Facts) {
	return func(f *Facts) {
		commit := commitOf(head, sets...)
		sources := make([]*gitfiles.Commit, len(f.App.Sources()))
		for i, source := range f.GitSources() {
			if source.URL != "" {
				sources[i] = commit
			}
		}
		if !f.WriteBack.InGit() {
			commit = nil
		}
		if err := f.SetGit(commit, sources); err != nil {
			panic(err)
		}
		_ = tryWrites(f) // Some sources are meant not to render.
	}
}

func answering(access GitAccess) func(*Facts) {
	access.Secret = object.Ref{Namespace: "argocd", Name: "git"}
	return func(f *Facts) { f.GitAccess = &access }
}

// listing gives the repository references such as "heads/main". The first is its default branch.
func listing(names ...string) func(*Facts) {
	refs := &gitfiles.Refs{Hashes: map[string]string{}, DefaultBranch: strings.TrimPrefix(names[0], "heads/")}
	for _, name := range names {
		refs.Hashes["refs/"+name] = head
	}
	return answering(GitAccess{Refs: refs})
}

func both(first, second func(*Facts)) func(*Facts) {
	return func(f *Facts) {
		first(f)
		second(f)
	}
}

// updaterTakes runs the updater in its own namespace, with an idea of which one is Argo CD's.
func updaterTakes(namespace string) func(*Facts) {
	return installed("", func(f *Facts, i *Installation) {
		f.ArgoCDNamespace, i.Namespace, i.Scope.ArgoCDNamespace = "argocd", "updater", namespace
	})
}

func syncedAt(revision, tag string) string {
	return strings.Replace(synced(image+":"+tag), "Synced", "Synced, revision: "+revision, 1)
}

var errRefusal = errors.New("it answers 403")

var gitFileCases = map[string]ruleCase{
	"an unknown host key": {code: "git-host-key-unknown", says: `host = "git.example.com"`,
		fires: scene{keys: inGit, edit: answering(GitAccess{UnknownHostKey: errRefusal})}, miss: scene{edit: listing("heads/main")}},
	"an authority that only Argo CD has": {code: "git-certificate-untrusted", says: "ARGOCD_TLS_DATA_PATH",
		fires: scene{keys: inGit, edit: answering(GitAccess{UntrustedCertificate: errRefusal})}, miss: scene{edit: listing("heads/main")}},
	"an expired token": {code: "git-login-refused", says: "Secret argocd/git read " + repo,
		fires: scene{keys: inGit, edit: answering(GitAccess{LoginRefused: errRefusal})}, miss: scene{edit: listing("heads/main")}},
	"a read-only token": {code: "git-push-denied", says: "it answers 403",
		fires: scene{keys: inGit, edit: answering(GitAccess{PushDenied: errRefusal})}, miss: scene{edit: listing("heads/main")}},
	"a misspelt branch": {code: "git-branch-missing", says: `Did you mean "main"?`,
		fires: scene{keys: inGit + ", git-branch: mian", edit: listing("heads/main")}, miss: scene{keys: inGit + ", git-branch: 'main:new'"}},
	"a tag that is not named like one": {code: "git-branch-invalid", says: "is a tag",
		fires: scene{keys: inGit, source: "targetRevision: stable", edit: listing("heads/main", "tags/stable", "heads/v1.0.0")},
		miss:  scene{source: "targetRevision: v1.0.0"}},
	"a branch other than HEAD": {code: "git-branch-not-tracked", says: `follows "trunk"`,
		fires: scene{keys: inGit + ", git-branch: main", source: "targetRevision: HEAD", edit: listing("heads/trunk", "heads/main")},
		miss:  scene{keys: inGit + ", git-branch: trunk"}},

	"no kustomization": {code: "git-target-missing", says: `write path = "/api"`,
		fires: scene{keys: toKustomization + ":prod", edit: withFiles(kustomizeFiles)}, miss: scene{keys: toKustomization + ":/api"}},
	"two documents in a kustomization": {code: "git-target-invalid", says: "holds 2",
		fires: scene{keys: toKustomization, edit: withFiles(kustomizeFiles, files{"api/kustomization.yaml": "resources: [../base]\n---\nkind: A"})},
		miss:  scene{edit: withFiles(kustomizeFiles, files{"api/kustomization.yaml": "---\r\n# Ours.\r\nresources: [../base]\r\n---\r\n"})}},
	"a kustomization that is not included": {code: "git-target-not-read", says: "does not include",
		fires: scene{keys: toKustomization + ":/other", edit: withFiles(kustomizeFiles, files{"other/Kustomization": "resources: [../base]"})},
		miss:  scene{keys: toKustomization + ":/base"}},
	"a kustomization that a remote base may include": {code: "git-target-not-read", says: "does not include",
		fires: scene{keys: toKustomization + ":/base", edit: withFiles(kustomizeFiles, overlay("api", image))},
		miss:  scene{edit: withFiles(kustomizeFiles, files{"api/kustomization.yaml": "resources: ['" + repo + "//base']"})}},
	"a component that the source adds": {code: "git-target-not-read", says: "does not include",
		fires: scene{keys: toKustomization + ":/tags", edit: withFiles(kustomizeFiles, files{"tags/Kustomization": "kind: Component"})},
		miss:  scene{source: "kustomize: {components: [../tags]}"}},
	"a base under an overlay's tag": {code: "git-target-not-read", says: "has the last word",
		fires: scene{keys: toKustomization + ":/base", edit: withFiles(kustomizeFiles,
			files{"api/kustomization.yaml": "resources: [../base]\nimages: [{name: " + image + ", newTag: 1.0.0}]"})},
		miss: scene{keys: toKustomization + ":/api"}},
	"another repository": {code: "git-target-not-read", says: "no source of this Application reads",
		fires: scene{keys: toKustomization + ", git-repository: 'https://git.example.com/acme/other'", edit: func(f *Facts) {
			_ = f.SetGit(commitOf("other", kustomizeFiles), []*gitfiles.Commit{commitOf(head, kustomizeFiles)})
			_ = tryWrites(f)
		}},
		miss: scene{edit: withFiles(kustomizeFiles)}},
	"a chart before the kustomization, and the advice": {code: "git-target-not-read", says: `Write path = "/api"`,
		fires: scene{version: "1.3.0", keys: toKustomization, spec: chartFirst, edit: withFiles(kustomizeFiles)}, miss: scene{keys: toKustomization + ":/api"}},
	"a chart before the kustomization, unread, and 0.18": {code: "git-target-not-read", says: `the one in "/"`,
		fires: scene{version: "1.1.3", keys: toKustomization, spec: chartFirst}, miss: scene{version: "0.18.0"}},

	"a path through a string": {code: "git-target-invalid", says: "image is not a map",
		fires: scene{keys: writesValuesFile + "'helmvalues:prod.yaml'", source: "helm: {valueFiles: [prod.yaml]}", edit: withFiles(chartFiles, files{"api/prod.yaml": "image: a:1"})},
		miss:  scene{edit: withFiles(chartFiles)}},
	"a later values file": {code: "git-target-not-read", says: `Write path = "/api/prod.yaml"`,
		fires: scene{keys: writesValuesFile + "helmvalues", source: "helm: {valueFiles: [prod.yaml]}", edit: withFiles(chartFiles, files{"api/prod.yaml": "image: {tag: 1.0.0}"})},
		miss:  scene{keys: writesValuesFile + "'helmvalues:/api/prod.yaml'"}},
	"a values file of a source that only git shows to be a chart": {code: "git-target-not-read", says: "commit to api/prod.yaml",
		fires: scene{keys: writesValuesFile + "'helmvalues:prod.yaml'", edit: withFiles(chartFiles)},
		miss:  scene{edit: withFiles(chartFiles, files{"api/.argocd-source.yaml": "helm: {valueFiles: [prod.yaml]}"})}},
	"a name that the kustomization gives": {code: "kustomize-name-mismatch", says: `image_name = "web"`,
		fires: scene{edit: withFiles(kustomizeFiles, renamesImage)}, miss: scene{keys: "app.kustomize.image-name: web"}},

	"a file under argocd write-back": {code: "override-file-leftover", says: ownOverride,
		fires: scene{keys: helmKeys, edit: both(formerly(updater.RawWriteBack{Method: "git"}), withFiles(chartFiles, overridesTag))},
		miss:  scene{edit: both(formerly(updater.RawWriteBack{Method: "git"}), withFiles(chartFiles))}},
	"a shared file over a values file": {code: "override-file-leftover", says: "api/.argocd-source.yaml",
		fires: scene{keys: writesValuesFile + "helmvalues", edit: withFiles(chartFiles, files{"api/.argocd-source.yaml": overridesTag[ownOverride]})},
		miss:  scene{edit: withFiles(chartFiles, files{"api/.argocd-source.yaml": withHost})}},
	"a file over a kustomization": {code: "override-file-leftover", says: "commits to",
		fires: scene{keys: toKustomization, edit: withFiles(kustomizeFiles, overridesImage)},
		miss:  scene{edit: withFiles(kustomizeFiles, files{"api/.argocd-source-argocd_api.yaml": overridesImage[ownOverride]})}},
	"a parameter that the file lacks": {code: "override-file-masks-spec", says: "ingress.host has no effect",
		fires: scene{keys: helmKeys + ", " + inGit, source: withHost, edit: withFiles(chartFiles, overridesTag)},
		miss:  scene{edit: both(formerly(updater.RawWriteBack{Method: "git"}), withFiles(chartFiles))}},
	"an entry that the file has with another tag, or only in another spelling": {code: "override-file-masks-spec", says: "redis has no effect",
		fires: scene{keys: inGit, source: "kustomize: {images: ['redis=redis:7']}", edit: withFiles(kustomizeFiles, files{ownOverride: "kustomize: {images: ['redis:6']}"})},
		miss:  scene{edit: withFiles(kustomizeFiles, files{ownOverride: "kustomize: {images: ['redis:7']}"})}},
	"a parameter that the file keeps under 1.3": {code: "override-file-masks-spec", says: "would fall back",
		fires: scene{version: "1.3.0", keys: helmKeys + ", " + inGit, source: withHost, edit: withFiles(chartFiles, overridesTag)},
		miss:  scene{edit: withFiles(chartFiles, files{ownOverride: withHost})}},
	"an updater in its own namespace, and the advice": {code: "override-file-misnamed", says: "--argocd-namespace=argocd",
		fires: scene{keys: inGit, edit: updaterTakes("updater")}, miss: scene{edit: updaterTakes("argocd")}},
	"an updater in its own namespace, and an Application outside both": {code: "override-file-misnamed", says: ".argocd-source-argocd_api.yaml",
		fires: scene{keys: inGit, edit: updaterTakes("updater")}, miss: scene{metadata: "namespace: shop"}},
	"an updater beside the Application, and a target": {code: "override-file-misnamed", says: "reads only api/.argocd-source-shop_api.yaml",
		fires: scene{keys: inGit, metadata: "namespace: shop", edit: updaterTakes("shop")}, miss: scene{keys: toKustomization}},

	"a commit that no Pod runs": {code: "commit-not-deployed", says: "the tag 1.1.0",
		fires: scene{keys: inGit, status: syncedAt(head, "1.0.0"), edit: withFiles(kustomizeFiles, overridesImage)}, miss: scene{status: syncedAt(head, "1.1.0")}},
	"a commit whose change Argo CD ignores": {code: "commit-not-deployed", says: "ignore_difference",
		fires: scene{keys: inGit, status: syncedAt(head, "1.0.0"), edit: withFiles(kustomizeFiles, overridesImage),
			spec: "ignoreDifferences: [{kind: Deployment, jsonPointers: [/spec/template/spec/containers/0/image]}]"},
		miss: scene{status: syncedAt(head, "1.1.0"), spec: "ignoreDifferences: [{jsonPointers: [/spec/replicas]}]"}},
	"a commit that Argo CD has yet to see": {code: "commit-not-deployed", says: "3b9e1f07",
		fires: scene{keys: inGit, status: syncedAt(head, "1.0.0"), edit: withFiles(kustomizeFiles, overridesImage)}, miss: scene{status: syncedAt("earlier", "1.0.0")}},
}

func TestTheTagsInGit(t *testing.T) {
	const withValuesFile = "helm: {valueFiles: [prod.yaml]}"
	values := func(text string) func(*Facts) { return withFiles(chartFiles, files{"api/prod.yaml": text}) }
	toProd := writesValuesFile + "'helmvalues:prod.yaml'"
	for name, tc := range map[string]struct {
		scene              scene
		committed, fromGit string
	}{
		"an override file":    {scene{keys: helmKeys + ", " + inGit, edit: withFiles(chartFiles, overridesTag)}, "1.1.0", "1.1.0"},
		"no override file":    {scene{keys: helmKeys + ", " + inGit, source: tagged("2.0.0"), edit: withFiles(chartFiles)}, "", "2.0.0"},
		"a Kustomize file":    {scene{keys: inGit, edit: withFiles(kustomizeFiles, overridesImage)}, "1.1.0", "1.1.0"},
		"manifests alone":     {scene{keys: toKustomization, edit: withFiles(kustomizeFiles)}, "", "1.0.0"},
		"a renaming entry":    {scene{keys: toKustomization, edit: withFiles(kustomizeFiles, renamesImage)}, "1.0.0", "1.0.0"},
		"a values file":       {scene{keys: toProd, source: withValuesFile, edit: values("image:\r\n  tag: 1.10 # Ours.\r\n")}, "1.10", "1.1"},
		"no key yet":          {scene{keys: toProd, source: withValuesFile, edit: values("replicas: 2")}, "", "1.0.0"},
		"an empty tag":        {scene{keys: toProd, source: withValuesFile, edit: values("image: {tag: ''}")}, "", "0.9.0"},
		"a template":          {scene{keys: toProd, source: withValuesFile, edit: values("image: {tag: '{{ .Chart.Version }}'}")}, "", ""},
		"a second document":   {scene{keys: toProd, source: withValuesFile, edit: values("image: {tag: 1.1.0}\n---\nimage: {tag: 1.2.0}")}, "1.1.0", "1.2.0"},
		"inline values":       {scene{keys: helmKeys, source: "helm: {valuesObject: {image: {tag: 1.2.0}}}", edit: withFiles(chartFiles)}, "", "1.2.0"},
		"values from the web": {scene{keys: helmKeys, source: "helm: {valueFiles: ['https://example.com/a.yaml']}", edit: withFiles(chartFiles)}, "", ""},
		"a chart with $values": {scene{keys: writesValuesFile + "'helmvalues:/api/prod.yaml', git-repository: '" + repo + "'", spec: twoSources,
			edit: values("image: {tag: 1.1.0@sha256:ab}")}, "1.1.0@sha256:ab", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := tc.scene.facts(t)[0].Images[0]
			if got.Committed != tc.committed || got.FromGit != tc.fromGit {
				t.Errorf("got %q committed and %q from git, want %q and %q", got.Committed, got.FromGit, tc.committed, tc.fromGit)
			}
		})
	}
}
