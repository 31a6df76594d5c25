package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// Deployed judges what wait = true asks beyond Synced and Healthy: that the sync has not failed,
// and that the workloads run the tag which each image has now. It does not wait for the updater to find a newer one.
func Deployed(app *Application, wirings []*Facts, ignores func(finding.Code) bool) Verdict {
	var unmet []string
	var terminal, pinOnItsWay bool
	for _, f := range wirings {
		for i := range f.Images {
			image := &f.Images[i]
			tag := f.currentTag(image)
			progress := f.Progress(image, tag)
			waits := progress.Behind && !progress.Unseen
			if image.Pinned() != "" && tag != "" {
				// What cannot be seen holds up only a pin, since nothing else here promises a tag.
				waits = progress.Stage != Live && !progress.idle
			}
			if !waits || ignores(progress.cause) {
				continue
			}
			unmet = append(unmet, describeProgress(image, tag, progress))
			terminal = terminal || progress.final || progress.cause.Entry().Blocks == finding.BlocksRollout
			compared := f.isWritten(image, tag) && f.comparedToWrite()
			pinOnItsWay = pinOnItsWay || image.Pinned() != "" && !compared
		}
	}
	failedForGood := app.lastSyncFailed() && !app.isSyncing() && app.isCompared() && app.lastSyncIsCurrent()
	if failedForGood && !terminal && !ignores(finding.SyncFailed) {
		terminal, unmet = true, append(unmet, app.syncFailure())
	}
	// Until Argo CD has seen a pin, what has failed is the release that the pin is there to undo.
	return Verdict{Reached: len(unmet) == 0, Terminal: terminal && !pinOnItsWay, Status: strings.Join(unmet, "\n")}
}

// currentTag returns the tag that is pinned or written, or else the one in the templates. It is "" if no workload has the image.
func (f *Facts) currentTag(image *Image) string {
	if len(f.ownVersions(image, f.App.deployedImages())) == 0 {
		return ""
	}
	return cmp.Or(image.Pinned(), image.writtenOrCommitted(), f.tagInTemplates(image))
}

// tagInTemplates returns the tag that the workloads' templates give an image, or "" if they have none or several.
func (f *Facts) tagInTemplates(image *Image) string {
	var tags []string
	for _, s := range f.rolloutOf(image, "") {
		tags = append(tags, s.tags...)
	}
	if tags = sortedSet(tags); len(tags) != 1 {
		return ""
	}
	return tags[0]
}

func describeProgress(image *Image, tag string, progress Progress) string {
	return fmt.Sprintf("The stage of %s:%s is %s. %s", image.Name(), tag, progress.Stage, progress.Reason)
}
