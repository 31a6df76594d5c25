package resources

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/shortcut"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var (
	_ shortcut.Resource              = (*applicationResource)(nil)
	_ resource.ResourceWithMoveState = (*applicationResource)(nil)
)

var applicationType = &resourceType{
	typeName: "argoimage_application", noun: "Application", doc: applicationDoc, fields: applicationFields,
	kind: kube.Applications, installer: "Argo CD",
}

type applicationResource struct{ objectResource }

// NewApplication returns argoimage_application.
func NewApplication() resource.Resource {
	return &applicationResource{newObjectResource(applicationType)}
}

func (r *applicationResource) Metadata(ctx context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	r.objectResource.Metadata(ctx, req, resp)
	// A rename is an update.
	resp.ResourceBehavior.MutableIdentity = true
}

func (r *applicationResource) PrivateKeys() []string {
	return []string{applicationPrivateKey, attemptKey}
}

func (r *applicationResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(validateApplication(req.Config.Raw)...)
}

func (r *applicationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	want := applicationOf(req.Plan.Raw)
	write := r.newWrite(want)
	resumed, err := r.resumeCreate(ctx, write, req.Plan.Raw, resp)
	if !resumed {
		err = write.Create(ctx)
	}
	state := tfschema.Overlay(req.Plan.Raw, overridesValue(write.Ownership.PriorOverrides, req.Plan.Raw))
	if err != nil {
		resp.Diagnostics.Append(r.writeFailed("create", want.Ref, err, locateInSpec))
		resp.Diagnostics.Append(diagnosticsOf(write.Warnings, nil)...)
		keepUnconfirmed(ctx, err, state, resp, application.DropEntries)
		return
	}
	resp.State.Raw = state
	setIdentity(resp.Identity, want.Ref)
	resp.Diagnostics.Append(finishCreate(ctx, write, req.Plan.Raw, resp.Private)...)
}

func (r *applicationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior, private := applicationOf(req.State.Raw), loadPrivate(ctx, req.Private, req.State.Raw)
	live := r.readLive(ctx, readTarget{ref: prior.Ref, moved: private.Moved != nil}, req, resp)
	if resp.State.Raw.IsNull() {
		resp.Diagnostics.Append(diagnosticsOf(r.run.WarnOfDeleted(ctx, prior.Ref, private.Overrides), nil)...)
	}
	if live == nil {
		return
	}

	owner := r.run.WithImageUpdaters(ctx, private.owner(prior), live)
	state, owner := refreshed(r.run, req.State.Raw, owner, live)
	resp.State.Raw = markPins(state, r.run.UndeployedPins(ctx, applicationOf(state).Pinned(live)))
	r.run.RememberRefresh(live)
	apply.LogOverrides(ctx, prior.Ref, owner.PriorOverrides)
	now := privateOf(live, owner)
	now.Unfinished = private.Unfinished || isUnconfirmed(req.State.Raw)
	if now.Unfinished {
		r.run.Pending.Replacements.Unfinished.Put(prior.Ref.String(), now.owner(applicationOf(state)))
	}
	resp.Diagnostics.Append(now.save(ctx, resp.Private)...)
	if isUnread(req.State.Raw) {
		resp.Diagnostics.Append(adoptionWarnings(live, private.Moved, now.Cascades)...)
	}
}

func (r *applicationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, want := applicationOf(req.State.Raw), applicationOf(req.Plan.Raw)
	owner := loadPrivate(ctx, req.Private, req.State.Raw).owner(prior)
	write := r.newWrite(want)
	setIdentity(resp.Identity, prior.Ref)
	if want.Ref.String() != prior.Ref.String() {
		r.rename(ctx, write, owner, req, resp)
		return
	}
	if err := write.Update(ctx, prior.Ref, owner); err != nil {
		resp.Diagnostics.Append(r.writeFailed("update", prior.Ref, err, locateInSpec))
		return
	}
	pinFindings := deployPins(ctx, write)
	resp.Diagnostics.Append(diagnosticsOf(pinFindings, nil)...)
	if failed := apply.FailedPins(pinFindings); len(failed) > 0 {
		// A wait for these pins could only time out.
		req.Plan.Raw = markPins(req.Plan.Raw, failed)
	} else if err := verifyAndWait(ctx, write, req.Plan.Raw, "update"); err != nil {
		summary := fmt.Sprintf("Application %s was updated, but is not ready", prior.Ref)
		resp.Diagnostics.AddError(summary, finding.Sentence(err))
	}
	resp.State.Raw = req.Plan.Raw
	if !req.Plan.Raw.IsFullyKnown() {
		resp.State.Raw = tfschema.Overlay(req.Plan.Raw, overridesValue(write.Ownership.PriorOverrides, req.Plan.Raw))
	}
	resp.Diagnostics.Append(reportWrite(ctx, write, resp.Private)...)
}

func (r *applicationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if r.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	prior, private := applicationOf(req.State.Raw), loadPrivate(ctx, req.Private, req.State.Raw)
	if private.Spare {
		r.run.Pending.Replacements.DeleteSkipped.Put(prior.Ref.String(), applicationFields.Encode(req.State.Raw))
		return
	}
	ctx, cancel := withTimeout(ctx, req.State.Raw, "delete")
	defer cancel()
	deletion := apply.Deletion{Ref: prior.Ref, Ownership: private.owner(prior), CreatedFirst: private.CreatedFirst, Final: private.Final}
	if private.Renamed == nil || !private.Renamed.Displaces {
		deletion.Successor = private.Successor
	}
	warnings, err := r.run.DeleteApplication(ctx, deletion)
	resp.Diagnostics.Append(diagnosticsOf(warnings, nil)...)
	if err != nil {
		resp.Diagnostics.Append(r.failed("delete", prior.Ref, explainStuck(ctx, err)))
	}
}

// explainStuck says what a delete that has timed out is waiting for.
func explainStuck(ctx context.Context, err error) error {
	stuck, ok := errors.AsType[*store.StuckDeletionError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%w, and %w. Argo CD removes them once the workloads are gone; destroy again to keep waiting.\n\n%s",
		stuck, context.Cause(ctx), application.Progress(stuck.Object))
}
