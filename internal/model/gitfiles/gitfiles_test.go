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
	for _, text := range []string{"hunter2", "a: *hunter2", "images: &a [*a]", aliasBomb + "images: *a29"} {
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
