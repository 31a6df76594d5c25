package resources

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
)

// An Application whose create got no reply is tainted, and may be running by the next plan. A provider cannot lift a
// taint, so the replacement that the CLI plans is carried out in place: its delete does nothing, and its create updates.
//
// The CLI shows a tainted object's plan no prior state, so each step hands over to the next by the Application's id.
type resumptions struct {
	// unfinished has the Owner from a refresh for the plan, and spared the state from a delete for the create.
	unfinished, spared sync.Map
}

// plan marks the replacement of an unfinished Application, in the private state that its delete is given.
func (r *resumptions) plan(ctx context.Context, want declaredApplication, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	owner, unfinished := r.unfinished.LoadAndDelete(want.ref.String())
	if !unfinished || !req.State.Raw.IsNull() {
		return
	}
	resp.Diagnostics.Append(ledger{Spare: true}.save(ctx, resp.Private)...)
	resp.Diagnostics.AddWarning(fmt.Sprintf("Application %s will be kept, not replaced", want.ref),
		"An apply created it, but got no reply, so it is marked tainted. This plan updates it in place. "+
			"Under create_before_destroy that cannot be done: run untaint on it first.")
	if knownIn(resp.Plan.Raw, "source", "source_hydrator") {
		_, lost, _ := owner.(application.Owner).Carry(want.Declaration)
		resp.Diagnostics.Append(lostWarning(want.ref, lost)...)
	}
}

// resume finishes the create of an Application that its delete has spared. It reports false if there is none.
func (r *resumptions) resume(ctx context.Context, write *applicationWrite, resp *resource.CreateResponse) (bool, error) {
	spared, found := r.spared.LoadAndDelete(write.want.ref.String())
	if !found {
		return false, nil
	}
	state := spared.(tftypes.Value)
	prior, known := applicationOf(state), ledger{Overrides: orphansOf(state), Unfinished: true}
	write.before = application.Owner{Prior: prior.Declaration, Held: known.Overrides}
	// The plan showed nothing to prune, and the state does not say what is tracked.
	write.want.Prune = false
	err := write.update(ctx, prior.ref)
	if err != nil {
		resp.State.Raw = state
		setIdentity(resp.Identity, prior.ref)
		resp.Diagnostics.Append(known.save(ctx, resp.Private)...)
	}
	return true, err
}
