package check

import "github.com/argoimage/terraform-provider-argoimage/internal/codes"

var applicationEntries = []Entry{
	{
		Code: codes.ApplicationError, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "Argo CD reports `InvalidSpecError` or `ComparisonError`, so it deploys nothing.",
		Fix:   "Correct what Argo CD's message names.",
	},
	{
		Code: codes.NumberRounded, Needs: Config, Severity: Warning, Handling: Reported,
		Cause: "The YAML of `values_object` has a whole number of more than 64 bits, and Kubernetes stores it rounded.",
		Fix:   "Put the number in quotes.",
		Example: `helm {
  values_object = "accountId: 123456789012345678901234567890"
}`,
	},
	{
		Code: codes.SourceTypeUnsupported, Needs: Config | Cluster, Severity: Error, Handling: Reported,
		Cause: "The source is a plain directory, or before 1.3 a plugin or a hydrator. The updater skips it.",
		Fix:   "Make it a Kustomize or Helm source.",
	},
	{
		Code: codes.WrongSource, Needs: Config | Cluster, Severity: Error, Handling: Reported,
		Cause: "The updater changes one of several sources, and picks one that does not render the image.",
		Fix:   "Give the right source a `helm` or `kustomize` block, and put it before others that have one.",
	},
	{
		Code: codes.ImageNotRunning, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "No Pod of the Application runs the image, so the updater skips it. That is usual for a CronJob, or at zero replicas.",
		Fix:   "Correct the name, or set `force_update`.",
	},
	{
		Code: codes.ChartIsNotAnImage, Needs: Config, Severity: Error, Handling: Reported,
		Cause: "The image list names the Application's Helm chart. The updater changes container images, and does not move chart versions.",
		Fix:   "Remove the image. To follow new versions of the chart, write a range in the source's `target_revision`.",
	},
	{
		Code: codes.ImageSpellingMismatch, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The Pods run the image under another spelling or a mirror's name, and the updater compares the text.",
		Fix:   "Write `name` as the Pods spell it.",
	},
	{
		Code: codes.ImageRunningTwice, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "Several tags of one repository run, and the updater compares every alias with the first.",
		Fix:   "Give each variant its own repository.",
	},
	{
		Code: codes.HelmParameterCollision, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "Two images set the same Helm parameter, often the default one, and the last wins. It is a finding where only the source shows that Helm is used.",
		Fix:   "Give each its own `helm { image_name, image_tag }`.",
	},
	{
		Code: codes.HelmTargetInvalid, Needs: Config, Severity: Error, Handling: Reported,
		Cause: "The image's name and its tag go to the same Helm parameter, or a setting holds a value where the parameter's path belongs.",
		Fix:   "Write the paths that the chart's `values.yaml` uses. If the chart takes `name:tag` in one value, use `image_spec`.",
	},
	{
		Code: codes.KustomizeEntryCollision, Needs: Config | Cluster, Severity: Error, Handling: Reported,
		Cause: "The updater takes the Kustomize entries of two images for one, so it deploys the wrong image or never updates one of them. " +
			"That happens if they have the same name in the manifests, the same path on two registries, or a registry with a port.",
		Fix: "Give each image its own name in the manifests, and put that name in `kustomize { image_name }`. " +
			"Two images with the same path also need updater 1.3 or later.",
	},
	{
		Code: codes.TargetTypeMismatch, Needs: Config | Cluster, Severity: Error, Handling: Reported,
		Cause: "The image's target is for another kind of source, or a plugin or hydrator source has nowhere to take the tag.",
		Fix:   "Use the block that fits the source: `helm`, `kustomize` or `plugin`.",
	},
	{
		Code: codes.TargetBothKinds, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "One alias has Helm and Kustomize settings. Since 1.1 the whole Application is skipped.",
		Fix:   "Keep those that fit the source.",
	},
}

var writeBackEntries = []Entry{
	{
		Code: codes.WriteBackReverted, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "An ApplicationSet or a parent Application owns the spec, and undoes what the updater writes there. `argoimage_application` never does.",
		Fix: "Write back to git, or have the owner ignore the updater's entries. `argoimage_application_set` does that itself. " +
			"For a set that is kept elsewhere, the function `application_set_rules` gives the rules.",
	},
	{
		Code: codes.NoAutoSync, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "The updater has written a new tag, and without automated sync nothing deploys it.",
		Fix:   "Sync the Application, or add `sync_policy { automated {} }`.",
	},
	{
		Code: codes.UpdaterDropsField, Versions: before(1, 3, 0), Needs: Config, Severity: Error, Handling: Reported,
		Cause: "The updater writes back the whole spec without the fields that its Argo CD library lacks. Losing `automated.enabled = false` turns automated sync on.",
		Fix:   "Upgrade the updater, write back to git, or remove the field.",
	},
	{
		Code: codes.AppNameAmbiguous, Versions: before(1, 0, 0), Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "Two namespaces have an Application of this name, so `argocd` write-back fails. A plan looks for this only when the wiring changes; the data sources always do.",
		Fix:   "Rename one, or start the updater with `--application-namespace`.",
	},
	{
		Code: codes.OverrideNotDeployed, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The Application is Synced to a spec that holds a new tag, yet no Pod runs it.",
		Fix:   "Set the parameter that the chart reads, or delete a leftover `.argocd-source-…yaml` from git.",
	},
	{
		Code: codes.OverrideOrphaned, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "The spec holds an entry that the updater wrote and no longer maintains, so the image is frozen at that tag.",
		Fix:   "Put the tag where it now belongs, then set `prune_overrides = true`.",
	},
	{
		Code: codes.StartingValueIgnored, Needs: Config, Severity: Warning, Handling: Reported,
		Cause: "An edited parameter or image is one that the updater owns. It is a starting value, written only while absent.",
		Fix:   "Deploy a tag with `pin`.",
	},
	{
		Code: codes.MethodInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The write-back method or the form of its credentials is unknown, so nothing is written.",
		Fix:   "Write `argocd` or `git`, and for credentials `repocreds` or `secret:<namespace>/<name>`.",
	},
	{
		Code: codes.GitSettingsIgnored, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "A branch, target or repository is set, but the method is `argocd`.",
		Fix:   "Set `method = \"git\"`, or remove them.",
	},
	{
		Code: codes.GitRepositoryNotGit, Needs: Config, Severity: Error, Handling: Reported,
		Cause: "The source is a chart repository, and the updater would try to commit to it.",
		Fix:   "Set `repository`, `branch`, `target` and `path` to a values file in git.",
	},
	{
		Code: codes.GitBranchInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The branch has a second colon or a bad template. It is a finding where the base is a commit, a tag or a chart's version, and where this updater cannot make a branch's name of `push_branch`.",
		Fix:   "Set `branch` to a branch that exists.",
	},
	{
		Code: codes.GitBranchNotTracked, Needs: Config | Git, Severity: Warning, Handling: Reported,
		Cause: "Commits land on a branch that the Application does not follow.",
		Fix:   "Make `branch` the `target_revision`. To review changes first, use `push_branch`.",
	},
	{
		Code: codes.GitTargetInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The target is a bare path, or names the kustomization file in place of its directory. A file may be overwritten. It is a finding where the updater cannot edit the file that is in git.",
		Fix:   "Set `target` to `helmvalues` or `kustomization`, and `path`.",
	},
	{
		Code: codes.GitTargetNotRead, Needs: Config | Git, Severity: Error, Handling: Reported,
		Cause: "The updater commits to a file that the Application does not render, or that a later file overrides.",
		Fix:   "Add the file to `value_files`, or correct `path`.",
	},
	{
		Code: codes.ForceUpdateRepeatsPullRequest, Versions: sincePullRequests, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "A forced image that no Pod runs always looks out of date. Once git has the newest tag, the updater tries to open " +
			"an empty pull request in every cycle, and fails.",
		Fix: "Use `push_branch` in place of `pull_request`.",
	},
	{
		Code: codes.HelmvaluesNeedsPaths, Versions: before(1, 3, 0), Needs: Config, Severity: Error, Handling: Reported,
		Cause: "With the target `helmvalues`, an image lacks an alias or one of its two paths, so it is not committed.",
		Fix:   "Set `alias`, and `helm { image_name, image_tag }` or `image_spec`.",
	},
	{
		Code: codes.HelmvaluesOverwritten, Versions: since(1, 0, 0).before(1, 0, 1), Needs: Config, Severity: Error, Handling: Reported,
		Cause: "The values file is replaced by the content of an override file.",
		Fix:   "Upgrade the updater.",
	},
	{
		Code: codes.HelmvaluesImageNotRunning, Versions: since(1, 0, 1).before(1, 2, 0), Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "With the target `helmvalues`, an image that is not running fails the whole commit, or has its constraint written as its tag.",
		Fix:   "Set `force_update`, remove the image, or upgrade the updater.",
	},
	{
		Code: codes.HelmvaluesMaskedBySpec, Needs: Config | Cluster, Severity: Error, Handling: Reported,
		Cause: "The Application sets the image's tag itself, which beats the values file that the updater commits to.",
		Fix:   "Remove the parameter or the inline value. Remove a leftover of `argocd` write-back with `prune_overrides`.",
	},
	{
		Code: codes.OverrideFileMasksSpec, Needs: Config | Git, Severity: Warning, Handling: Reported,
		Cause: "The list in `.argocd-source-…yaml` replaces the Application's. Other Helm parameters go stale, and since 1.3 are lost. A file left from git write-back hides `argocd` write-back too.",
		Fix:   "Use the target `helmvalues`, or move parameters to `values_object`. Delete the file when leaving git write-back.",
	},
	{
		Code: codes.OverrideFileCopiesParameters, Versions: before(1, 3, 0), Needs: Config, Severity: Warning, Handling: Reported,
		Cause: "Every Helm parameter is committed to the override file, and one looks like a secret.",
		Fix:   "Use the target `helmvalues`, or take the secret out of the parameters.",
	},
	{
		Code: codes.OverrideFileLeftover, Needs: Git, Severity: Error, Handling: Reported,
		Cause: "An `.argocd-source` file in the source's directory hides what the updater writes elsewhere. Git write-back leaves one behind.",
		Fix:   "Put the running tag where the updater now writes, then delete the file.",
	},
	{
		Code: codes.OverrideFileMisnamed, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The updater is wrong about Argo CD's namespace, so it commits an override file under a name that Argo CD does not read.",
		Fix:   "Start the updater with `--argocd-namespace`, or set `target`.",
	},
	{
		Code: codes.GitHostKeyUnknown, Needs: Cluster | Git, Severity: Error, Handling: Reported,
		Cause: "With `repocreds` over SSH, Argo CD's known hosts do not have the key that the git server shows.",
		Fix:   "Add the server's keys with `argoimage_known_host`.",
	},
	{
		Code: codes.GitLoginRefused, Needs: Git, Severity: Error, Handling: Reported,
		Cause: "The git server does not let the updater's credentials read the repository, or has no such repository.",
		Fix:   "Renew the token or key, give it access, or correct the URL.",
	},
	{
		Code: codes.GitPushDenied, Needs: Git, Severity: Error, Handling: Reported,
		Cause: "The updater's credentials may read the repository, but not push to it. A protected branch is not seen.",
		Fix:   "Give the token, key or App write access.",
	},
	{
		Code: codes.GitBranchMissing, Needs: Git, Severity: Error, Handling: Reported,
		Cause: "The branch that the updater starts its commits from does not exist.",
		Fix:   "Create the branch, or correct `branch` or `target_revision`.",
	},
	{
		Code: codes.GitTargetMissing, Needs: Git, Severity: Error, Handling: Reported,
		Cause: "The target is `kustomization`, and its directory has none. The updater does not create one.",
		Fix:   "Correct `path`, or add the kustomization.",
	},
	{
		Code: codes.CommitNotDeployed, Needs: Cluster | Git, Severity: Error, Handling: Reported,
		Cause: "The Application is Synced to a commit that holds the new tag, and no Pod runs it.",
		Fix:   "Set `helm { image_name, image_tag }` or `kustomize { image_name }` to what the manifests use.",
	},
}
