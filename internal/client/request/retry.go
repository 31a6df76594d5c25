// Package request is the one policy for retries and outages, whether the server is Kubernetes, Argo CD,
// a registry or a git host.
//
// A transient failure is retried with exponential backoff. All callers of a server share one timeout,
// so a thousand resources wait no longer for an outage than one does.
package request

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"
)

const (
	// shortTimeout applies under FailFast, and to a server that has never answered, whose address is probably wrong.
	shortTimeout = 2 * time.Second

	firstDelay = 50 * time.Millisecond
	maxDelay   = 3 * time.Second
)

// A RetryPolicy retries the requests to one server. It is safe for concurrent use, and must not be copied.
type RetryPolicy struct {
	// Timeout is for how long the server may keep failing before callers give up. Zero means no retries.
	Timeout time.Duration

	outage outage
}

type failFastKey struct{}

// FailFast marks requests that only inform a check. They give up on a failing server after two seconds.
func FailFast(ctx context.Context) context.Context {
	return context.WithValue(ctx, failFastKey{}, true)
}

// Do calls attempt until its result is not transient or the time is up, and returns the last result.
// It makes no attempt while the server is known to let requests time out.
// Transient errors are logged, so they must hold no secret.
func (p *RetryPolicy) Do(ctx context.Context, attempt func(context.Context) error) error {
	failFast := ctx.Value(failFastKey{}) != nil
	if err := p.outage.check(failFast); err != nil {
		slog.DebugContext(ctx, "Skipping a request to a server that is down", "error", err.Error())
		return err
	}
	started := time.Now()
	for delay := firstDelay; ; delay = min(2*delay, maxDelay) {
		attemptStarted := time.Now()
		err := attempt(ctx)
		// A check has its deadline from the provider, so running into it is a failure of the server.
		checkTimedOut := failFast && err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
		if ctx.Err() != nil && !checkTimedOut {
			return err
		}
		if !IsTransient(err) && !checkTimedOut {
			p.outage.end()
			return err
		}
		if checkTimedOut {
			p.outage.recordHungCheck(err)
		}
		failingFor := max(time.Since(started), p.outage.recordFailure(err))
		remaining := p.timeout(failFast) - failingFor
		throttled, _ := errors.AsType[throttledError](err)
		if checkTimedOut || remaining <= throttled.wait {
			p.outage.recordGivingUp(err, time.Since(attemptStarted), failFast)
			return err
		}
		wait := max(Jitter(delay), throttled.wait)
		slog.DebugContext(ctx, "Retrying after a transient failure", "error", err.Error(), "wait", wait.String())
		if Sleep(ctx, wait) != nil {
			return err
		}
	}
}

// Outage returns the error on which a check has just given up, or nil.
// Checks that make many requests ask this first, so that they do not each wait for the same failure.
func (p *RetryPolicy) Outage() error { return p.outage.current() }

func (p *RetryPolicy) timeout(failFast bool) time.Duration {
	if failFast || !p.outage.hasAnswered() {
		return min(p.Timeout, shortTimeout)
	}
	return p.Timeout
}

// Jitter returns a random duration between half of d and d, so that callers do not all retry at the same moment.
func Jitter(d time.Duration) time.Duration { return d/2 + rand.N(d/2) }

// Sleep waits for d, or fails when ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
