package resources

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/sync/errgroup"
)

// surveysAtOnce is the CLI's own default parallelism.
const surveysAtOnce = 10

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
			"namespace":     inputText(filterNamespaceDoc),
			"project":       inputText(filterProjectDoc),
			"match_labels":  schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: filterLabelsDoc},
			"ignore_checks": ignoreChecksAttribute(),
			"applications": outputObjects("The Applications, sorted by namespace and name.", map[string]schema.Attribute{
				"id":        outputText("`namespace/name`, which is also the id to import it by."),
				"name":      outputText("Its name."),
				"namespace": outputText("Its namespace."),
				"project":   outputText("Its Argo CD project."),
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
	found := model.list(ctx, d.config, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	model.Applications = make([]listedModel, len(found))
	gaps, ignored := make([]diag.Diagnostics, len(found)), ignoredCodes(req.Config)
	var group errgroup.Group
	group.SetLimit(surveysAtOnce)
	for i, live := range found {
		group.Go(func() error {
			ref, report := live.Ref(), d.config.liveFindings(ctx, live, false, ignored, &gaps[i])
			model.Applications[i] = listedModel{ref.String(), ref.Name, ref.Namespace, projectOf(live), d.findingModels(report.Findings, ignored)}
			return nil
		})
	}
	_ = group.Wait()
	resp.Diagnostics.Append(slices.Concat(gaps...)...)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
