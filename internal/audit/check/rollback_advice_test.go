package check

import (
	"strings"
	"testing"
)

func TestRollbackAdviceFitsTheOwnerAndTheWriteBack(t *testing.T) {
	const tracked = "images: [{alias: app, imageName: '" + image + "'}]}]"
	inYAML := func(f *Facts) { f.InYAML.Settings = true }
	for name, tc := range map[string]struct {
		scene
		says []string
	}{
		"an Application": {scene{source: helm}, []string{"To roll back to 1.2.0", "image_updater block", `pin   = "1.2.0"`}},
		"a set": {scene{source: helm, metadata: "ownerReferences: [{kind: ApplicationSet, name: fleet}]"},
			[]string{`argoimage_application_set "fleet"`, `application = "api"`, `tag         = "1.2.0"`}},
		"a reference for many": {scene{list: none, source: helm, updaters: []string{"applicationRefs: [{namePattern: '*', " + tracked}},
			[]string{`a copy of the application_ref "*" that has name_pattern = "api"`}},
		"kept elsewhere": {scene{source: helm, keys: "ignore-tags: '*-rc'", edit: inYAML},
			[]string{`ignore_tags = ["*-rc","1.3.0"]`, `set image.tag to "1.2.0" in helm.parameters`}},
		"kept elsewhere, with git write-back": {scene{source: helm, keys: inGit, edit: inYAML},
			[]string{"repository: " + repo, "file:       api/.argocd-source-api.yaml", "helm.parameters[name=image.tag].value"}},
		"pinned already": {scene{source: helm, list: "app=" + image, keys: `app.update-strategy: alphabetical, app.allow-tags: 'regexp:^1\.1\.0$'`},
			[]string{"The pin to 1.1.0 is not deployed yet"}},
	} {
		t.Run(name, func(t *testing.T) {
			wirings := tc.facts(t)
			f := wirings[len(wirings)-1]
			advice := f.rollbackAdvice(&f.Images[0], "1.3.0", "1.2.0")
			for _, phrase := range tc.says {
				if !strings.Contains(advice, phrase) {
					t.Errorf("want %q in:\n%s", phrase, advice)
				}
			}
		})
	}
}
