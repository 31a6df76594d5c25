package shortcut

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var thingSchema = tfschema.Fields{
	tfschema.String("id", "").ReadOnly(),
	tfschema.Blocks("part", "parts", "", tfschema.Int("size", "").Required(), tfschema.Block("inner", "")),
}.Schema("")

// A thing warns in each method with the data that it was configured with.
type thing struct {
	resource.Resource
	typeName string
	data     string
}

func (r *thing) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
}

func (*thing) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = thingSchema
}

func (*thing) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{}
}

func (*thing) PrivateKeys() []string { return []string{"own"} }

func (r *thing) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.data = req.ProviderData.(string)
}

func (r *thing) ValidateConfig(_ context.Context, _ resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.AddAttributeWarning(path.Root("part").AtListIndex(0), r.typeName, r.data)
}

func (*thing) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	before, _ := req.Private.GetKey(ctx, "own")
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "own", fmt.Appendf(nil, "[%s]", before))...)
}

func (*thing) ModifyPlan(_ context.Context, _ resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	resp.RequiresReplace.Append(path.Root("id"))
}

// A silentFramework answers every call with nil, which shows that the call was left to it.
type silentFramework struct{ Framework }

func (silentFramework) ValidateResourceConfig(
	context.Context, *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return nil, nil
}

func (silentFramework) UpgradeResourceState(
	context.Context, *tfprotov6.UpgradeResourceStateRequest,
) (*tfprotov6.UpgradeResourceStateResponse, error) {
	return nil, nil
}

func (silentFramework) ReadResource(context.Context, *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return nil, nil
}

func (silentFramework) PlanResourceChange(
	context.Context, *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	return nil, nil
}

func thingServer() Framework {
	return New(silentFramework{}, []func() resource.Resource{
		func() resource.Resource { return &thing{typeName: "first"} },
		func() resource.Resource { return &thing{typeName: "second"} },
		func() resource.Resource { return struct{ resource.Resource }{&thing{typeName: "plain"}} },
	}, func() any { return "configured" })
}

func fromJSON(value string) *tfprotov6.DynamicValue {
	return &tfprotov6.DynamicValue{JSON: []byte(value)}
}

func privateWith(t *testing.T, key, value string) []byte {
	encoded, err := json.Marshal(privateState{key: []byte(value)})
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

const wholeThing = `{"part": [{"size": 1, "inner": []}]}`

func TestEachResourceThatQualifiesIsServed(t *testing.T) {
	for typeName, qualifies := range map[string]bool{"first": true, "second": true, "plain": false} {
		req := &tfprotov6.ValidateResourceConfigRequest{TypeName: typeName, Config: fromJSON(wholeThing)}
		resp, err := thingServer().ValidateResourceConfig(t.Context(), req)
		if err != nil || (resp != nil) != qualifies {
			t.Fatalf("%s: got %v, %v", typeName, resp, err)
		}
		if !qualifies {
			continue
		}
		got := resp.Diagnostics[0]
		firstPart := tftypes.NewAttributePath().WithAttributeName("part").WithElementKeyInt(0)
		if got.Summary != typeName || got.Detail != "configured" || !got.Attribute.Equal(firstPart) {
			t.Errorf("%s: got %+v", typeName, got)
		}
	}
}

func TestTheFrameworkRefusesWhatDoesNotFitTheSchema(t *testing.T) {
	for _, config := range []string{`{"id": "set"}`, `{"part": [{"size": null}]}`, `{"part": [{"size": 1.5}]}`} {
		req := &tfprotov6.ValidateResourceConfigRequest{TypeName: "first", Config: fromJSON(config)}
		resp, err := thingServer().ValidateResourceConfig(t.Context(), req)
		if resp != nil || err != nil {
			t.Errorf("the shortcut served %s: %v, %v", config, resp, err)
		}
	}
}

func TestOnlyAStateThatNeedsNoUpgradeIsServed(t *testing.T) {
	for name, tc := range map[string]struct {
		state   string
		version int64
		served  bool
	}{
		"a whole state":          {state: wholeThing, served: true},
		"another version":        {state: wholeThing, version: 1},
		"a missing nested block": {state: `{"part": [{"size": 1}]}`},
		"an unknown attribute":   {state: `{"part": [], "later": 1}`},
	} {
		resp, err := thingServer().UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
			TypeName: "first", Version: tc.version, RawState: &tfprotov6.RawState{JSON: []byte(tc.state)},
		})
		if err != nil || (resp != nil) != tc.served {
			t.Errorf("%s: got %v, %v", name, resp, err)
		}
	}
}

func TestReadCarriesItsOwnPrivateStateAndLeavesAnyOther(t *testing.T) {
	req := &tfprotov6.ReadResourceRequest{TypeName: "first", CurrentState: fromJSON(wholeThing)}
	req.Private = privateWith(t, "own", "1")
	resp, err := thingServer().ReadResource(t.Context(), req)
	if err != nil || string(resp.Private) != string(privateWith(t, "own", "[1]")) {
		t.Errorf("with its own key: got %v, %v", resp, err)
	}
	req.Private = privateWith(t, ".import_before_read", "true")
	resp, err = thingServer().ReadResource(t.Context(), req)
	if resp != nil || err != nil {
		t.Errorf("with the framework's key: got %v, %v", resp, err)
	}
}

func TestEveryPlanButADestroyIsServed(t *testing.T) {
	state := fromJSON(wholeThing)
	req := &tfprotov6.PlanResourceChangeRequest{TypeName: "first", Config: state, PriorState: state, ProposedNewState: state}
	resp, err := thingServer().PlanResourceChange(t.Context(), req)
	if err != nil || len(resp.RequiresReplace) != 1 || resp.PlannedState == nil {
		t.Errorf("an update: got %v, %v", resp, err)
	}
	req.ProposedNewState = fromJSON("null")
	resp, err = thingServer().PlanResourceChange(t.Context(), req)
	if resp != nil || err != nil {
		t.Errorf("a destroy: got %v, %v", resp, err)
	}
}
