package cache

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A counter is a server that takes a second to say how many requests it has had.
type counter struct {
	responses Responses[string, int64]
	requests  atomic.Int64
}

func (c *counter) get(ctx context.Context) (int64, error) {
	return c.responses.Get(ctx, "key", "the count", func() (int64, error) {
		count := c.requests.Add(1)
		time.Sleep(time.Second)
		return count, ctx.Err()
	})
}

func TestFreshReadersShareOneNewRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server counter
		var group sync.WaitGroup
		expect := func(ctx context.Context, want int64) {
			group.Go(func() {
				got, err := server.get(ctx)
				if got != want || err != nil {
					t.Errorf("got response %d, %v, want %d", got, err, want)
				}
			})
		}
		expect(t.Context(), 1)
		expect(t.Context(), 1)
		for range 5 {
			time.Sleep(time.Millisecond)
			expect(Fresh(t.Context()), 2)
		}
		group.Wait()
		expect(t.Context(), 2)
		group.Wait()
	})
}

func TestAFailureIsRememberedUntilAFreshRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var responses Responses[string, string]
		missing := errors.New("missing")
		succeed := func() (string, error) { return "found", nil }
		_, _ = responses.Get(t.Context(), "key", "", func() (string, error) { return "", missing })
		time.Sleep(time.Millisecond)

		_, err := responses.Get(t.Context(), "key", "", succeed)
		if !errors.Is(err, missing) {
			t.Errorf("a cached read got %v", err)
		}
		got, err := responses.Get(Fresh(t.Context()), "key", "", succeed)
		if got != "found" {
			t.Errorf("a fresh read got %q, %v", got, err)
		}
	})
}

func TestOneCallersTimeoutDoesNotFailAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server counter
		short, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		go func() { _, _ = server.get(short) }()
		synctest.Wait()

		got, err := server.get(t.Context())
		if got != 2 || err != nil {
			t.Errorf("got response %d, %v, want a request of its own", got, err)
		}
	})
}
