package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var _ datasource.DataSourceWithConfigure = (*applicationData)(nil)

type applicationData struct{ dataSource }

// NewApplicationData returns the data source argoimage_application.
func NewApplicationData() datasource.DataSource {
	return &applicationData{dataSource{typeName: "argoimage_application", doc: applicationDataDoc, fields: applicationDataFields}}
}

const applicationDataDoc = "Reports how far each image of an Application has come on its way from the registry to " +
	"the Pods, and what holds it up. With `wait_for` it is a gate for a pipeline or a promotion. " +
	"It reads any Application, whoever manages it, " +
	"and whether annotations or an `ImageUpdater` declare its images. " + readsRemotesDoc

var applicationDataFields = slices.Concat(auditFields, waitForFields).With(
	tfschema.String("name", "The Application's name, or its id, `namespace/name`.").Required(),
	tfschema.String("namespace", "The Application's namespace. Default: the provider's `namespace`.").Computed(),
	ignoreFindingsField,
	outputObjects("conditions", "The errors and warnings that Argo CD reports.",
		tfschema.String("type", "The kind of condition, such as `ComparisonError` or `SyncError`."),
		tfschema.String("message", "Argo CD's message.").KeepEmpty(),
	),
)

type applicationDataArguments struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	waitModel
}

func (d *applicationData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	arguments := argumentsOf[applicationDataArguments](d.fields, req.Config.Raw)
	namespace := strings.TrimSpace(arguments.Namespace)
	objectStore, err := applicationsIn(d.run, namespace)
	if err != nil {
		resp.Diagnostics.Append(readFailed(object.Ref{Namespace: namespace, Name: arguments.Name}, err))
		return
	}
	ref, err := object.ParseID(arguments.Name, cmp.Or(namespace, d.run.Namespace))
	if err == nil && namespace != "" && ref.Namespace != namespace {
		err = fmt.Errorf("name includes the namespace %q, but namespace is %q. Remove one of them", ref.Namespace, namespace)
	}
	if err != nil {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "Invalid name of an Application", finding.Sentence(err))
		return
	}

	audited, unchecked, err := d.audit(ctx, objectStore, ref, arguments.wait(ignoredCodes(req.Config.Raw)))
	resp.Diagnostics.Append(diagnosticsOf(unchecked, nil)...)
	if err != nil {
		resp.Diagnostics.Append(readFailed(ref, err))
		return
	}
	resp.State.Raw = stateOf(d.fields, req.Config.Raw, audited.DetailedResult())
	if tfschema.Split(req.Config.Raw)["namespace"].IsNull() {
		resp.State.Raw = tfschema.Overlay(resp.State.Raw, tfschema.Values{"namespace": stringValue(ref.Namespace)})
	}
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
