package resources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var (
	_ resource.ResourceWithValidateConfig = (*knownHostResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*knownHostResource)(nil)
	_ resource.ResourceWithImportState    = (*knownHostResource)(nil)
)

var knownHostType = &resourceType{
	typeName: "argoimage_known_host", noun: "known host", fields: knownHostFields,
	doc: "The SSH keys of one git server in the ConfigMap `" + credentials.KnownHostsConfigMap + "`, " +
		"with which Argo CD and Image Updater verify that server.\n\n" +
		"The resource owns the lines that name its host, including hashed ones. In a line that " +
		"lists several hosts, it owns only its own name. Comments, wildcards, `@cert-authority` and `@revoked` lines and " +
		"other hosts stay as they are. The ConfigMap is created if it is missing, and never deleted. If Helm owns it, " +
		"use the chart's `configs.ssh.extraHosts` instead, because an upgrade removes other lines.",
}

var knownHostFields = tfschema.Fields{
	tfschema.String("host", "The SSH server, as `git.example.com`, or as `git.example.com:2222` or `[git.example.com]:2222` "+
		"if its port is not 22. Changing it replaces the resource.").Required().Same(sameAfter(cleanHost)),
	tfschema.Strings("keys", "The server's public keys, each as `ssh-ed25519 AAAA…`. "+
		"An element may also be the whole output of `ssh-keyscan` for this host. "+
		"Order, comments and line endings do not matter.").Required(),
	tfschema.String("namespace", "Argo CD's namespace. Default: the provider's `namespace` when the resource is created.").
		Check(object.CheckNamespace),
	tfschema.String("id", "The host as the known hosts file spells it, such as `[git.example.com]:2222`.").ReadOnly(),
	ignoreChecksField("host"),
}

// knownHostArguments are the knownHostFields.
type knownHostArguments struct {
	Host      string   `json:"host"`
	Keys      []string `json:"keys"`
	Namespace string   `json:"namespace"`
	ID        string   `json:"id"`
	ignoreChecksArguments
}

// knownHostOf reads a plan or a state. The host and the keys are empty while they are unknown.
func knownHostOf(v tftypes.Value) apply.KnownHost {
	arguments := argumentsOf[knownHostArguments](knownHostFields, v)
	host := cleanHost(arguments.Host)
	keys, _ := credentials.ParseHostKeys(host, arguments.Keys)
	entry := credentials.KnownHost{Host: host, Keys: keys}
	return apply.KnownHost{KnownHost: entry, Namespace: arguments.Namespace, Ignored: arguments.Codes}
}

// cleanHost returns a host as the file spells it, or "" if it is invalid.
func cleanHost(text string) string {
	host, _ := credentials.ParseSSHHost(text)
	return host
}

type knownHostResource struct{ baseResource }

// NewKnownHost returns argoimage_known_host.
func NewKnownHost() resource.Resource {
	return &knownHostResource{baseResource{resourceType: knownHostType}}
}

func (r *knownHostResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(knownHostFields.Validate(req.Config.Raw)...)
	arguments := argumentsOf[knownHostArguments](knownHostFields, req.Config.Raw)
	if unknown.In(arguments.Host) {
		return
	}
	host, err := credentials.ParseSSHHost(arguments.Host)
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("host"), "Invalid host", finding.Sentence(err))
		return
	}
	_, err = credentials.ParseHostKeys(host, arguments.Keys)
	if err != nil && !unknown.In(arguments.Keys...) {
		resp.Diagnostics.AddAttributeError(path.Root("keys"), "Invalid keys", finding.Sentence(err))
	}
}

func (r *knownHostResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || r.lacksKubernetes(&resp.Diagnostics) {
		return
	}
	planned, prior := knownHostFields.Plan(req.Config.Raw, req.State.Raw), tfschema.Split(req.State.Raw)
	want := knownHostOf(req.Config.Raw)
	planned["id"] = stringOrUnknown(want.Host)
	planAddress("host", "", planned, prior, resp)
	namespace := planAddress("namespace", r.run.Namespace, planned, prior, resp)
	// The same keys in another order or spelling are no change.
	if prior != nil && len(resp.RequiresReplace) == 0 && slices.Equal(want.Keys, knownHostOf(req.State.Raw).Keys) {
		planned["keys"] = prior["keys"]
	}
	resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, planned)
	if namespace != "" {
		resp.Diagnostics.Append(diagnosticsOf(r.run.CheckPlannedKnownHost(ctx, knownHostOf(resp.Plan.Raw)), nil)...)
	}
}

func (r *knownHostResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	want := knownHostOf(req.Plan.Raw)
	reported, err := r.run.CreateKnownHost(ctx, want)
	if err != nil {
		resp.Diagnostics.Append(r.hostFailed("create", want, err))
		return
	}
	resp.Diagnostics.Append(diagnosticsOf(reported, nil)...)
	resp.State.Raw = req.Plan.Raw
}

func (r *knownHostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := knownHostOf(req.State.Raw)
	keys, err := r.run.ReadKnownHost(ctx, prior)
	switch {
	case errors.Is(err, store.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case errors.Is(err, client.ErrUnknownConnection):
		// The state stays as it is.
	case err != nil:
		resp.Diagnostics.Append(r.hostFailed("read", prior, err))
	case !slices.Equal(keys, prior.Keys):
		live := knownHostFields.Import(jsonOf(knownHostArguments{Keys: keys}))
		resp.State.Raw = tfschema.Overlay(req.State.Raw, tfschema.Values{"keys": live["keys"]})
	}
}

func (r *knownHostResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	want := knownHostOf(req.Plan.Raw)
	reported, err := r.run.UpdateKnownHost(ctx, want, knownHostOf(req.State.Raw).Keys)
	if err != nil {
		resp.Diagnostics.Append(r.hostFailed("update", want, err))
		return
	}
	resp.Diagnostics.Append(diagnosticsOf(reported, nil)...)
	resp.State.Raw = req.Plan.Raw
}

func (r *knownHostResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := knownHostOf(req.State.Raw)
	withoutKeys := prior
	withoutKeys.Keys = nil
	_, err := r.run.UpdateKnownHost(ctx, withoutKeys, prior.Keys)
	if err != nil {
		resp.Diagnostics.Append(r.hostFailed("delete", prior, err))
	}
}

func (r *knownHostResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	const idForms = `The id is a host, such as "git.example.com" or "git.example.com:2222". ` +
		`Put "<namespace>/" before it for a namespace other than the provider's`
	namespace, name, hasNamespace := strings.Cut(strings.TrimSpace(req.ID), "/")
	if !hasNamespace {
		namespace, name = r.run.Namespace, req.ID
	}
	parsed, err := credentials.ParseSSHHost(name)
	if err != nil || object.CheckNamespace(namespace) != nil {
		resp.Diagnostics.AddError("Invalid import id", idForms+".")
		return
	}
	host := apply.KnownHost{KnownHost: credentials.KnownHost{Host: parsed}, Namespace: namespace}
	keys, err := r.run.ReadKnownHost(ctx, host)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("the ConfigMap %s has no key for this host. %s", host.ConfigMap(), idForms)
	}
	if err != nil {
		resp.Diagnostics.Append(r.hostFailed("import", host, err))
		return
	}
	arguments := knownHostArguments{Host: parsed, Keys: keys, Namespace: namespace, ID: parsed}
	resp.State.Raw = tfschema.Overlay(resp.State.Raw, knownHostFields.Import(jsonOf(arguments)))
}

// hostFailed is failed for a host. It names the host by its import id.
func (r *knownHostResource) hostFailed(verb string, host apply.KnownHost, err error) diag.Diagnostic {
	id := object.Ref{Name: host.Host}
	if host.Namespace != r.run.Namespace {
		id.Namespace = host.Namespace
	}
	return r.failed(verb, id, err)
}
