package apply

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// planSoFar is what a plan has seen of its Applications. The CLI plans them in any order,
// so what concerns two of them is said by whichever comes second.
type planSoFar struct {
	// claims holds each name that an Application is to have, and whether the name is new to that one.
	claims cache.Map[string, bool]

	// foreseen holds the handover that the plan has last found for each newcomer.
	foreseen cache.Map[string, application.Handover]
	// refused holds each newcomer for which several predecessors fit equally well.
	refused cache.Map[string, bool]

	mu sync.Mutex
	// places is keyed by application.Declaration.Place.
	places map[string]plannedPlace
}

// A plannedPlace holds the Applications that a plan destroys at one place, and the newcomers there.
type plannedPlace struct {
	destroyed []Deletion
	// leaving holds the snapshot of each of destroyed.
	leaving   []application.Snapshot
	newcomers []newcomer
}

// add changes what is planned at a place, and returns the result.
func (p *planSoFar) add(place string, change func(*plannedPlace)) plannedPlace {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.places == nil {
		p.places = map[string]plannedPlace{}
	}
	at := p.places[place]
	change(&at)
	p.places[place] = at
	return at
}

// ClaimName refuses a plan in which a rename or a create wants the name that another Application keeps or gets.
// Call it once for each resource.
func (r *Run) ClaimName(ref object.Ref, isNew bool) []finding.Finding {
	otherIsNew, first := r.Pending.Replacements.planned.claims.PutIfAbsent(ref.String(), isNew)
	if first || !isNew && !otherIsNew || r.Phase() == client.Applying {
		return nil
	}
	return []finding.Finding{{
		Fails: true, Summary: fmt.Sprintf("The name %s is taken", ref),
		Message: "Two resources of this configuration would have an Application of that name. Give one of them another name.",
	}}
}

// PreviewDelete says what becomes of the tags of an Application that a plan destroys, if the plan has a successor for it.
func (r *Run) PreviewDelete(ctx context.Context, d Deletion) []finding.Finding {
	if r.Phase() == client.Applying || r.Outage() != nil || d.Ownership.Prior.Spec == nil {
		return nil
	}
	ctx = request.FailFast(ctx)
	snapshot := r.plannedSnapshot(ctx, d)
	at := r.Pending.Replacements.planned.add(snapshot.Place(), func(at *plannedPlace) {
		at.destroyed, at.leaving = append(at.destroyed, d), append(at.leaving, snapshot)
	})
	var findings []finding.Finding
	for _, n := range at.newcomers {
		if _, refused := r.Pending.Replacements.planned.refused.Get(n.own.ID); refused || !n.own.MaySucceed(snapshot) {
			continue
		}
		findings = append(findings, r.previewOverrideFile(ctx, d, n)...)
		foreseen, _ := r.Pending.Replacements.planned.foreseen.Get(n.own.ID)
		alone, _ := n.owner.FindPredecessor(n.app, snapshot)
		// Comparing all candidates again for each destroy would take minutes where many tenants run one image.
		if alone.From.ID == "" || foreseen.Closer(alone) || !alone.Closer(foreseen) && slices.Equal(foreseen.Passed, alone.Passed) {
			continue
		}
		said, _ := r.previewSuccession(ctx, n, at.leaving)
		findings = append(findings, said...)
	}
	return findings
}

// previewNewcomer says what a newcomer will inherit, and returns that handover.
func (r *Run) previewNewcomer(ctx context.Context, n newcomer) ([]finding.Finding, application.Handover) {
	at := r.Pending.Replacements.planned.add(n.want.Place(), func(at *plannedPlace) { at.newcomers = append(at.newcomers, n) })
	findings, handover := r.previewSuccession(ctx, n, at.leaving)
	for i, d := range at.destroyed {
		if n.own.MaySucceed(at.leaving[i]) {
			findings = append(findings, r.previewOverrideFile(ctx, d, n)...)
		}
	}
	return findings, handover
}

// previewOverrideFile refuses, once, a destroy whose committed tags a newcomer would not read.
func (r *Run) previewOverrideFile(ctx context.Context, d Deletion, n newcomer) []finding.Finding {
	if r.Pending.Replacements.isReused(d.Ref.String()) {
		return nil
	}
	return r.unsaid(r.CheckOverrideFile(ctx, d, n.want))
}

// unsaid returns the findings that this run has yet to report.
func (r *Run) unsaid(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return !r.Auditor.FirstInRun(f.Summary) })
}

// previewSuccession says each thing once.
func (r *Run) previewSuccession(ctx context.Context, n newcomer, leaving []application.Snapshot,
) (findings []finding.Finding, handover application.Handover) {
	const moveAdvice = "Add a moved block from the old resource to the new one, which makes this a rename. " +
		"If they are different services, destroy the old one in an apply of its own."
	handover, rivals := n.owner.FindPredecessor(n.app, r.possiblePredecessors(ctx, n, leaving)...)
	r.Pending.Replacements.planned.foreseen.Put(n.own.ID, handover)
	from := handover.From
	switch {
	case len(rivals) > 0 && !rivals[0].Stays:
		r.Pending.Replacements.planned.refused.Put(n.own.ID, true)
		findings = append(findings, finding.Finding{
			Fails: true, Summary: fmt.Sprintf("The plan cannot tell whose tags Application %s should get", n.want.Ref),
			Message: describeRivals(n.want.Ref, rivals) + "\n\n" + moveAdvice,
		})
	case len(handover.Passed.Orphans()) > 0 && from.SavedAt.IsZero():
		findings = append(findings, finding.Finding{
			Fails: true, Summary: fmt.Sprintf("Application %s could lose the running tag of %s", n.want.Ref, from.ID),
			Message: "Nothing tracks these entries, so they do not pass if the CLI creates before it destroys:\n" +
				handover.Passed.Orphans().List() + "\n\n" + moveAdvice,
		})
	case len(handover.Passed) > 0:
		findings = append(findings, passed(n.want.Ref, handover, nil))
	}
	findings = r.unsaid(findings)
	for _, live := range r.existingLike(ctx, n) {
		// The CLI shows a provider no destroy of a tainted Application, so this may be the only chance to say it.
		if _, cascades := application.Cascade(live); cascades && live.Ref().String() == from.ID && len(handover.Passed) > 0 {
			findings = append(findings, r.WarnOfCascade(live.Ref())...)
		}
	}
	return append(findings, r.withheld(n.want.Ref, handover)...), handover
}

// WarnOfCascade warns once a run, since destroying a whole configuration would otherwise repeat it for each Application.
func (r *Run) WarnOfCascade(ref object.Ref) []finding.Finding {
	if !r.Auditor.FirstInRun(application.CascadeFinalizer) {
		return nil
	}
	return []finding.Finding{{
		Summary: fmt.Sprintf("Destroying Application %s deletes its workloads", ref),
		Message: "It has the finalizer " + application.CascadeFinalizer + ". If this plan destroys, renames or replaces it, " +
			"Argo CD deletes all that it deployed. The same holds for every other Application with that finalizer. " +
			"To keep the workloads running, remove the finalizer first.",
	}}
}
