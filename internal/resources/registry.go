package resources

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var (
	_ resource.ResourceWithValidateConfig = (*registryResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*registryResource)(nil)
	_ resource.ResourceWithImportState    = (*registryResource)(nil)
)

var registryType = &resourceType{
	typeName: "argoimage_registry", noun: "registry", fields: registryFields,
	doc: "One entry of Image Updater's `registries.conf`. The rest of the file stays as it is. " +
		"The provider refuses a change after which the updater would not start. " +
		"If Helm or Argo CD owns the ConfigMap, use the function `registries_conf` instead.",
}

var registryFields = entryFields.With(
	tfschema.String("id", "The entry's `prefix`, or its `name` if it has no prefix.").ReadOnly(),
	tfschema.String("namespace", "The ConfigMap's namespace. Default: "+
		"the provider's `updater_namespace` when the resource is created.").
		Check(object.CheckNamespace),
	tfschema.String("config_map",
		"The ConfigMap that holds `registries.conf`. It is created if it is missing, and never deleted. Default: "+
			"the one that the updater's Deployment mounts, else `"+updater.DefaultConfigMap+"`.").Check(object.CheckName),
	tfschema.BoolDefault("restart_updater", "Restart the updater's Deployment when the file changes, "+
		"since the updater reads the file only when it starts.", true),
	ignoreChecksField("entry"),
)

// registryArguments are the registryFields.
type registryArguments struct {
	entryArguments
	registryAddress
	// Restart is nil for the default, which is true.
	Restart *bool `json:"restart_updater"`
	ignoreChecksArguments
}

// A registryAddress says where an entry is.
type registryAddress struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace"`
	ConfigMap string `json:"config_map"`
}

func registryOf(v tftypes.Value) registryArguments {
	return argumentsOf[registryArguments](registryFields, v)
}

func (a registryArguments) declared() apply.RegistryEntry {
	return apply.RegistryEntry{
		Entry:     a.entry(),
		ConfigMap: object.Ref{Namespace: a.Namespace, Name: a.ConfigMap},
		Restart:   a.Restart == nil || *a.Restart,
		Ignored:   a.Codes,
	}
}

// plannedID returns the entry's id, or "" while it is unknown.
func (a registryArguments) plannedID() string {
	id := a.entry().ID()
	if unknown.In(a.Prefix, id) {
		return ""
	}
	return id
}

func locateInRegistry(f finding.Finding) path.Path { return placePath(path.Empty(), f.At) }

type registryResource struct{ baseResource }

// NewRegistry returns argoimage_registry.
func NewRegistry() resource.Resource {
	return &registryResource{baseResource{resourceType: registryType}}
}

func (r *registryResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	for _, d := range registryFields.Validate(req.Config.Raw) {
		if importableArgument(d) == "" {
			resp.Diagnostics.Append(d)
		}
	}
}

// importableArgument returns the name of the argument that an error is about, if the updater tolerates a bad value
// there, or else "". An import can find such a value, so it is refused only at plan, and only if it is new.
func importableArgument(d diag.Diagnostic) string {
	located, ok := d.(diag.DiagnosticWithPath)
	if !ok || !slices.Contains([]string{"credentials", "api_url", "prefix"}, located.Path().String()) {
		return ""
	}
	return located.Path().String()
}

// refuseNewBadValues returns the errors that ValidateConfig left to the plan, except for values that the state has too.
func refuseNewBadValues(config, state tftypes.Value) diag.Diagnostics {
	configured, prior := tfschema.Split(config), tfschema.Split(state)
	return slices.DeleteFunc(registryFields.Validate(config), func(d diag.Diagnostic) bool {
		name := importableArgument(d)
		return name == "" || prior != nil && configured[name].Equal(prior[name])
	})
}

func (r *registryResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		resp.Diagnostics.Append(diagnosticsOf(r.run.CheckPlannedRemoval(ctx, registryOf(req.State.Raw).declared()), nil)...)
		return
	}
	if r.lacksKubernetes(&resp.Diagnostics) {
		return
	}
	resp.Diagnostics.Append(refuseNewBadValues(req.Config.Raw, req.State.Raw)...)
	if resp.Diagnostics.HasError() {
		return
	}
	planned, prior := registryFields.Plan(req.Config.Raw, req.State.Raw), tfschema.Split(req.State.Raw)
	namespace := planAddress("namespace", r.run.UpdaterNamespace, planned, prior, resp)
	planAddress("config_map", "", planned, prior, resp)
	if planned["ping"].IsNull() && prior != nil {
		planned["ping"] = prior["ping"]
	}
	planned["id"] = stringOrUnknown(registryOf(tfschema.Overlay(resp.Plan.Raw, planned)).plannedID())
	if prior != nil && !planned["id"].Equal(prior["id"]) {
		resp.RequiresReplace.Append(path.Root("prefix"), path.Root("name"))
	}
	resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, planned)

	if req.Config.Raw.IsFullyKnown() && namespace != "" {
		changing := !resp.Plan.Raw.Equal(req.State.Raw)
		reported := r.run.CheckPlannedEntry(ctx, registryOf(resp.Plan.Raw).declared(), changing)
		resp.Diagnostics.Append(diagnosticsOf(reported, locateInRegistry)...)
	}
}

func (r *registryResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	want := registryOf(req.Plan.Raw)
	var sent *registriesconf.Entry
	var warning string
	result := r.edit(ctx, "create", want, &resp.Diagnostics, func(text string, version updater.Version) (string, error) {
		// After a lost reply, the entry that exists is the one that was just sent.
		live, err := apply.FindRegistryEntry(text, want.entry().ID())
		if err == nil && (sent == nil || !live.Same(*sent)) {
			return "", store.ErrExists
		}
		var entry registriesconf.Entry
		entry, warning = r.run.PostponeDefault(ctx, text, want.declared())
		sent = &entry
		return registriesconf.Put(text, entry, version)
	})
	warnIfNotDefault(want.ID, warning, &resp.Diagnostics)
	if result.Changed || !resp.Diagnostics.HasError() {
		resp.State.Raw = tfschema.Overlay(req.Plan.Raw, tfschema.Values{"config_map": stringValue(result.ConfigMap.Name)})
	}
}

func (r *registryResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	want := registryOf(req.Plan.Raw)
	var warning string
	r.edit(ctx, "update", want, &resp.Diagnostics, func(text string, version updater.Version) (string, error) {
		live, err := apply.FindRegistryEntry(text, want.ID)
		if err != nil {
			return "", err
		}
		before, after := entryFields.Encode(req.State.Raw), entryFields.Encode(req.Plan.Raw)
		merged := want.declared()
		merged.Entry = entryOf(withDifference(encodeEntry(live), before, after))
		var entry registriesconf.Entry
		entry, warning = r.run.PostponeDefault(ctx, text, merged)
		return registriesconf.Put(text, entry, version)
	})
	warnIfNotDefault(want.ID, warning, &resp.Diagnostics)
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = req.Plan.Raw
	}
}

// warnIfNotDefault reports the warning of PostponeDefault, if there is one and the entry was written.
func warnIfNotDefault(id, warning string, diags *diag.Diagnostics) {
	if warning != "" && !diags.HasError() {
		diags.AddAttributeWarning(path.Root("default"), "The registry "+id+" is not the default yet", warning)
	}
}

func (r *registryResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := registryOf(req.State.Raw)
	r.edit(ctx, "delete", prior, &resp.Diagnostics, func(text string, version updater.Version) (string, error) {
		return registriesconf.Remove(text, prior.ID, version)
	})
}

// edit changes the file, and reports a failure or the findings.
func (r *registryResource) edit(ctx context.Context, verb string, arguments registryArguments, diags *diag.Diagnostics,
	edit apply.RegistriesEdit,
) apply.EditResult {
	result, err := r.run.EditRegistries(ctx, arguments.declared(), edit)
	diags.Append(diagnosticsOf(result.Findings, locateInRegistry)...)
	if err == nil {
		return result
	}
	id := arguments.ID
	if errors.Is(err, store.ErrExists) && r.run.UpdaterConfigMap(ctx) != result.ConfigMap {
		id += "@" + result.ConfigMap.String()
	}
	if result.Changed {
		err = fmt.Errorf("the ConfigMap %s may have been changed, and the updater was not restarted: %w. "+
			"Apply again. If that apply has no changes, restart the updater yourself", result.ConfigMap, err)
	} else if result.ConfigMap.Name != "" {
		err = fmt.Errorf("the ConfigMap %s was not changed: %w", result.ConfigMap, err)
	}
	diags.Append(r.failed(verb, object.Ref{Name: id}, err))
	return result
}

func (r *registryResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := registryOf(req.State.Raw)
	live, err := r.run.ReadRegistryEntry(ctx, prior.declared().ConfigMap, prior.ID)
	var broken *finding.Finding
	switch {
	case err == nil:
		// A key keeps its prior spelling for as long as that gives the live value.
		encoded := withDifference(registryFields.Encode(req.State.Raw), encodeEntry(prior.entry()), encodeEntry(live))
		resp.State.Raw = tfschema.Overlay(req.State.Raw, registryFields.Decode(encoded, req.State.Raw))
	case errors.Is(err, store.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case errors.Is(err, client.ErrUnknownConnection), errors.As(err, &broken):
		// The state stays. A file that cannot be read must not stop every plan, and ModifyPlan reports it.
	default:
		resp.Diagnostics.Append(r.failed("read", object.Ref{Name: prior.ID}, err))
	}
}

// configMapSuffix ends the import id of an entry outside the usual ConfigMap.
var configMapSuffix = regexp.MustCompile(`^(.+)@([a-z0-9-]+)/([a-z0-9.-]+)$`)

func (r *registryResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := strings.TrimSpace(req.ID)
	var configMap object.Ref
	if m := configMapSuffix.FindStringSubmatch(id); m != nil {
		id, configMap = m[1], object.Ref{Namespace: m[2], Name: m[3]}
	} else {
		configMap = r.run.UpdaterConfigMap(ctx)
	}
	live, err := r.run.ReadRegistryEntry(ctx, configMap, id)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf(`the ConfigMap %s has no such entry in %s. `+
			`The id is an entry's prefix, or its name if it has none, `+
			`with "@<namespace>/<name>" after it for another ConfigMap`, configMap, registriesconf.FileName)
	}
	if err != nil {
		resp.Diagnostics.Append(r.failed("import", object.Ref{Name: id}, err))
		return
	}
	arguments := jsonOf(registryAddress{ID: live.ID(), Namespace: configMap.Namespace, ConfigMap: configMap.Name})
	maps.Copy(arguments, encodeEntry(live))
	resp.State.Raw = tfschema.Overlay(resp.State.Raw, registryFields.Import(arguments))
}
