package check

import (
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
)

func TestAnEditForAPinIsMadeOnlyIfItTakesEffect(t *testing.T) {
	const (
		toValues  = inGit + ", write-back-target: helmvalues, "
		kustomize = "kustomize: {namePrefix: a}"
		parameter = "  - {name: image.tag, value: 1.3.0}\n"
		values    = "image:\n  repository: " + image + "\n  tag: 1.3.0\n"
		renames   = ", app.kustomize.image-name: web"
	)
	for name, c := range map[string]struct {
		keys, source, file, text string
		refused                  bool
	}{
		"values":                   {keys: toValues + helmKeys, source: helm, file: "api/values.yaml", text: values},
		"a key twice":              {keys: toValues + helmKeys, source: helm, file: "api/values.yaml", text: values + values, refused: true},
		"a merge key":              {keys: toValues + helmKeys, source: helm, file: "api/values.yaml", text: "a: &a\n  tag: v1\nimage:\n  <<: *a\n"},
		"an element of a list":     {keys: toValues + "app.helm.image-spec: 'side[0].image'", source: helm, file: "api/values.yaml", text: "side:\n- image: acme/api:1\n"},
		"a parameter":              {keys: inGit + ", " + helmKeys, source: helm, file: ownOverride, text: "helm:\n  parameters:\n" + parameter},
		"a parameter twice":        {keys: inGit + ", " + helmKeys, source: helm, file: ownOverride, text: "helm:\n  parameters:\n" + parameter + parameter, refused: true},
		"a whole reference":        {keys: inGit + ", app.helm.image-spec: image", source: helm, file: ownOverride},
		"an image of Kustomize":    {keys: inGit, source: kustomize, file: ownOverride},
		"a renamed image":          {keys: inGit + renames, source: kustomize, file: ownOverride},
		"a kustomization":          {keys: toKustomization, source: kustomize, file: "api/kustomization.yml", text: "resources: []\n"},
		"a kustomization's rename": {keys: toKustomization + renames, source: kustomize, file: "api/kustomization.yaml", text: "resources: []\n"},
	} {
		for _, tag := range []string{"1.2.0", "1.10", "0123456", "1.2.0@sha256:" + strings.Repeat("a", 64)} {
			f := scene{keys: c.keys, source: c.source}.facts(t)[0]
			if err := f.SetGit(commitOf(head, files{c.file: c.text}), make([]*gitfiles.Commit, 1)); err != nil {
				t.Fatal(name, err)
			}
			path, text, err := f.EditForPins(f.Pins(map[string]string{"app": tag}))
			if (err != nil) != c.refused || err == nil && (path != c.file || !strings.Contains(text, nameOf(tag))) {
				t.Errorf("%s, at %s: got %v, and in %s\n%s", name, tag, err, path, text)
			}
		}
	}
}

func TestATagToCommitByHandStaysTextWhenItIsPasted(t *testing.T) {
	f := scene{keys: toKustomization, source: "kustomize: {namePrefix: a}"}.facts(t)[0]
	for tag, want := range map[string]string{"1.2.0": "1.2.0", "1.10": `"1.10"`, "0123456": `"0123456"`} {
		if got := f.Pins(map[string]string{"app": tag})[0].DescribeEdit(); !strings.HasSuffix(got, " "+want) {
			t.Errorf("the edit for %s is\n%s", tag, got)
		}
	}
}

func TestAPinIsNotInPlaceThroughTheEntryOfAnotherAlias(t *testing.T) {
	f := scene{
		list: "app=" + image + ",canary=" + image, source: "kustomize: {namePrefix: a}",
		keys:   toKustomization + ", app.kustomize.image-name: stable, canary.kustomize.image-name: canary",
		status: "sourceType: Kustomize, summary: {images: ['" + image + ":2.0.0', '" + image + ":1.0.0']}",
	}.facts(t)[0]
	text := "images:\n- {name: canary, newName: '" + image + "', newTag: 2.0.0}\n"
	if err := f.SetGit(commitOf(head, files{"api/kustomization.yaml": text}), make([]*gitfiles.Commit, 1)); err != nil {
		t.Fatal(err)
	}
	if pin := f.Pins(map[string]string{"app": "2.0.0"})[0]; pin.InPlace() {
		t.Errorf("in place with Committed %q; the updater skips it because %q", pin.Committed, pin.WhyUpdaterSkips())
	}
}
