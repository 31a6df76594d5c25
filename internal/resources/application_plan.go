package resources

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

func (r *applicationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	prior, known := applicationOf(req.State.Raw), loadLedger(ctx, req.Private, req.State.Raw)
	if req.Plan.Raw.IsNull() {
		resp.Diagnostics.Append(cascadeWarning(prior, known)...)
		return
	}
	if !req.State.Raw.IsNull() && isImport(req.State.Raw) {
		resp.Diagnostics.AddError(fmt.Sprintf("Application %s has not been read yet", prior.ref),
			"A move from argocd_application takes the spec from the cluster. Plan once without -refresh=false.")
		return
	}
	planFields(applicationFields, r.config.Namespace, req, resp)
	want, owner := applicationOf(resp.Plan.Raw), application.Owner{Prior: prior.Declaration, Held: known.Overrides}
	r.config.resumptions.plan(ctx, want, req, resp)
	switch {
	case req.State.Raw.IsNull():
		resp.Diagnostics.Append(requireSource(resp.Plan.Raw, want)...)
	case len(resp.RequiresReplace) > 0:
		resp.Diagnostics.Append(cascadeWarning(prior, known)...)
		if len(known.Overrides) > 0 {
			resp.Diagnostics.AddWarning(fmt.Sprintf("Replacing Application %s loses its running tag", prior.ref),
				"The new Application starts from the tag in git, until the updater's next cycle. To start from what runs now, "+
					"set pin or declare these as starting values:\n"+listOverrides(known.Overrides))
		}
	default:
		planOverrides(owner, want, resp)
	}
	if len(resp.RequiresReplace) > 0 {
		owner = application.Owner{}
	}
	r.config.planApplication(ctx, owner, want, resp.Plan.Raw, &resp.Diagnostics)
}

// requireSource applies only to a new Application, since an import must hold one that has no source.
func requireSource(plan tftypes.Value, want declaredApplication) (diags diag.Diagnostics) {
	if want.Spec["sources"] == nil && want.Spec["sourceHydrator"] == nil && knownIn(plan, "source", "source_hydrator") {
		diags.AddAttributeError(path.Root("source"), "Missing source block", "An Application deploys from a source. Add a source or a source_hydrator block.")
	}
	return diags
}

func knownIn(v tftypes.Value, names ...string) bool {
	values := tfschema.Split(v)
	return !slices.ContainsFunc(names, func(name string) bool { return !values[name].IsFullyKnown() })
}

// planOverrides leaves updater_overrides as they were, unless the update itself moves, removes or writes some.
func planOverrides(owner application.Owner, want declaredApplication, resp *resource.ModifyPlanResponse) {
	kept, lost, _ := owner.Carry(want.Declaration)
	switch {
	case len(owner.NewPins(want.Declaration)) > 0,
		!knownIn(resp.Plan.Raw, "image_updater"),
		len(owner.Held) > 0 && !knownIn(resp.Plan.Raw, "source", "source_hydrator", "annotations", "unmanaged_overrides", "prune_overrides"):
		resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, overridesField.Plan(tftypes.Value{}, tftypes.Value{}))
		return
	case !slices.Equal(kept, owner.Held):
		resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, overridesValue(kept, resp.Plan.Raw))
	}
	resp.Diagnostics.Append(lostWarning(want.ref, lost)...)
}

func lostWarning(ref object.Ref, lost application.Overrides) (diags diag.Diagnostics) {
	if len(lost) > 0 {
		diags.AddAttributeWarning(path.Root("source"), fmt.Sprintf("Application %s loses its running tag", ref),
			"The updater's entries go with a source that is removed or changes its tool, and the image goes back to the tag in git "+
				"until the updater's next cycle. If it is still the same source, give it a name in an apply of its own first.\n"+listOverrides(lost))
	}
	return diags
}

func cascadeWarning(prior declaredApplication, known ledger) (diags diag.Diagnostics) {
	if known.Cascades {
		diags.AddWarning(fmt.Sprintf("Destroying Application %s deletes its workloads", prior.ref),
			"It has the finalizer "+application.CascadeFinalizer+", so Argo CD deletes all that it deployed. To keep that running, remove the finalizer first.")
	}
	return diags
}

func listOverrides(overrides application.Overrides) string {
	var list strings.Builder
	for _, o := range overrides {
		fmt.Fprintf(&list, "\n  %s %s = %s", o.Tool, o.Name, o.Value)
	}
	return list.String()
}
