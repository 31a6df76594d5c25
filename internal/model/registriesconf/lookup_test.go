package registriesconf

import (
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func entry(prefix string) Entry { return Entry{Name: prefix, Prefix: prefix, APIURL: "https://api/"} }

func TestLookup(t *testing.T) {
	mirror := Entry{Name: "mirror", Prefix: "m.io", APIURL: "https://m.io", Default: true}
	for name, tc := range map[string]struct {
		config                 Config
		image                  string
		version                updater.Version
		entry, url, repository string
	}{
		"Docker Hub is built in":        {nil, "nginx", v122, "Docker Hub", "https://registry-1.docker.io", "library/nginx"},
		"a default replaces it":         {Config{mirror}, "nginx", v122, "mirror", "https://m.io", "nginx"},
		"but not under its own name":    {Config{mirror}, "docker.io/acme/api", v122, "Docker Hub", "https://registry-1.docker.io", "acme/api"},
		"an unknown host is inferred":   {nil, "a.io:5000/x", v122, "a.io:5000", "https://a.io:5000", "x"},
		"the host beats a path":         {Config{entry("a.io/x"), entry("a.io")}, "a.io/x/y", v122, "a.io", "https://api", "x/y"},
		"the longest prefix wins":       {Config{entry("a.io/x/y"), entry("a.io/x")}, "a.io/x/y", v122, "a.io/x/y", "https://api", "x/y"},
		"0.16 compares only the host":   {Config{entry("a.io/x")}, "a.io/x/y", v016, "a.io", "https://a.io", "x/y"},
		"the last duplicate wins":       {Config{entry("m.io"), mirror}, "m.io/x", v122, "mirror", "https://m.io", "x"},
		"no prefix captures every host": {Config{entry("")}, "a.io/x", updater.Version{}, "", "https://api", "x"},
	} {
		t.Run(name, func(t *testing.T) {
			image := updater.ParseReference(tc.image)
			if e := tc.config.Lookup(image, tc.version); e.Name != tc.entry || e.APIURL != tc.url || e.Repository(image) != tc.repository {
				t.Errorf("got %+v and %s", e, e.Repository(image))
			}
		})
	}
}

func TestFaults(t *testing.T) {
	hub := Entry{Name: "hub", Prefix: "docker.io", APIURL: DockerHub.APIURL, Credentials: "env:A"}
	sorted := entry("a.io")
	sorted.TagSortMode = "Latest-First"
	for name, tc := range map[string]struct {
		config Config
		// The first entry's faults hit one image, and spare the other.
		hit, spared string
		attributes  []string
	}{
		"a scheme":          {Config{entry("https://a.io")}, "a.io/x", "b.io/x", []string{"prefix"}},
		"a hidden path":     {Config{entry("a.io/x"), entry("a.io")}, "a.io/x/y", "a.io/z", []string{"prefix"}},
		"no prefix":         {Config{entry(""), entry("b.io")}, "a.io/x", "b.io/x", []string{"prefix"}},
		"a part of a host":  {Config{entry("a.io")}, "a.io:5000/x", "a.io/x", nil},
		"a bare Docker Hub": {Config{hub}, "acme/api", "docker.io/acme/api", []string{"default", "default_namespace"}},
		"no library":        {Config{hub}, "docker.io/nginx", "a.io/x", []string{"default", "default_namespace"}},
		"a sort mode":       {Config{sorted}, "a.io/x", "b.io/x", []string{"tag_sort_mode"}},
	} {
		t.Run(name, func(t *testing.T) {
			var attributes []string
			for _, f := range tc.config.Faults(tc.config[0], v122) {
				attributes = append(attributes, f.At.Attribute)
			}
			if !slices.Equal(attributes, tc.attributes) {
				t.Errorf("faults at %q, want %q", attributes, tc.attributes)
			}
			for image, want := range map[string]int{tc.hit: 1, tc.spared: 0} {
				if got := tc.config.ImageFaults(updater.ParseReference(image), true, v122); len(got) != want {
					t.Errorf("%s has the faults %v, want %d", image, got, want)
				}
			}
		})
	}
}
