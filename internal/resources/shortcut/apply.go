package shortcut

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// ApplyResourceChange serves a create and an update.
func (s *server) ApplyResourceChange(
	ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	typ, private := s.lookUpWithPrivate(req.TypeName, req.PlannedPrivate)
	isDestroy, err := req.PlannedState.IsNull()
	if typ == nil || isDestroy || err != nil {
		return s.Framework.ApplyResourceChange(ctx, req)
	}
	config, configErr := typ.decode(req.Config)
	plan, planErr := typ.decode(req.PlannedState)
	prior, priorErr := typ.decode(req.PriorState)
	if err := errors.Join(configErr, planErr, priorErr); err != nil {
		return nil, err
	}

	update := resource.UpdateRequest{
		Config: tfsdk.Config{Schema: typ.schema, Raw: config},
		Plan:   tfsdk.Plan{Schema: typ.schema, Raw: plan},
		State:  tfsdk.State{Schema: typ.schema, Raw: prior},
	}
	resp := resource.UpdateResponse{State: update.State, Identity: typ.nullIdentity(ctx)}
	resp.Private = allocate(&update.Private)
	if prior.IsNull() {
		// The two responses have the same fields. As in the framework, a create starts with no private state.
		create := resource.CreateRequest{Config: update.Config, Plan: update.Plan}
		typ.newResource(ctx).Create(ctx, create, (*resource.CreateResponse)(&resp))
	} else {
		resp.Diagnostics = private.copyTo(ctx, update.Private)
		typ.newResource(ctx).Update(ctx, update, &resp)
	}

	reply := &tfprotov6.ApplyResourceChangeResponse{
		Diagnostics: diagnostics(resp.Diagnostics),
		Private:     typ.encodePrivate(ctx, resp.Private),
	}
	reply.NewIdentity, err = encodeIdentity(resp.Identity)
	if err != nil {
		return nil, err
	}
	reply.NewState, err = typ.encode(resp.State.Raw)
	return reply, err
}
