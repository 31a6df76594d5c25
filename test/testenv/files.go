package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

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

// ReadFile returns a file's content.
func ReadFile(t T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return string(data)
}

// WriteFile writes content to dir/name, making its directories, and returns the path.
func WriteFile(t T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// WriteProgram is WriteFile for a file that is to be run.
func WriteProgram(t T, dir, name, text string) string {
	t.Helper()
	// While the file is open, a process that another test forks would hold it too, and running it would fail as busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	path := WriteFile(t, dir, name, text)
	Must(t, os.Chmod(path, 0o700))
	return path
}
