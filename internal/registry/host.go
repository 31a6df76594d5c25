package registry

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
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
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
)

const (
	// concurrency is the most requests that one registry gets at a time.
	concurrency = 10
	// pingTimeout is what a registry that never answers costs. One that has answered gets requestTimeout.
	pingTimeout    = 5 * time.Second
	requestTimeout = 10 * time.Second

	attempts   = 4
	firstDelay = 250 * time.Millisecond
	// maxFailures is how many requests may use up their attempts before the registry counts as down.
	maxFailures = 3
	// A registry also counts as down after slowStreak answers in a row that each took slowAnswer.
	slowAnswer = 2 * time.Second
	slowStreak = 2 * concurrency
)

// A host carries the requests to one registry, its token service and its blob store.
// Once it has given up on the registry, every request fails at once for the same cause.
type host struct {
	url      *url.URL
	registry name.Registry
	base     http.RoundTripper
	slots    *semaphore.Weighted
	limiter  *rate.Limiter

	alive          context.Context
	giveUp         context.CancelCauseFunc
	failures, slow atomic.Int64

	challenge cache.Memo[struct{}, *transport.Challenge]
	probes    cache.Memo[Login, struct{}]
	// refused maps each Login that the registry has turned down to that error.
	refused sync.Map
}

func newHost(endpoint Endpoint) (*host, error) {
	u, err := url.Parse(endpoint.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("its api_url is not an http or https URL")
	}
	registry, err := name.NewRegistry(u.Host)
	if err != nil {
		return nil, err
	}
	base := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     &tls.Config{InsecureSkipVerify: endpoint.Insecure}, //nolint:gosec // As registries.conf says.
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: concurrency,
	}
	if endpoint.CA != "" {
		if base.TLSClientConfig.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		base.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(endpoint.CA))
	}
	h := &host{url: u, registry: registry, base: base, slots: semaphore.NewWeighted(concurrency), limiter: rate.NewLimiter(rate.Inf, 1)}
	if endpoint.Limit > 0 {
		h.limiter.SetLimit(rate.Limit(endpoint.Limit))
	}
	h.alive, h.giveUp = context.WithCancelCause(context.Background())
	return h, nil
}

// RoundTrip sends a request that has no body, and repeats it while the failure may pass.
func (h *host) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(h.alive, cancel)()

	for attempt, delay := 1, firstDelay; h.alive.Err() == nil && ctx.Err() == nil; attempt, delay = attempt+1, 2*delay {
		resp, err := h.send(ctx, req)
		wait := delay + rand.N(delay/2) //nolint:gosec // Jitter.
		switch {
		case ctx.Err() != nil:
			continue
		case errors.Is(err, ErrLimit), err == nil && !passing(resp.StatusCode):
			return resp, err
		case err == nil:
			if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
				wait = max(wait, time.Duration(seconds)*time.Second)
			}
			err = fmt.Errorf("it keeps answering %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
		default:
			if lasting := lastingFault(err); lasting != nil {
				h.giveUp(lasting)
				continue
			}
		}
		if attempt == attempts || wait > pingTimeout {
			if err = storage.Because(ErrDown, err); h.failures.Add(1) >= maxFailures {
				h.giveUp(err)
			}
			return nil, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	if h.alive.Err() != nil {
		return nil, context.Cause(h.alive)
	}
	return nil, ctx.Err()
}

func passing(status int) bool {
	return status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
}

// lastingFault names a failure of the connection that another attempt would not cure, or returns nil.
func lastingFault(err error) error {
	var untrusted *tls.CertificateVerificationError
	var notTLS tls.RecordHeaderError
	var op *net.OpError
	switch {
	case errors.Is(err, ErrDown):
		return err
	case errors.As(err, &untrusted):
		return storage.Because(ErrCertificate, untrusted.Err)
	case errors.As(err, &notTLS):
		return storage.Because(ErrPlainHTTP, errors.New("it speaks plain HTTP, not HTTPS"))
	case errors.As(err, &op) && (op.Op == "dial" || op.Op == "proxyconnect"):
		return storage.Because(ErrDown, op)
	}
	return nil
}

// send makes one attempt. It reads the whole body, so that the timeout and the slot cover that too.
func (h *host) send(ctx context.Context, req *http.Request) (*http.Response, error) {
	if err := h.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.slots.Release(1)
	if err := h.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	timeout, limit := requestTimeout, int64(maxOtherBytes)
	switch {
	case strings.HasSuffix(req.URL.Path, "/v2/"):
		timeout = pingTimeout
	case strings.HasSuffix(req.URL.Path, "/tags/list"):
		limit = maxListBytes
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	started := time.Now()
	resp, err := h.base.RoundTrip(req.WithContext(ctx))
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(resp.Body, limit+1))
		_ = resp.Body.Close()
	}
	switch took := time.Since(started); {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, storage.Because(ErrDown, fmt.Errorf("it gave no answer within %s", timeout))
	case err != nil:
		return nil, err
	case int64(len(body)) > limit:
		return nil, storage.Because(ErrLimit, fmt.Errorf("an answer is larger than %d MiB, which is the limit", limit>>20))
	case took < slowAnswer:
		h.slow.Store(0)
	case h.slow.Add(1) >= slowStreak:
		return nil, storage.Because(ErrDown, fmt.Errorf("it takes more than %s for every answer", slowAnswer))
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
