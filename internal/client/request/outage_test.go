package request

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestACheckThatTimedOutIsRememberedWhileOtherRequestsWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := &RetryPolicy{Timeout: time.Minute}
		ctx, cancel := context.WithTimeout(FailFast(t.Context()), 15*time.Second)
		defer cancel()
		_ = policy.Do(ctx, func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		if err := policy.Do(t.Context(), func(context.Context) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if policy.Outage() == nil {
			t.Error("the next check would wait for the same timeout")
		}
		time.Sleep(outageExpiry + time.Second)
		if err := policy.Outage(); err != nil {
			t.Errorf("the outage has not expired: %v", err)
		}
	})
}
