package check

import "github.com/argoimage/terraform-provider-argoimage/internal/codes"

var tagEntries = []Entry{
	{
		Code: codes.StrategyUnknown, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The strategy is not one that the updater knows, so it uses `semver`.",
		Fix:   "Write `semver`, `newest-build`, `alphabetical` or `digest`.",
	},
	{
		Code: codes.ConstraintInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "`semver` is given a tag such as `latest`, or a pattern, in place of a range.",
		Fix:   "Write a range such as `~1.4`. Follow a moving tag with `digest` and `follow_tag`.",
	},
	{
		Code: codes.ConstraintPinsVersion, Needs: Config, Severity: Warning, Handling: Reported,
		Cause: "The constraint is one exact version, so the image never moves past it.",
		Fix:   "Write a range, or say what is meant with `pin`.",
	},
	{
		Code: codes.ConstraintIgnored, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "`newest-build` and `alphabetical` take no notice of a constraint.",
		Fix:   "Limit the tags with `allow_tags`, or use `semver`.",
	},
	{
		Code: codes.DigestNeedsTag, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "`digest` has no tag to follow, or is given a range.",
		Fix:   "Set `follow_tag`.",
	},
	{
		Code: codes.PinInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "`pin` is a digest or a range.",
		Fix:   "Write a tag.",
	},
	{
		Code: codes.AllowTagsNoPrefix, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "The filter lacks `regexp:`, so it allows no tag.",
		Fix:   "Use `allow_tags`, which adds the prefix.",
	},
	{
		Code: codes.AllowTagsInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The filter is not RE2, or starts with a space, so it allows no tag.",
		Fix:   "Write it without lookahead or backreferences, and exclude tags with `ignore_tags`.",
	},
	{
		Code: codes.AllowTagsUnanchored, Needs: Registry, Severity: Warning, Handling: Reported,
		Cause: "The filter matches a part of a tag that was not meant, and that tag wins.",
		Fix:   "Anchor it with `^` and `$`.",
	},
	{
		Code: codes.IgnoreTagsNotGlob, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "A pattern is a regular expression or a malformed glob, so it ignores nothing.",
		Fix:   "Write a glob over the whole tag, such as `*-rc*`.",
	},
	{
		Code: codes.NoEligibleTag, Needs: Registry, Severity: Error, Handling: Reported,
		Cause: "The filters and the constraint leave no tag, or the followed tag does not exist.",
		Fix:   "Widen the setting that the message names, or push a matching tag.",
	},
	{
		Code: codes.PrereleaseEligible, Versions: before(1, 3, 0), Needs: Registry, Severity: Warning, Handling: Reported,
		Cause: "With no constraint, a release candidate or a variant such as `-alpine` wins.",
		Fix:   "Set `constraint = \"*\"` or a narrower range.",
	},
	{
		Code: codes.PrereleaseExcluded, Needs: Registry, Severity: Warning, Handling: Reported,
		Cause: "The wanted tags have a suffix such as `-alpine`, which makes them prereleases, and the constraint excludes those.",
		Fix:   "End a bound with `-0`, as in `1.x-0`, and choose the variant with `allow_tags`.",
	},
	{
		Code: codes.NumericTagWins, Needs: Registry, Severity: Warning, Handling: Reported,
		Cause: "A date, a build number or an all-digit commit id counts as a huge version and beats every release.",
		Fix:   "Set a constraint, or `allow_tags`.",
	},
	{
		Code: codes.LeadingZeroSkipped, Versions: since(0, 16, 0).before(0, 17, 0), Needs: Registry, Severity: Warning, Handling: Reported,
		Cause: "Tags such as `22.04` do not count as versions.",
		Fix:   "Upgrade the updater, or use `alphabetical`.",
	},
	{
		Code: codes.RunningTagNotSemver, Versions: before(1, 1, 1), Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "`semver` gives up while the running tag, such as `latest`, is not a version.",
		Fix:   "Deploy a version once, with `pin`, or upgrade the updater.",
	},
	{
		Code: codes.Downgrade, Needs: Cluster | Registry, Severity: Warning, Handling: Reported,
		Cause: "The tag that wins is older than the running one. The updater does not compare them, and deploys it.",
		Fix:   "Widen the constraint or the filters to include the running tag.",
	},
	{
		Code: codes.NumbersSortedAsText, Needs: Registry, Severity: Error, Handling: Reported,
		Cause: "The `alphabetical` strategy sorts numbers as text, so `main-9` beats `main-10` and every later build.",
		Fix:   "Use `newest-build`, or `semver` for releases. Or pad the numbers with zeros when you tag a build.",
	},
	{
		Code: codes.FloatingTagWins, Needs: Registry, Severity: Warning, Handling: Reported,
		Cause: "`latest`, a branch's tag or a signature wins under `newest-build` or `alphabetical`.",
		Fix:   "Set `allow_tags` to the shape of your build tags.",
	},
	{
		Code: codes.BuildDatesEqual, Needs: Registry, Severity: Warning, Handling: Reported,
		Cause: "Reproducible builds share one date, so under `newest-build` the tag's name decides.",
		Fix:   "Stamp builds with the commit's time, or use tags that sort.",
	},
	{
		Code: codes.PlatformMismatch, Needs: Registry, Severity: Error, Handling: Reported,
		Cause: "No manifest is for the wanted platform. A malformed platform is an error.",
		Fix:   "Set `platforms` to one that the image is built for, such as `linux/arm64`.",
	},
	{
		Code: codes.PlatformsIgnored, Needs: Config, Severity: Warning, Handling: Reported,
		Cause: "`semver` and `alphabetical` read no manifests, so `platforms` does not keep a tag from being chosen.",
		Fix:   "Remove `platforms`, or filter by name with `allow_tags`.",
	},
	{
		Code: codes.SignatureUnverified, Versions: since(1, 3, 0), Needs: Cluster | Registry, Severity: Error, Handling: Reported,
		Cause: "The tag that wins is unsigned, or the key's Secret is missing. The updater does not fall back to an older tag.",
		Fix:   "Sign the image, or correct `cosign_key`.",
	},
	{
		Code: codes.ImageNotFound, Needs: Registry, Severity: Error, Handling: Reported,
		Cause: "The registry lacks a declared, pinned or written tag or digest, so new Pods end in ImagePullBackOff.",
		Fix:   "Push the image, or correct the tag.",
	},
	{
		Code: codes.KustomizeRenameKeepsTag, Versions: before(1, 2, 0), Needs: Cluster | Registry, Severity: Error, Handling: Reported,
		Cause: "With a Kustomize image name and no eligible tag, the new repository is written with the old one's tag.",
		Fix:   "Make a tag eligible, or upgrade the updater.",
	},
	{
		Code: codes.RegistryUnreachable, Needs: Registry, Severity: Error, Handling: Reported,
		Cause: "The registry refuses the login, lacks the repository, speaks plain HTTP or has a private certificate authority.",
		Fix:   "Correct the name or the credentials, or describe the registry with `argoimage_registry`.",
	},
	{
		Code: codes.HelmParameterUnused, Needs: Git, Severity: Error, Handling: Reported,
		Cause: "The chart does not read the parameter that the updater sets, or puts its own registry before it. Seen in the chart's files in git, or through the `argocd` connection.",
		Fix:   "Set `helm { image_name, image_tag }` to the values that the chart reads.",
	},
	{
		Code: codes.KustomizeNameMismatch, Needs: Cluster | Git, Severity: Error, Handling: Reported,
		Cause: "The manifests call the image by another name, or an `old=new` entry would lose its `old=`.",
		Fix:   "Set `kustomize { image_name }` to the name in the manifests.",
	},
}
