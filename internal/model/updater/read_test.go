package updater

import "testing"

func TestTrackByVersion(t *testing.T) {
	for name, tc := range map[string]struct{ annotations, old, current string }{
		"an image's own key wins":       {`allow-tags: any, a.allow-tags: "regexp:v", pull-secret: "env:A"`, `allow_tags: "regexp:v", pull_secret: "env:A"`, `allow_tags: "regexp:v", pull_secret: "env:A"`},
		"an empty own key":              {`update-strategy: name, a.update-strategy: ""`, ``, `strategy: name`},
		"an empty own list clears":      {`ignore-tags: x, a.ignore-tags: ""`, `ignore_tags: []`, `ignore_tags: []`},
		"empty platforms":               {`a.platforms: ""`, `platforms: []`, ``},
		"platforms for the Application": {`platforms: linux/arm64`, ``, ``},
		"a space after a value":         {`a.update-strategy: "name "`, `strategy: "name "`, `strategy: name`},
		"tag-match":                     {`a.tag-match: "regexp:v"`, `allow_tags: "regexp:v"`, ``},
		"True":                          {`force-update: "True"`, ``, `force_update: true`},
		"a slash in the alias":          {`image-list: a/b=x, a_b.update-strategy: name`, `strategy: name`, ``},
		"spaces around =":               {`image-list: a = x, a.update-strategy: name`, ``, `strategy: name`},
	} {
		t.Run(name, func(t *testing.T) {
			a := Render(&Config{Images: []Image{{Alias: "a", Name: "x"}}}, decode[Annotations](t, tc.annotations))
			for v, want := range map[Version]string{{0, 18, 0}: tc.old, {1, 1, 0}: tc.current, {}: tc.current} {
				expect(t, a.Track(v).Images[0].Settings, decode[Settings](t, want).WithDefaults(Settings{ForceUpdate: new(false)}))
			}
		})
	}
}

func TestFaultsByVersion(t *testing.T) {
	const list = `image-list: a=x, `
	for name, tc := range map[string]struct{ annotations, old, current string }{
		"no list":                {`update-strategy: nonsense`, "", ""},
		"working wiring":         {`image-list: "a=x:~1, b=y:v,", b.update-strategy: digest, write-back-method: git, git-branch: "main:b"`, "", ""},
		"an empty list":          {`image-list: " , "`, "image-list-empty 0 image", "image-list-empty 0 image"},
		"an alias alone":         {`image-list: a=`, "image-name-empty 1 name", "image-name-empty 1 name"},
		"lines for commas":       {`image-list: "a=x\nb=y"`, "image-malformed 1 name", "image-malformed 1 name"},
		"a filter's prefix":      {list + `allow-tags: ^v`, "allow-tags-no-prefix 1 allow_tags", "allow-tags-no-prefix 1 allow_tags"},
		"a space after regexp:":  {list + `allow-tags: "regexp: v"`, "allow-tags-invalid 1 allow_tags", "allow-tags-invalid 1 allow_tags"},
		"a padded strategy":      {list + `update-strategy: "name "`, "strategy-unknown 1 strategy", ""},
		"a tag under name":       {`image-list: "x:v", update-strategy: name`, "constraint-ignored 1 constraint", "constraint-ignored 1 constraint"},
		"yes for true":           {list + `a.force-update: "yes"`, "", "force-update-invalid 1 force_update"},
		"two kinds of target":    {list + `a.helm.image-tag: t, a.kustomize.image-name: k`, "", "target-both-kinds 1"},
		"an empty method":        {list + `write-back-method: ""`, "method-invalid 0 write_back.method", ""},
		"git settings, no git":   {list + `git-repository: r`, "git-settings-ignored 0 write_back.repository", "git-settings-ignored 0 write_back.repository"},
		"git with an empty tail": {list + `write-back-method: "git:"`, "method-invalid 0 write_back.credentials", "method-invalid 0 write_back.credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			trackings := decode[Annotations](t, tc.annotations).EffectiveConfigs()
			expect(t, [2]string{places(trackings[0].Faults()), places(trackings[1].Faults())}, [2]string{tc.old, tc.current})
		})
	}
}
