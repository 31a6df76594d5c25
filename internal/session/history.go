package session

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// One apply command starts the provider twice, to plan and then to apply, and the CLI passes nothing from the first
// process to the second. So the first leaves markers: empty files in the user's cache directory, each named by
// a hash of the command and of what has happened.

// markerLifetime is how long a command's markers are kept. It outlasts a plan that waits for approval.
const markerLifetime = 24 * time.Hour

// FirstInRun reports whether this is the run's first call with a key. It is for a warning that many resources would give.
func (s *Session) FirstInRun(key string) bool {
	_, first := s.reported.PutIfAbsent(key, true)
	return first
}

// firstInCommand is FirstInRun for the plan and the apply of one command together.
// If no marker can be written, the apply only repeats the warning.
func (s *Session) firstInCommand(key string) bool {
	return s.FirstInRun(key) && !errors.Is(createMarker(s.CommandID, key), fs.ErrExist)
}

// detectPlan reports whether a run is certainly a plan, which the plugin protocol does not say.
// It is if its command starts with a plan, and has not started the provider before.
func detectPlan(settings Settings) bool {
	return createMarker(settings.PlanningCommandID, "the plan has started") == nil
}

// createMarker fails with fs.ErrExist if the command has that marker already.
func createMarker(commandID, key string) error {
	if commandID == "" {
		return errors.New("the command is not known")
	}
	dir, err := markerDir()
	if err != nil {
		return err
	}
	_ = os.MkdirAll(dir, 0o700) // If this fails, so does creating the file.
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(commandID+"\n"+key)))
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// removeOldMarkers removes the markers of old commands. A failure does no harm.
func removeOldMarkers() {
	dir, err := markerDir()
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > markerLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func markerDir() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "argoimage", "warnings"), err
}
