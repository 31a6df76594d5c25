package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

const (
	advertisementPath = "/info/refs"
	maxRedirects      = 5
	// maxReasonBytes is how much of the text of a refusal is read.
	maxReasonBytes = 1024
)

// An httpServer speaks git's smart HTTP protocol.
type httpServer struct {
	client *http.Client
	// url has no user part. A redirect of the listing moves it, as it does for git.
	url                string
	username, password string
}

func newHTTPServer(remote Remote) (*httpServer, error) {
	address, err := url.Parse(remote.URL)
	if err != nil {
		return nil, errBadURL
	}
	if address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("the provider reads git only over HTTPS, HTTP and SSH")
	}
	roundTripper, err := remote.Transport()
	if err != nil {
		return nil, err
	}
	// Git prefers what the URL holds, and the updater fills in the user name that GitHub wants with a token.
	password, _ := address.User.Password()
	server := &httpServer{
		client:   &http.Client{Transport: roundTripper, CheckRedirect: stayOnHost},
		username: cmp.Or(address.User.Username(), remote.Login.Username, "x-access-token"),
		password: cmp.Or(password, remote.Login.Password),
	}
	address.User = nil
	server.url = strings.TrimSuffix(address.String(), "/")
	return server, nil
}

// Transport returns one that verifies the server, and shows a client certificate, as the remote says.
func (r Remote) Transport() (*http.Transport, error) {
	config := &tls.Config{InsecureSkipVerify: r.Insecure} //nolint:gosec // As Argo CD's Secret says.
	if r.Certificates != "" {
		pool, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		pool.AppendCertsFromPEM([]byte(r.Certificates))
		config.RootCAs = pool
	}
	if login := r.Login; login.ClientCertificate != "" && login.ClientKey != "" {
		pair, err := tls.X509KeyPair([]byte(login.ClientCertificate), []byte(login.ClientKey))
		if err != nil {
			return nil, errors.New("the client certificate in the Secret cannot be read")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		DialContext:     (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig: config,
		// A long wait must not leave connections open.
		DisableKeepAlives: true,
	}, nil
}

// stayOnHost follows the redirect of a renamed repository, but none that would take the login to another host or port.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return fmt.Errorf("it redirects to %s, where the provider does not take the login", next.URL.Host)
	}
	if len(earlier) > maxRedirects {
		return errors.New("it redirects again and again")
	}
	return nil
}

func (s *httpServer) advertise(ctx context.Context, service string) (*packp.AdvRefs, error) {
	path := advertisementPath + "?service=" + service
	response, err := s.send(ctx, http.MethodGet, path, nil)
	if service == transport.UploadPackServiceName && errors.Is(err, errForbidden) && s.turnsAwayStrangers(ctx, path) {
		return nil, request.ErrAddress
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	advertised, err := readAdvertisement(response.Body)
	if err == nil && service == transport.UploadPackServiceName {
		s.url, _, _ = strings.Cut(response.Request.URL.String(), advertisementPath+"?")
	}
	return advertised, err
}

// turnsAwayStrangers reports whether the server answers 403 to a listing with no login. Git always starts with such a
// request, and logs in only after a 401. So a server that git can use at all gives that answer only to other addresses.
func (s *httpServer) turnsAwayStrangers(ctx context.Context, path string) bool {
	stranger := httpServer{client: s.client, url: s.url}
	response, err := stranger.send(ctx, http.MethodGet, path, nil)
	if err == nil {
		_ = response.Body.Close()
	}
	return errors.Is(err, errForbidden)
}

func (s *httpServer) call(ctx context.Context, service string, req []byte, into *reply) error {
	response, err := s.send(ctx, http.MethodPost, "/"+service, req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return into.read(response.Body)
}

// send returns a response only if its status is 200.
func (s *httpServer) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// Some servers speak the smart protocol only to a client whose name starts like git's.
	req.Header.Set("User-Agent", "git/argoimage")
	if body != nil {
		service := strings.TrimPrefix(path, "/")
		req.Header.Set("Content-Type", "application/x-"+service+"-request")
		req.Header.Set("Accept", "application/x-"+service+"-result")
	}
	if s.password != "" {
		req.SetBasicAuth(s.username, s.password)
	}
	response, err := s.client.Do(req)
	if err != nil {
		// Package http quotes a malformed reply, which may repeat the login.
		var redactor redact.Redactor
		redactor.AddLogin(s.username, s.password)
		return nil, redactor.Error(connectionError(err))
	}
	if response.StatusCode != http.StatusOK {
		return nil, statusError("it", response)
	}
	return response, nil
}

func connectionError(err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return request.Because(ErrCertificate, untrusted.Err)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// errForbidden is the refusal with the status 403, which may be meant for the login or for the address.
var errForbidden = fmt.Errorf("%w with the status 403", ErrRefused)

// statusError describes a response other than 200, and closes it.
func statusError(who string, response *http.Response) error {
	defer response.Body.Close()
	status := response.StatusCode
	err := fmt.Errorf("%s answers %d %s", who, status, http.StatusText(status))
	switch {
	case status == http.StatusForbidden:
		reason, _ := io.ReadAll(io.LimitReader(response.Body, maxReasonBytes)) // Without a reason, the status counts.
		if request.BlamesAddress(reason) {
			return request.ErrAddress
		}
		return request.Because(errForbidden, err)
	// Forges answer 404 for a private repository that the login may not see, and Bitbucket 410 for a retired kind of login.
	case status == http.StatusUnauthorized, status == http.StatusNotFound, status == http.StatusGone:
		return request.Because(ErrRefused, err)
	case request.IsTransientStatus(status):
		return request.Because(request.ErrUnavailable, err)
	}
	return err
}
