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

func (s *server) ValidateResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	typ := s.lookUp(req.TypeName)
	if typ == nil {
		return s.Framework.ValidateResourceConfig(ctx, req)
	}
	config, err := typ.decode(req.Config)
	if err != nil {
		return nil, err
	}
	if !fitsSchema(ctx, config, typ.schema.Attributes, typ.schema.Blocks) {
		return s.Framework.ValidateResourceConfig(ctx, req)
	}
	validate := resource.ValidateConfigRequest{Config: tfsdk.Config{Schema: typ.schema, Raw: config}}
	var resp resource.ValidateConfigResponse
	typ.newResource(ctx).ValidateConfig(ctx, validate, &resp)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: diagnostics(resp.Diagnostics)}, nil
}

// fitsSchema is false for the configurations that the CLI lets through and the framework refuses.
func fitsSchema(
	ctx context.Context, object tftypes.Value, attributes map[string]schema.Attribute, blocks map[string]schema.Block,
) bool {
	values := tfschema.Split(object)
	if values == nil {
		return true
	}
	for name, attribute := range attributes {
		if !fitsAttribute(ctx, values[name], attribute) {
			return false
		}
	}
	for name, block := range blocks {
		nested := block.(schema.ListNestedBlock).NestedObject
		for _, element := range blockElements(values[name]) {
			if !fitsSchema(ctx, element, nested.Attributes, nested.Blocks) {
				return false
			}
		}
	}
	return true
}

// fitsAttribute is false for a required attribute that is null, a read-only one that is set,
// and a number that is not whole.
func fitsAttribute(ctx context.Context, value tftypes.Value, attribute schema.Attribute) bool {
	switch {
	case value.IsNull():
		return !attribute.IsRequired()
	case !attribute.IsRequired() && !attribute.IsOptional():
		return false
	case value.Type().Is(tftypes.Number):
		_, err := attribute.GetType().ValueFromTerraform(ctx, value)
		return err == nil
	}
	return true
}

// blockElements returns no elements for a block that is unknown.
func blockElements(block tftypes.Value) []tftypes.Value {
	var elements []tftypes.Value
	if block.IsKnown() {
		_ = block.As(&elements) // Every block is a list.
	}
	return elements
}
