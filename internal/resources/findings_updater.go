package resources

import (
	"context"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// updaterChecks are those of one change to an ImageUpdater.
type updaterChecks struct {
	reporter
	before, after *updater.Resource
}

// checkUpdater prepares the checks of a plan against a state, which is null for a new ImageUpdater.
func (c *Config) checkUpdater(state, plan tftypes.Value, diags *diag.Diagnostics) updaterChecks {
	want := updaterOf(plan, diags)
	checks := updaterChecks{after: want.resource(), reporter: reporter{
		Config: c, object: want.String(), updater: want.Ref, locate: want.locate, diags: diags,
		ignored: updaterOwnFields.Encode(plan).Texts("ignore_checks"),
	}}
	if !state.IsNull() {
		checks.before = updaterOf(state, diags).resource()
	}
	return checks
}

func (u updaterChecks) look(ctx context.Context) func(survey.Scope) survey.Report {
	return func(scope survey.Scope) survey.Report {
		if u.after == nil {
			return survey.Report{}
		}
		return u.surveyor().Updater(ctx, u.before, u.after, scope)
	}
}

func (u updaterChecks) atPlan(ctx context.Context) {
	u.plan(!reflect.DeepEqual(u.before, u.after), u.look(ctx))
}

func (u updaterChecks) afterWrite(ctx context.Context) { u.written(ctx, u.look(ctx)) }

// resource returns the ImageUpdater as it is written, or nil while its spec cannot be told.
func (u declaredUpdater) resource() *updater.Resource {
	raw, err := u.Spec(u.Namespace)
	if err != nil {
		return nil
	}
	r := &updater.Resource{}
	r.Metadata.Name, r.Metadata.Namespace = u.Name, u.Namespace
	if r.Spec, err = object.As[updater.Spec](raw); err != nil {
		return nil
	}
	return r
}

// locate finds the line of the configuration that a finding is about, on the innermost level that has the setting.
func (u declaredUpdater) locate(f check.Finding) path.Path {
	switch {
	case f.Reference == 0 || f.Subject != "":
		return path.Empty()
	case f.At.Attribute == "application_namespace":
		return path.Root(f.At.Attribute)
	case f.Reference > len(u.Refs) || f.At.Image > len(u.Refs[f.Reference-1].Images):
		return path.Root("raw_spec")
	}
	ref := u.Refs[f.Reference-1]
	switch {
	case f.At.Image > 0 && sets(ref.Images[f.At.Image-1], f.At.Attribute):
	case sets(ref.Level, f.At.Attribute):
		f.At.Image = 0
	case sets(u.Level, f.At.Attribute):
		f.At.Image, f.Reference = 0, 0
	}
	return placePath(refPath(f.Reference), f.At)
}

// sets reports whether one level of a declaration has a value for a dotted attribute.
func sets[T any](level T, attribute string) bool {
	o, _ := object.From(level) // It holds only texts and switches.
	if block, name, nested := strings.Cut(attribute, "."); nested {
		return o.Child(block)[name] != nil
	}
	return o[attribute] != nil
}
