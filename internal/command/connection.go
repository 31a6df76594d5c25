package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// connectionFlags say how to reach the cluster, or Argo CD's API.
type connectionFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	argoCD     argocd.Config
}

func (c *connectionFlags) addFlags(flags *pflag.FlagSet) {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// The namespace is the Applications', whatever the context says, and the client has its own timeouts.
	names.ContextOverrideFlags.Namespace, names.Timeout = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	kubectl := pflag.NewFlagSet("", pflag.ContinueOnError)
	clientcmd.BindOverrideFlags(&c.overrides, kubectl, names)
	kubectl.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != clientcmd.FlagContext })
	flags.AddFlagSet(kubectl)
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "The kubeconfig `file` to use")

	flags.StringVar(&c.argoCD.ServerAddr, "argocd-server", "", "Use Argo CD's API at this `address`, with the argocd CLI's login or variables")
	flags.StringVar(&c.argoCD.CertFile, "argocd-server-crt", "", "A PEM `file` with that server's certificate, or its authority's")
	flags.BoolVar(&c.argoCD.Insecure, "argocd-insecure", false, "Do not verify that server's certificate")
}

// connections returns the connections that the flags ask for.
func (c *connectionFlags) connections(userAgent string) client.Connections {
	connections := client.Connections{Kubernetes: func() (*kube.Client, error) { return c.kubernetes(userAgent) }}
	server := strings.TrimSpace(c.argoCD.ServerAddr)
	if server == "" && !c.namesCluster() && !slices.ContainsFunc(c.kubeconfigs(), exists) {
		server = env("ARGOCD_SERVER")
	}
	if server == "" {
		return connections
	}
	connections.ArgoCD = func() (*argocd.Client, error) {
		config, err := c.argoCDConfig(server)
		config.UserAgent = userAgent
		return argocd.New(config), err
	}
	// The current context may be for another cluster than Argo CD's.
	if !c.namesCluster() {
		connections.Kubernetes = func() (*kube.Client, error) { return nil, client.ErrNoKubernetes }
	}
	return connections
}

func (c *connectionFlags) namesCluster() bool {
	return cmp.Or(c.kubeconfig, c.overrides.CurrentContext, c.overrides.Context.Cluster, c.overrides.ClusterInfo.Server) != ""
}

func (c *connectionFlags) kubeconfigs() []string {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return rules.GetLoadingPrecedence()
}

func (c *connectionFlags) kubernetes(userAgent string) (*kube.Client, error) {
	config := kube.Config{Paths: c.kubeconfigs(), Overrides: c.overrides}
	if c.kubeconfig == "" && !slices.ContainsFunc(config.Paths, exists) {
		// Then --server, or the Pod that the command runs in, may still name a cluster.
		config.Paths = nil
	}
	cluster, err := config.REST()
	if errors.Is(err, kube.ErrNotConfigured) {
		return nil, fmt.Errorf("there is no kubeconfig at %s. Give --kubeconfig, set KUBECONFIG, or use --argocd-server",
			strings.Join(c.kubeconfigs(), " or "))
	}
	if err != nil {
		return nil, err
	}
	cluster.UserAgent = userAgent
	return kube.New(cluster)
}

// argoCDConfig completes the flags from the variables of the argocd CLI, and from its context for the server.
func (c *connectionFlags) argoCDConfig(server string) (argocd.Config, error) {
	config := c.argoCD
	config.ServerAddr, config.AuthToken = server, env("ARGOCD_AUTH_TOKEN")
	config.Username, config.Password = env("ARGOCD_AUTH_USERNAME"), env("ARGOCD_AUTH_PASSWORD")
	config.ConfigPath = env("ARGOCD_CONFIG_PATH")
	insecure, _ := strconv.ParseBool(env("ARGOCD_INSECURE")) // Anything else keeps the check.
	config.Insecure = config.Insecure || insecure
	if err := addArgoCDOptions(&config, env("ARGOCD_OPTS")); err != nil {
		return config, err
	}
	// A context also has the server's TLS settings, so it is of use beside a token.
	context, err := config.ContextForServer()
	hasPassword := config.Username != "" && config.Password != ""
	config.UseLocalConfig, config.Context = context != "" && !hasPassword, context
	if config.UseLocalConfig || config.AuthToken != "" || hasPassword {
		return config, nil
	}
	return config, cmp.Or(err, fmt.Errorf(`there is no login for %s. Run "argocd login", or set ARGOCD_AUTH_TOKEN`, redact.URL(server)))
}

// addArgoCDOptions reads the argocd CLI's flags that are about the connection. It passes over the others.
func addArgoCDOptions(config *argocd.Config, text string) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.BoolVar(&config.Insecure, "insecure", config.Insecure, "")
	flags.BoolVar(&config.PlainText, "plaintext", false, "")
	flags.StringVar(&config.AuthToken, "auth-token", config.AuthToken, "")
	flags.StringVar(&config.ConfigPath, "config", config.ConfigPath, "")
	flags.StringVar(&config.RootPath, "grpc-web-root-path", "", "")
	flags.StringVar(&config.CertFile, "server-crt", config.CertFile, "")
	flags.StringVar(&config.ClientCertFile, "client-crt", "", "")
	flags.StringVar(&config.ClientCertKey, "client-crt-key", "", "")
	flags.StringArrayVarP(&config.Headers, "header", "H", nil, "")
	words, err := shellquote.Split(text)
	if err != nil || flags.Parse(words) != nil {
		// The text may hold a secret, so it is not quoted.
		return errors.New("the variable ARGOCD_OPTS is not a list of flags. Check its quotes, and that each flag has its value")
	}
	return nil
}

func env(variable string) string { return strings.TrimSpace(os.Getenv(variable)) }

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
