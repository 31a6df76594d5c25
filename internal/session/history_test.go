package session

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// useEmptyCacheDir gives a test markers of its own.
func useEmptyCacheDir(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
}

// ageMarkers backdates every marker, and returns how many there are.
func ageMarkers(t *testing.T, age time.Duration) int {
	t.Helper()
	dir, _ := markerDir()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	written := time.Now().Add(-age)
	for _, entry := range entries {
		if err := os.Chtimes(filepath.Join(dir, entry.Name()), written, written); err != nil {
			t.Fatal(err)
		}
	}
	return len(entries)
}

func TestAnApplyDoesNotRepeatThePlanOfItsCommand(t *testing.T) {
	useEmptyCacheDir(t)
	run := func(command string) reporter {
		return reporter{session: offline(Settings{CommandID: command}), name: "api"}
	}
	const warning = "warning no-eligible-tag: api, image app"

	expectDiagnostics(t, run("first").atPlan(true, findingOf(inWiring)), warning)
	expectDiagnostics(t, run("first").afterWrite(t.Context(), findingOf(inWiring, inCluster)), "warning no-auto-sync: api")
	expectDiagnostics(t, run("second").atPlan(true, findingOf(inWiring)), warning)
}

func TestOldMarkersAreRemoved(t *testing.T) {
	useEmptyCacheDir(t)
	settings := Settings{CommandID: "command"}
	offline(settings).firstInCommand("a warning")
	ageMarkers(t, time.Hour)
	offline(settings)
	if ageMarkers(t, 2*markerLifetime) != 1 {
		t.Error("a recent marker was removed")
	}
	offline(settings)
	if ageMarkers(t, 0) != 0 {
		t.Error("an old marker was left")
	}
}

func TestOnlyTheFirstStartOfACommandIsAPlan(t *testing.T) {
	useEmptyCacheDir(t)
	settings := Settings{CommandID: "command", PlanningCommandID: "command"}
	if !offline(settings).isPlan {
		t.Error("the first start is not a plan")
	}
	ageMarkers(t, 2*markerLifetime)
	if offline(settings).isPlan {
		t.Error("an apply that was approved after two days is a plan")
	}
	t.Setenv("HOME", os.DevNull)
	if offline(settings).isPlan {
		t.Error("a start that can leave no marker is a plan")
	}
}
