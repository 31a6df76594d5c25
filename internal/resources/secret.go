package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var (
	_ resource.ResourceWithValidateConfig = (*secretResource[pullArguments])(nil)
	_ resource.ResourceWithModifyPlan     = (*secretResource[pullArguments])(nil)
)

// secretDeleteTimeout bounds the wait for a finalizer that another tool put on a Secret.
const secretDeleteTimeout = 2 * time.Minute

// A secretResource is a resource that is one Secret. A holds the arguments that are particular to it.
type secretResource[A secretContent[A]] struct {
	objectResource
	// keyword starts the reference by which the updater is pointed at the Secret.
	keyword updater.CredentialKind
}

// A secretContent is a resource's own arguments. It maps them to a Secret's data and back.
type secretContent[A any] interface {
	// validate checks the arguments against each other and against the labels. Any string may be unknown.
	validate(labels map[string]string) diag.Diagnostics
	// secrets returns every secret argument.
	secrets() []secretValue
	// secret returns the one that is in use.
	secret() secretValue
	// account identifies the account that the secret belongs to.
	account() string
	// write applies the difference from prior, which is nil for a new Secret.
	// An empty value keeps the live password or key.
	write(secret object.Object, prior *A, value string) error
	// removeIfShared removes this login from a Secret that holds other logins too, and reports whether it does.
	removeIfShared(secret object.Object) bool
	// checkRotation checks a Secret whose login an update has changed.
	checkRotation(ctx context.Context, run *apply.Run, secret object.Object) []finding.Finding
	// discover returns the arguments that read needs in order to import a Secret.
	discover(secret object.Object) (A, error)
	// read returns the arguments as the Secret has them, and whether it holds all that the updater needs.
	// It never copies a live secret. If the stored one differs, it becomes null, which plans to write it again.
	read(secret object.Object) (live A, complete bool)
}

// secretOptions are the arguments that secretResource itself acts on.
type secretOptions struct {
	Reference       string `json:"reference"`
	Complete        bool   `json:"complete"`
	CreateNamespace bool   `json:"create_namespace,omitempty"`
}

func (r *secretResource[A]) contentOf(v tftypes.Value) A { return argumentsOf[A](r.fields, v) }

func (r *secretResource[A]) optionsOf(v tftypes.Value) secretOptions {
	return argumentsOf[secretOptions](r.fields, v)
}

// secretFields declares what both resources have besides their own fields.
func secretFields(referenceDoc string, own ...tfschema.Field) tfschema.Fields {
	return metadataFields("Secret").With(own...).With(
		tfschema.String("reference", referenceDoc+" It is known at plan time.").ReadOnly(),
		tfschema.OptionalBool("complete",
			"Whether the Secret holds all that the updater needs. It turns `false` if someone removes a key. "+
				"The next apply then writes that key again, even if its value is write-only.").ReadOnly(),
	)
}

func (r *secretResource[A]) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	content, meta := r.contentOf(req.Config.Raw), metadataOf(req.Config.Raw)
	resp.Diagnostics.Append(r.fields.Validate(req.Config.Raw)...)
	resp.Diagnostics.Append(validateMetadata(meta.Metadata)...)
	for _, secret := range content.secrets() {
		resp.Diagnostics.Append(secret.validate()...)
	}
	if r.blocksKnown(req.Config.Raw) {
		resp.Diagnostics.Append(content.validate(meta.Labels)...)
	}
}

// blocksKnown is false while a dynamic block may or may not give a secret.
func (r *secretResource[A]) blocksKnown(config tftypes.Value) bool {
	var content A
	return !slices.ContainsFunc(content.secrets(), func(s secretValue) bool {
		return s.block != "" && !tfschema.Split(config)[s.block].IsKnown()
	})
}

func (r *secretResource[A]) reference(id string) string { return string(r.keyword) + ":" + id }

func (r *secretResource[A]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || r.lacksKubernetes(&resp.Diagnostics) {
		return
	}
	r.planFields(req, resp)
	id, reference := idOf(resp.Plan.Raw), ""
	if id != "" {
		reference = r.reference(id)
	}
	computed := tfschema.Values{"reference": stringOrUnknown(reference), "complete": tftypes.NewValue(tftypes.Bool, true)}
	resp.Plan.Raw = withoutWriteOnly(tfschema.Overlay(resp.Plan.Raw, computed))

	secret, summary := r.contentOf(req.Config.Raw).secret(), "Missing secret for "+cmp.Or(id, r.typeName)
	switch {
	case !r.blocksKnown(req.Config.Raw) || secret.value() != "":
	case req.State.Raw.IsNull():
		resp.Diagnostics.AddError(summary, fmt.Sprintf("A new Secret needs %s. "+
			"If the Secret exists already, import it, and it keeps its current value.", secret.choices()))
	case secret.rotates(r.contentOf(req.State.Raw).secret()):
		resp.Diagnostics.AddError(summary, fmt.Sprintf("%[1]s_wo_version has changed, but %[1]s_wo is null, "+
			"so there is nothing to rotate to. Give the new value.", secret))
	}
	isUpdate := !req.State.Raw.IsNull() && len(resp.RequiresReplace) == 0 && !resp.Plan.Raw.Equal(req.State.Raw)
	if isUpdate && req.Config.Raw.IsFullyKnown() && !resp.Diagnostics.HasError() {
		edit := r.edit(req.State.Raw, resp.Plan.Raw, req.Config.Raw)
		resp.Diagnostics.Append(diagnosticsOf(r.run.CheckPlannedLogin(ctx, metadataOf(resp.Plan.Raw).Ref, edit), nil)...)
	}
}

func (r *secretResource[A]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	meta, want := metadataOf(req.Plan.Raw), r.contentOf(req.Plan.Raw)
	value, options := r.contentOf(req.Config.Raw).secret().value(), r.optionsOf(req.Plan.Raw)
	var written object.Object
	err := r.run.CreateLogin(ctx, meta.Ref, options.CreateNamespace, func(secret object.Object) error {
		written = secret
		secret.MergeMetadata(object.Metadata{}, meta.Metadata)
		return want.write(secret, nil, value)
	})
	if err != nil {
		resp.Diagnostics.Append(r.failed("create", meta.Ref, err))
		keepUnconfirmed(ctx, err, req.Plan.Raw, resp, func(sent object.Object) {
			// Its data must not be in the state, so the field manager has to tell it from another of that name.
			delete(sent, "data")
			sent.Child("metadata").SetChildren("managedFields", []object.Object{{"manager": kube.FieldManager}})
		})
		return
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, meta.Ref)
	resp.Diagnostics.Append(diagnosticsOf(r.run.CheckWrittenLogin(ctx, written), nil)...)
}

func (r *secretResource[A]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := req.State.Raw
	meta := metadataOf(state)
	live := r.readLive(ctx, readTarget{ref: meta.Ref}, req, resp)
	if live == nil {
		return
	}
	if !isUnread(state) {
		meta.Metadata = ownMetadata(live, meta.Metadata)
		encoded := r.encodeLive(live, meta, r.contentOf(state), r.optionsOf(state))
		resp.State.Raw = tfschema.Overlay(state, r.fields.Decode(encoded, state))
		return
	}
	values, err := r.imported(live)
	if err != nil {
		resp.Diagnostics.Append(r.failed("import", meta.Ref, err))
		return
	}
	resp.State.Raw = tfschema.Overlay(state, values)
}

// encodeLive returns the JSON that the fields decode into the state of a live Secret.
func (r *secretResource[A]) encodeLive(
	live object.Object, meta declaredMetadata, prior A, options secretOptions,
) object.Object {
	content, complete := prior.read(live)
	options.Complete, options.Reference = complete, r.reference(meta.String())
	encoded := meta.json()
	maps.Copy(encoded, jsonOf(content))
	maps.Copy(encoded, jsonOf(options))
	return encoded
}

func (r *secretResource[A]) imported(live object.Object) (tfschema.Values, error) {
	var content A
	found, err := content.discover(live)
	if err != nil {
		return nil, err
	}
	meta := declaredMetadata{live.Ref(), importedMetadata(r.run, live)}
	if jsonOf(found)[repositoryBlock] != nil {
		delete(meta.Labels, credentials.SecretTypeLabel)
	}
	// Argo CD's API marks the Secrets that it makes.
	if meta.Annotations["managed-by"] == "argocd.argoproj.io" {
		delete(meta.Annotations, "managed-by")
	}
	// Tools other than kubectl keep a copy of the whole manifest in an annotation too.
	maps.DeleteFunc(meta.Annotations, func(_, value string) bool { return credentials.Reveals(live, value) })
	return r.fields.Import(r.encodeLive(live, meta, found, secretOptions{})), nil
}

// edit returns the change that an update makes to the live Secret.
func (r *secretResource[A]) edit(state, plan, config tftypes.Value) func(live object.Object) error {
	prior, want := r.contentOf(state), r.contentOf(plan)
	secret, priorSecret := want.secret(), prior.secret()
	// A write-only value may differ in every run, so it is sent only for a reason that the plan shows.
	send := secret.stored() != "" || priorSecret.stored() != "" || priorSecret.version() != secret.version() ||
		!r.optionsOf(state).Complete || prior.account() != want.account()
	return func(live object.Object) error {
		live.MergeMetadata(metadataOf(state).Metadata, metadataOf(plan).Metadata)
		if !send {
			if err := want.write(live, &prior, ""); !errors.Is(err, credentials.ErrNoSecret) {
				return err
			}
		}
		return want.write(live, &prior, r.contentOf(config).secret().value())
	}
}

func (r *secretResource[A]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	ref, want := metadataOf(req.Plan.Raw).Ref, r.contentOf(req.Plan.Raw)
	edit := r.edit(req.State.Raw, req.Plan.Raw, req.Config.Raw)
	var before, written object.Object
	store, err := r.run.Store(kube.Secrets)
	if err == nil {
		written, err = store.Update(ctx, ref, func(live object.Object) error {
			before = live.Clone()
			return edit(live)
		})
	}
	if errors.Is(err, credentials.ErrNoSecret) {
		err = fmt.Errorf("%w. Set %s", err, want.secret().choices())
	}
	if err != nil {
		resp.Diagnostics.Append(r.failed("update", ref, err))
		return
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, ref)
	if !credentials.SameLogin(before, written) {
		resp.Diagnostics.Append(diagnosticsOf(want.checkRotation(ctx, r.run, written), nil)...)
	}
}

func (r *secretResource[A]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if r.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, secretDeleteTimeout)
	defer cancel()
	ref := metadataOf(req.State.Raw).Ref
	if err := r.run.DeleteLogin(ctx, ref, r.contentOf(req.State.Raw).removeIfShared); err != nil {
		resp.Diagnostics.Append(r.failed("delete", ref, err))
	}
}
