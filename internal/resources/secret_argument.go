package resources

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// A secretArgument declares a password or key, which has three attributes: <name>, <name>_wo and <name>_wo_version.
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
		tfschema.String(s.name, doc+" It is stored in state, so prefer `"+s.name+"_wo`. "+
			"One of the two is required to create the Secret. "+
			"After that, or after an import, you can leave both out to keep the current value.").KeepEmpty().Sensitive(),
		tfschema.String(s.name+"_wo", "The write-only form of `"+s.name+"`. It is stored in neither the state nor a plan, "+
			"and it accepts ephemeral values. Needs version 1.11 of OpenTofu or Terraform. "+
			"To send a new value, change `"+s.name+"_wo_version` too.").KeepEmpty().WriteOnly(),
		tfschema.Int(s.name+"_wo_version", "Change this number to send `"+s.name+"_wo` again. "+
			"The value is also sent when the account changes, or when the Secret has lost it."),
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

// secretAttributes are the values of a secret's three attributes. Each is nil if it is null.
// The structs that hold arguments embed a copy of this type that has the attributes' JSON names.
type secretAttributes struct {
	// Stored is the form that is kept in state. Only a configuration has WriteOnly.
	Stored, WriteOnly *string
	Version           *int64
}

// A secretValue is a secret argument with its values.
type secretValue struct {
	secretArgument
	secretAttributes
}

func (s secretValue) stored() string { return updater.Deref(s.Stored) }

// value returns whichever form is set.
func (s secretValue) value() string { return cmp.Or(s.stored(), updater.Deref(s.WriteOnly)) }

// version is 0 if it is null or unknown.
func (s secretValue) version() int64 { return updater.Deref(s.Version) }

// rotates reports whether the version has changed. Setting the first version, as after an import, is no rotation.
func (s secretValue) rotates(prior secretValue) bool {
	return s.name == prior.name && prior.version() != 0 && s.version() != 0 && prior.version() != s.version()
}

// validate gives no attribute path, because the CLI would print that line, and with it a literal secret.
func (s secretValue) validate() diag.Diagnostics {
	var diags diag.Diagnostics
	given := 0
	for _, form := range []struct {
		suffix string
		value  *string
	}{{"", s.Stored}, {"_wo", s.WriteOnly}} {
		if form.value == nil || unknown.In(*form.value) {
			continue
		}
		given++
		if err := s.check(*form.value); err != nil {
			diags.AddError(fmt.Sprintf("Invalid %s%s", s, form.suffix), finding.Sentence(err))
		}
	}
	if given > 1 {
		diags.AddError(fmt.Sprintf("Both %[1]s and %[1]s_wo are set", s),
			fmt.Sprintf("Keep one: %s_wo stays out of the state.", s))
	}
	return diags
}

// refreshString stores a live value in an argument, unless the argument differs only by white space around it.
func refreshString(argument *string, live string) {
	if strings.TrimSpace(*argument) != live {
		*argument = live
	}
}

// Both kinds of Secret can hold a password.
var passwordArgument = secretArgument{name: "password", check: credentials.CheckPassword}

type passwordAttributes struct {
	Stored    *string `json:"password,omitempty"`
	WriteOnly *string `json:"password_wo,omitempty"`
	Version   *int64  `json:"password_wo_version,omitempty"`
}

func (p passwordAttributes) password() secretValue {
	return secretValue{passwordArgument, secretAttributes(p)}
}
