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
		tfschema.String("stable_tag", "The one tag that runs while the Application is Synced and Healthy. "+
			"Null if the Application is not both, or if no Pod runs the image."),
		tfschema.String("stable_since", "When the Application was last synced or became Healthy, whichever is later, "+
			"in RFC 3339. Null without a `stable_tag`."),
	),
}
