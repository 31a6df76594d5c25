package provider

import (
	"encoding/json"
	"fmt"
	"math/big"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A cli calls a server about one type of resource, as the CLI does.
type cli struct {
	tb       testing.TB
	server   tfprotov6.ProviderServer
	typeName string
	schema   *tfprotov6.Schema
	// providerConfig is the JSON of the provider block.
	providerConfig []byte
}

// An answer is the reply to any call, decoded so that two can be compared.
type answer struct {
	State       tftypes.Value
	Private     []byte
	Identity    *tfprotov6.ResourceIdentityData
	Replace     []*tftypes.AttributePath
	Diagnostics []*tfprotov6.Diagnostic
}

func (a answer) failed() bool {
	for _, d := range a.Diagnostics {
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			return true
		}
	}
	return false
}

// newCLI configures a server for a namespace. It reads no registry and no git repository.
func newCLI(tb testing.TB, server tfprotov6.ProviderServer, typeName string, ns testenv.Namespace, checks string) cli {
	schemas, err := server.GetProviderSchema(tb.Context(), &tfprotov6.GetProviderSchemaRequest{})
	testenv.Must(tb, err)
	config := fmt.Appendf(nil, `{"namespace": %q, "checks": %q, "check_registries": "never", "kubernetes": [{"config_path": %q}]}`,
		ns.Name, checks, ns.Cluster.Admin.Kubeconfig)
	c := cli{tb, server, typeName, schemas.ResourceSchemas[typeName], config}
	c.startRun()
	return c
}

// startRun configures the provider, as the CLI does for each plan. A run plans a resource only once.
func (c cli) startRun() {
	config := &tfprotov6.DynamicValue{JSON: c.providerConfig}
	resp, err := c.server.ConfigureProvider(c.tb.Context(), &tfprotov6.ConfigureProviderRequest{Config: config})
	testenv.Must(c.tb, err)
	for _, d := range resp.Diagnostics {
		c.tb.Fatalf("configuring the provider: %+v", d)
	}
}

func (c cli) encode(v tftypes.Value) *tfprotov6.DynamicValue {
	encoded, err := tfprotov6.NewDynamicValue(c.schema.ValueType(), v)
	testenv.Must(c.tb, err)
	return &encoded
}

func (c cli) decode(encoded *tfprotov6.DynamicValue) tftypes.Value {
	if encoded == nil {
		return c.absent().State
	}
	v, err := encoded.Unmarshal(c.schema.ValueType())
	testenv.Must(c.tb, err)
	return v
}

// absent returns the prior state of a resource that does not exist yet.
func (c cli) absent() answer { return answer{State: tftypes.NewValue(c.schema.ValueType(), nil)} }

func (c cli) validate(config tftypes.Value) answer {
	resp, err := c.server.ValidateResourceConfig(c.tb.Context(), &tfprotov6.ValidateResourceConfigRequest{
		TypeName: c.typeName, Config: c.encode(config),
	})
	testenv.Must(c.tb, err)
	return answer{State: config, Diagnostics: resp.Diagnostics}
}

func (c cli) plan(config tftypes.Value, prior answer) answer {
	resp, err := c.server.PlanResourceChange(c.tb.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName: c.typeName, Config: c.encode(config), ProposedNewState: c.encode(config),
		PriorState: c.encode(prior.State), PriorPrivate: prior.Private, PriorIdentity: prior.Identity,
	})
	testenv.Must(c.tb, err)
	return answer{c.decode(resp.PlannedState), resp.PlannedPrivate, resp.PlannedIdentity, resp.RequiresReplace, resp.Diagnostics}
}

func (c cli) create(config tftypes.Value) answer { return c.apply(config, c.absent()) }

// apply plans a create or an update, and applies it.
func (c cli) apply(config tftypes.Value, prior answer) answer {
	c.startRun()
	plan := c.plan(config, prior)
	if plan.failed() {
		return plan
	}
	resp, err := c.server.ApplyResourceChange(c.tb.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: c.typeName, Config: c.encode(config), PriorState: c.encode(prior.State),
		PlannedState: c.encode(plan.State), PlannedPrivate: plan.Private, PlannedIdentity: plan.Identity,
	})
	testenv.Must(c.tb, err)
	return answer{State: c.decode(resp.NewState), Private: resp.Private, Identity: resp.NewIdentity, Diagnostics: resp.Diagnostics}
}

func (c cli) read(prior answer) answer {
	resp, err := c.server.ReadResource(c.tb.Context(), &tfprotov6.ReadResourceRequest{
		TypeName: c.typeName, CurrentState: c.encode(prior.State), Private: prior.Private, CurrentIdentity: prior.Identity,
	})
	testenv.Must(c.tb, err)
	return answer{State: c.decode(resp.NewState), Private: resp.Private, Identity: resp.NewIdentity, Diagnostics: resp.Diagnostics}
}

// open has the server open a state file's JSON. It fills in the blocks that the JSON lacks.
func (c cli) open(state []byte) answer {
	resp, err := c.server.UpgradeResourceState(c.tb.Context(), &tfprotov6.UpgradeResourceStateRequest{
		TypeName: c.typeName, Version: c.schema.Version, RawState: &tfprotov6.RawState{JSON: state},
	})
	testenv.Must(c.tb, err)
	return answer{State: c.decode(resp.UpgradedState), Diagnostics: resp.Diagnostics}
}

// stateJSON returns a known value as a state file holds it.
func stateJSON(v tftypes.Value) []byte {
	var elements []tftypes.Value
	var attributes map[string]tftypes.Value
	var s string
	var b bool
	var number big.Float
	var plain any
	switch {
	case v.IsNull():
	case v.As(&elements) == nil:
		list := []json.RawMessage{}
		for _, element := range elements {
			list = append(list, stateJSON(element))
		}
		plain = list
	case v.As(&attributes) == nil:
		object := map[string]json.RawMessage{}
		for name, attribute := range attributes {
			object[name] = stateJSON(attribute)
		}
		plain = object
	case v.As(&s) == nil:
		plain = s
	case v.As(&b) == nil:
		plain = b
	case v.As(&number) == nil:
		plain = json.Number(number.String())
	}
	data, _ := json.Marshal(plain)
	return data
}
