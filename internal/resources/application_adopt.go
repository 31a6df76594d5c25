package resources

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// movedFrom is what an argocd_application said that its Application does not.
type movedFrom struct {
	Cascade bool `json:"cascade"`
}

// argoCDApplicationOptions are the arguments of argocd_application that steer its provider.
type argoCDApplicationOptions struct {
	Cascade *bool `json:"cascade"`
	waitArguments
}

func (r *applicationResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: r.moveWithOptions}}
}

// moveWithOptions is move, and also keeps the options of an argocd_application.
func (r *applicationResource) moveWithOptions(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	r.move(ctx, req, resp)
	if resp.TargetState.Raw.IsNull() || req.SourceTypeName != "argocd_application" {
		return
	}
	var old argoCDApplicationOptions
	_ = json.Unmarshal(req.SourceRawState.JSON, &old) // The move has parsed it, and each option has a default.
	options := jsonOf(applicationOptionArguments{waitArguments: old.waitArguments})
	resp.TargetState.Raw = tfschema.Overlay(resp.TargetState.Raw, applicationOptions.Import(options))
	private := applicationPrivate{Moved: &movedFrom{Cascade: old.Cascade == nil || *old.Cascade}}
	resp.Diagnostics.Append(private.save(ctx, resp.TargetPrivate)...)
}

// adoptionWarnings says what will surprise someone who has just imported or moved an Application.
func adoptionWarnings(live object.Object, moved *movedFrom, cascades bool) (diags diag.Diagnostics) {
	ref := live.Ref()
	if owner := describeOwner(live); owner != "" {
		diags.AddWarning(fmt.Sprintf("Application %s has another owner", ref),
			owner+", which will revert the changes made here, and the updater's too. Remove the Application from that "+
				"owner first, or leave it there and track its images with argoimage_updater.")
	}
	switch {
	case moved == nil:
	// The refresh that warns does not see the configuration.
	case moved.Cascade && !cascades:
		diags.AddWarning(fmt.Sprintf("Without a finalizer, destroying Application %s will no longer delete its workloads", ref),
			fmt.Sprintf("argocd_application had cascade = true, but this resource goes by the finalizer, and the Application "+
				"has none yet. If the configuration has finalizers = [%q], the apply adds it, and nothing else is needed.", application.CascadeFinalizer))
	case !moved.Cascade && cascades:
		diags.AddWarning(fmt.Sprintf("Destroying Application %s will now delete its workloads", ref),
			"argocd_application had cascade = false, but this resource goes by the finalizer, "+
				"and the Application has "+application.CascadeFinalizer+". "+
				"To keep that behaviour, leave it out of finalizers.")
	}
	return diags
}

// describeOwner names, as the start of a sentence, the ApplicationSet or the parent that manages an Application.
func describeOwner(live object.Object) string {
	meta, _ := object.As[application.Metadata](live.Child("metadata")) // The API server gives it that shape.
	set, parent := meta.Maintainer()
	switch {
	case set != "":
		return fmt.Sprintf("It belongs to the ApplicationSet %q", set)
	case parent != "":
		return fmt.Sprintf("Its tracking metadata says that it belongs to the parent Application %q", parent)
	}
	return ""
}
