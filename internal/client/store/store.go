// Package store reads and writes one kind of object through any API, with the retries and the
// cache that the connections to Kubernetes and to Argo CD share.
package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A Store reads and writes one kind of object, and retries transient failures. It is safe for concurrent use.
// The error of a write holds no secret of the object, though the server or a webhook may have quoted it.
type Store struct {
	// kind names the objects in log lines.
	kind   string
	api    API
	trim   func([]byte) ([]byte, error)
	policy *request.RetryPolicy
	cache  atomic.Pointer[readCache]
	// waiters counts the calls of Await in progress, and polls holds the lists that they share.
	waiters atomic.Int64
	polls   cache.Responses[Query, []object.Object]
	// turns has a lock for each object, by id. Many resources edit one ConfigMap, and edits at once would only conflict.
	turns cache.Memo[string, *semaphore.Weighted]
}

// New returns a Store for one kind of object, which shares the policy of its server. If trim is set, Read serves many objects from
// one list per namespace, holding in memory only what trim leaves of each.
func New(kind string, api API, policy *request.RetryPolicy, trim func([]byte) ([]byte, error)) *Store {
	s := &Store{kind: kind, api: api, trim: trim, policy: policy}
	s.cache.Store(&readCache{})
	return s
}

// Get reads an object from the server.
func (s *Store) Get(ctx context.Context, ref object.Ref) (object.Object, error) {
	data, err := s.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return object.Parse(data)
}

func (s *Store) get(ctx context.Context, ref object.Ref) (data []byte, err error) {
	err = s.retry(ctx, func(ctx context.Context) (err error) {
		data, err = s.api.Get(ctx, ref)
		return err
	})
	return data, err
}

// List reads the matching objects from the server, trimmed if the Store trims.
func (s *Store) List(ctx context.Context, query Query) ([]object.Object, error) {
	var objects []object.Object
	err := s.list(ctx, query, func() { objects = nil }, func(item []byte) error {
		o, err := object.Parse(item)
		objects = append(objects, o)
		return err
	})
	return objects, err
}

// list calls restart before each attempt, since a list that fails half way starts over.
func (s *Store) list(ctx context.Context, query Query, restart func(), each func([]byte) error) error {
	return s.retry(ctx, func(ctx context.Context) error {
		restart()
		return s.api.List(ctx, query, func(item []byte) (err error) {
			if s.trim != nil {
				item, err = s.trim(item)
				if err != nil {
					return err
				}
			}
			return each(item)
		})
	})
}

// Update applies change to a fresh read and writes the result, starting over if another
// writer came between. It writes nothing if change changes nothing. After a lost reply
// change sees its own result, so it must be idempotent. It must not update the same object.
func (s *Store) Update(ctx context.Context, ref object.Ref, change func(live object.Object) error) (object.Object, error) {
	// The turn is taken first, so that an edit that has queued behind timeouts is not tried at all.
	turn, _ := s.turns.Do(ref.String(), func() (*semaphore.Weighted, error) { return semaphore.NewWeighted(1), nil })
	if err := turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer turn.Release(1)

	var live object.Object
	err := s.retry(ctx, func(ctx context.Context) error {
		data, err := s.api.Get(ctx, ref)
		if err != nil {
			return err
		}
		live, err = object.Parse(data)
		if err != nil {
			return err
		}
		before := live.Clone()
		if err := change(live); err != nil || reflect.DeepEqual(before, live) {
			return err
		}
		defer s.Invalidate()
		if mender, ok := s.api.(Mender); ok {
			data, err = mender.ReplaceAndMend(context.WithoutCancel(ctx), before, live, change)
		} else {
			data, err = s.api.Replace(context.WithoutCancel(ctx), live)
		}
		if err != nil {
			return hideSecrets(err, before, live)
		}
		live, err = object.Parse(data)
		return err
	})
	if err != nil {
		return nil, err
	}
	return live, nil
}

// DeniesUpdate reports whether Update is known to fail for lack of a permission.
func (s *Store) DeniesUpdate(ctx context.Context, ref object.Ref) bool {
	authorizer, ok := s.api.(Authorizer)
	return ok && (authorizer.Denies(ctx, "update", ref) || authorizer.Denies(ctx, "get", ref))
}

// Delete deletes an object and waits until its finalizers let it go, or ctx ends.
// One that is gone already is a success.
func (s *Store) Delete(ctx context.Context, ref object.Ref) error {
	defer s.Invalidate()
	err := s.retry(ctx, func(ctx context.Context) error { return s.deleteOnce(ctx, ref) })
	var last object.Object
	if err == nil {
		// An object that is not being deleted is a new one, which an owner has made again.
		last, err = s.Await(ctx, ref, func(live object.Object) (bool, error) { return !live.Deleting(), nil })
	}
	switch {
	case err == nil || IsAbsent(err):
		return nil
	case last != nil && ctx.Err() != nil:
		return &StuckDeletionError{Object: last}
	}
	return err
}

func (s *Store) deleteOnce(ctx context.Context, ref object.Ref) error {
	refusal := s.api.Delete(ctx, ref)
	if refusal == nil || IsAbsent(refusal) {
		return refusal
	}
	// A webhook may have quoted the object, so its secrets must be known before the refusal can be shown.
	data, err := s.api.Get(ctx, ref)
	if err != nil {
		return err
	}
	live, err := object.Parse(data)
	if err != nil {
		return err
	}
	return hideSecrets(refusal, live)
}

// hideSecrets removes the secrets of these objects from the error of a write, if the server has seen them.
func hideSecrets(err error, objects ...object.Object) error {
	if errors.Is(err, ErrNoKind) || errors.Is(err, request.ErrUnreachable) {
		return err
	}
	return redact.For(objects...).Error(err)
}

// A StuckDeletionError says that an object has been deleted, but that its finalizers still hold it.
type StuckDeletionError struct{ Object object.Object }

func (e *StuckDeletionError) Error() string {
	finalizers := e.Object.Metadata().Finalizers
	return fmt.Sprintf("%s is marked for deletion, but still held by the finalizers %q", e.Object.Ref(), finalizers)
}
