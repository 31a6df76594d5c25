package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
)

type registryLoginModel struct {
	Registry types.String `tfsdk:"registry"`
	Username types.String `tfsdk:"username"`
	Password types.String `tfsdk:"password"`
}

func registryLoginBlock() schema.Block {
	return schema.ListNestedBlock{
		MarkdownDescription: "A login with which the provider reads a registry when it cannot read the updater's own: " +
			"an `ext:` script, an `env:` variable, or a Secret that it may not see. The updater never gets this login. " +
			"Repeat the block for each registry.",
		NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
			"registry": schema.StringAttribute{
				Required: true,
				MarkdownDescription: "The registry's host, with its port if it has one. " +
					"If its entry in `registries.conf` has another host in `api_url`, give that one.",
				Validators: []validator.String{validatorFunc(registriesconf.CheckPrefix)},
			},
			"username": schema.StringAttribute{Required: true, MarkdownDescription: "The user name."},
			"password": schema.StringAttribute{
				Required:            true,
				Sensitive:           true,
				MarkdownDescription: "The password or token. An ephemeral value keeps it out of the plan and the state.",
			},
		}},
	}
}

// readRegistryLogins returns the registry_login blocks by their host. It passes over a block whose host is unknown.
func readRegistryLogins(ctx context.Context, blocks types.List, diags *diag.Diagnostics) map[string]credentials.Login {
	var models []registryLoginModel
	diags.Append(blocks.ElementsAs(ctx, &models, true)...)
	logins := map[string]credentials.Login{}
	for i, model := range models {
		host := audit.LoginHost(model.Registry.ValueString())
		if host == "" {
			continue
		}
		login := credentials.Login{
			Username: strings.TrimSpace(model.Username.ValueString()),
			// A token that was read from a file or a command usually ends in a newline.
			Password: strings.TrimRight(model.Password.ValueString(), "\r\n"),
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
