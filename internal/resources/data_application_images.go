package resources

import (
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
)

const readsRemotesDoc = "It reads the registries and git every time, unless `check_registries` or `check_git` is `never`."

// auditModel holds the attributes that both Application data sources give for an Application.
type auditModel struct {
	ID       types.String   `tfsdk:"id"`
	Project  types.String   `tfsdk:"project"`
	Sync     types.String   `tfsdk:"sync"`
	Health   types.String   `tfsdk:"health"`
	Images   []imageModel   `tfsdk:"images"`
	Findings []findingModel `tfsdk:"findings"`
}

type imageModel struct {
	Alias        types.String `tfsdk:"alias"`
	Name         string       `tfsdk:"name"`
	Stage        string       `tfsdk:"stage"`
	EligibleTag  types.String `tfsdk:"eligible_tag"`
	WrittenTag   types.String `tfsdk:"written_tag"`
	CommittedTag types.String `tfsdk:"committed_tag"`
	RunningTag   types.String `tfsdk:"running_tag"`
	RunningTags  []string     `tfsdk:"running_tags"`
	StableTag    types.String `tfsdk:"stable_tag"`
	StableSince  types.String `tfsdk:"stable_since"`
}

// withAuditAttributes adds the attributes of an auditModel to others.
func withAuditAttributes(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	const untilSeen = " Null until Argo CD first reports it."
	attributes["id"] = outputString("The Application's `namespace/name`, which is also its import id.")
	attributes["project"] = outputString("The Application's Argo CD project.")
	attributes["sync"] = outputString("The sync status: `Synced`, `OutOfSync` or `Unknown`." + untilSeen)
	attributes["health"] = outputString("The health status: `Healthy`, `Progressing`, `Degraded`, `Suspended`, " +
		"`Missing` or `Unknown`." + untilSeen)
	attributes["findings"] = findingsAttribute("What keeps the Application's images from updating as intended.")
	attributes["images"] = outputObjects("The tracked images. A tag with a digest is given as `tag@sha256:…`.",
		map[string]schema.Attribute{
			"alias": outputString("The image's alias, or null."),
			"name":  outputString("The image's registry and repository."),
			"stage": outputString("How far `eligible_tag` has come: `not-written`, `not-synced`, `rolling-out`, " +
				"`failing` or `live`. It is `unknown` if no tag is eligible, or if something could not be read."),
			"eligible_tag": outputString("The tag that the updater would pick now. " +
				"Null if there is none, or if the registry was not read."),
			"written_tag": outputString("The tag in the Application's spec, or null. Git write-back does not write one."),
			"committed_tag": outputString("The tag in the file that git write-back edits. " +
				"Null if there is none, or if git was not read."),
			"running_tag": outputString("The tag that the updater compares with: the first that it finds among the " +
				"Pods, or null. That tag may be failing, so promote `stable_tag` instead."),
			"running_tags": outputStrings("Every tag that the Pods run, sorted."),
			"stable_tag": outputString("The one tag that runs while the Application is Synced and Healthy. " +
				"Null if the Application is not both, or if no Pod runs the image."),
			"stable_since": outputString("When the Application was last synced or became Healthy, whichever is later, " +
				"in RFC 3339. Null without a `stable_tag`."),
		})
	return attributes
}

func statusOf(audited audit.Audit) application.Status {
	view, _ := application.ViewOf(audited.Live) // The CRD gives it that shape.
	return view.Status
}

func auditModelOf(audited audit.Audit) auditModel {
	status := statusOf(audited)
	model := auditModel{
		ID:       types.StringValue(audited.Live.Ref().String()),
		Project:  types.StringValue(projectOf(audited.Live)),
		Sync:     stringOrNull(status.Sync.Status),
		Health:   stringOrNull(status.Health.Status),
		Images:   []imageModel{},
		Findings: findingModels(audited.Findings),
	}
	for _, image := range audited.Images {
		var since string
		if !image.StableSince.IsZero() {
			since = image.StableSince.UTC().Format(time.RFC3339)
		}
		model.Images = append(model.Images, imageModel{
			Alias:        stringOrNull(image.Alias),
			Name:         image.Name,
			Stage:        string(image.Stage),
			EligibleTag:  stringOrNull(image.Eligible),
			WrittenTag:   stringOrNull(image.Written),
			CommittedTag: stringOrNull(image.Committed),
			RunningTag:   stringOrNull(image.Running),
			RunningTags:  append([]string{}, image.RunningTags...),
			StableTag:    stringOrNull(image.StableTag),
			StableSince:  stringOrNull(since),
		})
	}
	return model
}
