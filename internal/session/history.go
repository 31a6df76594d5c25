package session

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// historyLifetime is how long a command's records are kept. It outlasts a plan that waits for approval.
const historyLifetime = 24 * time.Hour

// A history records the warnings that have been given, so that each is given once.
//
// One apply command starts the provider twice, to plan and then to apply, and Terraform passes nothing from the first
// process to the second. So each warning also leaves an empty file in the user's cache directory, named by a hash of
// the command and the warning. If the file cannot be written, the apply only repeats the warning.
type history struct {
	// command identifies the CLI's command. If it is empty, nothing is shared with other processes.
	command string

	mu       sync.Mutex
	reported map[string]bool
	prepare  sync.Once
}

// markReported records a warning, and reports whether it is the command's first with that key.
func (h *history) markReported(key string) bool {
	if !h.markInRun(key) {
		return false
	}
	path := h.file(key)
	if path == "" {
		return true
	}
	h.prepare.Do(func() { prepareHistoryDir(filepath.Dir(path)) })
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		file.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}

// markInRun is markReported for this process alone.
func (h *history) markInRun(key string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.reported == nil {
		h.reported = map[string]bool{}
	}
	first := !h.reported[key]
	h.reported[key] = true
	return first
}

// wasReported reports whether this process has come upon a warning before.
func (h *history) wasReported(key string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.reported[key]
}

// file returns the path that records a warning, or "" if nothing is shared.
func (h *history) file(key string) string {
	dir, err := os.UserCacheDir()
	if err != nil || h.command == "" {
		return ""
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(h.command+"\n"+key)))
	return filepath.Join(dir, "argoimage", "warnings", name)
}

// prepareHistoryDir creates the directory and removes the records of old commands. A failure of either does no harm.
func prepareHistoryDir(dir string) {
	_ = os.MkdirAll(dir, 0o700)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > historyLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// FirstInRun reports whether this is the run's first call with a key. It is for a warning that many resources would give.
func (s *Session) FirstInRun(key string) bool { return s.history.markInRun(key) }
