package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// These failures are the provider's own. The updater would not have them.
var (
	ErrLimit = errors.New("past a limit")
	// ErrRunLimit is a limit on all that one run reads from a registry, not on one repository.
	ErrRunLimit = fmt.Errorf("%w of the run", ErrLimit)
	// ErrTokenServiceBlocked means that the provider refused to contact the token service that the registry names.
	ErrTokenServiceBlocked = errors.New("token service blocked")
)

// ErrUnexpectedAnswer is a status with no known meaning, or a reply to a login that holds no token.
var ErrUnexpectedAnswer = errors.New("unexpected answer")

// failure returns an error with the given text, which matches cause under errors.Is.
func failure(cause error, format string, args ...any) error {
	return request.Because(cause, fmt.Errorf(format, args...))
}

// A requestError is a failure of RoundTrip. Unlike the errors of the libraries above it, its text is safe to show.
type requestError struct{ error }

func (e requestError) Unwrap() error { return e.error }

// timeoutError returns a transient failure that the retry policy counts as a timeout.
func timeoutError(format string, limit time.Duration) error {
	return request.Because(request.ErrUnavailable, failure(context.DeadlineExceeded, format, limit))
}

// connectionError describes a request that got no complete response.
func connectionError(ctx context.Context, err error) error {
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	operation, isNetworkError := errors.AsType[*net.OpError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isUntrusted:
		return request.Because(updater.ErrRegistryCertificate, untrusted.Err)
	case isNotTLS:
		return failure(updater.ErrRegistryPlainHTTP, "it speaks plain HTTP, not HTTPS")
	case isNetworkError && (operation.Op == "dial" || operation.Op == "proxyconnect"):
		return request.Because(request.ErrUnreachable, operation)
	case isNetworkError:
		return request.Because(request.ErrUnavailable, operation)
	}
	// Package http quotes a malformed response in its error.
	return failure(request.ErrUnavailable, "the connection ends without a valid HTTP response")
}

// statusError describes a response other than 200.
func statusError(status int) error {
	cause := ErrUnexpectedAnswer
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		cause = updater.ErrRegistryRefused
	case status == http.StatusNotFound:
		cause = updater.ErrNotInRegistry
	case status == http.StatusTooManyRequests:
		cause = updater.ErrRegistryRateLimit
	case request.IsTransientStatus(status):
		cause = updater.ErrRegistryDown
	}
	return failure(cause, "it answers %d %s", status, http.StatusText(status))
}

// libraryError describes a failure of go-containerregistry or of an http.Client. Their own texts quote replies and URLs.
func libraryError(err error) error {
	if req, ok := errors.AsType[requestError](err); ok {
		return req.error
	}
	if status, ok := errors.AsType[*transport.Error](err); ok {
		return statusError(status.StatusCode)
	}
	// The library's guard on token services has no error value, so only its text tells it apart.
	text := err.Error()
	switch {
	case strings.Contains(text, "is a private or link-local address"):
		return failure(ErrTokenServiceBlocked, "it names a token service on a private IP address, and the provider's "+
			"guard against request forgery sends nothing there. The updater has no such guard. "+
			"To have the provider read this registry, give its token service a DNS name")
	case strings.Contains(text, "not allowed for a secure registry"):
		return failure(ErrTokenServiceBlocked, "it names a token service on plain HTTP, and the provider's guard "+
			"against exposing a login sends nothing there. To have the provider read this registry, serve the tokens "+
			"over HTTPS")
	case strings.Contains(text, "redirect"), strings.Contains(text, "Location header"):
		return errors.New("it sends a redirect that cannot be followed")
	}
	return failure(ErrUnexpectedAnswer, "its token service gives no token. The reply is not shown, as it may repeat "+
		"the login")
}
