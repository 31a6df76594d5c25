package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/argoimage/terraform-provider-argoimage/internal/resources"
	"github.com/argoimage/terraform-provider-argoimage/internal/shortcut"
)

// NewServer returns the provider as a server of protocol 6.
func NewServer(version string) tfprotov6.ProviderServer {
	p := &argoimage{version: version}
	return shortcut.New(providerserver.NewProtocol6(p)().(shortcut.Framework), func() shortcut.Resource {
		return resources.ConfiguredApplication(p.session.Load())
	})
}
