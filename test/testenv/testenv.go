// Package testenv runs the real stack on loopback for the tests, the demo and the benchmark:
// Kubernetes' API server, Argo CD, a registry, git, and OpenTofu or Terraform with the provider.
// Whatever it starts ends with the process that started it, however that ends.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// T is the part of *testing.T that this package needs. Programs get one from Main.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
	Cleanup(func())
}

// Main is the main function of a program: it calls f, cleans up, and exits with 1 if f failed.
func Main(f func(T)) {
	err := runInScope(f)
	StopShared()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Spawn runs f, and then its clean-ups, in a goroutine. The function that it returns waits for that, and fails if f did.
func Spawn(f func(T)) (wait func(T)) {
	done := make(chan error, 1)
	go func() { done <- runInScope(f) }()
	return func(t T) {
		t.Helper()
		Must(t, <-done)
	}
}

func runInScope(f func(T)) error {
	var s scope
	defer s.close()
	return s.try(f)
}

// Shared returns a function that calls start on first use and hands every caller the same
// result, or the same failure. Whatever start has started runs until StopShared.
func Shared[V any](start func(T) V) func(T) V {
	once := sync.OnceValues(func() (v V, err error) {
		err = shared.try(func(t T) { v = start(t) })
		return v, err
	})
	return func(t T) V {
		t.Helper()
		v, err := once()
		aborted, _ := errors.AsType[abort](err)
		if aborted.skip {
			t.Skipf("%v", err)
		}
		Must(t, err)
		return v
	}
}

// StopShared stops everything that Shared started.
func StopShared() { shared.close() }

var shared scope

type scope struct {
	mu       sync.Mutex
	cleanups []func()
}

// An abort unwinds a scope as FailNow or SkipNow does a test.
type abort struct {
	message string
	skip    bool
}

func (s abort) Error() string { return s.message }

func (*scope) Helper() {}

func (*scope) Fatalf(format string, args ...any) { panic(abort{fmt.Sprintf(format, args...), false}) }

func (*scope) Skipf(format string, args ...any) { panic(abort{fmt.Sprintf(format, args...), true}) }

func (s *scope) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *scope) try(f func(T)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r
		default:
			panic(r)
		}
	}()
	f(s)
	return nil
}

func (s *scope) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range slices.Backward(s.cleanups) {
		f()
	}
	s.cleanups = nil
}

// Must fails t if err is not nil.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// timeout bounds every wait. It only has to end a hang, so it allows for a very busy machine.
const timeout = 5 * time.Minute

// Eventually polls until done reports true, and fails t, naming what it waited for, if it never does.
func Eventually(t T, what string, done func() bool) {
	t.Helper()
	pause, deadline := 10*time.Millisecond, time.Now().Add(timeout)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %v waiting for %s", timeout, what)
		}
		time.Sleep(pause)
		pause = min(2*pause, 250*time.Millisecond)
	}
}

var namesTaken atomic.Int64

func uniqueName(prefix string) string { return fmt.Sprintf("%s-%d", prefix, namesTaken.Add(1)) }
