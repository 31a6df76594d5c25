package provider

import (
	"cmp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

type argocdModel struct {
	ServerAddr               string   `json:"server_addr"`
	AuthToken                string   `json:"auth_token"`
	Username                 string   `json:"username"`
	Password                 string   `json:"password"`
	UseLocalConfig           bool     `json:"use_local_config"`
	ConfigPath               string   `json:"config_path"`
	Context                  string   `json:"context"`
	Insecure                 *bool    `json:"insecure"`
	PlainText                bool     `json:"plain_text"`
	CertFile                 string   `json:"cert_file"`
	ClientCertFile           string   `json:"client_cert_file"`
	ClientCertKey            string   `json:"client_cert_key"`
	GRPCWeb                  bool     `json:"grpc_web"`
	GRPCWebRootPath          string   `json:"grpc_web_root_path"`
	Headers                  []string `json:"headers"`
	UserAgent                string   `json:"user_agent"`
	PortForward              bool     `json:"port_forward"`
	PortForwardWithNamespace string   `json:"port_forward_with_namespace"`
	ServerName               string   `json:"server_name"`
}

var argocdField = tfschema.Block("argocd", "Argo CD's API server. With this block, Applications and ApplicationSets are read and written there, "+
	"under Argo CD's own access control. Every other resource still needs `kubernetes`.",
	tfschema.String("server_addr", "The address of Argo CD's web UI: `host`, `host:port` or a URL. "+
		"In a URL, `http://` stands for `plain_text` and a path for `grpc_web_root_path`. "+
		"Variable: `ARGOCD_SERVER`."),
	tfschema.String("auth_token", "A token of an account or of a project's role. It overrides `username` and the CLI's token. "+
		"Variable: `ARGOCD_AUTH_TOKEN`.").Sensitive(),
	tfschema.String("username", "A local user to log in as, once in each run. Variable: `ARGOCD_AUTH_USERNAME`."),
	tfschema.String("password", "The user's password. Variable: `ARGOCD_AUTH_PASSWORD`.").Sensitive(),
	tfschema.Bool("use_local_config", "Take the address, the token and the TLS settings from the `argocd` CLI's configuration. "+
		"A `server_addr` must then name the same server, and `false` does not undo the context's `insecure` or `plain_text`. "+
		"An expired single sign-on token is renewed in that file."),
	tfschema.String("config_path", "The CLI's configuration, for `use_local_config`. Default: `~/.config/argocd/config`. "+
		"Variable: `ARGOCD_CONFIG_PATH`."),
	tfschema.String("context", "The CLI's context, for `use_local_config`. Default: its current one. Variable: `ARGOCD_CONTEXT`."),
	tfschema.OptionalBool("insecure", "Do not verify the server's certificate. Variable: `ARGOCD_INSECURE`. Default: `false`."),
	tfschema.Bool("plain_text", "Connect without TLS."),
	tfschema.String("cert_file", "A PEM file with the server's certificate or its authority's, to trust beside the system's."),
	tfschema.String("client_cert_file", "A PEM file with a client certificate."),
	tfschema.String("client_cert_key", "A PEM file with the client certificate's key."),
	tfschema.Bool("grpc_web", "Accepted so that settings carry over from other tools. It changes nothing: "+
		"the provider speaks HTTP/1.1, which passes load balancers that have no HTTP/2."),
	tfschema.String("grpc_web_root_path", "The path under which Argo CD is served, such as `argocd`."),
	tfschema.StringSet("headers", "Headers to add to every request, each as `Name: value`. "+
		"`Authorization` may be one of them.").Sensitive(),
	tfschema.String("user_agent", "The `User-Agent` header. Default: the provider's name and version."),
	tfschema.Bool("port_forward", "Reach the API server's Pod through Kubernetes, in place of `server_addr`. "+
		"It uses the cluster of the `kubernetes` block, or without one the `KUBE_*` variables or `KUBECONFIG`. "+
		"The server's certificate is not verified."),
	tfschema.String("port_forward_with_namespace", "The namespace of that Pod. It implies `port_forward`. Default: the provider's `namespace`."),
	tfschema.String("server_name", "The value of that Pod's label `app.kubernetes.io/name`, such as `gitops-server` for an `ArgoCD` resource "+
		"named `gitops`. Default: `argocd-server`. Variable: `ARGOCD_SERVER_NAME`."),
)

func (m argocdModel) forwards() bool { return m.PortForward || m.PortForwardWithNamespace != "" }

// warnings names the arguments that have no effect beside the others.
func (m argocdModel) warnings() (diags diag.Diagnostics) {
	ignored := func(argument, reason string) {
		diags.AddAttributeWarning(path.Root("argocd").AtListIndex(0).AtName(argument),
			"The argocd block's "+argument+" is ignored", reason)
	}
	const needsLocalConfig = "It applies only with use_local_config = true. Set that, or remove it."
	if m.ConfigPath != "" && !m.UseLocalConfig {
		ignored("config_path", needsLocalConfig)
	}
	if m.Context != "" && !m.UseLocalConfig {
		ignored("context", needsLocalConfig)
	}
	if m.ServerName != "" && !m.forwards() {
		ignored("server_name", "It applies only with port_forward = true. Set that, or remove it.")
	}
	if m.ServerAddr != "" && m.forwards() {
		ignored("server_addr", "The port-forward decides the address. Remove one of them.")
	}
	return diags
}

// config fills in the environment variables. Only a port-forward uses namespace and cluster.
func (m argocdModel) config(userAgent, namespace string, cluster func() (*rest.Config, error)) (argocd.Config, error) {
	file := func(path string) string { return expandHome(strings.TrimSpace(path)) }
	insecure, err := flagOrEnv(m.Insecure, "ARGOCD_INSECURE")
	config := argocd.Config{
		ServerAddr:     orEnv(m.ServerAddr, "ARGOCD_SERVER"),
		RootPath:       strings.TrimSpace(m.GRPCWebRootPath),
		PlainText:      m.PlainText,
		Insecure:       insecure,
		CertFile:       file(m.CertFile),
		ClientCertFile: file(m.ClientCertFile),
		ClientCertKey:  file(m.ClientCertKey),
		AuthToken:      orEnv(m.AuthToken, "ARGOCD_AUTH_TOKEN"),
		Username:       orEnv(m.Username, "ARGOCD_AUTH_USERNAME"),
		Password:       orEnv(m.Password, "ARGOCD_AUTH_PASSWORD"),
		Headers:        m.Headers,
		UserAgent:      cmp.Or(strings.TrimSpace(m.UserAgent), userAgent),
		UseLocalConfig: m.UseLocalConfig,
		ConfigPath:     file(orEnv(m.ConfigPath, "ARGOCD_CONFIG_PATH")),
		Context:        orEnv(m.Context, "ARGOCD_CONTEXT"),
	}
	if m.forwards() {
		config.PortForward = &argocd.PortForward{
			Namespace:  cmp.Or(strings.TrimSpace(m.PortForwardWithNamespace), namespace),
			ServerName: orEnv(m.ServerName, "ARGOCD_SERVER_NAME"),
			Cluster:    cluster,
		}
	}
	return config, err
}
