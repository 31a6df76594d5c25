package resources

import (
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// planFields plans all fields, fills in the namespace and the id, and asks for a replacement if the object moves.
// The plan must not be a destroy.
func (r *objectResource) planFields(req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	planned, prior := r.fields.Plan(req.Config.Raw, req.State.Raw), tfschema.Split(req.State.Raw)
	ref := object.Ref{
		Name:      planAddress("name", "", planned, prior, resp),
		Namespace: planAddress("namespace", r.run.Namespace, planned, prior, resp),
	}
	var id string
	if ref.Name != "" && ref.Namespace != "" {
		id = ref.String()
		r.run.Auditor.Collector.PlanResource(r.kind.Kind, ref)
	}
	planned["id"] = stringOrUnknown(id)
	resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, planned)
}

// planAddress plans an argument that is part of a resource's address, so that a change replaces the resource.
// If it is left out, it keeps its prior value, and a new resource takes the fallback.
// It returns the planned value. Both that and the fallback are empty while they are unknown.
func planAddress(name, fallback string, planned, prior tfschema.Values, resp *resource.ModifyPlanResponse) string {
	switch {
	case planned[name].IsNull() && prior != nil:
		planned[name] = prior[name]
	case planned[name].IsNull():
		planned[name] = stringOrUnknown(fallback)
	case planned[name].IsKnown() && planned.GetString(name) == "":
		resp.Diagnostics.AddAttributeError(path.Root(name), "Invalid "+name,
			"It is empty. Give a name, or use null for the default.")
	case prior != nil && !planned[name].Equal(prior[name]):
		resp.RequiresReplace.Append(path.Root(name))
	}
	return planned.GetString(name)
}
