package acceptance

import (
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var contendedApplies = flag.Int("applies", 20, "how often to apply beside a busy writer; each apply updates ten Applications")

func TestNoWriteIsLostBesideABusyWriter(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	fleet := testenv.NewFleet(t, 10)
	w := ns.Workspace(t)
	w.Provider(t, `check_registries = "never"`)
	w.Config(t, fleet.Config())
	w.Apply(t)

	var done atomic.Bool
	defer done.Store(true)
	// One writer never leaves its Application alone, and the other goes round the rest.
	var writers []func(testenv.T)
	for _, names := range [][]string{fleet.Names()[:1], fleet.Names()[1:]} {
		for _, name := range names {
			ns.StandIn(t, name, testenv.Update{Image: fleet.Image, Tag: countedTag(0)})
			ns.Update(t, "Application", name, func(app object.Object) {
				app.Ensure("status").SetChild("sync", object.Object{"status": "Synced", "revision": countedTag(0)})
			})
		}
		writers = append(writers, testenv.Spawn(func(t testenv.T) {
			for count, last := 0, false; !last; count++ {
				last = done.Load()
				for _, name := range names {
					ns.Update(t, "Application", name, func(app object.Object) { advance(t, app, count) })
				}
			}
		}))
	}

	for i := range *contendedApplies {
		fleet.Greeting = fmt.Sprint("apply-", i)
		w.Config(t, fleet.Config())
		w.Apply(t)
		for _, app := range ns.List(t, "Application") {
			if got := testenv.HelmParameter(app, "greeting"); got != fleet.Greeting {
				t.Fatalf("%s has the greeting %q, want %q", app.Ref(), got, fleet.Greeting)
			}
		}
	}
	done.Store(true)
	for _, wait := range writers {
		wait(t)
	}
	w.NoChanges(t)

	attempts := 0
	for _, request := range w.User.Requests(t) {
		if request.Writes() && request.Verb != "create" {
			attempts++
		}
	}
	if updates := *contendedApplies * fleet.Size; attempts <= updates {
		t.Errorf("%d updates took %d attempts, so none met a conflict and the test shows nothing", updates, attempts)
	}
}

func countedTag(count int) string { return fmt.Sprint("1.0.", count) }

// advance moves the tag and the status on from count. Finding anything else there means that a write was lost.
func advance(t testenv.T, app object.Object, count int) {
	sync := app.Ensure("status", "sync")
	if tag, want := testenv.HelmParameter(app, "image.tag"), countedTag(count); tag != want || sync.GetString("revision") != want {
		t.Fatalf("%s has the tag %q and the revision %q, but %q was written last", app.Ref(), tag, sync.GetString("revision"), want)
	}
	sync.SetString("revision", countedTag(count+1))
	for _, parameter := range app.Child("spec", "source", "helm").Children("parameters") {
		if parameter.GetString("name") == "image.tag" {
			parameter.SetString("value", countedTag(count+1))
		}
	}
}

var apiApplies = flag.Int("api-applies", 8, "how often to apply through Argo CD's API beside a writer of tags")

func TestApplyingThroughArgoCDsAPILeavesNoOlderTag(t *testing.T) {
	t.Parallel()
	ns, w := newestIdleAPI.connection(t)
	configure := func(round int) {
		labels := fmt.Sprintf("labels = { round = %d }", round)
		w.Config(t, applicationBlock("api", "helm", `name = "api"`, labels, wiringBlock(serviceImage, "")))
	}
	configure(0)
	w.Apply(t)
	count, pauses := 0, 0
	ns.StandIn(t, "api", testenv.Update{Image: serviceImage, Tag: countedTag(count)})

	for round := 1; round <= *apiApplies; round++ {
		var applied atomic.Bool
		wait := testenv.Spawn(func(t testenv.T) {
			for ; !applied.Load(); time.Sleep(250 * time.Millisecond) {
				undone := false
				ns.Update(t, "Application", "api", func(app object.Object) {
					// A newer tag would hide the loss.
					undone = tagInSpec(app) != countedTag(count)
					if !undone {
						application.SetEntry(app, 0, updater.Helm, updater.Entry{Name: "image.tag", Value: countedTag(count + 1)})
					}
				})
				if undone {
					pauses++
				} else {
					count++
				}
			}
		})
		configure(round)
		w.Apply(t)
		applied.Store(true)
		wait(t)
		app := ns.Get(t, "Application", "api")
		expectEqual(t, "the tag and the label", []string{countedTag(count), fmt.Sprint(round)},
			[]string{tagInSpec(app), app.Metadata().Labels["round"]})
	}
	t.Logf("%d applies beside %d writes; the writer saw an older tag %d times before it was mended", *apiApplies, count, pauses)
}
