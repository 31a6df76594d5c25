package resources

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// planCreate names the new Application in the planned private state. If the create is part of a replacement, the CLI
// gives that private state to the delete of the old one. apply.Replacements describes the whole exchange.
func (r *applicationResource) planCreate(ctx context.Context, want apply.DeclaredApplication,
	req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	owner, unfinished := r.run.Pending.Replacements.Unfinished.Take(want.Ref.String())
	if !req.State.Raw.IsNull() {
		return
	}
	private := loadPrivate(ctx, req.Private, req.State.Raw)
	private.Successor = apply.UnknownSuccessor
	if idOf(resp.Plan.Raw) != "" {
		private.Successor = want.Ref.String()
	}
	private.Spare = unfinished
	resp.Diagnostics.Append(private.save(ctx, resp.Private)...)
	if !unfinished {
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

// renameWarnings says which of the updater's entries may not reach an Application with a new name or namespace.
func renameWarnings(owner application.Ownership, want apply.DeclaredApplication, plan tftypes.Value) diag.Diagnostics {
	var diags diag.Diagnostics
	if idOf(plan) == "" && len(owner.PriorOverrides) > 0 {
		diags.AddWarning("An Application whose new name is not known yet may lose its running tag",
			"Its replacement starts with the updater's entries only if no other renamed Application has the same "+
				"sources and destination, and those do not change. "+
				"Otherwise set pin, or declare these as starting values:\n"+
				owner.PriorOverrides.List())
	} else if sourcesKnown(plan) {
		_, lost, _ := owner.PlanOverrides(want.Declaration)
		diags.Append(lostWarning(want.Ref, lost)...)
	}
	return diags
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
