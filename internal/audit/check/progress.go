package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

// A Stage says how far a tag has come on its way from the registry to the Pods.
type Stage string

// The stages, in the order in which a tag passes through them.
const (
	NotWritten Stage = "not-written"
	NotSynced  Stage = "not-synced"
	RollingOut Stage = "rolling-out"
	Failing    Stage = "failing"
	Live       Stage = "live"
	// Unknown means that something could not be seen.
	Unknown Stage = "unknown"
)

// Progress is where one tag of an image stands.
type Progress struct {
	Stage Stage
	// Reason gives the evidence for a stage other than Live, in whole sentences.
	Reason string
	// Behind is set if the tag has a step yet to take. That can be so although its stage is unknown.
	Behind bool
	// Unseen is set if the stage is unknown for want of evidence on the workloads, which no other finding reports.
	Unseen bool

	// cause is the code of the finding that reports this, or "".
	cause finding.Code
	// final is set if waiting cannot help.
	final bool
	// needsUpdater is set if the next step is the updater's.
	needsUpdater bool
	// idle is set if the tag is deployed, and no Pod is meant to run it now.
	idle bool
}

func behind(stage Stage, format string, args ...any) Progress {
	return Progress{Stage: stage, Reason: strings.TrimSpace(fmt.Sprintf(format, args...)), Behind: true}
}

func unseen(format string, args ...any) Progress {
	return Progress{Stage: Unknown, Reason: strings.TrimSpace(fmt.Sprintf(format, args...)), Unseen: true}
}

func (p Progress) because(cause finding.Code, final bool) Progress {
	p.cause, p.final = cause, final
	return p
}

// Progress says how far a tag of an image has come. A tag is live only if the workloads run it, whatever the spec or git says.
func (f *Facts) Progress(image *Image, tag string) Progress {
	switch {
	case tag == "":
		return Progress{Stage: Unknown, Reason: "No tag is eligible, or the registry was not read."}
	case f.App.Status.Sync.Status == "":
		return behind(Unknown, "Argo CD has not looked at the Application. "+
			"Check that its application controller runs, and watches this namespace.")
	case f.App.Stale != "" && f.App.Workloads.Source != workload.Kubernetes:
		return behind(Unknown, "%s", f.App.Stale)
	}
	if progress, stopped := f.progressOfWrite(image, tag); stopped {
		return progress
	}
	if f.App.Status.Sync.Status == "Unknown" {
		return behind(Unknown, "Argo CD cannot compare the Application with its source. See its conditions.")
	}
	return f.progressOfRollout(image, tag)
}

// progressOfWrite reports whether the tag has yet to be written.
func (f *Facts) progressOfWrite(image *Image, tag string) (Progress, bool) {
	written, runs := image.writtenOrCommitted(), f.runsTag(image, tag)
	var progress Progress
	switch {
	case !runs && f.WriteBack.InGit() && f.Git == nil:
		progress = behind(Unknown, "Git was not read, so it is unknown whether the updater has committed it. %s", f.podsRun(image))
		progress.Behind = len(f.ownTags(image)) > 0 && !f.mayBeCronJobImage(image)
	case !runs && !f.isWritten(image, tag) && f.awaitsMerge(image, tag):
		progress = behind(NotWritten, "It is in the branch %s, which has not been merged. %s",
			f.App.proposals[image.label()].branch, f.podsRun(image))
	case !runs && !f.isWritten(image, tag):
		progress = behind(NotWritten, "The updater has not written it to %s. %s", f.writeTarget(), f.podsRun(image))
	case written != "" && !sameWrite(written, tag) && (!f.syncedToWrite() || f.runsTag(image, written)):
		progress = behind(NotWritten, "It is being replaced, since %s holds %s.", f.writeTarget(), written)
	default:
		return Progress{}, false
	}
	progress.needsUpdater = true
	return progress, true
}

// progressOfRollout judges a tag by its own workloads and its own sync. The health of anything else does not count.
func (f *Facts) progressOfRollout(image *Image, tag string) Progress {
	r := f.rolloutOf(image, tag)
	if failing := r.that(fails); len(failing) > 0 {
		return behind(Failing, "%s", failing.describe()).because(finding.RolloutFailing, failing.failsForGood(f.Now) && f.App.isCompared())
	}
	if progress, failed := f.progressOfFailedSync(image, tag, r); failed {
		return progress
	}
	mayStayBehind := f.App.BehindIsIntended && r.anyHasRolledOut()
	switch {
	case len(r.that(keepsOtherTag)) > 0 && !mayStayBehind:
		return f.progressOfWorkloadsBehind(image, tag, r)
	case len(r.that(isMissing)) > 0:
		return behind(NotSynced, "%s", r.that(isMissing).describe())
	case len(r.that(rollsOut)) > 0:
		return behind(RollingOut, "%s", r.that(rollsOut).describe())
	}
	if tags, needed := f.tagsBeyond(image, tag, r); needed {
		if progress, stopped := f.progressByStatus(image, tag, r, tags); stopped {
			return progress
		}
	}
	switch {
	case f.App.isSyncing():
		return behind(RollingOut, "A sync is under way. %s", f.podsRun(image))
	case r.isScaledToZero() && !f.App.BehindIsIntended:
		return f.idle(image, r.describe())
	}
	return f.progressOfDigest(image, tag)
}

// progressOfWorkloadsBehind tells a sync that has yet to come from one that has left workloads out.
func (f *Facts) progressOfWorkloadsBehind(image *Image, tag string, r rolloutOfTag) Progress {
	// The status has no init containers, so there a Pod may have the tag although no template shows it.
	tookTag := r.anyTookTag() || f.App.Workloads.Source == workload.LastSync && f.runsTag(image, tag)
	switch {
	case !r.anyTookTag() && !f.isWritten(image, tag):
		progress := behind(NotWritten, "It is being replaced. %s", r.describe())
		progress.needsUpdater = true
		return progress
	case !f.syncIsOver() && r.anyTookTag() && f.App.isSyncing():
		return behind(RollingOut, "A sync is under way. %s", r.that(keepsOtherTag).describe())
	case !f.syncIsOver():
		return f.notSyncedYet(image)
	case !tookTag:
		return f.ignoredByManifests(r.describe())
	}
	return behind(RollingOut, "The sync of %s:%s is over, but %s", image.Name(), tag, r.that(keepsOtherTag).describe()).
		because(finding.WorkloadBehind, true)
}

func (f *Facts) notSyncedYet(image *Image) Progress {
	progress := behind(NotSynced, "It is in %s, and Argo CD has not synced that. %s", f.writeTarget(), f.podsRun(image))
	switch operation := f.App.Status.OperationState; {
	case f.App.isHydrated() && !f.App.isCompared():
		progress.Reason += " The source hydrator has yet to push it to the branch that Argo CD syncs, or that awaits a merge."
	case f.App.isSyncing() && operation.RetryCount > 0:
		progress.Reason += " Argo CD is still retrying the sync of an earlier change."
	case f.App.isSyncing():
		progress.Reason += " A sync is under way."
	case !f.App.Spec.AutoSync():
		progress.Reason += " Automated sync is off."
	}
	return progress
}

// ignoredByManifests is for a tag that has changed no workload.
func (f *Facts) ignoredByManifests(evidence string) Progress {
	cause := finding.OverrideNotDeployed
	if f.WriteBack.InGit() {
		cause = finding.CommitNotDeployed
	}
	return behind(NotSynced, "It is in %s and the Application is Synced, but no Pod has it. %s", f.writeTarget(), evidence).
		because(cause, false)
}

// idle is for a tag that is deployed to no Pod, so that nothing shows whether it works.
func (f *Facts) idle(image *Image, evidence string) Progress {
	progress := unseen("%s No Pod runs %s, so nothing shows that the tag works. If that is intended, add %q to ignore_checks.",
		evidence, image.Name(), finding.WorkloadBehind)
	progress.idle = true
	return progress
}

// progressOfFailedSync reports whether the last sync was that of the tag, and has failed or is being retried.
func (f *Facts) progressOfFailedSync(image *Image, tag string, r rolloutOfTag) (Progress, bool) {
	failure := f.App.syncFailure()
	if failure == "" {
		return Progress{}, false
	}
	inTemplates := len(r.that(keepsOtherTag)) == 0
	isOfWrite := f.App.lastSyncIsCurrent() && f.comparedToWrite() && (inTemplates || f.isWritten(image, tag))
	// A hook can fail after the workloads took the tag. No later commit that leaves them alone runs it again.
	deployedTag := f.App.lastSyncAppliedWorkloads() && f.runsTag(image, tag) && inTemplates && !f.lastSyncLacksWrite(image)
	if !isOfWrite && !deployedTag {
		return Progress{}, false
	}
	final := !f.App.isSyncing() && (isOfWrite || f.syncedToWrite())
	return behind(Failing, "%s", failure).because(finding.SyncFailed, final), true
}

func (i *Image) eligible() string {
	if i.Listing == nil {
		return ""
	}
	return i.Listing.Eligible
}

func (i *Image) writtenOrCommitted() string { return cmp.Or(i.Written, i.Committed) }

// newestTag is the tag that was last written or, if that is not known, the eligible one.
func (i *Image) newestTag() string { return cmp.Or(i.writtenOrCommitted(), i.eligible()) }

// isWritten reports whether the spec or git says to deploy the tag, whether the updater or a person put it there.
func (f *Facts) isWritten(image *Image, tag string) bool {
	written := image.writtenOrCommitted()
	if written == "" && f.Git != nil && (f.WriteBack.InGit() || f.SyncedToCommit()) {
		written = image.FromGit
	}
	if image.followsDigests() {
		return sameTag(written, tag)
	}
	return sameWrite(written, tag)
}

func (f *Facts) writeTarget() string {
	if f.WriteBack.InGit() {
		return "git"
	}
	return "the spec"
}

// comparedToWrite reports whether the status is about the spec, or the commit, that the updater last wrote.
func (f *Facts) comparedToWrite() bool {
	if f.WriteBack.InGit() && f.Git != nil && !f.App.comparedCommit(f.Git.Commit) {
		return false
	}
	return f.App.isCompared()
}

func (f *Facts) syncedToWrite() bool { return f.App.isSynced() && f.comparedToWrite() }

// syncIsOver reports whether Argo CD has done all that it will do about the updater's last write.
func (f *Facts) syncIsOver() bool {
	return f.syncedToWrite() && !f.App.isSyncing() && f.App.Stale == ""
}
