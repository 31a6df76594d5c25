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
)

var (
	_ provider.ProviderWithFunctions     = (*argoimage)(nil)
	_ provider.ProviderWithListResources = (*argoimage)(nil)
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
	resp.Schema = providerSchema()
}

func (p *argoimage) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var model settingsModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	settings, checks := model.settings(), model.checks()
	checks.FallbackLogins = audit.FallbackLogins{
		Logins:          readRegistryLogins(ctx, model.RegistryLogins, &resp.Diagnostics),
		UseDockerConfig: model.UseDockerConfig.ValueBool(),
	}
	c := connections{
		kubernetes: readBlock[kubernetesModel](ctx, model.Kubernetes, &resp.Diagnostics),
		argocd:     readBlock[argocdModel](ctx, model.ArgoCD, &resp.Diagnostics),
		userAgent:  "terraform-provider-argoimage/" + p.version,
		namespace:  settings.Namespace,
	}
	resp.Diagnostics.Append(c.argocd.settings.warnings()...)
	run := apply.NewRun(client.New(settings, c.forClient()), checks)
	run.IgnoreLabels, run.IgnoreAnnotations = knownTexts(model.IgnoreLabels), knownTexts(model.IgnoreAnnotations)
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
