package provider

import (
	"cmp"
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

type settingsModel struct {
	Namespace         types.String `tfsdk:"namespace"`
	UpdaterNamespace  types.String `tfsdk:"updater_namespace"`
	UpdaterVersion    types.String `tfsdk:"updater_version"`
	Checks            types.String `tfsdk:"checks"`
	CheckRegistries   types.String `tfsdk:"check_registries"`
	CheckGit          types.String `tfsdk:"check_git"`
	IgnoreChecks      types.List   `tfsdk:"ignore_checks"`
	IgnoreLabels      types.List   `tfsdk:"ignore_labels"`
	IgnoreAnnotations types.List   `tfsdk:"ignore_annotations"`
	UseDockerConfig   types.Bool   `tfsdk:"use_docker_config"`
	RegistryLogins    types.List   `tfsdk:"registry_login"`
	Kubernetes        types.List   `tfsdk:"kubernetes"`
	ArgoCD            types.List   `tfsdk:"argocd"`
}

func providerSchema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Wires Argo CD Applications to Argo CD Image Updater.",
		Attributes: map[string]schema.Attribute{
			"namespace": text("Argo CD's namespace. A resource without a `namespace` is created here, "+
				"and stays if this changes. Default: `argocd`.",
				checks(object.CheckNamespace)),
			"updater_namespace": text("Image Updater's namespace. Default: `namespace`.", checks(object.CheckNamespace)),
			"updater_version": text("Image Updater's version, such as `1.3.0`. Default: detected from the cluster. "+
				"While it is unknown, findings that depend on it are skipped.", checks(func(version string) error {
				_, err := updater.ParseVersion(version)
				return err
			})),
			"checks": text("What a plan does with a finding: `warn`, `error` or `off`. "+
				"Findings about the cluster or git are never errors. Default: `warn`.",
				stringvalidator.OneOf(string(session.ChecksWarn), string(session.ChecksError), string(session.ChecksOff))),
			"check_registries": text("When a plan asks registries which tag an image would get: `changes` (when its settings are new or changed), "+
				"`always` or `never`. Default: `changes`.",
				stringvalidator.OneOf(string(session.OnChanges), string(session.Always), string(session.Never))),
			"check_git": text("When a plan reads git: `changes` (when the image settings or the Application's spec "+
				"are new or changed), `always` or `never`. The data sources read it unless this is `never`. Default: "+
				"the value of `check_registries`.",
				stringvalidator.OneOf(string(session.OnChanges), string(session.Always), string(session.Never))),
			"use_docker_config": toggle("For a registry with no `registry_login`, use the login in this machine's Docker " +
				"configuration as if it were one. This runs the credential helper that the configuration names."),
			"ignore_checks":      texts("Codes of findings to silence everywhere.", listvalidator.ValueStringsAre(checks(check.CheckCode))),
			"ignore_labels":      texts("Keys of labels that an import does not take over. `*` stands for any text."),
			"ignore_annotations": texts("Keys of annotations that an import does not take over. `*` stands for any text."),
		},
		Blocks: map[string]schema.Block{
			"kubernetes":     kubernetesBlock(),
			"argocd":         argocdBlock(),
			"registry_login": registryLoginBlock(),
		},
	}
}

func (m settingsModel) settings() session.Settings {
	settings := session.Settings{
		Checks:            cmp.Or(session.CheckMode(m.Checks.ValueString()), session.ChecksWarn),
		CheckRegistries:   cmp.Or(session.Frequency(m.CheckRegistries.ValueString()), session.OnChanges),
		IgnoreChecks:      knownTexts(m.IgnoreChecks),
		IgnoreLabels:      knownTexts(m.IgnoreLabels),
		IgnoreAnnotations: knownTexts(m.IgnoreAnnotations),
	}
	settings.CheckGit = cmp.Or(session.Frequency(m.CheckGit.ValueString()), settings.CheckRegistries)
	if !m.Namespace.IsUnknown() {
		settings.Namespace = cmp.Or(m.Namespace.ValueString(), "argocd")
	}
	if !m.UpdaterNamespace.IsUnknown() {
		settings.UpdaterNamespace = cmp.Or(m.UpdaterNamespace.ValueString(), settings.Namespace)
	}
	settings.UpdaterVersion, _ = updater.ParseVersion(m.UpdaterVersion.ValueString()) // Validated; unset is the unknown version.
	return settings
}

func knownTexts(list types.List) []string {
	var known []string
	for _, element := range list.Elements() {
		if s, _ := element.(types.String); s.ValueString() != "" {
			known = append(known, strings.TrimSpace(s.ValueString()))
		}
	}
	return known
}

func text(doc string, validators ...validator.String) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: doc, Validators: validators}
}

func secret(doc string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: doc}
}

func toggle(doc string) schema.BoolAttribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: doc + " Default: `false`."}
}

func texts(doc string, validators ...validator.List) schema.ListAttribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: doc, Validators: validators}
}

// checks makes a validator of a function that fails on a bad text.
type checks func(string) error

func (checks) Description(context.Context) string         { return "" }
func (checks) MarkdownDescription(context.Context) string { return "" }

func (check checks) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if value := req.ConfigValue.ValueString(); value != "" {
		if err := check(value); err != nil {
			resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), prose.Sentence(err))
		}
	}
}
