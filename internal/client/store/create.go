package store

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Create writes a new object and returns it as stored. It fails with ErrExists rather than adopt one.
func (s *Store) Create(ctx context.Context, o object.Object) (object.Object, error) {
	defer s.Invalidate()
	var live object.Object
	attempt := Attempt{Sent: o, From: time.Now()}
	// maybeCreated is set once a request has failed in a way that leaves its effect unknown.
	maybeCreated := false
	err := s.retry(ctx, func(ctx context.Context) error {
		// An interrupt must not abandon a write: the object would exist, and be in no state.
		ctx = context.WithoutCancel(ctx)
		data, err := s.api.Create(ctx, o)
		attempt.Until = time.Now()
		maybeCreated = maybeCreated || errors.Is(err, request.ErrUnavailable)
		switch {
		case err == nil:
			live, err = object.Parse(data)
			return err
		case errors.Is(err, ErrExists) && maybeCreated:
			live, err = s.resultOf(ctx, attempt, err)
			return err
		case errors.Is(err, ErrNoKind) && time.Since(attempt.From) < newKindTimeout:
			return request.Because(request.ErrUnavailable, err)
		}
		return hideSecrets(err, o)
	})
	switch {
	case err == nil:
		return live, nil
	case errors.Is(err, ErrExists):
		return nil, s.explainExists(ctx, o.Ref(), err)
	case maybeCreated:
		return nil, &UnconfirmedError{attempt, err}
	}
	return nil, err
}

// resultOf returns the live object if the attempt made it, and otherwise fails with errExists.
func (s *Store) resultOf(ctx context.Context, attempt Attempt, errExists error) (object.Object, error) {
	data, err := s.api.Get(ctx, attempt.Sent.Ref())
	if err != nil {
		return nil, err
	}
	live, err := object.Parse(data)
	if err == nil && !attempt.Made(live) {
		return nil, errExists
	}
	return live, err
}

// explainExists makes errExists a *StuckDeletionError too if the object in the way is being deleted.
func (s *Store) explainExists(ctx context.Context, ref object.Ref, errExists error) error {
	live, err := s.Get(request.FailFast(ctx), ref)
	if err != nil || !live.Deleting() {
		return errExists
	}
	return request.Because(ErrExists, &StuckDeletionError{Object: live})
}

// An UnconfirmedError is the failure of a Create that may have reached the server.
type UnconfirmedError struct {
	Attempt Attempt
	err     error
}

func (e *UnconfirmedError) Unwrap() error { return e.err }

func (e *UnconfirmedError) Error() string {
	return e.err.Error() + ". It may have been created all the same, which the next apply finds out"
}

// An Attempt is what a Create sent, and when. It is stored in private state.
type Attempt struct {
	Sent  object.Object `json:"sent"`
	From  time.Time     `json:"from"`
	Until time.Time     `json:"until"`
}

// clockSkew is how far the server's clock may differ from ours.
const clockSkew = 30 * time.Second

// Made reports whether a live object is the attempt's result.
func (a Attempt) Made(live object.Object) bool {
	created, err := time.Parse(time.RFC3339, live.Child("metadata").GetString("creationTimestamp"))
	if err != nil || created.Before(a.From.Add(-clockSkew)) || created.After(a.Until.Add(clockSkew)) {
		return false
	}
	sent := a.Sent.Clone()
	// Argo CD's API leaves out the type, and its controller removes annotations that it has acted on.
	delete(sent, "apiVersion")
	delete(sent, "kind")
	kept := live.Child("metadata", "annotations")
	maps.DeleteFunc(sent.Child("metadata", "annotations"), func(key string, _ any) bool { return kept[key] == nil })
	return hasStrings(map[string]any(live), map[string]any(sent))
}

// hasStrings reports whether live has every string of sent. Other values are not compared,
// since servers add fields, and drop those that are false or empty.
func hasStrings(live, sent any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		m, _ := live.(map[string]any)
		for key, value := range sent {
			if !hasStrings(m[key], value) {
				return false
			}
		}
	case []any:
		list, _ := live.([]any)
		for i, value := range sent {
			if i >= len(list) || !hasStrings(list[i], value) {
				return false
			}
		}
	case string:
		return sent == "" || live == sent
	}
	return true
}
