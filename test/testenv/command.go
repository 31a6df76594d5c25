package testenv

import (
	"os/exec"
	"path/filepath"
)

// ArgoimageCommand prepares a run of the argoimage command, with the workspace's environment and its User's kubeconfig.
func (w *Workspace) ArgoimageCommand(t T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := w.Command(t, args...)
	cmd.Path = filepath.Join(ProviderDir(t), "terraform-provider-argoimage")
	cmd.Args[0] = "argoimage"
	cmd.Env = append([]string{"KUBECONFIG=" + w.User.Kubeconfig}, cmd.Env...)
	return cmd
}

// Argoimage runs the argoimage command, which has to exit with the given code.
func (w *Workspace) Argoimage(t T, exitCode int, args ...string) Result {
	t.Helper()
	result := run(t, w.ArgoimageCommand(t, args...), func() {})
	if result.ExitCode != exitCode {
		t.Fatalf("want the exit code %d, but %s%s", exitCode, result, result.Stdout)
	}
	return result
}
