package registry

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const (
	// identityTokenUser is the user name by which Docker says that a password is an OAuth refresh token.
	identityTokenUser = "<token>"
	// refusalExpiry is for how long a refused login is not sent again, since repeated failures can lock an account.
	refusalExpiry = time.Minute
	maxRedirects  = 10
)

// A refusal is a registry's rejection of a login itself, not of its access to one repository.
type refusal struct {
	err error
	at  time.Time
}

// connect returns a client that sends the login only to this registry, or to the token service that it names.
// Its requests go through inner, which has to pass them on to the host.
func (h *host) connect(ctx context.Context, inner http.RoundTripper, login credentials.Login, scopes ...string) (*http.Client, error) {
	challenge, err := h.ping(ctx)
	if err != nil {
		return nil, err
	}
	err = h.recentRefusal(login)
	if err != nil {
		return nil, err
	}

	auth := authenticator(login, challenge)
	token := new(transport.Token)
	if strings.EqualFold(challenge.Scheme, "bearer") {
		token, err = transport.Exchange(ctx, h.registry, auth, h, scopes, challenge)
		if err != nil {
			return nil, libraryError(err)
		}
		token.Token = cmp.Or(token.Token, token.AccessToken)
	}
	authorized, err := transport.FromToken(h.registry, auth, inner, challenge, token)
	if err != nil {
		return nil, libraryError(err)
	}
	return &http.Client{Transport: authorized, CheckRedirect: h.checkRedirect}, nil
}

func authenticator(login credentials.Login, challenge *transport.Challenge) authn.Authenticator {
	switch {
	case login == credentials.Login{}, challenge.Scheme == "":
		// Like the updater, offer a login only to a registry that asks for one.
		return authn.Anonymous
	case login.Username == identityTokenUser:
		return authn.FromConfig(authn.AuthConfig{IdentityToken: login.Password})
	}
	return &authn.Basic{Username: login.Username, Password: login.Password}
}

// ping asks the registry how to log in.
func (h *host) ping(ctx context.Context) (*transport.Challenge, error) {
	return h.challenge.Get(ctx, struct{}{}, "how to log in to "+h.url.Host, func() (*transport.Challenge, error) {
		challenge, err := transport.Ping(ctx, h.registry, pingTransport{h})
		if err != nil {
			err = libraryError(err)
		}
		if errors.Is(err, updater.ErrNotInRegistry) {
			err = failure(updater.ErrRegistryDown, "it has no registry API at /v2/")
		}
		return challenge, err
	})
}

// pingTransport sends the library's ping to the endpoint's own scheme and path, which the library would guess.
type pingTransport struct{ host *host }

func (p pingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	isRedirect := req.Response != nil
	if !isRedirect {
		req = req.Clone(req.Context())
		req.URL = p.host.apiURL("")
	}
	return p.host.RoundTrip(req)
}

// apiURL returns the URL of a path below /v2/.
func (h *host) apiURL(path string) *url.URL {
	return &url.URL{Scheme: h.url.Scheme, Host: h.url.Host, Path: h.url.Path + "/v2/" + path}
}

func (h *host) checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case len(via) >= maxRedirects:
		return requestError{errors.New("it redirects without end")}
	case req.URL.Host == h.url.Host && req.URL.Scheme == "http" && h.url.Scheme == "https":
		return requestError{errors.New("it redirects to plain HTTP, which would expose the login")}
	}
	return nil
}

// CheckLogin asks a registry whether it accepts a login. It says nothing about access to any one repository.
func (c *Client) CheckLogin(ctx context.Context, endpoint Endpoint, login credentials.Login) error {
	h, err := c.host(endpoint)
	if err != nil {
		return err
	}
	return h.checkLogin(ctx, login)
}

// checkLogin finds out whether a login is refused as such, and records a refusal so that it is not sent again.
func (h *host) checkLogin(ctx context.Context, login credentials.Login) error {
	_, err := h.loginChecks.Get(ctx, login, "whether "+h.url.Host+" accepts a login", func() (struct{}, error) {
		client, err := h.connect(ctx, h, login)
		if err == nil {
			_, err = fetch(ctx, client, http.MethodGet, h.apiURL(""), nil)
		}
		if errors.Is(err, updater.ErrRegistryRefused) && h.recentRefusal(login) == nil {
			h.refusals.Store(login, refusal{err, time.Now()})
		}
		return struct{}{}, err
	})
	return err
}

// recentRefusal returns the error with which a login was refused, or nil if it may be sent.
func (h *host) recentRefusal(login credentials.Login) error {
	stored, _ := h.refusals.Load(login)
	latest, _ := stored.(refusal)
	if time.Since(latest.at) > refusalExpiry {
		return nil
	}
	return latest.err
}
