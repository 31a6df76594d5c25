package provider

import (
	"cmp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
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
	isFrequency := stringvalidator.OneOf(string(audit.OnChanges), string(audit.Always), string(audit.Never))
	return schema.Schema{
		MarkdownDescription: "Wires Argo CD Applications to Argo CD Image Updater.",
		Attributes: map[string]schema.Attribute{
			"namespace": text("Argo CD's namespace. A resource without a `namespace` is created here, "+
				"and stays if this changes. Default: `argocd`.",
				validatorFunc(object.CheckNamespace)),
			"updater_namespace": text("Image Updater's namespace. Default: `namespace`.", validatorFunc(object.CheckNamespace)),
			"updater_version": text("Image Updater's version, such as `1.3.0`. Default: detected from the cluster. "+
				"While it is unknown, findings that depend on it are skipped.", validatorFunc(checkVersion)),
			"checks": text("What a plan does with a finding: `warn`, `error` or `off`. "+
				"Findings about the cluster or git are never errors. Default: `warn`.",
				stringvalidator.OneOf(string(audit.ChecksWarn), string(audit.ChecksError), string(audit.ChecksOff))),
			"check_registries": text("When a plan asks registries which tag an image would get: "+
				"`changes` (when its settings are new or changed), `always` or `never`. Default: `changes`.",
				isFrequency),
			"check_git": text("When a plan reads git: `changes` (when the image settings or the Application's spec "+
				"are new or changed), `always` or `never`. The data sources read it unless this is `never`. Default: "+
				"the value of `check_registries`.",
				isFrequency),
			"use_docker_config": toggle("For a registry with no `registry_login`, use the login in this machine's Docker " +
				"configuration as if it were one. This runs the credential helper that the configuration names."),
			"ignore_checks": texts("Codes of findings to silence everywhere.",
				listvalidator.ValueStringsAre(validatorFunc(check.CheckCode))),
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

func checkVersion(version string) error {
	_, err := updater.ParseVersion(version)
	return err
}

func (m settingsModel) checks() audit.Settings {
	registries := cmp.Or(audit.Frequency(m.CheckRegistries.ValueString()), audit.OnChanges)
	return audit.Settings{
		Checks:          cmp.Or(audit.CheckMode(m.Checks.ValueString()), audit.ChecksWarn),
		CheckRegistries: registries,
		CheckGit:        cmp.Or(audit.Frequency(m.CheckGit.ValueString()), registries),
		IgnoreChecks:    knownTexts(m.IgnoreChecks),
	}
}

func (m settingsModel) settings() client.Settings {
	var settings client.Settings
	if !m.Namespace.IsUnknown() {
		settings.Namespace = cmp.Or(m.Namespace.ValueString(), "argocd")
	}
	if !m.UpdaterNamespace.IsUnknown() {
		settings.UpdaterNamespace = cmp.Or(m.UpdaterNamespace.ValueString(), settings.Namespace)
	}
	// The text has been validated. If it is unset, the version is unknown.
	settings.UpdaterVersion, _ = updater.ParseVersion(m.UpdaterVersion.ValueString())
	return settings
}

func knownTexts(list types.List) []string {
	var known []string
	for _, element := range list.Elements() {
		s, _ := element.(types.String)
		if s.ValueString() != "" {
			known = append(known, strings.TrimSpace(s.ValueString()))
		}
	}
	return known
}
