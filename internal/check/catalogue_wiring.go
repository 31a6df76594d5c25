package check

import "github.com/argoimage/terraform-provider-argoimage/internal/codes"

var selectionEntries = []Entry{
	{
		Code: codes.NotChecked, Needs: Cluster | Registry, Severity: Warning, Handling: Reported,
		Cause: "Something could not be read, so the checks that need it were skipped. It is said once a run, and is never an error.",
		Fix:   "Grant the permission or open the route that the message names.",
	},
	{
		Code: codes.UpdaterNotRunning, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The updater is not installed, has no ready replica, or runs with `--dry-run`.",
		Fix:   "Install or repair it. If it runs in another namespace, set `updater_namespace`.",
	},
	{
		Code: codes.AnnotationsNotRead, Versions: since(1, 0, 0), Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "No `ImageUpdater` with `useAnnotations` selects the annotated Application. 1.0 reads no annotations at all.",
		Fix:   "Add an `argoimage_updater` with `name_pattern = \"*\"` and `use_annotations = true`, in the Application's namespace.",
	},
	{
		Code: codes.CRNotRead, Versions: before(1, 0, 0), Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The `ImageUpdater` CRD is installed, but the updater is too old to read it.",
		Fix:   "Upgrade the updater, or wire the Application with `image_updater`.",
	},
	{
		Code: codes.NamespaceNotWatched, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The `ImageUpdater` or the Application is outside what the updater was told to watch.",
		Fix:   "Widen `watch.namespaces`, or in 0.x `--application-namespace`, `--match-application-name` or `--match-application-label`.",
	},
	{
		Code: codes.CRNamespaceMismatch, Versions: since(1, 0, 3), Needs: Config, Severity: Error, Handling: Reported,
		Cause: "`spec.namespace` names another namespace, but an `ImageUpdater` sees only the Applications of its own (except in 1.1.0).",
		Fix:   "Put the `ImageUpdater` in the namespace of its Applications.",
	},
	{
		Code: codes.SelectorMatchesNothing, Versions: withResources, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "A reference selects no Application. The `ImageUpdater` is Ready all the same.",
		Fix:   "Correct `name_pattern` or the labels, or move the `ImageUpdater` to the Applications' namespace.",
	},
	{
		Code: codes.SelectorInvalid, Versions: withResources, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "A malformed name pattern disables the whole `ImageUpdater`, and a malformed label selector its reference.",
		Fix:   "Write a glob such as `shop-*`, and valid labels.",
	},
	{
		Code: codes.RefShadowed, Versions: withResources, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "More specific references take every Application that this one selects, and references never combine.",
		Fix:   "Move the images into the reference that wins, or remove this one.",
	},
	{
		Code: codes.CROverlap, Versions: withResources, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "Two `ImageUpdater`s manage one image of one Application. Where they disagree, they overwrite each other every cycle.",
		Fix:   "Narrow one of them.",
	},
	{
		Code: codes.CRSettingsIgnored, Versions: withResources, Needs: Config, Severity: Warning, Handling: Refused,
		Cause: "Images or settings stand beside `useAnnotations`, which ignores them.",
		Fix:   "Put them in the Applications' annotations, or turn `use_annotations` off.",
	},
	{
		Code: codes.InheritedSettingReset, Versions: withResources.before(1, 4, 0), Needs: Config, Severity: Warning, Handling: Impossible,
		Cause: "The CRD fills `semver` and `forceUpdate: false` into every settings block, and those override the level above.",
		Fix:   "Repeat the strategy and `forceUpdate` in the inner block, as `argoimage_updater` does.",
	},
	{
		Code: codes.InheritedMethodReset, Versions: since(1, 0, 0).before(1, 3, 0), Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "The CRD fills the method `argocd` into a reference's write-back block, which turns off an inherited `git`.",
		Fix:   "Repeat the method in the inner block, as `argoimage_updater` does.",
	},
	{
		Code: codes.FieldPruned, Versions: withResources, Needs: Cluster, Severity: Error, Handling: Refused,
		Cause: "The installed CRD lacks a field and would drop it. Without `pullRequest`, commits go straight to the branch.",
		Fix:   "Upgrade the updater and its CRD, or remove the setting.",
	},
	{
		Code: codes.EmptyListDropped, Versions: withResources, Needs: Config, Severity: Warning, Handling: Reported,
		Cause: "The updater removes an empty `ignoreTags` or `platforms` when it adds its finalizer, so the list of the level above applies.",
		Fix:   "Set the list on the images that need it, and not above them.",
	},
	{
		Code: codes.PluginTargetInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "A `plugin` block names no variable for the repository, or one that is too long for the CRD.",
		Fix:   "Set `image_spec`, or `image_name` beside `image_tag`.",
	},
	{
		Code: codes.VerificationInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Verification is on but has no key, or `cosign_key` cannot name a Secret's key.",
		Fix:   "Add `cosign_key` on that level or above, or set `enabled = false`.",
	},
	{
		Code: codes.RawSpecInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "`raw_spec` is not part of an `ImageUpdater`'s spec, or sets what an argument sets too.",
		Fix:   "Write it with `jsonencode` in the CRD's names, and remove from it what has become an argument.",
	},
}

var imageListEntries = []Entry{
	{
		Code: codes.AnnotationUnknown, Needs: Config, Severity: Warning, Handling: Reported,
		Cause: "The updater does not read this key: it is misspelt, invented, on the wrong level, or `tag-match` since 1.1.",
		Fix:   "Use the `image_updater` block, which has only keys that exist.",
	},
	{
		Code: codes.AliasUnknown, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Settings stand under an alias that the image list does not have, or their image has no alias.",
		Fix:   "Use one alias in the list and in the keys, as `image_updater` does.",
	},
	{
		Code: codes.AliasInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The alias cannot be part of an annotation's key: it is too long, has odd characters, or since 1.1 a `/`.",
		Fix:   "Use up to 42 letters, digits, `.`, `_` and `-`.",
	},
	{
		Code: codes.AliasDuplicate, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Two images have one alias, and so share all their settings.",
		Fix:   "Give each its own.",
	},
	{
		Code: codes.ValueWhitespace, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "In an `ImageUpdater`, and in annotations before 1.0, spaces around a value or an `=` become part of the value.",
		Fix:   "Remove them. The provider trims what it writes.",
	},
	{
		Code: codes.ImageListEmpty, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "The image list has no entry.",
		Fix:   "Add an image, or remove the annotation.",
	},
	{
		Code: codes.ImageListTooLong, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "One wiring declares more than 200 images.",
		Fix:   "Split the Application.",
	},
	{
		Code: codes.ImageNameEmpty, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "An entry has an alias and no image. Since 1.1 the whole Application is skipped.",
		Fix:   "Write the image's name.",
	},
	{
		Code: codes.ImageMalformed, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The name has a URL scheme or upper case, or images are separated by lines and not by commas.",
		Fix:   "Write the registry and repository as the Pods spell them, one image to a block.",
	},
	{
		Code: codes.ConstraintComma, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "A comma in a constraint ends the entry of the image list, so the second bound is lost.",
		Fix:   "Write a space, which means the same. `constraint` does that for you.",
	},
	{
		Code: codes.ConstraintNeedsAlias, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Without an alias, an entry with `>=`, `<=` or `!=` is split at that `=`.",
		Fix:   "Set `alias`.",
	},
	{
		Code: codes.RegistryHostMisparsed, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Beside a constraint with an operator, a host without a dot is not taken for a registry.",
		Fix:   "Write the constraint like a tag, as in `1.x`, or use a host name with a dot.",
	},
	{
		Code: codes.LibraryConstraintMismatch, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Beside a constraint with an operator, `host/library/name` never matches the running image.",
		Fix:   "On Docker Hub, leave `library/` out. Elsewhere, set `force_update`.",
	},
	{
		Code: codes.LibraryPathStripped, Versions: upToNewest, Needs: Config, Severity: Error, Handling: Reported,
		Cause: "Outside Docker Hub, `host/library/name` is queried and deployed as `host/name`.",
		Fix:   "Move the image to another project, or set `force_update` with a constraint that has an operator.",
	},
	{
		Code: codes.ForceUpdateInvalid, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "Before 1.0 only `true` is true. Since 1.1 a word such as `yes` makes the updater skip the Application.",
		Fix:   "Write `true` or `false`, as `force_update` does.",
	},
	{
		Code: codes.ForceUpdateDropsConstraint, Versions: since(1, 0, 0).before(1, 0, 1), Needs: Config, Severity: Error, Handling: Reported,
		Cause: "Forcing an image erases its constraint.",
		Fix:   "Upgrade the updater, or limit the tags with `allow_tags`.",
	},
}
