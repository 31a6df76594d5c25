package shortcut

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// recentValues is how many decoded values a resourceType keeps. That is a few for each of the CLI's ten workers.
const recentValues = 64

// decode saves most of its work, since the CLI sends back the state that the call before returned,
// and sends one configuration in several calls.
func (t *resourceType) decode(encoded *tfprotov6.DynamicValue) (tftypes.Value, error) {
	if value, found := t.recent.Get(string(encoded.MsgPack)); found {
		return value.(tftypes.Value), nil
	}
	value, err := encoded.Unmarshal(t.valueType)
	if err == nil && len(encoded.MsgPack) > 0 {
		t.recent.Add(string(encoded.MsgPack), value)
	}
	return value, err
}

func (t *resourceType) encode(value tftypes.Value) (*tfprotov6.DynamicValue, error) {
	encoded, err := tfprotov6.NewDynamicValue(t.valueType, value)
	if err == nil {
		t.recent.Add(string(encoded.MsgPack), value)
	}
	return &encoded, err
}

// nullIdentity returns an identity for a resource to fill in.
func (t *resourceType) nullIdentity(ctx context.Context) *tfsdk.ResourceIdentity {
	null := tftypes.NewValue(t.identitySchema.Type().TerraformType(ctx), nil)
	return &tfsdk.ResourceIdentity{Schema: t.identitySchema, Raw: null}
}

func encodeIdentity(identity *tfsdk.ResourceIdentity) (*tfprotov6.ResourceIdentityData, error) {
	encoded, err := tfprotov6.NewDynamicValue(identity.Raw.Type(), identity.Raw)
	return &tfprotov6.ResourceIdentityData{IdentityData: &encoded}, err
}

func diagnostics(diags diag.Diagnostics) []*tfprotov6.Diagnostic {
	var converted []*tfprotov6.Diagnostic
	for _, d := range diags {
		c := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: d.Summary(), Detail: d.Detail()}
		if d.Severity() == diag.SeverityError {
			c.Severity = tfprotov6.DiagnosticSeverityError
		}
		located, ok := d.(diag.DiagnosticWithPath)
		if ok && len(located.Path().Steps()) > 0 {
			c.Attribute = attributePath(located.Path())
		}
		converted = append(converted, c)
	}
	return converted
}

// attributePath stops at an element of a set, which the protocol cannot point to.
func attributePath(p path.Path) *tftypes.AttributePath {
	converted := tftypes.NewAttributePath()
	for _, step := range p.Steps() {
		switch step := step.(type) {
		case path.PathStepAttributeName:
			converted = converted.WithAttributeName(string(step))
		case path.PathStepElementKeyInt:
			converted = converted.WithElementKeyInt(int(step))
		case path.PathStepElementKeyString:
			converted = converted.WithElementKeyString(string(step))
		default:
			return converted
		}
	}
	return converted
}
