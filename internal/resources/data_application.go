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

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

var _ datasource.DataSourceWithConfigure = (*applicationData)(nil)

type applicationData struct{ dataSource }

// NewApplicationData returns the data source argoimage_application.
func NewApplicationData() datasource.DataSource {
	return &applicationData{dataSource{typeName: "argoimage_application", validated: waitForFields}}
}

type applicationDataModel struct {
	Name         string       `tfsdk:"name"`
	Namespace    types.String `tfsdk:"namespace"`
	IgnoreChecks types.Set    `tfsdk:"ignore_checks"`
	waitModel
	Conditions []conditionModel `tfsdk:"conditions"`
	auditModel
}

type conditionModel struct {
	Type    string `tfsdk:"type"`
	Message string `tfsdk:"message"`
}

func (d *applicationData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reports how far each image of an Application has come on its way from the registry to " +
			"the Pods, and what holds it up. With `wait_for` it is a gate for a pipeline or a promotion. " +
			"It reads any Application, whoever manages it, " +
			"and whether annotations or an `ImageUpdater` declare its images. " + readsRemotesDoc,
		Attributes: withAuditAttributes(map[string]schema.Attribute{
			"name": schema.StringAttribute{
				Required: true, MarkdownDescription: "The Application's name, or its id, `namespace/name`.",
			},
			"namespace": schema.StringAttribute{
				Optional: true, Computed: true,
				MarkdownDescription: "The Application's namespace. Default: the provider's `namespace`.",
			},
			"ignore_checks": ignoreChecksAttribute(),
			"conditions": outputObjects("The errors and warnings that Argo CD reports.", map[string]schema.Attribute{
				"type":    outputString("The kind of condition, such as `ComparisonError` or `SyncError`."),
				"message": outputString("Argo CD's message."),
			}),
		}),
		Blocks: waitBlocks(),
	}
}

func (d *applicationData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model applicationDataModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	namespace := strings.TrimSpace(model.Namespace.ValueString())
	objectStore, err := applicationsIn(d.run, namespace)
	if err != nil {
		resp.Diagnostics.Append(readFailed(object.Ref{Namespace: namespace, Name: model.Name}, err))
		return
	}
	ref, err := object.ParseID(model.Name, cmp.Or(namespace, d.run.Namespace))
	if err == nil && namespace != "" && ref.Namespace != namespace {
		err = fmt.Errorf("name includes the namespace %q, but namespace is %q. Remove one of them", ref.Namespace, namespace)
	}
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "Invalid name of an Application", finding.Sentence(err))
		return
	}

	audited, unchecked, err := d.audit(ctx, objectStore, ref, model.wait(ignoredCodes(req.Config.Raw)))
	resp.Diagnostics.Append(diagnosticsOf(unchecked, nil)...)
	if err != nil {
		resp.Diagnostics.Append(readFailed(ref, err))
		return
	}
	if model.Namespace.IsNull() {
		model.Namespace = types.StringValue(ref.Namespace)
	}
	model.auditModel, model.Conditions = auditModelOf(audited), []conditionModel{}
	for _, condition := range statusOf(audited).Conditions {
		model.Conditions = append(model.Conditions, conditionModel(condition))
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (d *applicationData) audit(
	ctx context.Context, objectStore *store.Store, ref object.Ref, wait audit.Wait,
) (audit.Audit, []finding.Finding, error) {
	if len(wait.Goals) > 0 {
		return d.run.Auditor.AwaitGoals(ctx, ref, wait)
	}
	live, err := objectStore.Get(ctx, ref)
	if err != nil {
		return audit.Audit{}, nil, err
	}
	audited, unchecked := d.run.Auditor.AuditApplication(ctx, live, wait.Ignored)
	return audited, unchecked, nil
}

// applicationsIn returns the Store of Applications. It fails if the connection or the namespace is not known yet.
// An empty namespace stands for the provider's.
func applicationsIn(run *apply.Run, namespace string) (*store.Store, error) {
	if cmp.Or(namespace, run.Namespace) == "" {
		return nil, client.ErrUnknownConnection
	}
	return run.Store(kube.Applications)
}

func readFailed(ref object.Ref, err error) diag.Diagnostic {
	if _, unmet := errors.AsType[*audit.GoalError](err); unmet {
		summary := fmt.Sprintf("The wait for %s failed", ref)
		return diag.NewAttributeErrorDiagnostic(path.Root("wait_for"), summary, err.Error())
	}
	if errors.Is(err, store.ErrNotFound) {
		return diag.NewAttributeErrorDiagnostic(path.Root("name"), "There is no Application "+ref.String(),
			"Check the name and the namespace, and that the provider reaches the right cluster. "+
				"If this configuration creates it, add depends_on, so that it is read after that.")
	}
	return applicationType.failed("read", ref, err)
}
