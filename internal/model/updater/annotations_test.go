package updater

import "testing"

func TestAnnotations(t *testing.T) {
	for name, tc := range map[string]struct{ wiring, want string }{
		"no image writes nothing": {`strategy: digest, write_back: {method: git}`, ``},
		"values are spelt as every version reads them": {
			`strategy: " Latest", allow_tags: "^v\n", force_update: false, image: [{name: nginx},
			 {alias: " a", name: ghcr.io/a, strategy: semver, constraint: ">=1,<2", allow_tags: ANY, ignore_tags: [], platforms: [linux/arm64, " linux/amd64"], helm: {image_tag: t}}]`,
			`image-list: "nginx,a=ghcr.io/a:>=1 <2", update-strategy: newest-build, allow-tags: "regexp:^v", force-update: "false",
			 a.update-strategy: semver, a.allow-tags: any, a.ignore-tags: "", a.platforms: "linux/arm64,linux/amd64", a.helm.image-tag: t`,
		},
		"a pin leaves one tag": {
			`ignore_tags: ["1.*"], image: [{alias: a, name: a, strategy: digest, follow_tag: latest, pin: "1.0"}]`,
			`image-list: a=a, ignore-tags: "1.*", a.update-strategy: alphabetical, a.allow-tags: 'regexp:^1\.0$', a.ignore-tags: ""`,
		},
		"git settings are joined": {
			`image: [{name: a}], write_back: {method: git, credentials: "secret:n/s", repository: r, push_branch: p, target: helmvalues, path: v.yaml}`,
			`image-list: a, write-back-method: "git:secret:n/s", git-repository: r, git-branch: ":p", write-back-target: "helmvalues:v.yaml"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, decode[Config](t, tc.wiring).Annotations(), decode[Annotations](t, tc.want))
		})
	}
}

func TestSplitAndJoin(t *testing.T) {
	all := map[string]string{Prefix + KeyImageList: "a", "team": "b"}
	own, rest := SplitAnnotations(all)
	expect(t, own, Annotations{KeyImageList: "a"})
	expect(t, own.Join(rest), all)
}

func TestUnread(t *testing.T) {
	a := decode[Annotations](t, `image-list: "a=x, b/c=y", a.tag-match: "", b_c.platforms: "", git-branch: "", platforms: "", A.allow-tags: "", a.git-branch: ""`)
	expect(t, a.Unread(), []string{"A.allow-tags", "a.git-branch", "platforms"})
}

func TestMeans(t *testing.T) {
	const list = `image-list: "a=x,b=y", `
	for name, tc := range map[string]struct {
		a, b string
		want bool
	}{
		"spaces, stray commas and order":  {`image-list: "a=x:>=1  <2,b=y"`, `image-list: " b=y,\n a=x:>=1 <2,"`, true},
		"spaces around =, which 0.x uses": {`image-list: a=x`, `image-list: a = x`, false},
		"a space before a followed tag":   {`update-strategy: digest, image-list: "a=x:v"`, `update-strategy: digest, image-list: "a=x: v"`, false},
		"an old strategy name":            {list + `update-strategy: Latest`, list + `update-strategy: newest-build`, true},
		"a space after a strategy":        {list + `update-strategy: "name "`, list + `update-strategy: name`, false},
		"defaults":                        {list + `update-strategy: semver, allow-tags: Any, force-update: "false", write-back-method: argocd`, list, true},
		"once or on each image":           {list + `ignore-tags: "p,q"`, list + `a.ignore-tags: "q, p", b.ignore-tags: "p,q,"`, true},
		"True, which 0.x takes for false": {list + `force-update: "True"`, list + `force-update: "true"`, false},
		"tag-match, which 1.x ignores":    {list + `a.tag-match: "regexp:v"`, list + `a.allow-tags: "regexp:v"`, false},
		"a missing prefix":                {list + `allow-tags: v`, list + `allow-tags: "regexp:v"`, false},
		"git's default credentials":       {list + `write-back-method: "git:repocreds"`, list + `write-back-method: git`, true},
		"credentials for argocd":          {list + `write-back-method: "argocd:repocreds"`, list, false},
		"a misspelt key":                  {list + `a.strategy: name`, list, false},
		"keys without a list":             {`update-strategy: semver`, ``, false},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := decode[Annotations](t, tc.a), decode[Annotations](t, tc.b)
			expect(t, [2]bool{a.Equivalent(b), b.Equivalent(a)}, [2]bool{tc.want, tc.want})
		})
	}
}

func TestRespelledTakesOnlyEqualSpellings(t *testing.T) {
	want := decode[Annotations](t, `image-list: "a,b", update-strategy: newest-build, ignore-tags: new`)
	live := decode[Annotations](t, `image-list: "a, b", update-strategy: latest, ignore-tags: old, git-branch: main`)
	expect(t, want.Respelled(live), decode[Annotations](t, `image-list: "a, b", update-strategy: latest, ignore-tags: new`))
}
