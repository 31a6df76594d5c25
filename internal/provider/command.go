package provider

import (
	"context"
	"fmt"
	"os"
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
	started, err := cli.CreateTimeWithContext(ctx)
	if err != nil {
		return command{}
	}
	args, _ := cli.CmdlineSliceWithContext(ctx) // Without them, the command counts as an apply.
	return command{id: fmt.Sprint(cli.Pid, " ", started), args: args}
}

// startsWithPlan reports whether a command line certainly makes a plan before it applies anything.
func startsWithPlan(args []string) bool {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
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
