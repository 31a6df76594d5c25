package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/argoproj/argo-cd/v2/pkg/apiclient"
	argohttp "github.com/argoproj/argo-cd/v2/util/http"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const (
	dialTimeout = 10 * time.Second
	// connectTimeout bounds each step of connecting: the tunnel, a token's renewal, the version and the login.
	connectTimeout = 20 * time.Second
	// idleConnections keeps a connection for each of the CLI's workers, where Go would keep two.
	idleConnections = 64
)

// A connector connects on first use, once for all its callers.
type connector struct {
	config Config

	// policy makes no retries, which are left to the Store. It spares callers a timeout that another has just met.
	policy request.RetryPolicy

	mu      sync.Mutex
	tunnel  *tunnel
	session *session
	// err is a failure that another attempt would not cure, such as a refused login.
	err error
}

func (c *connector) connect(ctx context.Context) (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil || c.err != nil {
		return c.session, c.err
	}
	// The result serves every caller, so the deadline of the first must not decide it.
	err := c.policy.Do(context.WithoutCancel(ctx), func(ctx context.Context) (err error) {
		c.session, err = c.open(ctx)
		return err
	})
	if !request.IsTransient(err) {
		c.err = err
	}
	return c.session, err
}

func (c *connector) open(ctx context.Context) (*session, error) {
	opts, err := c.config.options()
	if err != nil {
		return nil, err
	}
	dial := (&net.Dialer{Timeout: dialTimeout}).DialContext
	if forward := c.config.PortForward; forward != nil {
		if c.tunnel == nil {
			c.tunnel = &tunnel{PortForward: *forward}
		}
		opts.ServerAddr, err = c.tunnel.address(ctx)
		if err != nil {
			return nil, err
		}
		// No certificate names the tunnel's local end. Kubernetes has authenticated the other end.
		opts.Insecure, dial = true, c.tunnel.dial
	}

	s, err := newSession(ctx, opts)
	if err != nil {
		return nil, err
	}
	s.transport.DialContext = dial
	s.redactor.Add(c.config.Password)
	for _, header := range opts.Headers {
		_, value, _ := strings.Cut(header, ":")
		s.redactor.Add(value)
	}
	// The token is held back until the server is known to be Argo CD.
	token := s.token
	s.token = ""
	if err := s.readVersion(ctx); err != nil {
		return nil, err
	}
	if token == "" {
		s.loggedIn = true
		token, err = s.login(ctx, c.config.Username, c.config.Password)
		if err != nil {
			return nil, err
		}
	}
	s.token, s.opened = token, time.Now()
	s.redactor.Add(token)
	return s, nil
}

func newSession(ctx context.Context, opts *apiclient.ClientOptions) (*session, error) {
	// This makes requests only to renew the expired token of a local context.
	client, err := withTimeout(ctx, func() (apiclient.Client, error) { return newAPIClient(opts) })
	switch {
	case err != nil && opts.ConfigPath != "":
		return nil, fmt.Errorf(`the context of %s cannot be used, or its session cannot be renewed: %w. `+
			`Run "argocd login" again`, opts.ConfigPath, err)
	case err != nil:
		return nil, fmt.Errorf("cert_file, or client_cert_file with client_cert_key, cannot be used: %w", err)
	}
	httpClient, err := client.HTTPClient()
	if err != nil {
		return nil, err
	}
	// A redirect would carry the headers, and perhaps the password, to another host.
	httpClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	withHeaders := httpClient.Transport.(*argohttp.TransportWithHeader)
	httpClient.Transport = request.LoggingTransport("Argo CD", withHeaders)
	resolved := client.ClientOptions()
	s := &session{
		base:      url.URL{Scheme: "https", Host: resolved.ServerAddr, Path: strings.TrimSuffix("/"+opts.GRPCWebRootPath, "/")},
		client:    httpClient,
		transport: withHeaders.RoundTripper.(*http.Transport),
		token:     cmp.Or(opts.AuthToken, strings.TrimSpace(resolved.AuthToken)),
		proxyAuth: withHeaders.Header.Get("Authorization") != "",
	}
	s.transport.MaxIdleConnsPerHost = idleConnections
	if resolved.PlainText {
		s.base.Scheme = "http"
	}
	return s, nil
}

// withTimeout bounds a call that takes no context. A call that is late goes on in the background, and its result is dropped.
func withTimeout[T any](ctx context.Context, call func() (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// readVersion reads the server's version. That shows that it is Argo CD before any credential is sent.
func (s *session) readVersion(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	reply, err := ask[struct{ Version string }](ctx, s, apiRequest{method: http.MethodGet, path: versionPath})
	noReply, ok := errors.AsType[*transportError](err)
	if ok && request.IsTransient(err) {
		if s.base.Scheme == "https" && s.speaksPlainText(ctx) {
			return s.plainPort()
		}
		return request.Because(request.ErrUnreachable, noReply)
	}
	if err != nil {
		return err
	}
	s.version, err = semver.NewVersion(reply.Version)
	if err != nil {
		return fmt.Errorf("%s answers, but with no version of Argo CD. %s", &s.base, checkAddress)
	}
	return nil
}

const versionPath = "/api/version"

// speaksPlainText tells why a handshake broke off: Argo CD without TLS just closes the connection.
// The request carries none of the configured headers.
func (s *session) speaksPlainText(ctx context.Context) bool {
	plain := s.base
	plain.Scheme = "http"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, plain.String()+versionPath, nil)
	if err != nil {
		return false
	}
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// login returns no transient error, so that it is never retried: five failures lock the account.
func (s *session) login(ctx context.Context, username, password string) (string, error) {
	if username == "" || password == "" {
		return "", errors.New(`the argocd CLI's context is logged out. Run "argocd login", or set auth_token`)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	credentials := object.Object{"username": username, "password": strings.TrimRight(password, "\r\n")}
	r := apiRequest{method: http.MethodPost, path: "/api/v1/session", body: credentials}
	reply, err := ask[struct{ Token string }](ctx, s, r)
	if refusal, ok := errors.AsType[*apiError](err); ok {
		return "", fmt.Errorf("%s refused the login of %q: %s. Check username and password. "+
			"Argo CD gives the same answer for five minutes after five failures", &s.base, username, refusal.Message)
	}
	if err != nil {
		return "", fmt.Errorf("the login of %q failed, and is not repeated: %s", username, err.Error())
	}
	return reply.Token, nil
}
