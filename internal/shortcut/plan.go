package shortcut

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// PlanResourceChange serves every plan but a destroy.
func (s *server) PlanResourceChange(
	ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	typ := s.lookUp(req.TypeName)
	isDestroy, err := req.ProposedNewState.IsNull()
	if typ == nil || isDestroy || err != nil {
		return s.Framework.PlanResourceChange(ctx, req)
	}
	private, onlyKey := privateValue(req.PriorPrivate, typ.privateKey)
	if !onlyKey {
		return s.Framework.PlanResourceChange(ctx, req)
	}
	config, err := req.Config.Unmarshal(typ.valueType)
	if err != nil {
		return nil, err
	}
	prior, err := req.PriorState.Unmarshal(typ.valueType)
	if err != nil {
		return nil, err
	}

	plan := resource.ModifyPlanRequest{
		Config: tfsdk.Config{Schema: typ.schema, Raw: config},
		State:  tfsdk.State{Schema: typ.schema, Raw: prior},
		Plan:   tfsdk.Plan{Schema: typ.schema, Raw: config},
	}
	resp := resource.ModifyPlanResponse{Plan: plan.Plan}
	resp.Private = allocate(&plan.Private)
	resp.Diagnostics = plan.Private.SetKey(ctx, typ.privateKey, private)
	typ.newResource(ctx).ModifyPlan(ctx, plan, &resp)

	private, _ = resp.Private.GetKey(ctx, typ.privateKey)
	reply := &tfprotov6.PlanResourceChangeResponse{
		Diagnostics:     diagnostics(resp.Diagnostics),
		PlannedPrivate:  privateState(typ.privateKey, private),
		PlannedIdentity: req.PriorIdentity,
	}
	for _, attribute := range resp.RequiresReplace {
		reply.RequiresReplace = append(reply.RequiresReplace, attributePath(attribute))
	}
	reply.PlannedState, err = encode(resp.Plan.Raw)
	return reply, err
}
