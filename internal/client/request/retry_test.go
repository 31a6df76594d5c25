package request

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// The clock of these tests is simulated.

func TestManyCallersWaitNoLongerThanOne(t *testing.T) {
	timeout := Because(ErrUnavailable, context.DeadlineExceeded)
	for name, tc := range map[string]struct {
		answered, failFast bool
		err                error
		attemptTakes       time.Duration
		atLeast, atMost    time.Duration
	}{
		"a final error":                    {err: errors.New("forbidden")},
		"a wrong address":                  {err: ErrUnreachable, atLeast: 2 * time.Second, atMost: 5 * time.Second},
		"a restart":                        {answered: true, err: ErrUnreachable, atLeast: 30 * time.Second, atMost: 33 * time.Second},
		"a failing server":                 {err: ErrUnavailable, atLeast: 30 * time.Second, atMost: 33 * time.Second},
		"a failing server, for a check":    {failFast: true, err: ErrUnavailable, atLeast: 2 * time.Second, atMost: 5 * time.Second},
		"a slow failure to connect":        {err: ErrUnreachable, attemptTakes: 3 * time.Second, atMost: 3 * time.Second},
		"a silent server":                  {err: timeout, attemptTakes: time.Minute, atLeast: 2 * time.Minute, atMost: 2 * time.Minute},
		"a silent server, for a check":     {failFast: true, err: timeout, attemptTakes: 10 * time.Second, atMost: 20 * time.Second},
		"a Retry-After beyond the timeout": {err: RetryAfter(time.Hour, errors.New("rate limit"))},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				policy, ctx := &RetryPolicy{Timeout: 30 * time.Second}, t.Context()
				if tc.answered {
					mustSucceed(t, policy)
				}
				if tc.failFast {
					ctx = FailFast(ctx)
				}
				started := time.Now()
				for range 100 {
					err := policy.Do(ctx, func(context.Context) error {
						time.Sleep(tc.attemptTakes)
						return tc.err
					})
					if err == nil || IsTransient(err) != IsTransient(tc.err) {
						t.Fatalf("got %v, want an error like %v", err, tc.err)
					}
				}
				if waited := time.Since(started); waited < tc.atLeast || waited > tc.atMost {
					t.Errorf("waited %s, want %s to %s", waited, tc.atLeast, tc.atMost)
				}
				// What stops the checks must not stop a write. Any other outage expires.
				if !tc.failFast {
					time.Sleep(outageExpiry + time.Second)
				}
				mustSucceed(t, policy)
			})
		})
	}
}

func mustSucceed(t *testing.T, policy *RetryPolicy) {
	t.Helper()
	if err := policy.Do(t.Context(), func(context.Context) error { return nil }); err != nil {
		t.Fatal(err)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy, started := &RetryPolicy{Timeout: time.Minute}, time.Now()
		attempts := 0
		err := policy.Do(t.Context(), func(context.Context) error {
			attempts++
			if attempts == 1 {
				return RetryAfter(7*time.Second, errors.New("rate limit"))
			}
			return nil
		})
		if waited := time.Since(started); err != nil || waited != 7*time.Second {
			t.Errorf("got %v after %s, want success after 7s", err, waited)
		}
	})
}
