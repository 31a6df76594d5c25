package advice

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func TestSpellingAsAnnotations(t *testing.T) {
	annotations := updater.Annotations{"image-list": "db=postgres:16.x, acme/api:~1", "git-branch": "main", "write-back-method": "git"}
	for name, tc := range map[string]struct {
		image         int
		message, want string
	}{
		"a filter gains its prefix": {0, `Write allow_tags = "^\\d+$".`, `Write @db.allow-tags: 'regexp:^\d+$'.`},
		"an image gains an alias": {1, "Set force_update = true.",
			"Set @api.force-update: 'true' and @image-list: 'db=postgres:16.x,api=acme/api:~1'."},
		"a later sentence builds on an earlier": {0, `Set branch = "a". Then add push_branch = "b".`,
			"Set @git-branch: 'a'. Then add @git-branch: 'a:b'."},
		"an alternative does not": {0, `Set branch = "a", or push_branch = "b".`, "Set @git-branch: 'a', or @git-branch: 'main:b'."},
		"a block keeps its lines": {0, "Write:\n\n  helm {\n    image_name = \"a.b\"\n    image_tag  = \"a.c\"\n  }",
			"Write:\n\n  @db.helm.image-name: 'a.b'\n  @db.helm.image-tag: 'a.c'"},
		"a name alone":       {0, "Use ignore_tags, or remove push_branch.", "Use db.ignore-tags, or remove the push branch part of git-branch."},
		"a quote in a value": {0, `Write allow_tags = "it's".`, `Write @db.allow-tags: "regexp:it's".`},
		"the user's own words": {0, `"allow_tags", global.image_tag and image_tag/values.yaml stay, as does the branch.`,
			`"allow_tags", global.image_tag and image_tag/values.yaml stay, as does the branch.`},
	} {
		t.Run(name, func(t *testing.T) {
			got := InAnnotations(annotations, tc.image).Spell(finding.Finding{Message: tc.message})
			if want := strings.ReplaceAll(tc.want, "@", updater.Prefix); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

// The CRD fills a default into every settings block, which would override what the image inherits.
func TestANewBlockOfAnImageUpdaterRepeatsWhatItInherits(t *testing.T) {
	var spec updater.Spec
	if err := yaml.Unmarshal([]byte(`{commonUpdateSettings: {updateStrategy: newest-build},
applicationRefs: [{namePattern: api, images: [{alias: a, imageName: a}, {alias: b, imageName: b}]}]}`), &spec); err != nil {
		t.Fatal(err)
	}
	got := InImageUpdater(spec, 0, 1).Spell(finding.Finding{Message: `Write allow_tags = "^v".`})
	for _, want := range []string{"allowTags: 'regexp:^v'", "updateStrategy: 'newest-build'"} {
		if !strings.Contains(got, "images[1].commonUpdateSettings."+want) {
			t.Errorf("want %s in: %s", want, got)
		}
	}
}

func TestAResourceBecomesAManifest(t *testing.T) {
	got := InManifests(`Add this:

  resource "argoimage_updater" "all" {
    name      = "all"
    namespace = "shop"
    application_ref {
      name_pattern    = "*"
      use_annotations = true
    }
  }`)
	const want = `Add this:

  apiVersion: argocd-image-updater.argoproj.io/v1alpha1
  kind: ImageUpdater
  metadata:
    name: all
    namespace: shop
  spec:
    applicationRefs:
    - namePattern: '*'
      useAnnotations: true`
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAManifestHasNoResourceForARegistry(t *testing.T) {
	for message, want := range map[string]string{
		`Describe it in an argoimage_registry with api_url = "http://a".`:             "Describe it in an entry of registries.conf with api_url: 'http://a'.",
		`Write "env:A", or use the reference of an argoimage_registry_credentials.`:   `Write "env:A".`,
		"Make it with argoimage_registry_credentials or kubectl create secret again.": "Make it with kubectl create secret again.",
	} {
		if got := InManifests(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
