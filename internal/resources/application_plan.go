package resources

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

func (r *applicationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	prior, private := applicationOf(req.State.Raw), loadPrivate(ctx, req.Private, req.State.Raw)
	if req.Plan.Raw.IsNull() {
		r.planDestroy(ctx, prior, private, resp)
		return
	}
	if r.refusesUnread(req.State.Raw, &resp.Diagnostics) {
		return
	}
	r.planFields(req, resp)
	want, owner := applicationOf(resp.Plan.Raw), private.owner(prior)
	renamed := len(resp.RequiresReplace) > 0
	r.claimName(ctx, req, resp)
	r.planCreate(ctx, want, req, resp)
	switch {
	case req.State.Raw.IsNull():
		resp.Diagnostics.Append(requireSource(resp.Plan.Raw, want)...)
	case renamed:
		resp.Diagnostics.Append(r.cascadeWarning(prior, private)...)
		r.planRename(ctx, prior, private, resp)
	default:
		planOverrides(owner, want, resp)
	}
	rounded := r.run.CheckRoundedNumbers(want.Ref, want.Ignored, specFields.RoundedNumbers(req.Config.Raw, "spec"))
	resp.Diagnostics.Append(diagnosticsOf(rounded, applicationLocator(want))...)
	// A block that is not known yet looks like no block, so checking it would be guessing.
	if resp.Diagnostics.HasError() || !wiringKnown(resp.Plan.Raw) {
		return
	}
	var reported []finding.Finding
	if renamed {
		reported = r.run.CheckPlannedRename(ctx, prior, want)
	} else {
		reported = r.run.CheckPlannedApplication(ctx, owner, want)
		reported = append(reported, r.run.PlanApplicationPins(ctx, prior, want)...)
	}
	resp.Diagnostics.Append(diagnosticsOf(reported, applicationLocator(want))...)
}

// wiringKnown reports whether the blocks and lists that decide an Application's wiring and sources are known.
// Single strings in them may still be unknown.
func wiringKnown(plan tftypes.Value) bool {
	values := tfschema.Split(plan)
	names := []string{"annotations", "image_updater", "source", "source_hydrator", "sync_policy", "ignore_checks"}
	return !slices.ContainsFunc(names, func(name string) bool { return !shapeKnown(values[name]) })
}

func sourcesKnown(plan tftypes.Value) bool { return knownIn(plan, "source", "source_hydrator") }

// requireSource applies only to a new Application, since an import must accept one that has no source.
func requireSource(plan tftypes.Value, want apply.DeclaredApplication) (diags diag.Diagnostics) {
	if want.Spec["sources"] == nil && want.Spec["sourceHydrator"] == nil && sourcesKnown(plan) {
		diags.AddAttributeError(path.Root("source"), "Missing source block",
			"An Application deploys from a source. Add a source or a source_hydrator block.")
	}
	return diags
}

// planOverrides changes only those of updater_overrides that the update itself moves, removes or pins.
func planOverrides(owner application.Ownership, want apply.DeclaredApplication, resp *resource.ModifyPlanResponse) {
	kept, lost, _ := owner.PlanOverrides(want.Declaration)
	pinned, pinsPlaced := kept.WithPins(owner.NewPins(want.Declaration))
	// A pin that is not known yet may turn out null, and then adds no entry.
	pinsKnown := knownIn(resp.Plan.Raw, "image_updater") || len(pinned) == len(kept) && onlyPinsUnknown(resp.Plan.Raw)
	mayWrite := !pinsPlaced || !pinsKnown
	mayMoveOrRemove := len(owner.PriorOverrides) > 0 &&
		!knownIn(resp.Plan.Raw, "source", "source_hydrator", "annotations", "unmanaged_overrides", "prune_overrides")
	if mayWrite || mayMoveOrRemove {
		planUnknownOverrides(resp)
		return
	}
	if !slices.Equal(pinned, owner.PriorOverrides) {
		resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, withUnknownStrings(overridesValue(pinned, resp.Plan.Raw)))
	}
	resp.Diagnostics.Append(lostWarning(want.Ref, lost)...)
}

// onlyPinsUnknown reports whether all else in the image_updater block is known.
func onlyPinsUnknown(plan tftypes.Value) bool {
	known := true
	_ = tftypes.Walk(tfschema.Split(plan)["image_updater"], func(at *tftypes.AttributePath, part tftypes.Value) (bool, error) {
		known = known && (part.IsKnown() || at.LastStep() == tftypes.AttributeName("pin"))
		return known, nil
	}) // It fails only if the visitor does.
	return known
}

// withUnknownStrings makes each string unknown that was built from an unknown one.
func withUnknownStrings(values tfschema.Values) tfschema.Values {
	for name, value := range values {
		values[name], _ = tftypes.Transform(value, func(_ *tftypes.AttributePath, part tftypes.Value) (tftypes.Value, error) {
			var text string
			if part.Type().Is(tftypes.String) && part.As(&text) == nil && unknown.In(text) {
				return tftypes.NewValue(tftypes.String, tftypes.UnknownValue), nil
			}
			return part, nil
		}) // It keeps every type, so it cannot fail.
	}
	return values
}

func planUnknownOverrides(resp *resource.ModifyPlanResponse) {
	// With no prior value, a read-only field is planned as unknown.
	resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, overridesField.Plan(tftypes.Value{}, tftypes.Value{}))
}

func lostWarning(ref object.Ref, lost application.Overrides) (diags diag.Diagnostics) {
	if len(lost) > 0 {
		diags.AddAttributeWarning(path.Root("source"), fmt.Sprintf("Application %s loses its running tag", ref),
			"This plan removes a source or changes its tool, which removes the updater's entries below. "+
				"The image goes back to the tag in git until the updater's next cycle. "+
				"If it is still the same source, first give it a name in a separate apply.\n"+lost.List())
	}
	return diags
}

func (r *applicationResource) cascadeWarning(prior apply.DeclaredApplication, private applicationPrivate) diag.Diagnostics {
	if !private.Cascades {
		return nil
	}
	return diagnosticsOf(r.run.WarnOfCascade(prior.Ref), nil)
}
