package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// rolloutRules ask what has become of a tag after the updater wrote it. They report what Progress finds.
var rolloutRules = []Rule{
	{Code: finding.StatusStale, Needs: finding.Cluster, Config: statusStale},
	{Code: finding.AwaitingMerge, Needs: finding.Registry | finding.Git, Image: awaitingMerge},
	{Code: finding.SyncWindowClosed, Needs: finding.Cluster, Image: syncWindowClosed},
	{Code: finding.SyncFailed, Needs: finding.Cluster, Image: syncFailed},
	{Code: finding.OverrideNotDeployed, Needs: finding.Cluster, Image: overrideNotDeployed},
	{Code: finding.WorkloadBehind, Needs: finding.Cluster, Image: workloadBehind},
	{Code: finding.RolloutFailing, Needs: finding.Cluster, Image: rolloutFailing},
}

func statusStale(f *Facts) *finding.Finding {
	if f.App.Stale == "" {
		return nil
	}
	return findingAt("", "%s", f.App.Stale).WithSubject("Argo CD's application controller")
}

// heldByWindow returns the tag that only a sync window keeps from being deployed, or "".
func (f *Facts) heldByWindow(image *Image) string {
	if f.App.Admission.ClosedWindow == "" || f.App.Status.Sync.Status == "" || f.syncedToWrite() {
		return ""
	}
	tag := image.writtenOrCommitted()
	if f.WriteBack.InGit() && f.Git == nil {
		// The Application is out of sync, which is the only sign of a commit.
		tag = image.eligible()
	}
	if tag == "" || f.runsTag(image, tag) {
		return ""
	}
	return tag
}

func syncWindowClosed(f *Facts, image *Image) *finding.Finding {
	tag := f.heldByWindow(image)
	if tag == "" {
		return nil
	}
	return findingAtField("spec.project", "Argo CD does not deploy %s:%s now, because in the project %q %s. "+
		"Wait until the window allows a sync, or change the project's syncWindows.",
		image.Name(), tag, f.App.project(), f.App.Admission.ClosedWindow)
}

// stoppedBy returns the progress of an image's newest tag, and reports whether it has a certain cause.
func (f *Facts) stoppedBy(cause finding.Code, image *Image) (Progress, bool) {
	// While the settings change, the status is still about the rollout that the change may be there to undo.
	if image.Changed || !f.App.isCompared() {
		return Progress{}, false
	}
	progress := f.Progress(image, image.newestTag())
	return progress, progress.cause == cause
}

func syncFailed(f *Facts, image *Image) *finding.Finding {
	progress, stopped := f.stoppedBy(finding.SyncFailed, image)
	if !stopped {
		return nil
	}
	return findingAt("", "%s So %s:%s does not count as deployed. Remove the cause, and sync again or push another tag.",
		progress.Reason, image.Name(), image.newestTag())
}

func workloadBehind(f *Facts, image *Image) *finding.Finding {
	progress, stopped := f.stoppedBy(finding.WorkloadBehind, image)
	if !stopped {
		return nil
	}
	fix := "Give each container the tag from the value that the updater writes, or track the others under an alias of their own."
	for _, s := range f.rolloutOf(image, image.newestTag()).that(keepsOtherTag) {
		switch {
		case slices.ContainsFunc(s.otherTags, func(tag string) bool { return nameOf(tag) == nameOf(image.newestTag()) }):
			return findingAt("", "%s That digest is not the one that the registry has for the tag, and the Pods pull by the digest. "+
				`If the chart appends it, set the chart's digest value to "".`, progress.Reason)
		case s.tookTag && s.settlesForOldPods():
			fix = "Under OnDelete or a partition, Kubernetes leaves the old Pods alone. Delete them, or change the updateStrategy."
		}
	}
	return findingAt("", "%s %s If that is intended, add %q to ignore_checks.", progress.Reason, fix, finding.WorkloadBehind)
}

func rolloutFailing(f *Facts, image *Image) *finding.Finding {
	tag := image.newestTag()
	progress, stopped := f.stoppedBy(finding.RolloutFailing, image)
	// An audit excuses a tag that is held back, so the one that stays in its place has to work.
	if !stopped && f.App.Audited && (f.writeIsHeld(image) || f.heldByWindow(image) != "") {
		tag = f.tagInTemplates(image)
		progress = f.progressOfRollout(image, tag)
		stopped = tag != "" && progress.cause == finding.RolloutFailing
	}
	if !stopped {
		return nil
	}
	return findingAt("", "%s:%s does not roll out. %s Look at the events and logs of its Pods. %s",
		image.Name(), tag, progress.Reason, f.rollbackAdvice(image, tag, f.previousTag(image, tag)))
}

func overrideNotDeployed(f *Facts, image *Image) *finding.Finding {
	if image.Written == "" || f.Progress(image, image.Written).cause != finding.OverrideNotDeployed {
		return nil
	}
	entry, _ := tagEntry(image.Tracked, f.Tool)
	problem := f.explainNotDeployed(image, fmt.Sprintf("The spec sets %s to %s and the Application is Synced", entry, image.Written))
	if problem.At.Attribute != "" {
		problem.Message += fmt.Sprintf(" If the file %s is in git, left from git write-back, it hides the spec: "+
			"delete it.", f.overrideFile())
	}
	return problem
}

func commitNotDeployed(f *Facts, image *Image) *finding.Finding {
	if image.Committed == "" || f.Progress(image, image.Committed).cause != finding.CommitNotDeployed {
		return nil
	}
	file := f.overrideFile()
	if !writesOverrideFile(f.WriteBack) {
		file = cmp.Or(f.targetPath(), "the kustomization")
	}
	return f.explainNotDeployed(image, fmt.Sprintf("In %s the commit %.8s gives %s the tag %s, and the Application is Synced to that commit",
		file, f.Git.Commit, image.Name(), image.Committed))
}

// explainNotDeployed adds the most likely cause to the clause which says that the updater has written a tag.
func (f *Facts) explainNotDeployed(image *Image, written string) *finding.Finding {
	entry, _ := tagEntry(image.Tracked, f.Tool)
	evidence := fmt.Sprintf("%s, yet the Pods run %s:%s. The updater reports success, and nothing is deployed.",
		written, image.Name(), finding.Enumerate(f.ownVersions(image, f.evidenceFor(image))))
	switch {
	case f.App.ignoresImageDifferences():
		return findingAtField("spec.ignoreDifferences", "%s A rule of ignore_difference covers an image, "+
			"so Argo CD sees no change to sync. Remove it.", evidence)
	case f.Tool == updater.Kustomize:
		return findingAt("kustomize.image_name", "%s Most likely the manifests call the image something other than "+
			"%q: set kustomize { image_name } to that.", evidence, entry)
	case f.Tool == updater.Plugin:
		return findingAt("plugin", "%s Most likely the plugin does not read the variable %s.", evidence, entry)
	}
	return findingAt("helm.image_tag", "%s Most likely the chart does not read %s: "+
		"set helm { image_name, image_tag } to the values that it does read.", evidence, entry)
}

func (a *Application) ignoresImageDifferences() bool {
	namesImage := func(path string) bool { return strings.Contains(path, "image") }
	return slices.ContainsFunc(a.Raw.Child("spec").Children("ignoreDifferences"), func(rule object.Object) bool {
		return slices.ContainsFunc(ignoredPaths(rule), namesImage)
	})
}

// ignoredPaths returns the paths of one rule of an Application's ignoreDifferences.
func ignoredPaths(rule object.Object) []string {
	return slices.Concat(rule.GetStrings("jsonPointers"), rule.GetStrings("jqPathExpressions"))
}

// writeIsHeld reports whether a pause or a review keeps the eligible tag out of the spec or git.
func (f *Facts) writeIsHeld(image *Image) bool {
	return image.Paused && image.Pinned() == "" || f.awaitsMerge(image, image.eligible())
}
