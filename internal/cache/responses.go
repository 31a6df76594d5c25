package cache

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

type notBeforeKey struct{}

// Fresh returns a context in which Responses serves only requests that began after this call.
// Everything that shares the context still shares one request for each key.
func Fresh(ctx context.Context) context.Context { return NotBefore(ctx, time.Now()) }

// NotBefore returns a context in which Responses repeats any request that began before the given time.
func NotBefore(ctx context.Context, oldest time.Time) context.Context {
	return context.WithValue(ctx, notBeforeKey{}, oldest)
}

// Responses remembers what a server answered for each key, failures too, until a caller asks for something fresher.
// The zero Responses is ready to use, and safe for concurrent use.
type Responses[K comparable, V any] struct {
	// KeepSuccess is for answers that do not go stale, such as content under its digest. Only failures are asked again.
	KeepSuccess bool

	mu     sync.Mutex
	latest map[K]*response[V]
}

type response[V any] struct {
	requested time.Time
	// done is closed when the fields below are set.
	done  chan struct{}
	value V
	err   error
	// interrupted means that the caller's context ended, so the failure says nothing about the server.
	interrupted bool
}

// Get returns the remembered response for key, or calls request. A key has one request in flight at a time.
// The description names the response in the debug log, so it must hold no secret.
func (r *Responses[K, V]) Get(ctx context.Context, key K, description string, request func() (V, error)) (V, error) {
	oldest, _ := ctx.Value(notBeforeKey{}).(time.Time)
	var outdated *response[V]
	for {
		current, isNew := r.join(key, outdated)
		if isNew {
			defer close(current.done)
			current.value, current.err = request()
			current.interrupted = current.err != nil && ctx.Err() != nil
			return current.value, current.err
		}
		select {
		case <-current.done:
		case <-ctx.Done():
			var none V
			return none, ctx.Err()
		}
		stale := current.interrupted || current.requested.Before(oldest)
		neverStale := r.KeepSuccess && current.err == nil
		if !stale || neverStale {
			slog.DebugContext(ctx, "Using a cached response", "for", description)
			return current.value, current.err
		}
		outdated = current
	}
}

// Clear forgets every response.
func (r *Responses[K, V]) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = nil
}

// join returns the latest response for key. If that is missing or outdated, it returns a new one for the caller to fill.
func (r *Responses[K, V]) join(key K, outdated *response[V]) (current *response[V], isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if latest := r.latest[key]; latest != nil && latest != outdated {
		return latest, false
	}
	if r.latest == nil {
		r.latest = map[K]*response[V]{}
	}
	r.latest[key] = &response[V]{requested: time.Now(), done: make(chan struct{})}
	return r.latest[key], true
}
