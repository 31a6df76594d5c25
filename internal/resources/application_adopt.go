package resources

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// movedFrom is what an argocd_application said that its Application does not.
type movedFrom struct {
	Cascade bool `json:"cascade"`
}

// incumbentState is the part of argocd_application's state that a move needs. The first read gives the rest.
type incumbentState struct {
	ID       string
	Metadata []struct{ Namespace string }
	Cascade  *bool
	Wait     bool
	Timeouts *timeouts
}

func (r *applicationResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveFromIncumbent}}
}

// moveFromIncumbent goes by the type's name alone, since OpenTofu before 1.12 sends no whole provider address.
func moveFromIncumbent(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	if req.SourceTypeName != "argocd_application" || req.SourceRawState == nil {
		return
	}
	var old incumbentState
	err := json.Unmarshal(req.SourceRawState.JSON, &old)
	namespace := "argocd"
	for _, meta := range old.Metadata {
		namespace = cmp.Or(meta.Namespace, namespace)
	}
	ref, idErr := object.ParseID(old.ID, namespace)
	if err = cmp.Or(err, idErr); err != nil {
		resp.Diagnostics.AddError("Cannot move from argocd_application", prose.Sentence(err)+" Use a removed block and an import block instead.")
		return
	}
	options := jsonOf(applicationOptionArguments{Wait: old.Wait, timeoutsArguments: timeoutsArguments{old.Timeouts}})
	empty := tftypes.NewValue(resp.TargetState.Schema.Type().TerraformType(ctx), nil)
	resp.TargetState.Raw = tfschema.Overlay(empty, refValues(ref), applicationOptions.Import(options))
	setIdentity(resp.TargetIdentity, ref)
	resp.Diagnostics.Append(applicationPrivate{Moved: &movedFrom{Cascade: old.Cascade == nil || *old.Cascade}}.save(ctx, resp.TargetPrivate)...)
}

// adoptionWarnings says what will surprise someone who has just imported or moved an Application.
func adoptionWarnings(live object.Object, moved *movedFrom, cascades bool) (diags diag.Diagnostics) {
	ref := live.Ref()
	if owner := ownerOf(live); owner != "" {
		diags.AddWarning(fmt.Sprintf("Application %s has another owner", ref),
			owner+", which will revert the changes made here, and the updater's too. Remove the Application from that owner first, "+
				"or leave it there and wire it with argoimage_updater.")
	}
	switch {
	case moved == nil:
	case moved.Cascade && !cascades:
		diags.AddWarning(fmt.Sprintf("Destroying Application %s will no longer delete its workloads", ref),
			fmt.Sprintf("argocd_application had cascade = true, but the Application has no finalizer, which is what decides here. "+
				"To keep that behaviour, add finalizers = [%q].", application.CascadeFinalizer))
	case !moved.Cascade && cascades:
		diags.AddWarning(fmt.Sprintf("Destroying Application %s will now delete its workloads", ref),
			"argocd_application had cascade = false, but the Application has the finalizer "+application.CascadeFinalizer+", which is what decides here. "+
				"To keep that behaviour, leave it out of finalizers.")
	}
	return diags
}

// ownerOf names, as the start of a sentence, the ApplicationSet or the parent that manages an Application.
func ownerOf(live object.Object) string {
	meta, _ := object.As[application.Metadata](live.Child("metadata")) // The API server gives it that shape.
	switch set, parent := meta.Maintainer(); {
	case set != "":
		return fmt.Sprintf("It belongs to the ApplicationSet %q", set)
	case parent != "":
		return fmt.Sprintf("Its tracking metadata says that it belongs to the parent Application %q", parent)
	}
	return ""
}
