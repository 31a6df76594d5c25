package check

import "github.com/argoimage/terraform-provider-argoimage/internal/model/finding"

var selectionEntries = []Entry{
	{
		Code: finding.NotChecked, Needs: Cluster | Registry, Severity: Warning,
		Cause: "The provider could not read something, so it skipped the checks that need it. " +
			"It says this once for each cause, and it never fails a plan. " +
			"If that hides an image's stage, it is also among a data source's `findings`.",
		Fix: "Grant the permission or open the network route that the message names.",
		Example: `
			# The login exists only in the updater's Pod, so the provider cannot list the tags.
			pull_secret = "env:REGISTRY_LOGIN"`,
	},
	{
		Code: finding.UpdaterNotRunning, Needs: Cluster, Severity: Error,
		Cause:     "The updater is not installed, has no ready Pod, or runs with `--dry-run`.",
		Fix:       "Install or repair it. If it runs in another namespace, set `updater_namespace`.",
		Exception: "the namespace has no updater at all, since it may run elsewhere",
		Example: `
			# The updater runs in the namespace "image-updater".
			provider "argoimage" {
			  updater_namespace = "argocd"
			}`,
	},
	{
		Code: finding.AnnotationsNotRead, Versions: since(1, 0, 0), Needs: Cluster, Severity: Error,
		Cause: "Since 1.1, the updater reads an Application's annotations only if an `ImageUpdater` with " +
			"`useAnnotations` selects it. 1.0 reads no annotations at all.",
		Fix: "Add one `argoimage_updater` with `name_pattern = \"*\"` and `use_annotations = true` in the " +
			"Application's namespace.",
		Exception: "an `ImageUpdater` with images of its own selects the Application",
		Example: `
			# The updater is 1.3, and the namespace has no ImageUpdater.
			image_updater {
			  image { name = "ghcr.io/acme/api" }
			}`,
	},
	{
		Code: finding.CRNotRead, Versions: before(1, 0, 0), Needs: Cluster, Severity: Error,
		Cause: "The `ImageUpdater` CRD is installed, but the updater is too old to read it.",
		Fix:   "Upgrade the updater, or wire the Application with `image_updater`.",
		Example: `
			# The updater is 0.18.
			resource "argoimage_updater" "shop" { … }`,
	},
	{
		Code: finding.NamespaceNotWatched, Needs: Cluster, Severity: Error,
		Cause: "The `ImageUpdater` or the Application is outside what the updater was told to watch.",
		Fix: "Add the namespace to the setting that the message names: usually `watch.namespaces`, " +
			"or `spec.imageUpdater.env` under the Argo CD operator. " +
			"In 0.x, widen `--application-namespace`, `--match-application-name` or `--match-application-label`.",
		Example: `
			# The updater watches only "argocd".
			resource "argoimage_application" "api" {
			  namespace = "shop"
			}`,
	},
	{
		Code: finding.CRNamespaceMismatch, Versions: since(1, 0, 3), Needs: Config, Severity: Error,
		Cause: "`application_namespace` names another namespace, but an `ImageUpdater` sees only the Applications of " +
			"its own. Only 1.1.0 and releases before 1.0.3 look elsewhere.",
		Fix: "Put the `ImageUpdater` in the namespace of its Applications.",
		Example: `
			resource "argoimage_updater" "shop" {
			  namespace             = "argocd"
			  application_namespace = "shop"
			}`,
	},
	{
		Code: finding.SelectorMatchesNothing, Versions: withResources, Needs: Cluster, Severity: Warning,
		Cause: "A reference selects no Application. The `ImageUpdater` still reports that it is Ready.",
		Fix: "Correct `name_pattern`, the labels or `application_namespace`. " +
			"Or move the `ImageUpdater` to the namespace of its Applications.",
		Example: `
			# The Applications are called shop-api and shop-web.
			application_ref { name_pattern = "shop" }`,
	},
	{
		Code: finding.SelectorInvalid, Versions: withResources, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "A malformed name pattern disables the whole `ImageUpdater`. " +
			"A malformed label selector disables its reference.",
		Fix:     "Write a glob such as `shop-*`, and valid labels.",
		Example: `application_ref { name_pattern = "shop-[" }`,
	},
	{
		Code: finding.RefShadowed, Versions: withResources, Needs: Cluster, Severity: Warning,
		Cause: "Only the most specific reference applies to an Application, and references never combine. " +
			"The images of this one are therefore never updated.",
		Fix: "Move the images into the reference that wins, or remove this one.",
		Example: `
			# In one ImageUpdater. For api, the second reference wins, so envoy is not updated.
			application_ref {
			  name_pattern = "*"
			  image { name = "envoyproxy/envoy" }
			}
			application_ref {
			  name_pattern = "api"
			  image { name = "ghcr.io/acme/api" }
			}`,
	},
	{
		Code: finding.CROverlap, Versions: withResources, Needs: Cluster, Severity: Warning,
		Cause: "Two `ImageUpdater`s manage the same image of the same Application. " +
			"If they choose different tags, they overwrite each other in every cycle.",
		Fix: "Narrow the `name_pattern` or the labels of one of them.",
		Example: `
			# Another ImageUpdater also tracks this image in api.
			application_ref {
			  name_pattern = "*"
			  image { name = "ghcr.io/acme/api" }
			}`,
	},
	{
		Code: finding.CRSettingsIgnored, Versions: withResources, Needs: Config, Severity: Warning, Handling: Refused,
		Cause: "With `use_annotations`, the updater takes everything from the annotations. " +
			"It ignores the images and settings of the `ImageUpdater`, also those in `raw_spec`.",
		Fix: "Put them in the Applications' annotations, or turn `use_annotations` off.",
		Example: `
			application_ref {
			  name_pattern    = "*"
			  use_annotations = true
			  write_back { method = "git" }
			}`,
	},
	{
		Code: finding.InheritedSettingReset, Versions: withResources.before(1, 4, 0),
		Needs: Config, Severity: Warning, Handling: Impossible,
		Cause: "The CRD fills `semver` and `forceUpdate: false` into every settings block that omits them. " +
			"Those defaults then override the level above.",
		Fix: "Repeat the strategy and `forceUpdate` in the inner block, as `argoimage_updater` does.",
		Example: `
			# An ImageUpdater in YAML. The image is updated by semver.
			commonUpdateSettings: {updateStrategy: newest-build}
			applicationRefs:
			- images:
			  - commonUpdateSettings: {allowTags: "regexp:^main-"}`,
	},
	{
		Code: finding.InheritedMethodReset, Versions: since(1, 0, 0).before(1, 3, 0),
		Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "The CRD fills the method `argocd` into a reference's write-back block, " +
			"which turns off an inherited `git`.",
		Fix: "Repeat the method in the inner block, as `argoimage_updater` does.",
		Example: `
			# An ImageUpdater in YAML. This reference commits nothing.
			writeBackConfig: {method: git}
			applicationRefs:
			- writeBackConfig: {gitConfig: {branch: main}}`,
	},
	{
		Code: finding.FieldPruned, Versions: withResources, Needs: Cluster, Severity: Error,
		Cause: "The installed CRD lacks a field, and would drop it without a word. Without `pullRequest`, " +
			"for instance, commits go straight to the branch. A plan warns of this, and the apply refuses to write it.",
		Fix: "Upgrade the updater and its CRD, or remove the setting.",
		Example: `
			# The CRD is that of updater 1.1.
			write_back {
			  method       = "git"
			  pull_request = "github"
			}`,
	},
	{
		Code: finding.EmptyListDropped, Versions: withResources, Needs: Config, Severity: Warning,
		Cause: "The updater removes an empty `ignore_tags` or `platforms` when it adds its finalizer. " +
			"The list of the level above then applies again.",
		Fix: "Set the list on the images that need it, and not above them.",
		Example: `
			ignore_tags = ["latest"]
			application_ref {
			  ignore_tags = []
			}`,
	},
	{
		Code: finding.PluginTargetInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "A `plugin` block names no variable for the repository, or one that is too long for the CRD.",
		Fix:     "Set `image_spec`, or `image_name` beside `image_tag`.",
		Example: `plugin { image_tag = "IMAGE_TAG" }`,
	},
	{
		Code: finding.VerificationInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "Verification is on but has no key, or `cosign_key` is not the name of a Secret and a key in it.",
		Fix:     "Add `cosign_key` on that level or above, or set `enabled = false`.",
		Example: `verification { enabled = true }`,
	},
	{
		Code: finding.RawSpecInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "`raw_spec` has a key that an `ImageUpdater` does not, or it sets something that an argument sets too.",
		Fix:     "Write it with `jsonencode` in the CRD's names, and remove from it what has become an argument.",
		Example: `raw_spec = jsonencode({ write_back = { method = "git" } })`,
	},
}

var imageListEntries = []Entry{
	{
		Code: finding.AnnotationUnknown, Needs: Config, Severity: Warning,
		Cause: "The updater does not read this annotation. " +
			"The key is misspelt, does not exist, or is on the wrong level.",
		Fix:       "Use the `image_updater` block, which has only keys that exist.",
		Exception: "the key is `tag-match`, which is not read since 1.1, so every tag is allowed",
		Example: `
			# Annotations
			app.update-stratgy: digest`,
	},
	{
		Code: finding.AliasUnknown, Needs: Config, Severity: Error, Handling: Refused,
		Cause:     "Settings are under an alias that the image list does not have, or their image has no alias.",
		Fix:       "Use one alias in the list and in the keys, as `image_updater` does.",
		Exception: "every image in the list has settings of its own, so the keys may just be left over",
		Example: `
			# Annotations
			image-list: api=ghcr.io/acme/api
			app.update-strategy: digest`,
	},
	{
		Code: finding.AliasInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The alias cannot be part of an annotation's key. " +
			"It is too long, or has a character that a key may not have.",
		Fix:     "Use up to 42 letters, digits, `.`, `_` and `-`.",
		Example: `alias = "acme/api"`,
	},
	{
		Code: finding.AliasDuplicate, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Two images have the same alias, so they share all their settings.",
		Fix:   "Give each image its own alias.",
		Example: `
			# Annotations
			image-list: app=ghcr.io/acme/api, app=ghcr.io/acme/web`,
	},
	{
		Code: finding.ValueWhitespace, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "In an `ImageUpdater`, and in annotations before 1.0, " +
			"white space around a value becomes part of the value.",
		Fix: "Remove it.",
		Example: `
			# Annotations, with updater 0.18
			app.update-strategy: "digest "`,
	},
	{
		Code: finding.ImageListEmpty, Needs: Config, Severity: Error, Handling: Impossible,
		Cause:     "The image list has no entry, or there are settings but no image list.",
		Fix:       "Add an image, or remove the annotation.",
		Exception: "there is no image list at all",
		Example: `
			# Annotations
			image-list: ""`,
	},
	{
		Code: finding.ImageListTooLong, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "An Application, or a reference of an `ImageUpdater`, declares more than 200 images.",
		Fix:   "Split the Application.",
		Example: `
			dynamic "image" {
			  for_each = range(201)
			}`,
	},
	{
		Code: finding.ImageNameEmpty, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "An entry has an alias and no image. Since 1.1, the updater then skips the whole Application.",
		Fix:   "Write the image's name.",
		Example: `
			# Annotations
			image-list: app=`,
	},
	{
		Code: finding.ImageMalformed, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The name has a URL scheme, a tag or capitals. " +
			"Or an image list separates its images by lines and not by commas.",
		Fix:     "Write the registry and repository as the Pods spell them, one image to a block.",
		Example: `name = "https://ghcr.io/acme/api"`,
	},
	{
		Code: finding.ConstraintComma, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "A comma in a constraint ends the entry of the image list, so the second bound is lost.",
		Fix:   "Write a space, which means the same. `constraint` does that for you.",
		Example: `
			# Annotations
			image-list: app=ghcr.io/acme/api:>=1.2, <2`,
	},
	{
		Code: finding.ConstraintNeedsAlias, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Without an alias, the updater splits an entry at the `=` of `>=`, `<=` or `!=`.",
		Fix:   "Set `alias`.",
		Example: `
			image {
			  name       = "ghcr.io/acme/api"
			  constraint = ">=1.2"
			}`,
	},
	{
		Code: finding.RegistryHostMisparsed, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "When the constraint has an operator, the updater does not take a host without a dot for a registry.",
		Fix:   "Write the constraint like a tag, as in `1.x`, or use a host name with a dot.",
		Example: `
			name       = "registry:5000/api"
			constraint = "~1.4"`,
	},
	{
		Code: finding.LibraryConstraintMismatch, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "When the constraint has an operator, the updater keeps `library/` in the image's name, " +
			"but removes it from the Pods' image. The two never match. Outside Docker Hub, " +
			"`validate` lets this pass, and a plan reports it for updaters up to 1.3.",
		Fix: "On Docker Hub, leave `library/` out. Elsewhere, set `force_update`.",
		Example: `
			name       = "docker.io/library/nginx"
			constraint = "~1.27"`,
	},
	{
		Code: finding.LibraryPathStripped, Versions: upToNewest, Needs: Config, Severity: Error,
		Cause: "The updater removes `library/` on every registry, " +
			"so it looks up and deploys `host/name` for `host/library/name`.",
		Fix:     "Move the image to another project, or set `force_update` with a constraint that has an operator.",
		Example: `name = "harbor.example.com/library/api"`,
	},
	{
		Code: finding.ForceUpdateInvalid, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "Before 1.0, only the exact word `true` counts as true. " +
			"Since 1.1, a word such as `yes` makes the updater skip the Application.",
		Fix: "Write `true` or `false`, as `force_update` does.",
		Example: `
			# Annotations
			app.force-update: "yes"`,
	},
	{
		Code: finding.ForceUpdateDropsConstraint, Versions: since(1, 0, 0).before(1, 0, 1),
		Needs: Config, Severity: Error,
		Cause: "The updater forgets the constraint of a forced image, and deploys tags outside it. " +
			"Under `digest` it forgets the tag to follow, and deploys nothing.",
		Fix: "Upgrade the updater. Under `semver`, you can also replace the constraint with `allow_tags`.",
		Example: `
			constraint   = "~1.4"
			force_update = true`,
	},
}
