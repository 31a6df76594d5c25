package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"google.golang.org/grpc/codes"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Client is the store.API of Applications, under Argo CD's own access control. It is safe for concurrent use.
type Client struct {
	connector
	// creating holds a lock for each name. Argo CD reports success to both of two equal creates.
	creating cache.Memo[string, *sync.Mutex]
	// deleted holds the ids whose deletion Argo CD has accepted from this Client.
	deleted sync.Map
}

var _ store.API = (*Client)(nil)

// New returns a Client that checks config, connects and logs in on first use.
func New(config Config) *Client { return &Client{connector: connector{config: config}} }

const applicationsPath = "/api/v1/applications"

// applicationRequest returns a request about one Application.
func applicationRequest(method string, ref object.Ref) apiRequest {
	path := applicationsPath + "/" + url.PathEscape(ref.Name)
	return apiRequest{method: method, path: path, query: url.Values{"appNamespace": {ref.Namespace}}}
}

// List returns the Applications that the account may read, from the server's cache.
func (c *Client) List(ctx context.Context, query store.Query, each func(item []byte) error) error {
	s, err := c.connect(ctx)
	if err != nil {
		return err
	}
	filter := url.Values{"appNamespace": {query.Namespace}, "selector": {query.Selector}}
	// Argo CD stops at the first Application of a name, so it would miss those of other namespaces.
	if query.Name != "" && query.Namespace != "" {
		filter.Set("name", query.Name)
	}
	return s.list(ctx, filter, each)
}

func (s *session) list(ctx context.Context, query url.Values, each func([]byte) error) error {
	return s.stream(ctx, apiRequest{method: http.MethodGet, path: applicationsPath, query: query}, func(d *json.Decoder) error {
		return eachElement(d, "items", func(item json.RawMessage) error { return each(item) })
	})
}

// Create reads first, since Argo CD reports success if an equal Application exists.
func (c *Client) Create(ctx context.Context, o object.Object) ([]byte, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkFields(o, "", s.version); err != nil {
		return nil, err
	}
	ref := o.Ref()
	lock, _ := c.creating.Do(ref.String(), func() (*sync.Mutex, error) { return new(sync.Mutex), nil })
	lock.Lock()
	defer lock.Unlock()
	c.deleted.Delete(ref.String())

	if !s.isKnownAbsent(ctx, ref) {
		if err := s.confirmAbsent(ctx, ref); err != nil {
			return nil, err
		}
	}
	data, err := ask[json.RawMessage](ctx, s, write(apiRequest{method: http.MethodPost, path: applicationsPath}, o))
	if err != nil && !request.IsTransient(err) {
		if _, elsewhere := s.get(ctx, ref, ""); elsewhere == nil {
			return nil, existsError(ref)
		}
		if takenElsewhere(err) {
			return nil, fmt.Errorf("the name %s is taken by an Application in a project that this account may not "+
				"read. Choose another", ref)
		}
	}
	// A create that fails because Argo CD cannot reach its cluster has no code that says so. A read tells.
	if refused(err, codes.Unknown) {
		if outage := s.confirmAbsent(ctx, ref); request.IsTransient(outage) {
			return nil, outage
		}
	}
	return data, s.explainDenial(ctx, err, "create", ref)
}

// confirmAbsent fails unless a read shows that an Application's project does not have it.
func (s *session) confirmAbsent(ctx context.Context, ref object.Ref) error {
	_, err := s.get(ctx, ref, cmp.Or(ref.Project, defaultProject))
	switch {
	case err == nil:
		return existsError(ref)
	case refused(err, codes.NotFound):
		return nil
	}
	return s.explainDenial(ctx, err, "get", ref)
}

func existsError(ref object.Ref) error {
	return request.Because(store.ErrExists, fmt.Errorf("the Application %s exists already", ref))
}

// Replace has no precondition: Argo CD ignores the resourceVersion. It keeps the status and any running operation.
func (c *Client) Replace(ctx context.Context, o object.Object) ([]byte, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkFields(o, "", s.version); err != nil {
		return nil, err
	}
	data, err := ask[json.RawMessage](ctx, s, write(applicationRequest(http.MethodPut, o.Ref()), o))
	return data, s.explainDenial(ctx, err, "update", o.Ref())
}

// write completes a request that stores o. Validation would render the source, and so
// refuse every change while that is broken; the project and destination are checked regardless.
func write(r apiRequest, o object.Object) apiRequest {
	r.query = url.Values{"validate": {"false"}}
	r.body = object.Object{"metadata": o["metadata"], "spec": o["spec"]}
	return r
}

// Delete names the cascade that the finalizers ask for. By default Argo CD would always cascade.
func (c *Client) Delete(ctx context.Context, ref object.Ref) error {
	s, err := c.connect(ctx)
	if err != nil {
		return err
	}
	data, err := c.Get(ctx, ref)
	if err != nil {
		return err
	}
	live, err := object.Parse(data)
	if err != nil {
		return err
	}
	r := applicationRequest(http.MethodDelete, ref)
	policy, cascades := application.Cascade(live)
	r.query.Set("cascade", strconv.FormatBool(cascades))
	if cascades {
		r.query.Set("propagationPolicy", policy)
	}

	_, err = ask[json.RawMessage](ctx, s, r)
	switch {
	case err == nil:
		c.deleted.Store(ref.String(), true)
	case refused(err, codes.InvalidArgument):
		return fmt.Errorf("%w. Its API cannot delete an Application without its project: restore the project, "+
			"or use kubectl", err)
	case refused(err, codes.PermissionDenied), refused(err, codes.NotFound):
		// Its finalizers may have let it go since the read.
		if _, gone := c.Get(ctx, live.Ref()); errors.Is(gone, store.ErrNotFound) {
			return gone
		}
	}
	return s.explainDenial(ctx, err, "delete", live.Ref())
}
