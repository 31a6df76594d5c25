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

	"github.com/argoimage/terraform-provider-argoimage/internal/resources"
)

var (
	_ provider.ProviderWithFunctions     = (*argoimage)(nil)
	_ provider.ProviderWithListResources = (*argoimage)(nil)
)

type argoimage struct {
	version string
	// config is nil until the provider is configured.
	config atomic.Pointer[resources.Config]
}

func (p *argoimage) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "argoimage", p.version
}

func (p *argoimage) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = providerSchema()
}

func (p *argoimage) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var settings settingsModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &settings)...); resp.Diagnostics.HasError() {
		return
	}
	config := settings.config()
	c := connections{
		kubernetes: readBlock[kubernetesModel](ctx, settings.Kubernetes, &resp.Diagnostics),
		argocd:     readBlock[argocdModel](ctx, settings.ArgoCD, &resp.Diagnostics),
		userAgent:  "terraform-provider-argoimage/" + p.version,
		namespace:  config.Namespace,
	}
	resp.Diagnostics.Append(c.argocd.settings.warnings()...)
	c.offer(config)
	p.config.Store(config)
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = config, config, config
}

func (p *argoimage) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		resources.NewApplication,
		resources.NewGitCredentials,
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
		resources.NewRegistriesConfFunction,
	}
}
