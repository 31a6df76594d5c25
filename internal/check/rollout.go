package check

import (
	"cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
)

// rolloutRules ask what has become of a tag after the updater wrote it.
var rolloutRules = []Rule{
	{Code: codes.SyncWindowClosed, Needs: Cluster, Image: syncWindowClosed},
	{Code: codes.RolloutFailing, Needs: Cluster, Image: rolloutFailing},
}

// newestTag is the tag that was last written or, if that is not known, the eligible one.
func (i *Image) newestTag() string { return cmp.Or(i.writtenOrCommitted(), i.eligible()) }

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

func syncWindowClosed(f *Facts, image *Image) *Finding {
	tag := f.heldByWindow(image)
	if tag == "" {
		return nil
	}
	return findingAtField("spec.project", "Argo CD does not deploy %s:%s now, because in the project %q %s. "+
		"Wait until the window allows a sync, or change the project's syncWindows.",
		image.Name(), tag, f.App.project(), f.App.Admission.ClosedWindow)
}

func rolloutFailing(f *Facts, image *Image) *Finding {
	tag := image.newestTag()
	// While the settings change, the status is still about the rollout that the change may be there to undo.
	if f.App.Status.Health.Status != "Degraded" || tag == "" || image.Changed {
		return nil
	}
	if !f.runsTag(image, tag) || !f.App.isCompared() {
		return nil
	}
	if image.Pinned() != "" && len(f.ownTags(image)) > 1 && !f.syncedToWrite() {
		return nil
	}
	return findingAt("", "Pods run %s:%s, and the Application is Degraded. Look at their events and logs. "+
		"To roll back, set pin to a tag that works, or add %[2]q to ignore_tags.", image.Name(), tag)
}
