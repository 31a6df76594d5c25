package gitfiles

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

type writeCase struct {
	helm, kustomize     updater.Target
	version, text, want string
}

func (c writeCase) image() updater.Tracked {
	return updater.Image{Name: "ghcr.io/acme/api", Helm: &c.helm, Kustomize: &c.kustomize}.Track(updater.Settings{})
}

// runWrites also runs each case with Windows line ends, and checks that a second write changes nothing.
func runWrites(t *testing.T, write func(string, updater.Tracked, string) (string, error), cases map[string]writeCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			toWindows := strings.NewReplacer("\n", "\r\n").Replace
			inputs := map[string]string{c.text: c.want, c.want: c.want}
			if strings.Contains(c.text, "\n") && !strings.Contains(name, "flow") {
				inputs[toWindows(c.text)] = toWindows(c.want)
			}
			for text, want := range inputs {
				got, err := write(text, c.image(), c.version)
				if diff := cmp.Diff(want, got); err != nil || diff != "" {
					t.Errorf("writing to %q: %v\n%s", text, err, diff)
				}
			}
		})
	}
}

func TestWriteValuesChangesOnlyTheImage(t *testing.T) {
	usual, whole := updater.Target{Name: "image.repository", Tag: "image.tag"}, updater.Target{Spec: "side[1].image"}
	const head = "# Values\n\nimage:\n    repository: ghcr.io/acme/api\n"
	runWrites(t, WriteValues, map[string]writeCase{
		"comments, blank lines and indents stay": {helm: usual, version: "1.2.0",
			text: head + "    tag: 1.3.0   # é\n\nports: [1,  2]\n---\nlater: 1\n",
			want: head + "    tag: 1.2.0   # é\n\nports: [1,  2]\n---\nlater: 1\n"},
		"quotes stay":        {helm: usual, version: "1.2.0", text: head + "    tag: '1.3.0'\n", want: head + "    tag: '1.2.0'\n"},
		"a number is quoted": {helm: usual, version: "1.10", text: head + "    tag: 1.3\n", want: head + "    tag: \"1.10\"\n"},
		"a commit id that reads as a number is quoted": {helm: usual, version: "1234e56",
			text: head + "    tag: abc\n", want: head + "    tag: \"1234e56\"\n"},
		"an empty tag": {helm: usual, version: "v1", text: head + "    tag: \"\"\n", want: head + "    tag: \"v1\"\n"},
		"a null tag":   {helm: usual, version: "v1", text: head + "    tag:  # none\n", want: head + "    tag: v1  # none\n"},
		"a missing tag": {helm: usual, version: "v1",
			text: head + "    pull:\n    - a\n\n# Next\nb: 1\n", want: head + "    pull:\n    - a\n    tag: v1\n\n# Next\nb: 1\n"},
		"an alias is followed": {helm: usual, version: "v1",
			text: "v: &v v2\n" + head + "    tag: *v\n", want: "v: &v v1\n" + head + "    tag: *v\n"},
		"an empty map": {helm: usual, version: "v1",
			text: "image: {}\n\nb: 1\n", want: "image:\n  repository: ghcr.io/acme/api\n  tag: v1\n\nb: 1\n"},
		"no last line end": {helm: usual, version: "v1",
			text: "a: 1\nb: 1", want: "a: 1\nb: 1\nimage:\n  repository: ghcr.io/acme/api\n  tag: v1\n"},
		"a new file": {helm: usual, version: "v1", want: "image:\n  repository: ghcr.io/acme/api\n  tag: v1\n"},
		"a name without its registry stays so": {helm: usual, version: "v1",
			text: "image: {repository: acme/api, tag: v2}\n", want: "image: {repository: acme/api, tag: v1}\n"},
		"a dotted key wins": {helm: usual, version: "v1", text: "image.tag: v2\n" + head, want: "image.tag: v1\n" + head},
		"an element of a list": {helm: whole, version: "v1",
			text: "side:\n- image: a\n- image: ghcr.io/acme/api:v2\n", want: "side:\n- image: a\n- image: ghcr.io/acme/api:v1\n"},
		"a new key of a flow map keeps the comments": {helm: usual, version: "v1",
			text: "# Values\nimage: {repository: acme/api}\n", want: "# Values\nimage: {repository: acme/api, tag: v1}\n"},
	})
	for _, text := range []string{"image: api\n", "image: [", "- a\n", "image: {repository: a}\n---\nb: 1\n"} {
		if _, err := WriteValues(text, writeCase{helm: usual}.image(), "v1"); err == nil {
			t.Errorf("%q was edited", text)
		}
	}
}

func TestWriteKustomizationChangesOnlyTheImage(t *testing.T) {
	const head, digest = "# Shop\nresources:\n- a.yaml\n\n", "sha256:0123"
	const api, other = head + "images:\n- name: ghcr.io/acme/api\n", "- name: other\n  newTag: v2\n"
	runWrites(t, WriteKustomization, map[string]writeCase{
		"a tag":           {version: "v1", text: api + "  newTag: v2 # why\n" + other, want: api + "  newTag: v1 # why\n" + other},
		"a digest goes":   {version: "v1", text: api + "  digest: " + digest + "\n" + other, want: api + "  newTag: v1\n" + other},
		"a digest is set": {version: "v1@" + digest, text: api + "  newTag: v2\n", want: api + "  newTag: v1\n  digest: " + digest + "\n"},
		"a new entry": {version: "v1", text: head + "images:\n" + other + "\nnamespace: a\n",
			want: head + "images:\n" + other + "- name: ghcr.io/acme/api\n  newTag: v1\n\nnamespace: a\n"},
		"no list":       {version: "v1", text: head, want: head[:len(head)-1] + "images:\n  - name: ghcr.io/acme/api\n    newTag: v1\n\n"},
		"an empty list": {version: "v1", text: head + "images: []\n", want: head + "images:\n  - name: ghcr.io/acme/api\n    newTag: v1\n"},
		"a null list":   {version: "v1", text: head + "images:\n", want: head + "images:\n  - name: ghcr.io/acme/api\n    newTag: v1\n"},
		"another name in the manifests": {kustomize: updater.Target{Name: "other"}, version: "v1",
			text: "images:\n" + other, want: "images:\n- name: other\n  newTag: v1\n  newName: ghcr.io/acme/api\n"},
	})
}

func TestWriteOverridesChangesOnlyTheImage(t *testing.T) {
	writer := func(tool updater.Tool) func(string, updater.Tracked, string) (string, error) {
		return func(text string, image updater.Tracked, version string) (string, error) {
			return WriteOverrides(text, tool, image.Writes(tool, version))
		}
	}
	const own = "helm:\n  releaseName: a\n  parameters:\n  - name: b\n    value: c\n"
	const whole = "  - name: image\n    value: ghcr.io/acme/api:%s\n    forcestring: true\n"
	at := func(tag string) string { return own + strings.Replace(whole, "%s", tag, 1) }
	runWrites(t, writer(updater.Helm), map[string]writeCase{
		"a parameter":     {helm: updater.Target{Spec: "image"}, version: "v1", text: at("v2"), want: at("v1")},
		"a new parameter": {helm: updater.Target{Spec: "image"}, version: "v1", text: own, want: at("v1")},
	})
	const images = "kustomize:\n  images:\n  - other:v2\n"
	runWrites(t, writer(updater.Kustomize), map[string]writeCase{
		"an image":   {version: "v1", text: images + "  - ghcr.io/acme/api:v2\n", want: images + "  - ghcr.io/acme/api:v1\n"},
		"a new file": {version: "v1", want: "kustomize:\n  images:\n    - ghcr.io/acme/api:v1\n"},
	})
}
