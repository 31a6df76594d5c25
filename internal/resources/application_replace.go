package resources

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// planDestroy tells the delete what it is part of, which the phase of the run shows. An ordinary plan has just refreshed
// the Application. Destroying the whole configuration refreshes in a run of its own, so its calls are those of a plan
// under -refresh=false. An apply plans a destroy only under create_before_destroy.
func (r *applicationResource) planDestroy(ctx context.Context, prior apply.DeclaredApplication, private applicationPrivate,
	resp *resource.ModifyPlanResponse,
) {
	// A delete that was refused has stored what its plan had set.
	private.Successor, private.Renamed = nil, nil
	private.Final, private.CreatedFirst = r.run.Phase() == client.Undecided, r.run.Phase() == client.Applying
	resp.Diagnostics.Append(private.save(ctx, resp.Private)...)
	resp.Diagnostics.Append(r.cascadeWarning(prior, private)...)
	resp.Diagnostics.Append(diagnosticsOf(r.run.PreviewDelete(ctx, apply.Deletion{Ref: prior.Ref, Ownership: private.owner(prior)}), nil)...)
}

// claimName notes the name that a resource is to have.
func (r *applicationResource) claimName(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	id := idOf(resp.Plan.Raw)
	if id != "" && !isSecondPlan(ctx, req) {
		resp.Diagnostics.Append(diagnosticsOf(r.run.ClaimName(metadataOf(resp.Plan.Raw).Ref, id != idOf(req.State.Raw)), nil)...)
	}
}

// isSecondPlan reports whether the CLI has just planned an update of this resource, and now plans the create that replaces
// it. It passes on the private state of the first plan, and shows only the errors of the second.
func isSecondPlan(ctx context.Context, req resource.ModifyPlanRequest) bool {
	data, _ := req.Private.GetKey(ctx, applicationPrivateKey)
	return req.State.Raw.IsNull() && len(data) > 0
}

// planCreate describes the new Application in the planned private state. If the create is part of a replacement, the CLI
// gives that private state to the delete of the old one.
func (r *applicationResource) planCreate(ctx context.Context, want apply.DeclaredApplication,
	req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	owner, unfinished := r.run.Pending.Replacements.Unfinished.Take(want.Ref.String())
	if !req.State.Raw.IsNull() {
		return
	}
	private, second := loadPrivate(ctx, req.Private, req.State.Raw), isSecondPlan(ctx, req)
	private.Successor = &apply.Successor{ID: idOf(resp.Plan.Raw), Ignored: want.Ignored, Checked: private.Renamed != nil}
	// A place with an unknown part is equal to none that exists.
	private.Successor.Place = want.Place()
	private.Spare, private.Final, private.CreatedFirst = unfinished, false, false
	resp.Diagnostics.Append(private.save(ctx, resp.Private)...)
	if renamed := private.Renamed; renamed != nil && renamed.Unforceable != "" && !renamed.Displaces {
		resp.Diagnostics.Append(diagnosticsOf([]finding.Finding{apply.RefuseForcedRename(renamed.From, renamed.Unforceable)}, nil)...)
	}
	switch {
	case second:
		return
	case !unfinished && canPreview(resp.Plan.Raw):
		resp.Diagnostics.Append(diagnosticsOf(r.run.PreviewCreate(ctx, want, nil).Findings, nil)...)
		return
	case !unfinished:
		resp.Diagnostics.Append(diagnosticsOf(r.run.PreviewSaved(ctx, want.Ref), nil)...)
		return
	}
	resp.Diagnostics.AddWarning(fmt.Sprintf("Application %s will be kept, not replaced", want.Ref),
		"An apply created it, but got no reply, so it is marked tainted. This plan updates it in place. "+
			"That does not work under create_before_destroy: in that case, run untaint on it first.")
	if sourcesKnown(resp.Plan.Raw) {
		_, lost, _ := owner.PlanOverrides(want.Declaration)
		resp.Diagnostics.Append(lostWarning(want.Ref, lost)...)
	}
}

// canPreview reports whether all is known that decides which entries a new Application starts with.
func canPreview(plan tftypes.Value) bool {
	return knownIn(plan, "id", "destination", "labels", "annotations", "image_updater") && sourcesKnown(plan)
}

// planRename plans a new name or namespace as an update, in which the new Application is created first.
func (r *applicationResource) planRename(ctx context.Context, prior apply.DeclaredApplication, private applicationPrivate,
	resp *resource.ModifyPlanResponse,
) {
	planUnknownOverrides(resp)
	var preview apply.Preview
	private.Renamed = nil
	if canPreview(resp.Plan.Raw) {
		preview = r.run.PreviewCreate(ctx, applicationOf(resp.Plan.Raw), &apply.Deletion{Ref: prior.Ref, Ownership: private.owner(prior)})
		private.Renamed = &plannedRename{From: prior.Ref.String(), Displaces: preview.Displaces, Unforceable: preview.Unforceable}
	} else if len(private.Overrides) > 0 {
		resp.Diagnostics.AddWarning(fmt.Sprintf("The plan cannot tell which tags of Application %s a rename keeps", prior.Ref),
			"Some of its settings are not known yet. Each of these entries passes if the new Application tracks its image, "+
				"admits its tag, and keeps the source or the destination:\n"+private.Overrides.List())
	}
	resp.Diagnostics.Append(diagnosticsOf(preview.Findings, nil)...)
	if !preview.Displaces {
		resp.RequiresReplace = nil
	}
	resp.Diagnostics.Append(private.save(ctx, resp.Private)...)
}

// rename is the update that gives an Application a new name or namespace.
func (r *applicationResource) rename(ctx context.Context, write *apply.ApplicationWrite, owner application.Ownership,
	req resource.UpdateRequest, resp *resource.UpdateResponse,
) {
	old := applicationOf(req.State.Raw).Ref
	// The plan may not have known the new name, and the updater may have committed since.
	resp.Diagnostics.Append(diagnosticsOf(r.run.CheckOverrideFile(ctx, apply.Deletion{Ref: old, Ownership: owner}, write.Want), nil)...)
	if resp.Diagnostics.HasError() {
		return
	}
	renameCtx, cancel := withTimeout(ctx, req.Plan.Raw, "delete")
	defer cancel()
	err := write.Rename(renameCtx, old, owner)
	switch {
	case errors.As(err, new(*apply.UnfinishedRenameError)):
		resp.Diagnostics.AddError(fmt.Sprintf("Cannot finish renaming Application %s", old),
			fmt.Sprintf("%s has been created, and the next apply finishes the rename. %s",
				write.Want.Ref, finding.Sentence(explainStuck(renameCtx, err))))
	case err != nil:
		resp.Diagnostics.Append(r.writeFailed("create", write.Want.Ref, err, locateInSpec))
	default:
		resp.State.Raw = tfschema.Overlay(req.Plan.Raw, overridesValue(write.Ownership.PriorOverrides, req.Plan.Raw))
		setIdentity(resp.Identity, write.Want.Ref)
		resp.Diagnostics.Append(finishCreate(ctx, write, req.Plan.Raw, resp.Private)...)
	}
}

// resumeCreate finishes the create of an Application that its delete has spared. It reports false if there is none.
func (r *applicationResource) resumeCreate(ctx context.Context, write *apply.ApplicationWrite, plan tftypes.Value,
	resp *resource.CreateResponse,
) (bool, error) {
	spared, found := r.run.Pending.Replacements.DeleteSkipped.Take(write.Want.Ref.String())
	if !found {
		return false, nil
	}
	state := tfschema.Overlay(plan, applicationFields.Decode(spared, plan))
	prior, private := applicationOf(state), applicationPrivate{Overrides: orphansOf(state), Unfinished: true}
	// The plan showed nothing to prune, and the state does not say what is tracked.
	write.Want.Prune = false
	err := write.Update(ctx, prior.Ref, private.owner(prior))
	if err != nil {
		resp.State.Raw = state
		setIdentity(resp.Identity, prior.Ref)
		resp.Diagnostics.Append(private.save(ctx, resp.Private)...)
	}
	return true, err
}
