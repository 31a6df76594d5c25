package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// RequiredProviders names the provider's source. Every module needs it.
const RequiredProviders = `terraform {
  required_providers {
    argoimage = { source = "argoimage/argoimage" }
  }
}
`

// A Workspace is a root module in a temporary directory, run by the real CLI against the provider
// as built from the checkout. It needs no init; one that calls modules needs "get".
type Workspace struct {
	Dir string
	CLI Program
	// Env is added to an otherwise clean environment.
	Env map[string]string
	// Home is the CLI's home directory, and starts empty.
	Home string
	// User is who the provider connects as, in a workspace made by a Namespace.
	User User

	namespace string
}

// DefaultCLI is OpenTofu, unless ARGOIMAGE_TEST_CLI is "terraform".
func DefaultCLI(t T) Program {
	t.Helper()
	switch name := os.Getenv("ARGOIMAGE_TEST_CLI"); name {
	case Terraform.Name:
		return Terraform
	case OpenTofu.Name, "":
	default:
		t.Fatalf(`ARGOIMAGE_TEST_CLI is %q; it must be "tofu" or "terraform"`, name)
	}
	return OpenTofu
}

// NewWorkspace returns a workspace that holds only terraform.tf, with RequiredProviders.
func NewWorkspace(t T) *Workspace {
	t.Helper()
	w := &Workspace{Dir: TempDir(t), Home: TempDir(t), CLI: DefaultCLI(t), Env: map[string]string{}}
	// Nothing can listen on port 0, and loopback bypasses a proxy, so a check cannot call a registry that a test only names.
	w.Env["HTTPS_PROXY"], w.Env["HTTP_PROXY"] = "127.0.0.1:0", "127.0.0.1:0"
	// The same goes for git over SSH, whose proxy has to be told about loopback.
	w.Env["ALL_PROXY"], w.Env["NO_PROXY"] = "socks5://127.0.0.1:0", "127.0.0.0/8,::1,localhost"
	w.Write(t, "terraform.tf", RequiredProviders)
	w.UseProviders(t, map[string]string{"argoimage/argoimage": ProviderDir(t)})
	return w
}

// Workspace returns a workspace whose provider has this namespace and connects to its cluster as a new user.
func (n Namespace) Workspace(t T) *Workspace {
	t.Helper()
	w := NewWorkspace(t)
	w.User, w.namespace = n.Cluster.User(t), n.Name
	w.Provider(t, "")
	return w
}

// Provider writes provider.tf for a Namespace's workspace again, with more arguments and with the current User.
func (w *Workspace) Provider(t T, arguments string) {
	t.Helper()
	const block = "provider \"argoimage\" {\n  namespace = %q\n  %s\n  kubernetes {\n    config_path = %q\n  }\n}\n"
	w.Write(t, "provider.tf", fmt.Sprintf(block, w.namespace, arguments, w.User.Kubeconfig))
}

// UseProviders makes the CLI take each provider source from a directory, and from no registry.
func (w *Workspace) UseProviders(t T, dirs map[string]string) {
	t.Helper()
	var overrides strings.Builder
	for source, dir := range dirs {
		fmt.Fprintf(&overrides, "    %q = %q\n", source, dir)
	}
	config := "provider_installation {\n  dev_overrides {\n" + overrides.String() + "  }\n}\n"
	w.Env["TF_CLI_CONFIG_FILE"] = WriteFile(t, TempDir(t), "cli.tfrc", config)
}

// Config replaces main.tf.
func (w *Workspace) Config(t T, content string) {
	t.Helper()
	w.Write(t, "main.tf", content)
}

// Write writes a file of the workspace.
func (w *Workspace) Write(t T, name, content string) {
	t.Helper()
	WriteFile(t, w.Dir, name, content)
}

// Read returns a file of the workspace.
func (w *Workspace) Read(t T, name string) string {
	t.Helper()
	return ReadFile(t, filepath.Join(w.Dir, name))
}

// Remove deletes a file of the workspace.
func (w *Workspace) Remove(t T, name string) {
	t.Helper()
	Must(t, os.Remove(filepath.Join(w.Dir, name)))
}

// Command prepares a run of the CLI.
func (w *Workspace) Command(t T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(w.CLI.Path(t), args...)
	cmd.Dir = w.Dir
	cmd.Env = append(cleanEnv(w.Home), "TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color")
	// A provider built with -race would otherwise report to a log that nobody reads, and sleep a second at each exit.
	cmd.Env = append(cmd.Env, "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	for name, value := range w.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Run runs the CLI with exactly these arguments, whether or not it succeeds.
func (w *Workspace) Run(t T, args ...string) Result {
	t.Helper()
	return run(t, w.Command(t, args...), func() {})
}

// Interrupt is Run, but presses Ctrl-C once press is closed, and closes noticed when the CLI has reacted.
func (w *Workspace) Interrupt(t T, press <-chan struct{}, noticed chan<- struct{}, args ...string) Result {
	t.Helper()
	log := WriteFile(t, w.Home, "interrupt.log", "")
	cmd := w.Command(t, args...)
	cmd.Env = append(cmd.Env, "TF_LOG_CORE=warn", "TF_LOG_PATH="+log)
	// A terminal signals the whole foreground group, plugins included.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return run(t, cmd, func() {
		defer close(noticed)
		select {
		case <-press:
		case <-time.After(timeout):
			t.Fatalf("the moment to interrupt never came")
		}
		Must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
		Eventually(t, "the CLI to stop its providers", func() bool {
			return strings.Contains(ReadFile(t, log), "run context exists, stopping")
		})
	})
}

func run(t T, cmd *exec.Cmd, meanwhile func()) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	Must(t, cmd.Start())
	meanwhile()
	if err := cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		Must(t, err)
	}
	return newResult(cmd, stdout.String(), stderr.String())
}

// Must is Run for a command that has to succeed.
func (w *Workspace) Must(t T, args ...string) Result {
	t.Helper()
	result := w.Run(t, args...)
	if result.ExitCode != 0 {
		t.Fatalf("%s", result)
	}
	return result
}

// Try runs validate, plan, apply or destroy with -json, so that the result has diagnostics, whether or not it succeeds.
func (w *Workspace) Try(t T, command string, args ...string) Result {
	t.Helper()
	return w.Run(t, withAutoApprove(command, append([]string{"-json"}, args...))...)
}

// Apply runs apply, and fails t if that fails. Its last argument may be a Plan's File.
func (w *Workspace) Apply(t T, args ...string) Result {
	t.Helper()
	return w.Must(t, withAutoApprove("apply", append([]string{"-json"}, args...))...)
}

// Destroy runs destroy, and fails t if that fails.
func (w *Workspace) Destroy(t T, args ...string) Result {
	t.Helper()
	return w.Apply(t, append([]string{"-destroy"}, args...)...)
}

// Import runs import, and fails t if that fails.
func (w *Workspace) Import(t T, address, id string) Result {
	t.Helper()
	return w.Must(t, "import", address, id)
}

// Fails runs a command such as "apply" or "plan -destroy", which has to fail and print each of want; see Result.Expect.
func (w *Workspace) Fails(t T, command string, want ...string) Result {
	t.Helper()
	args := strings.Fields(command)
	result := w.Run(t, withAutoApprove(args[0], args[1:])...)
	if result.ExitCode != 1 {
		t.Fatalf("want a failure, but %s", result)
	}
	result.Expect(t, want...)
	return result
}

func withAutoApprove(command string, args []string) []string {
	if command == "apply" || command == "destroy" {
		return append([]string{command, "-auto-approve"}, args...)
	}
	return append([]string{command}, args...)
}
