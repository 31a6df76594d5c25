package main

import (
	"flag"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var (
	shared  = flag.Bool("shared", false, "give all Applications one chart and one image, in a public repository")
	written = flag.Bool("written", false, "write a new tag to each Application before the update, as the updater would")
)

// benchmarkApplications times the life cycle of a fleet with each contender.
func benchmarkApplications(t testenv.T, size int) {
	newFleet := testenv.NewDistinctFleet
	if *shared {
		newFleet = testenv.NewFleet
	}
	fleet := newFleet(t, size)
	var runs []*run
	for _, c := range chosenContenders(t, size) {
		runs = append(runs, newRun(t, c, fleet))
	}
	configure := func(r *run, _ int) { r.workspace.Config(t, fleet.Locals()+r.resource) }
	apply := []string{"apply", "-auto-approve"}

	measurePhase(t, runs, create, 1, configure, apply...)
	for _, r := range runs {
		r.settle(t, fleet)
	}
	measurePhase(t, runs, plan, *rounds, configure, "plan", "-detailed-exitcode")

	measurePhase(t, runs, update, *writeRounds, func(r *run, round int) {
		fleet.Greeting = fmt.Sprint("bonjour-", round)
		configure(r, round)
		if *written {
			r.writeTags(t, fleet)
		}
	}, apply...)
	if slices.Contains(phases, update) {
		for _, r := range runs {
			r.expectGreeting(t, fleet)
		}
	}

	measurePhase(t, runs, adopt, *writeRounds, func(r *run, _ int) {
		const block = "import {\n  for_each = local.names\n  to = %s.fleet[each.key]\n  id = %q\n}\n"
		r.workspace.Remove(t, testenv.StateFile)
		r.workspace.Write(t, "import.tf", fmt.Sprintf(block, r.resourceType, r.importID))
	}, apply...)
	report(t, fmt.Sprintf("%d Applications with %d kB of status each, beside %d others", size, *statusSize/1000, *others), runs)
}

// settle does what Argo CD's controller would, and lets the state catch up.
func (r *run) settle(t testenv.T, fleet *testenv.Fleet) {
	if r.namespace.Cluster == nil {
		return
	}
	for _, name := range fleet.Names() {
		r.namespace.Update(t, "Application", name, func(app object.Object) { fleet.SetStatus(app, *statusSize) })
	}
	r.workspace.Apply(t, "-refresh-only")
}

func (r *run) writeTags(t testenv.T, fleet *testenv.Fleet) {
	if r.namespace.Cluster == nil {
		return
	}
	for _, name := range fleet.Names() {
		r.namespace.StandIn(t, name, testenv.Update{Image: fleet.ImageOf(name), Tag: "1.1.0"})
	}
}

// expectGreeting makes sure that the update, whose time is reported, did its work.
func (r *run) expectGreeting(t testenv.T, fleet *testenv.Fleet) {
	if r.namespace.Cluster == nil {
		return
	}
	// One list of a thousand large statuses can outlast the API server's limit on a request.
	for _, name := range fleet.Names() {
		app := r.namespace.Get(t, "Application", name)
		if got := testenv.HelmParameter(app, "greeting"); got != fleet.Greeting {
			t.Fatalf("%s left %s with the greeting %q", r.name, app.Ref(), got)
		}
	}
}
