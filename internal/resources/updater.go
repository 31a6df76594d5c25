package resources

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/shortcut"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var (
	_ shortcut.Resource              = (*updaterResource)(nil)
	_ resource.ResourceWithMoveState = (*updaterResource)(nil)
)

var updaterType = &resourceType{
	typeName: "argoimage_updater", noun: "ImageUpdater", doc: updaterDoc, fields: updaterFields,
	kind: kube.ImageUpdaters, installer: "Image Updater 1.x (0.x reads only annotations, and needs no ImageUpdater)",
}

type updaterResource struct{ objectResource }

// NewUpdater returns the resource argoimage_updater.
func NewUpdater() resource.Resource { return &updaterResource{newObjectResource(updaterType)} }

func (r *updaterResource) PrivateKeys() []string { return []string{attemptKey} }

// updaterOf decodes a configuration, a plan or a state.
func updaterOf(v tftypes.Value) apply.DeclaredUpdater {
	meta, spec := metadataOf(v), argumentsOf[imageupdater.Updater](updaterSpecFields, v)
	return apply.DeclaredUpdater{Ref: meta.Ref, Metadata: meta.Metadata, Updater: spec}
}

func (r *updaterResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := updaterOf(req.Config.Raw)
	resp.Diagnostics.Append(updaterFields.Validate(req.Config.Raw)...)
	resp.Diagnostics.Append(validateMetadata(config.Metadata)...)
	known := shapeKnown(req.Config.Raw)
	for _, fault := range config.Validate() {
		if known || !isAboutAbsence(&fault) {
			resp.Diagnostics.Append(faultErrors(refPath(fault.Reference), []*finding.Finding{&fault})...)
		}
	}
}

func (r *updaterResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || r.lacksKubernetes(&resp.Diagnostics) {
		return
	}
	if r.refusesUnread(req.State.Raw, &resp.Diagnostics) {
		return
	}
	r.planFields(req, resp)
	if !shapeKnown(resp.Plan.Raw) || resp.Diagnostics.HasError() {
		return
	}
	var prior *apply.DeclaredUpdater
	if !req.State.Raw.IsNull() {
		prior = new(updaterOf(req.State.Raw))
	}
	plan := updaterOf(resp.Plan.Raw)
	reported := r.run.CheckPlannedUpdater(ctx, prior, plan, ignoredCodes(resp.Plan.Raw))
	if !resp.Plan.Raw.Equal(req.State.Raw) {
		reported = append(reported, r.run.PlanUpdaterPins(ctx, plan, ignoredCodes(resp.Plan.Raw))...)
	}
	resp.Diagnostics.Append(diagnosticsOf(reported, updaterLocator(plan))...)
}

func (r *updaterResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	plan := updaterOf(req.Plan.Raw)
	if err := r.run.CreateUpdater(ctx, plan); err != nil {
		resp.Diagnostics.Append(updaterFailed("create", plan, err)...)
		keepUnconfirmed(ctx, err, req.Plan.Raw, resp, nil)
		return
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, plan.Ref)
	ignored := ignoredCodes(req.Plan.Raw)
	reported := r.run.CheckWrittenUpdater(ctx, nil, plan, ignored)
	reported = append(reported, asWarnings(r.run.DeployUpdaterPins(ctx, apply.DeclaredUpdater{}, plan, ignored))...)
	resp.Diagnostics.Append(diagnosticsOf(reported, updaterLocator(plan))...)
}

func (r *updaterResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, plan := updaterOf(req.State.Raw), updaterOf(req.Plan.Raw)
	setIdentity(resp.Identity, plan.Ref)
	if err := r.run.UpdateUpdater(ctx, prior, plan); err != nil {
		resp.Diagnostics.Append(updaterFailed("update", plan, err)...)
		return
	}
	resp.State.Raw = req.Plan.Raw
	ignored := ignoredCodes(req.Plan.Raw)
	reported := r.run.DeployUpdaterPins(ctx, prior, plan, ignored)
	if len(apply.FailedPins(reported)) > 0 {
		resp.State.Raw = tfschema.Overlay(req.Plan.Raw, updaterSpecFields.Decode(jsonOf(plan.Updater), req.Plan.Raw))
	}
	reported = append(reported, r.run.CheckWrittenUpdater(ctx, &prior, plan, ignored)...)
	resp.Diagnostics.Append(diagnosticsOf(reported, updaterLocator(plan))...)
}

// updaterFailed reports a failed write. If the CRD lacks some settings, it points at each of them.
func updaterFailed(verb string, plan apply.DeclaredUpdater, err error) diag.Diagnostics {
	dropped, ok := errors.AsType[*store.UnknownFieldsError](err)
	if !ok {
		return diag.Diagnostics{updaterType.failed(verb, plan.Ref, err)}
	}
	var diags diag.Diagnostics
	spec, _ := plan.Spec(plan.Namespace) // It has just been sent.
	for _, fault := range plan.Pruned(spec, dropped.Fields) {
		summary := fmt.Sprintf("Cannot %s ImageUpdater %s (%s)", verb, plan.Ref, fault.Code)
		diags.AddAttributeError(placePath(refPath(fault.Reference), fault.At), summary, fault.Message)
	}
	return diags
}

func (r *updaterResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ref := metadataOf(req.State.Raw).Ref
	live := r.readLive(ctx, readTarget{ref: ref}, req, resp)
	if live == nil {
		return
	}
	state, err := refreshedUpdater(ctx, r.run, req.State.Raw, live)
	if err != nil {
		resp.Diagnostics.Append(r.failed("read", ref, err))
		return
	}
	resp.State.Raw = state
}

// refreshedUpdater returns the state of a live ImageUpdater. If the state has not been read yet, it imports.
func refreshedUpdater(ctx context.Context, run *apply.Run, state tftypes.Value, live object.Object) (tftypes.Value, error) {
	prior := updaterOf(state)
	u, err := imageupdater.Declare(live, prior.Updater)
	if err != nil {
		return state, err
	}
	meta := declaredMetadata{prior.Ref, refreshedMetadata(run, state, live)}
	if isUnread(state) {
		return tfschema.Overlay(state,
			updaterMetadataFields.Import(meta.json()), updaterSpecFields.Import(jsonOf(u)), updaterOptions.Import(nil)), nil
	}
	run.MarkUpdaterPins(ctx, apply.DeclaredUpdater{Ref: prior.Ref, Updater: u}, ignoredCodes(state))
	u = u.HideDriftedLogins(prior.Updater)
	return tfschema.Overlay(state,
		updaterMetadataFields.Decode(meta.json(), state), updaterSpecFields.Decode(jsonOf(u), state)), nil
}

func (r *updaterResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if r.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ref := metadataOf(req.State.Raw).Ref
	limited, cancel := withTimeout(ctx, req.State.Raw, "delete")
	defer cancel()
	err := r.run.DeleteUpdater(limited, ref)
	if stuck, ok := errors.AsType[*store.StuckDeletionError](err); ok {
		err = r.run.ExplainStuckUpdater(ctx, stuck)
	}
	if err != nil {
		resp.Diagnostics.Append(r.failed("delete", ref, err))
	}
}

func (r *updaterResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: r.move}}
}
