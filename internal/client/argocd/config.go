// Package argocd reads and writes Applications through Argo CD's API server.
//
// Argo CD's own client supplies the connection: TLS, headers, the CLI's contexts and the renewal
// of their tokens. Applications travel as JSON over the REST gateway, because the client's gRPC
// types drop every field that is newer than they are.
package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/argoproj/argo-cd/v2/pkg/apiclient"
	"github.com/argoproj/argo-cd/v2/util/localconfig"
	"golang.org/x/net/http/httpguts"
	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd/hideenv"
	_ "github.com/argoimage/terraform-provider-argoimage/internal/client/argocd/untranslated" // It shortens the start.
)

func init() { hideenv.Restore() }

// A Config says how to reach Argo CD. Its fields are the arguments of the argocd block.
type Config struct {
	// ServerAddr is host[:port], or a URL whose scheme and path stand for PlainText and RootPath.
	ServerAddr string
	RootPath   string
	PlainText  bool
	Insecure   bool

	CertFile       string
	ClientCertFile string
	ClientCertKey  string

	// AuthToken wins over the token of a local context, and that over a login.
	AuthToken string
	Username  string
	Password  string

	// Headers are written "Name: value".
	Headers   []string
	UserAgent string

	// UseLocalConfig takes what is not set here from a context of the argocd CLI.
	UseLocalConfig bool
	ConfigPath     string
	Context        string

	// PortForward, if set, replaces ServerAddr.
	PortForward *PortForward
}

// A PortForward reaches the API server's Pod through Kubernetes.
type PortForward struct {
	Namespace string
	// ServerName is the value of the Pod's label app.kubernetes.io/name. Empty means argocd-server.
	ServerName string
	// Cluster is called on first use.
	Cluster func() (*rest.Config, error)
}

// options checks c and translates it for Argo CD's client.
func (c Config) options() (*apiclient.ClientOptions, error) {
	token := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(c.AuthToken), "Bearer "))
	opts := &apiclient.ClientOptions{
		// Without this the client probes for gRPC, with no deadline, and may end the process.
		GRPCWeb:         true,
		GRPCWebRootPath: strings.Trim(c.RootPath, "/"),
		PlainText:       c.PlainText, Insecure: c.Insecure,
		CertFile: c.CertFile, ClientCertFile: c.ClientCertFile, ClientCertKeyFile: c.ClientCertKey,
		AuthToken: token, UserAgent: c.UserAgent,
	}
	if err := c.checkFiles(); err != nil {
		return nil, err
	}
	if strings.ContainsAny(token, " \t\r\n") {
		return nil, errors.New("auth_token holds a space or a line break, which no token does. Set it to the token alone")
	}
	for _, header := range c.Headers {
		name, value, found := strings.Cut(header, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			// The text may be a secret, so it is not quoted.
			return nil, errors.New(`an element of headers is not a header. Write each as "Name: value", on one line`)
		}
		opts.Headers = append(opts.Headers, name+":"+value)
	}
	if c.ServerAddr != "" && c.PortForward == nil {
		if err := setAddress(opts, c.ServerAddr); err != nil {
			return nil, err
		}
	}

	switch {
	case c.UseLocalConfig:
		return opts, c.setContext(opts)
	case c.ServerAddr == "" && c.PortForward == nil:
		return nil, errors.New("the argocd block names no server. Set server_addr (or ARGOCD_SERVER), " +
			"use_local_config or port_forward")
	case token == "" && (c.Username == "" || c.Password == ""):
		return nil, errors.New("the argocd block has no credentials. Set auth_token (or ARGOCD_AUTH_TOKEN), " +
			"or both username and password")
	}
	return opts, nil
}

func (c Config) checkFiles() error {
	if (c.ClientCertFile == "") != (c.ClientCertKey == "") {
		return errors.New("client_cert_file and client_cert_key go together. Set both, or neither")
	}
	for _, file := range []struct{ argument, path string }{
		{"cert_file", c.CertFile}, {"client_cert_file", c.ClientCertFile}, {"client_cert_key", c.ClientCertKey},
	} {
		if file.path == "" {
			continue
		}
		if strings.Contains(file.path, pemStart) {
			return fmt.Errorf("%s takes the path of a file, not its content", file.argument)
		}
		text, err := os.ReadFile(file.path)
		if err != nil {
			return fmt.Errorf("%s cannot be read: %w", file.argument, err)
		}
		if !strings.Contains(string(text), pemStart) {
			return fmt.Errorf("%s names %s, which is not in PEM format", file.argument, file.path)
		}
	}
	return nil
}

const pemStart = "-----BEGIN "

func setAddress(opts *apiclient.ClientOptions, address string) error {
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https" {
		// The text may hold a password, so it is not quoted.
		return errors.New(`server_addr is not an address. Write "host", "host:port" or "https://host", ` +
			`with no user or password`)
	}
	root := strings.Trim(u.Path, "/")
	switch {
	case u.Scheme == "https" && opts.PlainText:
		return errors.New("server_addr starts with https://, but plain_text turns TLS off. Remove one of them")
	case root != "" && opts.GRPCWebRootPath != "" && root != opts.GRPCWebRootPath:
		return fmt.Errorf("server_addr has the path %q, but grpc_web_root_path is %q. Remove one of them",
			root, opts.GRPCWebRootPath)
	}
	opts.ServerAddr = u.Host
	opts.PlainText = opts.PlainText || u.Scheme == "http"
	opts.GRPCWebRootPath = cmp.Or(root, opts.GRPCWebRootPath)
	return nil
}

// setContext points opts at a context of the CLI. The client reads the file too,
// but ignores a missing one and does not reveal the context's root path.
func (c Config) setContext(opts *apiclient.ClientOptions) (err error) {
	opts.ConfigPath, opts.Context = c.ConfigPath, c.Context
	if opts.ConfigPath == "" {
		opts.ConfigPath, err = localconfig.DefaultLocalConfigPath()
		if err != nil {
			return fmt.Errorf("the argocd CLI's configuration cannot be found: %w. Set config_path", err)
		}
	}
	local, err := localconfig.ReadLocalConfig(opts.ConfigPath)
	switch {
	case err != nil:
		return fmt.Errorf("the argocd CLI's configuration %s (config_path) cannot be used: %w", opts.ConfigPath, err)
	case local == nil || len(local.Contexts) == 0:
		return fmt.Errorf(`use_local_config is set, but %s is missing or has no context. Run "argocd login", `+
			`or set config_path`, opts.ConfigPath)
	}
	chosen, err := local.ResolveContext(c.Context)
	if err != nil {
		var names []string
		for _, context := range local.Contexts {
			names = append(names, context.Name)
		}
		return fmt.Errorf("%s: %w. Set context to one of %q", opts.ConfigPath, err, names)
	}
	if chosen.Server.Core {
		return fmt.Errorf("the context %q of %s is in core mode, which has no API server. "+
			"Use the kubernetes block in place of argocd", chosen.Name, opts.ConfigPath)
	}
	server := chosen.Server
	if opts.ServerAddr != "" && !sameServer(opts.ServerAddr, server.Server) {
		// The client would send this context's tokens there.
		return fmt.Errorf("server_addr (or ARGOCD_SERVER) is %s, but the context %q of %s is for %s. Unset it, "+
			"set context to one for that server, "+
			"or remove use_local_config", opts.ServerAddr, chosen.Name, opts.ConfigPath, server.Server)
	}
	opts.ServerAddr = server.Server
	opts.GRPCWebRootPath = cmp.Or(opts.GRPCWebRootPath, strings.Trim(server.GRPCWebRootPath, "/"))
	if opts.AuthToken != "" && server.CACertificateAuthorityData == "" && server.ClientCertificateData == "" {
		// Given the file, the client would insist on renewing a session that is not needed.
		opts.ConfigPath = ""
		opts.PlainText = opts.PlainText || server.PlainText
		opts.Insecure = opts.Insecure || server.Insecure
	}
	return nil
}

func sameServer(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, ":443"), strings.TrimSuffix(b, ":443"))
}
