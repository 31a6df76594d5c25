package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

type settingsModel struct {
	Namespace         string               `json:"namespace"`
	UpdaterNamespace  string               `json:"updater_namespace"`
	UpdaterVersion    string               `json:"updater_version"`
	Checks            string               `json:"checks"`
	CheckRegistries   string               `json:"check_registries"`
	CheckGit          string               `json:"check_git"`
	CommitPins        *bool                `json:"commit_pins"`
	IgnoreChecks      []string             `json:"ignore_checks"`
	IgnoreLabels      []string             `json:"ignore_labels"`
	IgnoreAnnotations []string             `json:"ignore_annotations"`
	UseDockerConfig   bool                 `json:"use_docker_config"`
	RegistryLogins    []registryLoginModel `json:"registry_login"`
	Kubernetes        *kubernetesModel     `json:"kubernetes"`
	ArgoCD            *argocdModel         `json:"argocd"`
}

const providerDoc = "Wires Argo CD Applications to Argo CD Image Updater."

var checkFrequency = oneOf(audit.OnChanges, audit.Always, audit.Never)

var settingsFields = tfschema.Fields{
	tfschema.String("namespace", "Argo CD's namespace. A resource without a `namespace` is created here, "+
		"and stays if this changes. Default: `argocd`.").Check(object.CheckNamespace),
	tfschema.String("updater_namespace", "Image Updater's namespace. Default: `namespace`.").Check(object.CheckNamespace),
	tfschema.String("updater_version", "Image Updater's version, such as `1.3.0`. Default: detected from the cluster. "+
		"While it is unknown, findings that depend on it are skipped.").Check(checkVersion),
	tfschema.String("checks", "What a plan does with a finding: `warn`, `error` or `off`. "+
		"Findings about the cluster or git are never errors. Default: `warn`.").
		CheckEvenEmpty(oneOf(audit.ChecksWarn, audit.ChecksError, audit.ChecksOff)),
	tfschema.String("check_registries", "When a plan asks registries which tag an image would get: "+
		"`changes` (when its settings, its login, its registry's entry or the updater's version change), `always` or `never`. Default: `changes`.").
		CheckEvenEmpty(checkFrequency),
	tfschema.String("check_git", "When a plan reads git, and fetches and renders sources: `changes` (when the image settings, the Application's spec, "+
		"the login or the updater's version change), `always` or `never`. The data sources read it unless this is `never`. Default: "+
		"the value of `check_registries`.").CheckEvenEmpty(checkFrequency),
	tfschema.BoolDefault("commit_pins", "Under git write-back, let an apply commit a `pin` that the updater would not, "+
		"with the updater's login. With `false` the provider never writes to git, and such an apply fails with the "+
		"change to commit by hand.", true),
	tfschema.Bool("use_docker_config", "For a registry with no `registry_login`, use the login in this machine's Docker "+
		"configuration as if it were one. This runs the credential helper that the configuration names."),
	tfschema.Strings("ignore_checks", "Codes of findings to silence everywhere.").Check(check.CheckCode),
	tfschema.Strings("ignore_labels", "Keys of labels that an import does not take over. `*` stands for any text."),
	tfschema.Strings("ignore_annotations", "Keys of annotations that an import does not take over. `*` stands for any text."),
	kubernetesField,
	argocdField,
	registryLoginField,
}

func settingsOf(config tftypes.Value) settingsModel {
	model, _ := tfschema.As[settingsModel](settingsFields, config) // A test holds the struct to its fields.
	return model
}

func oneOf[T ~string](allowed ...T) func(string) error {
	return func(value string) error {
		if slices.Contains(allowed, T(value)) {
			return nil
		}
		return fmt.Errorf("the value must be one of %q, and not %q", allowed, value)
	}
}

func checkVersion(version string) error {
	_, err := updater.ParseVersion(version)
	return err
}

func (m settingsModel) checks() audit.Settings {
	registries := cmp.Or(audit.Frequency(known(m.CheckRegistries)), audit.OnChanges)
	return audit.Settings{
		Checks:          cmp.Or(audit.CheckMode(known(m.Checks)), audit.ChecksWarn),
		CheckRegistries: registries,
		CheckGit:        cmp.Or(audit.Frequency(known(m.CheckGit)), registries),
		IgnoreChecks:    knownTexts(m.IgnoreChecks),
	}
}

func (m settingsModel) settings() client.Settings {
	var settings client.Settings
	if !unknown.In(m.Namespace) {
		settings.Namespace = cmp.Or(m.Namespace, "argocd")
	}
	if !unknown.In(m.UpdaterNamespace) {
		settings.UpdaterNamespace = cmp.Or(m.UpdaterNamespace, settings.Namespace)
	}
	// The text has been validated. If it is unset, the version is unknown.
	settings.UpdaterVersion, _ = updater.ParseVersion(m.UpdaterVersion)
	return settings
}

// known returns "" for a text that is not known yet.
func known(text string) string {
	if unknown.In(text) {
		return ""
	}
	return text
}

func knownTexts(list []string) []string {
	var texts []string
	for _, text := range list {
		if unknown.IsSet(text) {
			texts = append(texts, strings.TrimSpace(text))
		}
	}
	return texts
}
