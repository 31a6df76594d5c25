package provider

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// A command is the run of the CLI that started this process.
type command struct {
	// id differs between commands. It is empty if no CLI started this process, as under a debugger.
	id   string
	args []string
}

func parentCommand(ctx context.Context) command {
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") == "" {
		return command{}
	}
	// Process ids are reused, above all in containers, so the id alone is not enough.
	cli := process.Process{Pid: int32(os.Getppid())}
	started, err := startTime(ctx, &cli)
	if err != nil {
		return command{}
	}
	args, _ := cli.CmdlineSliceWithContext(ctx) // Without them, the command counts as an apply.
	return command{id: fmt.Sprint(cli.Pid, " ", started), args: args}
}

// startTime returns a text that says when a process started, and that is the same whenever it is read.
func startTime(ctx context.Context, p *process.Process) (string, error) {
	if runtime.GOOS != "linux" {
		started, err := p.CreateTimeWithContext(ctx)
		return fmt.Sprint(started), err
	}
	// On Linux the library adds an estimate of the boot time, which moves when the clock is set, and in a container
	// also by rounding. The kernel's own figure is the 20th field after the program's name.
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid))
	if err != nil {
		return "", err
	}
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	return strings.Fields(string(afterName))[19], nil
}

// startsWithPlan reports whether a command line certainly makes a plan before it applies anything.
func startsWithPlan(args []string) bool {
	// The CLI takes further arguments from these variables, and one of them may be a saved plan.
	further := strings.Fields(os.Getenv("TF_CLI_ARGS") + " " + os.Getenv("TF_CLI_ARGS_apply"))
	words := slices.DeleteFunc(slices.Concat(args, further), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if len(words) < 2 {
		return false
	}
	switch words[1] {
	case "plan", "refresh", "destroy":
		return true
	case "apply":
		return len(words) == 2 // Any further word may be a saved plan.
	}
	return false
}

// commandID is the same for the plan and the apply of one CLI command, and differs between commands.
// It includes where the provider connects, since two aliases can have the same problem in different clusters.
func (c connections) commandID(cli command) string {
	if cli.id == "" {
		return ""
	}
	k, a := c.kubernetes.settings, c.argocd.settings
	servers := []string{k.Host, k.ConfigPath, k.ConfigContext, k.ConfigContextCluster, a.ServerAddr, a.ConfigPath, a.Context}
	return fmt.Sprint(cli.id, servers, k.ConfigPaths, c.namespace)
}
