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

	"github.com/argoimage/terraform-provider-argoimage/internal/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

var (
	_ resource.ResourceWithConfigure      = (*secretResource)(nil)
	_ resource.ResourceWithValidateConfig = (*secretResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*secretResource)(nil)
	_ resource.ResourceWithImportState    = (*secretResource)(nil)
	_ resource.ResourceWithIdentity       = (*secretResource)(nil)
)

// secretDeleteTimeout bounds the wait for a finalizer that another tool put on a Secret.
const secretDeleteTimeout = 2 * time.Minute

// A secretResource is a resource that is one Secret. Its content says what is particular to it.
type secretResource struct {
	configured
	namespaced
	subject
	doc     string
	keyword updater.CredentialKind
	fields  tfschema.Fields
	secrets []secretArgument
	content secretContent
}

// A secretContent maps a resource's arguments, as its fields encode them, to a Secret's data and back.
type secretContent interface {
	// validate checks the arguments against each other. They are all known, or Pending.
	validate(arguments object.Object) diag.Diagnostics
	// secret is the argument that holds the password or key.
	secret(arguments object.Object) secretArgument
	// account identifies whose password or key that is.
	account(arguments object.Object) string
	// write applies the difference between base, which is nil for a new Secret, and want. An empty value keeps the live one.
	write(secret, base, want object.Object, value string) error
	// discover returns the arguments that read needs to import a Secret.
	discover(secret object.Object) (object.Object, error)
	// read returns the live arguments, with "complete", but with no secret that prior lacks.
	read(secret, prior object.Object) object.Object
}

// secretFields declares what both resources have besides their own fields.
func secretFields(referenceDoc string, own ...tfschema.Field) tfschema.Fields {
	return metadataFields("Secret", "namespace").With(own...).With(
		tfschema.String("reference", referenceDoc+" Known at plan time.").ReadOnly(),
		tfschema.OptionalBool("complete", "Whether the Secret holds all that the updater needs. It turns `false` when a key is removed by hand, "+
			"which plans the repair, also of a write-only secret.").ReadOnly(),
	)
}

func (r *secretResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
}

func (r *secretResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.fields.Schema(r.doc)
	for _, secret := range r.secrets {
		secret.protect(resp.Schema)
	}
}

func (r *secretResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	arguments := r.fields.Encode(req.Config.Raw)
	resp.Diagnostics.Append(r.fields.Validate(req.Config.Raw)...)
	resp.Diagnostics.Append(validateMetadata(metadataOf(req.Config.Raw).Metadata)...)
	for _, secret := range r.secrets {
		resp.Diagnostics.Append(secret.validate(arguments)...)
	}
	if r.blocksKnown(req.Config.Raw) {
		resp.Diagnostics.Append(r.content.validate(arguments)...)
	}
}

// blocksKnown is false while a dynamic block may or may not give a secret.
func (r *secretResource) blocksKnown(config tftypes.Value) bool {
	return !slices.ContainsFunc(r.secrets, func(s secretArgument) bool { return s.block != "" && !tfschema.Split(config)[s.block].IsKnown() })
}

func (r *secretResource) reference(id string) string { return string(r.keyword) + ":" + id }

func (r *secretResource) ModifyPlan(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || r.config.lacksKubernetes(r.subject, &resp.Diagnostics) {
		return
	}
	planFields(r.fields, r.config.Namespace, req, resp)
	reference := tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	id := tfschema.Split(resp.Plan.Raw).GetString("id")
	if id != "" {
		reference = tftypes.NewValue(tftypes.String, r.reference(id))
	}
	resp.Plan.Raw = withoutWriteOnly(tfschema.Overlay(resp.Plan.Raw, tfschema.Values{"reference": reference, "complete": tftypes.NewValue(tftypes.Bool, true)}))

	config := r.fields.Encode(req.Config.Raw)
	switch secret := r.content.secret(config); {
	case !r.blocksKnown(req.Config.Raw) || secret.value(config) != "":
	case req.State.Raw.IsNull():
		resp.Diagnostics.AddError("Missing secret for "+cmp.Or(id, r.typeName), fmt.Sprintf("A new Secret needs %s. "+
			"If the Secret exists already, import it: then null keeps what it holds.", secret.choices()))
	case secret.raised(r.fields.Encode(req.State.Raw), config):
		resp.Diagnostics.AddError("Missing secret for "+cmp.Or(id, r.typeName), fmt.Sprintf("%[1]s_wo_version has changed, but %[1]s_wo is null, "+
			"so there is nothing to rotate to. Give the new value.", secret))
	}
}

func (r *secretResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	meta, want := metadataOf(req.Plan.Raw), r.fields.Encode(req.Plan.Raw)
	secret := kube.Secrets.New(meta.Ref)
	secret.MergeMetadata(object.Metadata{}, meta.Metadata)
	err := r.content.write(secret, nil, want, r.content.secret(want).value(r.fields.Encode(req.Config.Raw)))
	if err == nil {
		err = r.create(ctx, secret, want["create_namespace"] == true)
	}
	if err != nil {
		var redactor credentials.Redactor
		redactor.Learn(secret)
		resp.Diagnostics.Append(r.failed("create", meta.Ref, redactor.Error(err)))
		keepUnconfirmed(ctx, err, req.Plan.Raw, resp, func(sent object.Object) {
			// Its data must not be in the state, so its writer has to tell it from a namesake.
			delete(sent, "data")
			sent.Child("metadata").SetChildren("managedFields", []object.Object{{"manager": kube.FieldManager}})
		})
		return
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, meta.Ref)
}

// create looks at the namespace only once it has turned out missing, so that an existing one takes no permission.
func (r *secretResource) create(ctx context.Context, secret object.Object, createNamespace bool) error {
	client, err := r.config.Kubernetes()
	if err != nil {
		return err
	}
	if _, err = client.Store(kube.Secrets).Create(ctx, secret); !errors.Is(err, storage.ErrNotFound) {
		return err
	}
	if !createNamespace {
		return fmt.Errorf("%w. Create the namespace first; argoimage_registry_credentials does with create_namespace = true", err)
	}
	_, err = client.Store(kube.Namespaces).Create(ctx, kube.Namespaces.New(object.Ref{Name: secret.Ref().Namespace}))
	if err == nil || errors.Is(err, storage.ErrExists) {
		_, err = client.Store(kube.Secrets).Create(ctx, secret)
	}
	return err
}

func (r *secretResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	meta, imported := metadataOf(req.State.Raw), isImport(req.State.Raw)
	setIdentity(resp.Identity, meta.Ref)
	store, err := r.config.store(kube.Secrets)
	var live object.Object
	if err == nil {
		live, err = readOwn(ctx, store, meta.Ref, req.State.Raw, resp.Private)
	}
	var values tfschema.Values
	if err == nil && imported {
		values, err = r.imported(live)
	} else if err == nil {
		meta.Metadata = ownMetadata(live.Metadata(), meta.Metadata)
		values = r.fields.Decode(r.arguments(live, meta, r.fields.Encode(req.State.Raw)), req.State.Raw)
	}
	switch {
	case err == nil:
		resp.State.Raw = tfschema.Overlay(req.State.Raw, values)
	case imported:
		resp.Diagnostics.Append(r.failed("import", meta.Ref, err))
	case errors.Is(err, storage.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case !errors.Is(err, ErrUnknownConnection):
		resp.Diagnostics.Append(r.failed("read", meta.Ref, err))
	}
}

func (r *secretResource) arguments(live object.Object, meta declaredMetadata, prior object.Object) object.Object {
	arguments := r.content.read(live, prior)
	maps.Copy(arguments, meta.json())
	arguments.SetString("reference", r.reference(meta.String()))
	return arguments
}

func (r *secretResource) imported(live object.Object) (tfschema.Values, error) {
	found, err := r.content.discover(live)
	if err != nil {
		return nil, err
	}
	meta := declaredMetadata{live.Ref(), r.config.claimMetadata(live.Metadata())}
	if found[repositoryBlock] != nil {
		delete(meta.Labels, credentials.SecretTypeLabel)
	}
	// Argo CD's API marks the Secrets that it makes.
	if meta.Annotations["managed-by"] == "argocd.argoproj.io" {
		delete(meta.Annotations, "managed-by")
	}
	// Tools other than kubectl keep a copy of the whole manifest in an annotation too.
	var redactor credentials.Redactor
	redactor.Learn(live)
	maps.DeleteFunc(meta.Annotations, func(_, value string) bool { return redactor.Reveals(value) })
	return r.fields.Import(r.arguments(live, meta, found)), nil
}

func (r *secretResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	meta, base, want := metadataOf(req.Plan.Raw), r.fields.Encode(req.State.Raw), r.fields.Encode(req.Plan.Raw)
	secret := r.content.secret(want)
	value := secret.value(r.fields.Encode(req.Config.Raw))
	// A write-only value may differ in every run, so it is sent only for a reason that the plan shows.
	send := secret.stored(want) != "" || secret.stored(base) != "" || secret.version(base) != secret.version(want) ||
		base["complete"] != true || r.content.account(base) != r.content.account(want)

	var redactor credentials.Redactor
	store, err := r.config.store(kube.Secrets)
	if err == nil {
		_, err = store.Update(ctx, meta.Ref, func(live object.Object) error {
			redactor.Learn(live)
			defer redactor.Learn(live)
			live.MergeMetadata(metadataOf(req.State.Raw).Metadata, meta.Metadata)
			if !send {
				if err := r.content.write(live, base, want, ""); !errors.Is(err, credentials.ErrNoSecret) {
					return err
				}
			}
			return r.content.write(live, base, want, value)
		})
	}
	if errors.Is(err, credentials.ErrNoSecret) {
		err = fmt.Errorf("%w. Set %s", err, secret.choices())
	}
	if err != nil {
		resp.Diagnostics.Append(r.failed("update", meta.Ref, redactor.Error(err)))
		return
	}
	resp.State.Raw = req.Plan.Raw
	setIdentity(resp.Identity, meta.Ref)
}

func (r *secretResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if r.refusesUnconfirmed(req.State.Raw, &resp.Diagnostics) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, secretDeleteTimeout)
	defer cancel()
	ref := metadataOf(req.State.Raw).Ref
	store, err := r.config.store(kube.Secrets)
	if err != nil {
		resp.Diagnostics.Append(r.failed("delete", ref, err))
	} else if err := store.Delete(ctx, ref); err != nil {
		// A webhook that refuses a deletion is shown the object too.
		var redactor credentials.Redactor
		live, _ := store.Get(storage.FailFast(ctx), ref)
		redactor.Learn(live)
		resp.Diagnostics.Append(r.failed("delete", ref, redactor.Error(err)))
	}
}

func (r *secretResource) ImportState(_ context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	importRef(r.config.Namespace, req, resp)
}
