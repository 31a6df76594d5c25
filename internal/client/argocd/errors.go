package argocd

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/argoproj/argo-cd/v2/util/localconfig"
	"google.golang.org/grpc/codes"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
)

const (
	maxErrorBody = 64 << 10
	checkAddress = "Check server_addr, and grpc_web_root_path if Argo CD is served under a path"
)

var errTokenTooNew = errors.New("token not valid yet")

// tooNew matches what Argo CD's libraries say of a token that was issued after the server's own time.
var tooNew = regexp.MustCompile(`(?i)not valid yet|used before issued|before the nbf`)

// An apiError is a refusal by Argo CD itself, and not by something in front of it.
type apiError struct {
	Code    codes.Code
	Message string
}

func (e *apiError) Error() string { return "Argo CD answered: " + e.Message }

// Unwrap leaves out NotFound, which Argo CD also says of what it hides.
func (e *apiError) Unwrap() error {
	return map[codes.Code]error{
		codes.PermissionDenied:  store.ErrForbidden,
		codes.Aborted:           store.ErrConflict,
		codes.Internal:          request.ErrUnavailable,
		codes.Unavailable:       request.ErrUnavailable,
		codes.DeadlineExceeded:  request.ErrUnavailable,
		codes.ResourceExhausted: request.ErrUnavailable,
	}[e.Code]
}

// refused reports whether Argo CD answered with the code.
func refused(err error, code codes.Code) bool {
	refusal, ok := errors.AsType[*apiError](err)
	return ok && refusal.Code == code
}

// A transportError is a request that got no reply, or half of one.
type transportError struct{ error }

func (e *transportError) Unwrap() error { return e.error }

// explainTransport names the argument that fixes a failed connection, and marks transient failures.
func (s *session) explainTransport(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	network := new(net.OpError)
	errors.As(err, &network)
	switch {
	case errors.As(err, new(*tunnelError)):
		return err
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("the certificate of %s is not trusted: %w. "+
			"Set cert_file to the certificate of its authority and server_addr to a name that it holds, "+
			"or insecure = true to go without the check", &s.base, err)
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return s.plainPort()
	case network.Op == "remote error":
		return fmt.Errorf("%s refused the TLS handshake: %w. "+
			"If it asks for a client certificate, set client_cert_file and client_cert_key", &s.base, err)
	case network.Op == "dial", network.Op == "proxyconnect":
		err = fmt.Errorf("cannot connect to Argo CD at %s: %w. Check server_addr", &s.base, err)
		return request.Because(request.ErrUnreachable, &transportError{err})
	}
	err = fmt.Errorf("no answer from Argo CD at %s: %w. If this lasts, check server_addr and plain_text, "+
		"and that any proxy in front of it passes HTTP/1.1 and not only gRPC", &s.base, err)
	return request.Because(request.ErrUnavailable, &transportError{err})
}

func (s *session) plainPort() error {
	return fmt.Errorf("%s does not speak TLS. Set plain_text = true, or give its TLS port in server_addr", s.base.Host)
}

// explainReply turns a reply that is not a success of the API into an error.
func (s *session) explainReply(resp *http.Response) error {
	refusal := new(apiError)
	err := json.NewDecoder(io.LimitReader(resp.Body, maxErrorBody)).Decode(refusal)
	if err != nil || refusal.Code == codes.OK || refusal.Code > codes.Unauthenticated || refusal.Message == "" {
		return s.explainForeignReply(resp)
	}
	refusal.Message = s.redactor.Text(refusal.Message)
	if refusal.Code != codes.Unauthenticated && refusal.Code != codes.PermissionDenied {
		return refusal
	}
	// A server that admits anonymous users takes an expired token for one of them, and denies permission.
	renew := `Set a new auth_token (or ARGOCD_AUTH_TOKEN), or with use_local_config run "argocd login" again`
	if s.loggedIn {
		renew = "The provider got it with username and password, so run again for a new one"
	}
	claims, err := (&localconfig.User{AuthToken: s.token}).Claims()
	switch {
	case err == nil && claims.ExpiresAt != nil && claims.ExpiresAt.Before(time.Now()):
		return fmt.Errorf("the token for %s expired at %s. %s", &s.base, claims.ExpiresAt.UTC().Format(time.RFC3339), renew)
	case refusal.Code == codes.Unauthenticated && tooNew.MatchString(refusal.Message):
		return request.Because(errTokenTooNew, fmt.Errorf("%s takes the token to be from the future. %w. "+
			"Check that the clocks of Argo CD's servers agree with each other, and with the token's issuer", &s.base, refusal))
	case refusal.Code == codes.Unauthenticated:
		return fmt.Errorf("%s does not accept the token. %w. %s", &s.base, refusal, renew)
	}
	return refusal
}

// explainForeignReply explains a reply that does not come from the API.
// Its body is not quoted, since a proxy may echo the headers.
func (s *session) explainForeignReply(resp *http.Response) error {
	answer := fmt.Sprintf("%s answered %s", &s.base, resp.Status)
	target, err := resp.Location()
	redirects := err == nil
	redirectsToTLS := redirects && target.Scheme == "https" && target.Hostname() == s.base.Hostname()
	status := resp.StatusCode
	switch {
	case s.base.Scheme == "http" && (status == http.StatusBadRequest || redirectsToTLS):
		return fmt.Errorf("%s, as a server that expects TLS does. Remove plain_text, and http:// from server_addr", answer)
	case redirects:
		return fmt.Errorf("%s, a redirect to %s%s. If that is a login page, give the proxy's credentials in headers. %s",
			answer, target.Host, target.Path, checkAddress)
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusProxyAuthRequired:
		return fmt.Errorf("%s, which comes from a proxy and not from Argo CD. "+
			"Give its credentials in headers, or in client_cert_file and client_cert_key", answer)
	case request.IsTransientStatus(status):
		return request.Because(request.ErrUnavailable, fmt.Errorf("%s. If this lasts, check that Argo CD is running, "+
			"and that server_addr is the address of its web UI and not one for gRPC alone", answer))
	}
	return fmt.Errorf("%s, which is not Argo CD's API. %s. "+
		"The address must be that of the web UI, not one for gRPC alone", answer, checkAddress)
}
