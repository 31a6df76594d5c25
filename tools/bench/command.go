package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// benchmarkCommand times the argoimage command over the Applications of a run. name is one of them.
func benchmarkCommand(t testenv.T, r *run, name string) {
	const row = "| %-29s | %8s | %8s | %16s |\n"
	fmt.Printf("\n"+row, "Command", "Time", "CPU", "Requests (lists)")
	fmt.Printf(row, "---", "--:", "--:", "--:")
	for _, call := range []string{"status " + name, "status", "adopt"} {
		var samples []sample
		for range *rounds {
			samples = append(samples, r.measureCommand(t, strings.Fields(call)))
		}
		s := median(samples)
		fmt.Printf(row, "argoimage "+call, fmt.Sprintf("%.2f s", s.wall.Seconds()), fmt.Sprintf("%.2f s", s.cpu.Seconds()),
			fmt.Sprintf("%d (%d)", s.requests, s.lists))
	}
}

func (r *run) measureCommand(t testenv.T, args []string) sample {
	cmd := r.workspace.ArgoimageCommand(t, args...)
	cmd.Stderr = os.Stderr
	var s sample
	s.count(r.workspace.User.RequestsDuring(t, func() {
		started := time.Now()
		testenv.Must(t, cmd.Run())
		s.wall = time.Since(started)
	}))
	// The peak of memory would be that of this program, which a child inherits.
	s.cpu, _ = usageOf(cmd.ProcessState)
	return s
}
