package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// dataSource is embedded by every data source.
type dataSource struct {
	typeName, doc string
	fields        tfschema.Fields
	// run is nil during validate.
	run *apply.Run
}

func (d *dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.typeName
}

func (d *dataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = d.fields.DataSourceSchema(d.doc)
}

func (d *dataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.run, _ = req.ProviderData.(*apply.Run)
}

func (d *dataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	resp.Diagnostics.Append(d.fields.Validate(req.Config.Raw)...)
}

// stateOf returns a data source's configuration with its outputs, which are the JSON fields of result.
func stateOf[T any](fields tfschema.Fields, config tftypes.Value, result T) tftypes.Value {
	return tfschema.Overlay(config, fields.Outputs(jsonOf(result)))
}

var findingFields = tfschema.Fields{
	tfschema.String("code", "The stable code, as listed in the guide to the checks."),
	tfschema.String("severity", "`error` if updates certainly fail or go wrong, and otherwise `warning`."),
	tfschema.String("message", "What is wrong, and how to fix it."),
	tfschema.String("docs", "The page of this provider's docs that explains the code, such as `guides/checks.md#downgrade`."),
}

func findingsField(doc string) tfschema.Field {
	return outputObjects("findings", doc+" They do not fail a plan unless your configuration tests them.", findingFields...)
}

// outputObjects declares a list of objects that only the provider sets.
func outputObjects(name, doc string, fields ...tfschema.Field) tfschema.Field {
	return tfschema.Blocks(name, name, doc, fields...).ReadOnly()
}

var ignoreFindingsField = tfschema.StringSet("ignore_checks",
	"Codes to leave out of `findings`, in addition to the provider's `ignore_checks`.").Check(check.CheckCode)
