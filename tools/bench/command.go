package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// benchmarkCommand times the argoimage command over the Applications of a run, which have these names.
// Each commits to a kustomization, which another could share.
func benchmarkCommand(t testenv.T, r *run, names []string) {
	live, behind := names[0], names[len(names)-1]
	r.namespace.Update(t, "Application", behind, func(app object.Object) {
		annotations, key := app.Child("metadata", "annotations"), updater.Prefix+updater.KeyImageList
		annotations.SetString(key, strings.Replace(annotations.GetString(key), ":~1", ":~0.9", 1))
	})
	fmt.Printf("\nThe tag of %s is live, and that of %s is not written.\n", live, behind)
	const row = "| %-37s | %8s | %8s | %16s |\n"
	fmt.Printf("\n"+row, "Command", "Time", "CPU", "Requests (lists)")
	fmt.Printf(row, "---", "--:", "--:", "--:")
	calls := []string{"status " + live, "status " + live + " -o json", "status " + behind, "status " + behind + " -o json", "status", "adopt"}
	for _, call := range calls {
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
		err := cmd.Run()
		// An image that is not live is an answer too.
		if cmd.ProcessState.ExitCode() != 1 {
			testenv.Must(t, err)
		}
		s.wall = time.Since(started)
	}))
	// The peak of memory would be that of this program, which a child inherits.
	s.cpu, _ = usageOf(cmd.ProcessState)
	return s
}
