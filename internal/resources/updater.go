package resources

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/updaterspec"
)

var (
	_ resource.ResourceWithConfigure      = (*updaterResource)(nil)
	_ resource.ResourceWithValidateConfig = (*updaterResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*updaterResource)(nil)
	_ resource.ResourceWithImportState    = (*updaterResource)(nil)
	_ resource.ResourceWithIdentity       = (*updaterResource)(nil)
)

var updaterSubject = subject{typeName: "argoimage_updater", kind: "ImageUpdater", installer: "Image Updater 1.x (0.x reads only annotations, and needs no ImageUpdater)"}

type updaterResource struct {
	configured
	namespaced
}

// NewUpdater returns the resource argoimage_updater.
func NewUpdater() resource.Resource { return &updaterResource{} }

func (r *updaterResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = updaterSubject.typeName
}

func (r *updaterResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = updaterFields.Schema(updaterDoc)
}

// A declaredUpdater is a configuration, a plan or a state.
type declaredUpdater struct {
	declaredMetadata
	updaterspec.Updater
}

func updaterOf(v tftypes.Value, diags *diag.Diagnostics) declaredUpdater {
	u, err := tfschema.As[updaterspec.Updater](updaterSpecFields, v)
	if err != nil {
		diags.AddError("Cannot decode the ImageUpdater", tfschema.Sentence(err))
	}
	return declaredUpdater{metadataOf(v), u}
}

// absenceCodes are the faults that a block or a switch may yet cure once it is known.
var absenceCodes = []codes.Code{codes.ImageListEmpty, codes.GitSettingsIgnored, codes.GitTargetInvalid, codes.VerificationInvalid, codes.LibraryConstraintMismatch}

func (r *updaterResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := updaterOf(req.Config.Raw, &resp.Diagnostics)
	resp.Diagnostics.Append(updaterFields.Validate(req.Config.Raw)...)
	resp.Diagnostics.Append(validateMetadata(config.Metadata)...)
	whole := shapeKnown(req.Config.Raw)
	for _, fault := range config.Validate() {
		if whole || !slices.Contains(absenceCodes, fault.Code) {
			resp.Diagnostics.Append(faultErrors(refPath(fault.Ref), []*updater.Fault{&fault.Fault})...)
		}
	}
}

// shapeKnown reports whether all that is unknown of a value is text, for which unknown.String stands in.
func shapeKnown(v tftypes.Value) bool {
	return tftypes.Walk(v, func(_ *tftypes.AttributePath, v tftypes.Value) (bool, error) {
		if !v.IsKnown() && !v.Type().Is(tftypes.String) {
			return false, errors.ErrUnsupported
		}
		return true, nil
	}) == nil
}

func (r *updaterResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || r.config == nil || r.config.lacksKubernetes(updaterSubject, &resp.Diagnostics) {
		return
	}
	planFields(updaterFields, r.config.Namespace, req, resp)
	if shapeKnown(resp.Plan.Raw) && !resp.Diagnostics.HasError() {
		r.config.checkUpdater(req.State.Raw, resp.Plan.Raw, &resp.Diagnostics).atPlan(ctx)
	}
}

func (r *updaterResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	plan := updaterOf(req.Plan.Raw, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	var err error
	resp.Diagnostics.Append(r.write(ctx, "create", plan, func(store *storage.Store, spec object.Object, complete func(object.Object)) error {
		o := kube.ImageUpdaters.New(plan.Ref)
		o.MergeMetadata(object.Metadata{}, plan.Metadata)
		o.SetChild("spec", spec.Clone())
		complete(o)
		_, err = store.Create(ctx, o)
		return err
	})...)
	keepUnconfirmed(ctx, err, req.Plan.Raw, resp, nil)
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = req.Plan.Raw
		setIdentity(resp.Identity, plan.Ref)
		r.config.checkUpdater(tftypes.Value{}, req.Plan.Raw, &resp.Diagnostics).afterWrite(ctx)
	}
}

func (r *updaterResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, plan := updaterOf(req.State.Raw, &resp.Diagnostics), updaterOf(req.Plan.Raw, &resp.Diagnostics)
	if setIdentity(resp.Identity, plan.Ref); resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(r.write(ctx, "update", plan, func(store *storage.Store, _ object.Object, complete func(object.Object)) error {
		_, err := store.Update(ctx, plan.Ref, func(live object.Object) error {
			live.MergeMetadata(prior.Metadata, plan.Metadata)
			err := updaterspec.Merge(live, prior.Updater, plan.Updater)
			complete(live)
			return err
		})
		return err
	})...)
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = req.Plan.Raw
		r.config.checkUpdater(req.State.Raw, req.Plan.Raw, &resp.Diagnostics).afterWrite(ctx)
	}
}

func (r *updaterResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior, importing := updaterOf(req.State.Raw, &resp.Diagnostics), isImport(req.State.Raw)
	setIdentity(resp.Identity, prior.Ref)
	values, err := r.read(ctx, prior, req.State.Raw, resp.Private)
	switch {
	case err == nil:
		resp.State.Raw = tfschema.Overlay(req.State.Raw, values...)
	case importing:
		resp.Diagnostics.Append(updaterSubject.failed("import", prior.Ref, err))
	case storage.IsAbsent(err):
		resp.State.RemoveResource(ctx)
	case !errors.Is(err, ErrUnknownConnection):
		resp.Diagnostics.Append(updaterSubject.failed("read", prior.Ref, err))
	}
}

func (r *updaterResource) read(ctx context.Context, prior declaredUpdater, state tftypes.Value, private privateState) ([]tfschema.Values, error) {
	store, err := r.config.store(kube.ImageUpdaters)
	if err != nil {
		return nil, err
	}
	live, err := readOwn(ctx, store, prior.Ref, state, private)
	if err != nil {
		return nil, err
	}
	u, err := updaterspec.Declare(live, prior.Updater)
	if err != nil {
		return nil, err
	}
	declared, err := object.From(u)
	if err != nil {
		return nil, err
	}
	meta, own := ownMetadata(live.Metadata(), prior.Metadata), tfschema.Values{}
	if isImport(state) {
		meta, own, state = r.config.claimMetadata(live.Metadata()), updaterOwnFields.Import(nil), tftypes.Value{}
	}
	return []tfschema.Values{own, updaterMetadataFields.Decode(declaredMetadata{prior.Ref, meta}.json(), state), updaterSpecFields.Decode(declared, state)}, nil
}

func (r *updaterResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if updaterSubject.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ref := metadataOf(req.State.Raw).Ref
	store, err := r.config.store(kube.ImageUpdaters)
	if err == nil {
		limited, cancel := withTimeout(ctx, req.State.Raw, "delete")
		defer cancel()
		err = store.Delete(limited, ref)
	}
	if lingering := (*storage.StuckDeletionError)(nil); errors.As(err, &lingering) {
		err = r.explainLingering(ctx, lingering)
	}
	if err != nil {
		resp.Diagnostics.Append(updaterSubject.failed("delete", ref, err))
	}
}

func (r *updaterResource) ImportState(_ context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importRef(r.config.Namespace, req, resp)
}
