package kube

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
)

// unknownField finds the fields in a refusal by strict validation, which names them only in its message.
var unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)

// classify explains an error, and marks it with its cause from package store or request.
func (c collection) classify(ctx context.Context, err error, connected bool) error {
	var status *apierrors.StatusError
	if !errors.As(err, &status) {
		return c.client.classifyTransport(err, connected)
	}
	code := int(status.ErrStatus.Code)
	if apierrors.IsUnexpectedServerError(err) {
		// client-go quotes a reply that is no Kubernetes status. It may be a gateway's, and echo the request's headers.
		status.ErrStatus.Message = fmt.Sprintf("the reply was %d %s", code, http.StatusText(code))
	}
	switch {
	case apierrors.IsNotFound(err):
		// A 404 that names no object may come from a gateway, and does not prove that the object is gone.
		details := status.ErrStatus.Details
		if details != nil && details.Name != "" && !apierrors.IsUnexpectedServerError(err) {
			return request.Because(store.ErrNotFound, err)
		}
		return c.missingKind(ctx)
	case apierrors.IsAlreadyExists(err):
		return request.Because(store.ErrExists, err)
	case apierrors.IsConflict(err):
		return request.Because(store.ErrConflict, err)
	case apierrors.IsForbidden(err):
		return request.Because(store.ErrForbidden, err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s refused the credentials, which may have expired: %w", c.client.host, err)
	case request.IsTransientStatus(code), code == http.StatusGone:
		// A 410 says that a list took too long between its pages, and must start over.
		return request.Because(request.ErrUnavailable,
			fmt.Errorf("the cluster at %s keeps failing (HTTP %d): %w", c.client.host, code, err))
	}
	var fields []string
	for _, match := range unknownField.FindAllStringSubmatch(status.ErrStatus.Message, -1) {
		fields = append(fields, match[1])
	}
	if len(fields) > 0 {
		return &store.UnknownFieldsError{Fields: fields}
	}
	return err
}

// missingKind confirms that the API server itself lacks the kind. A 404 from a gateway must not empty the state.
func (c collection) missingKind(ctx context.Context) error {
	var groups metav1.APIGroupList
	if !c.client.discover(ctx, "/apis", &groups) || len(groups.Groups) == 0 {
		return fmt.Errorf("%s answers 404, but not as a Kubernetes API server does. "+
			"Check the address of the cluster", c.client.host)
	}
	var resources metav1.APIResourceList
	if c.kind.core() || slices.Contains(metav1.ExtractGroupVersions(&groups), c.kind.APIVersion) {
		served := func(r metav1.APIResource) bool { return r.Name == c.kind.Plural }
		if !c.client.discover(ctx, c.kind.path(), &resources) || slices.ContainsFunc(resources.APIResources, served) {
			return request.Because(request.ErrUnavailable,
				fmt.Errorf("a gateway in front of the cluster at %s answers 404 for %s, which the cluster has",
					c.client.host, c.kind.Plural))
		}
	}
	return request.Because(store.ErrNoKind, fmt.Errorf("the cluster at %s has no CustomResourceDefinition for %s (%s)",
		c.client.host, c.kind.Kind, c.kind.APIVersion))
}

// discover reads a discovery document, and reports whether that worked.
func (c *Client) discover(ctx context.Context, path string, document runtime.Object) bool {
	data, err := c.rest.Get().AbsPath(path).MaxRetries(0).DoRaw(ctx)
	return err == nil && json.Unmarshal(data, document) == nil
}

func (c *Client) classifyTransport(err error, connected bool) error {
	var untrusted *tls.CertificateVerificationError
	var op *net.OpError
	switch {
	case errors.As(err, &untrusted):
		return fmt.Errorf("the certificate of the cluster at %s is not trusted: %w. "+
			"Set cluster_ca_certificate, or tls_server_name", c.host, err)
	case errors.Is(err, context.Canceled):
		return err
	case connected:
		return request.Because(request.ErrUnavailable, fmt.Errorf("the cluster at %s did not answer: %w", c.host, err))
	case errors.As(err, &op), os.IsTimeout(err), errors.Is(err, io.EOF):
		return request.Because(request.ErrUnreachable, fmt.Errorf("cannot reach the cluster at %s: %w. "+
			"Check the provider's kubernetes block and the network", c.host, err))
	}
	return fmt.Errorf("cannot connect to the cluster at %s: %w", c.host, err)
}
