package provider

import (
	"context"
	"fmt"
	"os"

	"github.com/shirou/gopsutil/v4/process"
)

// commandID is the same for the plan and the apply of one CLI command, and differs between commands.
// It includes where the provider connects, since two aliases can have the same problem in different clusters.
// It is empty if no CLI started this process, as under a debugger.
func (c connections) commandID(ctx context.Context) string {
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") == "" {
		return ""
	}
	// Process ids are reused, above all in containers, so the id alone is not enough.
	cli := process.Process{Pid: int32(os.Getppid())}
	started, err := cli.CreateTimeWithContext(ctx)
	if err != nil {
		return ""
	}
	k, a := c.kubernetes.settings, c.argocd.settings
	servers := []string{k.Host, k.ConfigPath, k.ConfigContext, k.ConfigContextCluster, a.ServerAddr, a.ConfigPath, a.Context}
	return fmt.Sprint(cli.Pid, started, servers, k.ConfigPaths, c.namespace)
}
