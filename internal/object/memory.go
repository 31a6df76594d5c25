package object

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// listAfter is how many objects of a namespace are read singly before one list serves the rest.
const listAfter = 8

// memory is what a Store remembers until its next write.
type memory struct {
	// written is set once the Store has written. An apply reads few objects between
	// its writes, so listing again after each would cost more than it saves.
	written   bool
	objects   Memo[Ref, Object]
	lists     Memo[Query, []Object]
	snapshots Memo[string, map[string][]byte]
	reads     sync.Map // namespace → *atomic.Int64
}

// Forget drops what the Store remembers, as a write does.
func (s *Store) Forget() { s.memory.Store(&memory{written: true}) }

// Written reports whether the Store has written, or has been told to Forget.
func (s *Store) Written() bool { return s.memory.Load().written }

// Read is Get for a refresh: once several objects of a namespace have been asked for, one
// list serves the others, trimmed. Only a hit is served that way; a miss is confirmed by Get.
func (s *Store) Read(ctx context.Context, ref Ref) (Object, error) {
	m := s.memory.Load()
	reads, _ := m.reads.LoadOrStore(ref.Namespace, new(atomic.Int64))
	if s.trim == nil || m.written || reads.(*atomic.Int64).Add(1) <= listAfter {
		return s.Get(ctx, ref)
	}
	snapshot, err := m.snapshots.Do(ref.Namespace, func() (map[string][]byte, error) { return s.snapshot(ctx, ref.Namespace) })
	if data, hit := snapshot[ref.Name]; hit && err == nil {
		return Parse(data)
	}
	return s.Get(ctx, ref)
}

func (s *Store) snapshot(ctx context.Context, namespace string) (map[string][]byte, error) {
	items := map[string][]byte{}
	err := s.list(ctx, Query{Namespace: namespace}, func() { clear(items) }, func(item []byte) error {
		var named struct{ Metadata struct{ Name string } }
		err := json.Unmarshal(item, &named)
		items[named.Metadata.Name] = item
		return err
	})
	return items, err
}

// Recall is Get, asked at most once between writes; a failure is remembered too.
// Callers share the result and must not change it.
func (s *Store) Recall(ctx context.Context, ref Ref) (Object, error) {
	return s.memory.Load().objects.Do(ref, func() (Object, error) { return s.Get(ctx, ref) })
}

// RecallList is List, asked at most once between writes; a failure is remembered too.
// Callers share the result and must not change it.
func (s *Store) RecallList(ctx context.Context, query Query) ([]Object, error) {
	m := s.memory.Load()
	return m.lists.Do(query, func() ([]Object, error) {
		if s.trim == nil || query.Namespace == "" || query.Selector != "" {
			return s.List(ctx, query)
		}
		// The list that serves a refresh serves this too.
		snapshot, err := m.snapshots.Do(query.Namespace, func() (map[string][]byte, error) { return s.snapshot(ctx, query.Namespace) })
		var objects []Object
		for _, name := range slices.Sorted(maps.Keys(snapshot)) {
			o, parseErr := Parse(snapshot[name])
			objects, err = append(objects, o), cmp.Or(err, parseErr)
		}
		return objects, err
	})
}

// A Memo computes each key's result once. Only callers of the same key wait for each other.
// The zero Memo is ready to use.
type Memo[K comparable, V any] struct{ results sync.Map }

// Do returns the result for key, from compute if this is the first call with it.
func (m *Memo[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	once, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}
