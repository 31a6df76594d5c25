package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

var ownAccessReviews = Kind{"authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews"}

// Host returns the server's address, without any login.
func (c *Client) Host() string { return c.host }

// Allows reports whether the server says that this connection may do something. Every account may ask that.
func (c *Client) Allows(ctx context.Context, verb string, kind Kind, ref object.Ref) bool {
	review := ownAccessReviews.New(object.Ref{})
	review.Ensure("spec").SetStringMap("resourceAttributes", map[string]string{
		"verb": verb, "group": schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).Group, "resource": kind.Plural,
		"namespace": ref.Namespace, "name": ref.Name,
	})
	data, err := c.API(ownAccessReviews).Create(ctx, review)
	if err != nil {
		return false
	}
	answer, err := object.Parse(data)
	return err == nil && answer.Child("status")["allowed"] == true
}
