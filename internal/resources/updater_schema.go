package resources

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const updaterDoc = "An `ImageUpdater`, which tells Image Updater 1.x which Applications to look at. " +
	"It can declare their images itself, whoever owns the Applications. " +
	"With `use_annotations` it leaves that to their `image_updater` blocks and annotations.\n\n" +
	"A setting can go on the resource, on an `application_ref` or on an `image`, and the innermost wins. " +
	"The provider writes what the installed CRD needs, and refuses a setting that the CRD would drop. " +
	"Destroying the resource ends the updates and leaves the running tags."

var (
	updaterMetadataFields = metadataFields("ImageUpdater")

	// updaterSpecFields decode into an imageupdater.Updater.
	updaterSpecFields = updaterLevelFields.With(
		tfschema.String("application_namespace", "The namespace of the Applications, "+
			"for updater 1.0.0 to 1.0.2 and 1.1.0. Later versions look only in `namespace`. Default: `namespace`. "+
			"Becomes `spec.namespace`, which is written where the CRD requires it."),
		pausedField("every Application that this resource selects, also with `use_annotations`"),
		tfschema.Blocks("application_ref", "application_ref", "Selects Applications and declares their images. "+
			"At least one is needed. If several match an Application, only the most specific applies: "+
			"one with an exact name, then one with labels, then the one with the longest pattern. "+
			"Becomes an element of `applicationRefs`.", applicationRefFields...),
		tfschema.String("raw_spec",
			"A part of the spec as JSON, with the CRD's field names. It is written without checks. "+
				"Its references are merged with the blocks by `namePattern`, and its images by `alias`. "+
				"An import puts here what the other arguments would refuse, so that a broken `ImageUpdater` loses nothing. "+
				"Move each setting to its own argument as you correct it."),
	)

	// updaterOptions steer the provider, and are not written to the cluster.
	updaterOptions = tfschema.Fields{ignoreChecksField("ImageUpdater"), timeoutsBlock("delete")}

	updaterFields = slices.Concat(updaterMetadataFields, updaterSpecFields, updaterOptions)
)

// updaterLevelFields are what both the resource and a reference can set.
var updaterLevelFields = inImageUpdater.settings("").With(
	inImageUpdater.platforms(),
	tfschema.Block("write_back", "Where the updater records a new tag. "+
		"The block in an `application_ref` takes each setting that it leaves out from the block on the resource, "+
		"before any default. The exceptions are `push_branch` if it sets `branch`, and `path` if it sets `target`.",
		inImageUpdater.writeBack().With(
			tfschema.String("pull_request",
				"`github` or `gitlab`, to open a pull request against `branch` instead of pushing to it. "+
					"Needs updater 1.2, and a token or a GitHub App. Default: no pull request. "+
					"Becomes `writeBackConfig.gitConfig.pullRequest`."),
		)...),
	verificationBlock,
)

var applicationRefFields = updaterLevelFields.With(
	tfschema.String("name_pattern",
		"The name of an Application, or a glob such as `shop-*`. It matches Applications in the resource's namespace. "+
			"Each pattern may appear once. Becomes `namePattern`.").Required(),
	tfschema.StringMap("match_labels", "Labels that an Application must also have. Becomes `labelSelectors.matchLabels`."),
	tfschema.Blocks("match_expression", "match_expression", "A condition that an Application's labels must also meet. "+
		"Becomes an element of `labelSelectors.matchExpressions`.",
		tfschema.String("key", "The label's key.").Required(),
		tfschema.String("operator", "`In`, `NotIn`, `Exists` or `DoesNotExist`.").Required(),
		tfschema.Strings("values", "The values for `In` and `NotIn`."),
	),
	tfschema.Bool("use_annotations", "Take images and settings from each Application's annotations, "+
		"as updater 0.x does. `verification` is then the only setting of this resource that applies. "+
		"Needs updater 1.1. Becomes `useAnnotations`."),
	tfschema.Blocks("image", "image", "An image to keep up to date. "+
		"At least one is needed, unless `use_annotations` is set. Becomes an element of `images`.",
		inImageUpdater.image().With(
			tfschema.Block("plugin",
				"The variables of a config management plugin that the updater writes the image to. "+
					"Set `image_name` or `image_spec`. Needs updater 1.3.",
				inImageUpdater.target("plugin", "variable", "", "")...),
			verificationBlock,
		)...),
)

var verificationBlock = tfschema.Block("verification", "Deploy the chosen tag only if cosign has signed it. "+
	"The updater does not fall back on an older tag. Needs updater 1.3.",
	tfschema.OptionalBool("enabled", "Whether to verify. Default: the value in an outer `verification`, else `true`. "+
		"Becomes `imagesVerification.enabled`."),
	tfschema.Block("cosign_key", "The Secret that holds the public key, in PEM form. "+
		"Default: the key of an outer `verification`. Becomes `imagesVerification.cosignKey`.",
		tfschema.String("secret_name", "The Secret's name. It must be in the resource's namespace.").Required(),
		tfschema.String("key", "The key under which the Secret holds it, such as `cosign.pub`.").Required(),
	),
)
