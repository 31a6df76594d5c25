package argocd

import (
	"github.com/argoproj/argo-cd/v2/pkg/apiclient"
	"github.com/argoproj/argo-cd/v2/util/localconfig"

	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// newAPIClient is apiclient.NewClient, which renews the expired token of a local context and saves it.
// If the identity provider sends no new refresh token, the old one is still valid, but the client that we link
// erases it from the file. That would log the user's own CLI out, so newAPIClient puts it back.
func newAPIClient(opts *apiclient.ClientOptions) (apiclient.Client, error) {
	if opts.ConfigPath == "" {
		return apiclient.NewClient(opts)
	}
	before, err := localconfig.ReadLocalConfig(opts.ConfigPath)
	if err != nil || before == nil {
		return apiclient.NewClient(opts)
	}
	context, err := before.ResolveContext(opts.Context)
	if err != nil {
		return nil, err
	}
	client, err := apiclient.NewClient(opts)
	if err != nil {
		// The error quotes the identity provider's reply.
		var redactor redact.Redactor
		redactor.Add(context.User.AuthToken, context.User.RefreshToken)
		return nil, redactor.Error(err)
	}
	return client, restoreRefreshToken(opts.ConfigPath, context)
}

func restoreRefreshToken(path string, before *localconfig.Context) error {
	config, err := localconfig.ReadLocalConfig(path)
	if err != nil || config == nil || before.User.RefreshToken == "" {
		return err
	}
	saved, err := config.GetUser(before.User.Name)
	if err != nil || saved.RefreshToken != "" || saved.AuthToken == "" {
		return err
	}
	saved.RefreshToken = before.User.RefreshToken
	config.UpsertUser(*saved)
	return localconfig.WriteLocalConfig(*config, path)
}
