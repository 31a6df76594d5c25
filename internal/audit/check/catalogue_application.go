package check

import "github.com/argoimage/terraform-provider-argoimage/internal/model/finding"

var applicationEntries = []Entry{
	{
		Code: finding.ApplicationError, Needs: Cluster, Severity: Error,
		Cause: "Argo CD reports `InvalidSpecError` or `ComparisonError`, so it deploys nothing.",
		Fix:   "Correct what Argo CD's message names.",
		Example: `
			# The repository has no such directory.
			source { path = "apps/apl" }`,
	},
	{
		Code: finding.NumberRounded, Needs: Config, Severity: Warning,
		Cause: "The YAML of `values_object` has a whole number of more than 64 bits, and Kubernetes stores it rounded.",
		Fix:   "Put the number in quotes.",
		Example: `
			helm {
			  values_object = "accountId: 123456789012345678901234567890"
			}`,
	},
	{
		Code: finding.SourceTypeUnsupported, Needs: Config | Cluster, Severity: Error,
		Cause: "The updater skips a directory of plain manifests. " +
			"Before 1.3 it also skips plugins and the source hydrator.",
		Fix: "Make it a Kustomize or Helm source.",
		Example: `
			source {
			  directory { recurse = true }
			}`,
	},
	{
		Code: finding.WrongSource, Needs: Config | Cluster, Severity: Error,
		Cause: "The updater writes every image into one source. It goes by the type of the first source that it " +
			"supports, and takes the first source of that type. An image that another source deploys is never updated.",
		Fix: "Give each source with tracked images an Application of its own. " +
			"If only one source has any, list it first, with a `helm` or `kustomize` block.",
		Exception: "only the names or the settings of the sources suggest it",
		Example: `
			# The image ghcr.io/acme/worker is in the second chart.
			source { path = "charts/web" }
			source { path = "charts/worker" }`,
	},
	{
		Code: finding.ImageNotRunning, Needs: Cluster, Severity: Warning,
		Cause: "No Pod of the Application runs the image, so the updater skips it. " +
			"That is usual for a CronJob, or at zero replicas.",
		Fix: "Correct the name, or set `force_update`.",
		Example: `
			# The image is that of a CronJob.
			name = "ghcr.io/acme/nightly-report"`,
	},
	{
		Code: finding.ChartIsNotAnImage, Needs: Config, Severity: Error,
		Cause: "The image list names the Application's Helm chart. " +
			"The updater changes container images, and does not move chart versions.",
		Fix: "Remove the image. To follow new versions of the chart, write a range in the source's `target_revision`.",
		Example: `
			# The source is the chart "api" of https://charts.example.com.
			name = "charts.example.com/api"`,
	},
	{
		Code: finding.ImageSpellingMismatch, Needs: Cluster, Severity: Error,
		Cause: "The Pods run the image under another spelling, or under a mirror's name. " +
			"The updater looks for the exact name, and skips the image.",
		Fix: "Write `name` as the Pods spell it. " +
			"If the chart puts a registry before the name, set that registry to `\"\"`.",
		Example: `
			# The Pods run docker.io/acme/api.
			name = "acme/api"`,
	},
	{
		Code: finding.ImageRunningTwice, Needs: Cluster, Severity: Warning,
		Cause: "The Pods run several tags of one repository, " +
			"and the updater compares every alias with the first of them. It can then miss an update.",
		Fix: "Give each alias an `allow_tags` that admits only its own variant. " +
			"With Kustomize, a values file or `digest`, you also need updater 1.3.",
		Example: `
			# Annotations. The Pods run php:8.3-fpm and php:8.3-cli.
			image-list: fpm=php, cli=php`,
	},
	{
		Code: finding.HelmParameterCollision, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Two images set the same Helm parameter, often the default one, and the last one wins. " +
			"`validate` lets this pass if only the source shows that Helm is used, or if only the tag is shared. " +
			"A plan then reports it.",
		Fix: "Give each image its own `helm { image_name, image_tag }`. " +
			"If the images are built together and share a tag, track only one of them.",
		Exception: "the images share only the parameter for the tag",
		Example: `
			# The source is a chart, so both images set image.name and image.tag.
			image { name = "ghcr.io/acme/web" }
			image { name = "ghcr.io/acme/worker" }`,
	},
	{
		Code: finding.HelmTargetInvalid, Needs: Config, Severity: Error,
		Cause: "The image's name and its tag go to the same Helm parameter, " +
			"or a setting holds a value where the parameter's path belongs.",
		Fix: "Write the paths that the chart's `values.yaml` uses. " +
			"If the chart takes `name:tag` in one value, use `image_spec`.",
		Exception: "a setting only looks like a value",
		Example:   `helm { image_name = "image.tag" }`,
	},
	{
		Code: finding.KustomizeEntryCollision, Needs: Config | Cluster, Severity: Error,
		Cause: "The updater takes the Kustomize entries of two images for one, so it deploys the wrong image " +
			"or never updates one of them. That happens if they have the same name in the manifests, " +
			"the same path on two registries, or a registry with a port.",
		Fix: "Give each image its own name in the manifests, and put that name in `kustomize { image_name }`. " +
			"Two images with the same path also need updater 1.3 or later.",
		Example: `
			# Annotations. Both containers get the image that is written last.
			image-list: one=ghcr.io/acme/api:stable, two=ghcr.io/acme/api:edge
			update-strategy: digest`,
	},
	{
		Code: finding.TargetTypeMismatch, Needs: Config | Cluster, Severity: Error,
		Cause: "The image's settings are for another type of source. " +
			"Or the source is a plugin or a hydrator that has nowhere to take the tag.",
		Fix: "Use the block that fits the source: `helm`, `kustomize` or `plugin`.",
		Exception: "the source is Kustomize, where the default often works, " +
			"or a chart that keeps this image under `image`",
		Example: `
			# The source is a Helm chart.
			kustomize { image_name = "api" }`,
	},
	{
		Code: finding.TargetBothKinds, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "One image has both Helm and Kustomize settings. " +
			"Since 1.1, the updater then skips the whole Application.",
		Fix: "Keep those that fit the source.",
		Example: `
			helm { image_tag = "image.tag" }
			kustomize { image_name = "api" }`,
	},
	{
		Code: finding.HelmParameterUnused, Needs: Git, Severity: Error,
		Cause: "The chart does not read the parameter that the updater sets, or puts its own registry before the " +
			"image's name. The provider sees this in the chart's files in git, or through the `argocd` connection.",
		Fix:       "Set `helm { image_name, image_tag }` to the values that the chart reads.",
		Exception: "the parameter is only missing from the chart's values, so a template may still read it",
		Example: `
			# The chart reads api.image.tag.
			helm { image_tag = "image.tag" }`,
	},
	{
		Code: finding.KustomizeNameMismatch, Needs: Cluster | Git, Severity: Error,
		Exception: "the only sign is a container with a bare name, such as `api-image`",
		Cause: "The manifests call the image by another name, so the updater's entry matches nothing. " +
			"Or the updater would replace an `old=new` entry with one that lacks the old name.",
		Fix: "Set `kustomize { image_name }` to the name in the manifests.",
		Example: `
			# The manifests say "image: placeholder".
			image { name = "ghcr.io/acme/api" }`,
	},
}
