package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A run is one contender at one size. It has servers of its own, so that no contender pays for another's objects.
type run struct {
	contender
	// argocd is nil unless the contender needs it.
	argocd    *testenv.ArgoCD
	namespace testenv.Namespace
	workspace *testenv.Workspace
	samples   map[string]sample
}

// A sample is what one command cost. cpu is the sum over the plugin's processes, and memory is their peak.
type sample struct {
	wall, cpu time.Duration
	memory    int64
	// lists counts those of the requests that list Applications.
	requests, lists int
}

// newRun starts the servers that a contender needs.
func newRun(t testenv.T, c contender, fleet *testenv.Fleet) *run {
	r := &run{contender: c, workspace: testenv.NewWorkspace(t), samples: map[string]sample{}}
	if c.source == "" {
		r.workspace.Remove(t, "terraform.tf")
		return r
	}
	var placeholders []string
	if c.throughArgoCD || c.needsArgoCD {
		r.argocd = testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
		// On the same cores, its syncs would be most of what is measured.
		r.argocd.StopController()
		r.namespace = r.argocd.Namespace
		login := fmt.Sprintf("username = \"admin\"\n    password = %q", r.argocd.Password)
		if *token {
			login = fmt.Sprintf("auth_token = %q", r.argocd.Login(t, "admin", r.argocd.Password))
		}
		placeholders = []string{"$address", r.argocd.Address, "$certificate", r.argocd.Certificate.File, "$login", login}
	} else {
		r.namespace = testenv.StartCluster(t, testenv.ArgoCD34).NamedNamespace(t, "argocd")
	}
	w := r.workspace
	if !c.throughArgoCD {
		w.User = r.namespace.Cluster.User(t)
	}
	connection := strings.NewReplacer(append(placeholders, "$kubeconfig", w.User.Kubeconfig, "$checks", *checks)...)
	r.namespace.DeclareUpdater(t, "0.18.0", fleet.Registry.RegistriesConf())
	if fleet.Login != "" {
		r.namespace.Create(t, fleet.Login)
	}
	for i := range *others {
		r.namespace.Create(t, fmt.Sprintf("{kind: Application, metadata: {name: other-%d}, spec: {project: default, destination: {}}}", i))
	}
	w.Write(t, "terraform.tf", fmt.Sprintf("terraform {\n  required_providers {\n    %s = { source = %q }\n  }\n}\n%s",
		filepath.Base(c.source), c.source, connection.Replace(c.provider)))

	self, err := os.Executable()
	testenv.Must(t, err)
	dir := testenv.TempDir(t)
	testenv.Must(t, os.Symlink(self, filepath.Join(dir, c.pluginName())))
	w.UseProviders(t, map[string]string{c.source: dir})
	w.Env["TF_VAR_validate"] = strconv.FormatBool(*validate)
	w.Env[pluginVariable] = c.plugin(t)
	return r
}

// measurePhase times one command for each run in turn, repeatedly, and records the medians. prepare runs before each command.
func measurePhase(t testenv.T, runs []*run, phase string, repeats int, prepare func(r *run, round int), args ...string) {
	if !slices.Contains(phases, phase) {
		return
	}
	samples := map[*run][]sample{}
	for round := range repeats {
		for _, r := range runs {
			prepare(r, round)
			s := r.measure(t, args...)
			fmt.Fprintf(os.Stderr, "The %s with %s took %.2f s.\n", phase, r.name, s.wall.Seconds())
			samples[r] = append(samples[r], s)
		}
	}
	for r, taken := range samples {
		r.samples[phase] = median(taken)
	}
}

// median returns the sample with the median time, but with the median CPU time and the highest peak of memory.
func median(samples []sample) sample {
	middle := len(samples) / 2
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
	result := samples[middle]
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.cpu, b.cpu) })
	result.cpu = samples[middle].cpu
	result.memory = slices.MaxFunc(samples, func(a, b sample) int { return cmp.Compare(a.memory, b.memory) }).memory
	return result
}

func (r *run) measure(t testenv.T, args ...string) sample {
	usage := testenv.WriteFile(t, r.workspace.Home, "usage", "")
	r.workspace.Env[usageVariable] = usage
	var s sample
	command := func() {
		started := time.Now()
		r.workspace.Must(t, args...)
		s.wall = time.Since(started)
	}
	if user := r.workspace.User; user.Name != "" {
		s.count(user.RequestsDuring(t, command))
	} else {
		command()
	}
	for line := range strings.Lines(testenv.ReadFile(t, usage)) {
		var process sample
		_, err := fmt.Sscan(line, &process.cpu, &process.memory)
		testenv.Must(t, err)
		s.cpu, s.memory = s.cpu+process.cpu, max(s.memory, process.memory)
	}
	return s
}

func (s *sample) count(requests []testenv.Request) {
	for _, request := range requests {
		s.requests++
		if request.Resource == "applications" && request.Verb == "list" {
			s.lists++
		}
	}
}

// usageOf returns the CPU time of a process that has ended, and the peak of its memory in bytes.
func usageOf(process *os.ProcessState) (cpu time.Duration, memory int64) {
	memory = process.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		memory *= 1024
	}
	return process.UserTime() + process.SystemTime(), memory
}

// Only a process's parent learns what it used. So the CLI is given this program under the
// plugin's name, which then runs the real plugin and appends the figures to a file.
const (
	pluginPrefix   = "terraform-provider-"
	pluginVariable = "ARGOIMAGE_BENCH_PLUGIN"
	usageVariable  = "ARGOIMAGE_BENCH_USAGE"
)

func meterPlugin(t testenv.T) {
	cmd := exec.Command(os.Getenv(pluginVariable))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	adoptOrphans()
	testenv.Must(t, cmd.Start())
	renderPeak := watchChildren(cmd.Process.Pid)
	testenv.Must(t, cmd.Wait())

	cpu, memory := usageOf(cmd.ProcessState)
	// The process that renders ends just after the plugin. Its peak is added, as if the two had coincided.
	memory += renderPeak.Load()
	for {
		var usage syscall.Rusage
		if _, err := syscall.Wait4(-1, nil, 0, &usage); err != nil {
			break
		}
		cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	file, err := os.OpenFile(os.Getenv(usageVariable), os.O_APPEND|os.O_WRONLY, 0)
	testenv.Must(t, err)
	defer file.Close()
	fmt.Fprintf(file, "%d %d\n", cpu, memory)
}
