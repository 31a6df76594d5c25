package provider

import (
	"context"
	"os"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/argoimage/terraform-provider-argoimage/internal/resources/shortcut"
)

// disableShortcutVariable, when true, has the framework serve every call.
const disableShortcutVariable = "ARGOIMAGE_DISABLE_SHORTCUT"

// NewServer returns the provider as a server of protocol 6.
func NewServer(version string) tfprotov6.ProviderServer {
	p := &argoimage{version: version}
	framework := providerserver.NewProtocol6(p)().(shortcut.Framework)
	disabled, _ := strconv.ParseBool(os.Getenv(disableShortcutVariable))
	if disabled {
		return framework
	}
	return shortcut.New(framework, p.Resources(context.Background()), func() any { return p.session.Load() })
}
