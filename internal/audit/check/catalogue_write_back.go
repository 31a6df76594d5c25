package check

import "github.com/argoimage/terraform-provider-argoimage/internal/model/finding"

var writeBackEntries = []Entry{
	{
		Code: finding.WriteBackReverted, Needs: Cluster, Severity: Error,
		Cause: "An ApplicationSet or a parent Application owns the spec, and undoes what the updater writes there. " +
			"`argoimage_application` never does.",
		Fix: "Write back to git, or have the owner ignore the updater's entries. `argoimage_application_set` does " +
			"that itself. For a set that is kept elsewhere, the function `application_set_rules` gives the rules.",
		Exception: "the owner is a parent Application, which undoes the change only when it syncs",
		Example: `
			# An ApplicationSet with no ignoreApplicationDifferences generates this Application.
			write_back { method = "argocd" }`,
	},
	{
		Code: finding.NoAutoSync, Needs: Cluster, Severity: Warning,
		Cause: "The updater has written a new tag, and without automated sync nothing deploys it.",
		Fix:   "Sync the Application, or add `sync_policy { automated {} }`.",
		Example: `
			# The Application has no sync_policy { automated {} }.
			write_back { method = "argocd" }`,
	},
	{
		Code: finding.UpdaterDropsField, Versions: before(1, 3, 0), Needs: Config, Severity: Error,
		Cause: "The updater writes back the whole spec, without the fields that its Argo CD library lacks. " +
			"Losing `automated.enabled = false` turns automated sync on.",
		Fix: "Upgrade the updater, write back to git, or remove the field.",
		Example: `
			# The updater is 0.17.
			sync_policy {
			  automated { enabled = false }
			}`,
	},
	{
		Code: finding.AppNameAmbiguous, Versions: before(1, 0, 0), Needs: Cluster, Severity: Error,
		Cause: "Two namespaces have an Application of this name, so `argocd` write-back fails for both. " +
			"A plan looks for this only when the image settings change. The data sources always do.",
		Fix: "Rename one, or start the updater with `--application-namespace`.",
		Example: `
			# The namespace "staging" also has an Application "api".
			name      = "api"
			namespace = "production"`,
	},
	{
		Code: finding.OverrideNotDeployed, Needs: Cluster, Severity: Error,
		Cause:     "The spec holds a new tag and the Application is Synced, but no Pod runs that tag.",
		Fix:       "Set the parameter that the chart reads, or delete a leftover `.argocd-source-…yaml` from git.",
		Exception: "the Application is Progressing, Suspended or Degraded, so a rollout may be the cause",
		Example: `
			# The updater has set image.tag, and the chart reads api.image.tag.
			helm { image_tag = "image.tag" }`,
	},
	{
		Code: finding.OverrideOrphaned, Needs: Cluster, Severity: Warning,
		Cause: "The spec holds an entry that the updater wrote and no longer maintains. " +
			"It overrides git, so the image is frozen at that tag.",
		Fix:       "Put the tag where it now belongs, then set `prune_overrides = true`.",
		Exception: "the entry hides a kustomization that the updater now commits to",
		Example: `
			# The method was "argocd" before, and the spec still has image.tag.
			write_back { method = "git" }`,
	},
	{
		Code: finding.PruneRollsBack, Needs: Cluster, Severity: Warning,
		Cause: "`prune_overrides` removes an entry whose version is not the one in git, or git could not be read.",
		Fix:   "Commit the running version first, and then prune. See [switching write-back](switching-write-back.md).",
		Example: `
			# The updater has written 1.1.0 into the spec, and git has 1.0.0.
			prune_overrides = true`,
	},
	{
		Code: finding.PinReleased, Needs: Cluster, Severity: Warning,
		Cause: "A change removes a `pin`, so the updater deploys the newest eligible tag at its next cycle.",
		Fix:   "If you did not mean that, set `pin` again. To keep a bad tag from returning, put it in `ignore_tags`.",
		Example: `
			# The pin was "1.4.1" until this value turned null.
			pin = var.production_tag`,
	},
	{
		Code: finding.StartingValueIgnored, Needs: Config, Severity: Warning,
		Cause: "You changed a parameter or an image that the updater owns. " +
			"The provider writes such a value only while the Application has none.",
		Fix: "To deploy a tag, set `pin` on the image.",
		Example: `
			# The updater has already set image.tag to 1.4.2.
			parameter {
			  name  = "image.tag"
			  value = "2.0.0"
			}`,
	},
	{
		Code: finding.MethodInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "The updater does not know the write-back method, or the form of its credentials, so it writes nothing.",
		Fix:     "Write `argocd` or `git`, and for credentials `repocreds` or `secret:<namespace>/<name>`.",
		Example: `write_back { method = "Git" }`,
	},
	{
		Code: finding.GitSettingsIgnored, Needs: Config, Severity: Error, Handling: Refused,
		Cause:   "A branch, target or repository is set, but the method is `argocd`.",
		Fix:     "Set `method = \"git\"`, or remove them.",
		Example: `write_back { branch = "main" }`,
	},
	{
		Code: finding.GitRepositoryNotGit, Needs: Config, Severity: Error,
		Cause: "The source is a chart repository, and the updater would try to commit to it.",
		Fix:   "Set `repository`, `branch`, `target` and `path` to a values file in git.",
		Example: `
			# The source is a chart in https://charts.example.com.
			write_back { method = "git" }`,
	},
	{
		Code: finding.GitBranchInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "A branch has a name that git refuses, or `push_branch` is a template that the updater cannot use. " +
			"Or no branch is set, and the Application follows a commit, a tag, a chart's version or `refs/heads/…`. " +
			"`validate` refuses only some of these, and a plan reports the rest.",
		Fix: "Set `branch` to a branch that exists. " +
			"In `push_branch`, use `.SHA256` and `.Images`, but not `.AppName`, nor the tags of a `digest` image.",
		Exception: "the revision only looks like a tag, or the template makes all Applications share one branch",
		Example: `
			write_back {
			  method      = "git"
			  push_branch = "update-{{.AppName}}"
			}`,
	},
	{
		Code: finding.GitBranchNotTracked, Needs: Config | Git, Severity: Warning,
		Cause: "Commits land on a branch that the Application does not follow.",
		Fix:   "Make `branch` the `target_revision`. To review changes first, use `push_branch`.",
		Example: `
			# The source's target_revision is "main".
			write_back {
			  method = "git"
			  branch = "master"
			}`,
	},
	{
		Code: finding.GitTargetInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Cause: "The target is a bare path, or the path names the kustomization file in place of its directory. " +
			"The updater may then overwrite that file. A plan also reports a file in git that the updater cannot edit.",
		Fix: "Set `target` to `helmvalues` or `kustomization`, and `path`.",
		Example: `
			write_back {
			  method = "git"
			  target = "values.yaml"
			}`,
	},
	{
		Code: finding.GitTargetNotRead, Needs: Config | Git, Severity: Error,
		Cause:     "The updater commits to a file that the Application does not render, or that a later file overrides.",
		Fix:       "Add the file to `value_files`, or correct `path`.",
		Exception: "the override file goes to another repository than the source's, which may be a mirror",
		Example: `
			# The source's value_files has only values-prod.yaml.
			write_back {
			  method = "git"
			  target = "helmvalues"
			  path   = "values-production.yaml"
			}`,
	},
	{
		Code: finding.ForceUpdateRepeatsPullRequest, Versions: sincePullRequests, Needs: Cluster, Severity: Warning,
		Cause: "A forced image that no Pod runs always looks out of date. " +
			"Once git has the newest tag, the updater tries to open an empty pull request in every cycle, and fails.",
		Fix: "Use `push_branch` in place of `pull_request`.",
		Example: `
			# The image is that of a CronJob.
			force_update = true
			write_back {
			  method       = "git"
			  pull_request = "github"
			}`,
	},
	{
		Code: finding.HelmvaluesNeedsPaths, Versions: before(1, 3, 0), Needs: Config, Severity: Error,
		Cause: "With the target `helmvalues`, the updater has no default paths. " +
			"If an image lacks an alias or one of its paths, the commit fails.",
		Fix: "Set `alias`, and `helm { image_name, image_tag }` or `image_spec`.",
		Example: `
			# The target is helmvalues.
			helm { image_tag = "image.tag" }`,
	},
	{
		Code: finding.HelmvaluesOverwritten, Versions: since(1, 0, 0).before(1, 0, 1), Needs: Config, Severity: Error,
		Cause: "The updater replaces the whole values file with a list of parameters.",
		Fix:   "Upgrade the updater.",
		Example: `
			# The updater is 1.0.0.
			write_back {
			  method = "git"
			  target = "helmvalues"
			}`,
	},
	{
		Code: finding.HelmvaluesImageNotRunning, Versions: since(1, 0, 1).before(1, 2, 0),
		Needs: Cluster, Severity: Error,
		Cause: "With the target `helmvalues`, an image that is not running fails the whole commit, " +
			"or has its constraint written as its tag.",
		Fix: "Set `force_update`, remove the image, or upgrade the updater.",
		Example: `
			# The target is helmvalues, and this image is that of a CronJob.
			name = "ghcr.io/acme/nightly-report"`,
	},
	{
		Code: finding.HelmvaluesMaskedBySpec, Needs: Config | Cluster, Severity: Error,
		Cause: "The Application sets the image's tag itself. " +
			"That overrides the values file that the updater commits to.",
		Fix: "Remove the parameter or the inline value. " +
			"Remove a leftover of `argocd` write-back with `prune_overrides`.",
		Example: `
			# The target is helmvalues.
			parameter {
			  name  = "image.tag"
			  value = "1.4.2"
			}`,
	},
	{
		Code: finding.OverrideFileMasksSpec, Needs: Config | Git, Severity: Warning,
		Cause: "Without a target, the updater commits an `.argocd-source-…yaml`, " +
			"whose list replaces the Application's. Your other Helm parameters go stale, " +
			"and since 1.3 they are lost. The file also hides `argocd` write-back if you leave git.",
		Fix: "Use the target `helmvalues`, or move parameters to `values_object`. " +
			"Delete the file when leaving git write-back.",
		Exception: "parameters would be lost, or a plan leaves git write-back",
		Example: `
			# The source has a Helm parameter ingress.host.
			write_back { method = "git" }`,
	},
	{
		Code: finding.OverrideFileCopiesParameters, Versions: before(1, 3, 0), Needs: Config, Severity: Warning,
		Cause: "The updater commits every Helm parameter to the override file, and one of them looks like a secret.",
		Fix:   "Use the target `helmvalues`, or take the secret out of the parameters.",
		Example: `
			# The source has a Helm parameter db.password.
			write_back { method = "git" }`,
	},
	{
		Code: finding.OverrideFileLeftover, Needs: Git, Severity: Error,
		Cause: "An `.argocd-source` file in the source's directory hides what the updater writes elsewhere. " +
			"Git write-back leaves one behind.",
		Fix: "Put the running tag where the updater now writes, then delete the file.",
		Example: `
			# The method was "git" before, and .argocd-source-api.yaml is still there.
			write_back { method = "argocd" }`,
	},
	{
		Code: finding.OverrideFileMisnamed, Needs: Cluster, Severity: Error,
		Cause: "The updater is wrong about Argo CD's namespace, " +
			"so it commits an override file under a name that Argo CD does not read.",
		Fix: "Start the updater with `--argocd-namespace`, or set `target`.",
		Example: `
			# Argo CD runs in "argocd", and the updater in "updater", without --argocd-namespace.
			write_back {
			  method      = "git"
			  credentials = "secret:argocd/git"
			}`,
	},
	{
		Code: finding.GitHostKeyUnknown, Needs: Cluster | Git, Severity: Error,
		Cause: "With `repocreds` over SSH, Argo CD's known hosts do not have the key that the git server shows.",
		Fix:   "Add the server's keys with `argoimage_known_host`.",
		Example: `
			# Argo CD has no key for git.example.com.
			write_back {
			  method     = "git"
			  repository = "git@git.example.com:acme/deploy.git"
			}`,
	},
	{
		Code: finding.GitLoginRefused, Needs: Git, Severity: Error,
		Cause: "The git server does not let the updater's credentials read the repository, or has no such repository.",
		Fix:   "Renew the token or key, give it access, or correct the URL.",
		Example: `
			# The token in this Secret has expired.
			write_back {
			  method      = "git"
			  credentials = "secret:argocd/git"
			}`,
	},
	{
		Code: finding.GitPushDenied, Needs: Git, Severity: Error,
		Cause: "The updater's credentials may read the repository, but not push to it. " +
			"The check cannot see whether a branch is protected.",
		Fix: "Give the token, key or App write access.",
		Example: `
			# Argo CD's deploy key is read-only.
			write_back { method = "git" }`,
	},
	{
		Code: finding.GitBranchMissing, Needs: Git, Severity: Error,
		Cause: "The branch that the updater starts its commits from does not exist.",
		Fix:   "Create the branch, or correct `branch` or `target_revision`.",
		Example: `
			write_back {
			  method = "git"
			  branch = "mian"
			}`,
	},
	{
		Code: finding.GitTargetMissing, Needs: Git, Severity: Error,
		Cause: "The target is `kustomization`, but the directory has no kustomization file. " +
			"The updater does not create one.",
		Fix: "Correct `path`, or add the kustomization.",
		Example: `
			write_back {
			  method = "git"
			  target = "kustomization"
			  path   = "/overlays/prd"
			}`,
	},
	{
		Code: finding.CommitNotDeployed, Needs: Cluster | Git, Severity: Error,
		Cause:     "The Application is Synced to a commit that holds the new tag, and no Pod runs it.",
		Fix:       "Set `helm { image_name, image_tag }` or `kustomize { image_name }` to what the manifests use.",
		Exception: "the Application is Suspended or Degraded, so a rollout may be the cause",
		Example: `
			# The updater has committed image.tag, and the chart reads api.image.tag.
			helm { image_tag = "image.tag" }`,
	},
}

var setEntries = []Entry{
	{
		Code: finding.SetDropsOverrides, Needs: Cluster, Severity: Warning,
		Cause: "A change to an `argoimage_application_set` makes its controller replace the list that " +
			"holds the updater's tags. The images go back to the tags in git until the updater's next cycle. " +
			"A plan warns of this even with `checks = \"off\"`.",
		Fix: "Set `keep_overrides = \"carry\"`, or write back to git. " +
			"The warning names what is enough for this change.",
		Example: `
			# The updater has written image.tag, and this value changes.
			helm {
			  parameter {
			    name  = "replicas"
			    value = "3"
			  }
			}`,
	},
	{
		Code: finding.SetInvalid, Needs: Config, Severity: Error, Handling: Refused,
		Exception: "the set in the cluster already has the same fault",
		Cause: "Argo CD would stop at a setting of an `argoimage_application_set`, " +
			"or generate something other than what was meant: a template or a jq rule that does not parse, " +
			"a parameter that a list lacks, or a name that is invalid or given twice.",
		Fix: "Correct the setting that the plan names.",
		Example: `
			# The elements have the parameter "service".
			template {
			  name = "{{ .servce }}"
			}`,
	},
	{
		Code: finding.SetError, Needs: Cluster, Severity: Error,
		Cause: "The ApplicationSet controller reports an error on an `argoimage_application_set`, " +
			"so Applications are missing or out of date.",
		Fix: "Follow the controller's message, which the finding quotes.",
		Example: `
			# Argo CD has no project of this name.
			template {
			  project = "shop"
			}`,
	},
}
