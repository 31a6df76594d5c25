package resources

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var _ datasource.DataSourceWithConfigure = (*applicationsData)(nil)

type applicationsData struct{ dataSource }

// NewApplicationsData returns the data source argoimage_applications.
func NewApplicationsData() datasource.DataSource {
	return &applicationsData{dataSource{typeName: "argoimage_applications", doc: applicationsDataDoc, fields: applicationsDataFields}}
}

type applicationsDataArguments struct {
	ApplicationSet string `json:"application_set"`
	Settle         string `json:"settle"`
}

const applicationsDataDoc = "Lists Applications with their images and findings, whoever manages them. " +
	"Use it for an audit, or to import many at once. " + readsRemotesDoc

var applicationsDataFields = filterFields.With(
	tfschema.String("application_set", "List only the Applications of this ApplicationSet, given by name or as `namespace/name`."),
	tfschema.String("settle", "How long to wait in total for images that are behind, such as `10m`. "+
		"Those that are still not live get the error `update-stuck`. "+
		"By default it does not wait, and they get the warning `image-behind`.").CheckEvenEmpty(checkDuration),
	ignoreFindingsField,
	outputObjects("applications", "The Applications, sorted by namespace and name.", auditFields.With(
		tfschema.String("name", "The Application's name."),
		tfschema.String("namespace", "The Application's namespace."),
	)...),
	outputObjects("causes", "The findings of all Applications, with each cause once. Errors come first. "+
		"If a cause has a different message for each Application, the first one is given.", findingFields.With(
		tfschema.Strings("applications", "The ids of the Applications that the cause affects."),
	)...),
	tfschema.OptionalBool("all_live", "Whether every image is `live`, or held back by a sync window, a pause or a pending merge. "+
		"It is false if a finding is an error, if something could not be seen, and if no image is tracked.").ReadOnly(),
	tfschema.String("report", "A table of the images and their stages, followed by the causes. "+
		"It is the text that `argoimage status` prints.").ReadOnly(),
)

func (d *applicationsData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	arguments, filter := argumentsOf[applicationsDataArguments](d.fields, req.Config.Raw), filterOf(req.Config.Raw)
	request := audit.FleetAudit{
		Query:        filter.query(d.run, &resp.Diagnostics),
		Applications: filter.list(ctx, d.run, &resp.Diagnostics),
		Ignored:      ignoredCodes(req.Config.Raw),
	}
	if resp.Diagnostics.HasError() {
		return
	}
	set := strings.TrimSpace(arguments.ApplicationSet)
	if set != "" {
		request.Applications = generatedBy(set, request.Applications, &resp.Diagnostics)
	}
	request.Unfiltered = set == "" && filter.Project == "" && request.Query.Selector == ""
	if settle, err := parseDuration(arguments.Settle); err == nil {
		request.Settle = &settle
	}

	result, unchecked, err := d.run.Auditor.AuditApplications(ctx, request)
	resp.Diagnostics.Append(diagnosticsOf(unchecked, nil)...)
	if err != nil {
		all := object.Ref{Namespace: request.Query.Namespace, Name: "*"}
		resp.Diagnostics.Append(applicationType.failed("audit", all, err))
		return
	}
	resp.State.Raw = stateOf(d.fields, req.Config.Raw, result)
}

// generatedBy returns the Applications of a set, given by name or id. It warns if there are none, as after a misspelling,
// because an audit of nothing has no findings.
func generatedBy(set string, applications []object.Object, diags *diag.Diagnostics) []object.Object {
	applications = slices.DeleteFunc(applications, func(live object.Object) bool {
		owner := object.Ref{Namespace: live.Ref().Namespace, Name: appset.OwnerOf(live)}
		return owner.Name == "" || set != owner.Name && set != owner.String()
	})
	if len(applications) == 0 {
		diags.AddAttributeWarning(path.Root("application_set"), fmt.Sprintf("No Application belongs to the set %s", set),
			"Nothing was audited. Check the set's name and the other filters.")
	}
	return applications
}
