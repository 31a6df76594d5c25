// Package resources holds the provider's resources, data sources and functions: their schemas and thin CRUD.
// It converts between Terraform's values and Go's. The work itself is done by package session.
package resources

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// configured is embedded by each resource to receive the Session, which is nil during validate.
type configured struct{ session *session.Session }

func (c *configured) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.session, _ = req.ProviderData.(*session.Session)
}

// lacksKubernetes fails the plan of a resource that only Kubernetes serves, if the provider has only Argo CD's API.
func (c *configured) lacksKubernetes(s subject, diags *diag.Diagnostics) bool {
	_, err := c.session.Kubernetes()
	lacks := errors.Is(err, session.ErrNoKubernetes)
	if lacks {
		diags.AddError(s.typeName+" needs the kubernetes block", prose.Sentence(err))
	}
	return lacks
}

// argumentsOf decodes some fields of a configuration, a plan or a state into the struct that goes with them.
func argumentsOf[T any](fields tfschema.Fields, v tftypes.Value) T {
	arguments, _ := tfschema.As[T](fields, v) // A test holds each struct to its fields, so this cannot fail.
	return arguments
}

// jsonOf is the inverse of argumentsOf, up to the JSON that the fields decode.
func jsonOf[T any](arguments T) object.Object {
	o, _ := object.From(arguments) // Arguments are only strings, numbers and booleans.
	return o
}
