package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
)

type cloudRegistryFunction struct{}

// NewCloudRegistryFunction returns the function cloud_registry.
func NewCloudRegistryFunction() function.Function { return cloudRegistryFunction{} }

type cloudRegistryResult struct {
	Entry      cloudRegistryEntry `tfsdk:"entry"`
	ScriptName string             `tfsdk:"script_name"`
	Script     string             `tfsdk:"script"`
}

type cloudRegistryEntry struct {
	Name              string `tfsdk:"name"`
	Prefix            string `tfsdk:"prefix"`
	APIURL            string `tfsdk:"api_url"`
	Credentials       string `tfsdk:"credentials"`
	CredentialsExpire string `tfsdk:"credentials_expire"`
}

func (cloudRegistryFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "cloud_registry"
}

func (cloudRegistryFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Give Image Updater a login to Amazon ECR, Google Artifact Registry or Azure Container Registry",
		MarkdownDescription: "Recognises the cloud by the host's name, and returns an object with three attributes:\n\n" +
			"- `entry` is an element for `registries_conf`, " +
			"with a `credentials_expire` that is shorter than the token's life.\n" +
			"- `script` is the login script that the entry names. It uses the identity of the updater's Pod.\n" +
			"- `script_name` is the script's file name. The entry expects it in `" + registriesconf.ScriptDirectory +
			"`, where the updater's Helm chart mounts `authScripts`.",
		Parameters: []function.Parameter{function.StringParameter{
			Name: "host",
			MarkdownDescription: "The registry's host, such as `123456789012.dkr.ecr.eu-west-1.amazonaws.com`, " +
				"`europe-west1-docker.pkg.dev` or `acme.azurecr.io`. " +
				"A scheme before it and a repository after it are dropped.",
		}},
		Return: function.ObjectReturn{AttributeTypes: map[string]attr.Type{
			"entry": types.ObjectType{AttrTypes: map[string]attr.Type{
				"name":               types.StringType,
				"prefix":             types.StringType,
				"api_url":            types.StringType,
				"credentials":        types.StringType,
				"credentials_expire": types.StringType,
			}},
			"script_name": types.StringType,
			"script":      types.StringType,
		}},
	}
}

func (cloudRegistryFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var host string
	resp.Error = req.Arguments.Get(ctx, &host)
	if resp.Error != nil {
		return
	}
	login, err := registriesconf.CloudLoginFor(host)
	if err != nil {
		resp.Error = argumentError(err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, cloudRegistryResult{
		Entry: cloudRegistryEntry{
			Name:              login.Entry.Name,
			Prefix:            login.Entry.Prefix,
			APIURL:            login.Entry.APIURL,
			Credentials:       login.Entry.Credentials,
			CredentialsExpire: registriesconf.FormatDuration(login.Entry.CredentialsExpire),
		},
		ScriptName: login.ScriptName,
		Script:     login.Script,
	})
}
