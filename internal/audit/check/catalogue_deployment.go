package check

import "github.com/argoimage/terraform-provider-argoimage/internal/model/finding"

var deploymentEntries = []Entry{
	{
		Code: finding.ImageBehind, Needs: Cluster | Registry, Severity: Warning,
		Cause: "The eligible tag is not live. " +
			"That is normal for a few minutes after a push, so only the data sources report it.",
		Fix: "Wait, or set `settle` to tell a tag that is on its way from one that is stuck.",
		Example: `
			# 1.1.0 has just been pushed, and 1.0.0 runs.
			data "argoimage_applications" "all" {}`,
	},
	{
		Code: finding.UpdateStuck, Needs: Cluster | Registry, Severity: Error,
		Cause: "The eligible tag is still not live after `settle`, whatever the cause.",
		Fix:   "Correct what the other findings name. If there are none, the message gives the stage, and where to look.",
		Example: `
			# 1.1.0 was pushed yesterday, and 1.0.0 still runs.
			data "argoimage_applications" "all" {
			  settle = "10m"
			}`,
	},
	{
		Code: finding.RolloutFailing, Needs: Cluster, Severity: Error,
		Cause: "Pods run the new tag, and the Application is Degraded. A Deployment whose Pods crash is only " +
			"Progressing until its `progressDeadlineSeconds` have passed, by default ten minutes.",
		Fix: "Push a tag that works, or roll back with `pin` or `ignore_tags`.",
		Example: `
			# The Pods of 1.1.0 crash.
			image {
			  name       = "ghcr.io/acme/api"
			  constraint = "~1"
			}`,
	},
	{
		Code: finding.UpdaterReportsError, Versions: withResources, Needs: Cluster, Severity: Error,
		Cause: "The status of an `ImageUpdater` that covers the Application has an error. " +
			"The updater writes a status since 1.2, and does not say there which Application failed.",
		Fix:       "Read the updater's log.",
		Exception: "only some images failed, and those of this Application are up to date",
		Example: `
			# The status of this ImageUpdater has the condition Error.
			application_ref {
			  name_pattern    = "*"
			  use_annotations = true
			}`,
	},
	{
		Code: finding.UpdaterForbidden, Needs: Cluster, Severity: Error,
		Cause: "The updater's service account may not list the Application or, under `argocd` write-back, update it.",
		Fix:   "Bind the account to a Role for `applications` in the Application's namespace.",
		Example: `
			# The updater's Role covers only the namespace argocd.
			namespace = "shop"`,
	},
	{
		Code: finding.ProjectForbids, Needs: Cluster, Severity: Error,
		Cause: "The project does not exist, or it forbids the repository, " +
			"the destination or the Application's own namespace.",
		Fix: "Correct the Application, or add to the project's `sourceRepos`, `destinations` or `sourceNamespaces`.",
		Example: `
			# The project is called shop.
			project = "shpo"`,
	},
	{
		Code: finding.DestinationInvalid, Needs: Config | Cluster, Severity: Error,
		Cause: "The destination has neither or both of `server` and `name`, " +
			"or names a cluster that Argo CD does not have.",
		Fix: "Name one cluster that Argo CD has, by `server` or by `name`.",
		Example: `
			destination {
			  namespace = "api"
			}`,
	},
	{
		Code: finding.NamespaceNotEnabled, Needs: Cluster, Severity: Error,
		Cause: "The Application is in a namespace that Argo CD does not watch. Argo CD reports nothing about it.",
		Fix: "Add the namespace to Argo CD's `application.namespaces`, " +
			"or put the Application in Argo CD's own namespace.",
		Example: `
			# Argo CD runs in argocd, and its application.namespaces is not set.
			namespace = "shop"`,
	},
	{
		Code: finding.SyncWindowClosed, Needs: Cluster, Severity: Warning,
		Cause: "A sync window of the project holds a new tag back. Such an image does not count as stuck.",
		Fix:   "Wait until the window allows a sync, or change the project's `syncWindows`.",
		Example: `
			# This project denies syncs at night, and the updater has written 1.1.0.
			project = "production"`,
	},
}
