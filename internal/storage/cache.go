package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// listAfter is how many objects of a namespace are read singly before one list serves the rest.
const listAfter = 8

// memory is what a Store remembers until its next write.
type memory struct {
	// written is set once the Store has written. An apply reads few objects between
	// its writes, so listing again after each would cost more than it saves.
	written   bool
	objects   cache.Responses[object.Ref, object.Object]
	lists     cache.Responses[Query, []object.Object]
	snapshots cache.Responses[string, map[string][]byte]
	reads     sync.Map // namespace → *atomic.Int64
}

// Invalidate drops what the Store remembers, as a write does.
func (s *Store) Invalidate() { s.memory.Store(&memory{written: true}) }

// Written reports whether the Store has written, or has been told to Invalidate.
func (s *Store) Written() bool { return s.memory.Load().written }

// Read is Get for a refresh: once several objects of a namespace have been asked for, one
// list serves the others, trimmed. Only a hit is served that way; a miss is confirmed by Get.
func (s *Store) Read(ctx context.Context, ref object.Ref) (object.Object, error) {
	m := s.memory.Load()
	reads, _ := m.reads.LoadOrStore(ref.Namespace, new(atomic.Int64))
	if s.trim == nil || m.written || reads.(*atomic.Int64).Add(1) <= listAfter {
		return s.Get(ctx, ref)
	}
	snapshot, err := s.cachedSnapshot(ctx, m, ref.Namespace)
	if data, hit := snapshot[ref.Name]; hit && err == nil {
		return object.Parse(data)
	}
	return s.Get(ctx, ref)
}

func (s *Store) cachedSnapshot(ctx context.Context, m *memory, namespace string) (map[string][]byte, error) {
	return m.snapshots.Get(ctx, namespace, "the objects of "+namespace, func() (map[string][]byte, error) {
		return s.snapshot(ctx, namespace)
	})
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

// GetCached is Get, asked once between writes unless ctx asks for a fresher answer; see cache.NotBefore.
// A failure is remembered too. Callers share the result and must not change it.
func (s *Store) GetCached(ctx context.Context, ref object.Ref) (object.Object, error) {
	return s.memory.Load().objects.Get(ctx, ref, ref.String(), func() (object.Object, error) { return s.Get(ctx, ref) })
}

// ListCached is List, asked once between writes unless ctx asks for a fresher answer; see cache.NotBefore.
// A failure is remembered too. Callers share the result and must not change it.
func (s *Store) ListCached(ctx context.Context, query Query) ([]object.Object, error) {
	m := s.memory.Load()
	return m.lists.Get(ctx, query, "a list in "+query.Namespace, func() ([]object.Object, error) {
		if s.trim == nil || query.Namespace == "" || query.Selector != "" {
			return s.List(ctx, query)
		}
		// The list that serves a refresh serves this too.
		snapshot, err := s.cachedSnapshot(ctx, m, query.Namespace)
		var objects []object.Object
		for _, name := range slices.Sorted(maps.Keys(snapshot)) {
			o, parseErr := object.Parse(snapshot[name])
			objects, err = append(objects, o), cmp.Or(err, parseErr)
		}
		return objects, err
	})
}
