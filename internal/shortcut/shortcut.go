// Package shortcut serves the four calls that a plan makes for each instance of one large resource.
//
// The framework walks every value a dozen times a call, looking up each path in the schema, for defaults,
// plan modifiers, validators, semantic equality and write-only attributes. On the Application's schema that
// is nine tenths of the provider's time. The shortcut calls the same methods of the same resource without
// those walks, and leaves every other call, and any unusual one, to the framework.
package shortcut

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// A Resource can take the shortcut if its schema uses none of the framework's features above, its ModifyPlan
// plans every value from the configuration and the prior state, and its Read sets the identity.
type Resource interface {
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithIdentity
	// PrivateKey names the one key of private state that it uses.
	PrivateKey() string
}

// Framework is the protocol as the framework serves it.
type Framework interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
}

type server struct {
	Framework
	typeName string
	resource func() Resource
	shape    func() shape
}

type shape struct {
	schema                  schema.Schema
	identity                identityschema.Schema
	valueType, identityType tftypes.Type
}

// New returns framework with a shortcut for one resource, which configured returns ready to use.
func New(framework Framework, configured func() Resource) Framework {
	ctx := context.Background()
	var metadata resource.MetadataResponse
	configured().Metadata(ctx, resource.MetadataRequest{}, &metadata)
	return &server{framework, metadata.TypeName, configured, sync.OnceValue(func() shape {
		var values resource.SchemaResponse
		var identity resource.IdentitySchemaResponse
		configured().Schema(ctx, resource.SchemaRequest{}, &values)
		configured().IdentitySchema(ctx, resource.IdentitySchemaRequest{}, &identity)
		return shape{values.Schema, identity.IdentitySchema, values.Schema.Type().TerraformType(ctx), identity.IdentitySchema.Type().TerraformType(ctx)}
	})}
}

func (s *server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if req.TypeName == s.typeName && req.RawState != nil && req.Version == s.shape().schema.Version {
		if state, err := req.RawState.Unmarshal(s.shape().valueType); err == nil && hasEveryBlock(state, s.shape().schema.Blocks) {
			upgraded, err := encode(state)
			return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: upgraded}, err
		}
	}
	return s.Framework.UpgradeResourceState(ctx, req)
}

// hasEveryBlock is false for a state from before a block was added, which the framework mends.
func hasEveryBlock(object tftypes.Value, blocks map[string]schema.Block) bool {
	values := tfschema.Split(object)
	for name, block := range blocks {
		var elements []tftypes.Value
		list, ok := block.(schema.ListNestedBlock)
		if !ok || values[name].IsNull() || values[name].As(&elements) != nil ||
			slices.ContainsFunc(elements, func(element tftypes.Value) bool { return !hasEveryBlock(element, list.NestedObject.Blocks) }) {
			return false
		}
	}
	return true
}

func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	if req.TypeName != s.typeName {
		return s.Framework.ValidateResourceConfig(ctx, req)
	}
	config, err := req.Config.Unmarshal(s.shape().valueType)
	if err != nil {
		return nil, err
	}
	if !wellFormed(ctx, config, s.shape().schema.Attributes, s.shape().schema.Blocks) {
		return s.Framework.ValidateResourceConfig(ctx, req)
	}
	var resp resource.ValidateConfigResponse
	s.resource().ValidateConfig(ctx, resource.ValidateConfigRequest{Config: tfsdk.Config{Schema: s.shape().schema, Raw: config}}, &resp)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: diagnostics(resp.Diagnostics)}, nil
}

// wellFormed is false for what the CLI lets through and the framework refuses:
// a required attribute that is null, a read-only one that is set, and a number that is not whole.
func wellFormed(ctx context.Context, object tftypes.Value, attributes map[string]schema.Attribute, blocks map[string]schema.Block) bool {
	for name, value := range tfschema.Split(object) {
		switch attribute := attributes[name]; {
		case attribute == nil:
			var elements []tftypes.Value
			list, _ := blocks[name].(schema.ListNestedBlock)
			if value.As(&elements) == nil && slices.ContainsFunc(elements, func(element tftypes.Value) bool {
				return !wellFormed(ctx, element, list.NestedObject.Attributes, list.NestedObject.Blocks)
			}) {
				return false
			}
		case value.IsNull():
			if attribute.IsRequired() {
				return false
			}
		case !attribute.IsRequired() && !attribute.IsOptional():
			return false
		case value.Type().Is(tftypes.Number):
			if _, err := attribute.GetType().ValueFromTerraform(ctx, value); err != nil {
				return false
			}
		}
	}
	return true
}

func (s *server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	r := s.resource()
	private, plain := privateValue(req.Private, r.PrivateKey())
	if req.TypeName != s.typeName || !plain {
		return s.Framework.ReadResource(ctx, req)
	}
	prior, err := req.CurrentState.Unmarshal(s.shape().valueType)
	if err != nil {
		return nil, err
	}
	read := resource.ReadRequest{State: tfsdk.State{Schema: s.shape().schema, Raw: prior}}
	resp := resource.ReadResponse{State: read.State, Identity: &tfsdk.ResourceIdentity{Schema: s.shape().identity, Raw: tftypes.NewValue(s.shape().identityType, nil)}}
	resp.Private = allocate(&read.Private)
	resp.Diagnostics = read.Private.SetKey(ctx, r.PrivateKey(), private)
	r.Read(ctx, read, &resp)

	reply := &tfprotov6.ReadResourceResponse{Diagnostics: diagnostics(resp.Diagnostics), NewIdentity: &tfprotov6.ResourceIdentityData{}}
	private, _ = resp.Private.GetKey(ctx, r.PrivateKey())
	reply.Private = privateState(r.PrivateKey(), private)
	if reply.NewIdentity.IdentityData, err = encode(resp.Identity.Raw); err != nil {
		return nil, err
	}
	reply.NewState, err = encode(resp.State.Raw)
	return reply, err
}

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	r := s.resource()
	private, plain := privateValue(req.PriorPrivate, r.PrivateKey())
	if destroy, err := req.ProposedNewState.IsNull(); req.TypeName != s.typeName || !plain || destroy || err != nil {
		return s.Framework.PlanResourceChange(ctx, req)
	}
	config, err := req.Config.Unmarshal(s.shape().valueType)
	if err != nil {
		return nil, err
	}
	prior, err := req.PriorState.Unmarshal(s.shape().valueType)
	if err != nil {
		return nil, err
	}
	plan := resource.ModifyPlanRequest{
		Config: tfsdk.Config{Schema: s.shape().schema, Raw: config},
		State:  tfsdk.State{Schema: s.shape().schema, Raw: prior},
		Plan:   tfsdk.Plan{Schema: s.shape().schema, Raw: config},
	}
	resp := resource.ModifyPlanResponse{Plan: plan.Plan}
	resp.Private = allocate(&plan.Private)
	resp.Diagnostics = plan.Private.SetKey(ctx, r.PrivateKey(), private)
	r.ModifyPlan(ctx, plan, &resp)

	reply := &tfprotov6.PlanResourceChangeResponse{Diagnostics: diagnostics(resp.Diagnostics), PlannedIdentity: req.PriorIdentity}
	private, _ = resp.Private.GetKey(ctx, r.PrivateKey())
	reply.PlannedPrivate = privateState(r.PrivateKey(), private)
	for _, at := range resp.RequiresReplace {
		reply.RequiresReplace = append(reply.RequiresReplace, attributePath(at))
	}
	reply.PlannedState, err = encode(resp.Plan.Raw)
	return reply, err
}
