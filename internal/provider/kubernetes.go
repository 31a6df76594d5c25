package provider

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
)

type kubernetesModel struct {
	ConfigPath            string      `tfsdk:"config_path"`
	ConfigPaths           []string    `tfsdk:"config_paths"`
	ConfigContext         string      `tfsdk:"config_context"`
	ConfigContextAuthInfo string      `tfsdk:"config_context_auth_info"`
	ConfigContextCluster  string      `tfsdk:"config_context_cluster"`
	Host                  string      `tfsdk:"host"`
	Insecure              *bool       `tfsdk:"insecure"`
	TLSServerName         string      `tfsdk:"tls_server_name"`
	ProxyURL              string      `tfsdk:"proxy_url"`
	ClusterCACertificate  string      `tfsdk:"cluster_ca_certificate"`
	ClientCertificate     string      `tfsdk:"client_certificate"`
	ClientKey             string      `tfsdk:"client_key"`
	Token                 string      `tfsdk:"token"`
	Username              string      `tfsdk:"username"`
	Password              string      `tfsdk:"password"`
	Exec                  []execModel `tfsdk:"exec"`
}

type execModel struct {
	APIVersion string            `tfsdk:"api_version"`
	Command    string            `tfsdk:"command"`
	Args       []string          `tfsdk:"args"`
	Env        map[string]string `tfsdk:"env"`
}

func kubernetesBlock() schema.Block {
	return schema.ListNestedBlock{
		MarkdownDescription: "The cluster that Argo CD runs in. A kubeconfig is read only if an argument or a variable names it. " +
			"If you set neither that nor `host`, and the provider runs in a Pod, it uses the Pod's cluster and service account. " +
			"Arguments override the kubeconfig and the service account. At most one.",
		Validators: atMostOne,
		NestedObject: schema.NestedBlockObject{
			Attributes: map[string]schema.Attribute{
				"config_path": text("The kubeconfig file; `~` is expanded. " +
					"Variable: `KUBE_CONFIG_PATH`, or without `host` also `KUBECONFIG`."),
				"config_paths": texts("Several kubeconfig files to merge. Variable: `KUBE_CONFIG_PATHS`.",
					listvalidator.ConflictsWith(path.MatchRelative().AtParent().AtName("config_path"))),
				"config_context":           text("The kubeconfig's context. Default: its current one. Variable: `KUBE_CTX`."),
				"config_context_auth_info": text("The kubeconfig's user, in place of the context's. Variable: `KUBE_CTX_AUTH_INFO`."),
				"config_context_cluster":   text("The kubeconfig's cluster, in place of the context's. Variable: `KUBE_CTX_CLUSTER`."),
				"host":                     text("The API server's URL. Without a scheme it is HTTPS. Variable: `KUBE_HOST`."),
				"insecure":                 toggle("Do not verify the server's certificate. Variable: `KUBE_INSECURE`."),
				"tls_server_name":          text("The name to expect in the server's certificate. Variable: `KUBE_TLS_SERVER_NAME`."),
				"proxy_url":                text("An HTTP, HTTPS or SOCKS5 proxy. Variable: `KUBE_PROXY_URL`."),
				"cluster_ca_certificate":   text("The cluster's certificate authority, as PEM text. Variable: `KUBE_CLUSTER_CA_CERT_DATA`."),
				"client_certificate":       text("A client certificate, as PEM text. Variable: `KUBE_CLIENT_CERT_DATA`."),
				"client_key":               secret("The client certificate's key, as PEM text. Variable: `KUBE_CLIENT_KEY_DATA`."),
				"token":                    secret("A bearer token. Variable: `KUBE_TOKEN`."),
				"username":                 text("The user for basic authentication. Variable: `KUBE_USER`."),
				"password":                 secret("The password for basic authentication. Variable: `KUBE_PASSWORD`."),
			},
			Blocks: map[string]schema.Block{"exec": schema.ListNestedBlock{
				MarkdownDescription: "A program that prints credentials, such as `aws eks get-token`. At most one.",
				Validators:          atMostOne,
				NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
					"api_version": schema.StringAttribute{
						Required:            true,
						MarkdownDescription: "The version of its output, such as `client.authentication.k8s.io/v1`.",
					},
					"command": schema.StringAttribute{Required: true, MarkdownDescription: "The program."},
					"args":    texts("Its arguments."),
					"env": schema.MapAttribute{
						Optional: true, ElementType: types.StringType,
						MarkdownDescription: "Variables to add to its environment.",
					},
				}},
			}},
		},
	}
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
	for _, exec := range m.Exec {
		config.Overrides.AuthInfo.Exec = exec.config()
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
