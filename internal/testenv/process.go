package testenv

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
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

// tempRoot holds every temporary file. A shell removes it once this program has ended.
var tempRoot = Shared(func(t T) string {
	dir, err := os.MkdirTemp("", "argoimage")
	Must(t, err)
	remover := exec.Command("sh", "-c", `read -r _; sleep 1; rm -rf "$0"`, dir)
	remover.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := remover.StdinPipe()
	Must(t, err)
	Must(t, remover.Start())
	t.Cleanup(func() { _ = stdin.Close() })
	return dir
})

// TempDir returns a new directory, with a path short enough for Unix sockets.
func TempDir(t T) string {
	t.Helper()
	dir, err := os.MkdirTemp(tempRoot(t), "")
	Must(t, err)
	return dir
}

// WriteFile writes content to dir/name, making its directories, and returns the path.
func WriteFile(t T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Ports lie below the ephemeral range, so that no outgoing connection takes one before its server does.
const lowestPort, portCount = 10000, 16000

var (
	portOffset = rand.IntN(portCount)
	portsTaken atomic.Int64
)

func freePort(t T) string {
	t.Helper()
	for range portCount {
		port := strconv.Itoa(lowestPort + (portOffset+int(portsTaken.Add(1)))%portCount)
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			Must(t, listener.Close())
			return port
		}
	}
	t.Fatalf("no loopback port is free")
	return ""
}

// FreeAddress returns a loopback host:port that nothing listens on, and that is not handed out again.
func FreeAddress(t T) string {
	t.Helper()
	return loopback(freePort(t))
}

func loopback(port string) string { return net.JoinHostPort("127.0.0.1", port) }

func listening(address string) func() bool {
	return func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
}

var namesTaken atomic.Int64

func uniqueName(prefix string) string { return fmt.Sprintf("%s-%d", prefix, namesTaken.Add(1)) }
