package storage

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// Create writes a new object and returns it as stored. It fails with ErrExists rather than adopt one.
func (s *Store) Create(ctx context.Context, o object.Object) (object.Object, error) {
	defer s.Invalidate()
	var live object.Object
	attempt, unsure := Attempt{Sent: o, From: time.Now()}, false
	err := s.retry(ctx, func(ctx context.Context) error {
		// An interrupt must not abandon a write: the object would exist, and be in no state.
		ctx = context.WithoutCancel(ctx)
		data, err := s.api.Create(ctx, o)
		attempt.Until = time.Now()
		found := unsure && errors.Is(err, ErrExists)
		taken := err
		if found {
			data, err = s.api.Get(ctx, o.Ref())
		}
		unsure = unsure || errors.Is(err, ErrUnavailable)
		switch {
		case errors.Is(err, ErrNoKind) && time.Since(attempt.From) < newKindTimeout:
			return Because(ErrUnavailable, err)
		case err != nil:
			return err
		}
		if live, err = object.Parse(data); err == nil && found && !attempt.Made(live) {
			return taken
		}
		return err
	})
	switch {
	case err == nil:
		return live, nil
	case unsure && !errors.Is(err, ErrExists):
		return nil, &UnconfirmedError{attempt, err}
	}
	return nil, err
}

// An UnconfirmedError ends a Create that may have reached the server.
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
	maps.DeleteFunc(sent.Child("metadata", "annotations"), func(key string, _ any) bool { return live.Child("metadata", "annotations")[key] == nil })
	return holds(map[string]any(live), map[string]any(sent))
}

// holds reports whether live has every text of sent. Servers add fields, and drop those that are false or empty.
func holds(live, sent any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		m, _ := live.(map[string]any)
		for key, value := range sent {
			if !holds(m[key], value) {
				return false
			}
		}
	case []any:
		list, _ := live.([]any)
		for i, value := range sent {
			if i >= len(list) || !holds(list[i], value) {
				return false
			}
		}
	case string:
		return sent == "" || live == sent
	}
	return true
}
