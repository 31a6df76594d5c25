// Package provider holds the provider's configuration, its connections and the list of what it offers.
package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

var _ provider.ProviderWithFunctions = (*argoimage)(nil)

type argoimage struct{ version string }

// New returns the provider.
func New(version string) provider.Provider { return &argoimage{version: version} }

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
	config, blocks := settings.config(), tfschema.Split(req.Config.Raw)
	userAgent := "terraform-provider-argoimage/" + p.version

	// With any value unknown, neither the environment nor a file may fill in: they could name another cluster.
	config.Kubernetes = func() (*kube.Client, error) { return nil, resources.ErrUnknownConnection }
	if blocks["kubernetes"].IsFullyKnown() {
		var kubernetes []kubernetesModel
		resp.Diagnostics.Append(settings.Kubernetes.ElementsAs(ctx, &kubernetes, true)...)
		config.Kubernetes = sync.OnceValues(func() (*kube.Client, error) { return first(kubernetes).connect(userAgent) })
	}
	config.Applications = sync.OnceValues(func() (*object.Store, error) {
		client, err := config.Kubernetes()
		if err != nil {
			return nil, err
		}
		return object.NewStore(client.API(kube.Applications), application.Trim), nil
	})
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = config, config, config
}

// first returns the one element of a block, or its zero value.
func first[T any](blocks []T) (block T) {
	if len(blocks) > 0 {
		block = blocks[0]
	}
	return block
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

func (p *argoimage) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		// one per line
	}
}

func (p *argoimage) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		resources.NewAnnotationsFunction,
		resources.NewRegistriesConfFunction,
	}
}
