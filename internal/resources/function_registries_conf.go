package resources

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

type registriesConfFunction struct{}

// NewRegistriesConfFunction returns the function registries_conf.
func NewRegistriesConfFunction() function.Function { return registriesConfFunction{} }

func (registriesConfFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "registries_conf"
}

func (registriesConfFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Render and validate Image Updater's registries.conf",
		MarkdownDescription: "Returns the text of a `registries.conf`, for a ConfigMap that Helm or Argo CD owns. " +
			"`yamldecode` of it is the `config` value of the updater's Helm chart. " +
			"It validates as `argoimage_registry` does, and refuses an unknown key. " +
			"A function cannot see the updater's version: `ca_file` and `ca_data` need 1.3.0.",
		Parameters: []function.Parameter{function.DynamicParameter{
			Name: "registries",
			MarkdownDescription: "A list of objects with the arguments of `argoimage_registry`: `name`, `prefix`, " +
				"`api_url`, `credentials`, `credentials_expire`, `default`, `default_namespace`, `insecure`, `limit`, " +
				"`ping`, `tag_sort_mode`, `ca_file` and `ca_data`.",
		}},
		Return: function.StringReturn{},
	}
}

func (registriesConfFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var argument types.Dynamic
	resp.Error = req.Arguments.Get(ctx, &argument)
	if resp.Error != nil {
		return
	}
	var text string
	list, err := argument.ToTerraformValue(ctx)
	if err == nil {
		text, err = renderRegistries(list)
	}
	if err != nil {
		resp.Error = argumentError(err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, text)
}

func renderRegistries(list tftypes.Value) (string, error) {
	var items []tftypes.Value
	if list.As(&items) != nil {
		return "", errors.New("registries must be a list of objects; for a map, use values()")
	}
	var config registriesconf.Config
	for i, item := range items {
		if item.IsNull() {
			continue
		}
		label := fmt.Sprintf("registries[%d]", i)
		arguments, err := entryFields.Conform(item, label)
		if err != nil {
			return "", err
		}
		e := entryOf(arguments)
		other, repeated := config.Find(e.ID())
		if repeated && e.Prefix != "" {
			return "", fmt.Errorf("%s has the prefix %q, as %q does, and the updater would use only the last. Keep one",
				label, e.Prefix, other.Name)
		}
		config = append(config, e)
	}
	text := config.Render()
	_, err := registriesconf.Parse(text, updater.Latest)
	return text, err
}
