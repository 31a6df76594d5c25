package apply

import (
	"context"
	"reflect"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// CheckPlannedUpdater checks an ImageUpdater as a plan would leave it. prior is nil for a new one.
func (r *Run) CheckPlannedUpdater(ctx context.Context, prior *DeclaredUpdater, want DeclaredUpdater,
	ignored []string,
) []finding.Finding {
	before, after := prior.resource(), want.resource()
	changing := !reflect.DeepEqual(before, after)
	findings := r.updaterReporter(want, ignored).AtPlan(changing, func(scope audit.Scope) audit.Report {
		report := r.checkUpdater(ctx, before, after, want, scope)
		report.Findings = append(report.Findings, r.droppedFields(ctx, after, want)...)
		return report
	})
	return append(findings, r.describeMoves(ctx, before, after, movesPlanned)...)
}

// CheckWrittenUpdater checks an ImageUpdater that has just been written. prior is nil for a new one.
func (r *Run) CheckWrittenUpdater(ctx context.Context, prior *DeclaredUpdater, want DeclaredUpdater,
	ignored []string,
) []finding.Finding {
	before, after := prior.resource(), want.resource()
	findings := r.updaterReporter(want, ignored).AfterWrite(ctx, func(scope audit.Scope) audit.Report {
		return r.checkUpdater(ctx, before, after, want, scope)
	})
	return append(findings, r.describeMoves(ctx, before, after, movesFailed)...)
}

func (r *Run) updaterReporter(want DeclaredUpdater, ignored []string) audit.Reporter {
	return audit.Reporter{Auditor: r.Auditor, Name: want.String(), Updater: want.Ref, Ignored: ignored}
}

func (r *Run) checkUpdater(ctx context.Context, before, after *updater.Resource, want DeclaredUpdater,
	scope audit.Scope,
) audit.Report {
	if after == nil {
		return audit.Report{}
	}
	report := r.Auditor.Collector.Updater(ctx, before, after, scope)
	report.Findings = append(report.Findings, check.EmptyLists(after, want.Updater)...)
	return report
}

// droppedFields warns at plan of the settings that the installed CRD lacks.
func (r *Run) droppedFields(ctx context.Context, after *updater.Resource, want DeclaredUpdater) []finding.Finding {
	definitions, err := r.Store(kube.Definitions)
	if err != nil || after == nil || r.Outage() != nil {
		return nil
	}
	ctx, cancel := audit.WithClusterTimeout(ctx)
	defer cancel()
	// If the CRD cannot be read, no field counts as dropped. The write then reports the problem.
	crd, _ := definitions.GetCached(ctx, client.UpdaterCRD)
	return check.DroppedFields(after, want.Updater, crd)
}

// resource returns the ImageUpdater as it is written. It is nil if u is, and while the spec is not known.
func (u *DeclaredUpdater) resource() *updater.Resource {
	if u == nil {
		return nil
	}
	raw, err := u.Spec(u.Namespace)
	if err != nil {
		return nil
	}
	spec, err := object.As[updater.Spec](raw)
	if err != nil {
		return nil
	}
	r := &updater.Resource{Spec: spec}
	r.Metadata.Name, r.Metadata.Namespace = u.Name, u.Namespace
	return r
}
