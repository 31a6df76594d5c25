package check

import "github.com/argoimage/terraform-provider-argoimage/internal/model/finding"

var tagEntries = []Entry{
	{
		Code: finding.StrategyUnknown, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "The strategy is not one that the updater knows, so it uses `semver`.",
		Fix:     "Write `semver`, `newest-build`, `alphabetical` or `digest`.",
		Example: `strategy = "newest"`,
	},
	{
		Code: finding.ConstraintInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "`semver` is given a tag such as `latest`, or a pattern, in place of a range.",
		Fix:     "Write a range such as `~1.4`. Follow a moving tag with `digest` and `follow_tag`.",
		Example: `constraint = "latest"`,
	},
	{
		Code: finding.ConstraintPinsVersion, Needs: Config, Severity: Warning,
		Cause:   "The constraint is one exact version, so the image never moves past it.",
		Fix:     "Write a range such as `~1.4`. To hold the image at one tag on purpose, use `pin`.",
		Example: `constraint = "1.4.2"`,
	},
	{
		Code: finding.ConstraintIgnored, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The strategies `newest-build` and `alphabetical` ignore a constraint, " +
			"and only `digest` uses `follow_tag`.",
		Fix: "Limit the tags with `allow_tags`, or use `semver`.",
		Example: `
			strategy   = "newest-build"
			constraint = "~1.4"`,
	},
	{
		Code: finding.DigestNeedsTag, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "The `digest` strategy has no tag to follow, or is given a range.",
		Fix:     "Set `follow_tag`.",
		Example: `strategy = "digest"`,
	},
	{
		Code: finding.PinInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "`pin` is a range, or a digest with no tag. " +
			"Or it has a digest where nothing deploys one: under git write-back, or in an ApplicationSet.",
		Fix:     "Write a tag, or `tag@sha256:…` under `argocd` write-back.",
		Example: `pin = "~1.4"`,
	},
	{
		Code: finding.AllowTagsNoPrefix, Needs: Config, Severity: Error, Handling: Impossible,
		Cause: "The filter lacks `regexp:`, so it allows no tag.",
		Fix:   "Use `allow_tags`, which adds the prefix.",
		Example: `
			# Annotations
			app.allow-tags: ^main-`,
	},
	{
		Code: finding.AllowTagsInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The filter is not a regular expression in RE2 syntax, so it allows no tag. " +
			"A plan also reports white space in the filter, which no tag has.",
		Fix:     "Write it without lookahead or backreferences, and exclude tags with `ignore_tags`.",
		Example: `allow_tags = "^(?!rc)"`,
	},
	{
		Code: finding.AllowTagsUnanchored, Needs: Registry, Severity: Warning,
		Cause: "The filter matches a part of a tag that you did not mean, and that tag wins.",
		Fix:   "Anchor it with `^` and `$`.",
		Example: `
			# The tag preprod-7 wins.
			allow_tags = "prod"`,
	},
	{
		Code: finding.IgnoreTagsNotGlob, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "A pattern is a regular expression or a malformed glob, so it ignores nothing. " +
			"A plan also reports a glob that has white space, or that matches only a part of the tag that wins.",
		Fix:       "Write a glob over the whole tag, such as `*-rc*`.",
		Exception: "the glob is valid, but matches no whole tag",
		Example:   `ignore_tags = [".*-rc$"]`,
	},
	{
		Code: finding.NoEligibleTag, Needs: Registry, Severity: Error,
		Cause: "The filters and the constraint leave no tag, or the followed tag does not exist.",
		Fix:   "Widen the setting that the message names, or push a matching tag.",
		Example: `
			# The tags are 1.4.2 and 1.4.3.
			allow_tags = "^v"`,
	},
	{
		Code: finding.PrereleaseEligible, Versions: before(1, 3, 0), Needs: Registry, Severity: Warning,
		Cause: "With no constraint, a release candidate or a variant such as `-alpine` wins.",
		Fix:   "Set `constraint = \"*\"` or a narrower range.",
		Example: `
			# With no constraint, 1.5.0-rc1 beats 1.4.2.
			name = "ghcr.io/acme/api"`,
	},
	{
		Code: finding.PrereleaseExcluded, Needs: Registry, Severity: Warning,
		Cause: "The tags that you want have a suffix such as `-alpine`. " +
			"That makes them prereleases, which the constraint excludes.",
		Fix:       "End a bound with `-0`, as in `1.x-0`, and choose the variant with `allow_tags`.",
		Exception: "no other tag is eligible",
		Example: `
			constraint = "1.x"
			allow_tags = "-alpine$"`,
	},
	{
		Code: finding.NumericTagWins, Needs: Registry, Severity: Warning,
		Cause: "A date, a build number or an all-digit commit id counts as a huge version and beats every release.",
		Fix:   "Set a constraint, or `allow_tags`.",
		Example: `
			# With no constraint, 20240115 beats 1.4.2.
			name = "ghcr.io/acme/api"`,
	},
	{
		Code: finding.LeadingZeroSkipped, Versions: since(0, 16, 0).before(0, 17, 0), Needs: Registry, Severity: Warning,
		Cause: "Tags such as `22.04` do not count as versions.",
		Fix:   "Upgrade the updater, or use `alphabetical`.",
		Example: `
			# The updater is 0.16, and picks 20.10 over 22.04.
			name = "ubuntu"`,
	},
	{
		Code: finding.RunningTagNotSemver, Versions: before(1, 1, 1), Needs: Cluster, Severity: Error,
		Cause: "The `semver` strategy gives up while the running tag is not a version.",
		Fix:   "Deploy a version once, with `pin`, or upgrade the updater.",
		Example: `
			# The Pods run the tag latest.
			constraint = "~1"`,
	},
	{
		Code: finding.Downgrade, Needs: Cluster | Registry, Severity: Warning,
		Cause: "The tag that wins is older than the one that runs. " +
			"The updater does not compare the two, so it rolls the image back.",
		Fix: "Change the constraint, the filters or the strategy, so that the running tag can win. " +
			"If you mean to roll back, use `pin`.",
		Example: `
			# The Pods run 1.5.0.
			constraint = "~1.4"`,
	},
	{
		Code: finding.NumbersSortedAsText, Needs: Registry, Severity: Error,
		Cause: "The `alphabetical` strategy sorts numbers as text, so `main-9` beats `main-10` and every later build.",
		Fix:   "Use `newest-build`, or `semver` for releases. Or pad the numbers with zeros when you tag a build.",
		Example: `
			strategy   = "alphabetical"
			allow_tags = "^main-[0-9]+$"`,
	},
	{
		Code: finding.FloatingTagWins, Needs: Registry, Severity: Warning,
		Cause: "A tag that moves, such as `latest` or a branch's name, wins under `newest-build` or `alphabetical`. " +
			"Its name stays the same when it moves, so nothing new is deployed. " +
			"A tag counts as moving if it has no number, no commit id and no serial letter as in `rel-b`.",
		Fix:       "Set `allow_tags` to the pattern of your build tags. To follow a tag as it moves, use `digest`.",
		Exception: "the tag that wins is a signature or an attestation",
		Example: `
			# The tags are 2025-01-15 and latest.
			strategy = "alphabetical"`,
	},
	{
		Code: finding.BuildDatesEqual, Needs: Registry, Severity: Warning,
		Cause: "Reproducible builds all have the same date, so under `newest-build` the tag's name decides.",
		Fix:   "Stamp builds with the commit's time, or use tags that sort.",
		Example: `
			# Every image says that it was built in 1970.
			strategy = "newest-build"`,
	},
	{
		Code: finding.PlatformMismatch, Needs: Registry, Severity: Error,
		Cause: "The newest tags have no image for the wanted platform. " +
			"`validate` refuses a platform that is malformed.",
		Fix:       "Set `platforms` to one that the image is built for, such as `linux/arm64`.",
		Exception: "an older tag is still eligible, or `platforms` is not set",
		Example: `
			# The image is built only for linux/amd64.
			strategy  = "newest-build"
			platforms = ["linux/arm64"]`,
	},
	{
		Code: finding.PlatformsIgnored, Needs: Config, Severity: Warning,
		Cause: "The strategies `semver` and `alphabetical` read no manifests, " +
			"so they also pick a tag that lacks the platform.",
		Fix: "Remove `platforms`, or filter by name with `allow_tags`.",
		Example: `
			strategy  = "semver"
			platforms = ["linux/arm64"]`,
	},
	{
		Code: finding.SignatureUnverified, Versions: since(1, 3, 0), Needs: Cluster | Registry, Severity: Error,
		Cause: "The tag that wins is unsigned, or the key's Secret is missing. " +
			"The updater does not fall back to an older tag.",
		Fix: "Sign the image, or correct `cosign_key`.",
		Example: `
			# The newest tag has no signature.
			verification { enabled = true }`,
	},
	{
		Code: finding.ImageNotFound, Needs: Registry, Severity: Error,
		Cause: "The registry lacks the tag or digest that is pinned, or that the spec holds, " +
			"so new Pods end in ImagePullBackOff.",
		Fix: "Push the image, or correct the tag.",
		Example: `
			# The tag is 1.4.2, without the "v".
			pin = "v1.4.2"`,
	},
	{
		Code: finding.KustomizeRenameKeepsTag, Versions: before(1, 2, 0), Needs: Cluster | Registry, Severity: Error,
		Cause: "If no tag is eligible and the image has a Kustomize name, " +
			"the updater deploys the new repository with the old image's tag.",
		Fix: "Make a tag eligible, or upgrade the updater.",
		Example: `
			# The manifests have placeholder:0.1, and the repository has no version tags.
			kustomize { image_name = "placeholder" }`,
	},
	{
		Code: finding.RegistryUnreachable, Needs: Registry, Severity: Warning,
		Cause: "The registry refuses the login, lacks the repository, " +
			"speaks plain HTTP or has a private certificate authority.",
		Fix:       "Correct the name or the credentials, or describe the registry with `argoimage_registry`.",
		Exception: "the registry has no such repository or, in a data source, refuses the updater's own login",
		Example: `
			# The repository is private, and neither the image nor its registry has a login.
			name = "ghcr.io/acme/api"`,
	},
}
