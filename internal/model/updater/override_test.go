package updater

import "testing"

func TestWrites(t *testing.T) {
	for name, tc := range map[string]struct {
		target string
		tool   Tool
		want   []Entry
	}{
		"Helm's defaults":           {``, Helm, []Entry{{Name: "image.name", Value: "ghcr.io/a"}, {Name: "image.tag", Value: "1"}}},
		"both, though one is named": {`helm: {image_tag: t}`, Helm, []Entry{{Name: "image.name", Value: "ghcr.io/a"}, {Name: "t", Value: "1"}}},
		"the spec beats the others": {`helm: {image_tag: t, image_spec: s}`, Helm, []Entry{{Name: "s", Value: "ghcr.io/a:1"}}},
		"Kustomize":                 {`helm: {image_spec: s}`, Kustomize, []Entry{{Name: "ghcr.io/a", Value: "ghcr.io/a:1"}}},
		"Kustomize, renamed":        {`kustomize: {image_name: old}`, Kustomize, []Entry{{Name: "old", Value: "ghcr.io/a:1"}}},
		"a plugin has no defaults":  {`plugin: {image_name: NAME}`, Plugin, []Entry{{Name: "NAME", Value: "ghcr.io/a"}}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, decode[Image](t, `name: ghcr.io/a, `+tc.target).Track(Settings{}).Writes(tc.tool, "1"), tc.want)
		})
	}
}

func TestOverwrites(t *testing.T) {
	image := Image{Name: "ghcr.io/acme/api"}.Track(Settings{})
	for text, want := range map[string]bool{
		"ghcr.io/acme/api:1": true, "mirror.example.com/acme/api:1": true, "old=ghcr.io/acme/api:1": true, "ghcr.io/acme/api=fork/api:1": true,
		"ghcr.io/acme/api-docs:1": false, "api:1": false,
	} {
		if got := image.Overwrites(Kustomize, ParseKustomizeImage(text), Latest); got != want {
			t.Errorf("it overwrites %q: %v", text, got)
		}
	}
	expect(t, image.Overwrites(Helm, Entry{Name: "image.tag"}, Latest), true)
	expect(t, image.Overwrites(Helm, Entry{Name: "image.repository", Value: "ghcr.io/acme/api"}, Latest), false)

	image.Kustomize.Name = "api"
	expect(t, image.Overwrites(Kustomize, ParseKustomizeImage("ghcr.io/acme/api:1"), Latest), true)
	anotherAliases := ParseKustomizeImage("worker=ghcr.io/acme/api:1")
	expect(t, image.Overwrites(Kustomize, anotherAliases, Latest), false)
	expect(t, image.Overwrites(Kustomize, anotherAliases, Version{1, 2, 0}), true)
	expect(t, image.Owns(Kustomize, anotherAliases), false)

	beside := WithSiblings([]Tracked{image, Image{Name: "ghcr.io/acme/api"}.Track(Settings{})})
	expect(t, beside[0].Owns(Kustomize, ParseKustomizeImage("ghcr.io/acme/api:1")), false)
	expect(t, beside[1].Owns(Kustomize, ParseKustomizeImage("api=ghcr.io/acme/api:1")), false)
	expect(t, beside[1].Overwrites(Kustomize, ParseKustomizeImage("api=ghcr.io/acme/api:1"), Latest), true)
}

func TestKustomizeImages(t *testing.T) {
	for text, name := range map[string]string{"a": "a", "host:5000/a:1": "host:5000/a", "a:1@sha256:00": "a", "old=new:1": "old"} {
		entry := ParseKustomizeImage(text)
		expect(t, [2]string{entry.Name, entry.KustomizeImage()}, [2]string{name, text})
	}
}

func TestSharedParameter(t *testing.T) {
	for name, tc := range map[string]struct{ a, b, want string }{
		"both use the defaults":        {`name: a`, `name: b`, "image.name"},
		"only the tags are named":      {`name: a, helm: {image_tag: t}`, `name: b, helm: {image_tag: u}`, ""},
		"one repository, two ranges":   {`name: a, constraint: 1.x`, `name: a, constraint: 2.x`, "image.tag"},
		"one name parameter, one name": {`name: a, constraint: 1.x, helm: {image_name: r, image_tag: t}`, `name: a, helm: {image_name: r, image_tag: u}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := decode[Image](t, tc.a).Track(Settings{}).SharedParameter(decode[Image](t, tc.b).Track(Settings{}))
			expect(t, got, tc.want)
		})
	}
}
