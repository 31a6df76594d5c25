package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var only = flag.String("features", "", "with -growth, the features to measure, such as sets,logins; by default all")

// A feature is one kind of work, whose input can be of any size.
type feature struct {
	name string
	// share is its usual size, as a percentage of that of a fleet.
	share int
	work  func(t testenv.T, w *work)
}

// A work is one feature's run at one size.
type work struct {
	*run
	size  int
	steps []step
}

type step struct {
	name string
	sample
}

// benchmarkGrowth runs each feature at its usual size and at ten times that. No cost should grow more than tenfold.
func benchmarkGrowth(t testenv.T, size int) {
	const row = "| %-44s | %12s | %16s | %16s | %16s | %12s |\n"
	table := fmt.Sprintf(row, "Work", "Size", "Time", "CPU", "Memory", "Requests") + fmt.Sprintf(row, "---", "--:", "--:", "--:", "--:", "--:")
	for _, f := range features {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), f.name) {
			continue
		}
		usual := max(1, size*f.share/100)
		small, large := &work{size: usual}, &work{size: 10 * usual}
		for _, w := range []*work{small, large} {
			testenv.Spawn(func(t testenv.T) { f.work(t, w) })(t)
		}
		for i, a := range small.steps {
			b := large.steps[i]
			table += fmt.Sprintf(row, f.name+": "+a.name, fmt.Sprintf("%d, %d", small.size, large.size),
				fmt.Sprintf("%.1f, %.1f s", a.wall.Seconds(), b.wall.Seconds()), fmt.Sprintf("%.2f, %.2f s", a.cpu.Seconds(), b.cpu.Seconds()),
				fmt.Sprintf("%d, %d MB", a.memory/1e6, b.memory/1e6), fmt.Sprintf("%d, %d", a.requests, b.requests))
		}
	}
	fmt.Print("\n", table)
}

// start gives the work a cluster that can run a fleet.
func (w *work) start(t testenv.T, fleet *testenv.Fleet) {
	w.run = newRun(t, contenderNamed(t, "argoimage"), fleet)
}

// apply times the apply of a configuration.
func (w *work) apply(t testenv.T, name, config string) {
	w.workspace.Config(t, config)
	w.record(name, w.measure(t, "apply", "-auto-approve"))
}

// plan times the plan of a configuration.
func (w *work) plan(t testenv.T, name, config string) {
	w.workspace.Config(t, config)
	w.record(name, w.measure(t, "plan"))
}

// command times the argoimage command.
func (w *work) command(t testenv.T, call string) {
	w.record("argoimage "+call, w.measureCommand(t, strings.Fields(call)))
}

func (w *work) record(name string, s sample) {
	fmt.Fprintf(os.Stderr, "At %d, %q took %.2f s, and %.2f s of CPU.\n", w.size, name, s.wall.Seconds(), s.cpu.Seconds())
	w.steps = append(w.steps, step{name, s})
}
