package resources

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
)

// A secretArgument is a password or key in its three attributes: <name>, <name>_wo and <name>_wo_version.
// Its methods take a resource's arguments as its fields encode them.
type secretArgument struct {
	// block is the block that holds the attributes, or empty.
	block, name string
	check       func(string) error
}

func (s secretArgument) String() string {
	if s.block == "" {
		return s.name
	}
	return s.block + "." + s.name
}

func (s secretArgument) choices() string { return fmt.Sprintf("%[1]s_wo or %[1]s", s) }

func (s secretArgument) fields(doc string) tfschema.Fields {
	return tfschema.Fields{
		tfschema.String(s.name, doc+" It is stored in state; prefer `"+s.name+"_wo`. One of the two is required to create the Secret; "+
			"later, and after an import, null keeps the live value.").KeepEmpty(),
		tfschema.String(s.name+"_wo", "`"+s.name+"` in write-only form, which is in no state or plan and takes ephemeral values. "+
			"Needs OpenTofu or Terraform 1.11. A new value alone plans nothing: change `"+s.name+"_wo_version` too.").KeepEmpty(),
		tfschema.Int(s.name+"_wo_version", "Change this number to send `"+s.name+"_wo` again. It is also sent when the account changes, or the Secret has lost it."),
	}
}

// protect makes the attributes that fields declared sensitive and write-only.
func (s secretArgument) protect(resource schema.Schema) {
	attributes := resource.Attributes
	if block, nested := resource.Blocks[s.block].(schema.ListNestedBlock); nested {
		attributes = block.NestedObject.Attributes
	}
	for _, name := range []string{s.name, s.name + "_wo"} {
		attributes[name] = schema.StringAttribute{
			MarkdownDescription: attributes[name].GetMarkdownDescription(), Optional: true, Sensitive: true, WriteOnly: name != s.name,
		}
	}
}

// withoutWriteOnly makes the write-only attributes of a plan null again, after it was built from the configuration.
func withoutWriteOnly(plan tftypes.Value) tftypes.Value {
	plan, _ = tftypes.Transform(plan, func(at *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		if name, _ := at.LastStep().(tftypes.AttributeName); strings.HasSuffix(string(name), "_wo") {
			return tftypes.NewValue(v.Type(), nil), nil
		}
		return v, nil
	}) // It fails only if a type changes.
	return plan
}

func (s secretArgument) holder(arguments object.Object) object.Object {
	if s.block == "" {
		return arguments
	}
	return arguments.Child(s.block)
}

// stored is the form that is kept in state.
func (s secretArgument) stored(arguments object.Object) string {
	return s.holder(arguments).GetString(s.name)
}

// value is either form. Only a configuration has the write-only one.
func (s secretArgument) value(config object.Object) string {
	return cmp.Or(s.stored(config), s.holder(config).GetString(s.name+"_wo"))
}

// version is 0 if it is null or unknown.
func (s secretArgument) version(arguments object.Object) int64 {
	version, _ := s.holder(arguments)[s.name+"_wo_version"].(int64)
	return version
}

// raised reports a rotation. A first version, as after an import, is none.
func (s secretArgument) raised(prior, config object.Object) bool {
	return s.version(prior) != 0 && s.version(config) != 0 && s.version(prior) != s.version(config)
}

// validate gives no attribute path, because the CLI would print that line, and with it a literal secret.
func (s secretArgument) validate(config object.Object) diag.Diagnostics {
	var diags diag.Diagnostics
	given := 0
	for _, suffix := range []string{"", "_wo"} {
		text, set := s.holder(config)[s.name+suffix].(string)
		if !set || unknown.In(text) {
			continue
		}
		given++
		if err := s.check(text); err != nil {
			diags.AddError(fmt.Sprintf("Invalid %s%s", s, suffix), tfschema.Sentence(err))
		}
	}
	if given > 1 {
		diags.AddError(fmt.Sprintf("Both %[1]s and %[1]s_wo are set", s), fmt.Sprintf("Keep one: %s_wo stays out of the state.", s))
	}
	return diags
}

// forgetUnless drops the stored form if the Secret holds another value, which plans to write it again.
// The live value is never read into state.
func (s secretArgument) forgetUnless(same bool, arguments object.Object) {
	if !same {
		delete(s.holder(arguments), s.name)
	}
}

// refreshText stores a live text, unless the one that is there is another spelling of it.
func refreshText(arguments object.Object, key, live string) {
	if strings.TrimSpace(arguments.GetString(key)) != live {
		arguments.SetString(key, live)
	}
}
