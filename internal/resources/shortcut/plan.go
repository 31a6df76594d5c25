package shortcut

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// PlanResourceChange serves every plan but a destroy.
func (s *server) PlanResourceChange(
	ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	typ, private := s.lookUpWithPrivate(req.TypeName, req.PriorPrivate)
	isDestroy, err := req.ProposedNewState.IsNull()
	if typ == nil || isDestroy || err != nil {
		return s.Framework.PlanResourceChange(ctx, req)
	}
	config, configErr := typ.decode(req.Config)
	prior, priorErr := typ.decode(req.PriorState)
	if err := errors.Join(configErr, priorErr); err != nil {
		return nil, err
	}

	plan := resource.ModifyPlanRequest{
		Config: tfsdk.Config{Schema: typ.schema, Raw: config},
		State:  tfsdk.State{Schema: typ.schema, Raw: prior},
		Plan:   tfsdk.Plan{Schema: typ.schema, Raw: config},
	}
	resp := resource.ModifyPlanResponse{Plan: plan.Plan}
	resp.Private = allocate(&plan.Private)
	resp.Diagnostics = private.copyTo(ctx, plan.Private)
	typ.newResource(ctx).ModifyPlan(ctx, plan, &resp)

	reply := &tfprotov6.PlanResourceChangeResponse{
		Diagnostics:     diagnostics(resp.Diagnostics),
		PlannedPrivate:  typ.encodePrivate(ctx, resp.Private),
		PlannedIdentity: req.PriorIdentity,
	}
	for _, attribute := range resp.RequiresReplace {
		reply.RequiresReplace = append(reply.RequiresReplace, attributePath(attribute))
	}
	reply.PlannedState, err = typ.encode(resp.Plan.Raw)
	return reply, err
}
