// Package provider holds the provider's configuration, its connections and the list of what it offers.
package provider

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var (
	_ provider.ProviderWithFunctions      = (*argoimage)(nil)
	_ provider.ProviderWithValidateConfig = (*argoimage)(nil)
	_ provider.ProviderWithListResources  = (*argoimage)(nil)
)

type argoimage struct {
	version string
	// run is nil until the provider is configured.
	run atomic.Pointer[apply.Run]
}

func (p *argoimage) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "argoimage", p.version
}

func (p *argoimage) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = settingsFields.ProviderSchema(providerDoc)
}

func (p *argoimage) ValidateConfig(_ context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	resp.Diagnostics.Append(settingsFields.Validate(req.Config.Raw)...)
	if kubernetes := settingsOf(req.Config.Raw).Kubernetes; kubernetes != nil {
		resp.Diagnostics.Append(kubernetes.validate()...)
	}
}

func (p *argoimage) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	model, values := settingsOf(req.Config.Raw), tfschema.Split(req.Config.Raw)
	settings, checks := model.settings(), model.checks()
	checks.FallbackLogins = audit.FallbackLogins{
		Logins:          readRegistryLogins(model.RegistryLogins, &resp.Diagnostics),
		UseDockerConfig: model.UseDockerConfig,
	}
	c := connections{
		kubernetes: readBlock(values["kubernetes"], model.Kubernetes),
		argocd:     readBlock(values["argocd"], model.ArgoCD),
		userAgent:  "terraform-provider-argoimage/" + p.version,
		namespace:  settings.Namespace,
	}
	resp.Diagnostics.Append(c.argocd.settings.warnings()...)
	run := apply.NewRun(client.New(settings, c.forClient()), checks)
	run.IgnoreLabels, run.IgnoreAnnotations = knownTexts(model.IgnoreLabels), knownTexts(model.IgnoreAnnotations)
	run.CommitPins = model.CommitPins == nil || *model.CommitPins
	p.run.Store(run)
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = run, run, run
}

func (p *argoimage) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		resources.NewApplication,
		resources.NewApplicationSet,
		resources.NewGitCredentials,
		resources.NewKnownHost,
		resources.NewRegistry,
		resources.NewRegistryCredentials,
		resources.NewUpdater,
	}
}

func (p *argoimage) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{resources.NewApplicationList}
}

func (p *argoimage) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		resources.NewImageData,
		resources.NewApplicationData,
		resources.NewApplicationsData,
	}
}

func (p *argoimage) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		resources.NewAnnotationsFunction,
		resources.NewSetRulesFunction,
		resources.NewCloudRegistryFunction,
		resources.NewRegistriesConfFunction,
	}
}
