package registry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const (
	// concurrency is the most requests that one registry gets at a time.
	concurrency = 10
	// pingTimeout applies to the first request, GET /v2/, and requestTimeout to all others.
	pingTimeout    = 5 * time.Second
	requestTimeout = 10 * time.Second
	// retryTimeout is for how long a registry may keep failing.
	retryTimeout = 3 * time.Second
	// A registry counts as timing out after maxSlowResponses in a row that each took longer than slowResponse.
	slowResponse     = 2 * time.Second
	maxSlowResponses = 2 * concurrency
)

// A host carries the requests to one registry, its token service and its blob store.
type host struct {
	url       *url.URL
	registry  name.Registry
	dockerHub bool

	transport http.RoundTripper
	slots     *semaphore.Weighted
	limiter   *rate.Limiter
	retries   request.RetryPolicy

	slowResponses, pulls, cachedBytes atomic.Int64

	challenge   cache.Responses[struct{}, *transport.Challenge]
	loginChecks cache.Responses[credentials.Login, struct{}]
	// refusals maps a credentials.Login to its latest refusal.
	refusals sync.Map
}

func newHost(endpoint Endpoint) (*host, error) {
	apiURL, err := url.Parse(endpoint.URL)
	if err != nil || apiURL.Host == "" || apiURL.Scheme != "http" && apiURL.Scheme != "https" {
		return nil, errors.New("its api_url is not an http or https URL")
	}
	registry, err := name.NewRegistry(apiURL.Host)
	if err != nil {
		return nil, err
	}
	tlsConfig := &tls.Config{InsecureSkipVerify: endpoint.Insecure} //nolint:gosec // As registries.conf says.
	if endpoint.CA != "" {
		tlsConfig.RootCAs, err = x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		tlsConfig.RootCAs.AppendCertsFromPEM([]byte(endpoint.CA))
	}
	limit := rate.Inf
	if endpoint.Limit > 0 {
		limit = rate.Limit(endpoint.Limit)
	}
	return &host{
		url:       apiURL,
		registry:  registry,
		dockerHub: endpoint.DockerHub,
		transport: request.LoggingTransport("a registry", &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			TLSClientConfig:     tlsConfig,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: concurrency,
		}),
		slots:     semaphore.NewWeighted(concurrency),
		limiter:   rate.NewLimiter(limit, 1),
		retries:   request.RetryPolicy{Timeout: retryTimeout},
		challenge: cache.Responses[struct{}, *transport.Challenge]{KeepSuccess: true},
	}, nil
}

// RoundTrip sends a request, and retries it after a transient failure.
func (h *host) RoundTrip(req *http.Request) (*http.Response, error) {
	// An identity token travels in the body of a POST, which a redirect would carry along.
	if req.Response != nil && req.Method == http.MethodPost && req.URL.Host != req.Response.Request.URL.Host {
		return nil, requestError{failure(ErrTokenServiceBlocked, "its token service redirects the login to another host")}
	}
	// The slot is taken first, so that a request that has queued behind timeouts is not sent at all.
	err := h.slots.Acquire(req.Context(), 1)
	if err != nil {
		return nil, requestError{err}
	}
	defer h.slots.Release(1)

	var resp *http.Response
	err = h.retries.Do(req.Context(), func(ctx context.Context) (err error) {
		resp, err = h.attempt(ctx, req) //nolint:bodyclose // The caller closes it.
		return err
	})
	if request.IsTransient(err) {
		err = request.Because(updater.ErrRegistryDown, err)
	}
	if err != nil {
		return nil, requestError{err}
	}
	return resp, nil
}

// attempt sends a request once, and marks a failure that is worth a retry.
func (h *host) attempt(ctx context.Context, req *http.Request) (*http.Response, error) {
	err := request.Sleep(ctx, h.limiter.Reserve().Delay())
	if err != nil {
		return nil, err
	}
	started := time.Now()
	resp, err := h.send(ctx, req)
	took := time.Since(started)
	if err != nil {
		return nil, err
	}

	if took < slowResponse {
		h.slowResponses.Store(0)
	} else if h.slowResponses.Add(1) >= maxSlowResponses {
		_ = resp.Body.Close()
		return nil, timeoutError("it takes more than %s for every answer", slowResponse)
	}
	if refusesAddress(req, resp) {
		_ = resp.Body.Close()
		return nil, request.Because(updater.ErrRegistryDown, request.ErrAddress)
	}
	if !request.IsTransientStatus(resp.StatusCode) {
		return resp, nil
	}
	_ = resp.Body.Close()
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // Without a number, the usual backoff applies.
	return nil, request.RetryAfter(time.Duration(seconds)*time.Second, statusError(resp.StatusCode))
}

// refusesAddress reports whether a response turns this machine away, and not its login. A registry has to tell
// every client that it admits how to log in, so it does not answer 403 to that question.
func refusesAddress(req *http.Request, resp *http.Response) bool {
	asksHowToLogIn := strings.HasSuffix(req.URL.Path, "/v2/") && req.Header.Get("Authorization") == ""
	return resp.StatusCode == http.StatusForbidden && (asksHowToLogIn || request.BlamesAddress(resp.Body.(bufferedBody).Bytes()))
}

// send reads the whole response before it returns, so that the timeout and the slot cover the body too.
func (h *host) send(ctx context.Context, req *http.Request) (*http.Response, error) {
	timeout, maxBytes := requestTimeout, int64(maxDocumentBytes)
	switch {
	case strings.HasSuffix(req.URL.Path, "/v2/"):
		timeout = pingTimeout
	case strings.HasSuffix(req.URL.Path, "/tags/list"):
		maxBytes = maxListBytes
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, timeoutError("it gave no answer within %s", timeout))
	defer cancel()

	req = req.Clone(ctx)
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // An earlier attempt has used up the body, which is a string.
	}
	resp, err := h.transport.RoundTrip(req)
	if err != nil {
		return nil, connectionError(ctx, err)
	}
	network := resp.Body
	defer func() { _ = network.Close() }()
	resp.Body, err = bufferBody(ctx, network, maxBytes)
	if err != nil {
		return nil, err
	}
	return resp, nil
}
