package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Preview is what a plan can tell about the create or the rename of an Application.
type Preview struct {
	// Displaces is set if the new name belongs to another instance of the resource, as when the names in a count move.
	// Each rename would then wait for the next one's name, so the plan asks for a replacement, which deletes first.
	Displaces bool
	// Unforceable says why a rename is safe only as an update, which creates first and knows both Applications.
	Unforceable string
	Findings    []finding.Finding
}

// PreviewCreate says which of the updater's entries a new Application will start with.
// renamed is the Application that is being renamed to it, or nil.
func (r *Run) PreviewCreate(ctx context.Context, want DeclaredApplication, renamed *Deletion) Preview {
	var preview Preview
	if r.Phase() == client.Applying || r.Outage() != nil {
		return preview
	}
	ctx = request.FailFast(ctx)
	app := kube.Applications.New(want.Ref)
	owner := r.WithImageUpdaters(ctx, ownershipOfNothing(), app).Apply(app, want.Declaration)
	holder := r.holderOf(ctx, want.Ref)
	if holder != nil && isUnfinishedReplacement(holder) {
		return preview
	}

	var old *application.Snapshot
	if renamed != nil {
		preview.Displaces = holder != nil && renamed.Ownership.Displaces(want.Declaration, holder)
		if !preview.Displaces {
			old = new(r.plannedSnapshot(ctx, *renamed))
		}
	}
	candidates, _ := r.linkedSnapshots(ctx, want.Ref, old) // The create asks again.
	if holder != nil {
		held := r.WithImageUpdaters(ctx, application.OwnershipOfLive(holder), holder)
		candidates = slices.Insert(candidates, 0, held.Snapshot(holder))
	}
	handover := owner.PlanHandover(app, candidates...)

	switch {
	case renamed != nil:
		preview.Findings = r.warnIfNamespaceMissing(ctx, renamed.Ref, want.Ref)
		if holder != nil && !preview.Displaces {
			preview.Findings = append(preview.Findings, nameTaken(renamed.Ref, holder))
		}
		if len(preview.Findings) > 0 {
			preview.Unforceable = preview.Findings[0].Summary + ", so the create may fail after the delete."
		} else if old != nil && handover.From.ID == old.ID {
			preview.Unforceable = whyPlaceIsNoLink(owner, app, handover)
		}
		preview.Findings = append(preview.Findings, r.CheckOverrideFile(ctx, *renamed, want)...)
	case holder == nil && !isLinked(candidates):
		var byPlace application.Handover
		preview.Findings, byPlace = r.previewNewcomer(ctx, newcomerOf(want, app, owner))
		if byPlace.Supersedes(handover) {
			return preview
		}
	}
	if len(handover.Passed) > 0 {
		preview.Findings = append(preview.Findings, passed(want.Ref, handover, holder))
		if holder != nil {
			preview.Findings = append(preview.Findings, r.warnIfSavedLocally(ctx)...)
		}
	}
	if holder == nil || len(handover.Passed) > 0 {
		preview.Findings = append(preview.Findings, r.withheld(want.Ref, handover)...)
	}
	return preview
}

// whyPlaceIsNoLink says why the entries of a rename would not pass if only the place linked the two Applications, or "".
func whyPlaceIsNoLink(owner application.Ownership, app object.Object, renamed application.Handover) string {
	byPlace, _ := owner.FindPredecessor(app, renamed.From)
	if len(byPlace.Passed) == len(renamed.Passed) && len(renamed.Passed.Orphans()) == 0 {
		return ""
	}
	return "A replacement links two names only by their source, destination and tracked images, so it could lose these entries:\n" +
		renamed.Passed.List()
}

// PreviewSaved lists the saved entries that a new Application may start with, while its settings are not known.
func (r *Run) PreviewSaved(ctx context.Context, ref object.Ref) []finding.Finding {
	if r.Phase() == client.Applying || r.Outage() != nil {
		return nil
	}
	candidates, _ := r.linkedSnapshots(request.FailFast(ctx), ref, nil) // The create asks again.
	var findings []finding.Finding
	for _, saved := range candidates {
		findings = append(findings, finding.Finding{
			Summary: fmt.Sprintf("Application %s may start with the saved tags of %s", ref, saved.ID),
			Message: "Some of its settings are not known yet. Each of these entries passes if it tracks that image, " +
				"admits the tag, and keeps the source or the destination:\n" + saved.Overrides().List(),
		})
	}
	return findings
}

// ownManagers are the names under which the API server records the provider's writes, through either connection.
var ownManagers = []string{kube.FieldManager, "argocd-server"}

// nameTaken refuses a rename to the name of an Application that the provider has never written. Any other may be about to
// give its name up in the same plan, which the CLI does not tell a provider. ClaimName refuses one that is seen to stay.
func nameTaken(old object.Ref, holder object.Object) finding.Finding {
	taken := finding.Finding{
		Summary: fmt.Sprintf("The name %s is taken", holder.Ref()),
		Message: fmt.Sprintf("Unless this plan also destroys or renames the Application of that name, "+
			"the rename will fail, and %s will stay as it is.", old),
	}
	writes := holder.Child("metadata").Children("managedFields")
	isOwn := func(write object.Object) bool { return slices.Contains(ownManagers, write.GetString("manager")) }
	if len(writes) > 0 && !slices.ContainsFunc(writes, isOwn) && !holder.Deleting() {
		taken.Fails = true
		taken.Message = fmt.Sprintf("Another tool has created an Application of that name. "+
			"Choose another name for %s, or first delete or rename that Application in a step of its own.", old)
	}
	return taken
}

// warnIfNamespaceMissing does not refuse the rename, since another provider may create the namespace in the same apply.
func (r *Run) warnIfNamespaceMissing(ctx context.Context, old, renamed object.Ref) []finding.Finding {
	namespaces, err := r.Store(kube.Namespaces)
	if err != nil || renamed.Namespace == old.Namespace {
		return nil
	}
	if _, err := namespaces.GetCached(ctx, object.Ref{Name: renamed.Namespace}); !errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return []finding.Finding{{
		Summary: fmt.Sprintf("The namespace of Application %s does not exist", renamed),
		Message: fmt.Sprintf("Unless this plan creates it first, the rename will fail, and %s will stay as it is.", old),
	}}
}

// plannedSnapshot returns the snapshot of an Application as its refresh found it, or else as the state has it.
func (r *Run) plannedSnapshot(ctx context.Context, d Deletion) application.Snapshot {
	live, found := r.refreshedApplications.Take(d.Ref.String())
	if !found {
		live = newApplication(d.Ref, d.Ownership.Prior)
		for _, override := range d.Ownership.PriorOverrides {
			application.SetEntry(live, override.Source, override.Tool, override.Entry())
		}
	}
	return r.WithImageUpdaters(ctx, d.Ownership, live).Snapshot(live)
}

// holderOf returns the Application that has a name, or nil if there is none or that cannot be read.
func (r *Run) holderOf(ctx context.Context, ref object.Ref) object.Object {
	objectStore, err := r.Store(kube.Applications)
	if err != nil {
		return nil
	}
	listed, err := objectStore.ListCached(ctx, store.Query{Namespace: ref.Namespace})
	if errors.Is(err, store.ErrForbidden) {
		holder, _ := objectStore.Get(ctx, ref)
		return holder
	}
	for _, app := range listed {
		if app.Ref().Name == ref.Name {
			return app
		}
	}
	return nil
}

func passed(ref object.Ref, handover application.Handover, holder object.Object) finding.Finding {
	from, message := handover.From.ID, "It gets these entries of the updater, or newer ones if the updater writes before the apply:"
	if from == ref.String() {
		from = "the earlier one of that name"
	}
	switch {
	case holder != nil && handover.From.ID == ref.String():
		message = "If this plan does not destroy that Application, the create will fail. Otherwise it gets these entries of the updater:"
	case handover.From.Stays:
		message = "That Application deploys the same from the same source to the same destination, so the new one " +
			"gets these entries of the updater, or newer ones if the updater writes before the apply:"
	case !handover.From.SavedAt.IsZero():
		message = fmt.Sprintf("An apply deleted that Application at %s, and saved these entries of the updater:",
			handover.From.SavedAt.UTC().Format(time.RFC3339))
	}
	return finding.Finding{
		Summary: fmt.Sprintf("Application %s starts with the tags of %s", ref, from),
		Message: message + "\n" + handover.Passed.List(),
	}
}

// withheld lists the entries that do not pass, once in a run.
func (r *Run) withheld(ref object.Ref, handover application.Handover) []finding.Finding {
	summary := fmt.Sprintf("Application %s does not get the running tag of %s", ref, handover.From.ID)
	if len(handover.Withheld) == 0 || !r.Auditor.FirstInRun(summary) {
		return nil
	}
	return []finding.Finding{{
		Summary: summary,
		Message: "An entry passes only to an Application that tracks its image, admits its tag, and keeps the source or the " +
			"destination. These do not pass, so the tag in git runs until the updater's next cycle:\n" + handover.Withheld.List() +
			"\n\nIf the two are different services, that is as it should be. " +
			"If they are one, it loses its running tag, unless you change its name in an apply of its own. " + restoreAdvice,
	}}
}

// warnIfSavedLocally says, once in a run, what a replacement risks if its tags cannot be saved in the cluster.
func (r *Run) warnIfSavedLocally(ctx context.Context) []finding.Finding {
	if !r.Auditor.FirstInRun(client.SnapshotsName) || r.SavesSnapshotsInCluster(ctx) {
		return nil
	}
	return []finding.Finding{{
		Summary: "The tags of replaced Applications are saved only on this machine",
		Message: fmt.Sprintf("If the apply stops between the delete of an Application and the create of its successor, "+
			"run the next apply on the same machine, in the same directory. Anywhere else, the successor starts with the tag "+
			"in git. To have the tags saved in the cluster, give the provider a kubernetes block whose account may get, "+
			"create and update the ConfigMap %s/%s. See guides/permissions.md in the provider's docs.",
			r.Namespace, client.SnapshotsName),
	}}
}
