package resources

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// An Application whose create got no reply is tainted, and may be running by the next plan. A provider cannot lift a
// taint, so the replacement that the CLI plans is carried out in place: its delete does nothing, and its create updates.
//
// The CLI shows a tainted object's plan no prior state, so each step hands over to the next by the Application's id.
type resumptions struct {
	// unfinished is filled by a refresh for the plan, and spared by a delete, with the state, for the create.
	unfinished, spared sync.Map
}

// plan marks the replacement of an unfinished Application, in the private state that its delete is given.
func (r *resumptions) plan(ctx context.Context, ref object.Ref, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if _, unfinished := r.unfinished.LoadAndDelete(ref.String()); !unfinished || !req.State.Raw.IsNull() {
		return
	}
	resp.Diagnostics.Append(ledger{Spare: true}.save(ctx, resp.Private)...)
	resp.Diagnostics.AddWarning(fmt.Sprintf("Application %s will be kept, not replaced", ref),
		"An apply created it, but got no reply, so it is marked tainted. This plan updates it in place, and it keeps its running tag.")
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
	err := write.update(ctx, prior.ref)
	if err != nil {
		resp.State.Raw = state
		setIdentity(resp.Identity, prior.ref)
		resp.Diagnostics.Append(known.save(ctx, resp.Private)...)
	}
	return true, err
}
