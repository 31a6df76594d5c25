package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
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
	// Unknown means that something could not be read.
	Unknown Stage = "unknown"
)

// Progress is where one tag of an image stands.
type Progress struct {
	Stage Stage
	// Reason gives the evidence for a stage other than Live, in whole sentences.
	Reason string
	// Behind is set if the tag is certainly not live. That can be so although its stage is unknown.
	Behind bool
}

func behind(stage Stage, format string, args ...any) Progress {
	return Progress{Stage: stage, Reason: fmt.Sprintf(format, args...), Behind: true}
}

// An ImageStatus is what the data sources say of one tracked image.
// A tag is "tag", "tag@digest", or "" if there is none.
type ImageStatus struct {
	Alias, Name string
	// Progress is that of the eligible tag.
	Progress
	Eligible, Written, Committed string
	// Running is the one of RunningTags that the updater compares with.
	Running     string
	RunningTags []string
	StableTag   string
	// StableSince is zero if there is no stable tag, or if Argo CD has recorded no time.
	StableSince time.Time
	// Held is set if a new tag is kept back on purpose, so that it is not stuck.
	Held      bool
	Workloads []WorkloadStatus
}

// A WorkloadStatus is what the data sources say of one workload that has an image. What is not known is zero.
type WorkloadStatus struct {
	Kind, Namespace, Name string
	// Tag is that of its template, and Ready counts the ready Pods that have it.
	Tag            string
	Ready, Desired *int
	// Reason says why it has not rolled out, in Kubernetes' words.
	Reason string
}

// Status describes one of the images of an Application's wiring.
func (f *Facts) Status(image *Image) ImageStatus {
	status := ImageStatus{
		Alias: image.Alias, Name: image.Name(), Progress: f.Progress(image, image.eligible()),
		Eligible: image.eligible(), Written: image.Written, Committed: image.Committed,
		Running: image.RunningTag(), RunningTags: f.runningTags(image),
		StableTag: f.stableTag(image), Held: f.heldByWindow(image) != "",
	}
	if status.StableTag != "" {
		status.StableSince = f.App.lastChange()
	}
	return status
}

// Progress says how far a tag of an image has come. A tag is live only if Pods run it, whatever the spec or git says.
func (f *Facts) Progress(image *Image, tag string) Progress {
	if tag == "" {
		return Progress{Stage: Unknown, Reason: "No tag is eligible, or the registry was not read."}
	}
	if f.App.Status.Sync.Status == "" {
		return behind(Unknown, "Argo CD has not looked at the Application. "+
			"Check that its application controller runs, and watches this namespace.")
	}
	if progress, stopped := f.progressBeforeSync(image, tag); stopped {
		return progress
	}
	return f.progressAfterSync(image, tag)
}

// progressBeforeSync reports whether the tag has yet to be written or synced.
func (f *Facts) progressBeforeSync(image *Image, tag string) (Progress, bool) {
	written, runs := image.writtenOrCommitted(), f.runsTag(image, tag)
	switch {
	case !runs && f.WriteBack.InGit() && f.Git == nil:
		progress := behind(Unknown, "Git was not read, so it is unknown whether the updater has committed it. %s",
			f.podsRun(image))
		progress.Behind = !f.isPeriodic(image)
		return progress, true
	case !runs && !f.isWritten(image, tag):
		return behind(NotWritten, "The updater has not written it to %s. %s", f.writeTarget(), f.podsRun(image)), true
	case written != "" && !sameTag(written, tag) && (!f.syncedToWrite() || f.runsTag(image, written)):
		return behind(NotWritten, "It is being replaced, since %s holds %s.", f.writeTarget(), written), true
	}

	// An Application can be OutOfSync for other reasons, so a Pod with the tag also shows that it was synced.
	// That does not hold for a pin, whose Pods may be left from before the rollout that it is to undo.
	onlyTag := len(f.ownTags(image)) == 1
	if f.syncedToWrite() || runs && (onlyTag || f.App.isCompared() && image.Pinned() == "") {
		return Progress{}, false
	}
	progress := behind(NotSynced, "It is in %s, and Argo CD has not synced that. %s", f.writeTarget(), f.podsRun(image))
	if !f.App.Spec.AutoSync() {
		progress.Reason += " Automated sync is off."
	}
	return progress, true
}

func (f *Facts) progressAfterSync(image *Image, tag string) Progress {
	status, runs := f.App.Status, f.runsTag(image, tag)
	health := cmp.Or(status.Health.Status, "Unknown")
	switch {
	case status.Sync.Status == "Unknown" || health == "Unknown":
		return behind(Unknown, "Argo CD cannot tell the state of the Application. See its conditions.")
	case health == "Degraded":
		return behind(Failing, "The Application is Degraded. %s", f.podsRun(image))
	case health == "Missing":
		return behind(NotSynced, "Some of the Application's resources do not exist. %s", f.podsRun(image))
	case health == "Progressing":
		return behind(RollingOut, "The Application is Progressing. %s", f.podsRun(image))
	case f.App.isSyncing():
		return behind(RollingOut, "A sync is under way. %s", f.podsRun(image))
	case !runs && f.isPeriodic(image) && !f.manifestsIgnoreTag(image):
		return Progress{Stage: Live}
	case health == "Suspended" && (!runs || len(f.ownTags(image)) > 1):
		return behind(RollingOut, "The rollout is paused. %s", f.podsRun(image))
	case !runs:
		return behind(NotSynced, "It is in %s and the Application is Synced, but no Pod has it. %s",
			f.writeTarget(), f.podsRun(image))
	case !f.App.isSynced() && (len(f.ownTags(image)) > 1 || f.App.runsJobs() && f.App.lastSyncFailed()):
		// Argo CD leaves hooks out of the health, so a failed migration shows the new tag in a Healthy Application.
		return behind(NotSynced, "The Application is OutOfSync, so the tag may not have reached all workloads, "+
			"as after a hook that failed or a partial sync. %s", f.podsRun(image))
	case len(f.ownTags(image)) > 1 && !f.App.keepsOldPods(f.Now):
		return behind(RollingOut, "The old Pods have not gone yet. %s", f.podsRun(image))
	}
	return Progress{Stage: Live}
}

func (i *Image) eligible() string {
	if i.Listing == nil {
		return ""
	}
	return i.Listing.Eligible
}

func (i *Image) writtenOrCommitted() string { return cmp.Or(i.Written, i.Committed) }

// isWritten reports whether the spec or git says to deploy the tag, whether the updater or a person put it there.
func (f *Facts) isWritten(image *Image, tag string) bool {
	written := image.writtenOrCommitted()
	if written == "" && f.Git != nil && (f.WriteBack.InGit() || f.SyncedToCommit()) {
		written = image.FromGit
	}
	return sameTag(written, tag)
}

// sameTag reports whether a "tag", "tag@digest" or "@digest" is the wanted one. A wanted digest decides alone.
func sameTag(found, wanted string) bool {
	foundTag, foundDigest, _ := strings.Cut(found, "@")
	wantedTag, wantedDigest, _ := strings.Cut(wanted, "@")
	if wantedDigest != "" {
		return foundDigest == wantedDigest
	}
	return foundTag == wantedTag
}

func (f *Facts) writeTarget() string {
	if f.WriteBack.InGit() {
		return "git"
	}
	return "the spec"
}

// syncedToWrite reports whether the Application is Synced to the spec, or the commit, that the updater last wrote.
func (f *Facts) syncedToWrite() bool {
	if f.WriteBack.InGit() && f.Git != nil && !f.SyncedToCommit() {
		return false
	}
	return f.App.isSynced() && f.App.isCompared()
}

// runningTags returns every tag of the image that a Pod has, also if the Pods spell its name in another way.
func (f *Facts) runningTags(image *Image) []string {
	tags := f.App.versions(image.Reference)
	if image.Running != nil {
		tags = append(tags, f.App.versions(*image.Running)...)
	} else if similar := f.similarRunningName(image); similar != "" {
		tags = f.App.versions(updater.ParseReference(similar))
	}
	// A container whose image has no tag has none to list.
	tags = slices.DeleteFunc(tags, func(tag string) bool { return tag == "" })
	slices.Sort(tags)
	return slices.Compact(tags)
}

// ownTags is runningTags without those that belong to another alias of the same repository.
func (f *Facts) ownTags(image *Image) []string {
	return slices.DeleteFunc(f.runningTags(image), func(tag string) bool {
		return slices.ContainsFunc(f.Images, func(other Image) bool {
			return other.Alias != image.Alias && other.SameImage(image.Reference) &&
				f.rejection(&other, tag) == "" && f.rejection(image, tag) != ""
		})
	})
}

// rejection says why the image's settings rule out a tag by its name. It is "" if they do not.
func (f *Facts) rejection(image *Image, tag string) string {
	name, _, _ := strings.Cut(tag, "@")
	// With a sort mode the selector asks for no manifest.
	listing := updater.Listing{Tags: []string{name}, SortMode: "latest-last"}
	rejected := image.Selector(f.Version).Select(listing, "").Rejected
	if len(rejected) == 0 {
		return ""
	}
	return rejected[0].Why()
}

func (f *Facts) runsTag(image *Image, tag string) bool {
	if slices.ContainsFunc(f.runningTags(image), func(running string) bool { return sameTag(running, tag) }) {
		return true
	}
	// A chart may add a prefix or a suffix to the tag that it is given.
	return f.isWritten(image, tag) && f.syncedToWrite() && len(f.runningTags(image)) > 0 && f.App.runs(image, tag)
}

// isPeriodic reports whether it is normal that no Pod has the image's current tag, as for a CronJob between runs.
func (f *Facts) isPeriodic(image *Image) bool {
	status := f.App.Status
	if len(f.ownTags(image)) == 0 {
		return image.Forced() || status.Deploys("CronJob")
	}
	// The Pods of a CronJob's last run stay until its next. Argo CD does not say which workload has which image.
	// So if there are other workloads, the image counts as the CronJob's only if it is forced and other images run too.
	othersRun := len(status.Summary.Images) > len(f.runningTags(image))
	return status.Deploys("CronJob") && (!f.App.runsPermanentPods() || image.Forced() && othersRun)
}

// manifestsIgnoreTag reports whether a rule has found that what the updater writes does not reach the manifests.
func (f *Facts) manifestsIgnoreTag(image *Image) bool {
	return slices.ContainsFunc(f.Check(), func(problem finding.Finding) bool {
		return concerns(problem, image) && problem.Severity == finding.Error && problem.Code.Entry().Blocks == finding.BlocksRender
	})
}

// concerns reports whether a finding is about the image, or about all images.
func concerns(f finding.Finding, image *Image) bool { return f.Image == "" || f.Image == image.label() }

func (f *Facts) podsRun(image *Image) string {
	tags := f.ownTags(image)
	if len(tags) == 0 {
		return "No Pod runs the image."
	}
	return fmt.Sprintf("The Pods run %s.", finding.Enumerate(tags))
}

// BehindFinding returns the finding for an image whose eligible tag is not live. Only data sources report it,
// because a tag that is on its way is no reason to warn in a plan.
func (s ImageStatus) BehindFinding() finding.Finding {
	return s.finding(finding.ImageBehind, finding.Warning, fmt.Sprintf("%s:%s is not live yet", s.Name, s.Eligible))
}

// StuckFinding returns the finding for an image that has been behind for all of the given time.
func (s ImageStatus) StuckFinding(waited time.Duration) finding.Finding {
	problem := s.finding(finding.UpdateStuck, finding.Error, fmt.Sprintf("%s:%s is still not live after %s",
		s.Name, s.Eligible, waited))
	problem.Message += " If no other finding gives the cause, " + whereToLook[s.Stage]
	return problem
}

var whereToLook = map[Stage]string{
	NotWritten: "read the updater's log.",
	NotSynced:  "look at the Application's last sync and its manifests in Argo CD.",
	RollingOut: "look at the events and logs of the new Pods.",
	Failing:    "look at the events and logs of the new Pods.",
	Unknown:    "read the updater's log and look at the Application in Argo CD.",
}

func (s ImageStatus) finding(code finding.Code, severity finding.Severity, headline string) finding.Finding {
	return finding.Finding{
		Code: code, Severity: severity, Needs: finding.Cluster | finding.Registry,
		Image: cmp.Or(s.Alias, s.Name), Subject: "stage " + string(s.Stage),
		Message: fmt.Sprintf("%s: its stage is %s. %s", headline, s.Stage, s.Reason),
	}
}
