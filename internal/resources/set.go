package resources

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/shortcut"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

var (
	_ shortcut.Resource                = (*setResource)(nil)
	_ resource.ResourceWithImportState = (*setResource)(nil)
	_ resource.ResourceWithMoveState   = (*setResource)(nil)
)

var setSubject = subject{typeName: "argoimage_application_set", kind: "ApplicationSet", installer: "Argo CD"}

type setResource struct {
	configured
	namespaced
}

// NewApplicationSet returns argoimage_application_set.
func NewApplicationSet() resource.Resource { return &setResource{} }

func (r *setResource) PrivateKey() string { return "" }

func (r *setResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = setSubject.typeName
}

func (r *setResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = setFields.Schema(setDoc)
}

func (r *setResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(validateSet(req.Config.Raw)...)
}

func (r *setResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var prior *session.DeclaredSet
	if !req.State.Raw.IsNull() {
		prior = new(setOf(req.State.Raw))
	}
	if req.Plan.Raw.IsNull() {
		if prior != nil {
			resp.Diagnostics.Append(diagnosticsOf(r.session.PlanSetDeletion(ctx, *prior, false), nil)...)
		}
		return
	}
	if setSubject.refusesUnread(req.State.Raw, &resp.Diagnostics) {
		return
	}
	planFields(setFields, r.session.Namespace, req, resp)
	want := setOf(resp.Plan.Raw)
	rounded := r.session.CheckRoundedNumbers(want.Ref, want.Ignored, setFields.RoundedNumbers(req.Config.Raw, ""))
	locateField := func(f check.Finding) path.Path { return setFields.Locate(path.Empty(), f.Field) }
	resp.Diagnostics.Append(diagnosticsOf(rounded, locateField)...)
	if len(resp.RequiresReplace) > 0 {
		resp.Diagnostics.Append(diagnosticsOf(r.session.PlanSetDeletion(ctx, *prior, true), nil)...)
		prior = nil
	}
	switch {
	case resp.Diagnostics.HasError():
	case shapeKnown(resp.Plan.Raw):
		resp.Diagnostics.Append(diagnosticsOf(r.session.PlanSet(ctx, prior, want), setLocator(want))...)
	case prior != nil:
		// A block that is not known yet looks like no block, so a preview would be wrong.
		resp.Diagnostics.AddWarning(fmt.Sprintf("The plan cannot say what happens to the Applications of %s", prior.Ref),
			"Some of the set's settings are known only after apply. "+
				"The change may delete Applications, or drop their tags.")
	}
}

func (r *setResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	write := r.newWrite(req.Plan.Raw)
	ref := write.Want.Ref
	if err := write.Write(ctx, nil); err != nil {
		resp.Diagnostics.Append(setFailed("create", write.Want, err))
		keepUnconfirmed(ctx, err, req.Plan.Raw, resp, nil)
		return
	}
	// An error from here on would taint the set, and the next apply would delete its Applications.
	if err := settle(ctx, write, req.Plan.Raw, "create", timeoutsOf(req.Plan.Raw).Create); err != nil {
		resp.Diagnostics.AddWarning(fmt.Sprintf("ApplicationSet %s was created, but is not ready", ref), prose.Sentence(err))
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, ref)
	resp.Diagnostics.Append(diagnosticsOf(write.Check(ctx), setLocator(write.Want))...)
}

func (r *setResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	write, prior := r.newWrite(req.Plan.Raw), setOf(req.State.Raw)
	setIdentity(resp.Identity, prior.Ref)
	if err := write.Write(ctx, &prior); err != nil {
		resp.Diagnostics.Append(setFailed("update", write.Want, err))
		return
	}
	if err := settle(ctx, write, req.Plan.Raw, "update", timeoutsOf(req.Plan.Raw).Update); err != nil {
		resp.Diagnostics.AddError(fmt.Sprintf("ApplicationSet %s was updated, but is not ready", prior.Ref), prose.Sentence(err))
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(diagnosticsOf(write.Check(ctx), setLocator(write.Want))...)
}

func (r *setResource) newWrite(plan tftypes.Value) *session.SetWrite {
	return &session.SetWrite{Session: r.session, Want: setOf(plan), WillWait: waits(plan)}
}

// setFailed reports a failure. If the server refused a field, it points at that field's argument.
func setFailed(verb string, set session.DeclaredSet, err error) diag.Diagnostic {
	failure := setSubject.failed(verb, set.Ref, err)
	if dropped, ok := errors.AsType[*storage.UnknownFieldsError](err); ok {
		at := setLocator(set)(check.Finding{Field: strings.TrimPrefix(dropped.Fields[0], "spec.")})
		return diag.NewAttributeErrorDiagnostic(at, failure.Summary(), failure.Detail()+" Nothing was written.")
	}
	return failure
}

func (r *setResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	read := liveRead{subject: setSubject, kind: kube.ApplicationSets, ref: metadataOf(req.State.Raw).Ref}
	live := r.readLive(ctx, read, req, resp)
	if live == nil {
		return
	}
	state := refreshedSet(r.session, req.State.Raw, live)
	mode := r.session.RefreshSet(ctx, live, setOf(state).Declaration)
	resp.State.Raw = tfschema.Overlay(state, tfschema.Values{"keep_overrides": tftypes.NewValue(tftypes.String, string(mode))})
	if isUnconfirmed(req.State.Raw) {
		resp.Diagnostics.AddWarning(fmt.Sprintf("ApplicationSet %s was created, but is marked tainted", live.Ref()),
			"An apply created it, but got no reply. Run untaint on it, or the next apply replaces it and its Applications.")
	}
}

func (r *setResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if setSubject.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ref := metadataOf(req.State.Raw).Ref
	ctx, cancel := withTimeout(ctx, "delete", timeoutsOf(req.State.Raw).Delete)
	defer cancel()
	if err := r.session.DeleteSet(ctx, ref, waits(req.State.Raw)); err != nil {
		resp.Diagnostics.Append(setSubject.failed("delete", ref, err))
	}
}

func (r *setResource) ImportState(_ context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importRef(r.session.Namespace, req, resp)
}

func (r *setResource) MoveState(context.Context) []resource.StateMover {
	return setSubject.movers(kube.ApplicationSets)
}
