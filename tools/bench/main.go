// Bench times create, a plan with no changes, update and import of many Applications on a real API server.
// The providers take turns within one run, so that their ratios hold on a noisy machine.
package main

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var (
	sizes       = flag.String("sizes", "100,1000", "numbers of Applications")
	providers   = flag.String("providers", "argoimage,argoimage-api,argocd", "what to measure; there are also terraform_data and kubernetes")
	rounds      = flag.Int("rounds", 3, "how often to repeat the plan, of which the median counts")
	writeRounds = flag.Int("write-rounds", 1, "how often to repeat the update and the import, of which the median counts")
	last        = flag.String("until", adopt, "the last command to time: "+strings.Join(phases, ", "))
	others      = flag.Int("others", 0, "how many Applications that nobody manages share the namespace")
	checks      = flag.String("checks", "warn", "argoimage's checks: warn or off")
	tags        = flag.Int("tags", 0, "instead, measure reading a repository with this many tags")
	sets        = flag.Bool("sets", false, "instead, measure as many ApplicationSets as -sizes says")
	audit       = flag.Bool("audit", false, "instead, measure an audit of Applications that write back to git")
	branches    = flag.Bool("branches", false, "instead, measure an audit of Applications that each follow a branch of one large repository")
	growth      = flag.Bool("growth", false, "instead, measure each feature at a usual size, for a fleet of -sizes, and at ten times that")
	validate    = flag.Bool("validate", true, "argocd_application's validate, which has Argo CD render each source")
	token       = flag.Bool("token", true, "give Argo CD a token, and not a password, which it checks after a pause")
	statusSize  = flag.Int("status", 4_000, "bytes of status in each Application")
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
			if err != nil || size < 1 || *rounds < 1 || *writeRounds < 1 {
				t.Fatalf("-sizes, -rounds and -write-rounds take positive numbers")
			}
			// One size's servers stop before those of the next start.
			testenv.Spawn(func(t testenv.T) { benchmark(t, size) })(t)
		}
	})
}

func benchmark(t testenv.T, size int) {
	switch {
	case *tags > 0:
		benchmarkTags(t, size, *tags)
	case *growth:
		benchmarkGrowth(t, size)
	case *sets:
		benchmarkSets(t, size)
	case *audit:
		benchmarkAudit(t, size)
	case *branches:
		benchmarkBranches(t, size)
	default:
		benchmarkApplications(t, size)
	}
}
