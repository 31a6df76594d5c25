package resources

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

type annotationsFunction struct{}

// NewAnnotationsFunction returns the function annotations.
func NewAnnotationsFunction() function.Function { return annotationsFunction{} }

func (annotationsFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "annotations"
}

func (annotationsFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Image Updater's annotations from typed settings",
		MarkdownDescription: "Returns the annotations that an `image_updater` block would write, for ApplicationSet templates and for " +
			"Applications kept in other providers. It validates as that block does, and refuses an unknown key.",
		Parameters: []function.Parameter{function.DynamicParameter{
			Name: "settings",
			MarkdownDescription: "An object with the keys of `argoimage_application`'s `image_updater` block. `image` (or `images`) is a list of " +
				"objects; `write_back`, `helm` and `kustomize` are objects.",
		}},
		Return: function.MapReturn{ElementType: types.StringType},
	}
}

func (annotationsFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var settings types.Dynamic
	if resp.Error = req.Arguments.Get(ctx, &settings); resp.Error != nil {
		return
	}
	wiring, err := conformed[updater.Wiring](ctx, annotationWiring, settings, "settings")
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, argumentMessage(err.Error()))
		return
	}
	var faults []string
	for _, fault := range wiring.Validate() {
		faults = append(faults, fmt.Sprintf("%s (%s): %s", placePath(path.Root("settings"), fault.At), fault.Code, fault.Message))
	}
	if len(faults) > 0 {
		resp.Error = function.NewArgumentFuncError(0, argumentMessage(strings.Join(faults, "\n")))
		return
	}
	resp.Error = resp.Result.Set(ctx, wiring.Annotations().Join(nil))
}

// conformed reads a function's argument as the given fields.
func conformed[T any](ctx context.Context, fields tfschema.Fields, argument types.Dynamic, label string) (typed T, err error) {
	value, err := argument.ToTerraformValue(ctx)
	if err != nil {
		return typed, err
	}
	o, err := fields.Conform(value, label)
	if err != nil {
		return typed, err
	}
	return object.As[T](o)
}

// argumentMessage drops the last full stop, which the CLI adds.
func argumentMessage(text string) string { return strings.TrimSuffix(text, ".") }
