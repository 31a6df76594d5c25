package acceptance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// The choices of a walk through the edits of a set. Each is a count, whose parity or value shows in the configuration.
const (
	walkName = iota
	walkParameter
	walkRevision
	walkSecondSource
	walkGenerator
	walkWriteBack
	walkRegistry
	walkChoices
)

func walkedRegistry(choices [walkChoices]int) string {
	return fmt.Sprintf("registry-%d.invalid", choices[walkRegistry])
}

func walkedSet(ns testenv.Namespace, repo *testenv.Repository, choices [walkChoices]int, top string) string {
	either := func(choice int, even, odd string) string { return []string{even, odd}[choices[choice]%2] }
	parameter := fmt.Sprintf("helm {\n parameter {\n name = \"edits\"\n value = %d\n }\n}", choices[walkParameter])
	if choices[walkParameter]%3 == 0 {
		parameter = ""
	}
	sources := sourceIn(repo, fmt.Sprintf("target_revision = %q\n%s", either(walkRevision, "HEAD", "main"), parameter)) +
		either(walkSecondSource, "", fmt.Sprintf("source {\n repo_url = %q\n ref = \"values\"\n}", repo.URL))
	directories := fmt.Sprintf("generator {\n git {\n repo_url = %q\n directory { path = \"*\" }\n }\n}", repo.URL)
	return strings.NewReplacer(
		`name        = "walk"`, fmt.Sprintf(`name = "walk-%d"`, choices[walkName]),
		// Argo CD still compares each change. Deploying it would only slow the walk.
		"automated {}", "",
		"image_updater {", "image_updater {\n"+either(walkWriteBack, "", `write_back { method = "git" }`),
	).Replace(wiredSet("walk", walkedRegistry(choices), ns, top+either(walkGenerator, listOf("api", "web"), directories), sources))
}

// A setWalk is a set that is edited at random, in applies that may be refused or stopped.
type setWalk struct {
	*testing.T
	*rand.Rand
	ns    testenv.Namespace
	w     *testenv.Workspace
	proxy *testenv.Proxy
	repo  *testenv.Repository

	choices [walkChoices]int
	// tags holds what the updater last wrote for each Application, and uids tells them from any that are made anew.
	tags map[string]string
	uids map[string]any
	// counts holds how often each kind of step was taken.
	counts map[string]int
}

// edit changes two choices, and returns the arguments for the plan.
func (k *setWalk) edit() []string {
	before := k.choices
	k.choices[k.IntN(walkChoices)]++
	k.choices[k.IntN(walkChoices)]++
	// Under git write-back the entries are no longer the updater's, and keep their image's name.
	if before[walkWriteBack]%2 == 1 {
		k.choices[walkRegistry] = before[walkRegistry]
	}
	if k.choices[walkName] != before[walkName] {
		k.counts["renames"]++
	}
	if k.choices[walkRegistry] != before[walkRegistry] {
		k.counts["new image names"]++
	}
	if k.IntN(4) > 0 {
		return nil
	}
	k.counts["replacements"]++
	return []string{"-replace=argoimage_application_set.walk"}
}

func (k *setWalk) step(n int) {
	before := k.choices
	arguments, fate := k.edit(), []string{"", "", "", "refused", "interrupted", "killed"}[k.IntN(6)]
	var top string
	if fate == "refused" {
		top = refusedPolicy + "\n"
	}
	k.w.Config(k, walkedSet(k.ns, k.repo, k.choices, top))
	plan := k.w.Plan(k, arguments...)

	// The updater writes between plan and apply.
	for i, app := range []string{"api", "web"} {
		if writes := k.IntN(2) == 0; n == 1 || writes && before[walkWriteBack]%2 == 0 {
			k.tags[app] = fmt.Sprintf("1.%d.%d", n, i)
			k.ns.StandIn(k, app, testenv.Update{Image: walkedRegistry(before) + "/acme/" + app, Tag: k.tags[app], Tool: testenv.Helm})
		}
	}

	finish := []string{plan.File}
	switch fate {
	case "refused":
		k.w.Fails(k, "apply "+plan.File, "applicationsSync")
		k.w.Config(k, walkedSet(k.ns, k.repo, k.choices, ""))
		k.counts[fate]++
		finish = nil
	case "interrupted", "killed":
		signal := map[string]syscall.Signal{"interrupted": syscall.SIGINT, "killed": syscall.SIGKILL}[fate]
		// A replacement makes four writes, and an update one. A new name for an image adds one for each Application.
		write := 1 + k.IntN(2)
		if arguments != nil || k.choices[walkName] != before[walkName] {
			write = 1 + k.IntN(4)
		}
		if stopSetApply(k.T, k.w, k.proxy, signal, atWrite(write), plan.File) {
			k.counts[fate]++
		}
		fate, finish = fmt.Sprint(fate, " at write ", write), nil
	}
	applied := k.w.Apply(k, finish...)
	applied.Refute(k, "restored", "may not have", "leaves Applications behind")

	reconcile(k.T, k.ns)
	sets := k.ns.List(k, "ApplicationSet")
	for app, tag := range k.tags {
		expectInSpec(k.T, k.ns, app, `"`+tag+`"`, walkedRegistry(k.choices)+"/acme/"+app)
		live := k.ns.Get(k, "Application", app)
		if len(sets) != 1 || appset.OwnerOf(live) != sets[0].Ref().Name || live.At("metadata.uid") != k.uids[app] || k.Failed() {
			k.Fatalf("step %d from %v to %v %s %s left %d sets, and the owners %v:\n%s",
				n, before, k.choices, arguments, fate, len(sets), live.At("metadata.ownerReferences"), applied)
		}
	}
}

func TestNoEditOfASetChangesATag(t *testing.T) {
	t.Parallel()
	steps, random := walkSettings(t, "4")
	k := &setWalk{T: t, Rand: random, tags: map[string]string{}, uids: map[string]any{}, counts: map[string]int{}}
	k.ns, k.w = setWorkspace(t, newestAPI)
	k.proxy = throughProxy(t, k.w)
	k.repo = testenv.NewRepository(t, testenv.HelmChart("api", "registry.invalid/acme/api:1.0.0"),
		testenv.HelmChart("web", "registry.invalid/acme/web:1.0.0"))
	k.w.Config(t, walkedSet(k.ns, k.repo, k.choices, ""))
	k.w.Apply(t)
	reconcile(t, k.ns)
	for _, app := range k.ns.List(t, "Application") {
		k.uids[app.Ref().Name] = app.At("metadata.uid")
	}
	for n := 1; n <= steps; n++ {
		k.step(n)
		if n%25 == 0 || n == steps {
			k.w.NoChanges(t)
			t.Logf("%d steps: %v", n, k.counts)
		}
	}
}
