package acceptance

import (
	"fmt"
	"maps"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A trialCase is a wiring that a render shows to be wrong. In its files and settings, HOST stands for the registry,
// and IMAGE for the tracked image.
type trialCase struct {
	gitCase
	// The finding's own block is always applied. These are the further steps that it names in words.
	says       string
	thenSource string
	thenFiles  testenv.Files
}

// pods is a Deployment, named after the Application and a part of it, with the given containers.
func pods(part, containers string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: DIR-%[1]s}
spec:
  selector: {matchLabels: {app: DIR-%[1]s}}
  template:
    metadata: {labels: {app: DIR-%[1]s}}
    spec: {containers: %[2]s}
---
`, part, containers)
}

func running(part, image string) string { return pods(part, `[{name: app, image: "`+image+`"}]`) }

func chartCase(code, image, values, manifests string, more ...testenv.Files) gitCase {
	files := testenv.Files{"DIR/values.yaml": values, "DIR/templates/deployment.yaml": manifests}
	for _, set := range more {
		maps.Copy(files, set)
	}
	return gitCase{code: code, chart: true, inSpec: true, image: image, files: files}
}

func (c gitCase) committingTo(writeBack, source string) gitCase {
	c.inSpec, c.writeBack, c.source = false, writeBack, source
	return c
}

func helmBlock(name, tag string) string {
	return fmt.Sprintf("helm {\nimage_name = %q\nimage_tag = %q\n}", name, tag)
}

func valuesBlock(values string) string { return "helm {\nvalues = \"" + values + "\"\n}" }

const (
	defaultTarget = "# The updater's default parameters."
	unused        = "helm-parameter-unused"
	sideEffects   = "write-has-side-effects"

	plainValues   = "image: {repository: 'IMAGE', tag: 1.0.0}\n"
	plainImage    = "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
	splitValues   = "image: {registry: 'HOST', repository: acme/api, tag: 1.0.0, digest: ''}\nglobal: {}\n"
	sidecarValues = "side: [{name: a, image: 'IMAGE:1.0.0'}, {name: b, image: 'HOST/other:1.0.0'}]"
	// splitImage is put together as in Bitnami's charts.
	splitImage = "{{ with .Values.global.imageRegistry | default .Values.image.registry }}{{ . }}/{{ end }}{{ .Values.image.repository }}" +
		"{{ with .Values.image.digest }}@{{ . }}{{ else }}:{{ .Values.image.tag }}{{ end }}"
)

var (
	strictSchema = testenv.Files{"DIR/values.schema.json": `{"additionalProperties": false, "properties": {"global": {}, "image":
		{"additionalProperties": false, "properties": {"registry": {}, "repository": {}, "tag": {}, "digest": {}}}}}`}
	someDigest = "sha256:" + strings.Repeat("1", 64)
	toProd     = toHelmValues + `path = "prod.yaml"`
)

var trialCases = map[string]trialCase{
	"other-image": {says: "changes from HOST/web:6.0.0", gitCase: chartCase(unused, defaultTarget,
		"image: {repository: 'HOST/web', tag: 6.0.0}\ncache: {repository: 'IMAGE', tag: 1.0.0}",
		running("web", plainImage)+running("app", "{{ .Values.cache.repository }}:{{ .Values.cache.tag }}"))},
	"default-list": {says: "copy all of side", thenSource: valuesBlock(sidecarValues),
		gitCase: chartCase(sideEffects, `helm { image_spec = "side[0].image" }`, sidecarValues, pods("app", "{{ toJson .Values.side }}"))},
	"list-in-file": {says: "copy all of side", thenFiles: testenv.Files{"DIR/prod.yaml": sidecarValues},
		gitCase: chartCase("git-target-invalid", `helm { image_spec = "side[0].image" }`, sidecarValues, pods("app", "{{ toJson .Values.side }}"),
			testenv.Files{"DIR/prod.yaml": "a: b\n"}).committingTo(toProd, withProdValues)},
	"schema": {says: `refuses "image.name"`,
		gitCase: chartCase(sideEffects, `helm { image_tag = "image.tag" }`, plainValues, running("app", plainImage), strictSchema)},
	"schema-registry": {says: `set image.registry to "" and image.repository to "IMAGE"`, thenSource: valuesBlock("image: {registry: '', repository: 'IMAGE'}"),
		gitCase: chartCase(unused, "", splitValues, running("app", splitImage), strictSchema)},
	"doubled-in-file": {says: "gets the image HOST/IMAGE",
		gitCase: chartCase(unused, "", splitValues, running("app", splitImage), testenv.Files{"DIR/prod.yaml": "a: b\n"}).committingTo(toProd, withProdValues)},
	"doubled-global": {says: "gets the image HOST/IMAGE", gitCase: chartCase(unused, "",
		"image: {repository: acme/api, tag: 1.0.0}\nglobal: {imageRegistry: 'HOST'}", running("app", splitImage))},
	"doubled-service": {says: "gets the image IMAGE/api", gitCase: chartCase(unused, helmBlock("images.repository", "images.tag"),
		"images: {repository: 'HOST/acme', tag: 1.0.0}", running("app", "{{ .Values.images.repository }}/api:{{ .Values.images.tag }}"))},
	"subchart": {says: "from front.image.tag", gitCase: chartCase(unused, defaultTarget, "", "", testenv.Files{
		"DIR/Chart.yaml":                    "{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{name: web, alias: front, version: 1.0.0}]}",
		"DIR/charts/web/Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0}",
		"DIR/charts/web/values.yaml":        plainValues,
		"DIR/charts/web/templates/all.yaml": running("app", plainImage),
	}).committingTo("", "")},
	"beaten-tag": {says: "from api.tag", gitCase: chartCase(unused, "", plainValues+"api: {tag: 1.0.0}",
		running("app", "{{ .Values.image.repository }}:{{ .Values.api.tag | default .Values.image.tag }}"))},
	"second-workload": {says: "Deployment/DIR-worker still runs", gitCase: chartCase(unused, helmBlock("image.repository", "api.tag"), plainValues+"api: {tag: ''}",
		running("app", "{{ .Values.image.repository }}:{{ .Values.api.tag | default .Values.image.tag }}")+running("worker", plainImage))},
	"name-as-tag": {says: `image_tag  = "web.version"`, gitCase: chartCase(unused, `helm { image_name = "web.version" }`,
		"web: {version: 1.0.0}", running("app", "IMAGE:{{ .Values.web.version }}"))},
	"old-digest": {says: `set image.digest to ""`, thenSource: valuesBlock("image: {digest: ''}"), gitCase: chartCase(unused, "",
		"image: {repository: 'IMAGE', tag: 1.0.0, digest: '"+someDigest+"'}", running("app", plainImage+"{{ with .Values.image.digest }}@{{ . }}{{ end }}"))},
	"repeated-key": {says: "has the key image twice", thenFiles: testenv.Files{"DIR/values.yaml": plainValues},
		gitCase: chartCase("git-target-invalid", "", plainValues+plainValues, running("app", plainImage)).committingTo(toHelmValues, "")},
	"two-documents": {says: "several YAML documents", thenFiles: testenv.Files{"DIR/values.yaml": plainValues + "a: b\n"},
		gitCase: chartCase(sideEffects, "", plainValues+"---\na: b\n", running("app", plainImage)).committingTo(toHelmValues, "")},

	"renamed": {says: `image_name = "web"`, gitCase: gitCase{code: "kustomize-name-mismatch", inSpec: true, files: testenv.Files{
		"DIR/deployment.yaml":    running("app", "web"),
		"DIR/kustomization.yaml": "resources: [deployment.yaml]\nimages: [{name: web, newName: 'IMAGE', newTag: 1.0.0}]\n",
	}}},
	"replaced": {says: "Remove the one that sets this image", thenFiles: testenv.Files{"DIR/kustomization.yaml": "resources: [deployment.yaml]\n"},
		gitCase: gitCase{code: "kustomize-name-mismatch", inSpec: true, files: testenv.Files{
			"DIR/kustomization.yaml": "resources: [deployment.yaml]\nconfigMapGenerator: [{name: DIR, literals: ['ref=IMAGE:1.0.0']}]\nreplacements:\n" +
				"- {source: {kind: ConfigMap, fieldPath: data.ref}, targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.containers.0.image]}]}\n",
		}}},
	"repeated-entry": {says: "has 2 entries", thenFiles: testenv.Files{"DIR/.argocd-source-DIR.yaml": "kustomize: {images: ['IMAGE:1.0.0']}\n"},
		gitCase: gitCase{code: "git-target-invalid", files: testenv.Files{"DIR/.argocd-source-DIR.yaml": "kustomize: {images: ['IMAGE:1.0.0', 'IMAGE:1.0.0']}\n"}}},
	"null-images": {says: `"images: []"`, thenFiles: testenv.Files{"DIR/kustomization.yaml": "resources: [deployment.yaml]\nimages: []\n"},
		gitCase: gitCase{code: "git-target-invalid", writeBack: toKustomization,
			files: testenv.Files{"DIR/kustomization.yaml": "resources: [deployment.yaml]\nimages:\n# - name: old\n"}}},
}
