package testenv

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// A process is a server that lives only while this program holds its standard input open.
// The kernel closes that however the program ends, so not even a panic or a kill leaves it running.
type process struct {
	name, dir    string
	env, command []string
	// user is who it runs as, or nil for whoever runs this program.
	user   *syscall.Credential
	stdin  io.Closer
	exited chan struct{}
}

// supervisorScript runs its arguments, and kills its own process group when they or its standard input end.
const supervisorScript = `("$@" </dev/null; kill -s KILL 0) & read -r _; kill -s KILL 0`

// serve starts a process for as long as t lasts.
func serve(t T, name string, env []string, command ...string) *process {
	t.Helper()
	p := &process{name: name, dir: TempDir(t), env: env, command: command}
	p.start(t)
	t.Cleanup(p.stop)
	return p
}

func (p *process) log() string { return filepath.Join(p.dir, "log") }

func (p *process) start(t T) {
	t.Helper()
	log, err := os.Create(p.log())
	Must(t, err)

	cmd := exec.Command("sh", append([]string{"-c", supervisorScript, p.name}, p.command...)...)
	cmd.Dir, cmd.Env = p.dir, append(cleanEnv(p.dir), p.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: p.user}
	// With a writer that is not a file, Wait returns only when the whole group has ended and freed its ports.
	cmd.Stdout = struct{ io.Writer }{log}
	cmd.Stderr = cmd.Stdout
	stdin, err := cmd.StdinPipe()
	Must(t, err)
	Must(t, cmd.Start())
	exited := make(chan struct{})
	p.stdin, p.exited = stdin, exited
	go func() {
		_ = cmd.Wait()
		_ = log.Close()
		close(exited)
	}()
}

func (p *process) stop() {
	_ = p.stdin.Close()
	<-p.exited
}

// await waits until the process is ready, and shows the end of its log if it exits instead.
func (p *process) await(t T, ready func() bool) {
	t.Helper()
	Eventually(t, p.name+" to start", func() bool {
		select {
		case <-p.exited:
			log := ReadFile(t, p.log())
			t.Fatalf("%s exited:\n%s", p.name, log[max(0, len(log)-4000):])
		default:
		}
		return ready()
	})
}

// cleanEnv keeps the caller's kubeconfig, credentials and settings away from the programs we run.
func cleanEnv(home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home,
		"CHECKPOINT_DISABLE=1", "GIT_CONFIG_NOSYSTEM=1",
	}
}

// Output runs a command to its end and returns what it printed.
func Output(t T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(cmd.Args, " "), err, out)
	}
	return string(out)
}
