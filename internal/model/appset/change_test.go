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

// fleet returns a set whose template has a name, an image list and a path, and more in its metadata's annotations.
func fleet(t *testing.T, generator, name, images, more string) object.Object {
	t.Helper()
	return newSet(t, fmt.Sprintf(`goTemplate: true, generators: [%s], template: {spec: {source: {repoURL: r, path: "apps/{{.service}}"}},
  metadata: {name: %q, annotations: {argocd-image-updater.argoproj.io/image-list: %q, %s}}}`, generator, name, images, more))
}

// running returns the Applications of a set with a list, after the updater has written 1.5.0 to each.
func running(set object.Object, tool updater.Tool) NamespaceState {
	around := NamespaceState{Controller: usual, Applications: PreviewOf(set).Applications}
	for _, app := range around.Applications {
		annotations, _ := updater.SplitAnnotations(ownedByFleet(app).Metadata().Annotations)
		for _, entry := range annotations.Track(updater.Latest).Images[0].Writes(tool, "1.5.0") {
			application.SetEntry(app, 0, tool, entry)
		}
	}
	return around
}

const ownImage = "app=ghcr.io/acme/{{.service}}:~1"

func TestAChangedTemplateIsFilledInFromTheApplicationsThatExist(t *testing.T) {
	for after, want := range map[string]string{
		"app=ghcr.io/acme/{{.service}}:~2":                             "app=ghcr.io/acme/api:~2",
		"app=quay.io/{{ .service }}/{{ .service | upper }}":            "app=quay.io/api/API",
		`app=acme/x:{{ if eq .service "api" }}~2{{ else }}~1{{ end }}`: "app=acme/x:~2",
		"app=acme/{{ .team }}":                                         "app=acme/*",
	} {
		around := running(fleet(t, twoServices, "shop-{{.service}}", ownImage, ""), updater.Helm)
		before := withRules(t, fleet(t, directories, "shop-{{.service}}", ownImage, ""), ModeCarry, around)
		change := newChange(t, before, fleet(t, directories, "shop-{{.service}}", after, ""), Declaration{Mode: ModeCarry}, around)
		got := change.Result(change.Outcomes[0]).Metadata().Annotations[updater.Prefix+updater.KeyImageList]
		if got = unknownPattern.ReplaceAllString(got, "*"); got != want {
			t.Errorf("%s gives %q, want %q", after, got, want)
		}
	}
}

func TestATemplateThatChangesTogetherWithItsListIsPredicted(t *testing.T) {
	listed := fleet(t, twoServices, "shop-{{.service}}", ownImage, "")
	around := running(listed, updater.Helm)
	after := fleet(t, directories, "shop-{{.path.basename}}", "app=quay.io/acme/{{.path.basename}}:~1", "")
	change := newChange(t, withRules(t, listed, ModeCarry, around), after, Declaration{Mode: ModeCarry}, around)
	o := change.Outcomes[0]
	if moves := o.Moves(change.Result(o)); len(moves) != 1 || moves[0].To.Name() != "quay.io/acme/api" || len(change.Effects().Dropped) > 0 {
		t.Errorf("it moves %v, and drops %v", moves, change.Effects().Dropped)
	}
}

func TestAnExpressionIsBoundOnlyWhereItsValueIsCertain(t *testing.T) {
	pattern := maskObject(parse(t, `{metadata: {name: "{{.a}}-{{.b}}"}, spec: {project: "{{.c}}-{{.d}}", x: "p/{{.c}}"}}`))
	bound := bind(pattern, parse(t, `{metadata: {name: x-y-z}, spec: {project: u-v-w, x: p/u-v}}`))
	if _, guessed := bound["{{.a}}"]; guessed || bound["{{.d}}"] != "w" || bound["{{.a}}-{{.b}}"] != "x-y-z" {
		t.Errorf("it binds %q", bound)
	}
}

func TestASwitchToGitKeepsTheEntries(t *testing.T) {
	const inGit = "argocd-image-updater.argoproj.io/write-back-method: git"
	for _, generator := range []string{twoServices, directories} {
		for _, tool := range []updater.Tool{updater.Helm, updater.Kustomize} {
			around := running(fleet(t, twoServices, "{{.service}}", ownImage, ""), tool)
			before := withRules(t, fleet(t, generator, "{{.service}}", ownImage, ""), ModeCarry, around)
			change := newChange(t, before, fleet(t, generator, "{{.service}}", ownImage, inGit), Declaration{Mode: ModeCarry}, around)
			for _, outcome := range change.Outcomes {
				orphans := Orphans(change.After, change.Result(outcome))
				if !strings.Contains(orphans.List(), "1.5.0") || len(change.Effects().Dropped) > 0 {
					t.Errorf("with %s, %s keeps %v, and the change drops %v", tool, outcome.Live.Ref(), orphans, change.Effects().Dropped)
				}
			}
		}
	}
}

func TestANewSetKeepsTheEntriesOfTheApplicationsThatItTakesOver(t *testing.T) {
	const inGit = "argocd-image-updater.argoproj.io/write-back-method: git"
	for _, generator := range []string{twoServices, directories} {
		around := running(fleet(t, twoServices, "{{.service}}", ownImage, inGit), updater.Helm)
		for _, app := range around.Applications {
			delete(app.Child("metadata"), "ownerReferences")
		}
		around.Applications = append(around.Applications, parse(t, "{metadata: {name: other}, spec: {source: {repoURL: r, path: other}}}"))
		change := newChange(t, nil, fleet(t, generator, "{{.service}}", ownImage, inGit), Declaration{Mode: ModeCarry}, around)
		if len(change.Outcomes) != 2 || len(Orphans(change.After, change.Result(change.Outcomes[0]))) != 2 {
			t.Errorf("it takes over %d Applications, with the rules %v", len(change.Outcomes), rulesOf(change.After))
		}
	}
}

func TestTheSuccessorOfAStoppedReplacementKeepsEntriesThatNothingTracks(t *testing.T) {
	tracking, untracking := fleet(t, twoServices, "{{.service}}", ownImage, ""), fleet(t, twoServices, "{{.service}}", "", "")
	around := running(tracking, updater.Helm)
	old := newChange(t, withRules(t, tracking, ModeCarry, around), untracking, Declaration{Mode: ModeCarry}, around).After
	Release(old, around.Applications)
	for i, released := range PreviewOf(old).Applications {
		around.Applications[i]["metadata"] = released["metadata"]
	}
	change := newChange(t, nil, untracking, Declaration{Mode: ModeCarry}, around)
	if spec := fmt.Sprint(change.Result(change.Outcomes[0])["spec"]); !strings.Contains(spec, "1.5.0") {
		t.Errorf("the new set leaves %s", spec)
	}
}

// Updater 1.3 replaces an entry without a name when it writes any other alias of that repository.
func TestARestoredEntryKeepsTheNameThatTellsItFromAnotherAlias(t *testing.T) {
	const names = "argocd-image-updater.argoproj.io/app.kustomize.image-name: acme/app, " +
		"argocd-image-updater.argoproj.io/web.kustomize.image-name: web"
	deployed := []string{"acme/app=acme/app:1.1.0", "web=acme/app:2.7.0"}
	set := fleet(t, twoServices, "{{.service}}", "app=acme/app:1.x,web=acme/app:2.x", names)
	around := running(set, updater.Kustomize)
	around.Applications[0].Child("spec", "source", "kustomize").SetStrings("images", deployed)
	change := newChange(t, withRules(t, set, ModeCarry, around), set, Declaration{Mode: ModeCarry}, around)

	app := change.Outcomes[0].Live.Clone()
	application.DropEntries(app)
	restored := change.Restore(change.Outcomes[0], app)
	if got := app.Child("spec", "source", "kustomize").GetStrings("images"); len(restored) != 2 || !slices.Equal(got, deployed) {
		t.Errorf("it restores %v as %q, want %q", restored, got, deployed)
	}
}

func TestANewNameForAnApplicationDropsItsTagAndARemovalDoesNot(t *testing.T) {
	around := running(fleet(t, twoServices, "{{.service}}", ownImage, ""), updater.Helm)
	for name, tc := range map[string]struct {
		before, after, name string
		dropped             int
	}{
		"a list":     {twoServices, twoServices, "shop-{{.service}}", 2},
		"git":        {directories, directories, "shop-{{.service}}", 2},
		"a removal":  {twoServices, `{list: {elements: [{service: api}]}}`, "{{.service}}", 0},
		"a newcomer": {twoServices, `{list: {elements: [{service: api}, {service: job}]}}`, "{{.service}}", 0},
	} {
		before := withRules(t, fleet(t, tc.before, "{{.service}}", ownImage, ""), ModeCarry, around)
		effects := newChange(t, before, fleet(t, tc.after, tc.name, ownImage, ""), Declaration{Mode: ModeCarry}, around).Effects()
		if len(effects.Dropped) != tc.dropped || len(effects.Deleted) == 0 {
			t.Errorf("%s: it deletes %q and drops %v", name, namesOf(effects.Deleted), effects.Dropped)
		}
	}
}

func TestAdviceIsForTheTemplateAndNotForItsFirstApplication(t *testing.T) {
	set := fleet(t, twoServices, "{{.service}}", ownImage, "")
	wiring := &updater.Config{WriteBack: &updater.WriteBack{Path: "envs/{{ .service }}/values.yaml"}}
	for want, messages := range map[string][]string{
		`Write path = "/envs/{{ .service }}/values.yaml".`: {`Write path = "/envs/api/values.yaml".`, `Write path = "/envs/web/values.yaml".`},
		`Write path = "/{{ .service }}/rapid.yaml".`:       {`Write path = "/api/rapid.yaml".`},
		`Write branch = "api".`:                            {`Write branch = "api".`, `Write branch = "api".`},
		`Write constraint = "~1". That value suits only api, so write it with a parameter that gives each Application its own.`: {
			`Write constraint = "~1".`, `Write constraint = "~2".`,
		},
	} {
		if got := AdviceForTemplate(set, wiring, PreviewOf(set).Applications, messages); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
