package acceptance

import (
	"flag"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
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
