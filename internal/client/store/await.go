package store

import (
	"context"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Await polls an object until done is satisfied or fails, or ctx ends. It returns the last object seen, also with
// an error. Waits that run at the same time share one list per poll, and each reads its object only if that changed.
func (s *Store) Await(ctx context.Context, ref object.Ref, done func(live object.Object) (bool, error)) (object.Object, error) {
	s.waiters.Add(1)
	defer s.waiters.Add(-1)

	var last object.Object
	err := request.Poll(ctx, func(tick time.Time) (bool, error) {
		if tick.IsZero() || s.waiters.Load() == 1 || s.mayHaveChanged(ctx, last, tick) {
			live, err := s.Get(ctx, ref)
			if err != nil {
				return false, err
			}
			last = live
		}
		return done(last)
	})
	return last, err
}

// AwaitList is Await for all objects that match a query, trimmed if the Store trims. done must not change them.
func (s *Store) AwaitList(ctx context.Context, query Query, done func([]object.Object) (bool, error)) ([]object.Object, error) {
	var last []object.Object
	err := request.Poll(ctx, func(tick time.Time) (bool, error) {
		if tick.IsZero() {
			tick = time.Now()
		}
		objects, err := s.listSince(ctx, query, tick)
		if err != nil {
			return false, err
		}
		last = objects
		return done(last)
	})
	return last, err
}

// listSince returns a list that was requested no earlier than tick, by this wait or by another.
func (s *Store) listSince(ctx context.Context, query Query, tick time.Time) ([]object.Object, error) {
	return s.polls.Get(cache.NotBefore(ctx, tick), query, "a poll of "+query.Namespace, func() ([]object.Object, error) {
		return s.List(ctx, query)
	})
}

// mayHaveChanged is false only if the shared list shows the object at the version that was last seen.
func (s *Store) mayHaveChanged(ctx context.Context, last object.Object, tick time.Time) bool {
	ref := last.Ref()
	listed, err := s.listSince(ctx, Query{Namespace: ref.Namespace}, tick)
	if err != nil {
		// An account that may not list can still wait.
		return true
	}
	return !slices.ContainsFunc(listed, func(o object.Object) bool {
		return o.Ref().Name == ref.Name && resourceVersion(o) == resourceVersion(last)
	})
}

func resourceVersion(o object.Object) string { return o.Child("metadata").GetString("resourceVersion") }
