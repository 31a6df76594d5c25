package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

var ownAccessReviews = Kind{"authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews"}

// Identity tells the cluster from any other. Two tunnels may have one address, but not one certificate authority.
func (c *Client) Identity() (string, error) {
	config := rest.CopyConfig(c.config)
	err := rest.LoadTLSFiles(config)
	return c.host + " " + string(config.CAData), err
}

// Allows reports whether the server says that this connection may do something. Every account may ask that.
func (c *Client) Allows(ctx context.Context, verb string, kind Kind, ref object.Ref) bool {
	allowed, err := c.review(ctx, verb, kind, ref)
	return err == nil && allowed
}

func (c collection) Denies(ctx context.Context, verb string, ref object.Ref) bool {
	allowed, err := c.client.review(ctx, verb, c.kind, ref)
	return err == nil && !allowed
}

func (c *Client) review(ctx context.Context, verb string, kind Kind, ref object.Ref) (allowed bool, err error) {
	review := ownAccessReviews.New(object.Ref{})
	review.Ensure("spec").SetStringMap("resourceAttributes", map[string]string{
		"verb": verb, "group": schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).Group, "resource": kind.Plural,
		"namespace": ref.Namespace, "name": ref.Name,
	})
	data, err := c.API(ownAccessReviews).Create(ctx, review)
	if err != nil {
		return false, err
	}
	answer, err := object.Parse(data)
	return answer.Child("status")["allowed"] == true, err
}
