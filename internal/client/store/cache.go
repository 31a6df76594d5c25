package store

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// listAfter is how many objects of a namespace are read one by one before a single list serves the rest.
const listAfter = 8

// A readCache holds what a Store has read since its last write.
type readCache struct {
	// written is set once the Store has written. An apply reads few objects between
	// its writes, so listing again after each would cost more than it saves.
	written bool
	objects cache.Responses[object.Ref, object.Object]
	lists   cache.Responses[Query, []object.Object]
	// snapshots and reads are by namespace.
	snapshots cache.Responses[string, snapshot]
	reads     cache.Memo[string, *atomic.Int64]
}

// A snapshot holds the trimmed JSON of every object of a namespace, by name.
type snapshot map[string][]byte

// Invalidate empties the cache, as a write does.
func (s *Store) Invalidate() { s.cache.Store(&readCache{written: true}) }

// Read is Get for a refresh. Once several objects of a namespace have been asked for, one list serves the others,
// trimmed. An object that the list lacks is still asked for, so that a stale list never empties the state.
func (s *Store) Read(ctx context.Context, ref object.Ref) (object.Object, error) {
	cached := s.cache.Load()
	reads, _ := cached.reads.Do(ref.Namespace, func() (*atomic.Int64, error) { return new(atomic.Int64), nil })
	if s.trim == nil || cached.written || reads.Add(1) <= listAfter {
		return s.Get(ctx, ref)
	}
	objects, err := s.snapshot(ctx, cached, ref.Namespace)
	data, found := objects[ref.Name]
	if err != nil || !found {
		return s.Get(ctx, ref)
	}
	return object.Parse(data)
}

func (s *Store) snapshot(ctx context.Context, cached *readCache, namespace string) (snapshot, error) {
	return cached.snapshots.Get(ctx, namespace, s.describe(object.Ref{Namespace: namespace, Name: "*"}), func() (snapshot, error) {
		objects := snapshot{}
		err := s.list(ctx, Query{Namespace: namespace}, func() { clear(objects) }, func(item []byte) error {
			var named struct{ Metadata struct{ Name string } }
			err := json.Unmarshal(item, &named)
			objects[named.Metadata.Name] = item
			return err
		})
		return objects, err
	})
}

// GetCached is Get with one request between writes, unless ctx asks for a fresher answer; see cache.NotBefore.
// It caches a failure too. Callers share the result and must not change it.
func (s *Store) GetCached(ctx context.Context, ref object.Ref) (object.Object, error) {
	return s.cache.Load().objects.Get(ctx, ref, s.describe(ref), func() (object.Object, error) { return s.Get(ctx, ref) })
}

// ListCached is to List what GetCached is to Get.
func (s *Store) ListCached(ctx context.Context, query Query) ([]object.Object, error) {
	cached := s.cache.Load()
	description := s.describe(object.Ref{Namespace: query.Namespace, Name: "*"})
	return cached.lists.Get(ctx, query, description, func() ([]object.Object, error) {
		if s.trim == nil || query.Namespace == "" || query.Selector != "" {
			return s.List(ctx, query)
		}
		// The list that serves a refresh serves this too.
		all, err := s.snapshot(ctx, cached, query.Namespace)
		if err != nil {
			return nil, err
		}
		return all.parse()
	})
}

// parse returns the objects in the order of their names.
func (s snapshot) parse() ([]object.Object, error) {
	var objects []object.Object
	for _, name := range slices.Sorted(maps.Keys(s)) {
		o, err := object.Parse(s[name])
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
}

// describe names a cached answer in the debug log.
func (s *Store) describe(ref object.Ref) string { return s.kind + " " + ref.String() }
