package updater

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// declareFaithfully checks what must hold of any annotations: the typed part is valid, and with the raw part it means the same.
func declareFaithfully(t *testing.T, a Annotations) (*Config, Annotations) {
	t.Helper()
	w, raw := a.Declare(nil)
	if rendered := Render(w, raw); !rendered.Equivalent(a) {
		t.Errorf("%q is rendered as %q", a, rendered)
	}
	for key := range Deref(w).Annotations() {
		if _, twice := raw[key]; twice {
			t.Errorf("%q has %s both typed and raw", a, key)
		}
	}
	expect(t, places(Deref(w).Validate()), "")
	return w, raw
}

var declareCases = map[string]struct{ annotations, wiring, raw string }{
	"old spellings are typed": {
		`image-list: " a=x:v ,\n y,", a.update-strategy: Digest, allow-tags: "regexp:^v", write-back-method: "git:repocreds", git-branch: "main:b"`,
		`allow_tags: ^v, image: [{alias: a, name: x, follow_tag: v, strategy: Digest}, {name: "y"}], write_back: {method: git, credentials: repocreds, branch: main, push_branch: b}`, ``,
	},
	"a filter that allows nothing":     {`image-list: a=x, a.allow-tags: ^v, a.update-strategy: name`, `image: [{alias: a, name: x, strategy: name}]`, `a.allow-tags: ^v`},
	"a filter that needs its prefix":   {`image-list: x, allow-tags: "regexp:any"`, `allow_tags: "regexp:any", image: [{name: x}]`, ``},
	"unread keys":                      {`image-list: a=x, b.update-strategy: name, a.tag-match: "regexp:v"`, `image: [{alias: a, name: x}]`, `b.update-strategy: name, a.tag-match: "regexp:v"`},
	"a switch that versions differ on": {`image-list: x, force-update: "True"`, `image: [{name: x}]`, `force-update: "True"`},
	"git settings without git":         {`image-list: x, git-branch: main`, `image: [{name: x}]`, `git-branch: main`},
	"one bad git setting":              {`image-list: x, write-back-method: git, git-branch: main, write-back-target: v.yaml`, `image: [{name: x}], write_back: {method: git, branch: main}`, `write-back-target: v.yaml`},
	"digest without a tag":             {`image-list: a=x, a.update-strategy: digest`, `image: [{alias: a, name: x}]`, `a.update-strategy: digest`},
	"a broken list":                    {`image-list: "a=x\nb=y", a.update-strategy: name`, ``, `image-list: "a=x\nb=y", a.update-strategy: name`},
	"no list":                          {`update-strategy: name`, ``, `update-strategy: name`},
}

func TestDeclare(t *testing.T) {
	for name, tc := range declareCases {
		t.Run(name, func(t *testing.T) {
			w, raw := declareFaithfully(t, decode[Annotations](t, tc.annotations))
			expect(t, Deref(w), decode[Config](t, tc.wiring))
			expect(t, raw, decode[Annotations](t, tc.raw))
		})
	}
}

func TestRedeclareShowsDriftOnlyWhereItIs(t *testing.T) {
	const wiring = `strategy: Latest, write_back: {method: argocd}, image: [{alias: a, name: x, pin: "1.0"}, {alias: b, name: z, allow_tags: %q}]`
	prior, raw := decode[Config](t, fmt.Sprintf(wiring, "regexp:^v")), Annotations{"b.pull-secret": "env:A"}
	live := Render(&prior, raw)
	for edit, want := range map[string]string{"regexp:^v": "regexp:^v", "regexp:^w": "^w"} {
		live["b.allow-tags"] = edit
		got, gotRaw := live.Redeclare(&prior, raw)
		expect(t, *got, decode[Config](t, fmt.Sprintf(wiring, want)))
		expect(t, gotRaw, raw)
	}
	gone, _ := Annotations{}.Redeclare(&prior, raw)
	expect(t, gone, nil)
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(2, 5)) }

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func randomSettings(random *rand.Rand) Settings {
	return Settings{
		Strategy:    oneOf(random, "", "", "semver", "newest-build", "alphabetical", "digest"),
		AllowTags:   oneOf(random, "", "any", `^v\d+(\.\d+){1,2}$`, "a=b:c", "regexp:any"),
		IgnoreTags:  oneOf(random, nil, []string{}, []string{"*-rc*", "latest"}),
		ForceUpdate: oneOf(random, nil, new(true), new(false)),
		PullSecret:  oneOf(random, "", "pullsecret:argocd/pull", "secret:argocd/pull#login", "env:LOGIN", "ext:/login.sh"),
	}
}

// randomConfig returns a valid wiring in its plain spelling.
func randomConfig(random *rand.Rand) Config {
	w := Config{Settings: randomSettings(random)}
	for n := range 1 + random.IntN(4) {
		image := Image{Name: oneOf(random, "nginx", "library/nginx", "docker.io/acme/api", "registry.example.com:5000/a/b/c")}
		if random.IntN(4) > 0 {
			image.Alias, image.Settings = fmt.Sprint(oneOf(random, "api", "A.b_c-"), n), randomSettings(random)
			image.Platforms = oneOf(random, nil, []string{"linux/arm/v7", "linux/amd64"})
			if image.Helm = oneOf(random, nil, &Target{Name: image.Alias + ".name", Tag: image.Alias + ".tag"}, &Target{Spec: image.Alias}); image.Helm == nil {
				image.Kustomize = oneOf(random, nil, &Target{Name: "old"})
			}
		}
		switch strategy, _ := ParseStrategy(image.WithDefaults(w.Settings).Strategy); {
		case strategy == Digest:
			image.FollowTag = oneOf(random, "latest", "1.2")
		case strategy == Semver && image.Alias != "":
			image.Constraint = oneOf(random, "", "1.x", "~1.4", ">=1.2 <2 || 3.x")
		}
		w.Images = append(w.Images, image)
	}
	git := &WriteBack{
		Method: MethodGit, Credentials: oneOf(random, "", RepoCreds, "secret:argocd/git"), Repository: oneOf(random, "", "git@example.com:acme/deploy.git"),
		Branch: oneOf(random, "", "main"), PushBranch: oneOf(random, "", "bump-{{ .SHA256 }}"), Target: oneOf(random, "", TargetHelmValues, TargetKustomization),
	}
	if git.Target != "" {
		git.Path = oneOf(random, "", "/env/prod", "../a:b")
	}
	w.WriteBack = oneOf(random, nil, &WriteBack{Method: MethodArgoCD}, git, git)
	return w
}

func TestSettingsSurviveAnnotations(t *testing.T) {
	random := seeded()
	for range 500 {
		w := randomConfig(random)
		got, raw := declareFaithfully(t, w.Annotations())
		expect(t, got, &w)
		expect(t, raw, Annotations{})
		for _, tracking := range w.Annotations().EffectiveConfigs() {
			expect(t, places(tracking.Faults()), "")
		}
		if t.Failed() {
			t.Fatalf("annotations: %q", w.Annotations())
		}
	}
}

func TestDeclareHoldsBrokenWiring(t *testing.T) {
	random := seeded()
	for range 300 {
		w := randomConfig(random)
		a := w.Annotations()
		for range 1 + random.IntN(3) {
			key := oneOf(random, oneOf(random, ApplicationKeys...), oneOf(random, w.Images...).Alias+"."+oneOf(random, ImageKeys...))
			a[key] = oneOf(random, "", " ", a[key]+" ", a[key]+",", strings.ToUpper(a[key]), "digest", "True", "^v", "regexp:(", "git", "a:b:c")
		}
		declareFaithfully(t, a)
		if got, raw := a.Redeclare(&w, nil); !Render(got, raw).Equivalent(a) || t.Failed() {
			t.Fatalf("%q is refreshed as %q", a, Render(got, raw))
		}
	}
}

// FuzzDeclare takes annotations as "key: value" entries between bars.
func FuzzDeclare(f *testing.F) {
	random := seeded()
	for range 10 {
		var entries []string
		for key, value := range randomConfig(random).Annotations() {
			entries = append(entries, key+": "+value)
		}
		f.Add(strings.Join(entries, "|"))
	}
	f.Add("image-list: a = x:1, b/c=y,|a.force-update: yes|b_c.tag-match: v|write-back-method: |git-branch: a:b:c")
	f.Fuzz(func(t *testing.T, text string) {
		a := Annotations{}
		for entry := range strings.SplitSeq(text, "|") {
			key, value, _ := strings.Cut(entry, ": ")
			a[key] = value
		}
		declareFaithfully(t, a)
		prior := randomConfig(seeded())
		if w, raw := a.Redeclare(&prior, nil); !Render(w, raw).Equivalent(a) {
			t.Errorf("%q is refreshed as %q", a, Render(w, raw))
		}
	})
}
