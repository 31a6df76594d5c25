package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

// A step says what one workload has done with a tag.
type step int

const (
	hasRolledOut step = iota
	// isUnobserved means that its template has the tag, and that its Pods could not be seen.
	isUnobserved
	rollsOut
	keepsOtherTag
	isMissing
	fails
)

// A standing is where one workload stands with a tag.
type standing struct {
	workload.Workload
	step step
	// tags are the image's tags in its template, and otherTags the unwanted ones there or in its Pods.
	tags, otherTags []string
	// podTags are the image's tags in its Pods.
	podTags []string
	// tookTag is set if the tag has reached the workload, if only in part.
	tookTag bool
	// current are the Pods that have the tag and no other, and old the rest of those that have the image.
	current, old []workload.Pod
	// failing is the worst of the current Pods, or zero if none fails.
	failing workload.Pod
}

// A rolloutOfTag holds the standing of each workload that has an image.
type rolloutOfTag []standing

func (f *Facts) rolloutOf(image *Image, tag string) rolloutOfTag {
	var r rolloutOfTag
	for _, w := range f.App.Workloads.Workloads {
		s := f.sortPods(image, tag, w)
		hasImage := len(s.tags)+len(s.podTags) > 0
		// Nothing shows the images of a workload that does not exist, unless the last sync does.
		if !hasImage && (w.State != workload.Missing || w.Template != nil) {
			continue
		}
		s.step = f.stepOf(image, tag, s)
		// A Job proves nothing by running or ending. But a hook that cannot start holds the sync up for ever.
		if w.Kind != workload.Job || s.step == fails {
			r = append(r, s)
		}
	}
	return r
}

// sortPods finds the image in a workload's template and Pods.
func (f *Facts) sortPods(image *Image, tag string, w workload.Workload) standing {
	s := standing{Workload: w, tags: f.ownVersions(image, w.Template)}
	inTemplate := f.versionsIn(image, w.Template)
	// The Pods of a CronJob's runs are history, and a workload that has only another alias's tag is that alias's.
	if w.Kind == workload.CronJob || len(inTemplate) > 0 && len(s.tags) == 0 {
		s.Pods = nil
	}
	isOther := func(found string) bool { return !f.isTag(image, found, tag) }
	for _, pod := range s.Pods {
		images := pod.Images
		if strings.Contains(tag, "@") && !image.followsDigests() {
			images = pod.Pulled
		}
		// An old Pod of this alias's workload may have a tag that another alias has now.
		found := slices.DeleteFunc(f.versionsIn(image, images), func(version string) bool {
			return f.isAnotherAliases(image, version) && (len(s.tags) == 0 || slices.Contains(inTemplate, version))
		})
		s.podTags = append(s.podTags, found...)
		if slices.ContainsFunc(found, isOther) {
			s.old = append(s.old, pod)
		} else if len(found) > 0 {
			s.current = append(s.current, pod)
		}
	}
	s.podTags, s.failing = sortedSet(s.podTags), failingPod(s.current, f.Now)
	for _, found := range sortedSet(slices.Concat(s.tags, s.podTags)) {
		if isOther(found) {
			s.otherTags = append(s.otherTags, found)
		}
	}
	// A Pod on a tag that the template no longer has is on its way out. One with two tags may have it in an init container.
	taken := s.tags
	if len(s.tags) == 0 || len(s.current) == 0 {
		taken = slices.Concat(s.tags, s.podTags)
	}
	s.tookTag = slices.ContainsFunc(taken, func(found string) bool {
		return !isOther(found) || !image.followsDigests() && sameWrite(found, nameOf(tag))
	})
	return s
}

func (f *Facts) stepOf(image *Image, tag string, s standing) step {
	isTag := func(found string) bool { return f.isTag(image, found, tag) }
	switch {
	case s.State == workload.Missing:
		return isMissing
	case f.templateKeepsOtherTag(image, tag, s):
		return keepsOtherTag
	case s.Kind == workload.CronJob:
		return hasRolledOut
	case s.failing.Failure != "":
		return fails
	// An abort removes the new Pods, so without a template only the sync shows which tag has failed.
	case s.State == workload.Failed && s.Kind != workload.Job && (s.tookTag || f.syncedToWrite()) && !s.OutOfSync:
		return fails
	case len(s.tags) == 0 && !s.tookTag && (s.OutOfSync || !f.syncedToWrite()):
		return keepsOtherTag
	case s.State == workload.Progressing || s.State == workload.Failed:
		return rollsOut
	case f.App.Workloads.Source == workload.LastSync:
		return isUnobserved
	case len(s.old) == 0 && slices.ContainsFunc(s.current, func(pod workload.Pod) bool { return !pod.Ready }):
		return rollsOut
	case len(s.old) == 0:
		return hasRolledOut
	}
	onlyOldPods := len(s.current) == 0 && (!slices.ContainsFunc(s.tags, isTag) || slices.ContainsFunc(s.podTags, isTag))
	if s.State == workload.Settled && (s.settlesForOldPods() || onlyOldPods) {
		return keepsOtherTag
	}
	return rollsOut
}

// settlesForOldPods is false for a Rollout, whose old Pods stay for a while after it is Healthy, and then go.
func (s standing) settlesForOldPods() bool {
	return s.Kind == workload.StatefulSet || s.Kind == workload.DaemonSet
}

// templateKeepsOtherTag allows for a change by hand since the last sync. That has happened if Argo CD
// sees nothing to sync, and all Pods have the newest tag.
func (f *Facts) templateKeepsOtherTag(image *Image, tag string, s standing) bool {
	isOther := func(found string) bool { return !f.isTag(image, found, tag) }
	running := s.podTags
	switch {
	case !slices.ContainsFunc(s.tags, isOther):
		return false
	case f.App.Workloads.Source == workload.Kubernetes || s.Kind == workload.CronJob:
		return true
	case !f.syncedToWrite() || !sameWrite(image.newestTag(), tag):
		return true
	case f.App.Workloads.Source == workload.LastSync:
		running = f.ownTags(image)
	}
	return len(running) == 0 || slices.ContainsFunc(running, isOther)
}

// failingPod returns the worst of some Pods, or a zero Pod if none fails. It looks only at the newest
// revision, since a later change with the same tag may be the cure for the Pods before it.
func failingPod(pods []workload.Pod, now time.Time) workload.Pod {
	var worst workload.Pod
	if len(pods) == 0 {
		return worst
	}
	newest := slices.MaxFunc(pods, func(a, b workload.Pod) int { return a.Created.Compare(b.Created) })
	for _, pod := range pods {
		if pod.Revision == newest.Revision && pod.Failure != "" && !worst.FailsForGood(now) {
			worst = pod
		}
	}
	return worst
}

func (s standing) reason() string {
	if s.step == hasRolledOut {
		return ""
	}
	return cmp.Or(s.failing.Failure, s.Reason)
}

func countReady(pods []workload.Pod) int {
	return len(slices.DeleteFunc(slices.Clone(pods), func(pod workload.Pod) bool { return !pod.Ready }))
}

// describe returns a sentence.
func (s standing) describe() string {
	var text string
	switch {
	case s.step == isMissing:
		return s.String() + " does not exist."
	case s.step == fails:
		text = "is failing"
	case s.step == keepsOtherTag:
		text = "keeps " + finding.Enumerate(s.otherTags)
	case s.step == rollsOut:
		text = "is rolling out"
	case s.Desired != nil && *s.Desired == 0:
		return s.String() + " is scaled to zero."
	default:
		text = "has " + finding.Enumerate(sortedSet(slices.Concat(s.tags, s.podTags)))
	}
	if s.reason() != "" {
		text += " (" + s.reason() + ")"
	}
	if s.Desired != nil && s.step != keepsOtherTag {
		text += fmt.Sprintf(", with %d of %d Pods ready on this tag", countReady(s.current), *s.Desired)
	}
	return s.String() + " " + text + "."
}

func (r rolloutOfTag) describe() string {
	sentences := make([]string, len(r))
	for i, s := range r {
		sentences[i] = s.describe()
	}
	return strings.Join(sentences, " ")
}

// that returns the workloads that are at a step.
func (r rolloutOfTag) that(wanted step) rolloutOfTag {
	return slices.DeleteFunc(slices.Clone(r), func(s standing) bool { return s.step != wanted })
}

func (r rolloutOfTag) anyTookTag() bool {
	return slices.ContainsFunc(r, func(s standing) bool { return s.tookTag })
}

// anyHasRolledOut also counts a workload that runs the tag in some of its Pods, as under a partition.
func (r rolloutOfTag) anyHasRolledOut() bool {
	return slices.ContainsFunc(r, func(s standing) bool { return s.step != keepsOtherTag || countReady(s.current) > 0 })
}

func (r rolloutOfTag) allSettled() bool {
	return len(r) > 0 && !slices.ContainsFunc(r, func(s standing) bool { return s.KeepsPods() && s.State != workload.Settled })
}

// failsForGood reports false for a workload that a sync is about to change, since that may cure it.
func (r rolloutOfTag) failsForGood(now time.Time) bool {
	return slices.ContainsFunc(r, func(s standing) bool {
		return !s.OutOfSync && (s.State == workload.Failed || s.failing.FailsForGood(now))
	})
}

// isScaledToZero reports whether the image is only in workloads that are seen to have no Pod.
func (r rolloutOfTag) isScaledToZero() bool {
	return len(r) > 0 && !slices.ContainsFunc(r, func(s standing) bool {
		return s.step != hasRolledOut || !s.KeepsPods() || len(s.Pods) > 0 || s.Desired != nil && *s.Desired > 0
	})
}

func (r rolloutOfTag) runningTags() []string {
	var tags []string
	for _, s := range r.that(hasRolledOut) {
		tags = append(tags, s.podTags...)
	}
	return tags
}

// previousTag returns the tag that still serves beside a failing one, or "".
func (f *Facts) previousTag(image *Image, failing string) string {
	tags := f.ownTags(image)
	if f.App.Workloads.Source != workload.LastSync {
		tags = nil
		for _, s := range f.rolloutOf(image, failing) {
			for _, pod := range s.old {
				if pod.Ready {
					tags = append(tags, f.ownVersions(image, pod.Images)...)
				}
			}
		}
	}
	tags = slices.DeleteFunc(sortedSet(tags), func(found string) bool { return f.isTag(image, found, failing) })
	if len(tags) != 1 {
		return ""
	}
	return tags[0]
}

func sortedSet(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}
