package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/knownhosts"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

var (
	_ resource.ResourceWithConfigure      = (*knownHostResource)(nil)
	_ resource.ResourceWithValidateConfig = (*knownHostResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*knownHostResource)(nil)
	_ resource.ResourceWithImportState    = (*knownHostResource)(nil)
)

var knownHostSubject = subject{typeName: "argoimage_known_host", kind: "known host"}

var knownHostFields = tfschema.Fields{
	tfschema.String("host", "The SSH server, as `git.example.com`, or as `git.example.com:2222` or `[git.example.com]:2222` "+
		"if its port is not 22. Changing it replaces the resource.").Required().Same(sameHost),
	tfschema.Strings("keys", "The server's public keys, each as `ssh-ed25519 AAAA…`. An element may also be the whole "+
		"output of `ssh-keyscan` for this host. Order, comments and line ends do not matter.").Required(),
	tfschema.String("namespace", "Argo CD's namespace. Default: the provider's `namespace` when the resource is created.").
		Check(object.CheckNamespace),
	tfschema.String("id", "The host as the file spells it.").ReadOnly(),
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
func knownHostOf(v tftypes.Value) session.KnownHost {
	arguments := argumentsOf[knownHostArguments](knownHostFields, v)
	host, _ := knownhosts.ParseHost(arguments.Host)
	keys, _ := knownhosts.ParseKeys(host, arguments.Keys)
	entry := knownhosts.Entry{Host: host, Keys: keys}
	return session.KnownHost{Entry: entry, Namespace: arguments.Namespace, Ignored: arguments.Codes}
}

func sameHost(a, b string) bool {
	hostA, _ := knownhosts.ParseHost(a)
	hostB, _ := knownhosts.ParseHost(b)
	return hostA == hostB
}

type knownHostResource struct{ configured }

// NewKnownHost returns argoimage_known_host.
func NewKnownHost() resource.Resource { return &knownHostResource{} }

func (r *knownHostResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = knownHostSubject.typeName
}

func (r *knownHostResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = knownHostFields.Schema("The SSH keys of one git server in `" + knownhosts.ConfigMap + "`, " +
		"with which Argo CD and Image Updater verify that server.\n\n" +
		"The resource owns the lines that name its host, including hashed ones. In a line that " +
		"lists several hosts, it owns only its own name. Comments, wildcards, `@cert-authority` and `@revoked` lines and " +
		"other hosts stay as they are. The ConfigMap is created if it is missing, and never deleted. If Helm owns it, " +
		"use the chart's `configs.ssh.extraHosts` instead, because an upgrade removes other lines.")
}

func (r *knownHostResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(knownHostFields.Validate(req.Config.Raw)...)
	config := tfschema.Split(req.Config.Raw)
	if !config["host"].IsKnown() {
		return
	}
	arguments := argumentsOf[knownHostArguments](knownHostFields, req.Config.Raw)
	host, err := knownhosts.ParseHost(arguments.Host)
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("host"), "Invalid host", prose.Sentence(err))
		return
	}
	_, err = knownhosts.ParseKeys(host, arguments.Keys)
	if err != nil && config["keys"].IsFullyKnown() {
		resp.Diagnostics.AddAttributeError(path.Root("keys"), "Invalid keys", prose.Sentence(err))
	}
}

func (r *knownHostResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || r.lacksKubernetes(knownHostSubject, &resp.Diagnostics) {
		return
	}
	planned, prior := knownHostFields.Plan(req.Config.Raw, req.State.Raw), tfschema.Split(req.State.Raw)
	want := knownHostOf(req.Config.Raw)
	planned["id"] = stringOrUnknown(want.Host)
	if planned["namespace"].IsNull() {
		planned["namespace"] = stringOrUnknown(cmp.Or(prior.GetString("namespace"), r.session.Namespace))
	}
	if prior != nil {
		for _, name := range []string{"host", "namespace"} {
			if !planned[name].Equal(prior[name]) {
				resp.RequiresReplace.Append(path.Root(name))
			}
		}
		// The same keys in another order or spelling are no change.
		if len(resp.RequiresReplace) == 0 && slices.Equal(want.Keys, knownHostOf(req.State.Raw).Keys) {
			planned["keys"] = prior["keys"]
		}
	}
	resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, planned)

	switch {
	case !planned["namespace"].IsKnown():
	case planned.GetString("namespace") == "":
		resp.Diagnostics.AddAttributeError(path.Root("namespace"), "Invalid namespace",
			"It is empty. Give a name, or use null for the default.")
	default:
		resp.Diagnostics.Append(diagnosticsOf(r.session.CheckPlannedKnownHost(ctx, knownHostOf(resp.Plan.Raw)), nil)...)
	}
}

func (r *knownHostResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	want := knownHostOf(req.Plan.Raw)
	reported, err := r.session.CreateKnownHost(ctx, want)
	if err != nil {
		resp.Diagnostics.Append(r.failed("create", want, err))
		return
	}
	resp.Diagnostics.Append(diagnosticsOf(reported, nil)...)
	resp.State.Raw = req.Plan.Raw
}

func (r *knownHostResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := knownHostOf(req.State.Raw)
	keys, err := r.session.ReadKnownHost(ctx, prior)
	switch {
	case errors.Is(err, storage.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case errors.Is(err, session.ErrUnknownConnection):
		// The state stays as it is.
	case err != nil:
		resp.Diagnostics.Append(r.failed("read", prior, err))
	case !slices.Equal(keys, prior.Keys):
		live := knownHostFields.Import(jsonOf(knownHostArguments{Keys: keys}))
		resp.State.Raw = tfschema.Overlay(req.State.Raw, tfschema.Values{"keys": live["keys"]})
	}
}

func (r *knownHostResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	want := knownHostOf(req.Plan.Raw)
	reported, err := r.session.UpdateKnownHost(ctx, want, knownHostOf(req.State.Raw).Keys)
	if err != nil {
		resp.Diagnostics.Append(r.failed("update", want, err))
		return
	}
	resp.Diagnostics.Append(diagnosticsOf(reported, nil)...)
	resp.State.Raw = req.Plan.Raw
}

func (r *knownHostResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := knownHostOf(req.State.Raw)
	withoutKeys := prior
	withoutKeys.Keys = nil
	_, err := r.session.UpdateKnownHost(ctx, withoutKeys, prior.Keys)
	if err != nil {
		resp.Diagnostics.Append(r.failed("delete", prior, err))
	}
}

func (r *knownHostResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	const idForms = `The id is a host, such as "git.example.com" or "git.example.com:2222". ` +
		`Put "<namespace>/" before it for a namespace other than the provider's`
	namespace, name, hasNamespace := strings.Cut(strings.TrimSpace(req.ID), "/")
	if !hasNamespace {
		namespace, name = r.session.Namespace, req.ID
	}
	parsed, err := knownhosts.ParseHost(name)
	if err != nil || object.CheckNamespace(namespace) != nil {
		resp.Diagnostics.AddError("Invalid import id", idForms+".")
		return
	}
	host := session.KnownHost{Entry: knownhosts.Entry{Host: parsed}, Namespace: namespace}
	keys, err := r.session.ReadKnownHost(ctx, host)
	if errors.Is(err, storage.ErrNotFound) {
		err = fmt.Errorf("the ConfigMap %s has no key for this host. %s", host.ConfigMap(), idForms)
	}
	if err != nil {
		resp.Diagnostics.Append(r.failed("import", host, err))
		return
	}
	arguments := knownHostArguments{Host: parsed, Keys: keys, Namespace: namespace, ID: parsed}
	resp.State.Raw = tfschema.Overlay(resp.State.Raw, knownHostFields.Import(jsonOf(arguments)))
}

// failed names the host by its import id.
func (r *knownHostResource) failed(verb string, host session.KnownHost, err error) diag.Diagnostic {
	id := object.Ref{Name: host.Host}
	if host.Namespace != r.session.Namespace {
		id.Namespace = host.Namespace
	}
	return knownHostSubject.failed(verb, id, err)
}
