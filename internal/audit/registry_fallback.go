package audit

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
)

// FallbackLogins are the provider's own logins to registries. They are used only where it cannot read the updater's.
type FallbackLogins struct {
	// Logins holds the registry_login blocks by their LoginHost. A login is zero while its values are unknown.
	Logins map[string]credentials.Login
	// UseDockerConfig also allows this machine's Docker configuration, and the credential helpers that it names.
	UseDockerConfig bool
}

// LoginHost returns the host that a login for an address is sent to, in one spelling.
func LoginHost(address string) string {
	host, _, _ := strings.Cut(registriesconf.CleanPrefix(address), "/")
	for _, implied := range []string{":443", ":80", "."} {
		host = strings.TrimSuffix(host, implied)
	}
	switch host {
	case "registry-1.docker.io", "index.docker.io", "registry.hub.docker.com":
		return registriesconf.DockerHub.Prefix
	}
	return host
}

// withFallbackLogin returns the route with the provider's own login, if it lacks the updater's and there is one for its host.
//
// The host is that of the entry's api_url, where the login goes, and not the one in the image's name.
// Otherwise an edit to registries.conf could divert the login.
func (collector *Collector) withFallbackLogin(ctx context.Context, r route) route {
	if r.noUpdaterLogin == "" {
		return r
	}
	// r.Host is redacted for messages, and can differ from the host that requests go to.
	apiURL, err := url.Parse(r.entry.APIURL)
	if err != nil || apiURL.Host == "" {
		return r // Reading the registry reports this.
	}
	host := LoginHost(apiURL.Host)
	r.noFallback = fmt.Sprintf("To let the provider log in by itself, give it a registry_login for %q, "+
		"or set use_docker_config = true.", LoginHost(r.Host))
	login, isDeclared := collector.FallbackLogins.Logins[host]
	source := "its registry_login"
	switch {
	case isDeclared:
		r.noFallback = "The provider's registry_login for it is empty, or not known until apply."
	case collector.FallbackLogins.UseDockerConfig:
		login, err = collector.registries.DockerLogin(ctx, host)
		if err == nil && login.Password == "" && apiURL.Port() != "" {
			// Docker files a login under the host as it was typed, even with a default port.
			login, err = collector.registries.DockerLogin(ctx, apiURL.Host)
		}
		source = "the login in the Docker configuration"
		r.noFallback = "The Docker configuration has no login for it either."
		if err != nil {
			r.noFallback = fmt.Sprintf("The Docker configuration gives no login for it: %s.", err)
		}
	}
	if login.Password != "" {
		slog.DebugContext(ctx, "Using the provider's own login for a registry", "host", host, "login", source)
		r.login, r.fallback = login, source
	}
	return r
}
