package resources

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/updaterspec"
)

var (
	_ resource.ResourceWithConfigure      = (*updaterResource)(nil)
	_ resource.ResourceWithValidateConfig = (*updaterResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*updaterResource)(nil)
	_ resource.ResourceWithImportState    = (*updaterResource)(nil)
	_ resource.ResourceWithIdentity       = (*updaterResource)(nil)
	_ resource.ResourceWithMoveState      = (*updaterResource)(nil)
)

var updaterSubject = subject{typeName: "argoimage_updater", kind: "ImageUpdater", installer: "Image Updater 1.x (0.x reads only annotations, and needs no ImageUpdater)"}

type updaterResource struct {
	configured
	namespaced
}

// NewUpdater returns the resource argoimage_updater.
func NewUpdater() resource.Resource { return &updaterResource{} }

func (r *updaterResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = updaterSubject.typeName
}

func (r *updaterResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = updaterFields.Schema(updaterDoc)
}

// updaterOf decodes a configuration, a plan or a state.
func updaterOf(v tftypes.Value, diags *diag.Diagnostics) session.DeclaredUpdater {
	u, err := tfschema.As[updaterspec.Updater](updaterSpecFields, v)
	if err != nil {
		diags.AddError("Cannot decode the ImageUpdater", prose.Sentence(err))
	}
	meta := metadataOf(v)
	return session.DeclaredUpdater{Ref: meta.Ref, Metadata: meta.Metadata, Updater: u}
}

// absenceCodes are the faults that a block or a boolean may yet cure once it is known.
var absenceCodes = []codes.Code{codes.ImageListEmpty, codes.GitSettingsIgnored, codes.GitTargetInvalid, codes.VerificationInvalid, codes.LibraryConstraintMismatch}

func (r *updaterResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := updaterOf(req.Config.Raw, &resp.Diagnostics)
	resp.Diagnostics.Append(updaterFields.Validate(req.Config.Raw)...)
	resp.Diagnostics.Append(validateMetadata(config.Metadata)...)
	whole := shapeKnown(req.Config.Raw)
	for _, fault := range config.Validate() {
		if whole || !slices.Contains(absenceCodes, fault.Code) {
			resp.Diagnostics.Append(faultErrors(refPath(fault.Ref), []*updater.Fault{&fault.Fault})...)
		}
	}
}

// shapeKnown reports whether the only unknown parts of a value are strings, for which package unknown has a placeholder.
func shapeKnown(v tftypes.Value) bool {
	return tftypes.Walk(v, func(_ *tftypes.AttributePath, v tftypes.Value) (bool, error) {
		if !v.IsKnown() && !v.Type().Is(tftypes.String) {
			return false, errors.ErrUnsupported
		}
		return true, nil
	}) == nil
}

func (r *updaterResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || r.session == nil || r.lacksKubernetes(updaterSubject, &resp.Diagnostics) {
		return
	}
	if updaterSubject.refusesUnread(req.State.Raw, &resp.Diagnostics) {
		return
	}
	planFields(updaterFields, r.session.Namespace, req, resp)
	if !shapeKnown(resp.Plan.Raw) || resp.Diagnostics.HasError() {
		return
	}
	var prior *session.DeclaredUpdater
	if !req.State.Raw.IsNull() {
		prior = new(updaterOf(req.State.Raw, &resp.Diagnostics))
	}
	plan := updaterOf(resp.Plan.Raw, &resp.Diagnostics)
	reported := r.session.CheckPlannedUpdater(ctx, prior, plan, ignoredCodes(resp.Plan.Raw))
	resp.Diagnostics.Append(diagnosticsOf(reported, updaterLocator(plan))...)
}

func (r *updaterResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	plan := updaterOf(req.Plan.Raw, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	if err := r.session.CreateUpdater(ctx, plan); err != nil {
		resp.Diagnostics.Append(updaterFailed("create", plan, err)...)
		keepUnconfirmed(ctx, err, req.Plan.Raw, resp, nil)
		return
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, plan.Ref)
	resp.Diagnostics.Append(diagnosticsOf(r.session.DeployDigestPins(ctx, plan), nil)...)
	reported := r.session.CheckWrittenUpdater(ctx, nil, plan, ignoredCodes(req.Plan.Raw))
	resp.Diagnostics.Append(diagnosticsOf(reported, updaterLocator(plan))...)
}

func (r *updaterResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, plan := updaterOf(req.State.Raw, &resp.Diagnostics), updaterOf(req.Plan.Raw, &resp.Diagnostics)
	setIdentity(resp.Identity, plan.Ref)
	if resp.Diagnostics.HasError() {
		return
	}
	if err := r.session.UpdateUpdater(ctx, prior, plan); err != nil {
		resp.Diagnostics.Append(updaterFailed("update", plan, err)...)
		return
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(diagnosticsOf(r.session.DeployDigestPins(ctx, plan), nil)...)
	reported := r.session.CheckWrittenUpdater(ctx, &prior, plan, ignoredCodes(req.Plan.Raw))
	resp.Diagnostics.Append(diagnosticsOf(reported, updaterLocator(plan))...)
}

// updaterFailed reports a failed write. If the CRD lacks some settings, it points at each of them.
func updaterFailed(verb string, plan session.DeclaredUpdater, err error) diag.Diagnostics {
	dropped, ok := errors.AsType[*storage.UnknownFieldsError](err)
	if !ok {
		return diag.Diagnostics{updaterSubject.failed(verb, plan.Ref, err)}
	}
	var diags diag.Diagnostics
	spec, _ := plan.Spec(plan.Namespace) // It has just been sent.
	for _, fault := range plan.Pruned(spec, dropped.Fields) {
		summary := fmt.Sprintf("Cannot %s ImageUpdater %s (%s)", verb, plan.Ref, fault.Code)
		diags.AddAttributeError(updaterFaultPath(fault), summary, fault.Message)
	}
	return diags
}

func (r *updaterResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := req.State.Raw
	prior := updaterOf(state, &resp.Diagnostics)
	live := r.readLive(ctx, liveRead{subject: updaterSubject, kind: kube.ImageUpdaters, ref: prior.Ref}, req, resp)
	if live == nil {
		return
	}
	u, err := updaterspec.Declare(live, prior.Updater)
	if err != nil {
		resp.Diagnostics.Append(updaterSubject.failed("read", prior.Ref, err))
		return
	}
	if !isImport(state) {
		r.session.MarkMissingDigests(ctx, session.DeclaredUpdater{Ref: prior.Ref, Updater: u})
		u = u.HideDriftedLogins(prior.Updater)
	}
	meta := declaredMetadata{prior.Ref, refreshedMetadata(r.session, state, live.Metadata())}
	var own tfschema.Values
	if isImport(state) {
		own, state = updaterOwnFields.Import(nil), tftypes.Value{}
	}
	resp.State.Raw = tfschema.Overlay(req.State.Raw, own,
		updaterMetadataFields.Decode(meta.json(), state), updaterSpecFields.Decode(jsonOf(u), state))
}

func (r *updaterResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if updaterSubject.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ref := metadataOf(req.State.Raw).Ref
	limited, cancel := withTimeout(ctx, "delete", timeoutsOf(req.State.Raw).Delete)
	defer cancel()
	err := r.session.DeleteUpdater(limited, ref)
	if stuck, ok := errors.AsType[*storage.StuckDeletionError](err); ok {
		err = r.session.ExplainStuckUpdater(ctx, stuck)
	}
	if err != nil {
		resp.Diagnostics.Append(updaterSubject.failed("delete", ref, err))
	}
}

func (r *updaterResource) ImportState(_ context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importRef(r.session.Namespace, req, resp)
}

func (r *updaterResource) MoveState(context.Context) []resource.StateMover {
	return updaterSubject.movers(kube.ImageUpdaters)
}
