package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// dataSource is embedded by each data source to receive the Config, which is nil during validate.
type dataSource struct{ config *Config }

func (d *dataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.config, _ = req.ProviderData.(*Config)
}

func (d *dataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	resp.Diagnostics.Append(ignoreChecksFields.Validate(req.Config.Raw)...)
}

func inputText(doc string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: doc}
}

func inputTexts(doc string) schema.ListAttribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: doc}
}

func outputText(doc string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: doc}
}

func outputObjects(doc string, attributes map[string]schema.Attribute) schema.ListNestedAttribute {
	return schema.ListNestedAttribute{Computed: true, MarkdownDescription: doc, NestedObject: schema.NestedAttributeObject{Attributes: attributes}}
}

// textOrNull gives null for an empty text.
func textOrNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

type findingModel struct {
	Code     string `tfsdk:"code"`
	Severity string `tfsdk:"severity"`
	Message  string `tfsdk:"message"`
}

func findingsAttribute(doc string) schema.ListNestedAttribute {
	return outputObjects(doc+" They are values and never fail a plan by themselves.", map[string]schema.Attribute{
		"code":     outputText("The stable code, as listed in the guide to the checks."),
		"severity": outputText("`error` where updates certainly fail or go wrong, else `warning`."),
		"message":  outputText("What will happen, the evidence, and what to write."),
	})
}

func ignoreChecksAttribute() schema.SetAttribute {
	return schema.SetAttribute{Optional: true, ElementType: types.StringType,
		MarkdownDescription: "Codes to leave out of `findings`, beside those of the provider's `ignore_checks`."}
}

var ignoreChecksFields = tfschema.Fields{ignoreChecksField("data source")}

func ignoredCodes(config tfsdk.Config) []string {
	return ignoreChecksFields.Encode(config.Raw).GetStrings("ignore_checks")
}

// findingModels leaves out the ignored codes. With none left it gives an empty list, not null.
func (d *dataSource) findingModels(findings []check.Finding, ignored []string) []findingModel {
	models := []findingModel{}
	for _, f := range findings {
		if !d.config.silences(f.Code, ignored) {
			models = append(models, findingModel{string(f.Code), string(f.Severity), f.Message})
		}
	}
	return models
}
