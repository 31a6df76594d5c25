package updater

import (
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

func TestValidate(t *testing.T) {
	image := func(settings string) string { return `image: [{alias: a, name: ghcr.io/a, ` + settings + `}]` }
	named := func(name, settings string) string { return `image: [{name: "` + name + `", ` + settings + `}]` }
	back := func(settings string) string { return image("") + `, write_back: {` + settings + `}` }
	git := func(settings string) string { return back(`method: git, ` + settings) }
	for name, tc := range map[string]struct{ bad, nearMiss, want string }{
		"an unknown strategy":          {`strategy: newest`, `strategy: " Latest\n"`, "strategy-unknown 0 strategy"},
		"lookahead":                    {image(`allow_tags: "^(?!rc)"`), image(`allow_tags: "regexp: ^(?:rc)"`), "allow-tags-invalid 1 allow_tags"},
		"a glob as a filter":           {`allow_tags: "*-rc"`, `allow_tags: Any`, "allow-tags-invalid 0 allow_tags"},
		"a regexp as a glob":           {`ignore_tags: ["^dev"]`, `ignore_tags: ["[^v]*"]`, "ignore-tags-not-glob 0 ignore_tags"},
		"a leading dot":                {`ignore_tags: [".*-rc"]`, `ignore_tags: ["1.*-rc"]`, "ignore-tags-not-glob 0 ignore_tags"},
		"an open bracket after a star": {`ignore_tags: ["v*[0-9"]`, `ignore_tags: ["v*[0-9]"]`, "ignore-tags-not-glob 0 ignore_tags"},
		"two globs in one":             {image(`ignore_tags: ["a,b"]`), image(`ignore_tags: [a, b, ""]`), "ignore-tags-not-glob 1 ignore_tags"},
		"a bare architecture":          {image(`platforms: [arm64]`), image(`platforms: [" linux/arm/v7"]`), "platform-mismatch 1 platforms"},
		"a bare Secret":                {`pull_secret: argocd/pull`, `pull_secret: "pullsecret:argocd/pull\n"`, "credentials-ref-invalid 0 pull_secret"},

		"no name":          {named(" ", ""), named(" nginx ", ""), "image-name-empty 1 name"},
		"a scheme":         {named("https://ghcr.io/a", ""), named("ghcr.io/a", ""), "image-malformed 1 name"},
		"a tag":            {named("ghcr.io/a:1", ""), named("ghcr.io:443/a", ""), "image-malformed 1 name"},
		"a digest":         {named("a@sha256:"+strings.Repeat("0", 64), ""), named("a", ""), "image-malformed 1 name"},
		"upper case":       {named("ghcr.io/Acme/a", ""), named("GHCR.io/acme/a", ""), "image-malformed 1 name"},
		"a dotless host":   {named("registry:5000/a", `constraint: "~1"`), named("registry:5000/a", `constraint: 1.x`), "registry-host-misparsed 1 constraint"},
		"library/, ranged": {named("docker.io/library/a", `constraint: "~1"`), `force_update: true, ` + named("docker.io/library/a", `constraint: "~1"`), "library-constraint-mismatch 1 name"},

		"an odd alias":           {named("a", `alias: a/b`), named("a", `alias: A_b.c-1`), "alias-invalid 1 alias"},
		"a long alias":           {named("a", `alias: `+strings.Repeat("a", 43)), named("a", `alias: `+strings.Repeat("a", 42)), "alias-invalid 1 alias"},
		"an alias twice":         {image(`}, {alias: a, name: b`), named("a", `}, {name: b`), "alias-duplicate 2 alias"},
		"settings with no alias": {named("a", `force_update: false`), named("a", `helm: {}`), "alias-unknown 1 alias"},
		"an = with no alias":     {named("a", `constraint: ">=1"`), named("a", `constraint: ">1"`), "constraint-needs-alias 1 alias"},

		"a word as a range":          {image(`constraint: latest`), image(`constraint: ">=1.2, <2"`), "constraint-invalid 1 constraint"},
		"a range that is ignored":    {`strategy: name, ` + image(`constraint: 1.x`), `strategy: name, ` + image(`strategy: semver, constraint: 1.x`), "constraint-ignored 1 constraint"},
		"a tag that is not followed": {image(`follow_tag: latest`), `strategy: digest, ` + image(`follow_tag: latest`), "constraint-ignored 1 follow_tag"},
		"digest with no tag":         {image(`strategy: digest`), image(`strategy: digest, follow_tag: "1.0"`), "digest-needs-tag 1 follow_tag"},
		"digest with a glob":         {image(`strategy: digest, follow_tag: "v*"`), image(`strategy: digest, follow_tag: " v1 "`), "digest-needs-tag 1 follow_tag"},
		"digest with a range":        {image(`strategy: digest, constraint: 1.x`), image(`constraint: 1.x`), "digest-needs-tag 1 constraint"},
		"a range as a pin":           {image(`pin: "~1"`), image(`pin: "1.0-rc_1"`), "pin-invalid 1 pin"},

		"two kinds of target": {image(`helm: {image_tag: t}, kustomize: {image_name: k}`), image(`helm: {image_tag: t}, kustomize: {}`), "target-both-kinds 1"},
		"one parameter twice": {
			image(`helm: {image_name: r}}, {alias: b, name: b, helm: {image_name: r}`), image(`helm: {image_name: r}}, {alias: b, name: b, helm: {image_name: s}`),
			"helm-parameter-collision 2 helm",
		},

		"an unknown method":          {back(`method: Git`), back(`method: " git "`), "method-invalid 0 write_back.method"},
		"credentials in the method":  {back(`method: "git:repocreds"`), git(`credentials: repocreds`), "method-invalid 0 write_back.method"},
		"unknown credentials":        {git(`credentials: argocd/git`), git(`credentials: "secret:git"`), "method-invalid 0 write_back.credentials"},
		"an unknown forge":           {git(`pull_request: GitHub`), git(`pull_request: github`), "method-invalid 0 write_back.pull_request"},
		"credentials without git":    {back(`credentials: repocreds`), back(``), "git-settings-ignored 0 write_back.credentials"},
		"a branch without git":       {back(`method: argocd, branch: main`), back(`method: argocd`), "git-settings-ignored 0 write_back.branch"},
		"two branches in one":        {git(`branch: "main:bump"`), git(`branch: main, push_branch: bump`), "git-branch-invalid 0 write_back.branch"},
		"a template as the base":     {git(`branch: "{{.SHA256}}"`), git(`push_branch: "{{.SHA256}}"`), "git-branch-invalid 0 write_back.branch"},
		"a colon in the push branch": {git(`push_branch: "a:b"`), git(`push_branch: a/b`), "git-branch-invalid 0 write_back.push_branch"},
		"an unknown template field":  {git(`push_branch: "{{.Tag}}"`), git(`push_branch: "{{range .Images}}{{.NewTag}}{{end}}"`), "git-branch-invalid 0 write_back.push_branch"},
		"a field within the loop": {git(`push_branch: "{{range .Images -}}{{printf \"%.8s\" .Tag}}{{end}}"`),
			git(`push_branch: "{{range .Images -}}{{slice (printf \"%.8s\" .NewTag) 0 8}}{{end}}"`), "git-branch-invalid 0 write_back.push_branch"},
		"a pull request's branch": {git(`pull_request: gitlab, push_branch: b`), git(`pull_request: gitlab, branch: b`), "git-branch-invalid 0 write_back.push_branch"},
		"a file as the target":    {git(`target: values.yaml`), git(`target: helmvalues`), "git-target-invalid 0 write_back.target"},
		"a path in the target":    {git(`target: "helmvalues:a.yaml"`), git(`target: helmvalues, path: a.yaml`), "git-target-invalid 0 write_back.target"},
		"a path with no target":   {git(`path: a.yaml`), git(``), "git-target-invalid 0 write_back.path"},
		"the root as a directory": {git(`target: kustomization, path: /`), git(`target: kustomization, path: /.`), "git-target-invalid 0 write_back.path"},
		"a kustomization's file":  {git(`target: kustomization, path: a/kustomization.yaml`), git(`target: kustomization, path: a`), "git-target-invalid 0 write_back.path"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, places(decode[Config](t, tc.bad).Validate()), tc.want)
			expect(t, places(decode[Config](t, tc.nearMiss).Validate()), "")
		})
	}
}

func TestValidateLimitsImages(t *testing.T) {
	images := slices.Repeat([]Image{{Name: "nginx"}}, MaxImages+1)
	expect(t, places(Config{Images: images}.Validate()), "image-list-too-long 0 image")
	expect(t, places(Config{Images: images[1:]}.Validate()), "")
}

// Whichever one text of a valid wiring is not known yet, it stays valid.
func TestValidateSparesPendingTexts(t *testing.T) {
	random := seeded()
	for range 100 {
		w := randomConfig(random)
		values := []*string{&w.Strategy, &w.AllowTags, &w.PullSecret}
		for n := range w.Images {
			i := &w.Images[n]
			if i.Kustomize == nil {
				i.Kustomize = &Target{}
			}
			values = append(values, &i.Kustomize.Name, &i.Alias, &i.Name, &i.Constraint, &i.FollowTag, &i.Pin, &i.Strategy, &i.AllowTags, &i.PullSecret)
		}
		if b := w.WriteBack; b != nil {
			values = append(values, &b.Method, &b.Credentials, &b.Repository, &b.Branch, &b.PushBranch, &b.Target, &b.Path, &b.PullRequest)
		}
		for _, text := range values {
			known := *text
			*text = unknown.String
			if faults := w.Validate(); len(faults) > 0 {
				t.Fatalf("%+v, %+v: %s", w, w.WriteBack, places(faults))
			}
			*text = known
		}
	}
}

func TestDidYouMean(t *testing.T) {
	choices := []string{"semver", "digest"}
	expect(t, DidYouMean("SemVar", choices), ` Did you mean "semver"?`)
	expect(t, DidYouMean("calendar", choices), "")
}
