package cache

import "sync"

// A Handoff passes values from one call of the provider to a later call of the same run, such as from
// a refresh to its plan. Each value is taken at most once. The zero Handoff is ready to use.
type Handoff[K comparable, V any] struct{ values sync.Map }

// Put leaves a value for a later call. It replaces any value that the key has.
func (h *Handoff[K, V]) Put(key K, value V) { h.values.Store(key, value) }

// Take removes and returns the key's value, and reports whether there was one.
func (h *Handoff[K, V]) Take(key K) (V, bool) {
	stored, found := h.values.LoadAndDelete(key)
	value, _ := stored.(V)
	return value, found
}
