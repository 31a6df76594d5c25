package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/Masterminds/semver/v3"
	"google.golang.org/grpc/codes"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const setsPath = "/api/v1/applicationsets"

// upsertsAnywhere is the first version whose upsert honours the namespace. Earlier ones update the set
// of the same name in Argo CD's own namespace, if there is one.
var upsertsAnywhere = semver.MustParse("3.2.0-0")

// sets is the store.API of ApplicationSets. It never asks for a dry run, which Argo CD 2.12 carries out for real.
type sets struct{ *connector }

// ApplicationSets returns the store.API of ApplicationSets, which shares the Client's connection.
func (c *Client) ApplicationSets() store.API { return sets{&c.connector} }

func setRequest(method string, ref object.Ref) apiRequest {
	path := setsPath + "/" + url.PathEscape(ref.Name)
	return apiRequest{method: method, path: path, query: url.Values{"appsetNamespace": {ref.Namespace}}}
}

// send makes a request about one set. action is the one that Argo CD's policy must allow.
func (a sets) send(ctx context.Context, r apiRequest, action string, ref object.Ref) ([]byte, error) {
	s, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	data, err := ask[json.RawMessage](ctx, s, r)
	switch {
	case refused(err, codes.NotFound):
		// Unlike for an Application, Argo CD says this only of a set that does not exist.
		return nil, request.Because(store.ErrNotFound, fmt.Errorf("the ApplicationSet %s does not exist", ref))
	case refused(err, codes.PermissionDenied):
		return nil, fmt.Errorf(`%w. The account needs the policy "applicationsets, %s" for the project of the set's template`,
			err, action)
	case err != nil && strings.Contains(err.Error(), "is not permitted"):
		return nil, fmt.Errorf("%w. Put the set in Argo CD's own namespace, or in one of its application.namespaces", err)
	}
	return data, err
}

func (a sets) Get(ctx context.Context, ref object.Ref) ([]byte, error) {
	return a.send(ctx, setRequest(http.MethodGet, ref), "get", ref)
}

func (a sets) List(ctx context.Context, query store.Query, each func(item []byte) error) error {
	s, err := a.connect(ctx)
	if err != nil {
		return err
	}
	filter := url.Values{"appsetNamespace": {query.Namespace}, "selector": {query.Selector}}
	return s.stream(ctx, apiRequest{method: http.MethodGet, path: setsPath, query: filter}, func(d *json.Decoder) error {
		return eachElement(d, "items", func(item json.RawMessage) error { return each(item) })
	})
}

// Create reads first, since Argo CD may report success if an equal set exists.
func (a sets) Create(ctx context.Context, o object.Object) ([]byte, error) {
	_, err := a.Get(ctx, o.Ref())
	if err == nil {
		return nil, request.Because(store.ErrExists, fmt.Errorf("the ApplicationSet %s exists already", o.Ref()))
	}
	if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return a.post(ctx, o, nil, "create")
}

// Replace is an upsert, the only update that there is. It has no precondition, and cannot remove a label or an annotation.
func (a sets) Replace(ctx context.Context, o object.Object) ([]byte, error) {
	s, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	if s.version.LessThan(upsertsAnywhere) {
		own, err := s.readNamespace(ctx)
		if err != nil {
			return nil, err
		}
		if own != o.Ref().Namespace {
			return nil, fmt.Errorf("the API of Argo CD %s can update a set only in its own namespace, %q, so nothing was written. "+
				"Upgrade to 3.2 or later, or manage this set through a provider that has only a kubernetes block",
				s.version.Original(), own)
		}
	}
	return a.post(ctx, o, url.Values{"upsert": {"true"}}, "create and update")
}

func (a sets) post(ctx context.Context, o object.Object, query url.Values, action string) ([]byte, error) {
	s, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkFields(o.Child("spec", "template"), "spec.template.", s.version); err != nil {
		return nil, err
	}
	// Argo CD tries a create first, which fails on the fields that the server sets, such as the resourceVersion.
	body := object.New("", "", o.Ref())
	body.MergeMetadata(object.Metadata{}, o.Metadata())
	body.SetChild("spec", o.Child("spec"))
	return a.send(ctx, apiRequest{method: http.MethodPost, path: setsPath, query: query, body: body}, action, o.Ref())
}

func (a sets) Delete(ctx context.Context, ref object.Ref) error {
	_, err := a.send(ctx, setRequest(http.MethodDelete, ref), "delete", ref)
	return err
}
