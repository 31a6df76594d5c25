package request

import (
	"errors"
	"net/http"
	"time"
)

// The two kinds of transient failure. Mark an error with one of them, using Because, to have it retried.
var (
	// ErrUnreachable means that no connection could be made, so nothing was written.
	ErrUnreachable = errors.New("unreachable")
	// ErrUnavailable means that the server failed or did not answer. A write may or may not have been made.
	ErrUnavailable = errors.New("unavailable")
)

// IsTransient reports whether a later attempt might succeed.
func IsTransient(err error) bool {
	return errors.Is(err, ErrUnreachable) || errors.Is(err, ErrUnavailable)
}

// IsTransientStatus reports whether an HTTP status is worth another attempt.
func IsTransientStatus(status int) bool {
	if status == http.StatusNotImplemented {
		return false
	}
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// Because returns an error that has the text of err, and that matches both err and cause under errors.Is.
func Because(cause, err error) error { return causedError{cause, err} }

type causedError struct{ cause, err error }

func (e causedError) Error() string   { return e.err.Error() }
func (e causedError) Unwrap() []error { return []error{e.cause, e.err} }

// RetryAfter marks err as transient, and holds the next attempt back for as long as the server asked in Retry-After.
func RetryAfter(wait time.Duration, err error) error {
	return throttledError{Because(ErrUnavailable, err), wait}
}

type throttledError struct {
	error
	wait time.Duration
}

func (e throttledError) Unwrap() error { return e.error }
