package resources

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// planResume marks the replacement of an unfinished Application, in the private state that its delete is given.
func (r *applicationResource) planResume(ctx context.Context, want session.DeclaredApplication, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	owner, unfinished := r.session.Replacements.Unfinished.Take(want.Ref.String())
	if !unfinished || !req.State.Raw.IsNull() {
		return
	}
	resp.Diagnostics.Append(applicationPrivate{Spare: true}.save(ctx, resp.Private)...)
	resp.Diagnostics.AddWarning(fmt.Sprintf("Application %s will be kept, not replaced", want.Ref),
		"An apply created it, but got no reply, so it is marked tainted. This plan updates it in place. "+
			"Under create_before_destroy that cannot be done: run untaint on it first.")
	if knownIn(resp.Plan.Raw, "source", "source_hydrator") {
		_, lost, _ := owner.PlanOverrides(want.Declaration)
		resp.Diagnostics.Append(lostWarning(want.Ref, lost)...)
	}
}

// resumeCreate finishes the create of an Application that its delete has spared. It reports false if there is none.
func (r *applicationResource) resumeCreate(ctx context.Context, write *session.ApplicationWrite, plan tftypes.Value, resp *resource.CreateResponse) (bool, error) {
	spared, found := r.session.Replacements.Spared.Take(write.Want.Ref.String())
	if !found {
		return false, nil
	}
	state := tfschema.Overlay(plan, applicationFields.Decode(spared, plan))
	prior, known := applicationOf(state), applicationPrivate{Overrides: orphansOf(state), Unfinished: true}
	// The plan showed nothing to prune, and the state does not say what is tracked.
	write.Want.Prune = false
	err := write.Update(ctx, prior.Ref, known.owner(prior))
	if err != nil {
		resp.State.Raw = state
		setIdentity(resp.Identity, prior.Ref)
		resp.Diagnostics.Append(known.save(ctx, resp.Private)...)
	}
	return true, err
}
