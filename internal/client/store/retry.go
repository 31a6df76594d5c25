package store

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
)

const (
	// outageTimeout outlasts the restart of an API server.
	outageTimeout = 45 * time.Second
	// newKindTimeout lets a CustomResourceDefinition from the same apply come into service.
	newKindTimeout = 5 * time.Second
	// conflictTimeout is long because Argo CD's status writes make conflicts routine.
	conflictTimeout = 2 * time.Minute
	// conflictDelay does not grow. Waiting longer would not help: the race is between our read and our write.
	conflictDelay = 20 * time.Millisecond
)

// NewRetryPolicy returns the policy that the Stores of one server share.
func NewRetryPolicy() *request.RetryPolicy { return &request.RetryPolicy{Timeout: outageTimeout} }

// retry repeats attempt after a transient failure, and after a conflict with another writer.
func (s *Store) retry(ctx context.Context, attempt func(context.Context) error) error {
	started := time.Now()
	for {
		err := s.policy.Do(ctx, attempt)
		if !errors.Is(err, ErrConflict) || time.Since(started) > conflictTimeout {
			return err
		}
		slog.DebugContext(ctx, "Retrying after a conflict with another writer", "error", err.Error())
		if request.Sleep(ctx, request.Jitter(conflictDelay)) != nil {
			return err
		}
	}
}
