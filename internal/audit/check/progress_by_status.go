package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

// tagsBeyond returns the tags of the Pods that the workloads do not account for,
// and reports whether the verdict on a tag depends on them.
func (f *Facts) tagsBeyond(image *Image, tag string, r rolloutOfTag) ([]string, bool) {
	if len(r) == 0 {
		return f.ownTags(image), true
	}
	tags := f.ownVersions(image, f.App.Workloads.OtherImages)
	// Those that are behind at this point are meant to be.
	for _, kept := range r.that(keepsOtherTag) {
		tags = slices.DeleteFunc(tags, func(found string) bool { return slices.Contains(kept.otherTags, found) })
	}
	if f.App.Workloads.Source == workload.LastSync {
		// The Pods of a CronJob's earlier runs are history.
		return tags, slices.ContainsFunc(r, func(s standing) bool { return s.KeepsPods() })
	}
	other := slices.ContainsFunc(tags, func(found string) bool { return !f.isTag(image, found, tag) })
	return append(tags, r.runningTags()...), other && f.App.Stale == ""
}

// progressByStatus judges Pods that no workload is known to own, by their tags and the health of the whole Application.
// It reports false if they do not keep the tag from being live.
func (f *Facts) progressByStatus(image *Image, tag string, r rolloutOfTag, tags []string) (Progress, bool) {
	runs := slices.ContainsFunc(tags, func(found string) bool { return f.isTag(image, found, tag) })
	others := slices.ContainsFunc(tags, func(found string) bool { return !f.isTag(image, found, tag) })
	byCronJob := f.mayBeCronJobImage(image) && len(r) == 0
	switch {
	case f.App.Stale != "":
		return behind(Unknown, "%s", f.App.Stale), true
	// An Application can be OutOfSync for other reasons, so Pods that have only this tag also show that it was synced.
	case !f.syncedToWrite() && (!runs && !r.anyTookTag() || others && !f.App.isSynced()):
		return f.notSyncedYet(image), true
	case f.App.isSyncing() || f.App.healthPredatesSync():
		return behind(RollingOut, "A sync is under way. %s", f.podsRun(image)), true
	case !runs && others && !byCronJob && f.lastSyncLacksWrite(image):
		return f.ignoredByManifests(f.podsRun(image)), true
	}
	if progress, stopped := f.progressByHealth(image, r, runs && !others); stopped {
		return progress, true
	}
	switch {
	case runs && !others:
		return Progress{}, false
	case byCronJob && (len(tags) == 0 || !f.App.keepsPods()) && !f.manifestsIgnoreTag(image):
		// The Pods of its earlier runs prove nothing.
		return f.progressOfUnseenCronJob(image, runs)
	case !others:
		return f.progressWithoutPods(image, r)
	case !runs && r.anyTookTag() && !f.App.Workloads.Has(workload.CronJob):
		return behind(RollingOut, "The sync of %s:%s is over, but %s %s", image.Name(), tag, r.describe(), f.podsRun(image)).
			because(finding.WorkloadBehind, true), true
	case !runs && !r.anyTookTag() && (!byCronJob || f.manifestsIgnoreTag(image)):
		return f.ignoredByManifests(f.podsRun(image)), true
	case f.App.Workloads.Source != workload.LastSync:
		return behind(RollingOut, "%s Some of them belong to none of its workloads.", f.podsRun(image)), true
	}
	progress := unseen("%s Argo CD's status does not say whether the old ones have ended. %s", f.podsRun(image), f.App.whyPodsAreUnseen())
	progress.Behind = true
	return progress, true
}

// progressByHealth reports whether the Application's health keeps a tag from being live.
// onlyTag says that the Pods have no other tag.
func (f *Facts) progressByHealth(image *Image, r rolloutOfTag, onlyTag bool) (Progress, bool) {
	health := f.App.Status.Health.Status
	switch {
	case health == "Healthy", health == "Suspended" && onlyTag, r.allSettled():
		return Progress{}, false
	case health == "Suspended":
		return behind(RollingOut, "The rollout is paused. %s", f.podsRun(image)), true
	case health == "Progressing":
		return behind(RollingOut, "The Application is Progressing. %s", f.podsRun(image)), true
	case health == "Missing":
		return behind(NotSynced, "Some of the Application's resources do not exist. %s", f.podsRun(image)), true
	case health == "Degraded":
		return f.progressWhileDegraded(image, onlyTag), true
	}
	return behind(Unknown, "Argo CD cannot tell the health of the Application. See its conditions."), true
}

// progressWhileDegraded blames the tag only if nothing else is as likely a cause.
func (f *Facts) progressWhileDegraded(image *Image, onlyTag bool) Progress {
	var suspect string
	for _, w := range f.App.Workloads.Workloads {
		if w.Kind == workload.CronJob && w.State != workload.Settled {
			suspect = "A failed run of " + w.String() + " may be the cause. "
		}
	}
	var progress Progress
	switch {
	case f.App.wasDegradedBeforeSync() && (suspect != "" || onlyTag):
		progress = unseen("The Application was Degraded already before the sync of this tag. %s%s", suspect, f.App.whyPodsAreUnseen())
	case suspect != "" && onlyTag:
		progress = unseen("The Application is Degraded. %s%s", suspect, f.App.whyPodsAreUnseen())
	default:
		progress = behind(Failing, "The Application is Degraded. %s", f.podsRun(image)).
			because(finding.RolloutFailing, f.App.isCompared())
		if f.App.Workloads.Has(workload.Rollout) && !onlyTag {
			progress.Reason += " The canary of its Rollout was probably aborted."
		}
	}
	return progress
}

// progressWithoutPods is for an image that no Pod has, under any tag.
func (f *Facts) progressWithoutPods(image *Image, r rolloutOfTag) (Progress, bool) {
	switch {
	case len(r) == 0 && (!image.Forced() || f.manifestsIgnoreTag(image)):
		return behind(NotSynced, "It is in %s and the Application is Synced, but no Pod has it.", f.writeTarget()), true
	case f.App.BehindIsIntended || slices.ContainsFunc(r, func(s standing) bool { return s.Kind == workload.CronJob }):
		return Progress{}, false
	}
	return f.idle(image, "It is in "+f.writeTarget()+", and the Application is Synced."), true
}

// progressOfUnseenCronJob is for a synced Application whose status lacks the template of a CronJob.
// It reports false if something else shows that the tag has reached that template.
func (f *Facts) progressOfUnseenCronJob(image *Image, runs bool) (Progress, bool) {
	// A tag that changes no manifest starts no sync. So where there are only CronJobs, a sync of the tag has changed one.
	synced := !f.App.keepsPods() && !f.lastSyncLacksWrite(image)
	if runs || synced || f.rendersIntoCronJob(image) || f.App.BehindIsIntended {
		return Progress{}, false
	}
	progress := unseen("It is in %s, but no Pod has it, and Argo CD's status does not show whether a CronJob has. %s",
		f.writeTarget(), f.App.whyPodsAreUnseen())
	progress.idle = true
	return progress, true
}

// rendersIntoCronJob reports whether the trial render has found the image in a CronJob.
func (f *Facts) rendersIntoCronJob(image *Image) bool {
	index := slices.IndexFunc(f.Images, func(other Image) bool { return other.label() == image.label() })
	isCronJob := func(c rendering.Container) bool { return c.Kind == workload.CronJob }
	return f.Trial != nil && slices.ContainsFunc(f.Trial.verdicts[index].containers, isCronJob)
}

// mayBeCronJobImage reports whether the image is in the template of a CronJob, or one of those could not be seen.
func (f *Facts) mayBeCronJobImage(image *Image) bool {
	return slices.ContainsFunc(f.App.Workloads.Workloads, func(w workload.Workload) bool {
		return w.Kind == workload.CronJob && (w.Template == nil || len(f.ownVersions(image, w.Template)) > 0)
	})
}

// lastSyncLacksWrite reports whether the spec's tag came after the last sync. A tag that changes no manifest starts none.
func (f *Facts) lastSyncLacksWrite(image *Image) bool {
	synced := f.App.Status.OperationState.SyncResult.SourceViews()
	return image.Written != "" && f.Source < len(synced) && writtenVersion(image.Tracked, f.Tool, synced[f.Source]) != image.Written
}

// manifestsIgnoreTag reports whether a rule has found that what the updater writes does not reach the manifests.
func (f *Facts) manifestsIgnoreTag(image *Image) bool {
	return slices.ContainsFunc(f.App.Findings, func(problem finding.Finding) bool {
		return concerns(problem, image) && problem.Severity == finding.Error && problem.Code.Entry().Blocks == finding.BlocksRender
	})
}

// concerns reports whether a finding is about the image, or about all images.
func concerns(f finding.Finding, image *Image) bool { return f.Image == "" || f.Image == image.label() }

// NeedsTree reports whether a look at the workloads could change what the Application's status says of an image.
func (f *Facts) NeedsTree() bool {
	lacksTemplate := func(w workload.Workload) bool { return w.Kind == workload.CronJob && w.Template == nil }
	if f.hasImages() && slices.ContainsFunc(f.App.Workloads.Workloads, lacksTemplate) {
		return true
	}
	for i := range f.Images {
		image := &f.Images[i]
		tag := image.newestTag()
		progress := f.Progress(image, tag)
		hasReachedCluster := f.App.isSynced() || f.App.isSyncing() || f.runsTag(image, tag)
		undecided := tag != "" && progress.Stage != Live && !progress.needsUpdater && hasReachedCluster
		if undecided || len(f.ownTags(image)) > 1 && f.App.keepsPods() || f.App.Status.Health.Status == "Degraded" {
			return true
		}
	}
	return false
}
