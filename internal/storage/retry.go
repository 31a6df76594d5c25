package storage

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	// faultPatience outlasts the restart of an API server.
	faultPatience = 45 * time.Second
	// coldPatience applies to a server that has never answered.
	coldPatience = 2 * time.Second
	// kindPatience lets a CustomResourceDefinition from the same apply come into service.
	kindPatience = 5 * time.Second
	// conflictPatience is long because Argo CD's status writes make conflicts routine.
	conflictPatience = 2 * time.Minute
)

type impatient struct{}

// FailFast marks reads that only inform a check: they give up on a failing server at once.
func FailFast(ctx context.Context) context.Context { return context.WithValue(ctx, impatient{}, true) }

// retry repeats attempt, with backoff, while it fails for a cause that may pass.
func (s *Store) retry(ctx context.Context, attempt func(context.Context) error) error {
	if err := s.outage.silence(); err != nil {
		return err
	}
	started, patient := time.Now(), ctx.Value(impatient{}) == nil
	for delay := 50 * time.Millisecond; ; {
		err := attempt(ctx)
		down := errors.Is(err, ErrUnreachable)
		if !down && ctx.Err() == nil {
			s.answered.Store(true)
		}
		failed := IsTransient(err)
		waited := max(time.Since(started), s.outage.note(failed))

		patience, wait := faultPatience, delay
		switch {
		case errors.Is(err, ErrConflict):
			// Waiting longer would not help: the race is between our read and our write.
			patience, wait = conflictPatience, 20*time.Millisecond
		case !failed:
			return err
		case down && !s.answered.Load(), !patient:
			patience = coldPatience
			fallthrough
		default:
			delay = min(2*delay, 3*time.Second)
		}
		if waited > patience || Sleep(ctx, wait/2+rand.N(wait/2)) != nil {
			if patient && ctx.Err() == nil {
				s.outage.gaveUp(err)
			}
			return err
		}
	}
}

// Sleep waits for d, or fails when ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
