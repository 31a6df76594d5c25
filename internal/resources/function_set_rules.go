package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
)

type setRulesFunction struct{}

// NewSetRulesFunction returns the function application_set_rules.
func NewSetRulesFunction() function.Function { return setRulesFunction{} }

func (setRulesFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "application_set_rules"
}

func (setRulesFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Render the rules that stop an ApplicationSet from undoing Image Updater's tags",
		MarkdownDescription: "Returns the `jqPathExpressions` for one entry of `ignoreApplicationDifferences`, " +
			"in a set that another tool manages. They are the rules of `keep_overrides = \"rules\"`. Keep their order. " +
			"Under git write-back the list is empty.",
		Parameters: []function.Parameter{function.DynamicParameter{
			Name:                "settings",
			MarkdownDescription: "The same object that the function `annotations` takes. Any text may hold `{{ }}`.",
		}},
		Return: function.ListReturn{ElementType: types.StringType},
	}
}

func (setRulesFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	wiring, funcErr := wiringArgument(ctx, req)
	if funcErr != nil {
		resp.Error = funcErr
		return
	}
	expressions, err := appset.RulesFor(wiring)
	if err != nil {
		resp.Error = function.NewFuncError(err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, append([]string{}, expressions...))
}
