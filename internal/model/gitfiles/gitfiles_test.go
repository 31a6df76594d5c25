package gitfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// treeOf takes paths and texts in turn.
func treeOf(pairs ...string) Tree {
	files := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = pair[1]
	}
	return NewTree(files)
}

func TestAFileBehindALinkIsNotTakenForMissing(t *testing.T) {
	tree := Tree{{Name: "prod", Unreadable: "a symbolic link"}}
	if _, err := tree.Kustomization("prod/api"); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("behind a link: got %v", err)
	}
	if _, err := tree.Kustomization("production"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("beside a link: got %v", err)
	}
}

func TestValuesAreReadAsTheyAreWritten(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"a number stays text":         {"image: {tag: 1.10}", "1.10"},
		"CRLF and comments":           {"# Ours.\r\nimage:\r\n  tag: '1.0' # Pinned.\r\n", "1.0"},
		"a byte order mark":           {"\ufeffimage: {tag: a}", "a"},
		"an alias":                    {"version: &v a\nimage: {tag: *v}", "a"},
		"a merge key":                 {"base: &b {tag: a}\nimage: {<<: *b}", "a"},
		"a key after a merge key":     {"base: &b {tag: a}\nimage: {<<: *b, tag: b}", "b"},
		"the first of two documents":  {"---\nimage: {tag: a}\n---\nimage: {tag: b}", "a"},
		"a dotted key beats a nested": {"image.tag: a\nimage: {tag: b}", "a"},
		"only comments":               {"# Nothing yet.", ""},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := treeOf("values.yaml", tc.text).ValuesFile("values.yaml")
			if got := file.Values["image.tag"]; err != nil || got != tc.want {
				t.Errorf("got %q, %v, want %q", got, err, tc.want)
			}
		})
	}
}

func TestAMalformedFileIsRefusedWithoutBeingQuoted(t *testing.T) {
	aliasBomb := "a0: &a0 [hunter2]\n"
	for i := 1; i < 30; i++ {
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [*a%[2]d, *a%[2]d, *a%[2]d]\n", i, i-1)
	}
	for _, text := range []string{"hunter2", "a: *hunter2", "a: &a [*a]", aliasBomb} {
		tree := treeOf("kustomization.yaml", text)
		_, valuesErr := tree.ValuesFile("kustomization.yaml")
		_, overrideErr := tree.Overrides("kustomization.yaml")
		_, kustomizationErr := tree.Kustomization("")
		for _, err := range []error{valuesErr, overrideErr, kustomizationErr} {
			if err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%.20q: got %v", text, err)
			}
		}
	}
}

func TestCheckSettable(t *testing.T) {
	for name, tc := range map[string]struct{ text, key, want string }{
		"an empty file":        {" \n", "image.tag", ""},
		"a missing key":        {"image: {}", "image.tag", ""},
		"a null value":         {"image: {tag: }", "image.tag", ""},
		"an alias":             {"a: &a {tag: 1}\nimage: *a", "image.tag", ""},
		"a dotted key":         {"image: text\nimage.tag: 1", "image.tag", ""},
		"an element":           {"images: [{tag: 1}]", "images[0].tag", ""},
		"a missing element":    {"images: [{tag: 1}]", "images[1].tag", "no element images[1]"},
		"a list with no index": {"images: [{tag: 1}]", "images.tag", "images is not a map"},
		"a null parent":        {"image:", "image.tag", "image is not a map"},
		"a map at the end":     {"image: {tag: {}}", "image.tag", "image.tag is a map"},
		"only comments":        {"# Nothing yet.", "image.tag", "no keys"},
	} {
		t.Run(name, func(t *testing.T) {
			err := CheckSettable(tc.text, tc.key)
			if (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestAnOverrideReplacesListsAndKeepsTheRest(t *testing.T) {
	tree := treeOf("empty", "# Nothing.\n", "own", "path: elsewhere\r\nhelm:\r\n  parameters: [{name: b}]\r\n")
	overrides, err := tree.Overrides("missing", "empty", "own")
	if err != nil || len(overrides) != 1 {
		t.Fatalf("got %v, %v", overrides, err)
	}
	source, _ := object.Parse([]byte(`{"path": "api", "helm": {"releaseName": "r", "parameters": [{"name": "a"}]}}`))
	want, _ := object.Parse([]byte(`{"path": "api", "helm": {"releaseName": "r", "parameters": [{"name": "b"}]}}`))
	got, err := overrides[0].Apply(source)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestAChartIsSaidNotToReadAValueOnlyWithoutDoubt(t *testing.T) {
	for template, want := range map[string]bool{
		"{{ .Values.image.tag }}":                            true,
		"{{ $.Values.image.tag | quote }}":                   true,
		"{{ with .Values.image }}{{ .tag }}{{ end }}":        true,
		`{{ index .Values "image" "tag" }}`:                  true,
		`{{ dig "image" "tag" "" .Values.AsMap }}`:           true,
		"{{ (.Values.image).tag }}":                          true,
		"{{ .Values.image.tagSuffix }} {{ .Values.images }}": false,
	} {
		chart, err := treeOf("api/Chart.yaml", "name: api", "api/templates/_a.tpl", template, "api/README.md", "",
			"api2/a", "{{ .Values }}").Chart("api")
		if err != nil || chart.MayRead("image.tag") != want {
			t.Errorf("%s: got %v, want MayRead to be %v", template, err, want)
		}
	}
}

func TestAChartIsFoundUnderAnySpellingOfItsPath(t *testing.T) {
	for dir, prefix := range map[string]string{"api/": "api/", "./api": "api/", ".": "", "./": ""} {
		chart, err := treeOf(prefix+"Chart.yaml", "name: api", prefix+"templates/a.yaml", "{{ .Values.tag }}").Chart(dir)
		if err != nil || !chart.MayRead("tag") || chart.MayRead("version") {
			t.Errorf("%q: got %+v, %v", dir, chart, err)
		}
	}
}

func TestKustomize(t *testing.T) {
	const pods = "# Two.\r\nspec: {initContainers: [{image: &i 'host:5000/a:1'}], containers: [{image: *i}]}\r\n---\r\n---\r\nspec: {containers: [{image: b}]}\r\n"
	trial := Edit{Dir: "api/", Entries: []updater.Entry{{Name: "a", Value: "a:new"}}}
	sorted := trial
	sorted.Sorted = true
	for name, tc := range map[string]struct {
		overlay string
		edit    Edit
		// want is "" where the images are in doubt.
		want string
	}{
		"no entries":                {"", Edit{}, "host:5000/a:1 host:5000/a:1 b"},
		"a tag that is a number":    {"images: [{name: 'host:5000/a', newTag: 1.10}]", Edit{}, "host:5000/a:1.10 host:5000/a:1.10 b"},
		"a digest replaces the tag": {"images: [{name: 'host:5000/a', newName: c, digest: 'sha256:1'}]", Edit{}, "c@sha256:1 c@sha256:1 b"},
		"a component":               {"components: [../component]", Edit{}, "host:5000/a:1 host:5000/a:1 b:2"},
		"the updater appends":       {"images: [{name: b, newName: a}]", trial, "host:5000/a:1 host:5000/a:1 a:new"},
		"Argo CD sorts":             {"images: [{name: b, newName: a}]", sorted, "host:5000/a:1 host:5000/a:1 a"},
		"a patch of something else": {"patches: [{patch: 'spec: {replicas: 2}'}]", Edit{}, "host:5000/a:1 host:5000/a:1 b"},
		"a patch of an image":       {"patchesStrategicMerge: [../base/pods.yaml]", Edit{}, ""},
		"a chart":                   {"helmCharts: [{name: db}]", Edit{}, ""},
		"a remote base":             {"bases: ['https://git.example.com/base']", Edit{}, ""},
		"a cycle":                   {"bases: [.]", Edit{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			build := treeOf("api/kustomization.yml", "resources: [../base]\n"+tc.overlay, "base/Kustomization", "resources: [pods.yaml]",
				"base/pods.yaml", pods, "component/kustomization.yaml", "images: [{name: b, newTag: '2'}]").Kustomize("./api", tc.edit)
			if got := strings.Join(build.Images, " "); build.AllImages != (tc.want != "") || build.AllImages && got != tc.want {
				t.Errorf("got %.80q, certain: %v, want %q", got, build.AllImages, tc.want)
			}
		})
	}
}
