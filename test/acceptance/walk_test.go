package acceptance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A walkApp is the configuration of one Application in the walk.
type walkApp struct {
	kind string
	// renames counts its names, and edits its other changes.
	renames, edits int
	// tracking is "annotations", "git" for annotations with git write-back, "label" for the ImageUpdater, or "none".
	tracking                           string
	pin                                string
	prune, startingValue, createdFirst bool
}

func (a walkApp) name() string { return fmt.Sprintf("%s-%d", a.kind, a.renames) }

func (a walkApp) config() string {
	arguments := fmt.Sprintf("name = %q\nlabels = { tracking = %q }\nprune_overrides = %t\nlifecycle {\ncreate_before_destroy = %t\n}\n",
		a.name(), a.tracking, a.prune, a.createdFirst)
	switch a.tracking {
	case "annotations":
		arguments += wiringBlock(serviceImage, fmt.Sprintf("pin = %q", a.pin))
	case "git":
		arguments += strings.Replace(wiringBlock(serviceImage, ""), "image {", "write_back {\nmethod = \"git\"\n}\nimage {", 1)
	}
	settings := fmt.Sprintf("helm {\nparameter {\nname = \"edits\"\nvalue = %d\n}\n", a.edits)
	if a.startingValue {
		settings += "parameter {\nname = \"image.tag\"\nvalue = \"1.0.0\"\n}\n"
	}
	if a.kind == "kustomize" {
		images := []string{fmt.Sprintf(`"redis:%d"`, a.edits)}
		if a.startingValue {
			images = append(images, strconv.Quote(serviceImage+":1.0.0"))
		}
		settings = "kustomize {\nimages = [" + strings.Join(images, ", ") + "]\n"
	}
	sources := sourceBlock(a.kind, settings+"}")
	// Each edit also moves the source that has the entries.
	if a.kind == "multi" && a.edits%2 == 0 {
		sources = valuesSourceBlock + sources
	} else if a.kind == "multi" {
		sources += valuesSourceBlock
	}
	return strings.Replace(applicationBlock(a.kind, a.kind, arguments), sourceBlocks[a.kind], sources, 1)
}

// A walk is a configuration that changes at random.
type walk struct {
	*testing.T
	*rand.Rand
	ns testenv.Namespace
	w  *testenv.Workspace

	apps []walkApp
	// updater is the ImageUpdater's write-back method, or "" while there is none.
	updater  string
	releases int
}

func (k *walk) pick(choices ...string) string { return choices[k.IntN(len(choices))] }

func (k *walk) writeConfig() {
	var config string
	for _, app := range k.apps {
		config += app.config()
	}
	if k.updater != "" {
		block := updaterBlock(fmt.Sprintf("write_back {\nmethod = %q\n}", k.updater))
		config += strings.Replace(block, `name_pattern = "*"`, "name_pattern = \"*\"\nmatch_labels = { tracking = \"label\" }", 1)
	}
	k.w.Config(k, config)
}

// release has the updater write a new tag into some of the Applications that it tracks.
func (k *walk) release(apps []walkApp, updater string) {
	for _, app := range apps {
		tracked := app.tracking == "annotations" && app.pin == "" || app.tracking == "label" && updater == "argocd"
		if tracked && k.IntN(2) == 0 {
			k.releases++
			writeTag(k.T, k.ns, app.name(), fmt.Sprintf("1.%d.0", k.releases))
		}
	}
}

// change makes one random change to an Application, and returns any arguments that it needs for the plan.
func (k *walk) change(app *walkApp) []string {
	address := "argoimage_application." + app.kind
	app.createdFirst = false
	switch k.IntN(12) {
	case 0, 1:
		app.edits++
	case 2:
		app.renames++
		app.createdFirst = k.IntN(2) == 0
	case 3:
		return []string{"-replace=" + address}
	case 4:
		k.w.Must(k, "taint", address)
	case 5, 6:
		app.tracking = k.pick("annotations", "annotations", "label", "label", "git", "none")
	case 7:
		app.pin = k.pick("", "", "0.9.0", "latest@sha256:"+strings.Repeat("a", 64))
	case 8:
		app.prune = !app.prune && k.IntN(2) == 0
	case 9:
		app.startingValue = !app.startingValue
	case 10, 11:
		app.renames++
		app.createdFirst = k.IntN(2) == 0
		// A plan refuses this for an entry that nothing tracks, so that is left to an ordinary rename.
		if app.tracking != "annotations" {
			return nil
		}
		if k.IntN(2) == 0 {
			return []string{"-replace=" + address}
		}
		k.w.Must(k, "taint", address)
	}
	return nil
}

// runningTags returns the tag of each Application. With no entry, that is the tag in git.
func (k *walk) runningTags(apps []walkApp) []string {
	var tags []string
	for _, app := range apps {
		tags = append(tags, cmp.Or(tagInSpec(k.ns.Get(k, "Application", app.name())), "1.0.0"))
	}
	return tags
}

func (k *walk) step(n int) {
	before, updaterBefore := slices.Clone(k.apps), k.updater
	k.release(before, updaterBefore)
	if k.updater != "" && k.IntN(10) == 0 {
		k.w.Destroy(k, "-target=argoimage_updater.all")
		k.updater, updaterBefore = "", ""
	} else if k.IntN(4) == 0 {
		k.updater = k.pick("argocd", "argocd", "git", "")
	}
	var arguments []string
	for i := range k.apps {
		arguments = append(arguments, k.change(&k.apps[i])...)
	}
	k.writeConfig()
	plan := k.w.Plan(k, arguments...)
	k.release(before, updaterBefore)
	tagsBefore := k.runningTags(before)
	apply := k.w.Apply(k, plan.File)

	for i, tag := range k.runningTags(k.apps) {
		app := k.apps[i]
		want := tagsBefore[i]
		if app.tracking == "annotations" && app.pin != "" {
			want = app.pin
		} else if plan.Says("prune-rolls-back: " + k.ns.Name + "/" + app.name()) {
			continue
		}
		if tag != want {
			k.Fatalf("step %d took %s from %s to %s, want %s\nbefore: %+v, updater %q\nafter:  %+v, updater %q, %q\n%s\n%s",
				n, app.name(), tagsBefore[i], tag, want, before[i], updaterBefore, app, k.updater, arguments, plan.Show(k).Stdout, apply)
		}
	}
}

// walkSettings returns the number of steps and their source of chance.
// ARGOIMAGE_WALK_STEPS and ARGOIMAGE_WALK_SEED make a longer or another walk.
func walkSettings(t *testing.T, defaultSteps string) (int, *rand.Rand) {
	t.Helper()
	steps, err := strconv.Atoi(cmp.Or(os.Getenv("ARGOIMAGE_WALK_STEPS"), defaultSteps))
	testenv.Must(t, err)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("ARGOIMAGE_WALK_SEED"), "1"), 10, 64)
	testenv.Must(t, err)
	return steps, rand.New(rand.NewPCG(seed, 0))
}

func TestNoApplyChangesTheRunningTagUnlessItsPlanSaidSo(t *testing.T) {
	t.Parallel()
	for name, walk := range map[string]func(*testing.T){"edits": walkThroughEdits, "services": walkThroughServices} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			walk(t)
		})
	}
}

func walkThroughServices(t *testing.T) {
	steps, random := walkSettings(t, "5")
	k := newServicesWalk(t, random)
	for n := 1; n <= steps; n++ {
		k.step(n)
	}
	t.Logf("%d steps, with %d writes of the updater", steps, k.releases)
}

func walkThroughEdits(t *testing.T) {
	steps, random := walkSettings(t, "12")
	ns := sharedUpdaterCluster(t).Namespace(t)
	k := &walk{T: t, Rand: random, ns: ns, w: ns.Workspace(t), updater: "argocd", apps: []walkApp{
		{kind: "helm", tracking: "annotations"}, {kind: "kustomize", tracking: "label"}, {kind: "multi", tracking: "label"},
	}}
	// After a write, each of these findings would wait a moment for the missing object. There is no override file to copy.
	k.w.Provider(t, `check_registries = "never"
		ignore_checks = ["annotations-not-read", "selector-matches-nothing", "git-credentials-missing", "override-file-leftover"]`)
	k.writeConfig()
	k.w.Apply(t)
	for n := 1; n <= steps; n++ {
		k.step(n)
	}
	t.Logf("%d steps, with %d writes of the updater", steps, k.releases)
}
