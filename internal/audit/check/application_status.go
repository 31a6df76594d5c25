package check

import (
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
)

// stableTag returns the one tag that runs while the Application is Synced and Healthy, or "".
func (f *Facts) stableTag(image *Image) string {
	if !f.App.isStable() {
		return ""
	}
	tags := f.ownTags(image)
	if len(tags) > 1 && f.App.runsJobs() {
		// The other tags are those of Jobs that have finished.
		tags = slices.DeleteFunc(tags, func(tag string) bool { return !f.isWritten(image, tag) })
	}
	if len(tags) != 1 {
		return ""
	}
	return tags[0]
}

// isStable reports whether the Application is Synced to its current spec and Healthy, with no sync under way.
func (a *Application) isStable() bool {
	return a.isSynced() && a.isCompared() && !a.isSyncing() && a.Status.Health.Status == "Healthy"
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

func (a *Application) isSyncing() bool {
	return a.Status.OperationState.Phase == "Running" || a.Raw["operation"] != nil
}

func (a *Application) lastSyncFailed() bool {
	return a.Status.OperationState.Phase == "Failed" || a.Status.OperationState.Phase == "Error"
}

func (a *Application) runsJobs() bool { return a.Status.Deploys("CronJob", "Job") }

func (a *Application) runsPermanentPods() bool {
	return a.Status.Deploys("Deployment", "StatefulSet", "DaemonSet", "Rollout")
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

// keepsOldPods reports whether Pods with an older tag, in a Healthy Application, are no part of a rollout.
// Those of finished Jobs stay, and so do evicted ones.
func (a *Application) keepsOldPods(now time.Time) bool {
	changed := a.lastChange()
	return a.runsJobs() || !changed.IsZero() && now.Sub(changed) > rolloutGracePeriod
}

// rolloutGracePeriod outlasts the termination of the old Pods, which a rollout may await before it starts a new one.
const rolloutGracePeriod = 2 * time.Minute

// isFirstSync reports whether the last sync was the Application's first, so that no earlier Pods had to go.
func (a *Application) isFirstSync() bool {
	return len(a.Status.History) == 1 && a.Status.History[0].ID == 0
}

// mayBeCronJobImage reports whether an image may be that of a CronJob, whose Pods stay from one run until the next.
func (a *Application) mayBeCronJobImage(image *Image) bool {
	return a.Status.Deploys("CronJob") && (image.Forced() || !a.runsPermanentPods())
}
