package kube

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// pageSize keeps a page of Applications with large statuses near 10 MB.
const pageSize = "200"

// FieldManager is the name under which the API server records our writes.
const FieldManager = "argoimage"

// A collection is the store.API of one kind.
type collection struct {
	client *Client
	kind   Kind
}

func (c collection) request(method string, ref object.Ref) *rest.Request {
	// The Store retries, since only it knows whether a repeated write is safe.
	req := c.client.rest.Verb(method).AbsPath(c.kind.path()).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(c.kind.Plural).MaxRetries(0)
	if ref.Name != "" {
		req.Name(ref.Name)
	}
	return req
}

func (c collection) do(ctx context.Context, req *rest.Request) ([]byte, error) {
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	result := req.Do(traced)
	if apierrors.IsUnauthorized(result.Error()) && c.client.renewsCredentials() {
		slog.DebugContext(ctx, "Retrying with new credentials")
		// client-go has left the refused token in the request, and would send it again.
		result = req.SetHeader("Authorization").Do(traced)
	}
	if err := result.Error(); err != nil {
		return nil, c.client.redactor.Error(c.classify(ctx, err, connected.Load()))
	}
	return result.Raw()
}

func (c collection) Get(ctx context.Context, ref object.Ref) ([]byte, error) {
	return c.do(ctx, c.request(http.MethodGet, ref))
}

// List asks for the next page while each goes through the last, so that the server and the client work at the same time.
func (c collection) List(ctx context.Context, query store.Query, each func([]byte) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pages := make(chan page)
	var listErr error
	go func() {
		defer close(pages)
		listErr = c.sendPages(ctx, query, pages)
	}()
	for p := range pages {
		for _, item := range p.Items {
			if err := each(item); err != nil {
				return err
			}
		}
	}
	return listErr
}

// A page is one reply to a list.
type page struct {
	Metadata metav1.ListMeta
	Items    []json.RawMessage
}

func (c collection) sendPages(ctx context.Context, query store.Query, pages chan<- page) error {
	for next := ""; ; {
		req := c.request(http.MethodGet, object.Ref{Namespace: query.Namespace}).Param("limit", pageSize)
		if query.Selector != "" {
			req.Param("labelSelector", query.Selector)
		}
		if query.Name != "" {
			req.Param("fieldSelector", "metadata.name="+query.Name)
		}
		if next != "" {
			req.Param("continue", next)
		}
		data, err := c.do(ctx, req)
		if err != nil {
			return err
		}
		var p page
		if err := json.Unmarshal(data, &p); err != nil {
			return err
		}
		select {
		case pages <- p:
		case <-ctx.Done():
			return ctx.Err()
		}
		next = p.Metadata.Continue
		if next == "" {
			return nil
		}
	}
}

func (c collection) Create(ctx context.Context, o object.Object) ([]byte, error) {
	return c.write(ctx, c.request(http.MethodPost, object.Ref{Namespace: o.Ref().Namespace}), o)
}

// Replace is a PUT, not a merge patch, in which a null of Helm's values would mean "delete".
func (c collection) Replace(ctx context.Context, o object.Object) ([]byte, error) {
	return c.write(ctx, c.request(http.MethodPut, o.Ref()), o)
}

func (c collection) write(ctx context.Context, req *rest.Request, o object.Object) ([]byte, error) {
	body, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	return c.do(ctx, req.Param("fieldManager", FieldManager).Param("fieldValidation", metav1.FieldValidationStrict).
		SetHeader("Content-Type", "application/json").Body(body))
}

// Delete names no propagation policy, which would overrule the finalizer "orphan". The default is a background deletion.
func (c collection) Delete(ctx context.Context, ref object.Ref) error {
	_, err := c.do(ctx, c.request(http.MethodDelete, ref))
	return err
}
