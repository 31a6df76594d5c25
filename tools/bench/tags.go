package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// benchmarkTags measures the commands that read one repository with many tags, which the whole fleet uses.
func benchmarkTags(t testenv.T, size, tagCount int) {
	fleet := testenv.NewFleet(t, size)
	fleet.Registry = startLargeRegistry(t, tagCount)
	fleet.Image = fleet.Registry.Host + "/acme/service"
	r := newRun(t, contenderNamed(t, "argoimage"), fleet)

	const row = "| %-28s | %8s | %10s | %13s | %8s |\n"
	fmt.Printf("\n%d tags under semver, and %d Applications.\n\n", tagCount, size)
	fmt.Printf(row, "Command", "Time", "Plugin CPU", "Plugin memory", "Listings")
	fmt.Printf(row, "---", "--:", "--:", "--:", "--:")
	measurePlan := func(name, config string) {
		r.workspace.Config(t, fleet.Locals()+config)
		before := len(fleet.Registry.Requests())
		s := r.measure(t, "plan")
		firstPages := slices.DeleteFunc(fleet.Registry.Requests()[before:], func(request string) bool {
			return !strings.Contains(request, "/tags/list") || strings.Contains(request, "from=")
		})
		fmt.Printf(row, name, fmt.Sprintf("%.1f s", s.wall.Seconds()), fmt.Sprintf("%.2f s", s.cpu.Seconds()),
			fmt.Sprintf("%d MB", s.memory/1e6), strconv.Itoa(len(firstPages)))
	}

	measurePlan("argoimage_image", "data \"argoimage_image\" \"it\" {\n  name = local.image\n  constraint = \"~1\"\n}")
	measurePlan("plan of new Applications", r.resource)
	r.workspace.Apply(t)
	r.settle(t, fleet)
	r.workspace.Remove(t, testenv.StateFile)
	measurePlan("argoimage_applications", `data "argoimage_applications" "all" {}`)
}

// startLargeRegistry starts a registry that lists versions in pages. Half of them are outside the constraint ~1.
func startLargeRegistry(t testenv.T, tagCount int) *testenv.Registry {
	const pageSize = 1000
	var names []string
	for i := range tagCount {
		names = append(names, fmt.Sprintf("%d.%d.%d", 1+i%2, i/200, i/2%100))
	}
	slices.Sort(names)
	handler := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Docker-Content-Digest", "sha256:"+strings.Repeat("0", 64))
		from, _ := strconv.Atoi(req.URL.Query().Get("from"))
		to := min(from+pageSize, len(names))
		if to < len(names) {
			w.Header().Set("Link", fmt.Sprintf(`<?from=%d>; rel="next"`, to))
		}
		_ = json.NewEncoder(w).Encode(map[string][]string{"tags": names[from:to]})
	})
	return testenv.StartRegistry(t, testenv.RegistryOptions{Wrap: func(http.Handler) http.Handler { return handler }})
}
