package shortcut

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// UpgradeResourceState serves a state that needs no upgrade.
func (s *server) UpgradeResourceState(
	ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest,
) (*tfprotov6.UpgradeResourceStateResponse, error) {
	typ := s.lookUp(req.TypeName)
	if typ == nil || req.RawState == nil || req.Version != typ.schema.Version {
		return s.Framework.UpgradeResourceState(ctx, req)
	}
	state, err := req.RawState.Unmarshal(typ.valueType)
	if err != nil || !hasEveryBlock(state, typ.schema.Blocks) {
		return s.Framework.UpgradeResourceState(ctx, req)
	}
	upgraded, err := typ.encode(state)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: upgraded}, err
}

// hasEveryBlock is false for a state from before a block was added to the schema. The framework fills that block in.
func hasEveryBlock(object tftypes.Value, blocks map[string]schema.Block) bool {
	values := tfschema.Split(object)
	for name, block := range blocks {
		if values[name].IsNull() {
			return false
		}
		for _, element := range blockElements(values[name]) {
			if !hasEveryBlock(element, block.(schema.ListNestedBlock).NestedObject.Blocks) {
				return false
			}
		}
	}
	return true
}

// ReadResource serves every read but the first after an import.
func (s *server) ReadResource(
	ctx context.Context, req *tfprotov6.ReadResourceRequest,
) (*tfprotov6.ReadResourceResponse, error) {
	typ, private := s.lookUpWithPrivate(req.TypeName, req.Private)
	if typ == nil {
		return s.Framework.ReadResource(ctx, req)
	}
	prior, err := typ.decode(req.CurrentState)
	if err != nil {
		return nil, err
	}

	read := resource.ReadRequest{State: tfsdk.State{Schema: typ.schema, Raw: prior}}
	resp := resource.ReadResponse{State: read.State, Identity: typ.nullIdentity(ctx)}
	resp.Private = allocate(&read.Private)
	resp.Diagnostics = private.copyTo(ctx, read.Private)
	typ.newResource(ctx).Read(ctx, read, &resp)

	reply := &tfprotov6.ReadResourceResponse{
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
