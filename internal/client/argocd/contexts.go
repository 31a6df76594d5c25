package argocd

import (
	"cmp"
	"slices"

	"github.com/argoproj/argo-cd/v2/pkg/apiclient"
	"github.com/argoproj/argo-cd/v2/util/localconfig"
)

// ContextForServer returns the name of the argocd CLI's context for ServerAddr, or "" if there is none.
// The CLI's current context comes first.
func (c Config) ContextForServer() (string, error) {
	var opts apiclient.ClientOptions
	if err := setAddress(&opts, c.ServerAddr); err != nil {
		return "", err
	}
	// Without a home directory there is no file, and so no context.
	defaultPath, _ := localconfig.DefaultLocalConfigPath()
	local, err := localconfig.ReadLocalConfig(cmp.Or(c.ConfigPath, defaultPath))
	if err != nil || local == nil {
		return "", err
	}
	var names []string
	for _, context := range local.Contexts {
		if sameServer(context.Server, opts.ServerAddr) {
			names = append(names, context.Name)
		}
	}
	if slices.Contains(names, local.CurrentContext) {
		return local.CurrentContext, nil
	}
	return cmp.Or(names...), nil
}
