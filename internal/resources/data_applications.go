package resources

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

const (
	allNamespaces = "*"
	// surveysAtOnce is the CLI's own default parallelism.
	surveysAtOnce = 10
)

var _ datasource.DataSourceWithConfigure = (*applicationsData)(nil)

type applicationsData struct{ dataSource }

// NewApplicationsData returns the data source argoimage_applications.
func NewApplicationsData() datasource.DataSource { return &applicationsData{} }

type applicationsDataModel struct {
	Namespace    types.String            `tfsdk:"namespace"`
	Project      types.String            `tfsdk:"project"`
	MatchLabels  map[string]types.String `tfsdk:"match_labels"`
	IgnoreChecks types.Set               `tfsdk:"ignore_checks"`
	Applications []listedModel           `tfsdk:"applications"`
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
			"namespace":     inputText("The namespace to list, or `*` for all. Default: the provider's."),
			"project":       inputText("Only Applications of this Argo CD project. Default: all."),
			"match_labels":  schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Only Applications that have all these labels."},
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
	namespace := cmp.Or(strings.TrimSpace(model.Namespace.ValueString()), d.config.Namespace)
	query := object.Query{Selector: labelSelector(model.MatchLabels, &resp.Diagnostics)}
	if namespace != allNamespaces && namespace != "" {
		query.Namespace = namespace
		if err := object.CheckNamespace(namespace); err != nil {
			resp.Diagnostics.AddAttributeError(path.Root("namespace"), "Invalid namespace", tfschema.Sentence(err))
		}
	}
	if resp.Diagnostics.HasError() {
		return
	}
	var found []object.Object
	store, err := d.applications(namespace)
	if err == nil {
		found, err = store.List(ctx, query)
	}
	if err != nil {
		resp.Diagnostics.Append(applicationSubject.failed("list", object.Ref{Namespace: query.Namespace, Name: "*"}, err))
		return
	}
	if project := strings.TrimSpace(model.Project.ValueString()); project != "" {
		found = slices.DeleteFunc(found, func(live object.Object) bool { return projectOf(live) != project })
	}
	slices.SortFunc(found, func(a, b object.Object) int {
		return cmp.Or(cmp.Compare(a.Ref().Namespace, b.Ref().Namespace), cmp.Compare(a.Ref().Name, b.Ref().Name))
	})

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

// projectOf returns an Application's project. Argo CD takes an empty one for "default".
func projectOf(live object.Object) string { return cmp.Or(live.Ref().Project, "default") }

// labelSelector refuses what cannot be a label, so that no value is read as a selector's syntax.
func labelSelector(match map[string]types.String, diags *diag.Diagnostics) string {
	set := labels.Set{}
	for key, value := range match {
		label := labels.Set{strings.TrimSpace(key): strings.TrimSpace(value.ValueString())}
		if _, err := labels.ValidatedSelectorFromSet(label); err != nil || value.IsNull() {
			diags.AddAttributeError(path.Root("match_labels").AtMapKey(key), "Invalid label", fmt.Sprintf("No Application can have the label %q = %s. "+
				`Write one key and one exact value, each of up to 63 letters, digits, "-", "_" and "."; a key may have a prefix such as "example.com/".`, key, value))
		}
		set = labels.Merge(set, label)
	}
	return set.String()
}
