package resources

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/registry"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var _ datasource.DataSourceWithValidateConfig = (*imageData)(nil)

type imageData struct{ dataSource }

// NewImageData returns the data source argoimage_image.
func NewImageData() datasource.DataSource {
	return &imageData{dataSource{typeName: "argoimage_image"}}
}

func (d *imageData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reports the tag that Image Updater would pick for an image, " +
			"and why it rejects the others.\n\n" +
			"It needs no cluster. If the provider has one, it reaches the registry as the updater does, " +
			"through `registries.conf` and the updater's Secrets, and picks as the installed version would. " +
			"If the version is unknown, it assumes the newest.\n\n" +
			"It runs no `ext:` script and reads no `env:` variable. In their place, and for a registry that has no " +
			"entry and refuses anonymous access, it uses the provider's `registry_login` or `use_docker_config`. " +
			"It calls the registry whatever `check_registries` says.\n\n" +
			fmt.Sprintf("A repository may have up to %d tags, and `newest-build` ranks up to %d allowed ones, "+
				"or %d on Docker Hub.",
				registry.MaxTags, registry.MaxBuilds, registry.MaxDockerHubBuilds),
		Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{
				Required: true, MarkdownDescription: "The registry and repository with no tag, such as `ghcr.io/acme/api`.",
			},
			"strategy": inputString("How to pick a tag: `semver`, `newest-build`, `alphabetical` or `digest`. " +
				"Default: `semver`."),
			"constraint": inputString("For the `semver` strategy: the range of versions, such as `~1.4`. " +
				"Default: any version."),
			"follow_tag": inputString("For the `digest` strategy: the moving tag to follow, such as `latest`."),
			"pin":        inputString("A tag to pick whatever the strategy and the filters say."),
			"allow_tags": inputString("A regular expression (RE2) that a tag must match, or `any`. " +
				"It can match any part of the tag. Default: all tags."),
			"ignore_tags": inputStrings("Globs, such as `*-rc*`, for tags that are never picked. " +
				"A glob must match the whole tag."),
			"platforms": inputStrings("The platforms that count under the strategies `newest-build` and `digest`. " +
				"A tag must offer one of them. Default: `" + updater.DefaultPlatform + "`."),
			"force_update": schema.BoolAttribute{Optional: true,
				MarkdownDescription: "The `force_update` of the `image` block that you want to preview. " +
					"The updater needs it to find some image names. It does not change the tag."},
			"pull_secret": inputString("The registry's login: the `reference` of an `argoimage_registry_credentials`, " +
				"`pullsecret:<namespace>/<name>` or `secret:<namespace>/<name>#<key>`. " +
				"Default: the login in `registries.conf`, else none."),
			"running_tag": inputString("The tag that runs now, so that `findings` can report a downgrade. " +
				"Up to updater 1.1.0, `semver` also picks nothing if this is not a version."),
			"ignore_checks": ignoreChecksAttribute(),

			"tag": outputString("The tag that wins, or null if none is eligible."),
			"digest": outputString("The digest that `tag` points to, or null. " +
				"For an image with several platforms it is that of the index."),
			"reference": outputString("The image as the updater would write it: `name:tag`, " +
				"or `name:tag@digest` under `digest`. Null if no tag is eligible."),
			"candidates": outputStrings("The eligible tags in order of rank, `tag` first."),
			"rejected": schema.MapAttribute{Computed: true, ElementType: types.StringType,
				MarkdownDescription: "Each other tag, with the reason why it is not eligible."},
			"findings": findingsAttribute("Why no tag is eligible, " +
				"or why the one that wins may not be the one that you want."),
		},
	}
}

// imageFields read the arguments. The data source has running_tag, and some of the arguments of an image block.
var imageFields = inAnnotations.image().With(tfschema.String("running_tag", ""))

// imageArguments are the imageFields.
type imageArguments struct {
	updater.Image
	RunningTag string `json:"running_tag"`
}

func (d *imageData) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	d.dataSource.ValidateConfig(ctx, req, resp)
	images := []updater.Image{argumentsOf[imageArguments](imageFields, req.Config.Raw).Image}
	faults := updater.ValidateImages(images, updater.Settings{})
	faults = append(faults, updater.RefuseDigestPins(images, updater.DigestPinNotDeployed)...)
	for _, fault := range faults {
		fault.At.Image = 0
	}
	resp.Diagnostics.Append(faultErrors(path.Empty(), faults)...)
}

func (d *imageData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	arguments := argumentsOf[imageArguments](imageFields, req.Config.Raw)
	image, running := arguments.Track(updater.Settings{}), strings.TrimSpace(arguments.RunningTag)
	choice, unchecked, err := d.run.Auditor.ChooseTag(ctx, image, running, ignoredCodes(req.Config.Raw))
	resp.Diagnostics.Append(diagnosticsOf(unchecked, nil)...)
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "Cannot read the tags of "+image.Name(), finding.Sentence(err))
		return
	}

	var reference string
	if choice.Eligible != "" {
		reference = image.Name() + ":" + choice.Eligible
	}
	resp.State.Raw = req.Config.Raw
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("findings"), findingModels(choice.Findings))...)

	// These go in last and whole, as the framework would walk their thousands of elements for each attribute.
	candidates := make([]tftypes.Value, len(choice.Candidates))
	for i, tag := range choice.Candidates {
		candidates[i] = stringValue(tag)
	}
	rejected := make(map[string]tftypes.Value, len(choice.Rejected))
	for _, r := range choice.Rejected {
		rejected[r.Tag] = stringValue(r.Why())
	}
	resp.State.Raw = tfschema.Overlay(resp.State.Raw, tfschema.Values{
		"tag": stringValue(choice.Tag()), "digest": stringValue(choice.Digest), "reference": stringValue(reference),
		"candidates": tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, candidates),
		"rejected":   tftypes.NewValue(tftypes.Map{ElementType: tftypes.String}, rejected),
	})
}
