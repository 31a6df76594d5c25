package resources

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/shortcut"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

var (
	_ resource.ResourceWithConfigure      = (*applicationResource)(nil)
	_ resource.ResourceWithValidateConfig = (*applicationResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*applicationResource)(nil)
	_ resource.ResourceWithImportState    = (*applicationResource)(nil)
	_ resource.ResourceWithIdentity       = (*applicationResource)(nil)
	_ resource.ResourceWithMoveState      = (*applicationResource)(nil)
)

var applicationSubject = subject{typeName: "argoimage_application", kind: "Application", installer: "Argo CD"}

type applicationResource struct {
	configured
	namespaced
}

// NewApplication returns argoimage_application.
func NewApplication() resource.Resource { return &applicationResource{} }

// ConfiguredApplication returns argoimage_application for the calls that bypass the framework.
func ConfiguredApplication(config *Config) shortcut.Resource {
	return &applicationResource{configured: configured{config}}
}

func (r *applicationResource) PrivateKey() string { return ledgerKey }

func (r *applicationResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = applicationSubject.typeName
}

func (r *applicationResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = applicationFields.Schema(applicationDoc)
}

func (r *applicationResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(validateApplication(req.Config.Raw)...)
}

func (r *applicationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	want := applicationOf(req.Plan.Raw)
	write := applicationWrite{config: r.config, want: want, before: application.Owner{Prior: application.Declaration{Spec: object.Object{}}}}
	resumed, err := r.config.resumptions.resume(ctx, &write, resp)
	if !resumed {
		err = write.create(ctx)
	}
	state := tfschema.Overlay(req.Plan.Raw, overridesValue(write.after.Held, req.Plan.Raw))
	if err != nil {
		resp.Diagnostics.Append(applicationFailed("create", want.ref, err))
		keepUnconfirmed(ctx, err, state, resp, application.DropEntries)
		return
	}
	// An error from here on would taint the Application, and the next apply would replace it while it runs.
	if err := write.settle(ctx, req.Plan.Raw, "create"); err != nil {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Application %s was created, but is not ready", want.ref), tfschema.Sentence(err))
	}
	resp.State.Raw = state
	setIdentity(resp.Identity, want.ref)
	resp.Diagnostics.Append(write.report(ctx, resp.Private)...)
}

func (r *applicationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior, known := applicationOf(req.State.Raw), loadLedger(ctx, req.Private, req.State.Raw)
	setIdentity(resp.Identity, prior.ref)
	adopting, verb := isImport(req.State.Raw), "read"
	if adopting && known.Moved == nil {
		verb = "import"
	}

	var live object.Object
	store, err := r.config.Applications()
	switch {
	case err != nil:
	case adopting:
		live, err = store.Get(ctx, prior.ref)
	default:
		live, err = readOwn(ctx, store, prior.ref, req.State.Raw, resp.Private)
	}
	switch {
	case errors.Is(err, ErrUnknownConnection) && !adopting:
		return
	case storage.IsAbsent(err) && verb == "read":
		resp.State.RemoveResource(ctx)
		return
	case err != nil:
		resp.Diagnostics.Append(applicationFailed(verb, prior.ref, err))
		return
	}

	owner := r.config.informed(ctx, application.Owner{Prior: prior.Declaration, Held: known.Overrides}, live)
	state, overrides := r.config.refreshed(req.State.Raw, owner, live)
	resp.State.Raw = state
	r.config.remember(live)
	now := ledgerOf(live, overrides)
	if now.Unfinished = known.Unfinished || isUnconfirmed(req.State.Raw); now.Unfinished {
		r.config.resumptions.unfinished.Store(prior.ref.String(), application.Owner{Prior: applicationOf(state).Declaration, Held: overrides})
	}
	resp.Diagnostics.Append(now.save(ctx, resp.Private)...)
	if adopting {
		resp.Diagnostics.Append(adoptionWarnings(live, known.Moved, now.Cascades)...)
	}
	if live.Deleting() {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Application %s is being deleted", prior.ref),
			tfschema.Sentence(&storage.StuckDeletionError{Object: live})+" Once it is gone, a plan will create it again.")
	}
}

func (r *applicationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior := applicationOf(req.State.Raw)
	write := applicationWrite{
		config: r.config,
		want:   applicationOf(req.Plan.Raw),
		before: application.Owner{Prior: prior.Declaration, Held: loadLedger(ctx, req.Private, req.State.Raw).Overrides},
	}
	setIdentity(resp.Identity, prior.ref)
	if err := write.update(ctx, prior.ref); err != nil {
		resp.Diagnostics.Append(applicationFailed("update", prior.ref, err))
		return
	}
	if err := write.settle(ctx, req.Plan.Raw, "update"); err != nil {
		resp.Diagnostics.AddError(fmt.Sprintf("Application %s was updated, but is not ready", prior.ref), tfschema.Sentence(err))
	}
	if resp.State.Raw = req.Plan.Raw; !req.Plan.Raw.IsFullyKnown() {
		resp.State.Raw = tfschema.Overlay(req.Plan.Raw, overridesValue(write.after.Held, req.Plan.Raw))
	}
	resp.Diagnostics.Append(write.report(ctx, resp.Private)...)
}

func (r *applicationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if applicationSubject.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ref := applicationOf(req.State.Raw).ref
	if loadLedger(ctx, req.Private, req.State.Raw).Spare {
		r.config.resumptions.spared.Store(ref.String(), req.State.Raw)
		return
	}
	ctx, cancel := withTimeout(ctx, req.State.Raw, "delete")
	defer cancel()
	store, err := r.config.Applications()
	if err == nil {
		err = store.Delete(ctx, ref)
	}
	if lingering, ok := errors.AsType[*storage.StuckDeletionError](err); ok {
		err = fmt.Errorf("%w, and %w. Argo CD removes them once the workloads are gone; destroy again to keep waiting.\n\n%s",
			lingering, context.Cause(ctx), application.Progress(lingering.Object))
	}
	if err != nil {
		resp.Diagnostics.Append(applicationFailed("delete", ref, err))
	}
}

func (r *applicationResource) ImportState(_ context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importRef(r.config.Namespace, req, resp)
}
