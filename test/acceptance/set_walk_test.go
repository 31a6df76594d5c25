package acceptance

import (
	"fmt"
	"strings"
	"testing"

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
	walkChoices
)

func walkedSet(ns testenv.Namespace, repo *testenv.Repository, choices [walkChoices]int) string {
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
		"image_updater {", "image_updater {\n"+either(walkWriteBack, "", `write_back { method = "git" }`),
	).Replace(wiredSet("walk", "registry.invalid", ns, either(walkGenerator, listOf("api", "web"), directories), sources))
}

func TestNoEditOfASetChangesATag(t *testing.T) {
	t.Parallel()
	steps, random := walkSettings(t, "4")
	ns, w := setWorkspace(t, newestAPI)
	repo := testenv.NewRepository(t, testenv.HelmChart("api", "registry.invalid/acme/api:1.0.0"),
		testenv.HelmChart("web", "registry.invalid/acme/web:1.0.0"))
	var choices [walkChoices]int
	w.Config(t, walkedSet(ns, repo, choices))
	w.Apply(t)
	reconcile(t, ns)

	tags, uids := map[string]string{}, map[string]any{}
	for step := 1; step <= steps; step++ {
		writesToSpec := choices[walkWriteBack]%2 == 0
		choices[random.IntN(walkChoices)]++
		choices[random.IntN(walkChoices)]++
		w.Config(t, walkedSet(ns, repo, choices))
		plan := w.Plan(t, [][]string{nil, nil, nil, {"-replace=argoimage_application_set.walk"}}[random.IntN(4)]...)

		// The updater writes between plan and apply.
		for i, app := range []string{"api", "web"} {
			if step == 1 || writesToSpec && random.IntN(2) == 0 {
				tags[app] = fmt.Sprintf("1.%d.%d", step, i)
				ns.StandIn(t, app, testenv.Update{Image: "registry.invalid/acme/" + app, Tag: tags[app], Tool: testenv.Helm})
			}
			uids[app] = ns.Get(t, "Application", app).At("metadata.uid")
		}
		applied := w.Apply(t, plan.File)
		applied.Refute(t, "restored", "may not have", "leaves Applications behind")
		reconcile(t, ns)
		for app, tag := range tags {
			expectInSpec(t, ns, app, `"`+tag+`"`, "acme/"+app)
			if uid := ns.Get(t, "Application", app).At("metadata.uid"); uid != uids[app] || t.Failed() {
				t.Fatalf("step %d to %v changed %s:\n%s", step, choices, app, applied)
			}
		}
	}
	w.NoChanges(t)
}
