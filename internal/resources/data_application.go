package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

var _ datasource.DataSourceWithConfigure = (*applicationData)(nil)

type applicationData struct{ dataSource }

// NewApplicationData returns the data source argoimage_application.
func NewApplicationData() datasource.DataSource { return &applicationData{} }

type applicationDataModel struct {
	Name         string           `tfsdk:"name"`
	Namespace    types.String     `tfsdk:"namespace"`
	IgnoreChecks types.Set        `tfsdk:"ignore_checks"`
	ID           types.String     `tfsdk:"id"`
	Project      types.String     `tfsdk:"project"`
	Sync         types.String     `tfsdk:"sync"`
	Health       types.String     `tfsdk:"health"`
	Conditions   []conditionModel `tfsdk:"conditions"`
	Findings     []findingModel   `tfsdk:"findings"`
	Images       []imageModel     `tfsdk:"images"`
}

type conditionModel struct {
	Type    string `tfsdk:"type"`
	Message string `tfsdk:"message"`
}

type imageModel struct {
	Alias       types.String `tfsdk:"alias"`
	Name        string       `tfsdk:"name"`
	EligibleTag types.String `tfsdk:"eligible_tag"`
	WrittenTag  types.String `tfsdk:"written_tag"`
	RunningTag  types.String `tfsdk:"running_tag"`
}

func (d *applicationData) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_application"
}

func (d *applicationData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "How far each image of an Application has come, from the registry through the spec to the Pods, and what holds it up. " +
			"It reads any Application, whoever manages it, whether annotations or an `ImageUpdater` wire it. " +
			"It calls the registries on every read, unless `check_registries` is `never`.",
		Attributes: map[string]schema.Attribute{
			"name":          schema.StringAttribute{Required: true, MarkdownDescription: "The Application's name, or its id, `namespace/name`."},
			"namespace":     schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "Its namespace. Default: the provider's."},
			"ignore_checks": ignoreChecksAttribute(),
			"id":            outputText("`namespace/name`."),
			"project":       outputText("Its Argo CD project."),
			"sync":          outputText("`Synced`, `OutOfSync` or `Unknown`. Null until Argo CD has looked at it."),
			"health":        outputText("`Healthy`, `Progressing`, `Degraded`, `Suspended`, `Missing` or `Unknown`. Null until Argo CD has looked at it."),
			"conditions": outputObjects("The errors and warnings that Argo CD reports.", map[string]schema.Attribute{
				"type":    outputText("Such as `ComparisonError` or `SyncError`."),
				"message": outputText("Argo CD's own words."),
			}),
			"findings": findingsAttribute("What keeps its images from updating as meant."),
			"images": outputObjects("The images that are tracked. Where a digest is followed or deployed, a tag reads `tag@sha256:…`.", map[string]schema.Attribute{
				"alias":        outputText("The image's alias, or null."),
				"name":         outputText("Its registry and repository."),
				"eligible_tag": outputText("The tag that the updater would pick now. Null if there is none, or if the registry was not read."),
				"written_tag":  outputText("The tag that the Application's spec holds, or null. Git write-back puts none there."),
				"running_tag":  outputText("The tag that the Pods run, or null if the updater does not find the image among them."),
			}),
		},
	}
}

func (d *applicationData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model applicationDataModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	namespace := strings.TrimSpace(model.Namespace.ValueString())
	store, err := d.config.applicationsIn(namespace)
	if err != nil {
		resp.Diagnostics.Append(readFailed(object.Ref{Namespace: namespace, Name: model.Name}, err))
		return
	}
	ref, err := object.ParseID(model.Name, cmp.Or(namespace, d.config.Namespace))
	if err == nil && namespace != "" && ref.Namespace != namespace {
		err = fmt.Errorf("the name says the namespace %q, but namespace says %q. Remove one", ref.Namespace, namespace)
	}
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "Invalid name of an Application", tfschema.Sentence(err))
		return
	}
	live, err := store.Get(ctx, ref)
	var view application.View
	if err == nil {
		view, err = object.As[application.View](live)
	}
	if err != nil {
		resp.Diagnostics.Append(readFailed(ref, err))
		return
	}

	ignored := ignoredCodes(req.Config)
	report := d.config.liveFindings(ctx, live, true, ignored, &resp.Diagnostics)
	if model.Namespace.IsNull() {
		model.Namespace = types.StringValue(ref.Namespace)
	}
	model.ID, model.Project = types.StringValue(ref.String()), textOrNull(view.Spec.Project)
	model.Sync, model.Health = textOrNull(view.Status.Sync.Status), textOrNull(view.Status.Health.Status)
	model.Findings = d.findingModels(report.Findings, ignored)
	model.Conditions, model.Images = []conditionModel{}, []imageModel{}
	for _, condition := range view.Status.Conditions {
		model.Conditions = append(model.Conditions, conditionModel(condition))
	}
	for _, wiring := range report.Wirings {
		for _, image := range wiring.Images {
			model.Images = append(model.Images, imageModelOf(image))
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func imageModelOf(image check.Image) imageModel {
	var eligible string
	if image.Listing != nil {
		eligible = image.Listing.Eligible
	}
	return imageModel{textOrNull(image.Alias), image.Name(), textOrNull(eligible), textOrNull(image.Written), textOrNull(image.RunningTag())}
}

// applicationsIn returns the Store, unless the connection is not known yet, or neither the given namespace nor the provider's is.
func (c *Config) applicationsIn(namespace string) (*storage.Store, error) {
	if cmp.Or(namespace, c.Namespace) == "" {
		return nil, ErrUnknownConnection
	}
	return c.Applications()
}

func readFailed(ref object.Ref, err error) diag.Diagnostic {
	if errors.Is(err, storage.ErrNotFound) {
		return diag.NewAttributeErrorDiagnostic(path.Root("name"), "There is no Application "+ref.String(),
			"Check the name and the namespace, and that the provider reaches the right cluster. If this configuration creates it, "+
				"add depends_on, so that it is read after that.")
	}
	return applicationSubject.failed("read", ref, err)
}
