package argocd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// requestTimeout allows for a render, to which Argo CD gives 60 seconds, and for a list of thousands.
const requestTimeout = 90 * time.Second

const (
	// maxClockSkew is for how long after connecting a token may be refused as too new.
	maxClockSkew   = 15 * time.Second
	clockSkewDelay = 250 * time.Millisecond
)

// A session makes requests to the REST gateway.
type session struct {
	base   url.URL
	client *http.Client
	// transport is the client's transport without the configured headers.
	transport *http.Transport
	token     string
	// opened is when the session got its token. loggedIn is set if it got it with a password.
	opened   time.Time
	loggedIn bool
	// proxyAuth is set if the configured headers use Authorization for a proxy.
	proxyAuth bool
	version   *semver.Version
	// namespace is the one that Argo CD runs in, once it has been read.
	namespace atomic.Pointer[string]
	// redactor hides the credentials that the session sends.
	redactor redact.Redactor
}

type apiRequest struct {
	method string
	// path is escaped already.
	path  string
	query url.Values
	body  object.Object
}

// stream makes a request and hands the body of a successful reply to read.
func (s *session) stream(ctx context.Context, r apiRequest, read func(*json.Decoder) error) error {
	for {
		err := s.streamOnce(ctx, r, read)
		// A replica whose clock is behind refuses a new token, and does nothing, until its clock has caught up.
		if !errors.Is(err, errTokenTooNew) || time.Since(s.opened) > maxClockSkew || request.Sleep(ctx, clockSkewDelay) != nil {
			return err
		}
	}
}

func (s *session) streamOnce(ctx context.Context, r apiRequest, read func(*json.Decoder) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var body bytes.Buffer
	if r.body != nil {
		if err := json.NewEncoder(&body).Encode(r.body); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, s.base.String()+r.path, &body)
	if err != nil {
		return err
	}
	req.URL.RawQuery = r.query.Encode()
	// Argo CD demands this of a DELETE too.
	req.Header.Set("Content-Type", "application/json")
	switch {
	case s.token == "":
	case s.proxyAuth:
		req.Header.Set("Grpc-Metadata-Token", s.token)
	default:
		req.Header.Set("Authorization", "Bearer "+s.token)
	}

	resp, err := s.client.Do(req)
	if err != nil {
		return s.explainTransport(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || !strings.Contains(resp.Header.Get("Content-Type"), "json") {
		return s.explainReply(resp)
	}
	reply := &watchedReader{Reader: resp.Body}
	err = read(json.NewDecoder(reply))
	if err != nil && reply.err != nil {
		return s.explainTransport(reply.err)
	}
	// Only a connection that was read to its end is used again.
	_, _ = io.Copy(io.Discard, io.LimitReader(resp.Body, maxErrorBody))
	return err
}

// A watchedReader remembers a failure to read, to tell a broken connection from a bad reply.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

// ask makes a request and decodes its reply.
func ask[T any](ctx context.Context, s *session, r apiRequest) (T, error) {
	var reply T
	err := s.stream(ctx, r, func(d *json.Decoder) error { return d.Decode(&reply) })
	return reply, err
}

// eachElement calls each for the elements of the list under key, holding one at a time.
func eachElement[T any](d *json.Decoder, key string, each func(T) error) error {
	if _, err := d.Token(); err != nil {
		return err
	}
	for d.More() {
		name, err := d.Token()
		if err != nil {
			return err
		}
		if name == key {
			break
		}
		if err := d.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	// An empty list is null, or left out.
	opening, err := d.Token()
	if opening != json.Delim('[') {
		return err
	}
	for d.More() {
		var element T
		if err := d.Decode(&element); err != nil {
			return err
		}
		if err := each(element); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

// readNamespace returns the namespace that Argo CD runs in.
func (s *session) readNamespace(ctx context.Context) (string, error) {
	if known := s.namespace.Load(); known != nil {
		return *known, nil
	}
	r := apiRequest{method: http.MethodGet, path: "/api/v1/settings"}
	settings, err := ask[struct{ ControllerNamespace string }](ctx, s, r)
	if err == nil {
		s.namespace.Store(&settings.ControllerNamespace)
	}
	return settings.ControllerNamespace, err
}
