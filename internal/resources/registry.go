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
	"github.com/argoimage/terraform-provider-argoimage/internal/registries"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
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
		case planned[name].IsKnown() && planned.Text(name) == "":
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
		planned["id"] = textOrUnknown(cmp.Or(registries.CleanPrefix(planned.Text("prefix")), strings.TrimSpace(planned.Text("name"))))
	}
	if prior != nil && !planned["id"].Equal(prior["id"]) {
		resp.RequiresReplace.Append(path.Root("prefix"), path.Root("name"))
	}
	resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, planned)

	if finder, err := r.config.installation(planned.Text("namespace")); err == nil && req.Config.Raw.IsFullyKnown() {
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
		entries, _ := registries.Skim(text) // Put reports that.
		if live, exists := entries.Find(e.ID()); exists && (!sent || !live.Same(e)) {
			return "", object.ErrExists
		}
		sent = true
		return registries.Put(text, e, version)
	}) {
		resp.State.Raw = tfschema.Overlay(req.Plan.Raw, tfschema.Values{"config_map": textOrUnknown(want.Text("config_map"))})
	}
}

func (r *registryResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	base, want := registryFields.Encode(req.State.Raw), registryFields.Encode(req.Plan.Raw)
	r.edit(ctx, "update", want, &resp.Diagnostics, func(text string, version updater.Version) (string, error) {
		live, err := findEntry(text, want.Text("id"))
		if err != nil {
			return "", err
		}
		return registries.Put(text, entryOf(withDifference(entryArguments(live), entryFields.Project(base), entryFields.Project(want))), version)
	})
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = req.Plan.Raw
	}
}

func (r *registryResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	prior := registryFields.Encode(req.State.Raw)
	r.edit(ctx, "delete", prior, &resp.Diagnostics, func(text string, version updater.Version) (string, error) {
		return registries.Remove(text, prior.Text("id"), version)
	})
}

// edit changes the file, restarts the updater, and reports whether the change may have been made.
// It fills in a config_map that the plan left unknown.
func (r *registryResource) edit(ctx context.Context, verb string, arguments object.Object, diags *diag.Diagnostics,
	change func(text string, version updater.Version) (string, error),
) bool {
	finder, err := r.config.installation(arguments.Text("namespace"))
	if err != nil {
		diags.Append(registrySubject.failed(verb, object.Ref{Name: arguments.Text("id")}, err))
		return false
	}
	finder = finder.Fresh()
	if arguments.Text("config_map") == object.Pending {
		arguments.SetText("config_map", finder.ConfigMap(ctx).Name)
	}
	version := finder.Version(ctx)
	configMap, changed, err := finder.Edit(ctx, arguments.Text("config_map"), func(text string) (string, error) { return change(text, version) })
	if err != nil {
		unsure := changed && object.Passing(err)
		diags.Append(r.editFailed(ctx, verb, arguments, unsure, err))
		return unsure
	}
	checks := r.config.checkRegistry(arguments, diags)
	if verb != "delete" {
		checks.afterWrite(configMap, version)
	}
	if changed && arguments["restart_updater"] != false {
		err := finder.Restart(ctx, arguments.Text("config_map"))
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
	return object.Ref{Namespace: arguments.Text("namespace"), Name: arguments.Text("config_map")}
}

func (r *registryResource) editFailed(ctx context.Context, verb string, arguments object.Object, unsure bool, err error) diag.Diagnostic {
	id, configMap := arguments.Text("id"), configMapOf(arguments)
	if unsure {
		return registrySubject.failed(verb, object.Ref{Name: id}, fmt.Errorf("the ConfigMap %s may have been changed, and the updater was not restarted: %w. "+
			"Apply again, and restart the updater if that has nothing left to do", configMap, err))
	}
	if usual, _ := r.config.installation(r.config.UpdaterNamespace); errors.Is(err, object.ErrExists) && (usual == nil || usual.ConfigMap(ctx) != configMap) {
		id += "@" + configMap.String()
	}
	return registrySubject.failed(verb, object.Ref{Name: id}, fmt.Errorf("the ConfigMap %s was not changed: %w", configMap, err))
}

func findEntry(text, id string) (registries.Entry, error) {
	entries, err := registries.Skim(text)
	e, found := entries.Find(id)
	if err == nil && !found {
		err = object.ErrNotFound
	}
	return e, err
}

func (r *registryResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := registryFields.Encode(req.State.Raw)
	live, err := r.liveEntry(ctx, configMapOf(prior), prior.Text("id"))
	var broken *updater.Fault
	switch {
	case err == nil:
		// A key keeps its prior spelling while that still gives what is live.
		arguments := withDifference(prior, entryArguments(entryOf(prior)), entryArguments(live))
		resp.State.Raw = tfschema.Overlay(req.State.Raw, registryFields.Decode(arguments, req.State.Raw))
	case errors.Is(err, object.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case errors.Is(err, ErrUnknownConnection), errors.As(err, &broken):
		// The state stays. A file that cannot be read must not stop every plan, and ModifyPlan reports it.
	default:
		resp.Diagnostics.Append(registrySubject.failed("read", object.Ref{Name: prior.Text("id")}, err))
	}
}

func (r *registryResource) liveEntry(ctx context.Context, configMap object.Ref, id string) (registries.Entry, error) {
	finder, err := r.config.installation(configMap.Namespace)
	if err != nil {
		return registries.Entry{}, err
	}
	live, err := finder.Fresh().ReadConfigMap(ctx, configMap.Name)
	if err != nil {
		return registries.Entry{}, err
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
	if errors.Is(err, object.ErrNotFound) {
		err = fmt.Errorf(`the ConfigMap %s has no such entry in %s. The id is an entry's prefix, or its name if it has none, `+
			`with "@<namespace>/<name>" after it for another ConfigMap`, configMap, registries.FileName)
	}
	if err != nil {
		resp.Diagnostics.Append(registrySubject.failed("import", object.Ref{Name: id}, err))
		return
	}
	arguments := entryArguments(live)
	maps.Copy(arguments, object.Object{"id": live.ID(), "namespace": configMap.Namespace, "config_map": configMap.Name})
	resp.State.Raw = tfschema.Overlay(resp.State.Raw, registryFields.Import(arguments))
}
