package resources

import (
	"context"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/updaterspec"
)

// updaterChecks are those of one change to an ImageUpdater.
type updaterChecks struct {
	reporter
	declared      declaredUpdater
	before, after *updater.Resource
}

// checkUpdater prepares the checks of a plan against a state, which is null for a new ImageUpdater.
func (c *Config) checkUpdater(state, plan tftypes.Value, diags *diag.Diagnostics) updaterChecks {
	want := updaterOf(plan, diags)
	checks := updaterChecks{declared: want, after: want.resource(), reporter: reporter{
		Config: c, object: want.String(), updater: want.Ref, locate: want.locate, diags: diags,
		ignored: updaterOwnFields.Encode(plan).GetStrings("ignore_checks"),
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
		report := u.surveyor().Updater(ctx, u.before, u.after, scope)
		report.Findings = append(report.Findings, u.findings(check.Config, u.declared.EmptyLists())...)
		return report
	}
}

func (u updaterChecks) atPlan(ctx context.Context) {
	u.plan(!reflect.DeepEqual(u.before, u.after), func(scope survey.Scope) survey.Report {
		report := u.look(ctx)(scope)
		report.Findings = append(report.Findings, u.pruned(ctx)...)
		return report
	})
}

// pruned warns of what the write will refuse, unless the same apply upgrades the CRD first.
func (u updaterChecks) pruned(ctx context.Context) []check.Finding {
	definitions, err := u.store(kube.Definitions)
	if err != nil || u.surveyor().Applying() || u.surveyor().Silence() != nil {
		return nil
	}
	ctx, cancel := survey.Briefly(ctx)
	defer cancel()
	// Without the CRD or the spec nothing is unknown, and the write has the last word.
	crd, _ := definitions.GetCached(ctx, installation.CRD)
	spec, _ := u.declared.Spec(u.declared.Namespace)
	findings := u.findings(check.Cluster, u.declared.Pruned(spec, updaterspec.Unknown(spec, crd)))
	for i := range findings {
		findings[i].Message += " The apply will fail here, unless it upgrades the CRD first."
	}
	return findings
}

func (u updaterChecks) findings(needs check.Needs, faults []updaterspec.Fault) []check.Finding {
	findings := make([]check.Finding, len(faults))
	for i, f := range faults {
		findings[i] = check.Finding{Code: f.Code, Message: f.Message, At: f.At, Needs: needs, Updater: u.updater, Reference: f.Ref}
		if f.At.Image > 0 && u.after != nil {
			findings[i].Image = u.after.Spec.ApplicationRefs[f.Ref-1].Images[f.At.Image-1].Alias
		}
	}
	return findings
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
	case f.Subject != "", f.Reference == 0 && f.At.Image > 0:
		return path.Empty()
	case f.Reference == 0, f.At.Attribute == "application_namespace":
		return placePath(path.Empty(), f.At)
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
