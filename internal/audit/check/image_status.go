package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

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
	// Held is set if a new tag is kept back on purpose, so that it is not stuck: by a sync window, a pause or a review.
	Held bool
	// NeedsSync is set if the updater waits for a Pod that only a sync by hand would start.
	NeedsSync bool
	Workloads []WorkloadStatus

	label string
}

// A WorkloadStatus is what the data sources say of one workload that has an image. What is not known is zero.
type WorkloadStatus struct {
	Kind, Namespace, Name string
	// Tag is that of its template, and Ready counts the ready Pods that have it.
	Tag            string
	Ready, Desired *int
	// Reason says why it has not rolled that tag out, in Kubernetes' words.
	Reason string
}

// Status describes one of the images of an Application's wiring.
func (f *Facts) Status(image *Image) ImageStatus {
	status := ImageStatus{
		Alias: image.Alias, Name: image.Name(), Progress: f.Progress(image, image.eligible()),
		Eligible: image.eligible(), Written: image.Written, Committed: image.Committed,
		Running: image.RunningTag(), RunningTags: f.runningTags(image),
		StableTag: f.stableTag(image), Workloads: f.workloadStatuses(image), label: image.label(),
	}
	if status.needsUpdater && f.writeIsHeld(image) {
		status.Held, status.Behind = true, false
	}
	if status.Stage == NotWritten {
		status.Reason += f.sharingHint(image)
		status.NeedsSync = image.Running == nil && !image.Forced() && !f.App.Spec.AutoSync() && f.App.Status.Sync.Status == "OutOfSync"
	}
	if status.NeedsSync {
		status.Reason += " The updater skips such an image, and automated sync is off, so sync the Application."
	}
	status.Held = status.Held || f.heldByWindow(image) != ""
	if status.StableTag != "" {
		status.StableSince = f.App.lastChange()
	}
	return status
}

func (f *Facts) workloadStatuses(image *Image) []WorkloadStatus {
	var statuses []WorkloadStatus
	for _, s := range f.rolloutOf(image, image.newestTag()) {
		status := WorkloadStatus{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, Desired: s.Desired}
		// Of several tags, the one that keeps it behind says the most.
		tags := s.tags
		if len(tags) == 0 && len(s.Pods) > 0 {
			newest := slices.MaxFunc(s.Pods, func(a, b workload.Pod) int { return a.Created.Compare(b.Created) })
			tags = f.ownVersions(image, newest.Images)
		}
		if len(tags) > 0 {
			other := slices.IndexFunc(tags, func(tag string) bool { return slices.Contains(s.otherTags, tag) })
			status.Tag = tags[max(other, 0)]
		}
		own := f.sortPods(image, status.Tag, s.Workload)
		own.step = f.stepOf(image, status.Tag, own)
		status.Reason = own.reason()
		if f.App.Workloads.Source != workload.LastSync && s.Kind != workload.CronJob {
			status.Ready = new(countReady(slices.DeleteFunc(slices.Clone(s.Pods), func(pod workload.Pod) bool {
				return !slices.Contains(f.versionsIn(image, pod.Images), status.Tag)
			})))
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// stableTag returns the tag that Pods run and that every workload has rolled out, while the Application is Synced. It may be "".
func (f *Facts) stableTag(image *Image) string {
	if !f.App.isSynced() || !f.App.isCompared() || f.App.Stale != "" {
		return ""
	}
	var stable []string
	for _, found := range f.ownTags(image) {
		wanted := found
		if !image.followsDigests() {
			// This has the registry confirm a digest that the chart has added.
			wanted = cmp.Or(nameOf(found), found)
		}
		if f.isTag(image, found, wanted) && f.progressOfRollout(image, wanted).Stage == Live {
			stable = append(stable, found)
		}
	}
	if len(stable) > 1 {
		// The others are those of Jobs, or of workloads that are meant to be behind.
		stable = slices.DeleteFunc(stable, func(found string) bool { return !f.isTag(image, found, image.newestTag()) })
	}
	if len(stable) != 1 {
		return ""
	}
	return stable[0]
}

// IsExplainedBy reports whether a finding gives a cause for which the image cannot become live.
func (s ImageStatus) IsExplainedBy(f finding.Finding) bool {
	if f.Image != "" && f.Image != s.label {
		return false
	}
	blocks := f.Code.Entry().Blocks
	if blocks == finding.BlocksWrite {
		return s.needsUpdater || s.Eligible == ""
	}
	// A failing tag does not keep the updater from writing the next.
	isAboutEarlierTag := s.needsUpdater && blocks&(finding.BlocksRollout|finding.BlocksHealth) != 0
	return blocks != finding.BlocksNothing && !isAboutEarlierTag ||
		f.Code == finding.StatusStale || f.Code == finding.ApplicationError && f.Severity == finding.Error
}

// BehindFinding returns the finding for an image whose eligible tag is not live. Only data sources report it,
// because a tag that is on its way is no reason to warn in a plan.
func (s ImageStatus) BehindFinding() finding.Finding {
	return s.finding(finding.ImageBehind, finding.Warning, fmt.Sprintf("%s:%s is not live yet", s.Name, s.Eligible))
}

// UnseenFinding returns the finding for an image whose workloads give no verdict.
func (s ImageStatus) UnseenFinding() finding.Finding {
	problem := s.finding(finding.NotChecked, finding.Warning, fmt.Sprintf("%s:%s is not seen to run", s.Name, s.Eligible))
	problem.Subject = ""
	return problem
}

// StuckFinding returns the finding for an image that has been behind for all of the given time, for no known cause.
func (s ImageStatus) StuckFinding(waited time.Duration) finding.Finding {
	problem := s.finding(finding.UpdateStuck, finding.Error, fmt.Sprintf("%s:%s is still not live after %s",
		s.Name, s.Eligible, waited))
	problem.Message += " If no other finding gives the cause, " + s.WhereToLook()
	return problem
}

// WhereToLook ends a sentence on what to do about an image that is behind for no known cause.
func (s ImageStatus) WhereToLook() string { return whereToLook[s.Stage] }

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
		Image: s.label, Subject: "stage " + string(s.Stage),
		Message: fmt.Sprintf("%s: its stage is %s. %s", headline, s.Stage, s.Reason),
	}
}
