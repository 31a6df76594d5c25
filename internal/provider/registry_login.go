package provider

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

type registryLoginModel struct {
	Registry string `json:"registry"`
	Username string `json:"username"`
	Password string `json:"password"`
}

var registryLoginField = tfschema.Blocks("registry_login", "registry_login",
	"A login with which the provider reads a registry when it cannot read the updater's own: "+
		"an `ext:` script, an `env:` variable, or a Secret that it may not see. The updater never gets this login. "+
		"Repeat the block for each registry.",
	tfschema.String("registry", "The registry's host, with its port if it has one. "+
		"If its entry in `registries.conf` has another host in `api_url`, give that one.").Required().Check(checkLoginHost),
	tfschema.String("username", "The user name.").Required(),
	tfschema.String("password", "The password or token. An ephemeral value keeps it out of the plan and the state.").
		Required().Sensitive(),
)

// checkLoginHost lets an empty host pass, so that a module can leave a block unused.
func checkLoginHost(host string) error {
	if host == "" {
		return nil
	}
	return registriesconf.CheckPrefix(host)
}

// readRegistryLogins returns the registry_login blocks by their host. It passes over a block whose host is unknown.
func readRegistryLogins(models []registryLoginModel, diags *diag.Diagnostics) map[string]credentials.Login {
	logins := map[string]credentials.Login{}
	for i, model := range models {
		host := audit.LoginHost(known(model.Registry))
		if host == "" {
			continue
		}
		login := credentials.Login{
			Username: strings.TrimSpace(known(model.Username)),
			// A token that was read from a file or a command usually ends in a newline.
			Password: strings.TrimRight(known(model.Password), "\r\n"),
		}
		_, repeated := logins[host]
		if repeated {
			diags.AddAttributeError(path.Root("registry_login").AtListIndex(i).AtName("registry"), "Repeated registry_login",
				fmt.Sprintf("An earlier block has a login for %s already. A login serves a whole host, so keep one.", host))
		}
		if login.Username == "" || login.Password == "" {
			login = credentials.Login{}
		}
		logins[host] = login
	}
	return logins
}
