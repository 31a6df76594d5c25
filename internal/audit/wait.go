package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const (
	// goalRereadInterval is how often a wait reads the registries, git and the updater's settings again.
	goalRereadInterval = 10 * time.Second
	// confirmationDelay is for how long a cause has to last before it ends a wait. It lets a status catch up with a write.
	confirmationDelay = 3 * time.Second
)

// A GoalError says that the images of an Application did not reach their goals.
type GoalError struct{ message string }

func (e *GoalError) Error() string { return e.message }

// A Watch follows the goals of one wait.
type Watch struct {
	inspection
	gates []*check.Gate
	// applying is set if the wait is part of an apply, which may yet create what is missing.
	applying bool
	progress func(status string)

	// readAfter is the time before which no fact may have been read.
	readAfter time.Time
	// terminalSince is when a cause that waiting cannot cure was first seen. It is zero while there is none.
	terminalSince time.Time
	looks         int
	// last is the latest audit, and status says which goals it fell short of.
	last   Audit
	status string
}

func newWatch(in inspection, goals []check.Goal) *Watch {
	in = in.ofOne()
	in.scope.Waiting, in.showsWorkloads = true, len(goals) > 0
	w := &Watch{inspection: in}
	if in.auditor.Collector.Phase() != client.Planning {
		// What this wait depends on may just have pushed the image.
		w.readAfter = time.Now()
	}
	for _, goal := range goals {
		w.gates = append(w.gates, &check.Gate{Goal: goal})
		w.awaitedTags = append(w.awaitedTags, goal.Version())
	}
	return w
}

// WatchInApply returns a Watch for a wait that is part of an apply. Beside the goals, it waits until the workloads run
// the tag that each image has now, and fails on a sync that has failed for good. ignored holds the resource's ignore_checks.
func (a *Auditor) WatchInApply(goals []check.Goal, ignored []string) *Watch {
	in := a.inspection(ignored)
	if a.Checks == ChecksOff {
		// Each goal names its tag, so the registry could only explain a failure.
		in.scope.Registries = NoImage
		in.silent = true
	}
	w := newWatch(in, goals)
	w.applying = true
	for _, gate := range w.gates {
		gate.AcceptsIdle = true
	}
	if len(goals) == 0 {
		// The spec and the workloads say which tags are meant to run.
		w.scope.Registries, w.scope.Git, w.scope.Render = NoImage, NoImage, false
	}
	return w
}

// A Wait is what the wait_for blocks of a data source ask for.
type Wait struct {
	Goals   []check.Goal
	Timeout time.Duration
	// TimeoutName is the argument or the flag that sets the Timeout.
	TimeoutName string
	Ignored     []string
	// Progress, if it is set, is told where the goals stand whenever that changes.
	Progress func(status string)
}

// AwaitGoals waits until an Application's images reach all goals at the same moment, and audits it as of that moment.
// It fails with a *GoalError after the timeout, or as soon as it sees that waiting cannot help.
func (a *Auditor) AwaitGoals(ctx context.Context, ref object.Ref, wait Wait) (Audit, []finding.Finding, error) {
	store, err := a.Collector.Store(kube.Applications)
	if err != nil {
		return Audit{}, nil, err
	}
	// Only the poll has a deadline, so that no audit is cut short and mistaken for an outage.
	pollCtx, cancel := context.WithTimeout(ctx, wait.Timeout)
	defer cancel()
	w := newWatch(a.inspection(wait.Ignored), wait.Goals)
	w.progress = wait.Progress
	live, err := store.Await(pollCtx, ref, func(live object.Object) (bool, error) { return w.Look(ctx, live) })
	switch {
	case err == nil && w.looks > 1:
		// The registry may have been read before the tag that is now live was pushed.
		// The stable tags have to stay those that were waited for, because a promotion pins them.
		fresh := w.asOfNow().audit(cache.Fresh(ctx), live)
		sameStableTag := func(a, b check.ImageStatus) bool { return a.StableTag == b.StableTag }
		if slices.EqualFunc(fresh.Images, w.last.Images, sameStableTag) {
			w.last = fresh
		}
	case ctx.Err() != nil:
		err = w.Failure("The wait was interrupted.")
	case errors.Is(err, context.DeadlineExceeded) && pollCtx.Err() != nil:
		err = w.Failure(fmt.Sprintf("%s of %s has passed.", wait.TimeoutName, wait.Timeout))
	}
	w.addBehind(&w.last)
	return w.last, Reporter{Auditor: a, Ignored: wait.Ignored}.Say(w.last.skipped), err
}

// Look reports whether all goals are reached. It fails if waiting cannot help.
func (w *Watch) Look(ctx context.Context, live object.Object) (bool, error) {
	tick := time.Now().Truncate(goalRereadInterval)
	if tick.After(w.readAfter) {
		w.readAfter = tick
	}
	audit := w.asOfNow().audit(cache.NotBefore(ctx, w.readAfter), live)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	w.last = audit
	w.looks++

	var unmet []string
	terminal := false
	for _, verdict := range w.verdicts(audit) {
		if !verdict.Reached {
			unmet = append(unmet, strings.Split(verdict.Status, "\n")...)
		}
		terminal = terminal || verdict.Terminal
	}
	slices.Sort(unmet)
	status := strings.Join(slices.Compact(unmet), "\n")
	if status != w.status {
		w.status = status
		slog.InfoContext(ctx, "Waiting for images", "application", live.Ref().String(), "status", status)
		if w.progress != nil {
			w.progress(status)
		}
	}
	// During an outage the facts are incomplete.
	if w.confirmsTerminal(terminal && w.auditor.Collector.Outage() == nil) {
		return false, w.Failure("Waiting cannot help.")
	}
	return len(unmet) == 0, nil
}

func (w *Watch) verdicts(audit Audit) []check.Verdict {
	causes := slices.DeleteFunc(slices.Clone(audit.Findings), func(f finding.Finding) bool { return f.MayResolveInApply && w.applying })
	var verdicts []check.Verdict
	for _, gate := range w.gates {
		verdicts = append(verdicts, gate.Evaluate(audit.Configs, causes))
	}
	if w.applying {
		app, _ := check.ApplicationOf(audit.Live) // The CRD gives it that shape.
		verdicts = append(verdicts, check.Deployed(app, audit.Configs, w.ignores))
	}
	return verdicts
}

// confirmsTerminal reports whether a cause has lasted for confirmationDelay, by facts that were read after it appeared.
func (w *Watch) confirmsTerminal(terminal bool) bool {
	switch {
	case !terminal:
		w.terminalSince = time.Time{}
		return false
	case w.terminalSince.IsZero():
		w.terminalSince = time.Now()
		w.readAfter = w.terminalSince
	}
	return time.Since(w.terminalSince) >= confirmationDelay
}

// Waiting reports whether the last look found a goal that was not reached.
func (w *Watch) Waiting() bool { return w.status != "" }

// Failure returns a *GoalError that gives the reason, where each goal stands, and the findings.
func (w *Watch) Failure(reason string) error {
	return &GoalError{strings.TrimSpace(reason+"\n\n"+w.status) + w.last.explanation()}
}
