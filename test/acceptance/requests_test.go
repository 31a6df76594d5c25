package acceptance

import (
	"fmt"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestRequestsFollowTheWork(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	fleet := testenv.NewFleet(t, 60)
	ns.DeclareUpdater(t, "0.18.0", fleet.Registry.RegistriesConf())
	w := ns.Workspace(t)
	w.Config(t, fleet.Config())
	w.Apply(t)
	for _, name := range fleet.Names() {
		ns.Update(t, "Application", name, func(app object.Object) { fleet.SetStatus(app, 2000) })
	}

	t.Run("a plan of many asks for few", func(t *testing.T) {
		pulls := len(fleet.Registry.Requests())
		requests := w.User.RequestsDuring(t, func() { w.NoChanges(t).Refute(t, "warning:") })
		if len(requests) > 30 {
			t.Errorf("%d Applications took %d requests, want at most 30: %v", fleet.Size, len(requests), requests)
		}
		if more := fleet.Registry.Requests()[pulls:]; len(more) > 0 {
			t.Errorf("a plan with no changes asked the registry: %v", more)
		}
	})

	t.Run("one among many lists none", func(t *testing.T) {
		one, single := *fleet, ns.Workspace(t)
		one.Size = 1
		single.Config(t, one.Config())
		single.Import(t, fmt.Sprintf("argoimage_application.fleet[%q]", one.Names()[0]), one.Names()[0])
		single.NoChanges(t)
		one.Greeting = "bonjour"
		single.Config(t, one.Config())
		single.Apply(t)
		single.Destroy(t)
		for _, request := range single.User.Requests(t) {
			if request.Resource == "applications" && (request.Verb == "list" || request.Verb == "watch") {
				t.Errorf("it asked for %s", request.URI)
			}
		}
	})
}
