package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// rolloutRules ask what has become of a tag after the updater wrote it.
var rolloutRules = []Rule{
	{Code: finding.SyncWindowClosed, Needs: finding.Cluster, Image: syncWindowClosed},
	{Code: finding.RolloutFailing, Needs: finding.Cluster, Image: rolloutFailing},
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

func syncWindowClosed(f *Facts, image *Image) *finding.Finding {
	tag := f.heldByWindow(image)
	if tag == "" {
		return nil
	}
	return findingAtField("spec.project", "Argo CD does not deploy %s:%s now, because in the project %q %s. "+
		"Wait until the window allows a sync, or change the project's syncWindows.",
		image.Name(), tag, f.App.project(), f.App.Admission.ClosedWindow)
}

func rolloutFailing(f *Facts, image *Image) *finding.Finding {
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

// justSynced reports whether the last sync is so recent that its new Pods may not have started yet.
func (f *Facts) justSynced() bool {
	return f.Now.Sub(f.App.Status.OperationState.FinishedAt) < rolloutGracePeriod
}

// explainNotDeployed adds the most likely cause to the evidence that an entry of the updater does not reach the Pods.
func (f *Facts) explainNotDeployed(evidence, entry string, rollingOut bool) *finding.Finding {
	evidence += " The updater reports success, and nothing is deployed."
	health := f.App.Status.Health.Status
	switch {
	case rollingOut || health == "Suspended" || health == "Degraded":
		return findingAt("", "%s The Application is %s, so look first for a rollout that is paused or whose Pods are "+
			"refused.", evidence, health).WithSeverity(finding.Warning)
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
