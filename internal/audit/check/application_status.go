package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

// Observed is what is known of how an Application runs. A plan has only the workloads that its status shows.
type Observed struct {
	// Audited is set unless the facts are for a plan.
	Audited   bool
	Workloads workload.Inventory
	// PodsUnread says why the Pods could not be read, in a whole sentence, or is "".
	PodsUnread string
	// Stale says why the status is out of date, in whole sentences, or is "".
	Stale string
	// BehindIsIntended is set if the user ignores workload-behind. Workloads that do not run the tag then do not count.
	BehindIsIntended bool
	// Builds says of each "name:tag@digest" that a registry was asked about whether the digest is that of the tag.
	Builds map[string]bool
	// proposals holds the eligible tags that were found in branches which have not been merged, by the label of the image.
	proposals map[string]proposedTag
	// Findings are those of all its wirings, once the rules have run.
	Findings []finding.Finding
}

func observedIn(status application.Status) Observed {
	return Observed{Workloads: workload.FromLastSync(status), Builds: map[string]bool{}, proposals: map[string]proposedTag{}}
}

func (a *Application) whyPodsAreUnseen() string {
	return cmp.Or(a.PodsUnread, "The Pods were not read.")
}

// isSettled reports whether the status is about the spec as it is, and no sync is under way.
func (a *Application) isSettled() bool {
	return a.isCompared() && !a.isSyncing() && a.Status.Health.Status != "Missing"
}

func (a *Application) isSynced() bool { return a.Status.Sync.Status == "Synced" }

// isCompared reports whether the status is about the spec as it is now.
func (a *Application) isCompared() bool {
	return !a.outdated && (len(a.Status.Sync.ComparedTo) == 0 || application.Compared(a.Raw))
}

// comparedCommit reports whether the status is about a commit. Under a hydrator that is one of the dry source.
func (a *Application) comparedCommit(commit string) bool {
	sync := a.Status.Sync
	return commit != "" && (sync.Revision == commit || slices.Contains(sync.Revisions, commit) ||
		a.Status.SourceHydrator.Child("lastSuccessfulOperation").GetString("drySHA") == commit)
}

func (a *Application) isSyncing() bool {
	phase := a.Status.OperationState.Phase
	return phase == "Running" || phase == "Terminating" || a.Raw["operation"] != nil
}

func (a *Application) lastSyncFailed() bool {
	return a.Status.OperationState.Phase == "Failed" || a.Status.OperationState.Phase == "Error"
}

// syncFailure quotes Argo CD if the last sync has failed or is being retried, and is "" otherwise.
func (a *Application) syncFailure() string {
	operation := a.Status.OperationState
	var text string
	switch {
	case a.lastSyncFailed():
		text = "The sync has failed"
	case operation.Phase == "Running" && operation.RetryCount > 0:
		text = "The sync has failed, and Argo CD is retrying it"
	default:
		return ""
	}
	if operation.Message != "" {
		text += ": " + strings.TrimRight(operation.Message, ". \n")
	}
	for _, resource := range operation.SyncResult.Resources {
		if resource.HookType != "" && resource.HookPhase == "Failed" {
			text += ". The " + resource.HookType + " hook " + resource.Kind + "/" + resource.Name + " has failed"
		}
	}
	return text + "."
}

// lastSyncIsCurrent reports whether the last sync was of the sources and the commits that Argo CD has compared last.
func (a *Application) lastSyncIsCurrent() bool {
	result, sync := a.Status.OperationState.SyncResult, a.Status.Sync
	if len(result.SourceViews()) == 0 {
		return true // It failed before it recorded any.
	}
	return application.LastSyncHadSources(a.Raw) && result.Revision == sync.Revision && slices.Equal(result.Revisions, sync.Revisions)
}

func (a *Application) lastSyncAppliedWorkloads() bool {
	return slices.ContainsFunc(a.Status.OperationState.SyncResult.Resources, application.Resource.WasApplied)
}

// healthPredatesSync reports whether Argo CD has yet to look at the Application after its last sync.
func (a *Application) healthPredatesSync() bool {
	reconciled := a.Status.ReconciledAt
	return !reconciled.IsZero() && reconciled.Before(a.Status.OperationState.FinishedAt)
}

// wasDegradedBeforeSync needs the time of the last change of health, which Argo CD records since 2.14.
func (a *Application) wasDegradedBeforeSync() bool {
	changed := a.Status.Health.LastTransitionTime
	return !changed.IsZero() && changed.Before(a.Status.OperationState.StartedAt)
}

func (a *Application) keepsPods() bool {
	return slices.ContainsFunc(a.Workloads.Workloads, workload.Workload.KeepsPods)
}

// lastChange returns when the Application was last synced or its health last changed, whichever is later.
// It is zero if Argo CD has recorded neither.
func (a *Application) lastChange() time.Time {
	synced := a.Status.OperationState.FinishedAt
	// The history leaves out the partial syncs with which Argo CD heals drift.
	// It also leaves out a sync that failed, which may still have replaced the Pods.
	if history := a.Status.History; len(history) > 0 && !a.lastSyncFailed() {
		synced = history[len(history)-1].DeployedAt
	}
	return later(synced, a.Status.Health.LastTransitionTime)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
