package resources

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// movedFrom is what an argocd_application said that its Application does not.
type movedFrom struct {
	Cascade bool `json:"cascade"`
}

// argoCDApplicationOptions are the arguments of argocd_application that steer its provider.
type argoCDApplicationOptions struct {
	Cascade  *bool
	Wait     bool
	Timeouts *timeouts
}

func (r *applicationResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveToApplication}}
}

func moveToApplication(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	moved := applicationSubject.move(ctx, kube.Applications, req, resp)
	if !moved || req.SourceTypeName != "argocd_application" {
		return
	}
	var old argoCDApplicationOptions
	_ = json.Unmarshal(req.SourceRawState.JSON, &old) // The move has parsed it, and each option has a default.
	options := jsonOf(applicationOptionArguments{Wait: old.Wait, timeoutsArguments: timeoutsArguments{old.Timeouts}})
	resp.TargetState.Raw = tfschema.Overlay(resp.TargetState.Raw, applicationOptions.Import(options))
	private := applicationPrivate{Moved: &movedFrom{Cascade: old.Cascade == nil || *old.Cascade}}
	resp.Diagnostics.Append(private.save(ctx, resp.TargetPrivate)...)
}

// adoptionWarnings says what will surprise someone who has just imported or moved an Application.
func adoptionWarnings(live object.Object, moved *movedFrom, cascades bool) (diags diag.Diagnostics) {
	ref := live.Ref()
	if owner := ownerOf(live); owner != "" {
		diags.AddWarning(fmt.Sprintf("Application %s has another owner", ref),
			owner+", which will revert the changes made here, and the updater's too. Remove the Application from that owner first, "+
				"or leave it there and track its images with argoimage_updater.")
	}
	switch {
	case moved == nil:
	case moved.Cascade && !cascades:
		diags.AddWarning(fmt.Sprintf("Destroying Application %s will no longer delete its workloads", ref),
			fmt.Sprintf("argocd_application had cascade = true, but this resource goes by the finalizer, "+
				"and the Application has none. To keep that behaviour, add finalizers = [%q].", application.CascadeFinalizer))
	case !moved.Cascade && cascades:
		diags.AddWarning(fmt.Sprintf("Destroying Application %s will now delete its workloads", ref),
			"argocd_application had cascade = false, but this resource goes by the finalizer, "+
				"and the Application has "+application.CascadeFinalizer+". "+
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
