package resources

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/registry"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var _ datasource.DataSourceWithValidateConfig = (*imageData)(nil)

type imageData struct{ dataSource }

// NewImageData returns the data source argoimage_image.
func NewImageData() datasource.DataSource {
	return &imageData{dataSource{typeName: "argoimage_image", doc: imageDataDoc, fields: imageDataFields}}
}

var imageDataDoc = "Reports the tag that Image Updater would pick for an image, " +
	"and why it rejects the others.\n\n" +
	"It needs no cluster. If the provider has one, it reaches the registry as the updater does, " +
	"through `registries.conf` and the updater's Secrets, and picks as the installed version would. " +
	"If the version is unknown, it assumes the newest.\n\n" +
	"It runs no `ext:` script and reads no `env:` variable. In their place, and for a registry that has no " +
	"entry and refuses anonymous access, it uses the provider's `registry_login` or `use_docker_config`. " +
	"It calls the registry whatever `check_registries` says.\n\n" +
	fmt.Sprintf("A repository may have up to %d tags, and `newest-build` ranks up to %d allowed ones, "+
		"or %d on Docker Hub.",
		registry.MaxTags, registry.MaxBuilds, registry.MaxDockerHubBuilds)

var imageDataFields = tfschema.Fields{
	tfschema.String("name", "The registry and repository with no tag, such as `ghcr.io/acme/api`.").Required(),
	tfschema.String("strategy", "How to pick a tag: `semver`, `newest-build`, `alphabetical` or `digest`. "+
		"Default: `semver`."),
	tfschema.String("constraint", "For the `semver` strategy: the range of versions, such as `~1.4`. "+
		"Default: any version."),
	tfschema.String("follow_tag", "For the `digest` strategy: the moving tag to follow, such as `latest`."),
	tfschema.String("pin", "A tag to pick whatever the strategy and the filters say."),
	tfschema.String("allow_tags", "A regular expression (RE2) that a tag must match, or `any`. "+
		"It can match any part of the tag. Default: all tags."),
	tfschema.Strings("ignore_tags", "Globs, such as `*-rc*`, for tags that are never picked. "+
		"A glob must match the whole tag."),
	tfschema.Strings("platforms", "The platforms that count under the strategies `newest-build` and `digest`. "+
		"A tag must offer one of them. Default: `"+updater.DefaultPlatform+"`."),
	tfschema.OptionalBool("force_update", "The `force_update` of the `image` block that you want to preview. "+
		"The updater needs it to find some image names. It does not change the tag."),
	tfschema.String("pull_secret", "The registry's login: the `reference` of an `argoimage_registry_credentials`, "+
		"`pullsecret:<namespace>/<name>` or `secret:<namespace>/<name>#<key>`. "+
		"Default: the login in `registries.conf`, else none."),
	tfschema.String("running_tag", "The tag that runs now, so that `findings` can report a downgrade. "+
		"Up to updater 1.1.0, `semver` also picks nothing if this is not a version."),
	ignoreFindingsField,

	tfschema.String("tag", "The tag that wins, or null if none is eligible.").ReadOnly(),
	tfschema.String("digest", "The digest that `tag` points to, or null. "+
		"For an image with several platforms it is that of the index.").ReadOnly(),
	tfschema.String("reference", "The image as the updater would write it: `name:tag`, "+
		"or `name:tag@digest` under `digest`. Null if no tag is eligible.").ReadOnly(),
	tfschema.Strings("candidates", "The eligible tags in order of rank, `tag` first.").ReadOnly(),
	tfschema.StringMap("rejected", "Each other tag, with the reason why it is not eligible.").ReadOnly(),
	findingsField("Why no tag is eligible, " +
		"or why the one that wins may not be the one that you want."),
}

type imageDataModel struct {
	Tag        string                `json:"tag"`
	Digest     string                `json:"digest"`
	Reference  string                `json:"reference"`
	Candidates []string              `json:"candidates"`
	Rejected   map[string]string     `json:"rejected"`
	Findings   []audit.FindingResult `json:"findings"`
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

	model := imageDataModel{
		Tag: choice.Tag(), Digest: choice.Digest, Candidates: choice.Candidates,
		Rejected: make(map[string]string, len(choice.Rejected)), Findings: audit.FindingResults(choice.Findings),
	}
	if choice.Eligible != "" {
		model.Reference = image.Name() + ":" + choice.Eligible
	}
	for _, r := range choice.Rejected {
		model.Rejected[r.Tag] = r.Why()
	}
	resp.State.Raw = stateOf(d.fields, req.Config.Raw, model)
}
