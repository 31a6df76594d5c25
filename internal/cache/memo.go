// Package cache lets the resources of one run share the result of a request or a computation.
package cache

import "sync"

// A Memo computes each key's result once. Only callers of the same key wait for each other.
// The zero Memo is ready to use.
type Memo[K comparable, V any] struct{ results Map[K, func() (V, error)] }

// Do returns the result for key. It calls compute only on the first call with that key.
func (m *Memo[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	once, _ := m.results.PutIfAbsent(key, sync.OnceValues(compute))
	return once()
}
