package resources

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var _ datasource.DataSourceWithConfigure = (*applicationsData)(nil)

type applicationsData struct{ dataSource }

// NewApplicationsData returns the data source argoimage_applications.
func NewApplicationsData() datasource.DataSource {
	return &applicationsData{dataSource{typeName: "argoimage_applications", validated: settleFields}}
}

type applicationsDataModel struct {
	applicationFilter
	ApplicationSet types.String  `tfsdk:"application_set"`
	Settle         types.String  `tfsdk:"settle"`
	IgnoreChecks   types.Set     `tfsdk:"ignore_checks"`
	Applications   []listedModel `tfsdk:"applications"`
	Causes         []causeModel  `tfsdk:"causes"`
}

type listedModel struct {
	Name      string `tfsdk:"name"`
	Namespace string `tfsdk:"namespace"`
	auditModel
}

type causeModel struct {
	findingModel
	Applications []string `tfsdk:"applications"`
}

// settleFields only validate settle. Required makes the check run on an empty string too, and still allows null.
var settleFields = tfschema.Fields{tfschema.String("settle", "").Required().Check(checkDuration)}

func (d *applicationsData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists Applications with their images and findings, whoever manages them. " +
			"Use it for an audit, or to import many at once. " + readsRemotesDoc,
		Attributes: map[string]schema.Attribute{
			"namespace": inputString(filterNamespaceDoc),
			"project":   inputString(filterProjectDoc),
			"match_labels": schema.MapAttribute{
				Optional: true, ElementType: types.StringType, MarkdownDescription: filterLabelsDoc,
			},
			"application_set": inputString("List only the Applications of this ApplicationSet, " +
				"given by name or as `namespace/name`."),
			"settle": inputString("How long to wait in total for images that are behind, such as `10m`. " +
				"Those that are still not live get the error `update-stuck`. " +
				"By default it does not wait, and they get the warning `image-behind`."),
			"ignore_checks": ignoreChecksAttribute(),
			"applications": outputObjects("The Applications, sorted by namespace and name.",
				withAuditAttributes(map[string]schema.Attribute{
					"name":      outputString("The Application's name."),
					"namespace": outputString("The Application's namespace."),
				})),
			"causes": causesAttribute(),
		},
	}
}

func causesAttribute() schema.Attribute {
	attributes := findingAttributes()
	attributes["applications"] = outputStrings("The ids of the Applications that the cause affects.")
	return outputObjects("The findings of all Applications, with each cause once. Errors come first. "+
		"If a cause has a different message for each Application, the first one is given.", attributes)
}

func (d *applicationsData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model applicationsDataModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	request := audit.FleetAudit{
		Query:        model.query(d.run, &resp.Diagnostics),
		Applications: model.list(ctx, d.run, &resp.Diagnostics),
		Ignored:      ignoredCodes(req.Config.Raw),
	}
	if resp.Diagnostics.HasError() {
		return
	}
	if set := strings.TrimSpace(model.ApplicationSet.ValueString()); set != "" {
		request.Applications = generatedBy(set, request.Applications, &resp.Diagnostics)
	}
	if settle, err := parseDuration(model.Settle.ValueString()); err == nil {
		request.Settle = &settle
	}

	audits, unchecked, err := d.run.Auditor.AuditApplications(ctx, request)
	resp.Diagnostics.Append(diagnosticsOf(unchecked, nil)...)
	if err != nil {
		all := object.Ref{Namespace: request.Query.Namespace, Name: "*"}
		resp.Diagnostics.Append(applicationType.failed("audit", all, err))
		return
	}
	model.Applications = []listedModel{}
	var findings []finding.Finding
	for _, audited := range audits {
		ref := audited.Live.Ref()
		model.Applications = append(model.Applications, listedModel{ref.Name, ref.Namespace, auditModelOf(audited)})
		for _, f := range audited.Findings {
			f.Applications = []string{ref.String()}
			findings = append(findings, f)
		}
	}
	model.Causes = []causeModel{}
	for _, cause := range finding.Causes(findings) {
		model.Causes = append(model.Causes, causeModel{findingModelOf(cause), cause.Applications})
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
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
