package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

var (
	_ resource.ResourceWithConfigure      = (*registryResource)(nil)
	_ resource.ResourceWithValidateConfig = (*registryResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*registryResource)(nil)
	_ resource.ResourceWithImportState    = (*registryResource)(nil)
)

var registrySubject = subject{typeName: "argoimage_registry", kind: "registry"}

var registryFields = entryFields.With(
	tfschema.String("id", "The prefix, or the name if there is none.").ReadOnly(),
	tfschema.String("namespace", "The ConfigMap's namespace. Default: the provider's `updater_namespace` at creation, which it then keeps.").
		Check(object.CheckNamespace),
	tfschema.String("config_map", "The ConfigMap that holds `registries.conf`; it is created if missing, and never deleted. "+
		"Default: the one that the updater's Deployment mounts, else `"+installation.DefaultConfigMap+"`.").Check(object.CheckName),
	tfschema.BoolDefault("restart_updater", "Restart the updater's Deployment when the file changes, since it reads the file only at start.", true),
	ignoreChecksField("entry"),
)

type registryResource struct{ configured }

// NewRegistry returns argoimage_registry.
func NewRegistry() resource.Resource { return &registryResource{} }

func (r *registryResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = registrySubject.typeName
}

func (r *registryResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = registryFields.Schema("One entry of Image Updater's `registries.conf`. The rest of the file stays as it is, and a change after which " +
		"the updater would not start is refused. If Helm or Argo CD owns the ConfigMap, use the function `registries_conf` instead.")
}

func (r *registryResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(registryFields.Validate(req.Config.Raw)...)
}

func (r *registryResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || r.config.lacksKubernetes(registrySubject, &resp.Diagnostics) {
		return
	}
	planned, prior := registryFields.Plan(req.Config.Raw, req.State.Raw), tfschema.Split(req.State.Raw)
	for name, fallback := range map[string]string{"namespace": r.config.UpdaterNamespace, "config_map": ""} {
		switch {
		case planned[name].IsNull() && prior != nil:
			planned[name] = prior[name]
		case planned[name].IsNull():
			planned[name] = textOrUnknown(fallback)
		case planned[name].IsKnown() && planned.GetString(name) == "":
			resp.Diagnostics.AddAttributeError(path.Root(name), "Invalid "+name, "It is empty. Name one, or use null for the default.")
		case prior != nil && !planned[name].Equal(prior[name]):
			resp.RequiresReplace.Append(path.Root(name))
		}
	}
	if planned["ping"].IsNull() && prior != nil {
		planned["ping"] = prior["ping"]
	}
	planned["id"] = textOrUnknown("")
	if planned["prefix"].IsKnown() {
		planned["id"] = textOrUnknown(cmp.Or(registriesconf.CleanPrefix(planned.GetString("prefix")), strings.TrimSpace(planned.GetString("name"))))
	}
	if prior != nil && !planned["id"].Equal(prior["id"]) {
		resp.RequiresReplace.Append(path.Root("prefix"), path.Root("name"))
	}
	resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, planned)

	if finder, err := r.config.installation(planned.GetString("namespace")); err == nil && req.Config.Raw.IsFullyKnown() {
		r.config.checkRegistry(registryFields.Encode(resp.Plan.Raw), &resp.Diagnostics).atPlan(ctx, finder, !resp.Plan.Raw.Equal(req.State.Raw))
	}
}

func textOrUnknown(text string) tftypes.Value {
	if text == "" {
		return tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	}
	return tftypes.NewValue(tftypes.String, text)
}

func (r *registryResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	want := registryFields.Encode(req.Plan.Raw)
	e, sent := entryOf(want), false
	if r.edit(ctx, "create", want, &resp.Diagnostics, func(text string, version updater.Version) (string, error) {
		entries, _ := registriesconf.Skim(text) // Put reports that.
		if live, exists := entries.Find(e.ID()); exists && (!sent || !live.Same(e)) {
			return "", storage.ErrExists
		}
		sent = true
		return registriesconf.Put(text, e, version)
	}) {
		resp.State.Raw = tfschema.Overlay(req.Plan.Raw, tfschema.Values{"config_map": textOrUnknown(want.GetString("config_map"))})
	}
}

func (r *registryResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	base, want := registryFields.Encode(req.State.Raw), registryFields.Encode(req.Plan.Raw)
	r.edit(ctx, "update", want, &resp.Diagnostics, func(text string, version updater.Version) (string, error) {
		live, err := findEntry(text, want.GetString("id"))
		if err != nil {
			return "", err
		}
		return registriesconf.Put(text, entryOf(withDifference(entryArguments(live), entryFields.Project(base), entryFields.Project(want))), version)
	})
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *registryResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := registryFields.Encode(req.State.Raw)
	r.edit(ctx, "delete", prior, &resp.Diagnostics, func(text string, version updater.Version) (string, error) {
		return registriesconf.Remove(text, prior.GetString("id"), version)
	})
}

// edit changes the file, restarts the updater, and reports whether the change may have been made.
// It fills in a config_map that the plan left unknown.
func (r *registryResource) edit(ctx context.Context, verb string, arguments object.Object, diags *diag.Diagnostics,
	change func(text string, version updater.Version) (string, error),
) bool {
	finder, err := r.config.installation(arguments.GetString("namespace"))
	if err != nil {
		diags.Append(registrySubject.failed(verb, object.Ref{Name: arguments.GetString("id")}, err))
		return false
	}
	finder = finder.Fresh()
	if unknown.In(arguments.GetString("config_map")) {
		arguments.SetString("config_map", finder.ConfigMap(ctx).Name)
	}
	version := finder.Version(ctx)
	configMap, changed, err := finder.Edit(ctx, arguments.GetString("config_map"), func(text string) (string, error) { return change(text, version) })
	if err != nil {
		unsure := changed && storage.IsTransient(err)
		diags.Append(r.editFailed(ctx, verb, arguments, unsure, err))
		return unsure
	}
	checks := r.config.checkRegistry(arguments, diags)
	if verb != "delete" {
		checks.afterWrite(configMap, version)
	}
	if changed && arguments["restart_updater"] != false {
		err := finder.Restart(ctx, arguments.GetString("config_map"))
		switch failure, absent := restartFinding(configMap.Ref(), err), errors.Is(err, installation.ErrNotInstalled); {
		case failure == nil, absent && verb == "delete":
		case r.config.Checks == ChecksOff && !absent:
			// Turning the checks off does not turn off the news that a write failed.
			checks.diags.AddWarning(checks.summary(*failure), failure.Message)
		default:
			checks.add(failure)
		}
	}
	return true
}

func configMapOf(arguments object.Object) object.Ref {
	return object.Ref{Namespace: arguments.GetString("namespace"), Name: arguments.GetString("config_map")}
}

func (r *registryResource) editFailed(ctx context.Context, verb string, arguments object.Object, unsure bool, err error) diag.Diagnostic {
	id, configMap := arguments.GetString("id"), configMapOf(arguments)
	if unsure {
		return registrySubject.failed(verb, object.Ref{Name: id}, fmt.Errorf("the ConfigMap %s may have been changed, and the updater was not restarted: %w. "+
			"Apply again, and restart the updater if that has nothing left to do", configMap, err))
	}
	if usual, _ := r.config.installation(r.config.UpdaterNamespace); errors.Is(err, storage.ErrExists) && (usual == nil || usual.ConfigMap(ctx) != configMap) {
		id += "@" + configMap.String()
	}
	return registrySubject.failed(verb, object.Ref{Name: id}, fmt.Errorf("the ConfigMap %s was not changed: %w", configMap, err))
}

func findEntry(text, id string) (registriesconf.Entry, error) {
	entries, err := registriesconf.Skim(text)
	e, found := entries.Find(id)
	if err == nil && !found {
		err = storage.ErrNotFound
	}
	return e, err
}

func (r *registryResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := registryFields.Encode(req.State.Raw)
	live, err := r.liveEntry(ctx, configMapOf(prior), prior.GetString("id"))
	var broken *updater.Fault
	switch {
	case err == nil:
		// A key keeps its prior spelling while that still gives what is live.
		arguments := withDifference(prior, entryArguments(entryOf(prior)), entryArguments(live))
		resp.State.Raw = tfschema.Overlay(req.State.Raw, registryFields.Decode(arguments, req.State.Raw))
	case errors.Is(err, storage.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case errors.Is(err, ErrUnknownConnection), errors.As(err, &broken):
		// The state stays. A file that cannot be read must not stop every plan, and ModifyPlan reports it.
	default:
		resp.Diagnostics.Append(registrySubject.failed("read", object.Ref{Name: prior.GetString("id")}, err))
	}
}

func (r *registryResource) liveEntry(ctx context.Context, configMap object.Ref, id string) (registriesconf.Entry, error) {
	finder, err := r.config.installation(configMap.Namespace)
	if err != nil {
		return registriesconf.Entry{}, err
	}
	live, err := finder.Fresh().ReadConfigMap(ctx, configMap.Name)
	if err != nil {
		return registriesconf.Entry{}, err
	}
	return findEntry(installation.RegistriesConf(live), id)
}

// configMapSuffix ends the import id of an entry outside the usual ConfigMap.
var configMapSuffix = regexp.MustCompile(`^(.+)@([a-z0-9-]+)/([a-z0-9.-]+)$`)

func (r *registryResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id, configMap := strings.TrimSpace(req.ID), object.Ref{}
	if m := configMapSuffix.FindStringSubmatch(id); m != nil {
		id, configMap = m[1], object.Ref{Namespace: m[2], Name: m[3]}
	} else if finder, err := r.config.installation(r.config.UpdaterNamespace); err == nil {
		configMap = finder.ConfigMap(ctx)
	}
	live, err := r.liveEntry(ctx, configMap, id)
	if errors.Is(err, storage.ErrNotFound) {
		err = fmt.Errorf(`the ConfigMap %s has no such entry in %s. The id is an entry's prefix, or its name if it has none, `+
			`with "@<namespace>/<name>" after it for another ConfigMap`, configMap, registriesconf.FileName)
	}
	if err != nil {
		resp.Diagnostics.Append(registrySubject.failed("import", object.Ref{Name: id}, err))
		return
	}
	arguments := entryArguments(live)
	maps.Copy(arguments, object.Object{"id": live.ID(), "namespace": configMap.Namespace, "config_map": configMap.Name})
	resp.State.Raw = tfschema.Overlay(resp.State.Raw, registryFields.Import(arguments))
}
