package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
)

// connect returns a client that sends the login to this registry or to the token service that it names, and nowhere else.
func (h *host) connect(ctx context.Context, login Login, scopes ...string) (*http.Client, error) {
	challenge, err := h.challenge.Do(struct{}{}, func() (*transport.Challenge, error) {
		return transport.Ping(ctx, h.registry, pinger{h})
	})
	if err != nil {
		return nil, explain(err)
	}
	if err, refused := h.refused.Load(login); refused {
		return nil, err.(error)
	}
	auth := authn.Anonymous
	// Like the updater, offer a login only to a registry that asks for one.
	if login != (Login{}) && challenge.Scheme != "" {
		auth = &authn.Basic{Username: login.Username, Password: login.Password}
	}
	token := new(transport.Token)
	if strings.EqualFold(challenge.Scheme, "bearer") {
		if token, err = transport.Exchange(ctx, h.registry, auth, h, scopes, challenge); err != nil {
			return nil, explain(err)
		}
		token.Token = cmp.Or(token.Token, token.AccessToken)
	}
	authorized, err := transport.FromToken(h.registry, auth, h, challenge, token)
	return &http.Client{Transport: authorized, CheckRedirect: h.checkRedirect}, err
}

// pinger sends the library's ping to the endpoint's own scheme and path, which the library would guess.
type pinger struct{ *host }

func (p pinger) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Response == nil {
		req = req.Clone(req.Context())
		req.URL = p.locate("")
	}
	return p.host.RoundTrip(req)
}

// locate returns the URL of a path below /v2/.
func (h *host) locate(path string) *url.URL {
	return &url.URL{Scheme: h.url.Scheme, Host: h.url.Host, Path: h.url.Path + "/v2/" + path}
}

func (h *host) checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case len(via) >= 10:
		return errors.New("it redirects without end")
	case req.URL.Host == h.url.Host && req.URL.Scheme == "http" && h.url.Scheme == "https":
		return errors.New("it redirects to plain HTTP, which would expose the login")
	}
	return nil
}

// probe finds out whether a refusal was of the login itself and not of one repository.
// If so the login is not sent again, since repeated failures can lock an account.
func (h *host) probe(ctx context.Context, login Login) {
	_, _ = h.probes.Do(login, func() (struct{}, error) {
		client, err := h.connect(ctx, login)
		if err == nil {
			_, err = fetch(ctx, client, http.MethodGet, h.locate(""))
		}
		if login != (Login{}) && errors.Is(err, ErrRefused) {
			h.refused.Store(login, err)
		}
		return struct{}{}, nil
	})
}

// explain gives an error its cause, and strips it of URLs and bodies, which may hold tokens.
func explain(err error) error {
	var status *transport.Error
	var request *url.Error
	switch {
	case errors.As(err, &status):
		err = fmt.Errorf("it answers %d %s", status.StatusCode, http.StatusText(status.StatusCode))
		switch status.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			return storage.Because(ErrRefused, err)
		case http.StatusNotFound:
			if status.Request != nil && strings.HasSuffix(status.Request.URL.Path, "/v2/") {
				return storage.Because(ErrDown, errors.New("it has no registry API at /v2/"))
			}
			return storage.Because(ErrNotFound, err)
		}
	case errors.As(err, &request):
		return request.Err
	}
	return err
}
