package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// dataSource is embedded by every data source.
type dataSource struct {
	typeName string
	// validated declares the arguments to validate, besides ignore_checks.
	validated tfschema.Fields
	// run is nil during validate.
	run *apply.Run
}

func (d *dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.typeName
}

func (d *dataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.run, _ = req.ProviderData.(*apply.Run)
}

func (d *dataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	resp.Diagnostics.Append(ignoreChecksFields.With(d.validated...).Validate(req.Config.Raw)...)
}

func inputString(doc string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: doc}
}

func inputStrings(doc string) schema.ListAttribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: doc}
}

func outputString(doc string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: doc}
}

func outputStrings(doc string) schema.ListAttribute {
	return schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: doc}
}

func outputObjects(doc string, attributes map[string]schema.Attribute) schema.ListNestedAttribute {
	nested := schema.NestedAttributeObject{Attributes: attributes}
	return schema.ListNestedAttribute{Computed: true, MarkdownDescription: doc, NestedObject: nested}
}

type findingModel struct {
	Code     string `tfsdk:"code"`
	Severity string `tfsdk:"severity"`
	Message  string `tfsdk:"message"`
	Docs     string `tfsdk:"docs"`
}

func findingsAttribute(doc string) schema.ListNestedAttribute {
	return outputObjects(doc+" They do not fail a plan unless your configuration tests them.", findingAttributes())
}

func findingAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"code":     outputString("The stable code, as listed in the guide to the checks."),
		"severity": outputString("`error` if updates certainly fail or go wrong, and otherwise `warning`."),
		"message":  outputString("What is wrong, and how to fix it."),
		"docs": outputString("The page of this provider's docs that explains the code, " +
			"such as `guides/checks.md#downgrade`."),
	}
}

func ignoreChecksAttribute() schema.SetAttribute {
	return schema.SetAttribute{Optional: true, ElementType: types.StringType,
		MarkdownDescription: "Codes to leave out of `findings`, in addition to the provider's `ignore_checks`."}
}

// findingModels returns an empty list, and not null, if there are no findings.
func findingModels(findings []finding.Finding) []findingModel {
	models := make([]findingModel, len(findings))
	for i, f := range findings {
		models[i] = findingModelOf(f)
	}
	return models
}

func findingModelOf(f finding.Finding) findingModel {
	return findingModel{
		Code: string(f.Code), Severity: string(f.Severity), Message: f.Message, Docs: finding.GuideSection(f.Code),
	}
}
