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
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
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
			"id":            outputString("`namespace/name`."),
			"project":       outputString("Its Argo CD project."),
			"sync":          outputString("`Synced`, `OutOfSync` or `Unknown`. Null until Argo CD has looked at it."),
			"health":        outputString("`Healthy`, `Progressing`, `Degraded`, `Suspended`, `Missing` or `Unknown`. Null until Argo CD has looked at it."),
			"conditions": outputObjects("The errors and warnings that Argo CD reports.", map[string]schema.Attribute{
				"type":    outputString("Such as `ComparisonError` or `SyncError`."),
				"message": outputString("Argo CD's own words."),
			}),
			"findings": findingsAttribute("What keeps its images from updating as meant."),
			"images": outputObjects("The images that are tracked. Where a digest is followed or deployed, a tag reads `tag@sha256:…`.", map[string]schema.Attribute{
				"alias":        outputString("The image's alias, or null."),
				"name":         outputString("Its registry and repository."),
				"eligible_tag": outputString("The tag that the updater would pick now. Null if there is none, or if the registry was not read."),
				"written_tag":  outputString("The tag that the Application's spec holds, or null. Git write-back puts none there."),
				"running_tag":  outputString("The tag that the Pods run, or null if the updater does not find the image among them."),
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
	store, err := applicationsIn(d.session, namespace)
	if err != nil {
		resp.Diagnostics.Append(readFailed(object.Ref{Namespace: namespace, Name: model.Name}, err))
		return
	}
	ref, err := object.ParseID(model.Name, cmp.Or(namespace, d.session.Namespace))
	if err == nil && namespace != "" && ref.Namespace != namespace {
		err = fmt.Errorf("the name says the namespace %q, but namespace says %q. Remove one", ref.Namespace, namespace)
	}
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "Invalid name of an Application", prose.Sentence(err))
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

	report, unchecked := d.session.AuditApplication(ctx, live, true, ignoredCodes(req.Config.Raw))
	resp.Diagnostics.Append(diagnosticsOf(unchecked, nil)...)
	if model.Namespace.IsNull() {
		model.Namespace = types.StringValue(ref.Namespace)
	}
	model.ID, model.Project = types.StringValue(ref.String()), stringOrNull(view.Spec.Project)
	model.Sync, model.Health = stringOrNull(view.Status.Sync.Status), stringOrNull(view.Status.Health.Status)
	model.Findings = findingModels(report.Findings)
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
	return imageModel{stringOrNull(image.Alias), image.Name(), stringOrNull(eligible), stringOrNull(image.Written), stringOrNull(image.RunningTag())}
}

// applicationsIn returns the Store, unless the connection is not known yet, or neither the given namespace nor the provider's is.
func applicationsIn(run *session.Session, namespace string) (*storage.Store, error) {
	if cmp.Or(namespace, run.Namespace) == "" {
		return nil, session.ErrUnknownConnection
	}
	return run.Store(kube.Applications)
}

func readFailed(ref object.Ref, err error) diag.Diagnostic {
	if errors.Is(err, storage.ErrNotFound) {
		return diag.NewAttributeErrorDiagnostic(path.Root("name"), "There is no Application "+ref.String(),
			"Check the name and the namespace, and that the provider reaches the right cluster. If this configuration creates it, "+
				"add depends_on, so that it is read after that.")
	}
	return applicationSubject.failed("read", ref, err)
}
