package cache

import "sync"

// A Map is a typed sync.Map. It passes values from one call of the provider to a later call of the same run,
// such as from a refresh to its plan. The zero Map is ready to use.
type Map[K comparable, V any] struct{ values sync.Map }

// Put replaces any value that the key has.
func (m *Map[K, V]) Put(key K, value V) { m.values.Store(key, value) }

// PutIfAbsent returns the key's first value, and reports whether that is the given one.
func (m *Map[K, V]) PutIfAbsent(key K, value V) (first V, added bool) {
	stored, found := m.values.LoadOrStore(key, value)
	first, _ = stored.(V)
	return first, !found
}

// Get returns the key's value, and reports whether there is one.
func (m *Map[K, V]) Get(key K) (V, bool) {
	stored, found := m.values.Load(key)
	value, _ := stored.(V)
	return value, found
}

// Values returns every value, in no order.
func (m *Map[K, V]) Values() []V {
	var values []V
	for _, stored := range m.values.Range {
		value, _ := stored.(V)
		values = append(values, value)
	}
	return values
}

// Take is Get, and also removes the value.
func (m *Map[K, V]) Take(key K) (V, bool) {
	stored, found := m.values.LoadAndDelete(key)
	value, _ := stored.(V)
	return value, found
}
