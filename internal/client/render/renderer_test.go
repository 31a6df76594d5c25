package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
)

var renderer Renderer

const podTemplate = "{apiVersion: v1, kind: Pod, metadata: {name: api}, spec: {containers: [{name: app, image: '%s'}]}}"

// chartWith returns the files of a chart whose one Pod has an image, which is a template.
func chartWith(dir, image string, more map[string]string) map[string]string {
	files := map[string]string{
		dir + "/Chart.yaml":         "{apiVersion: v2, name: " + dir + ", version: 1.0.0}",
		dir + "/templates/pod.yaml": fmt.Sprintf(podTemplate, image),
	}
	maps.Copy(files, more)
	return files
}

func chartInput(files map[string]string) rendering.Input {
	return rendering.Input{IsChart: true, Source: rendering.Source{Path: "api"}, Tree: gitfiles.NewTree(files), Release: "api"}
}

func archiveOf(t *testing.T, files map[string]string) string {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipped)
	for name, text := range files {
		err := writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))})
		_, writeErr := writer.Write([]byte(text))
		if err := errors.Join(err, writeErr); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(writer.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

// outcome returns the images of a render, or else why there are none.
func outcome(t *testing.T, input rendering.Input, download Downloader) string {
	t.Helper()
	output, err := renderer.Render(t.Context(), input, download)
	if err != nil {
		return err.Error()
	}
	images := []string{output.Failure}
	for _, container := range output.Containers {
		images = append(images, container.Image)
	}
	slices.Sort(images)
	return strings.TrimSpace(strings.Join(images, " "))
}

func TestValuesWinInArgoCDsOrder(t *testing.T) {
	input := chartInput(chartWith("api", "{{ .Values.a }}{{ .Values.b }}{{ .Values.c }}{{ .Values.d }}{{ .Values.e }}{{ .Values.f }}:{{ len .Values.g }}",
		map[string]string{"api/values.yaml": "{a: 1, b: 1, c: 1, d: 1, e: 1, f: 1}"}))
	input.ValueFiles = []rendering.File{{Text: "{b: 2, c: 2, d: 2, e: 2, f: 2}"}}
	input.ParameterFiles = []rendering.File{{Text: "6"}}
	input.Source.Helm = rendering.Helm{
		Values: "a: 0", ValuesObject: json.RawMessage(`{"c": 3, "d": 3, "e": 3, "f": 3}`),
		Parameters: []rendering.Parameter{
			{Name: "e", Value: "5", ForceString: true}, {Name: "f", Value: "5", ForceString: true},
			{Name: "d", Value: "4"}, {Name: "e", Value: "4"}, {Name: "g", Value: "x,y"},
		},
		FileParameters: []rendering.FileParameter{{Name: "f"}},
	}
	if got := outcome(t, input, nil); got != "123456:3" {
		t.Errorf("got %s", got)
	}
}

func TestDependenciesComeFromTheCommitOrElseFromTheirRepository(t *testing.T) {
	files := chartWith("api", "api:1", chartWith("lib", "lib:1", map[string]string{
		"api/Chart.yaml": `{apiVersion: v2, name: api, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: 'file://../linked'},
  {name: db, version: 1.x, repository: 'https://charts.test'}, {name: kept, version: 1.0.0, repository: 'https://charts.test'}]}`,
		"api/Chart.lock":            "dependencies: [{name: lib, version: 1.0.0}, {name: db, version: 1.0.0}]",
		"api/charts/kept-1.0.0.tgz": archiveOf(t, chartWith("kept", "kept:1", nil)),
		"api/.helmignore":           "old/",
		"api/templates/old/a.yaml":  "{{ fail 1 }}",
		"api/crds/crds.yaml":        "",
		"api/charts/db-1.0.0.tgz":   "",
		"linked":                    "lib",
	}))
	input := chartInput(files)
	input.Tree.Lookup("linked").Mode = filemode.Symlink
	input.Tree.Lookup("api/crds/crds.yaml").Unreadable = "larger than 1 MiB"
	input.Tree.Lookup("api/charts/db-1.0.0.tgz").Unreadable = "larger than 1 MiB"
	var downloaded []gitfiles.Dependency
	got := outcome(t, input, func(chart gitfiles.Dependency) (string, error) {
		downloaded = append(downloaded, chart)
		return archiveOf(t, chartWith("db", "db:1", nil)), nil
	})
	if want := []gitfiles.Dependency{{Name: "db", Version: "1.0.0", Repository: "https://charts.test"}}; got != "api:1 db:1 kept:1 lib:1" || !slices.Equal(downloaded, want) {
		t.Errorf("got %s, and downloaded %v", got, downloaded)
	}
}

func TestAChartIsNotRenderedWithoutAFileThatMayHoldAnImage(t *testing.T) {
	for _, name := range []string{
		"api/templates/workers.yaml", "api/values.yaml", "api/charts/db/templates/pod.yaml", "api/charts/db/Chart.yaml",
		"api/charts/vendored-1.0.0.tgz",
	} {
		input := chartInput(chartWith("api", "api:1", map[string]string{name: ""}))
		input.Tree.Lookup(name).Unreadable = "larger than 1 MiB"
		if got, want := outcome(t, input, nil), name+" is larger than 1 MiB"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASourceThatCannotEndCostsOnlyItsOwnRender(t *testing.T) {
	// Any number of these members unpack as one stream, here to 4 GiB.
	var bomb, zeros bytes.Buffer
	header, filler := gzip.NewWriter(&bomb), gzip.NewWriter(&zeros)
	_, err := filler.Write(make([]byte, 1<<20))
	if err := errors.Join(err, tar.NewWriter(header).WriteHeader(&tar.Header{Name: "api/big", Size: 4 << 30}), header.Close(), filler.Close()); err != nil {
		t.Fatal(err)
	}
	download := func(gitfiles.Dependency) (string, error) {
		return bomb.String() + strings.Repeat(zeros.String(), 4<<10), nil
	}

	for name, tc := range map[string]struct {
		input rendering.Input
		want  string
	}{
		"a value that calls tpl on itself": {chartInput(chartWith("api", "{{ tpl .Values.a . }}", map[string]string{"api/values.yaml": "a: '{{ tpl .Values.a . }}'"})), "rendering it "},
		"a text that doubles":              {chartInput(chartWith("api", `{{ $a := "a" }}{{ range until 40 }}{{ $a = print $a $a }}{{ end }}`, nil)), "more than 256 MiB"},
		"an archive of gigabytes":          {rendering.Input{IsChart: true}, "more than 32 MiB"},
	} {
		tc.input.Source.RepoURL = name
		if got := outcome(t, tc.input, download); !strings.Contains(got, tc.want) {
			t.Errorf("%s: got %q", name, got)
		}
		if got := outcome(t, chartInput(chartWith("api", "api:1", nil)), nil); got != "api:1" {
			t.Errorf("after %s: got %q", name, got)
		}
	}
}

func TestARenderEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	endless := chartWith("api", "{{ $n := until 9999 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}", nil)
	if _, err := renderer.Render(ctx, chartInput(endless), nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestNoURLThatASourceNamesIsRequested(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("got a request for %s", r.URL) }))
	defer server.Close()
	for _, kustomization := range []string{
		"resources: ['%s/pod.yaml']", "resources: ['%s/acme/deploy.git//base?ref=main']", "components: ['git::%s/acme/deploy']",
		"patches: [{path: '%s/patch.yaml'}]", "configMapGenerator: [{name: a, files: ['a=%s/a']}]", "openapi: {path: '%s/schema.json'}",
	} {
		input := rendering.Input{Tree: gitfiles.NewTree(map[string]string{"kustomization.yaml": fmt.Sprintf(kustomization, server.URL)})}
		if got := outcome(t, input, nil); !strings.Contains(got, "names a URL") {
			t.Errorf("%s: got %q", kustomization, got)
		}
	}
	schema := map[string]string{"api/values.schema.json": `{"properties": {"a": {"$ref": "` + server.URL + `/a.json#/b"}}}`, "api/values.yaml": "a: 1"}
	if got := outcome(t, chartInput(chartWith("api", "api:1", schema)), nil); got != "api:1" {
		t.Errorf("a schema with a URL: got %q", got)
	}
}

func TestNoValueLeavesTheChild(t *testing.T) {
	const secret = "s3cr3t"
	for _, more := range []map[string]string{
		{"api/templates/a.yaml": "{{ fail .Values.password }}"},
		{"api/templates/a.yaml": "a: {{ .Values.password }}: ["},
		{"api/templates/a.yaml": "{kind: Secret, stringData: {image: 'a:{{ .Values.password }}'}}"},
		{"api/templates/a.yaml": "{kind: Shop, metadata: {labels: {a: '{{ .Values.password }}!'}}, spec: {image: 'https://a:{{ .Values.password }}@b'}}"},
		{"api/values.schema.json": `{"properties": {"password": {"pattern": "^x"}}}`},
		{"api/values.yaml": "password: [" + secret},
	} {
		input := chartInput(chartWith("api", "api:1", more))
		input.Source.Helm.Values, input.FindValuesOf = "password: "+secret, "api:1"
		output, err := renderer.Render(t.Context(), input, nil)
		if got := fmt.Sprint(output, err); strings.Contains(got, secret) {
			t.Errorf("%v: got %s", more, got)
		}
	}
}

func TestTheSourcesSettingsGoIntoTheTopKustomization(t *testing.T) {
	input := rendering.Input{Tree: gitfiles.NewTree(map[string]string{
		"base/kustomization.yaml": "resources: [pod.yaml]",
		"base/pod.yaml":           fmt.Sprintf(podTemplate, "web"),
		"prod/kustomization.yml":  "bases: [../base]\nimages: [{name: web, newName: acme/web, newTag: '1'}]",
	})}
	input.Source = rendering.Source{Path: "./prod/", Kustomize: rendering.Kustomize{
		Images: []string{"web=*:2"}, Components: []string{"../none"}, IgnoreMissingComponents: true,
		Patches: []json.RawMessage{[]byte(`{"target": {"kind": "Pod"}, "patch": "- {op: add, path: /spec/containers/-, value: {name: b, image: 'side:1'}}"}`)},
	}}
	if got := outcome(t, input, nil); got != "acme/web:2 side:1" {
		t.Errorf("got %q", got)
	}
}

func TestAKustomizationsOwnSchemaIsNotKeptForTheNext(t *testing.T) {
	const patched = "resources: [pod.yaml]\npatches: [{path: patch.yaml}]\n"
	files := map[string]string{
		"kustomization.yaml": patched + "openapi: {path: schema.json}",
		"schema.json":        `{"definitions": {}}`,
		"pod.yaml":           fmt.Sprintf(podTemplate, "api:1"),
		"patch.yaml":         "{apiVersion: v1, kind: Pod, metadata: {name: api}, spec: {containers: [{name: side, image: 'side:1'}]}}",
	}
	// Only a new child has not loaded the schema of Kubernetes yet, which says that containers are merged by name.
	var fresh Renderer
	if _, err := fresh.Render(t.Context(), rendering.Input{Tree: gitfiles.NewTree(files)}, nil); err != nil {
		t.Fatal(err)
	}
	files["kustomization.yaml"] = patched
	if got, err := fresh.Render(t.Context(), rendering.Input{Tree: gitfiles.NewTree(files)}, nil); len(got.Containers) != 2 {
		t.Errorf("got %+v and %v, want both containers", got, err)
	}
}

func TestATemplateIsSplitIntoManifestsAsHelmSplitsIt(t *testing.T) {
	const (
		pod    = "kind: Pod\nspec:\n  containers: [{name: app, image: 'side:1'}]\n"
		secret = "kind: Secret\n"
	)
	for name, template := range map[string]string{
		"a separator that has lost its line end": secret + "---\n{{- print `` -}}\n" + pod,
		"an indented manifest":                   secret + "---\n{{ print `  ` }}" + pod,
		"a CRD first":                            "kind: CustomResourceDefinition\n---\n" + pod,
	} {
		if got := outcome(t, chartInput(chartWith("api", "api:1", map[string]string{"api/templates/more.yaml": template})), nil); got != "api:1 side:1" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAChartFindsTheKindsThatEveryClusterHas(t *testing.T) {
	for kind, want := range map[string]string{
		"batch/v1/CronJob": "api:true", "v1/Service": "api:true", "networking.k8s.io/v1/Ingress": "api:true", "batch/v1beta1/CronJob": "api:false",
	} {
		if got := outcome(t, chartInput(chartWith("api", `api:{{ .Capabilities.APIVersions.Has "`+kind+`" }}`, nil)), nil); got != want {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
}

func TestAnOCISourceIsTheArtifactThatItsURLNames(t *testing.T) {
	const url = "oci://registry.test/charts/api"
	download := func(chart gitfiles.Dependency) (string, error) {
		if chart != (gitfiles.Dependency{Repository: url, Version: "1.0.0"}) {
			return "", fmt.Errorf("it asks for %+v", chart)
		}
		return archiveOf(t, chartWith("api", "api:1", nil)), nil
	}
	source := rendering.Source{RepoURL: url, Chart: "api", TargetRevision: "1.0.0"}
	if got := outcome(t, rendering.Input{IsChart: true, Source: source}, download); got != "api:1" {
		t.Errorf("a chart: got %q", got)
	}
	if got := outcome(t, rendering.Input{Source: source}, download); !strings.Contains(got, "only from git") {
		t.Errorf("a kustomization: got %q", got)
	}
}

func TestAChartIsNotRenderedWithoutItsManifestsInASubmodule(t *testing.T) {
	for dir, want := range map[string]string{
		"api/charts/web": "api/charts/web is a submodule", "api/templates/shared": "api/templates/shared is a submodule", "api/docs": "api:1",
	} {
		input := chartInput(chartWith("api", "api:1", map[string]string{dir: ""}))
		entry := input.Tree.Lookup(dir)
		entry.Mode, entry.Unreadable = filemode.Submodule, "a submodule"
		if got := outcome(t, input, nil); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}
