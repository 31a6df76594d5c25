package resources

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

type annotationsFunction struct{}

// NewAnnotationsFunction returns the function annotations.
func NewAnnotationsFunction() function.Function { return annotationsFunction{} }

func (annotationsFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "annotations"
}

func (annotationsFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Render and validate Image Updater's annotations",
		MarkdownDescription: "Returns the annotations that an `image_updater` block would write, " +
			"for ApplicationSet templates and for Applications kept in other providers. " +
			"It validates as that block does, and refuses an unknown key. For a template, any text may hold `{{ }}`.",
		Parameters: []function.Parameter{function.DynamicParameter{
			Name: "settings",
			MarkdownDescription: "An object with the keys of `argoimage_application`'s `image_updater` block. " +
				"`image` (or `images`) is a list of objects; `write_back`, `helm` and `kustomize` are objects.",
		}},
		Return: function.MapReturn{ElementType: types.StringType},
	}
}

func (annotationsFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	wiring, funcErr := wiringArgument(ctx, req)
	if funcErr != nil {
		resp.Error = funcErr
		return
	}
	resp.Error = resp.Result.Set(ctx, appset.Annotations(wiring, false).Join(nil))
}

// wiringArgument reads and validates a function's one argument, which has the keys of an image_updater block.
func wiringArgument(ctx context.Context, req function.RunRequest) (*updater.Config, *function.FuncError) {
	var settings types.Dynamic
	if funcErr := req.Arguments.Get(ctx, &settings); funcErr != nil {
		return nil, funcErr
	}
	wiring, err := decodeWiring(ctx, settings)
	if err != nil {
		return nil, argumentError(err.Error())
	}
	faults := append(wiring.Validate(), updater.RefuseDigestPins(wiring.Images, updater.DigestPinNotDeployed)...)
	if len(faults) > 0 && appset.IsTemplated(&wiring) {
		faults = appset.ValidateConfig(&wiring)
	}
	var messages []string
	for _, fault := range faults {
		at := placePath(path.Root("settings"), fault.At)
		messages = append(messages, fmt.Sprintf("%s (%s): %s", at, fault.Code, fault.Message))
	}
	if len(messages) > 0 {
		return nil, argumentError(strings.Join(messages, "\n"))
	}
	return &wiring, nil
}

func decodeWiring(ctx context.Context, settings types.Dynamic) (updater.Config, error) {
	value, err := settings.ToTerraformValue(ctx)
	if err != nil {
		return updater.Config{}, err
	}
	encoded, err := annotationWiring.Conform(value, "settings")
	if err != nil {
		return updater.Config{}, err
	}
	return object.As[updater.Config](encoded)
}

// argumentError refuses a function's one argument. It drops the last full stop, which the CLI adds.
func argumentError(message string) *function.FuncError {
	return function.NewArgumentFuncError(0, strings.TrimSuffix(message, "."))
}
