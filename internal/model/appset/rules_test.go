package appset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// wiredSet returns a set that tracks ghcr.io/acme/<service>, with a generator and the given fields in its template's spec.
func wiredSet(t testing.TB, generator, spec string) object.Object {
	t.Helper()
	return newSet(t, `goTemplate: true, generators: [`+generator+`], template: {spec: {`+spec+`}, metadata: {name: "{{.service}}", `+
		`annotations: {argocd-image-updater.argoproj.io/image-list: "app=ghcr.io/acme/{{.service}}:~1"}}}`)
}

// updated returns the Application api of a wiredSet after the updater has written 1.5.0 to its first source.
func updated(t *testing.T, spec string, tool updater.Tool) object.Object {
	t.Helper()
	app := ownedByFleet(PreviewOf(wiredSet(t, twoServices, spec)).Applications[0])
	for _, entry := range (updater.Image{Name: "ghcr.io/acme/api"}).Track(updater.Settings{}).Writes(tool, "1.5.0") {
		application.SetEntry(app, 0, tool, entry)
	}
	return app
}

func TestWhichChangesDropTheTag(t *testing.T) {
	single := func(fields string) string { return `source: {repoURL: r, path: "{{.service}}", ` + fields + `}` }
	several := func(fields string) string {
		return `sources: [{repoURL: r, path: "{{.service}}", ` + fields + `}, {repoURL: v, ref: v}]`
	}
	greeting := func(value string) string { return `helm: {parameters: [{name: greeting, value: ` + value + `}]}` }
	sidecar := func(tag string) string { return `kustomize: {images: ["ghcr.io/acme/sidecar:` + tag + `"]}` }
	for name, tc := range map[string]struct {
		tool          updater.Tool
		before, after string
		// dropsIn lists the modes that lose the tag, apart from none.
		dropsIn []Mode
		// arrives is text that the Application must have afterwards.
		arrives string
	}{
		"no block":               {updater.Helm, single(""), single("targetRevision: v2"), nil, "v2"},
		"Helm's values":          {updater.Helm, single(greeting("a")), single(`helm: {values: new, parameters: [{name: greeting, value: a}]}`), nil, "new"},
		"Helm's list":            {updater.Helm, single(greeting("a")), single(greeting("bonjour")), []Mode{ModeRules}, "bonjour"},
		"the block goes":         {updater.Helm, single(greeting("a")), single(""), []Mode{ModeRules}, ""},
		"a starting tag":         {updater.Kustomize, single(`kustomize: {images: ["ghcr.io/acme/api:1.0.0"]}`), single(`kustomize: {images: ["ghcr.io/acme/api:1.1.0"]}`), nil, ""},
		"an image of one family": {updater.Kustomize, single(sidecar("1")), single(sidecar("2")), []Mode{ModeRules}, "sidecar:2"},
		"beside the sources":     {updater.Helm, several(""), several("") + ", project: other", nil, "other"},
		"within the sources":     {updater.Helm, several(""), several("targetRevision: v2"), []Mode{ModeRules}, "v2"},
		"a second source":        {updater.Kustomize, single(""), several(""), []Mode{ModeRules}, `"ref"`},
		"a source moves":         {updater.Helm, several(""), strings.Replace(several(""), "repoURL: r", "repoURL: s", 1), []Mode{ModeRules, ModeCarry}, ""},
		"another tool":           {updater.Helm, single(""), single("kustomize: {namePrefix: p}"), []Mode{ModeRules, ModeCarry}, "namePrefix"},
	} {
		for _, mode := range []Mode{ModeRules, ModeCarry} {
			for _, generator := range []string{twoServices, directories} {
				t.Run(fmt.Sprint(name, "/", mode, "/", generator[1:4]), func(t *testing.T) {
					app := updated(t, tc.before, tc.tool)
					around := NamespaceState{Applications: []object.Object{app}}
					before := withRules(t, wiredSet(t, generator, tc.before), mode, around)
					change := newChange(t, before, wiredSet(t, generator, tc.after), Declaration{Mode: mode}, around)
					effects := change.Effects()
					if got, want := len(effects.Dropped["api"]) > 0, slices.Contains(tc.dropsIn, mode); got != want {
						t.Errorf("dropped = %v, want any: %v", effects.Dropped, want)
					}
					if len(effects.Deleted)+len(effects.Doubtful) > 0 {
						t.Errorf("it expects deletions: %+v", effects)
					}
					if result := encode(change.Result(change.Outcomes[0]).Child("spec")); !strings.Contains(string(result), tc.arrives) {
						t.Errorf("%s does not arrive in %s", tc.arrives, result)
					}
				})
			}
		}
	}
}

func TestTurningTheRulesOffDropsTheTag(t *testing.T) {
	const spec = "source: {repoURL: r}"
	set, around := wiredSet(t, twoServices, spec), NamespaceState{Applications: []object.Object{updated(t, spec, updater.Helm)}}
	change := newChange(t, withRules(t, set, ModeRules, around), set, Declaration{Mode: ModeNone}, around)
	if dropped := change.Effects().Dropped["api"]; len(dropped) != 2 {
		t.Errorf("dropped %v, want image.name and image.tag", dropped)
	}
}

func TestATagThatOutlivesItsImageUpdaterStaysUntilItIsPruned(t *testing.T) {
	set := newSet(t, `generators: [`+twoServices+`], template: {metadata: {name: "{{service}}"}, spec: {source: {repoURL: r}}}`)
	app := ownedByFleet(PreviewOf(set).Applications[0])
	application.SetEntry(app, 0, updater.Helm, updater.Entry{Name: "image.tag", Value: "1.5.0"})
	tracked := NamespaceState{Updaters: []updater.Resource{newUpdater(t, `{namePattern: "*", images: [{alias: app, imageName: acme/api}]}`)}}

	around, declared := NamespaceState{Applications: []object.Object{app}}, Declaration{Mode: ModeCarry}

	kept := newChange(t, withRules(t, set, ModeCarry, tracked), set, declared, around)
	keptAgain := newChange(t, kept.After, kept.After, declared, around)
	if orphans := Orphans(keptAgain.After, keptAgain.Result(keptAgain.Outcomes[0])); len(orphans) != 1 || orphans[0].Value != "1.5.0" {
		t.Errorf("it keeps %v, want image.tag", orphans)
	}

	declared.Template.Prune = true
	pruned := newChange(t, kept.After, kept.After, declared, around)
	outcome := pruned.Outcomes[0]
	if len(outcome.Pruned()) != 1 || len(application.EntryNames(pruned.Result(outcome))) > 0 || len(pruned.Effects().Dropped) > 0 {
		t.Errorf("it prunes %v, drops %v and leaves %v", outcome.Pruned(), pruned.Effects().Dropped, pruned.Result(outcome))
	}
}

func TestTheRulesOfAChangedImageUpdaterCanStayBesideItsNewOnes(t *testing.T) {
	set := newSet(t, `generators: [`+twoServices+`], template: {metadata: {name: "{{service}}"}, spec: {source: {repoURL: r}}}`)
	tracking := func(name string) NamespaceState {
		resource := newUpdater(t, `{namePattern: "*", images: [{alias: app, imageName: `+name+`}]}`)
		return NamespaceState{Updaters: []updater.Resource{resource}, KeepUpdaterRules: true}
	}
	changed := withRules(t, withRules(t, set, ModeRules, tracking("acme/old")), ModeRules, tracking("acme/new"))
	for _, name := range []string{"acme/old", "acme/new"} {
		image := updater.Image{Name: name}.Track(updater.Settings{})
		if usual.Reverts(changed, PreviewOf(set).Applications[0], 0, updater.Kustomize, image) {
			t.Errorf("the set reverts %s", name)
		}
	}
	if again := withRules(t, changed, ModeRules, tracking("acme/new")); !equalObjects(again, changed) {
		t.Errorf("a second write changes the rules to %v", rulesOf(again))
	}
}

// BenchmarkUnchangedSet is what a plan with no changes costs for a set of 1,000 Applications.
func BenchmarkUnchangedSet(b *testing.B) {
	elements := make([]string, 1000)
	for i := range elements {
		elements[i] = fmt.Sprintf("{service: s%d}", i)
	}
	set := withRules(b, wiredSet(b, "{list: {elements: ["+strings.Join(elements, ",")+"]}}", "source: {repoURL: r}"), ModeRules, NamespaceState{})
	around := NamespaceState{Applications: PreviewOf(set).Applications}
	for _, app := range around.Applications {
		ownedByFleet(app)
	}
	for b.Loop() {
		ModeOf(set, Declaration{Mode: ModeRules}, around)
		for _, app := range around.Applications {
			image := updater.Image{Name: "ghcr.io/acme/" + app.Ref().Name}.Track(updater.Settings{})
			if usual.Reverts(set, app, 0, updater.Kustomize, image) {
				b.Fatal("the set reverts", image.Name())
			}
		}
	}
}

func TestWhichChangesDeleteApplications(t *testing.T) {
	const apiOnly = `{list: {elements: [{service: api}]}}`
	matrix := func(list string) string { return `{matrix: {generators: [` + directories + `, ` + list + `]}}` }
	for name, tc := range map[string]struct {
		before, after, more string
		controller          Controller
		deleted, doubtful   []string
	}{
		"an element goes":       {before: twoServices, after: apiOnly, deleted: []string{"web"}},
		"the policy forbids it": {before: twoServices, after: apiOnly, more: "create-update", controller: usual},
		"the controller overrules the set": {before: twoServices, after: apiOnly, more: "create-update",
			controller: Controller{Known: true, Policy: "sync"}, deleted: []string{"web"}},
		"the controller may overrule it": {before: twoServices, after: apiOnly, more: "create-update", deleted: []string{"web"}},
		"the controller forbids it":      {before: twoServices, after: apiOnly, controller: Controller{Known: true, Policy: "create-only"}},
		"git by a shorter list":          {before: matrix(twoServices), after: matrix(apiOnly), deleted: []string{"web"}, doubtful: []string{"api"}},
		"other directories":              {before: directories, after: `{git: {repoURL: other}}`, doubtful: []string{"api", "web"}},
		"one more generator":             {before: directories, after: directories + `, {list: {elements: [{service: job}]}}`},
		"a list beside git grows":        {before: directories + `, {list: {elements: []}}`, after: directories + `, {list: {elements: [{service: job}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			after, around := wiredSet(t, tc.after, ""), NamespaceState{Controller: tc.controller}
			after.Ensure("spec", "syncPolicy").SetString("applicationsSync", tc.more)
			for _, app := range PreviewOf(wiredSet(t, twoServices, "")).Applications {
				around.Applications = append(around.Applications, ownedByFleet(app))
			}
			around.Applications = append(around.Applications, parse(t, "metadata: {name: unowned}"))
			effects := newChange(t, wiredSet(t, tc.before, ""), after, Declaration{}, around).Effects()
			if !slices.Equal(namesOf(effects.Deleted), tc.deleted) || !slices.Equal(namesOf(effects.Doubtful), tc.doubtful) {
				t.Errorf("deleted %q and doubtful %q, want %q and %q", namesOf(effects.Deleted), namesOf(effects.Doubtful), tc.deleted, tc.doubtful)
			}
		})
	}
}

func TestRulesOfAnImageUpdaterReachOnlyWhatItSelects(t *testing.T) {
	set := newSet(t, `goTemplate: true, generators: [`+directories+`], `+
		`template: {metadata: {name: "shop-{{.path.basename}}", labels: {stage: "{{.stage}}"}}, spec: {source: {repoURL: r}}}`)
	around := NamespaceState{Updaters: []updater.Resource{newUpdater(t,
		`{namePattern: "shop-[a-c]*", labelSelectors: {matchExpressions: [{key: stage, operator: NotIn, values: [prod]}]}, `+
			`images: [{alias: app, imageName: "ghcr.io/acme/api:~1"}]}, `+
			`{namePattern: "billing-*", images: [{alias: app, imageName: ghcr.io/acme/billing}]}`)}}
	ruled := withRules(t, set, ModeRules, around)
	if rules := ruled.Child("spec").Children(rulesKey); len(rules) != 1 {
		t.Fatalf("there are %d rules, want one for the first reference", len(rules))
	}

	image := updater.Image{Name: "ghcr.io/acme/api"}.Track(updater.Settings{})
	newApp := func(metadata string) object.Object {
		return ownedByFleet(parse(t, "{metadata: {namespace: argocd, "+metadata+"}, spec: {source: {repoURL: r}}}"))
	}
	for metadata, reverted := range map[string]bool{"name: shop-api": false, "name: shop-web": true, "name: shop-api, labels: {stage: prod}": true} {
		for _, tool := range []updater.Tool{updater.Helm, updater.Kustomize} {
			if got := usual.Reverts(ruled, newApp(metadata), 0, tool, image); got != reverted {
				t.Errorf("for %s with %s, Reverts = %v", metadata, tool, got)
			}
		}
	}

	around.Applications = []object.Object{newApp("name: shop-api")}
	declared := Declaration{Mode: ModeRules}
	if without, with := ModeOf(set, declared, around), ModeOf(ruled, declared, around); without != ModeNone || with != ModeRules {
		t.Errorf("the mode is %s without the rules, and %s with them", without, with)
	}
	if again := withRules(t, ruled, ModeRules, NamespaceState{KeepUpdaterRules: true}); !equalObjects(again, ruled) {
		t.Errorf("a writer that cannot read the ImageUpdaters changes their rules to %v", again)
	}
}

func TestUsersTextStaysTextInTheRules(t *testing.T) {
	for _, name := range []string{`a") | .spec | ("`, `\(.spec)`, `a\`, `.*`, `containers[0].tag`, "a\nb", `%s`} {
		image := updater.Image{Alias: "app", Name: "acme/api", Helm: &updater.Target{Tag: name}}
		expressions, err := RulesFor(&updater.Config{Images: []updater.Image{image}})
		if err != nil {
			t.Fatal(err)
		}
		rule, set := object.Object{}, newSet(t, "")
		rule.SetStrings(expressionsKey, expressions)
		set.Child("spec").SetChildren(rulesKey, []object.Object{rule})

		app := parse(t, "spec: {source: {repoURL: r, helm: {parameters: [{name: greeting, value: a}]}}}")
		if usual.Reverts(set, app, 0, updater.Helm, image.Track(updater.Settings{})) {
			t.Errorf("the parameter %q is not kept", name)
		}
		if got := withoutIgnored(app, rulesOf(set)); !equalObjects(got, app) {
			t.Errorf("the rules for %q ignore more than that: %v", name, got)
		}
	}
}
