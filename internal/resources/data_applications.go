package resources

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/sync/errgroup"

	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
)

// surveysInParallel is the CLI's own default parallelism.
const surveysInParallel = 10

var _ datasource.DataSourceWithConfigure = (*applicationsData)(nil)

type applicationsData struct{ dataSource }

// NewApplicationsData returns the data source argoimage_applications.
func NewApplicationsData() datasource.DataSource { return &applicationsData{} }

type applicationsDataModel struct {
	applicationFilter
	IgnoreChecks types.Set     `tfsdk:"ignore_checks"`
	Applications []listedModel `tfsdk:"applications"`
}

type listedModel struct {
	ID        string         `tfsdk:"id"`
	Name      string         `tfsdk:"name"`
	Namespace string         `tfsdk:"namespace"`
	Project   string         `tfsdk:"project"`
	Findings  []findingModel `tfsdk:"findings"`
}

func (d *applicationsData) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_applications"
}

func (d *applicationsData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Applications with their findings, whoever manages them: for an audit, or to import many at once. " +
			"It calls the registries on every read, unless `check_registries` is `never`.",
		Attributes: map[string]schema.Attribute{
			"namespace":     inputString(filterNamespaceDoc),
			"project":       inputString(filterProjectDoc),
			"match_labels":  schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: filterLabelsDoc},
			"ignore_checks": ignoreChecksAttribute(),
			"applications": outputObjects("The Applications, sorted by namespace and name.", map[string]schema.Attribute{
				"id":        outputString("`namespace/name`, which is also the id to import it by."),
				"name":      outputString("Its name."),
				"namespace": outputString("Its namespace."),
				"project":   outputString("Its Argo CD project."),
				"findings":  findingsAttribute("What keeps its images from updating as meant."),
			}),
		},
	}
}

func (d *applicationsData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model applicationsDataModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	found := model.list(ctx, d.session, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	model.Applications = make([]listedModel, len(found))
	unchecked, ignored := make([][]session.Diagnostic, len(found)), ignoredCodes(req.Config.Raw)
	var group errgroup.Group
	group.SetLimit(surveysInParallel)
	for i, live := range found {
		group.Go(func() error {
			var report survey.Report
			report, unchecked[i] = d.session.AuditApplication(ctx, live, false, ignored)
			ref := live.Ref()
			model.Applications[i] = listedModel{ref.String(), ref.Name, ref.Namespace, projectOf(live), findingModels(report.Findings)}
			return nil
		})
	}
	_ = group.Wait()
	resp.Diagnostics.Append(diagnosticsOf(slices.Concat(unchecked...), nil)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
