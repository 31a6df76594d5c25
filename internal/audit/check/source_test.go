package check

const (
	valuesSource = "{repoURL: '" + repo + "', targetRevision: main, ref: values}"
	chartRepo    = "repoURL: 'https://charts.example.com', chart: api, targetRevision: 1.0.0"
	hydrator     = "sourceHydrator: {drySource: {repoURL: '" + repo + "', path: api, kustomize: {namespace: api}}}"
	kustomize    = "kustomize: {namespace: api}"
)

var sourceCases = map[string]ruleCase{
	"a ComparisonError": {code: "application-error", says: "app path does not exist",
		fires: scene{status: "conditions: [{type: ComparisonError, message: app path does not exist}]"},
		miss:  scene{status: "conditions: [{type: OrphanedResourceWarning, message: one}]"}},

	"a directory block": {code: "source-type-unsupported", says: "kustomization.yaml",
		fires: scene{version: "unknown", source: "directory: {recurse: true}"}, miss: scene{source: "directory: {}"}},
	"a directory by the status": {code: "source-type-unsupported", says: "plain manifests",
		fires: scene{status: "sourceType: Directory"}, miss: scene{keys: inGit + ", write-back-target: kustomization"}},
	"a directory block of defaults": {code: "source-type-unsupported", says: "plain manifests",
		fires: scene{source: "directory: {recurse: false, jsonnet: {}}", status: "sourceType: Directory"}, miss: scene{status: "sourceType: Kustomize"}},
	"a plugin before 1.3": {code: "source-type-unsupported", says: "plugin", fires: scene{source: "plugin: {name: render}"}, miss: scene{list: none}},
	"a plugin by annotations": {code: "source-type-unsupported", says: "No version",
		fires: scene{version: "unknown", source: "plugin: {name: render}"}, miss: scene{keys: inGit + ", write-back-target: helmvalues"}},
	"a hydrator before 1.3": {code: "source-type-unsupported", says: "hydrator", fires: scene{spec: hydrator}, miss: scene{version: "unknown"}},

	"the values come first": {code: "wrong-source", says: "source 2 (api)",
		fires: scene{spec: "sources: [" + valuesSource + ", {" + chartRepo + "}]"}, miss: scene{version: "1.3.0"}},
	"the second chart has the image": {code: "wrong-source", says: "it is source 2 (api)",
		fires: scene{spec: "sources: [{repoURL: 'https://charts.example.com', chart: db, " + helm + "}, {" + chartRepo + ", helm: {values: 'image: " + image + "'}}]"},
		miss:  scene{spec: "sources: [{" + chartRepo + ", helm: {values: 'image: " + image + "'}}, {repoURL: 'https://charts.example.com', chart: db, " + helm + "}]"}},
	"the second chart has the image, and not a longer name": {code: "wrong-source", says: "it is source 2 (api)",
		fires: scene{spec: "sources: [{repoURL: 'https://charts.example.com', chart: db, helm: {values: 'image: " + image + "-db'}}, {" + chartRepo + ", helm: {values: 'image: " + image + ":1.0'}}]"},
		miss:  scene{spec: "sources: [{" + chartRepo + ", " + helm + "}, {repoURL: 'https://charts.example.com', chart: db, helm: {values: 'image: " + image + "-db'}}]"}},

	"Helm settings for Kustomize": {code: "target-type-mismatch", says: "ignores these helm settings",
		fires: scene{keys: helmKeys, status: "sourceType: Kustomize"}, miss: scene{status: "sourceType: Helm"}},
	"Kustomize settings for Helm": {code: "target-type-mismatch", says: "image.name and image.tag",
		fires: scene{keys: "app.kustomize.image-name: api", source: helm}, miss: scene{source: kustomize}},
	"a plugin with no variables named": {code: "target-type-mismatch", says: "sets nothing",
		fires: scene{list: none, source: "plugin: {name: render}", updaters: []string{tracksAPI}},
		miss:  scene{updaters: []string{"applicationRefs: [{namePattern: api, images: [{alias: a, imageName: nginx, manifestTargets: {plugin: {spec: IMAGE}}}]}]"}}},
	"a dry source with no block": {code: "target-type-mismatch", says: "dry source",
		fires: scene{version: "1.3.0", spec: "sourceHydrator: {drySource: {repoURL: '" + repo + "', path: api}}"}, miss: scene{spec: hydrator}},

	"two images on the default parameters": {code: "helm-parameter-collision", says: `"web" and "db"`,
		fires: scene{list: "web=nginx, db=redis", source: helm}, miss: scene{source: kustomize}},
	"a rename that would be lost": {code: "kustomize-name-mismatch", says: `image_name = "placeholder"`,
		fires: scene{source: "kustomize: {images: ['placeholder=" + image + ":1.0.0']}"}, miss: scene{keys: "app.kustomize.image-name: placeholder"}},
}

var runningCases = map[string]ruleCase{
	"docker.io in the Pods": {code: "image-spelling-mismatch", says: `Write name = "docker.io/acme/kiosk"`,
		fires: scene{list: "acme/kiosk", status: synced("docker.io/acme/kiosk:1.0")}, miss: scene{status: synced("index.docker.io/acme/kiosk:1.0")}},
	"a mirror in the Pods": {code: "image-spelling-mismatch", says: "mirror.example.com/ghcr/acme/api",
		fires: scene{status: synced("mirror.example.com/ghcr/acme/api:1.0")}, miss: scene{keys: "app.kustomize.image-name: mirror.example.com/ghcr/acme/api"}},
	"a chart that adds its registry": {code: "image-spelling-mismatch", says: "registry of its own",
		fires: scene{source: tagged("1.1.0"), status: synced("docker.io/" + image + ":1.1.0")}, miss: scene{status: synced(image + ":1.1.0")}},

	"other images run": {code: "image-not-running", says: `Did you mean "ghcr.io/acme/apis"?`,
		fires: scene{status: synced("ghcr.io/acme/apis:1.0")}, miss: scene{keys: "force-update: 'true'"}},
	"no Pods": {code: "image-not-running", says: "force_update",
		fires: scene{status: "sync: {status: Synced}, health: {status: Healthy}"}, miss: scene{status: "sync: {status: Synced}, health: {status: Progressing}"}},
	"a status of another spec": {code: "image-not-running", says: "redis",
		fires: scene{status: comparedTo("api") + "summary: {images: [redis]}"}, miss: scene{status: comparedTo("old") + "summary: {images: [redis]}"}},
	"an absent image in a values file": {code: "helmvalues-image-not-running", says: "as if that were a tag", beside: "image-not-running",
		fires: scene{version: "1.1.3", source: helm, list: "app=" + image + ", job=redis:7.x", status: synced(image + ":1.0"),
			keys: helmKeys + ", job.helm.image-spec: job.image, write-back-target: helmvalues, " + inGit},
		miss: scene{version: "1.2.0"}},

	"two variants of one repository": {code: "image-running-twice", says: "1.0-fpm and 1.0-web",
		fires: scene{list: "web=php, fpm=php", status: synced("php:1.0-fpm", "php:1.0-web")}, miss: scene{list: "web=php"}},
	"latest under semver": {code: "running-tag-not-semver", says: `"latest"`,
		fires: scene{status: synced(image + ":latest")}, miss: scene{version: "1.1.1"}},
}

func comparedTo(path string) string {
	return "sync: {status: Synced, comparedTo: {source: {repoURL: '" + repo + "', targetRevision: main, path: " + path + "}}}, "
}

func tagged(tag string) string {
	return "helm: {parameters: [{name: image.tag, value: '" + tag + "'}]}"
}
