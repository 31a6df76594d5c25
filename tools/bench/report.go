package main

import (
	"fmt"
	"runtime"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// The phases, as the report names them.
const (
	create = "create"
	plan   = "no-change plan"
	update = "update"
	adopt  = "import"
)

// phases are those to run, in order.
var phases = []string{create, plan, update, adopt}

// report prints a Markdown table.
func report(t testenv.T, title string, runs []*run) {
	const none = "–"
	cli := testenv.DefaultCLI(t)
	fmt.Printf("\n%s; %s %s on %d cores, %s/%s.\n\n",
		title, cli.Name, cli.Version, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	const row = "| %-14s | %-14s | %8s | %16s | %8s | %16s | %10s | %13s |\n"
	fmt.Printf(row, "Command", "Provider", "Time", "× "+baseline, "× "+incumbent, "Requests (lists)", "Plugin CPU", "Plugin memory")
	fmt.Printf(row, "---", "---", "--:", "--:", "--:", "--:", "--:", "--:")
	for _, phase := range phases {
		for _, r := range runs {
			s, measured := r.samples[phase]
			if !measured {
				continue
			}
			ratios := map[string]string{baseline: none, incumbent: none}
			for _, other := range runs {
				ratios[other.name] = fmt.Sprintf("%.2f", s.wall.Seconds()/other.samples[phase].wall.Seconds())
			}
			requests, cpu, memory := none, none, none
			if s.requests > 0 {
				requests = fmt.Sprintf("%d (%d)", s.requests, s.lists)
			}
			if s.memory > 0 {
				cpu, memory = fmt.Sprintf("%.1f s", s.cpu.Seconds()), fmt.Sprintf("%d MB", s.memory/1e6)
			}
			fmt.Printf(row, phase, r.name, fmt.Sprintf("%.1f s", s.wall.Seconds()), ratios[baseline], ratios[incumbent], requests, cpu, memory)
		}
	}
}
