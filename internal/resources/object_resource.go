package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// objectResource is embedded by each resource that is one whole Kubernetes object. It gives the resource an identity
// and an import. Such a resource calls setIdentity in Create and Update, and readLive in Read.
type objectResource struct{ baseResource }

func newObjectResource(t *resourceType) objectResource {
	return objectResource{baseResource{resourceType: t}}
}

func (*objectResource) IdentitySchema(
	_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse,
) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true, Description: "The object's name."},
		"namespace": identityschema.StringAttribute{
			OptionalForImport: true, Description: "The object's namespace. Default: the provider's `namespace`.",
		},
	}}
}

func refValues(ref object.Ref) tfschema.Values {
	return tfschema.Values{
		"name":      tftypes.NewValue(tftypes.String, ref.Name),
		"namespace": tftypes.NewValue(tftypes.String, ref.Namespace),
	}
}

func setIdentity(identity *tfsdk.ResourceIdentity, ref object.Ref) {
	if identity != nil {
		identity.Raw = tfschema.Overlay(identity.Raw, refValues(ref))
	}
}

// ImportState leaves a state that holds only the name and the namespace. Read does the rest.
func (r *objectResource) ImportState(_ context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := req.ID
	if id == "" && req.Identity != nil {
		identity := metadataOf(req.Identity.Raw)
		id = cmp.Or(identity.Namespace, r.run.Namespace) + "/" + identity.Name
	}
	ref, err := object.ParseID(id, r.run.Namespace)
	if err != nil {
		resp.Diagnostics.AddError("Invalid import id", finding.Sentence(err))
		return
	}
	resp.State.Raw = tfschema.Overlay(resp.State.Raw, refValues(ref))
	setIdentity(resp.Identity, ref)
}

func idOf(v tftypes.Value) string { return tfschema.Split(v).GetString("id") }

// isUnread reports whether a state comes from an import or a move, and has not been read yet.
func isUnread(state tftypes.Value) bool { return idOf(state) == "" }

// refusesUnread fails the plan of a state that was moved, and has not been read since.
func (r *objectResource) refusesUnread(state tftypes.Value, diags *diag.Diagnostics) bool {
	unread := !state.IsNull() && isUnread(state)
	if unread {
		diags.AddError(fmt.Sprintf("%s %s has not been read yet", r.noun, metadataOf(state).Ref),
			"A move from another resource takes the spec from the cluster. Plan once without -refresh=false.")
	}
	return unread
}

// A readTarget is the object of a refresh, an import or a move.
type readTarget struct {
	ref object.Ref
	// moved is set if private state shows that the state comes from a move. Its metadata can show that too.
	moved bool
}

// readLive returns the live object. It returns nil if the object is gone or cannot be read, and has then completed resp.
func (r *objectResource) readLive(
	ctx context.Context, target readTarget, req resource.ReadRequest, resp *resource.ReadResponse,
) object.Object {
	setIdentity(resp.Identity, target.ref)
	unread := isUnread(req.State.Raw)
	importing := unread && !target.moved && !hasMovedMetadata(req.State.Raw)

	var live object.Object
	objectStore, err := r.run.Store(r.kind)
	switch {
	case err != nil:
	case unread:
		live, err = objectStore.Get(ctx, target.ref)
	case isUnconfirmed(req.State.Raw):
		live, err = readUnconfirmed(ctx, objectStore, target.ref, resp.Private)
	default:
		live, err = objectStore.Read(ctx, target.ref)
	}
	switch {
	case err == nil:
		resp.Diagnostics.Append(r.warnIfDeleting(live)...)
		return live
	case importing:
		resp.Diagnostics.Append(r.failed("import", target.ref, err))
	case store.IsAbsent(err):
		resp.State.RemoveResource(ctx)
	case errors.Is(err, client.ErrUnknownConnection) && !unread:
		// The state stays as it is.
	case errors.Is(err, store.ErrForbidden) && r.kind == kube.Secrets && !unread:
		resp.Diagnostics.Append(diagnosticsOf(r.run.SkipSecretRefresh(err), nil)...)
	default:
		resp.Diagnostics.Append(r.failed("read", target.ref, err))
	}
	return nil
}

// warnIfDeleting says that an object is being deleted. Until it is gone, it would otherwise give a clean plan.
func (r *objectResource) warnIfDeleting(live object.Object) diag.Diagnostics {
	if !live.Deleting() {
		return nil
	}
	summary := fmt.Sprintf("%s %s is being deleted", r.noun, live.Ref())
	detail := finding.Sentence(&store.StuckDeletionError{Object: live}) + " Once it is gone, a plan will create it again."
	return diag.Diagnostics{diag.NewWarningDiagnostic(summary, detail)}
}
