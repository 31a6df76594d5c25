package resources

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// namespaced is embedded by each resource that is one Kubernetes object, to give it an identity.
// Such a resource calls setIdentity in Create, Read and Update.
type namespaced struct{}

func (namespaced) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"name":      identityschema.StringAttribute{RequiredForImport: true, Description: "The object's name."},
		"namespace": identityschema.StringAttribute{OptionalForImport: true, Description: "The object's namespace. Default: the provider's."},
	}}
}

func refValues(ref object.Ref) tfschema.Values {
	return tfschema.Values{"name": tftypes.NewValue(tftypes.String, ref.Name), "namespace": tftypes.NewValue(tftypes.String, ref.Namespace)}
}

func setIdentity(identity *tfsdk.ResourceIdentity, ref object.Ref) {
	if identity != nil {
		identity.Raw = tfschema.Overlay(identity.Raw, refValues(ref))
	}
}

// importRef reads the id or the identity of an import. It leaves a state that holds only
// the name and namespace, by which isImport knows it.
func importRef(namespace string, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := req.ID
	if id == "" && req.Identity != nil {
		identity := tfschema.Split(req.Identity.Raw)
		id = cmp.Or(identity.GetString("namespace"), namespace) + "/" + identity.GetString("name")
	}
	ref, err := object.ParseID(id, namespace)
	if err != nil {
		resp.Diagnostics.AddError("Invalid import id", prose.Sentence(err))
		return
	}
	resp.State.Raw = tfschema.Overlay(resp.State.Raw, refValues(ref))
	setIdentity(resp.Identity, ref)
}

// isImport reports whether a state has not been read yet.
func isImport(state tftypes.Value) bool { return tfschema.Split(state).GetString("id") == "" }
