package kube

import (
	"errors"
	"fmt"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A Config says how to reach a cluster.
type Config struct {
	// Paths are the kubeconfig files to merge. No other file is read.
	Paths []string
	// Overrides beat what the files say.
	Overrides clientcmd.ConfigOverrides
}

// ErrNotConfigured means that nothing names a cluster.
var ErrNotConfigured = errors.New(`no cluster is configured. Set config_path or host in the provider's kubernetes block, ` +
	`such as kubernetes { config_path = "~/.kube/config" }, or set KUBE_CONFIG_PATH or KUBECONFIG`)

// REST resolves the configuration. Only when it names no file and no host does a Pod's service account serve.
func (c Config) REST() (*rest.Config, error) {
	if len(c.Paths) == 0 && c.Overrides.ClusterInfo.Server == "" {
		config, err := rest.InClusterConfig()
		if errors.Is(err, rest.ErrNotInCluster) {
			return nil, ErrNotConfigured
		}
		return config, err
	}
	merged, err := c.load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// Unlike client-go's deferred loader, this one never falls back to a Pod's own cluster.
	config, err := clientcmd.NewNonInteractiveClientConfig(*merged, c.Overrides.CurrentContext, &c.Overrides, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("the kubeconfig %q selects no cluster. Set config_context", c.Paths)
	}
	return config, err
}

// load skips files that are missing, as kubectl does, unless all are.
func (c Config) load() (*clientcmdapi.Config, error) {
	var missing []error
	for _, path := range c.Paths {
		if _, err := os.Stat(path); err != nil {
			missing = append(missing, err)
		}
	}
	if len(missing) == len(c.Paths) && len(missing) > 0 {
		return nil, errors.Join(missing...)
	}
	return (&clientcmd.ClientConfigLoadingRules{Precedence: c.Paths}).Load()
}
