package check

import "strings"

// inGitAt is a source in the usual repository, at a path.
func inGitAt(path, tool string) string {
	return "{repoURL: '" + repo + "', targetRevision: main, path: " + path + ", " + tool + "}"
}

func sourcesOf(sources ...string) string { return "sources: [" + strings.Join(sources, ", ") + "]" }

const (
	twoImages    = "a=ghcr.io/acme/a, b=ghcr.io/acme/b"
	twoHelmKeys  = "a.helm.image-name: a.repository, a.helm.image-tag: a.tag, b.helm.image-name: b.repository, b.helm.image-tag: b.tag"
	bothWritten  = "helm: {parameters: [{name: a.tag, value: 1.1.0}, {name: b.tag, value: 1.1.0}]}"
	database     = "{repoURL: 'https://charts.example.com', chart: db, " + helm + "}"
	twoVariants  = "one=" + image + ", two=" + image
	variantsKeys = "update-strategy: alphabetical, one.allow-tags: 'regexp:^red-', two.allow-tags: 'regexp:^blue-'"
	variantNames = ", one.kustomize.image-name: pa, two.kustomize.image-name: pb"
)

func overlay(dir, image string) files {
	return files{dir + "/kustomization.yaml": "resources: [pod.yaml]", dir + "/pod.yaml": deploymentOf(dir, image+":1.0.0")}
}

var targetCases = map[string]ruleCase{
	"the second chart is named after an image": {code: "wrong-source", says: "it is source 2 (charts/b) that seems to deploy ghcr.io/acme/b",
		fires: scene{list: twoImages, keys: twoHelmKeys, spec: sourcesOf(inGitAt("charts/a", helm), inGitAt("charts/b", helm))},
		miss:  scene{spec: sourcesOf(inGitAt("charts/a", helm), database)}},
	"a tag written into the first chart is not blamed on its parameter": {code: "wrong-source", says: "ghcr.io/acme/b",
		fires: scene{list: twoImages, keys: twoHelmKeys, spec: sourcesOf(inGitAt("charts/a", bothWritten), inGitAt("charts/b", helm)),
			status: synced("ghcr.io/acme/a:1.1.0", "ghcr.io/acme/b:1.0.0")},
		miss: scene{status: synced("ghcr.io/acme/a:1.1.0", "ghcr.io/acme/b:1.1.0")}},
	"the second chart does not read the values file": {code: "wrong-source", says: "source 2 (charts/b) that seems to deploy ghcr.io/acme/b",
		fires: scene{list: twoImages, keys: twoHelmKeys + ", " + inGit + ", write-back-target: helmvalues",
			spec: sourcesOf(inGitAt("charts/a", helm), inGitAt("charts/b", helm))},
		miss: scene{spec: sourcesOf(inGitAt("charts/a", helm), inGitAt("charts/b", "helm: {valueFiles: [../a/values.yaml]}"))}},
	"the second chart sets an image's parameter": {code: "wrong-source", says: "it is source 2 (two)",
		fires: scene{keys: "app.helm.image-tag: web.tag", spec: sourcesOf(inGitAt("one", helm), inGitAt("two", "helm: {values: 'web: {tag: 1.0.0}'}"))},
		miss:  scene{keys: helmKeys, spec: sourcesOf(inGitAt("one", helm), inGitAt("two", tagged("16")))}},
	"nothing says which overlay has which image": {code: "wrong-source", says: "never changes source 2 (two)",
		fires: scene{list: twoImages, spec: sourcesOf(inGitAt("one", kustomize), inGitAt("two", kustomize))},
		miss:  scene{spec: sourcesOf(inGitAt("one", "kustomize: {images: [ghcr.io/acme/a, ghcr.io/acme/b]}"), inGitAt("two", kustomize))}},
	"a render shows that the first overlay lacks the image": {code: "wrong-source", says: "may be in source 2 (two)",
		fires: scene{spec: sourcesOf(inGitAt("one", kustomize), inGitAt("two", kustomize)), edit: withFiles(overlay("one", "redis"), overlay("two", image))},
		miss:  scene{edit: withFiles(overlay("one", image), overlay("two", "redis"))}},
	"Kustomize settings behind a chart": {code: "wrong-source", says: "are for source 2 (two)",
		fires: scene{version: "1.3.0", keys: "app.kustomize.image-name: api", spec: sourcesOf(database, inGitAt("two", kustomize))},
		miss:  scene{spec: sourcesOf(inGitAt("two", kustomize), database)}},
	"the advice names the block of the source's own tool": {code: "wrong-source", says: "with a kustomize {} block",
		fires: scene{keys: "app.kustomize.image-name: api", spec: sourcesOf(database, inGitAt("two", "")), status: "sourceTypes: [Helm, Kustomize]"},
		miss:  scene{spec: sourcesOf(inGitAt("two", kustomize), database), status: "sourceTypes: [Kustomize, Helm]"}},
	"Helm settings behind an overlay": {code: "wrong-source", says: "are for source 2 (db)",
		fires: scene{keys: helmKeys, spec: sourcesOf(inGitAt("one", kustomize), database)},
		miss:  scene{spec: sourcesOf(database, inGitAt("one", kustomize))}},

	"the name goes to the default tag parameter": {code: "helm-target-invalid", says: `both go to the Helm parameter "image.tag"`,
		fires: scene{keys: "app.helm.image-name: image.tag"}, miss: scene{keys: "app.helm.image-name: image.tag, app.helm.image-spec: image"}},
	"name and tag are one parameter": {code: "helm-target-invalid", says: "image_spec",
		fires: scene{source: helm, keys: "app.helm.image-name: api.image, app.helm.image-tag: api.image"},
		miss:  scene{keys: "app.helm.image-name: api.image, app.helm.image-tag: api.imageTag"}},
	"the tag lies inside the name": {code: "helm-target-invalid", says: "inside the other",
		fires: scene{source: helm, keys: "app.helm.image-name: image"}, miss: scene{keys: "app.helm.image-name: image, app.helm.image-tag: tag"}},
	"values in place of paths": {code: "helm-target-invalid", says: "looks like a value",
		fires: scene{keys: "app.helm.image-name: " + image + ", app.helm.image-tag: 1.0.0"},
		miss:  scene{keys: `app.helm.image-name: 'podAnnotations.example\.com/image', app.helm.image-tag: v2.tag`}},
	"a tag in place of its path": {code: "helm-target-invalid", says: `"latest"`,
		fires: scene{keys: "app.helm.image-tag: latest"}, miss: scene{keys: "app.helm.image-tag: 'containers[0].tag'"}},
	"an image in place of its path": {code: "helm-target-invalid", says: "image_spec",
		fires: scene{keys: "app.helm.image-spec: 'nginx:1.27'"}, miss: scene{keys: "app.helm.image-spec: nginx.image"}},

	"two images with one tag parameter": {code: "helm-parameter-collision", says: "tracking one of them is enough",
		fires: scene{list: twoImages, keys: "a.helm.image-name: images.a, a.helm.image-tag: images.tag, b.helm.image-name: images.b, b.helm.image-tag: images.tag"},
		miss:  scene{keys: twoHelmKeys}},

	"a Helm target in an ImageUpdater that selects nothing yet": {code: "helm-target-invalid", says: "both go to", beside: "selector-matches-nothing",
		fires: scene{declared: true, updaters: []string{"applicationRefs: [{namePattern: web, images: [{alias: a, imageName: nginx, manifestTargets: {helm: {name: image.tag}}}]}]"}},
		miss:  scene{updaters: []string{"applicationRefs: [{namePattern: web, " + apiImages + "}]"}}},
	"one Kustomize name before the source's type is known": {code: "kustomize-entry-collision", says: `entry for "app"`,
		fires: scene{list: twoImages, keys: "a.kustomize.image-name: app, b.kustomize.image-name: app"},
		miss:  scene{keys: "a.kustomize.image-name: a, b.kustomize.image-name: b"}},
	"two tags of one image under Kustomize": {code: "kustomize-entry-collision", says: "written last",
		fires: scene{version: "1.3.0", list: "one=" + image + ":stable, two=" + image + ":edge", keys: "update-strategy: digest", source: kustomize,
			status: synced(image+":stable", image+":edge")},
		miss: scene{keys: "update-strategy: digest" + variantNames}},
	"the same after the first update in 0.x": {code: "kustomize-entry-collision", says: "upgrade it as well",
		fires: scene{list: "one=" + image + ":stable, two=" + image + ":edge", keys: "update-strategy: digest",
			source: "kustomize: {images: ['" + image + ":edge@sha256:b']}", status: synced(image + ":edge@sha256:b")},
		miss: scene{list: "one=" + image + ":edge, two=" + image + ":edge"}},
	"two images with one name in the manifests": {code: "kustomize-entry-collision", says: `entry for "app"`,
		fires: scene{list: twoImages, source: kustomize, keys: "a.kustomize.image-name: app, b.kustomize.image-name: app"},
		miss:  scene{keys: "a.kustomize.image-name: app"}},
	"one path on two registries": {code: "kustomize-entry-collision", says: `path "acme/api"`,
		fires: scene{version: "1.3.0", list: "one=" + image + ", two=quay.io/acme/api", source: kustomize}, miss: scene{keys: variantNames[2:]}},
	"two names for one repository before 1.3": {code: "kustomize-entry-collision", says: "Upgrade it to 1.3",
		fires: scene{list: twoVariants, keys: variantsKeys + variantNames, source: kustomize}, miss: scene{version: "1.3.0"}},
	"two names for one image in an override file": {code: "kustomize-entry-collision", says: `target = "kustomization"`,
		fires: scene{version: "1.3.0", list: twoVariants, keys: inGit + ", " + variantsKeys + variantNames, source: kustomize},
		miss:  scene{keys: toKustomization + ", " + variantsKeys + variantNames}},
	"two spellings of Docker Hub in an override file": {code: "kustomize-entry-collision", says: `target = "kustomization"`,
		fires: scene{version: "1.3.0", list: "one=acme/api, two=docker.io/acme/api", keys: inGit + ", " + variantsKeys + variantNames, source: kustomize},
		miss:  scene{list: "one=acme/api, two=quay.io/acme/api"}},
	"an untracked entry of the image, and an override file": {code: "kustomize-entry-collision", says: `"migrate=` + image + `:1.0.0"`,
		fires: scene{version: "1.3.0", keys: inGit + ", app.kustomize.image-name: api", source: "kustomize: {images: ['migrate=" + image + ":1.0.0']}"},
		miss:  scene{source: "kustomize: {images: ['migrate=" + image + "-migrate:1.0.0']}"}},
	"a registry with a port": {code: "kustomize-entry-collision", says: "port",
		fires: scene{list: "a=example.com:5000/a, b=example.com:5000/b", source: kustomize}, miss: scene{list: "a=example.com:5000/a, b=example.com/b"}},
	"a name that starts another before 0.18": {code: "kustomize-entry-collision", says: `List "a" first`,
		fires: scene{version: "0.17.0", list: "b=" + image + "-worker, a=" + image, source: kustomize}, miss: scene{list: "a=" + image + ", b=" + image + "-worker"}},

	"variants that only 1.3 keeps apart": {code: "image-running-twice", says: "Upgrade it to 1.3 and have it commit to the kustomization",
		fires: scene{list: twoVariants, keys: inGit + ", " + variantsKeys + variantNames, source: kustomize, status: synced(image+":blue-1", image+":red-1")},
		miss:  scene{version: "1.3.0", keys: toKustomization + ", " + variantsKeys + variantNames}},
	"variants whose filters overlap": {code: "image-running-twice", says: "admits only its own",
		fires: scene{version: "1.3.0", list: twoVariants, keys: "update-strategy: alphabetical" + variantNames, source: kustomize,
			status: synced(image+":blue-1", image+":red-1")},
		miss: scene{keys: variantsKeys + variantNames}},
	"a chart that adds the same registry": {code: "image-spelling-mismatch", says: `run "ghcr.io/ghcr.io/acme/api". The chart puts a registry of its own`,
		fires: scene{source: tagged("1.1.0"), status: synced("ghcr.io/" + image + ":1.1.0")}, miss: scene{status: synced(image + ":1.1.0")}},
	"the same under git write-back": {code: "image-spelling-mismatch", says: "registry of its own",
		fires: scene{keys: inGit, source: helm, status: synced("ghcr.io/" + image + ":1.1.0")}, miss: scene{status: synced(image + ":1.1.0")}},

	"a chart in the image list": {code: "chart-is-not-an-image", says: "does not move chart versions",
		fires: scene{list: "chart=charts.example.com/stable/svc", source: "repoURL: 'https://charts.example.com/stable/', chart: svc", status: synced(image + ":1.0.0")},
		miss:  scene{list: image}},
	"an OCI chart in the image list": {code: "chart-is-not-an-image", says: "source 1 (api)",
		fires: scene{source: "repoURL: ghcr.io/acme, chart: api", status: synced("redis:7")}, miss: scene{status: synced(image + ":1.0.0")}},

	"a forced image with pull requests": {code: "force-update-repeats-pull-request", says: "422",
		fires: scene{list: none, source: kustomize, status: synced("redis:7"), updaters: []string{"commonUpdateSettings: {forceUpdate: true}, " + pullRequests + tracksAPI}},
		miss:  scene{status: synced(image + ":1.0.0")}},
	"an absent image with pull requests is not told to be forced": {code: "image-not-running", says: "push_branch in place of pull_request",
		fires: scene{list: none, source: kustomize, status: synced("redis:7"), updaters: []string{pullRequests + tracksAPI}},
		miss:  scene{status: synced(image + ":1.0.0")}},
}

const pullRequests = "writeBackConfig: {method: git, gitConfig: {writeBackTarget: kustomization, pullRequest: {github: {}, labels: [images]}}}, "
