package provider

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

type kubernetesModel struct {
	ConfigPath            string     `json:"config_path"`
	ConfigPaths           []string   `json:"config_paths"`
	ConfigContext         string     `json:"config_context"`
	ConfigContextAuthInfo string     `json:"config_context_auth_info"`
	ConfigContextCluster  string     `json:"config_context_cluster"`
	Host                  string     `json:"host"`
	Insecure              *bool      `json:"insecure"`
	TLSServerName         string     `json:"tls_server_name"`
	ProxyURL              string     `json:"proxy_url"`
	ClusterCACertificate  string     `json:"cluster_ca_certificate"`
	ClientCertificate     string     `json:"client_certificate"`
	ClientKey             string     `json:"client_key"`
	Token                 string     `json:"token"`
	Username              string     `json:"username"`
	Password              string     `json:"password"`
	Exec                  *execModel `json:"exec"`
}

type execModel struct {
	APIVersion string            `json:"api_version"`
	Command    string            `json:"command"`
	Args       []string          `json:"args"`
	Env        map[string]string `json:"env"`
}

var kubernetesField = tfschema.Block("kubernetes", "The cluster that Argo CD runs in. A kubeconfig is read only if an argument or a variable names it. "+
	"If you set neither that nor `host`, and the provider runs in a Pod, it uses the Pod's cluster and service account. "+
	"Arguments override the kubeconfig and the service account.",
	tfschema.String("config_path", "The kubeconfig file; `~` is expanded. "+
		"Variable: `KUBE_CONFIG_PATH`, or without `host` also `KUBECONFIG`."),
	tfschema.Strings("config_paths", "Several kubeconfig files to merge. Variable: `KUBE_CONFIG_PATHS`."),
	tfschema.String("config_context", "The kubeconfig's context. Default: its current one. Variable: `KUBE_CTX`."),
	tfschema.String("config_context_auth_info", "The kubeconfig's user, in place of the context's. Variable: `KUBE_CTX_AUTH_INFO`."),
	tfschema.String("config_context_cluster", "The kubeconfig's cluster, in place of the context's. Variable: `KUBE_CTX_CLUSTER`."),
	tfschema.String("host", "The API server's URL. Without a scheme it is HTTPS. Variable: `KUBE_HOST`."),
	tfschema.OptionalBool("insecure", "Do not verify the server's certificate. Variable: `KUBE_INSECURE`. Default: `false`."),
	tfschema.String("tls_server_name", "The name to expect in the server's certificate. Variable: `KUBE_TLS_SERVER_NAME`."),
	tfschema.String("proxy_url", "An HTTP, HTTPS or SOCKS5 proxy. Variable: `KUBE_PROXY_URL`."),
	tfschema.String("cluster_ca_certificate", "The cluster's certificate authority, as PEM text. Variable: `KUBE_CLUSTER_CA_CERT_DATA`."),
	tfschema.String("client_certificate", "A client certificate, as PEM text. Variable: `KUBE_CLIENT_CERT_DATA`."),
	tfschema.String("client_key", "The client certificate's key, as PEM text. Variable: `KUBE_CLIENT_KEY_DATA`.").Sensitive(),
	tfschema.String("token", "A bearer token. Variable: `KUBE_TOKEN`.").Sensitive(),
	tfschema.String("username", "The user for basic authentication. Variable: `KUBE_USER`."),
	tfschema.String("password", "The password for basic authentication. Variable: `KUBE_PASSWORD`.").Sensitive(),
	tfschema.Block("exec", "A program that prints credentials, such as `aws eks get-token`.",
		tfschema.String("api_version", "The version of its output, such as `client.authentication.k8s.io/v1`.").Required(),
		tfschema.String("command", "The program.").Required(),
		tfschema.Strings("args", "Its arguments."),
		tfschema.StringMap("env", "Variables to add to its environment."),
	),
)

// validate refuses two ways of naming the kubeconfig. It passes over a value that is not known yet.
func (m kubernetesModel) validate() (diags diag.Diagnostics) {
	if unknown.IsSet(m.ConfigPath) && slices.ContainsFunc(m.ConfigPaths, unknown.IsSet) {
		diags.AddAttributeError(path.Root("kubernetes").AtListIndex(0).AtName("config_paths"), "Invalid config_paths",
			"Set either config_path or config_paths, and not both.")
	}
	return diags
}

func (m kubernetesModel) config() (kube.Config, error) {
	insecure, err := flagOrEnv(m.Insecure, "KUBE_INSECURE")
	host := orEnv(m.Host, "KUBE_HOST")
	if host != "" && !strings.Contains(host, "://") {
		host = "https://" + host
	}
	pem := func(argument, variable string) []byte { return []byte(credentials.CleanPEM(orEnv(argument, variable))) }
	config := kube.Config{Paths: m.paths(host)}
	config.Overrides.CurrentContext = orEnv(m.ConfigContext, "KUBE_CTX")
	config.Overrides.Context = clientcmdapi.Context{
		AuthInfo: orEnv(m.ConfigContextAuthInfo, "KUBE_CTX_AUTH_INFO"),
		Cluster:  orEnv(m.ConfigContextCluster, "KUBE_CTX_CLUSTER"),
	}
	config.Overrides.ClusterInfo = clientcmdapi.Cluster{
		Server:                   host,
		InsecureSkipTLSVerify:    insecure,
		TLSServerName:            orEnv(m.TLSServerName, "KUBE_TLS_SERVER_NAME"),
		ProxyURL:                 orEnv(m.ProxyURL, "KUBE_PROXY_URL"),
		CertificateAuthorityData: pem(m.ClusterCACertificate, "KUBE_CLUSTER_CA_CERT_DATA"),
	}
	config.Overrides.AuthInfo = clientcmdapi.AuthInfo{
		ClientCertificateData: pem(m.ClientCertificate, "KUBE_CLIENT_CERT_DATA"),
		ClientKeyData:         pem(m.ClientKey, "KUBE_CLIENT_KEY_DATA"),
		Token:                 orEnv(m.Token, "KUBE_TOKEN"),
		Username:              orEnv(m.Username, "KUBE_USER"),
		Password:              orEnv(m.Password, "KUBE_PASSWORD"),
	}
	if m.Exec != nil {
		config.Overrides.AuthInfo.Exec = m.Exec.config()
	}
	return config, err
}

// paths returns the kubeconfig files. KUBECONFIG is ignored beside a host,
// or another cluster's credentials would be sent to it.
func (m kubernetesModel) paths(host string) []string {
	var paths []string
	single, several := orEnv(m.ConfigPath, "KUBE_CONFIG_PATH"), env("KUBE_CONFIG_PATHS")
	switch {
	case len(m.ConfigPaths) > 0:
		paths = slices.Clone(m.ConfigPaths)
	case single != "":
		paths = []string{single}
	case several != "":
		paths = filepath.SplitList(several)
	case host == "":
		paths = filepath.SplitList(env("KUBECONFIG"))
	}
	for i, file := range paths {
		paths[i] = expandHome(strings.TrimSpace(file))
	}
	return paths
}

func (m execModel) config() *clientcmdapi.ExecConfig {
	exec := &clientcmdapi.ExecConfig{
		APIVersion: m.APIVersion, Command: m.Command, Args: m.Args,
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		exec.Env = append(exec.Env, clientcmdapi.ExecEnvVar{Name: name, Value: m.Env[name]})
	}
	return exec
}
