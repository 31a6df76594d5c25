// Package resources holds the provider's resources, data sources and functions: their schemas and thin CRUD.
// It converts between Terraform's values and Go's. The work itself is done by packages apply and audit.
package resources

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// A resourceType describes one type of resource, for its schema and its messages.
type resourceType struct {
	typeName string
	// noun is what messages call the thing that the resource manages.
	noun   string
	doc    string
	fields tfschema.Fields

	// kind is set if the resource is one whole Kubernetes object.
	kind kube.Kind
	// installer names the program that brings the kind's CustomResourceDefinition.
	installer string
}

// baseResource is embedded by every resource.
type baseResource struct {
	*resourceType
	// run is nil during validate.
	run *apply.Run
}

func (r *baseResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
}

func (r *baseResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.fields.Schema(r.doc)
}

func (r *baseResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.run, _ = req.ProviderData.(*apply.Run)
}

// lacksKubernetes fails the plan of a resource that only Kubernetes serves, if the provider has only Argo CD's API.
func (r *baseResource) lacksKubernetes(diags *diag.Diagnostics) bool {
	_, err := r.run.Kubernetes()
	lacks := errors.Is(err, client.ErrNoKubernetes)
	if lacks {
		diags.AddError(r.typeName+" needs the kubernetes block", finding.Sentence(err))
	}
	return lacks
}
