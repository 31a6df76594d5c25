package apply

import (
	"context"
	"reflect"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A DeclaredApplication is an Application as a plan or a state declares it.
type DeclaredApplication struct {
	application.Declaration
	Ref object.Ref
	// Ignored holds the resource's ignore_checks.
	Ignored []string
}

// RememberRefresh keeps a refreshed Application for the checks of its plan.
func (r *Run) RememberRefresh(live object.Object) {
	if r.Auditor.Checks != audit.ChecksOff {
		r.refreshedApplications.Put(live.Ref().String(), live)
	}
}

// CheckPlannedApplication checks an Application as a plan would leave it.
// The owner has no prior spec if the plan creates it.
func (r *Run) CheckPlannedApplication(ctx context.Context, owner application.Ownership, want DeclaredApplication,
) []finding.Finding {
	live, _ := r.refreshedApplications.Take(want.Ref.String())
	_, _, pruned := owner.PlanOverrides(want.Declaration)
	changing := !reflect.DeepEqual(owner.Prior, want.Declaration) || len(pruned) > 0
	return r.applicationReporter(want).AtPlan(changing, func(scope audit.Scope) audit.Report {
		return r.Auditor.Collector.Change(ctx, r.plannedChange(ctx, owner, want, live, changing), scope)
	})
}

// CheckPlannedRename checks the Application that a plan creates in place of prior, under another name or namespace.
func (r *Run) CheckPlannedRename(ctx context.Context, prior, want DeclaredApplication) []finding.Finding {
	return r.applicationReporter(want).AtPlan(true, func(scope audit.Scope) audit.Report {
		return r.Auditor.Collector.Change(ctx, audit.Change{
			Replaced: newApplication(prior.Ref, prior.Declaration),
			After:    newApplication(want.Ref, want.Declaration),
		}, scope)
	})
}

// CheckRoundedNumbers reports the numbers in a resource's YAML that storing rounds. lines holds their lines by field.
func (r *Run) CheckRoundedNumbers(ref object.Ref, ignored []string, lines map[string][]int) []finding.Finding {
	return r.reporter(ref.String(), ignored).AtPlan(false, func(audit.Scope) audit.Report {
		return audit.Report{Findings: check.RoundedNumbers(lines)}
	})
}

// plannedChange works out what the apply will do to the live Application, which is nil if it was not refreshed.
func (r *Run) plannedChange(ctx context.Context, owner application.Ownership, want DeclaredApplication,
	live object.Object, changing bool,
) audit.Change {
	change := audit.Change{Before: live, Overrides: owner.PriorOverrides}
	if owner.Prior.Spec == nil {
		change.Before, change.After = nil, newApplication(want.Ref, want.Declaration)
		return change
	}
	if live == nil {
		change.Before = newApplication(want.Ref, owner.Prior)
	}
	if !changing {
		return change
	}
	change.After = change.Before.Clone()
	change.Overrides, _, change.Pruned = owner.PlanOverrides(want.Declaration)
	change.IgnoredStartingValues = owner.IgnoredStartingValues(want.Declaration)
	applied := r.WithImageUpdaters(ctx, owner, change.After).Apply(change.After, want.Declaration)
	// Without a refresh, only the state knows the updater's entries.
	if live != nil {
		change.Overrides = applied.PriorOverrides
	}
	change.Overrides = applied.WithoutNewOrphans(change.Overrides, owner.PriorOverrides)
	return change
}

// newApplication returns the Application that a declaration would create.
func newApplication(ref object.Ref, declared application.Declaration) object.Object {
	app := kube.Applications.New(ref)
	ownershipOfNothing().Apply(app, declared)
	return app
}

// ownershipOfNothing returns the Ownership of an Application that does not exist yet.
func ownershipOfNothing() application.Ownership {
	return application.Ownership{Prior: application.Declaration{Spec: object.Object{}}}
}

func (r *Run) applicationReporter(app DeclaredApplication) audit.Reporter {
	return r.reporter(app.Ref.String(), app.Ignored)
}
