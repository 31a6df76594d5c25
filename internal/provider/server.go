package provider

import (
	"context"
	"os"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/shortcut"
)

// disableShortcutVariable, when true, has the framework serve every call.
const disableShortcutVariable = "ARGOIMAGE_DISABLE_SHORTCUT"

// NewServer returns the provider as a server of protocol 6.
func NewServer(version string) tfprotov6.ProviderServer {
	p := &argoimage{version: version}
	server := providerserver.NewProtocol6(p)().(shortcut.Framework)
	disabled, _ := strconv.ParseBool(os.Getenv(disableShortcutVariable))
	if !disabled {
		server = shortcut.New(server, p.Resources(context.Background()), func() any { return p.run.Load() })
	}
	return phaseObserver{versionRecorder{server, p}, p}
}

// A phaseObserver tells the run its phase, from the calls that the CLI makes in only one of them.
type phaseObserver struct {
	shortcut.Framework
	provider *argoimage
}

func (o phaseObserver) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest,
) (*tfprotov6.ReadResourceResponse, error) {
	o.observe(client.Planning)
	return o.Framework.ReadResource(ctx, req)
}

func (o phaseObserver) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	o.observe(client.Applying)
	return o.Framework.ApplyResourceChange(ctx, req)
}

func (o phaseObserver) observe(phase client.Phase) {
	if run := o.provider.run.Load(); run != nil {
		run.SetPhase(phase)
	}
}
