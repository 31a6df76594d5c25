package resources

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const readsRemotesDoc = "It reads the registries and git every time, unless `check_registries` or `check_git` is `never`."

const untilSeenDoc = " Null until Argo CD first reports it."

// auditFields are the attributes that both data sources give for an Application.
var auditFields = tfschema.Fields{
	tfschema.String("id", "The Application's `namespace/name`, which is also its import id.").ReadOnly(),
	tfschema.String("project", "The Application's Argo CD project.").ReadOnly(),
	tfschema.String("sync", "The sync status: `Synced`, `OutOfSync` or `Unknown`."+untilSeenDoc).ReadOnly(),
	tfschema.String("health", "The health status: `Healthy`, `Progressing`, `Degraded`, `Suspended`, "+
		"`Missing` or `Unknown`."+untilSeenDoc).ReadOnly(),
	findingsField("What keeps the Application's images from updating as intended."),
	outputObjects("images", "The tracked images. A tag with a digest is given as `tag@sha256:…`.",
		tfschema.String("alias", "The image's alias, or null."),
		tfschema.String("name", "The image's registry and repository."),
		tfschema.String("stage", "How far `eligible_tag` has come: `not-written`, `not-synced`, `rolling-out`, "+
			"`failing` or `live`. It is `unknown` if no tag is eligible, or if something could not be read."),
		tfschema.String("eligible_tag", "The tag that the updater would pick now. "+
			"Null if there is none, or if the registry was not read."),
		tfschema.String("written_tag", "The tag in the Application's spec, or null. Git write-back does not write one."),
		tfschema.String("committed_tag", "The tag in the file that git write-back edits. "+
			"Null if there is none, or if git was not read."),
		tfschema.String("running_tag", "The tag that the updater compares with: the first that it finds among the "+
			"Pods, or null. That tag may be failing, so promote `stable_tag` instead."),
		tfschema.Strings("running_tags", "Every tag that the Pods run, sorted."),
		tfschema.String("stable_tag", "The tag that Pods run and that every workload has rolled out. "+
			"Null if there is none, if the Application is not Synced, or if the sync of that tag has failed."),
		tfschema.String("stable_since", "When the Application was last synced or its health last changed, whichever is later, "+
			"in RFC 3339. Null without a `stable_tag`."),
		outputObjects("workloads", "The workloads that have the image. What the provider could not see of one is null.",
			tfschema.String("kind", "`Deployment`, `StatefulSet`, `DaemonSet`, `CronJob` or `Rollout`, or `Job` for one whose Pod fails."),
			tfschema.String("namespace", "The workload's namespace."),
			tfschema.String("name", "The workload's name."),
			tfschema.String("tag", "The tag in its template."),
			tfschema.Int("ready", "How many ready Pods have that tag."),
			tfschema.Int("desired", "How many Pods it is meant to have."),
			tfschema.String("reason", "Why it has not rolled that tag out, such as `CrashLoopBackOff` or `OnDelete`, or null."),
		),
	),
}
