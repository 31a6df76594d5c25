package resources

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/shortcut"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var (
	_ shortcut.Resource              = (*setResource)(nil)
	_ resource.ResourceWithMoveState = (*setResource)(nil)
)

var setType = &resourceType{
	typeName: "argoimage_application_set", noun: "ApplicationSet", doc: setDoc, fields: setFields,
	kind: kube.ApplicationSets, installer: "Argo CD",
}

type setResource struct{ objectResource }

// NewApplicationSet returns argoimage_application_set.
func NewApplicationSet() resource.Resource { return &setResource{newObjectResource(setType)} }

func (r *setResource) PrivateKeys() []string { return []string{attemptKey} }

func (r *setResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(validateSet(req.Config.Raw)...)
}

func (r *setResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var prior *apply.DeclaredSet
	if !req.State.Raw.IsNull() {
		prior = new(setOf(req.State.Raw))
	}
	if req.Plan.Raw.IsNull() {
		if prior != nil {
			resp.Diagnostics.Append(diagnosticsOf(r.run.PlanSetDeletion(ctx, *prior, false), nil)...)
		}
		return
	}
	if r.refusesUnread(req.State.Raw, &resp.Diagnostics) {
		return
	}
	r.planFields(req, resp)
	want := setOf(resp.Plan.Raw)
	rounded := r.run.CheckRoundedNumbers(want.Ref, want.Ignored, setFields.RoundedNumbers(req.Config.Raw, ""))
	locateField := func(f finding.Finding) path.Path { return setFields.Locate(path.Empty(), f.Field) }
	resp.Diagnostics.Append(diagnosticsOf(rounded, locateField)...)
	if len(resp.RequiresReplace) > 0 {
		resp.Diagnostics.Append(diagnosticsOf(r.run.PlanSetDeletion(ctx, *prior, true), nil)...)
		prior = nil
	}
	switch {
	case resp.Diagnostics.HasError():
	case shapeKnown(resp.Plan.Raw):
		resp.Diagnostics.Append(diagnosticsOf(r.run.PlanSet(ctx, prior, want), setLocator(want))...)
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
		resp.Diagnostics.Append(r.writeFailed("create", ref, err, setFieldLocator(write.Want)))
		keepUnconfirmed(ctx, err, req.Plan.Raw, resp, nil)
		return
	}
	// An error from here on would taint the set, and the next apply would delete its Applications.
	if err := verifyAndWait(ctx, write, req.Plan.Raw, "create"); err != nil {
		summary := fmt.Sprintf("ApplicationSet %s was created, but is not ready", ref)
		resp.Diagnostics.AddWarning(summary, finding.Sentence(err))
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, ref)
	resp.Diagnostics.Append(diagnosticsOf(write.Check(ctx), setLocator(write.Want))...)
}

func (r *setResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	write, prior := r.newWrite(req.Plan.Raw), setOf(req.State.Raw)
	setIdentity(resp.Identity, prior.Ref)
	if err := write.Write(ctx, &prior); err != nil {
		resp.Diagnostics.Append(r.writeFailed("update", prior.Ref, err, setFieldLocator(write.Want)))
		return
	}
	if err := verifyAndWait(ctx, write, req.Plan.Raw, "update"); err != nil {
		summary := fmt.Sprintf("ApplicationSet %s was updated, but is not ready", prior.Ref)
		resp.Diagnostics.AddError(summary, finding.Sentence(err))
	}
	resp.State.Raw = req.Plan.Raw
	resp.Diagnostics.Append(diagnosticsOf(write.Check(ctx), setLocator(write.Want))...)
}

func (r *setResource) newWrite(plan tftypes.Value) *apply.SetWrite {
	return &apply.SetWrite{Run: r.run, Want: setOf(plan), WillWait: waitOf(plan).Wait}
}

func (r *setResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	live := r.readLive(ctx, readTarget{ref: metadataOf(req.State.Raw).Ref}, req, resp)
	if live == nil {
		return
	}
	state := refreshedSet(r.run, req.State.Raw, live)
	mode := r.run.RefreshSet(ctx, live, setOf(state).Declaration)
	resp.State.Raw = tfschema.Overlay(state, tfschema.Values{"keep_overrides": stringValue(string(mode))})
	if isUnconfirmed(req.State.Raw) {
		resp.Diagnostics.AddWarning(fmt.Sprintf("ApplicationSet %s was created, but is marked tainted", live.Ref()),
			"An apply created it, but got no reply. Run untaint on it, or the next apply replaces it and its Applications.")
	}
}

func (r *setResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if r.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ref := metadataOf(req.State.Raw).Ref
	ctx, cancel := withTimeout(ctx, req.State.Raw, "delete")
	defer cancel()
	if err := r.run.DeleteSet(ctx, ref, waitOf(req.State.Raw).Wait); err != nil {
		resp.Diagnostics.Append(r.failed("delete", ref, err))
	}
}

func (r *setResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: r.move}}
}
