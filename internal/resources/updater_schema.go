package resources

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

const updaterDoc = "An `ImageUpdater`, which tells Image Updater 1.x which Applications to look at. It either declares their images, " +
	"whoever owns the Applications, or with `use_annotations` leaves that to their `image_updater` blocks and annotations.\n\n" +
	"A setting can go on the resource, on an `application_ref` or on an `image`, and the innermost wins. " +
	"The resource writes what the installed CRD needs, and refuses a setting that the CRD would drop. " +
	"Destroying it ends the updates and leaves the running tags."

// updaterSpecFields decode into an updaterspec.Updater.
var updaterSpecFields = updaterLevel().With(
	tfschema.String("application_namespace", "Where the Applications are, for updater 1.0.0 to 1.0.2 and 1.1.0; later versions look only in `namespace`. "+
		"Default: `namespace`. Becomes `spec.namespace`, which is written where the CRD requires it."),
	tfschema.Blocks("application_ref", "application_ref", "Applications and their images; at least one. Of the references that match an Application "+
		"only the most specific applies: an exact name, then labels, then the longest pattern. Becomes an element of `applicationRefs`.", updaterRef()...),
	tfschema.String("raw_spec", "A part of the spec as JSON, in the CRD's names, which is written without checks. "+
		"References are merged by `namePattern`, and images by `alias`. "+
		"An import puts here what the other arguments would refuse, so that a broken `ImageUpdater` loses nothing. Move each setting out as you correct it."),
)

var updaterMetadataFields = metadataFields("ImageUpdater")

var updaterFields = slices.Concat(updaterMetadataFields, updaterSpecFields, updaterOptions)

// updaterOptions steer the provider, and are not written to the cluster.
var updaterOptions = tfschema.Fields{
	ignoreChecksField("ImageUpdater"),
	timeoutsBlock("delete"),
}

// updaterLevel declares what both the resource and a reference can set.
func updaterLevel() tfschema.Fields {
	becomes := rendering(asResourceField)
	return becomes.settings("").With(
		becomes.platforms(),
		tfschema.Block("write_back", "Where new tags are recorded. A reference inherits each setting that it leaves out, "+
			"except that setting `branch` drops an inherited `push_branch`, "+
			"and setting `target` drops an inherited `path`.", becomes.writeBack().With(
			tfschema.String("pull_request", "`github` or `gitlab`: open a pull request against `branch` instead of pushing to it. Needs updater 1.2, "+
				"and a token or a GitHub App. Default: inherited, else none. Becomes `writeBackConfig.gitConfig.pullRequest`."))...),
		verificationBlock(),
	)
}

func updaterRef() tfschema.Fields {
	becomes := rendering(asResourceField)
	return updaterLevel().With(
		tfschema.String("name_pattern", "A name, or a glob such as `shop-*`, of Applications in the resource's namespace. Each pattern may appear once. "+
			"Becomes `namePattern`.").Required(),
		tfschema.StringMap("match_labels", "Labels that an Application must also have. Becomes `labelSelectors.matchLabels`."),
		tfschema.Blocks("match_expression", "match_expression", "A condition that an Application's labels must also meet. Becomes an element of `labelSelectors.matchExpressions`.",
			tfschema.String("key", "The label's key.").Required(),
			tfschema.String("operator", "`In`, `NotIn`, `Exists` or `DoesNotExist`.").Required(),
			tfschema.Strings("values", "The values for `In` and `NotIn`.")),
		tfschema.Bool("use_annotations", "Take images and settings from each Application's annotations, as 0.x did. Of this resource's settings "+
			"only `verification` then applies. Needs updater 1.1. Becomes `useAnnotations`."),
		tfschema.Blocks("image", "image", "An image to update; at least one, unless `use_annotations` is set. Its `alias` defaults to the last part of its name. "+
			"Becomes an element of `images`.", becomes.image().With(
			tfschema.Block("plugin", "The variables of a config management plugin that take the image; `image_name` or `image_spec` is required. Needs updater 1.3.",
				becomes.target("plugin", "variable", "", "")...),
			verificationBlock())...),
	)
}

func verificationBlock() tfschema.Field {
	return tfschema.Block("verification", "Deploy the chosen tag only if cosign has signed it; there is no fallback to an older tag. Needs updater 1.3.",
		tfschema.OptionalBool("enabled", "Whether to verify. Default: inherited, else `true`. Becomes `imagesVerification.enabled`."),
		tfschema.Block("cosign_key", "The public key, in PEM. Default: inherited. Becomes `imagesVerification.cosignKey`.",
			tfschema.String("secret_name", "A Secret in the resource's namespace.").Required(),
			tfschema.String("key", "The Secret's key that holds the public key, such as `cosign.pub`.").Required()))
}
