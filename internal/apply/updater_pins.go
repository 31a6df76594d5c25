package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
)

// pinnedApplications returns, for each reference of an ImageUpdater, the Applications that its pins apply to.
// It reads no Application unless there is a pin.
func (r *Run) pinnedApplications(ctx context.Context, u DeclaredUpdater, ignored []string) ([][]PinnedApplication, error) {
	resource := u.resource()
	if resource == nil || !slices.ContainsFunc(u.Refs, func(ref imageupdater.Ref) bool { return len(ref.Pins()) > 0 }) {
		return nil, nil
	}
	applications, err := r.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	apps, err := applications.ListCached(ctx, store.Query{Namespace: cmp.Or(resource.Spec.Namespace, u.Namespace)})
	if err != nil {
		return nil, err
	}
	pinned := make([][]PinnedApplication, len(u.Refs))
	for _, app := range apps {
		// The references of raw_spec come after the typed ones, and have no pin.
		if i, _, selected := resource.Choose(app.Ref(), app.Metadata()); selected && i < len(u.Refs) {
			pinned[i] = append(pinned[i], PinnedApplication{Live: app, Updater: resource, Tags: u.Refs[i].Pins(), Ignored: ignored})
		}
	}
	return pinned, nil
}

// PlanUpdaterPins is PlanPins for each Application that an ImageUpdater selects.
func (r *Run) PlanUpdaterPins(ctx context.Context, u DeclaredUpdater, ignored []string) []finding.Finding {
	pinned, _ := r.pinnedApplications(request.FailFast(ctx), u, ignored) // The apply reports a failure.
	var findings []finding.Finding
	for _, app := range slices.Concat(pinned...) {
		findings = append(findings, r.PlanPins(ctx, app)...)
	}
	return findings
}

// DeployUpdaterPins follows the write of an ImageUpdater. It deploys the pins of u, and marks those that fail.
// It also deploys the pins that earlier writes of the run have left to an updater which is now paused.
// prior is zero for a create.
func (r *Run) DeployUpdaterPins(ctx context.Context, prior, u DeclaredUpdater, ignored []string) []finding.Finding {
	findings := r.deployOwnPins(ctx, prior, u, ignored)
	for _, app := range r.Pending.pinsLeftToUpdater.Values() {
		findings = append(findings, r.DeployPins(ctx, app)...)
	}
	return findings
}

// deployOwnPins is DeployPins for each Application that an ImageUpdater selects.
func (r *Run) deployOwnPins(ctx context.Context, prior, u DeclaredUpdater, ignored []string) []finding.Finding {
	pinned, err := r.pinnedApplications(cache.Fresh(ctx), u, ignored)
	if err != nil {
		// An account may manage ImageUpdaters and nothing else.
		return r.reporter(u.String(), ignored).Say([]finding.Finding{{
			Code: finding.PinNotDeployed, Summary: fmt.Sprintf("%s: %s", finding.PinNotDeployed, u.Ref),
			Message: "The Applications cannot be listed, so the pins are left to the updater. It does not deploy a digest, " +
				"a paused image, or a tag that some Pods still run. " + finding.Sentence(err),
		}})
	}
	var findings []finding.Finding
	for i, apps := range pinned {
		var ofRef []finding.Finding
		before := slices.IndexFunc(prior.Refs, func(ref imageupdater.Ref) bool { return ref.NamePattern == u.Refs[i].NamePattern })
		for _, app := range apps {
			if before >= 0 {
				app.PriorTags = prior.Refs[before].Pins()
			}
			ofRef = append(ofRef, r.DeployPins(ctx, app)...)
		}
		u.Refs[i].MarkPins(FailedPins(ofRef))
		findings = append(findings, ofRef...)
	}
	return findings
}

// MarkUpdaterPins marks each pin of u that one of its Applications lacks. If those cannot be read, the marks stay.
func (r *Run) MarkUpdaterPins(ctx context.Context, u DeclaredUpdater, ignored []string) {
	pinned, _ := r.pinnedApplications(ctx, u, ignored)
	for i, apps := range pinned {
		var undeployed []string
		for _, app := range apps {
			undeployed = append(undeployed, r.UndeployedPins(ctx, app)...)
		}
		u.Refs[i].MarkPins(undeployed)
	}
}
