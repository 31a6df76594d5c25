// Bench times create, a plan with no changes, update and import of many Applications on a real API server.
// The providers take turns within one run, so that their ratios hold on a noisy machine.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/testenv"
)

var (
	sizes      = flag.String("sizes", "100,1000", "numbers of Applications")
	providers  = flag.String("providers", "terraform_data,argoimage,argocd,kubernetes", "what to measure; argoimage-api connects through Argo CD")
	rounds     = flag.Int("rounds", 3, "how often to repeat the plan, of which the median counts")
	last       = flag.String("until", adopt, "the last command to time: "+strings.Join(phases, ", "))
	others     = flag.Int("others", 0, "how many Applications that nobody manages share the namespace")
	checks     = flag.String("checks", "warn", "argoimage's checks: warn or off")
	tags       = flag.Int("tags", 0, "instead, measure reading a repository with this many tags")
	statusSize = flag.Int("status", 50_000, "bytes of status in each Application")
)

func main() {
	if strings.HasPrefix(filepath.Base(os.Args[0]), pluginPrefix) {
		testenv.Main(meterPlugin)
		return
	}
	flag.Parse()
	testenv.Main(func(t testenv.T) {
		if !slices.Contains(phases, *last) {
			t.Fatalf("-until takes one of %q", phases)
		}
		phases = phases[:slices.Index(phases, *last)+1]
		for text := range strings.SplitSeq(*sizes, ",") {
			size, err := strconv.Atoi(strings.TrimSpace(text))
			if err != nil || size < 1 || *rounds < 1 {
				t.Fatalf("-sizes and -rounds take positive numbers")
			}
			// One size's servers stop before those of the next start.
			testenv.Spawn(func(t testenv.T) { benchmark(t, size) })(t)
		}
	})
}

func benchmark(t testenv.T, size int) {
	if *tags > 0 {
		benchmarkTags(t, size, *tags)
		return
	}
	fleet := testenv.NewFleet(t, size)
	var runs []*run
	for _, c := range chosenContenders(t, size) {
		runs = append(runs, newRun(t, c, fleet))
	}
	phase := func(name string, repeats int, args ...string) {
		if !slices.Contains(phases, name) {
			return
		}
		samples := map[*run][]sample{}
		for range repeats {
			for _, r := range runs {
				fmt.Fprintf(os.Stderr, "%d Applications: %s with %s\n", size, name, r.name)
				r.workspace.Config(t, fleet.Locals()+r.resource)
				samples[r] = append(samples[r], r.measure(t, args...))
			}
		}
		for r, taken := range samples {
			slices.SortFunc(taken, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
			r.samples[name] = taken[len(taken)/2]
		}
	}
	apply := []string{"apply", "-auto-approve"}

	phase(create, 1, apply...)
	for _, r := range runs {
		r.settle(t, fleet)
	}
	phase(plan, *rounds, "plan", "-detailed-exitcode")
	fleet.Greeting = "bonjour"
	phase(update, 1, apply...)
	for _, r := range runs {
		if slices.Contains(phases, update) {
			r.expectGreeting(t, fleet)
		}
		r.workspace.Remove(t, testenv.StateFile)
		r.workspace.Write(t, "import.tf", fmt.Sprintf("import {\n  for_each = local.names\n  to = %s.fleet[each.key]\n  id = %q\n}\n",
			r.resourceType, r.importID))
	}
	phase(adopt, 1, apply...)
	report(t, size, runs)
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
