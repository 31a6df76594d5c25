package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/render"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

var renderer render.Renderer

// tryWrites gives the facts a trial, if their source can be rendered.
func tryWrites(f *Facts) error {
	f.Trial = nil
	if key, err := f.TrialKey(); key == "" {
		return err
	}
	trial, err := f.RunTrial(func(input rendering.Input) (rendering.Output, error) {
		return renderer.Render(context.Background(), input, func(gitfiles.Dependency) (string, error) {
			return "", errors.New("these tests download nothing")
		})
	})
	if err != nil {
		return err
	}
	return f.SetTrial(trial)
}

// deploymentOf returns a Deployment with a container for each image, named a, b and so on.
func deploymentOf(name string, images ...string) string {
	text := "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: " + name + "\nspec:\n  template:\n    spec:\n      containers:\n"
	for i, image := range images {
		text += fmt.Sprintf("      - name: %c\n        image: '%s'\n", 'a'+i, image)
	}
	return text
}

// chartOf returns a chart in the directory api, with one template.
func chartOf(values string, manifests ...string) files {
	return files{
		"api/Chart.yaml":         "{apiVersion: v2, name: api, version: 1.0.0, appVersion: 0.9.0}",
		"api/values.yaml":        values,
		"api/templates/all.yaml": strings.Join(manifests, "---\n"),
	}
}

// movedTo returns a chart in another directory.
func movedTo(dir string, chart files) files {
	moved := files{}
	for name, text := range chart {
		moved[dir+strings.TrimPrefix(name, "api")] = text
	}
	return moved
}

// from is the usual template of an image, for the values below a path.
func from(path string) string {
	return fmt.Sprintf("{{ .Values.%s.repository }}:{{ .Values.%[1]s.tag }}", path)
}

const (
	usualValues = "image: {repository: " + image + ", tag: 1.0.0}\n"
	splitValues = "image: {registry: ghcr.io, repository: acme/api, tag: 1.0.0}\n"
	toValues    = inGit + ", write-back-target: 'helmvalues:prod.yaml'"
	readsProd   = "helm: {valueFiles: [prod.yaml]}"
	// withRegistry leaves the registry out if it is empty, as Bitnami's charts do.
	withRegistry = "{{ with .Values.global.imageRegistry | default .Values.image.registry }}{{ . }}/{{ end }}" +
		"{{ .Values.image.repository }}{{ if .Values.image.digest }}@{{ .Values.image.digest }}{{ else }}:{{ .Values.image.tag }}{{ end }}"
)

func keysFor(name, tag string) string {
	return fmt.Sprintf("app.helm.image-name: '%s', app.helm.image-tag: '%s'", name, tag)
}

// strictSchema allows only the given values below image.
func strictSchema(keys ...string) files {
	return files{"api/values.schema.json": `{"additionalProperties": false, "properties": {"global": {}, "image": ` +
		`{"additionalProperties": false, "properties": {"` + strings.Join(keys, `": {}, "`) + `": {}}}}}`}
}

var (
	usualChart = chartOf(usualValues, deploymentOf("api", from("image")))
	webChart   = chartOf("image: {repository: ghcr.io/acme/web, tag: 6.1.0}", deploymentOf("web", from("image")))
	twoCharts  = sourcesOf(inGitAt("one", helm), inGitAt("two", helm))
	splitChart = chartOf(splitValues+"global: {}", deploymentOf("api", withRegistry))
	withCache  = chartOf("image: {repository: ghcr.io/acme/web, tag: 6.1.0}\ncache: {repository: "+image+", tag: 1.0.0}",
		deploymentOf("web", from("image")), deploymentOf("cache", from("cache")))
	sideList  = "side: [{name: a, image: '" + image + ":1.0.0'}, {name: b, image: 'ghcr.io/acme/other:2.0.0'}]"
	withSides = chartOf(sideList, deploymentOf("api")+"      {{- toYaml .Values.side | nindent 6 }}\n")
	umbrella  = files{
		"api/Chart.yaml": "{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{name: web, alias: front, version: 1.0.0}]}",

		"api/charts/web/Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0}",
		"api/charts/web/values.yaml":        usualValues,
		"api/charts/web/templates/all.yaml": deploymentOf("api", from("image")),
	}
	services = chartOf("images: {repository: ghcr.io/acme, tag: ''}",
		deploymentOf("api", "{{ .Values.images.repository }}/api:{{ .Values.images.tag | default .Chart.AppVersion }}"),
		deploymentOf("cart", "{{ .Values.images.repository }}/cart:{{ .Values.images.tag | default .Chart.AppVersion }}"))
	twoWorkloads = chartOf(usualValues+"worker: {repository: "+image+", tag: 1.0.0}", deploymentOf("api", from("image")), deploymentOf("worker", from("worker")))

	replacesImage = files{
		"api/kustomization.yaml": "resources: [../base]\nconfigMapGenerator: [{name: c, literals: ['ref=" + image + ":1.0.0']}]\nreplacements:\n" +
			"- {source: {kind: ConfigMap, fieldPath: data.ref}, targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.containers.0.image]}]}",
	}
	customResource = files{"base/pod.yaml": "{apiVersion: acme.io/v1, kind: Shop, metadata: {name: api}, spec: {image: '" + image + ":1.0.0'}}"}
	ignoresImage   = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/template/spec/containers/0/image]}]"
)

var trialCases = map[string]ruleCase{
	"the tag of another image": {code: "helm-parameter-unused", says: "Deployment/web changes from ghcr.io/acme/web:6.1.0 to ghcr.io/acme/web:<new tag>",
		fires: scene{edit: withFiles(withCache)}, miss: scene{keys: keysFor("cache.repository", "cache.tag")}},
	"the whole image in place of a name": {code: "helm-parameter-unused", says: image + ":<new tag>:1.0.0",
		fires: scene{keys: "app.helm.image-spec: image.repository", edit: withFiles(usualChart)}, miss: scene{keys: helmKeys}},
	"a name in place of the whole image": {code: "helm-parameter-unused", says: `image_spec = "web.image"`,
		fires: scene{edit: withFiles(chartOf("web: {image: '"+image+":1.0.0'}", deploymentOf("api", "{{ .Values.web.image }}")))},
		miss:  scene{keys: "app.helm.image-spec: web.image"}},
	"an index into a default list": {code: "write-has-side-effects", says: "copy all of side from the chart's values",
		fires: scene{keys: "app.helm.image-spec: 'side[0].image'", edit: withFiles(withSides)},
		miss:  scene{source: "helm: {valuesObject: {" + sideList + "}}"}},
	"a default list that a write has cut short": {code: "write-has-side-effects", says: `loses the containers "a" and "b"`,
		fires: scene{keys: "app.helm.image-spec: 'side[0].image'", edit: withFiles(withSides),
			source: "helm: {parameters: [{name: 'side[0].image', value: '" + image + ":1.1.0'}]}"},
		miss: scene{source: "helm: {valuesObject: {" + sideList + "}}"}},
	"a list that the values file lacks": {code: "git-target-invalid", says: "has no list side",
		fires: scene{keys: toValues + ", app.helm.image-spec: 'side[0].image'", source: readsProd, edit: withFiles(withSides, files{"api/prod.yaml": "a: b"})},
		miss:  scene{edit: withFiles(withSides, files{"api/prod.yaml": sideList})}},
	"a strict schema and the default name": {code: "write-has-side-effects", says: `values.schema.json refuses "image.name"`,
		fires: scene{keys: "app.helm.image-tag: image.tag", edit: withFiles(usualChart, strictSchema("repository", "tag"))},
		miss:  scene{source: "helm: {skipSchemaValidation: true}"}},
	"a strict schema and a registry": {code: "helm-parameter-unused", says: `set image.registry to "" and image.repository to "` + image + `"`,
		fires: scene{keys: helmKeys, edit: withFiles(splitChart, strictSchema("registry", "repository", "tag"))},
		miss:  scene{source: "helm: {valuesObject: {image: {registry: '', repository: " + image + "}}}"}},
	"a registry, and a values file with no name": {code: "helm-parameter-unused", says: "gets the image ghcr.io/" + image,
		fires: scene{keys: toValues + ", " + helmKeys, source: readsProd, edit: withFiles(splitChart, files{"api/prod.yaml": "a: b"})},
		miss:  scene{edit: withFiles(splitChart, files{"api/prod.yaml": "image: {repository: acme/api}"})}},
	"a value that only looks like the name": {code: "helm-parameter-unused", says: `image_name = "unused.app"`,
		fires: scene{edit: withFiles(chartOf("{web: {tag: 1.0.0}, market: {repo: api}}", deploymentOf("api", image+":{{ .Values.web.tag }}")))},
		miss:  scene{keys: keysFor("unused.app", "web.tag")}},
	"a global registry": {code: "helm-parameter-unused", says: `image_name = "unused.app"`,
		fires: scene{keys: helmKeys, source: "helm: {valuesObject: {global: {imageRegistry: ghcr.io}, image: {registry: ''}}}", edit: withFiles(splitChart)},
		miss:  scene{keys: keysFor("unused.app", "image.tag")}},
	"a template that adds to the name": {code: "helm-parameter-unused", says: "gets the image " + image + "/api:",
		fires: scene{keys: keysFor("images.repository", "images.tag"), edit: withFiles(services)}, miss: scene{keys: keysFor("unused.app", "images.tag")}},
	"a name that is doubled already": {code: "image-spelling-mismatch", says: "Remove the parameter images.repository",
		fires: scene{keys: keysFor("images.repository", "images.tag"), edit: withFiles(services), status: synced(image+"/api:0.9.0", image+"/cart:0.9.0"),
			source: "helm: {parameters: [{name: images.repository, value: " + image + "}]}"},
		miss: scene{keys: keysFor("unused.app", "images.tag"), source: helm, status: synced(image + ":0.9.0")}},
	"a doubled host with a port": {code: "image-spelling-mismatch", says: "The chart puts a registry",
		fires: scene{list: "app=acme.io:5000/api", source: helm, status: synced("acme.io:5000/acme.io:5000/api:1.1.0")},
		miss:  scene{status: synced("acme.io:5000/api:1.1.0")}},
	"a subchart with an alias": {code: "helm-parameter-unused", says: "takes that tag from front.image.tag",
		fires: scene{keys: "app.helm.image-tag: web.image.tag", edit: withFiles(umbrella)}, miss: scene{keys: "app.helm.image-tag: front.image.tag"}},
	"a tag that another value beats": {code: "helm-parameter-unused", says: `image_tag  = "api.tag"`,
		fires: scene{keys: helmKeys, source: "helm: {valuesObject: {api: {tag: 1.2.0}}}", edit: withFiles(chartOf(usualValues+"api: {}",
			deploymentOf("api", "{{ .Values.image.repository }}:{{ .Values.api.tag | default .Values.image.tag }}")))},
		miss: scene{source: helm}},
	"a second workload": {code: "helm-parameter-unused", says: "Deployment/worker still runs " + image + ":1.0.0",
		fires: scene{keys: helmKeys, edit: withFiles(twoWorkloads)},
		miss:  scene{list: "app=" + image + ", worker=" + image, keys: helmKeys + ", worker.helm.image-name: worker.repository, worker.helm.image-tag: worker.tag"}},
	"a second alias with a wrong value": {code: "helm-parameter-unused", says: `image_tag  = "worker.tag"`, beside: "image-running-twice",
		fires: scene{list: "app=" + image + ", worker=" + image, keys: helmKeys + ", worker.helm.image-name: jobs.name, worker.helm.image-tag: jobs.tag",
			edit: withFiles(twoWorkloads)},
		miss: scene{keys: helmKeys + ", worker.helm.image-name: worker.repository, worker.helm.image-tag: worker.tag"}},
	"an image that runs from another source": {code: "wrong-source", says: "may be in source 2 (two)",
		fires: scene{spec: sourcesOf(inGitAt("one", kustomize), inGitAt("two", kustomize)), status: synced(image + ":1.0.0"),
			edit: withFiles(overlay("one", "redis"), overlay("two", image))},
		miss: scene{edit: withFiles(overlay("one", image), overlay("two", "redis"))}},
	"a second chart with the same values as the first": {code: "wrong-source", says: "from ghcr.io/acme/web:6.1.0 to " + image + ":<new tag>",
		fires: scene{keys: helmKeys, spec: twoCharts, edit: withFiles(movedTo("one", webChart), movedTo("two", usualChart))},
		miss:  scene{edit: withFiles(movedTo("one", webChart), movedTo("two", webChart))}},
	"a second chart, behind one that adds the registry": {code: "wrong-source", says: "may be in source 2 (two)",
		fires: scene{keys: helmKeys, spec: twoCharts, status: synced(image+":1.0.0", "ghcr.io/acme/web:6.1.0"), edit: withFiles(movedTo("two", usualChart),
			movedTo("one", chartOf("image: {repository: acme/web, tag: 6.1.0}", deploymentOf("web", "ghcr.io/"+from("image")))))},
		miss: scene{edit: withFiles(movedTo("one", usualChart), movedTo("two", webChart))}},
	"a second chart, after the updater has written over the first's image": {code: "wrong-source", says: "Deployment/api of source 2 (two) keeps " + image + ":1.0.0",
		fires: scene{keys: helmKeys, edit: withFiles(movedTo("one", webChart), movedTo("two", usualChart)), spec: sourcesOf(
			inGitAt("one", "helm: {parameters: [{name: image.repository, value: "+image+"}, {name: image.tag, value: 1.1.0}]}"), inGitAt("two", helm))},
		miss: scene{edit: withFiles(movedTo("one", webChart), movedTo("two", webChart))}},
	"two releases of one directory, which share only an override file": {code: "wrong-source", says: "Deployment/worker of source 2 (api) keeps",
		fires: scene{keys: helmKeys, spec: sourcesOf(inGitAt("api", helm), inGitAt("api", "helm: {releaseName: worker}")),
			edit: withFiles(chartOf(usualValues, deploymentOf("{{ .Release.Name }}", from("image"))))},
		miss: scene{keys: helmKeys + ", " + inGit}},
	"a kustomization behind a chart with the same values": {code: "wrong-source", says: "may be in source 2 (two)",
		fires: scene{keys: helmKeys, spec: sourcesOf(inGitAt("one", helm), inGitAt("two", kustomize)),
			edit: withFiles(movedTo("one", webChart), overlay("two", image))},
		miss: scene{edit: withFiles(movedTo("one", webChart), overlay("two", "redis"))}},
	"a second source that needs the image too": {code: "wrong-source", says: "To update both, render them from one source",
		fires: scene{keys: helmKeys, spec: sourcesOf(inGitAt("api", helm), inGitAt("job", kustomize)), edit: withFiles(usualChart, overlay("job", image))},
		miss:  scene{edit: withFiles(usualChart, overlay("job", "redis"))}},
	"a chart that has no workload until it gets a tag": {code: "helm-parameter-unused", says: "The source renders no image.",
		fires: scene{keys: keysFor("image.repository", "image.version") + ", force-update: 'true'", source: helm,
			edit: withFiles(chartOf("image: {repository: "+image+", tag: ''}", "{{ if .Values.image.tag }}\n"+deploymentOf("api", from("image"))+"{{ end }}"))},
		miss: scene{keys: helmKeys + ", force-update: 'true'"}},
	"a global tag for two workloads": {code: "helm-parameter-unused", says: `image_tag  = "global.tag"`,
		fires: scene{keys: "app.helm.image-tag: api.tag", edit: withFiles(chartOf("{global: {tag: 1.0.0}, api: {tag: ''}, worker: {tag: ''}}",
			deploymentOf("api", image+":{{ .Values.api.tag | default .Values.global.tag }}"),
			deploymentOf("worker", image+":{{ .Values.worker.tag | default .Values.global.tag }}")))},
		miss: scene{keys: "app.helm.image-tag: global.tag"}},
	"a tag that an unrelated image shares": {code: "write-has-side-effects", says: "from envoy:1.0.0 to envoy:<new tag>",
		fires: scene{keys: helmKeys, edit: withFiles(chartOf(usualValues, deploymentOf("api", from("image"), "envoy:{{ .Values.image.tag }}")))},
		miss:  scene{edit: withFiles(chartOf(usualValues, deploymentOf("api", from("image"), "envoy:1.0.0")))}},
	"the name in place of the tag": {code: "helm-parameter-unused", says: `image_tag  = "web.version"`,
		fires: scene{keys: "app.helm.image-name: web.version", edit: withFiles(chartOf("web: {version: 1.0.0}", deploymentOf("api", image+":{{ .Values.web.version }}")))},
		miss:  scene{keys: "app.helm.image-tag: web.version"}},
	"a digest behind the tag": {code: "helm-parameter-unused", says: `stays on the old build. In the Application's values, set image.digest to ""`,
		fires: scene{keys: helmKeys, edit: withFiles(chartOf("image: {repository: "+image+", tag: 1.0.0, digest: '"+oldDigest+"'}",
			deploymentOf("api", from("image")+"{{ with .Values.image.digest }}@{{ . }}{{ end }}")))},
		miss: scene{source: "helm: {valuesObject: {image: {digest: ''}}}"}},
	"a digest in place of the tag": {code: "helm-parameter-unused", says: `set image.digest to ""`,
		fires: scene{keys: "app.helm.image-tag: image.tag", source: "helm: {valuesObject: {image: {digest: '" + oldDigest + "'}}}", edit: withFiles(splitChart)},
		miss:  scene{source: helm}},
	"a tag and a digest in place of a digest": {code: "helm-parameter-unused", says: "gets the image " + image + "@main@sha256:<new digest>",
		fires: scene{list: "app=" + image + ":main", keys: "app.update-strategy: digest, app.helm.image-tag: image.digest", edit: withFiles(splitChart)},
		miss:  scene{keys: "app.update-strategy: digest, app.helm.image-tag: image.tag"}},
	"a digest in a label": {code: "write-has-side-effects", says: "the label version of Deployment/api",
		fires: scene{list: "app=" + image + ":main", keys: "app.update-strategy: digest",
			edit: withFiles(chartOf(usualValues, deploymentOf("api\n  labels: {version: '{{ .Values.image.tag }}'}", from("image"))))},
		miss: scene{list: "app=" + image, keys: helmKeys}},
	"a template that refuses the name": {code: "write-has-side-effects", says: "the template fails at api/templates/all.yaml:1",
		fires: scene{keys: helmKeys, edit: withFiles(chartOf(splitValues+"global: {}",
			`{{ if ne .Values.image.repository "acme/api" }}{{ fail "no" }}{{ end }}`+"\n"+deploymentOf("api", withRegistry)))},
		miss: scene{keys: keysFor("unused.app", "image.tag")}},
	"an image that the chart lacks": {code: "image-not-running", says: `Did you mean "ghcr.io/acme/api"?`,
		fires: scene{list: "app=ghcr.io/acme/apy", edit: withFiles(usualChart)}, miss: scene{list: "app=" + image}},
	"a registry that the chart spells out": {code: "image-spelling-mismatch", says: `Write name = "docker.io/acme/api"`,
		fires: scene{list: "app=acme/api", edit: withFiles(chartOf("image: {repository: docker.io/acme/api, tag: 1.0.0}", deploymentOf("api", from("image"))))},
		miss:  scene{list: "app=docker.io/acme/api"}},

	"a replacement after the entry": {code: "kustomize-name-mismatch", says: "applies replacements after images, and api/kustomization.yaml has some",
		fires: scene{edit: withFiles(kustomizeFiles, replacesImage)}, miss: scene{edit: withFiles(kustomizeFiles)}},
	"a custom resource": {code: "kustomize-name-mismatch", says: "images: [{kind: Shop, path: spec/image}]",
		fires: scene{keys: toKustomization + ", force-update: 'true'", edit: withFiles(kustomizeFiles, customResource)},
		miss: scene{edit: withFiles(kustomizeFiles, customResource, files{
			"api/kustomization.yaml": "resources: [../base]\nconfigurations: [fields.yaml]", "api/fields.yaml": "images: [{kind: Shop, path: spec/image}]",
		})}},
	"a placeholder that nothing renames": {code: "kustomize-name-mismatch", says: `image_name = "api-image"`,
		fires: scene{keys: "force-update: 'true'", edit: withFiles(kustomizeFiles, files{"base/pod.yaml": deploymentOf("api", "api-image")})},
		miss:  scene{keys: "force-update: 'true', app.kustomize.image-name: api-image"}},
	"a component of the source that renames": {code: "kustomize-name-mismatch", says: `image_name = "` + image + `"`,
		fires: scene{keys: "app.kustomize.image-name: web", source: "kustomize: {components: [../part]}", edit: withFiles(kustomizeFiles, files{
			"base/pod.yaml": deploymentOf("api", "web"), "part/kustomization.yaml": "kind: Component\nimages: [{name: web, newName: " + image + ", newTag: 1.0.0}]",
		})},
		miss: scene{source: "kustomize: {namePrefix: a}"}},

	"an ignored image, before any update": {code: "override-not-deployed", says: "ignore_difference covers /spec/template/spec/containers/0/image",
		fires: scene{source: helm, spec: ignoresImage}, miss: scene{spec: strings.Replace(ignoresImage, "/0/", "/1/", 1)}},
	"an ignored sidecar": {code: "override-not-deployed", says: "ignore_difference",
		fires: scene{spec: ignoresImage, edit: withFiles(usualChart)},
		miss:  scene{edit: withFiles(chartOf(usualValues, deploymentOf("api", "envoy:1.0.0", from("image"))))}},
	"a repeated entry": {code: "git-target-invalid", says: ownOverride + " has 2 entries",
		fires: scene{keys: inGit, edit: withFiles(kustomizeFiles, files{ownOverride: "kustomize: {images: ['" + image + ":1.0.0', '" + image + ":1.0.0']}"})},
		miss:  scene{edit: withFiles(kustomizeFiles, overridesImage)}},
	"an earlier entry of the image under another name": {code: "kustomize-entry-collision", says: `over the entry "migrate=`,
		fires: scene{keys: inGit, edit: withFiles(kustomizeFiles, files{ownOverride: "kustomize: {images: ['migrate=" + image + ":1.0.0', '" + image + ":1.0.0']}"})},
		miss:  scene{edit: withFiles(kustomizeFiles, files{ownOverride: "kustomize: {images: ['" + image + ":1.0.0', 'migrate=" + image + ":1.0.0']}"})}},
	"images with nothing after it": {code: "git-target-invalid", says: `nothing follows "images:"`,
		fires: scene{keys: toKustomization, edit: withFiles(kustomizeFiles, files{"api/kustomization.yaml": "resources: [../base]\nimages:\n# - name: a\n"})},
		miss:  scene{edit: withFiles(kustomizeFiles, files{"api/kustomization.yaml": "resources: [../base]\nimages: []\n"})}},
	"a repeated key": {code: "git-target-invalid", says: "has the key image twice",
		fires: scene{keys: toValues + ", " + helmKeys, source: readsProd, edit: withFiles(usualChart, files{"api/prod.yaml": usualValues + usualValues})},
		miss:  scene{edit: withFiles(usualChart, files{"api/prod.yaml": usualValues + "a: 1\na: 2"})}},
	"a second document": {code: "write-has-side-effects", says: "several YAML documents",
		fires: scene{keys: toValues + ", " + helmKeys, source: readsProd, edit: withFiles(usualChart, files{"api/prod.yaml": usualValues + "---\na: b"})},
		miss:  scene{edit: withFiles(usualChart, files{"api/prod.yaml": "---\n" + usualValues + "---\n"})}},
}

func TestWiringsThatWorkInUnusualWaysAreQuiet(t *testing.T) {
	for name, tc := range map[string]scene{
		"a Job that is named after the tag": {edit: withFiles(chartOf(usualValues,
			deploymentOf(`migrate-{{ .Values.image.tag }}-{{ randAlpha 5 | lower }}`, from("image"))))},
		"a chart that adds to the tag": {edit: withFiles(chartOf(usualValues, deploymentOf("api", "{{ .Values.image.repository }}:v{{ .Values.image.tag }}-alpine")))},
		"a chart that compares versions": {edit: withFiles(chartOf(usualValues,
			`{{ if not (semverCompare "~1.0" .Values.image.tag) }}{{ fail "no" }}{{ end }}`+"\n"+deploymentOf("api", from("image"))))},
		"a test with a tag of its own": {edit: withFiles(chartOf(usualValues,
			deploymentOf("api", from("image")), deploymentOf("test\n  annotations: {helm.sh/hook: test}", image+":0.1.0")))},
		"an operator's setting": {edit: withFiles(chartOf(usualValues, "{kind: Shop, metadata: {name: a}, spec: {version: '{{ .Values.image.tag }}'}}"))},
		"a chart that starts with another image": {keys: helmKeys + ", force-update: 'true'",
			edit: withFiles(chartOf("image: {repository: nginx, tag: stable}", deploymentOf("api", from("image"))))},
		"a mirror": {keys: "force-update: 'true'", edit: withFiles(chartOf(usualValues, deploymentOf("api", "mirror.example.com/"+from("image"))))},
		"a schema that the values break already": {keys: helmKeys, source: "helm: {valuesObject: {extra: 1}}",
			edit: withFiles(usualChart, strictSchema("repository", "tag"))},
		"values files by a pattern and a variable": {source: "helm: {valueFiles: ['env/*.yaml', '$ARGOCD_APP_NAME.yaml', none.yaml], ignoreMissingValueFiles: true}",
			edit: withFiles(chartOf("", deploymentOf("api", from("image"))), files{"api/env/a.yaml": "image: {tag: 1.0.0}", "api/api.yaml": "image: {repository: " + image + "}"})},
	} {
		t.Run(name, func(t *testing.T) {
			f := tc.facts(t)[0]
			if got := f.Check(); len(got) > 0 || f.Trial == nil {
				t.Errorf("got %+v, and the trial failed with %v", got, tryWrites(f))
			}
		})
	}
}

func TestAFileThatHidesTheWriteIsTheOnlyFinding(t *testing.T) {
	leftover := withFiles(kustomizeFiles, files{"api/.argocd-source.yaml": "kustomize: {images: ['" + image + ":1.0.0']}"})
	throughAPI := func(f *Facts) {
		f.Trial, f.Rendered = nil, &Rendered{Tool: updater.Kustomize, Images: []string{image + ":1.0.0"}}
	}
	committed := withFiles(usualChart, files{"api/prod.yaml": "image: {tag: 1.1.0}"})
	for _, tc := range []struct {
		scene scene
		want  string
	}{
		{scene{edit: leftover}, "override-file-leftover"},
		{scene{edit: both(leftover, throughAPI)}, "override-file-leftover"},
		{scene{keys: toValues + ", " + helmKeys, status: syncedAt(head, "1.0.0"), edit: committed}, "git-target-not-read"},
	} {
		if got := tc.scene.findings(t); len(got) != 1 || string(got[0].Code) != tc.want {
			t.Errorf("got %+v, want only %s", got, tc.want)
		}
	}
}

func TestARenderThatArgoCDContradictsIsNotTrusted(t *testing.T) {
	for tag, trusted := range map[string]bool{"1.0.0": true, "2.0.0": false} {
		f := scene{status: syncedAt(head, tag), edit: withFiles(usualChart)}.facts(t)[0]
		if err := tryWrites(f); (err == nil) != trusted || f.hasTrial() != trusted {
			t.Errorf("with Pods on %s, got %v", tag, err)
		}
	}
}

func TestAPruneNamesTheTagThatTheSourceRendersWithoutTheEntry(t *testing.T) {
	f := scene{list: none, source: helm, edit: pruning(updater.Helm, "image.tag", "1.1.0")}.facts(t)[0]
	withFiles(usualChart)(f.App.Pruned)
	if got := f.Check(); len(got) != 1 || !strings.Contains(got[0].Message, "takes image.tag from 1.1.0 to 1.0.0") {
		t.Errorf("got %+v", got)
	}
}

// With one image, the updater also writes each other one that it tracks, with the tag that runs.
func TestTheSpecsOldEntryOfAnotherImageIsNoSideEffect(t *testing.T) {
	const web = "ghcr.io/acme/web"
	committed := scene{
		list: "app=" + image + ",web=" + web, keys: inGit, source: "kustomize: {images: ['" + web + ":1.0.0']}",
		status: "sourceType: Kustomize, summary: {images: ['" + image + ":1.0.0', '" + web + ":2.0.0']}",
		edit: withFiles(files{
			"api/kustomization.yaml":      "resources: [pod.yaml]",
			"api/pod.yaml":                deploymentOf("api", image+":1.0.0", web+":1.0.0"),
			"api/.argocd-source-api.yaml": "kustomize: {images: ['" + web + ":2.0.0']}",
		}),
	}
	untracked := committed
	untracked.list = "app=" + image
	hasSideEffect := func(s scene) bool {
		return slices.ContainsFunc(s.findings(t), func(f finding.Finding) bool { return f.Code == finding.WriteHasSideEffects })
	}
	if hasSideEffect(committed) {
		t.Errorf("with both images tracked, got %+v", committed.findings(t))
	}
	if !hasSideEffect(untracked) {
		t.Errorf("the spec's entry takes an untracked image back, but got %+v", untracked.findings(t))
	}
}

func TestAWriteThatHitsAnotherImageDoesNotDiscreditTheRender(t *testing.T) {
	s := scene{keys: helmKeys, status: strings.Replace(syncedAt(head, "1.0.0"), "images: [", "images: ['ghcr.io/acme/web:6.1.0', ", 1)}
	s.edit = func(f *Facts) {
		// The tracked image runs too, but comes from elsewhere.
		withFiles(webChart)(f)
		if err := tryWrites(f); err != nil {
			t.Error(err)
		}
	}
	s.findings(t)
}

func TestTheWrongSourceIsStillNamedAfterTheUpdaterHasWrittenToIt(t *testing.T) {
	const written = "helm: {parameters: [{name: image.name, value: " + image + "}, {name: image.tag, value: 1.1.0}]}"
	s := scene{
		keys: "app.kustomize.image-name: api-image",
		spec: sourcesOf(inGitAt("api", written), inGitAt("two", "kustomize: {images: ['api-image="+image+":1.0.0']}")),
		edit: withFiles(overlay("two", "api-image"),
			chartOf("image: {name: redis, tag: '7'}", deploymentOf("cache", "{{ .Values.image.name }}:{{ .Values.image.tag }}"))),
	}
	if findings := s.findings(t); !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Code == finding.WrongSource }) {
		t.Errorf("got %+v", findings)
	}
}

func TestACommitToAKustomizationLeavesTheRenameInTheSpec(t *testing.T) {
	s := scene{
		keys: inGit + ", write-back-target: kustomization", source: "kustomize: {images: ['api-image=" + image + ":1.0.0']}",
		edit: withFiles(files{"api/kustomization.yaml": "resources: [pod.yaml]\n", "api/pod.yaml": deploymentOf("api", "api-image")}),
	}
	if findings := s.findings(t); slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Error }) {
		t.Errorf("got %+v", findings)
	}
}

func TestTheEntryOfAnotherAliasOfTheRepositoryStays(t *testing.T) {
	s := scene{
		version: "1.3.0", updaters: []string{`applicationRefs: [{namePattern: "*", useAnnotations: true}]`},
		list: "app=" + image + ",web=" + image, keys: "app.kustomize.image-name: api-image, web.kustomize.image-name: web-image",
		source: "kustomize: {images: ['web-image=" + image + ":2.0.0', 'api-image=" + image + ":1.0.0']}",
		edit: withFiles(files{
			"api/kustomization.yaml": "resources: [pod.yaml]\n", "api/pod.yaml": deploymentOf("api", "api-image", "web-image"),
		}),
	}
	if findings := s.findings(t); slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Error }) {
		t.Errorf("got %+v", findings)
	}
}

func TestAWriteThatWorksIsNoErrorBesideASecondSourceWithTheImage(t *testing.T) {
	operator := chartOf(usualValues, "{kind: Cluster, metadata: {name: a}, spec: {imageName: '"+from("image")+"'}}")
	got := scene{
		keys: helmKeys + ", force-update: 'true'", spec: sourcesOf(inGitAt("api", helm), inGitAt("backup", kustomize)),
		edit: withFiles(operator, overlay("backup", image)),
	}.findings(t)
	if len(got) != 1 || got[0].Code != finding.WrongSource || got[0].Severity != finding.Warning {
		t.Errorf("got %+v", got)
	}
}

func TestTheValuesOfASecondSourceArePartOfTheTrialKey(t *testing.T) {
	key := func(repository string) string {
		second := inGitAt("two", "helm: {valuesObject: {image: {repository: "+repository+"}}}")
		s := scene{keys: helmKeys, spec: sourcesOf(inGitAt("api", helm), second), edit: withFiles(usualChart, movedTo("two", webChart))}
		return must(s.facts(t)[0].TrialKey())(t)
	}
	if key(image) == key("redis") {
		t.Error("an Application whose second source has the image would get the trial of one whose second source lacks it")
	}
}

func TestASecondSourceThatTimesOutDoesNotCostTheTrial(t *testing.T) {
	wrapper := files{"db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0, " +
		"dependencies: [{name: postgres, version: 1.0.0, repository: 'https://charts.example.com'}]}"}
	f := scene{keys: helmKeys, spec: sourcesOf(inGitAt("api", helm), inGitAt("db", helm)), edit: withFiles(usualChart, wrapper)}.facts(t)[0]
	_, err := f.RunTrial(func(input rendering.Input) (rendering.Output, error) {
		return renderer.Render(t.Context(), input, func(gitfiles.Dependency) (string, error) { return "", context.DeadlineExceeded })
	})
	if err != nil {
		t.Error(err)
	}
}

func TestASecondSourceWithTheImageHidesNoOtherFinding(t *testing.T) {
	for _, settings := range []string{helm, "helm: {parameters: [{name: image.tag, value: 1.1.0}]}"} {
		got := scene{
			keys: helmKeys, spec: sourcesOf(inGitAt("api", settings), inGitAt("job", kustomize)) + ", " + ignoresImage,
			status: synced(image + ":1.0.0"), edit: withFiles(usualChart, overlay("job", image)),
		}.findings(t)
		for _, code := range []finding.Code{finding.OverrideNotDeployed, finding.WrongSource} {
			if !slices.ContainsFunc(got, func(f finding.Finding) bool { return f.Code == code }) {
				t.Errorf("with %s, want %s, got %+v", settings, code, got)
			}
		}
	}
}
