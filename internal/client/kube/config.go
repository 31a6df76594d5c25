package kube

import (
	"errors"
	"fmt"
	"os"

	// This registers a kubeconfig's auth-provider "oidc", and the advice that kubectl gives for "gcp" and "azure".
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A Config says how to reach a cluster.
type Config struct {
	// Paths are the kubeconfig files to merge. No other file is read.
	Paths []string
	// Overrides take precedence over the files, and over a Pod's service account.
	Overrides clientcmd.ConfigOverrides
}

// ErrNotConfigured means that nothing names a cluster.
var ErrNotConfigured = errors.New(`no cluster is configured. Set config_path or host in the provider's kubernetes block, ` +
	`such as kubernetes { config_path = "~/.kube/config" }, or set KUBE_CONFIG_PATH or KUBECONFIG`)

// REST resolves the configuration. If that names no file and no host, it uses the cluster in which the provider runs.
func (c Config) REST() (*rest.Config, error) {
	if len(c.Paths) > 0 || c.Overrides.ClusterInfo.Server != "" {
		return c.fromFiles()
	}
	pod, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, ErrNotConfigured
	}
	if err != nil {
		return nil, err
	}
	return c.fromPod(pod)
}

func (c Config) fromFiles() (*rest.Config, error) {
	files := &clientcmd.ClientConfigLoadingRules{Precedence: c.Paths}
	if err := c.checkAnyFileExists(); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	kubeconfig, err := files.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return c.resolve(kubeconfig, files)
}

// checkAnyFileExists allows some files to be missing, as kubectl does, but not all.
func (c Config) checkAnyFileExists() error {
	var missing []error
	for _, path := range c.Paths {
		_, err := os.Stat(path)
		if err == nil {
			return nil
		}
		missing = append(missing, err)
	}
	return errors.Join(missing...)
}

// fromPod applies the overrides to a Pod's own connection. Its service account acts only if they give no credentials.
func (c Config) fromPod(pod *rest.Config) (*rest.Config, error) {
	const name = "pod"
	kubeconfig := clientcmdapi.NewConfig()
	kubeconfig.Clusters[name] = &clientcmdapi.Cluster{Server: pod.Host, CertificateAuthority: pod.CAFile}
	kubeconfig.AuthInfos[name] = &clientcmdapi.AuthInfo{}
	given := c.Overrides.AuthInfo
	if given.Token == "" && given.Username == "" && given.Exec == nil && len(given.ClientCertificateData) == 0 {
		kubeconfig.AuthInfos[name].TokenFile = pod.BearerTokenFile
	}
	c.Overrides.CurrentContext = ""
	c.Overrides.Context = clientcmdapi.Context{Cluster: name, AuthInfo: name}
	return c.resolve(kubeconfig, nil)
}

// resolve applies the overrides to a kubeconfig. A renewed OIDC token is saved to the files, as kubectl saves it,
// since the identity provider may accept the old refresh token only once.
func (c Config) resolve(kubeconfig *clientcmdapi.Config, files clientcmd.ConfigAccess) (*rest.Config, error) {
	// Unlike client-go's deferred loader, this one never falls back to a Pod's own cluster.
	loader := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, c.Overrides.CurrentContext, &c.Overrides, files)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("the kubeconfig %q selects no cluster. Set config_context", c.Paths)
	}
	var redactor redact.Redactor
	redactor.AddURL(c.Overrides.ClusterInfo.ProxyURL)
	for _, cluster := range kubeconfig.Clusters {
		redactor.AddURL(cluster.ProxyURL)
	}
	return config, redactor.Error(err)
}

// redactorFor returns a Redactor that hides the credentials of a connection.
func redactorFor(config *rest.Config) *redact.Redactor {
	redactor := &redact.Redactor{}
	redactor.AddURL(config.Host)
	redactor.Add(config.BearerToken)
	redactor.AddLogin(config.Username, config.Password)
	if oidc := config.AuthProvider; oidc != nil {
		redactor.Add(oidc.Config["id-token"], oidc.Config["refresh-token"], oidc.Config["client-secret"])
	}
	return redactor
}
