package resources

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/shortcut"
)

var (
	_ shortcut.Resource              = (*setResource)(nil)
	_ resource.ResourceWithMoveState = (*setResource)(nil)
)

var setType = &resourceType{
	typeName: "argoimage_application_set", noun: "ApplicationSet", doc: setDoc, fields: setFields,
	kind: kube.ApplicationSets, installer: "Argo CD",
}

type setResource struct{ objectResource }

// NewApplicationSet returns argoimage_application_set.
func NewApplicationSet() resource.Resource { return &setResource{newObjectResource(setType)} }

func (r *setResource) PrivateKeys() []string { return []string{attemptKey, successorKey} }

func (r *setResource) Metadata(ctx context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	r.objectResource.Metadata(ctx, req, resp)
	resp.ResourceBehavior.MutableIdentity = true
}

// successorKey is where the plan of a create puts the set's address in private state. If the create is part of a
// replacement, the CLI gives that private state to the delete of the old set, which has no other sign of it.
const successorKey = "successor"

func (r *setResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(validateSet(req.Config.Raw)...)
}

func (r *setResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var prior *apply.DeclaredSet
	if !req.State.Raw.IsNull() {
		prior = new(setOf(req.State.Raw))
	}
	if req.Plan.Raw.IsNull() {
		if prior != nil {
			resp.Diagnostics.Append(diagnosticsOf(r.run.PlanSetDeletion(ctx, *prior, false), nil)...)
		}
		return
	}
	if r.refusesUnread(req.State.Raw, &resp.Diagnostics) {
		return
	}
	r.planFields(req, resp)
	want := setOf(resp.Plan.Raw)
	rounded := r.run.CheckRoundedNumbers(want.Ref, want.Ignored, setFields.RoundedNumbers(req.Config.Raw, ""))
	locateField := func(f finding.Finding) path.Path { return setFields.Locate(path.Empty(), f.Field) }
	resp.Diagnostics.Append(diagnosticsOf(rounded, locateField)...)
	if prior == nil {
		successor, _ := json.Marshal(want.Ref) // It holds only texts.
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, successorKey, successor)...)
	}
	// A new name is an update, so that the provider and not the CLI orders its steps.
	resp.RequiresReplace = slices.DeleteFunc(resp.RequiresReplace, path.Root("name").Equal)
	if len(resp.RequiresReplace) > 0 {
		resp.Diagnostics.Append(diagnosticsOf(r.run.PlanSetDeletion(ctx, *prior, true), nil)...)
		prior = nil
	}
	switch {
	case resp.Diagnostics.HasError():
	case shapeKnown(resp.Plan.Raw):
		resp.Diagnostics.Append(diagnosticsOf(r.run.PlanSet(ctx, prior, want), setLocator(want))...)
	case prior != nil:
		// A block that is not known yet looks like no block, so a preview would be wrong.
		resp.Diagnostics.AddWarning(fmt.Sprintf("The plan cannot say what happens to the Applications of %s", prior.Ref),
			"Some of the set's settings are known only after apply. "+
				"The change may delete Applications, or drop their tags.")
	}
}

func (r *setResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	write := r.newWrite(req.Plan.Raw)
	ref := write.Want.Ref
	if err := writeSet(ctx, write, nil, req.Plan.Raw, "create"); err != nil {
		resp.Diagnostics.Append(r.writeFailed("create", ref, err, setFieldLocator(write.Want)))
		if old, found := write.Replaced(); found {
			resp.State.Raw = stateOfSetAt(req.Plan.Raw, old)
			setIdentity(resp.Identity, old)
		}
		keepUnconfirmed(ctx, err, req.Plan.Raw, resp, nil)
		return
	}
	// An error from here on would taint the set, and the next apply would replace it.
	if err := finishSet(ctx, write, req.Plan.Raw, "create", &resp.Diagnostics); err != nil {
		summary := fmt.Sprintf("ApplicationSet %s was created, but is not ready", ref)
		resp.Diagnostics.AddWarning(summary, finding.Sentence(err))
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, ref)
	resp.Diagnostics.Append(diagnosticsOf(write.Check(ctx), setLocator(write.Want))...)
}

func (r *setResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	write, prior := r.newWrite(req.Plan.Raw), setOf(req.State.Raw)
	setIdentity(resp.Identity, prior.Ref)
	if err := writeSet(ctx, write, &prior, req.Plan.Raw, "update"); err != nil {
		resp.Diagnostics.Append(r.writeFailed("update", prior.Ref, err, setFieldLocator(write.Want)))
		return
	}
	setIdentity(resp.Identity, write.Want.Ref)
	if err := finishSet(ctx, write, req.Plan.Raw, "update", &resp.Diagnostics); err != nil {
		summary := fmt.Sprintf("ApplicationSet %s was updated, but is not ready", write.Want.Ref)
		resp.Diagnostics.AddError(summary, finding.Sentence(err))
	}
	resp.State.Raw = req.Plan.Raw
	if resp.Diagnostics.HasError() {
		resp.State.Raw = markSetPins(req.Plan.Raw, write.Undeployed)
	}
	resp.Diagnostics.Append(diagnosticsOf(write.Check(ctx), setLocator(write.Want))...)
}

// writeSet makes a write, with the waits that must come before it. The operation is "create" or "update".
func writeSet(ctx context.Context, write *apply.SetWrite, prior *apply.DeclaredSet, plan tftypes.Value, operation string) error {
	limited, cancel := withTimeout(ctx, plan, operation)
	defer cancel()
	err := write.Prepare(limited, prior)
	if err == nil {
		err = write.Write(ctx)
	}
	if err != nil {
		return write.Recover(ctx, err)
	}
	return nil
}

// finishSet confirms a write and, if the plan has wait = true, waits for the Applications.
func finishSet(ctx context.Context, write *apply.SetWrite, plan tftypes.Value, operation string, diags *diag.Diagnostics) error {
	defer write.Conclude(ctx)
	if err := write.Verify(); err != nil {
		return err
	}
	ctx, cancel := withTimeout(ctx, plan, operation)
	defer cancel()
	findings, err := write.Finish(ctx)
	if operation == "create" {
		findings = asWarnings(findings)
	}
	diags.Append(diagnosticsOf(findings, setLocator(write.Want))...)
	if err != nil || diags.HasError() || !write.WillWait {
		return err
	}
	return write.Wait(ctx)
}

func (r *setResource) newWrite(plan tftypes.Value) *apply.SetWrite {
	return &apply.SetWrite{Run: r.run, Want: setOf(plan), WillWait: waitOf(plan).Wait}
}

func (r *setResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ref := metadataOf(req.State.Raw).Ref
	live := r.readLive(ctx, readTarget{ref: ref}, req, resp)
	if resp.State.Raw.IsNull() {
		r.readGone(ctx, ref, req.State.Raw, resp)
	}
	if live == nil {
		return
	}
	resp.State.Raw = readSet(ctx, r.run, req.State.Raw, live)
	if isUnconfirmed(req.State.Raw) {
		resp.Diagnostics.AddWarning(fmt.Sprintf("ApplicationSet %s was created, but is marked tainted", live.Ref()),
			"An apply created it, but got no reply. Run untaint on it, or the next apply replaces it.")
	}
}

// readGone keeps a set that is gone in the state if a stopped replacement has left something of it,
// so that the next apply finishes the replacement, and a destroy deletes the Applications.
func (r *setResource) readGone(ctx context.Context, ref object.Ref, state tftypes.Value, resp *resource.ReadResponse) {
	switch successor, hasReleased := r.run.TraceSet(ctx, ref); {
	case successor != nil:
		resp.State.Raw = readSet(ctx, r.run, stateOfSetAt(state, successor.Ref()), successor)
		setIdentity(resp.Identity, successor.Ref())
	case hasReleased:
		resp.State.Raw = withMode(stateOfSetAt(state, ref), appset.ModeUnfinished)
	}
}

func (r *setResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if r.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ref := metadataOf(req.State.Raw).Ref
	ctx, cancel := withTimeout(ctx, req.State.Raw, "delete")
	defer cancel()
	var successor object.Ref
	data, _ := req.Private.GetKey(ctx, successorKey)
	replaced := json.Unmarshal(data, &successor) == nil
	var err error
	// Applications cannot follow a set to another namespace.
	if replaced && (successor.Namespace == ref.Namespace || unknown.In(successor.Namespace)) {
		err = r.run.ReleaseSet(ctx, ref, successor)
	} else {
		err = r.run.DeleteSet(ctx, ref, waitOf(req.State.Raw).Wait)
	}
	if err != nil {
		resp.Diagnostics.Append(r.failed("delete", ref, err))
	}
}

func (r *setResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: r.move}}
}
