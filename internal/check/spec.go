package check

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// specRules ask whether what argocd write-back puts into the spec stays there and is deployed.
var specRules = []Rule{
	{Code: codes.AppNameAmbiguous, Needs: Cluster, Wiring: nameAmbiguous},
	{Code: codes.UpdaterDropsField, Needs: Config, Wiring: dropsField},
	{Code: codes.WriteBackReverted, Needs: Cluster, Wiring: writeBackReverted},
	{Code: codes.NoAutoSync, Needs: Cluster, Image: notSynced},
	{Code: codes.OverrideNotDeployed, Needs: Cluster, Image: notDeployed},
}

func nameAmbiguous(f *Facts) *Finding {
	if len(f.App.Namesakes) == 0 {
		return nil
	}
	return findingAtField("metadata.name", "There is an Application %q in %s too. Updater %s looks it up by name alone, so it can write to neither. "+
		"Rename one, write back to git, or start the updater with --application-namespace.", f.Ref.Name, Enumerate(f.App.Namesakes), f.Version)
}

// SpecOwner names the ApplicationSet, or the parent Application, that may undo a write to a source's overrides.
// A parent does so only if its manifest declares the list that the updater adds to.
func (a *Application) SpecOwner(tool updater.Tool, source int) (kind string, ref object.Ref) {
	meta := a.Metadata
	set, parent := meta.Maintainer()
	if set != "" {
		return "ApplicationSet", object.Ref{Namespace: meta.Namespace, Name: set}
	}
	if parent == "" || parent == meta.Name || tool == "" {
		return "", object.Ref{}
	}
	var declared application.View
	if json.Unmarshal([]byte(meta.Annotations[lastApplied]), &declared) != nil {
		// Under server-side apply there is no such record, but a list of sources is always declared whole.
		if meta.Annotations["argocd.argoproj.io/tracking-id"] != "" {
			declared.Spec.Sources = a.Spec.Sources
		}
	}
	if sources := declared.Sources(); len(declared.Spec.Sources) == 0 && (len(sources) <= source || len(entriesOf(sources[source], tool)) == 0) {
		return "", object.Ref{}
	}
	// Outside Argo CD's own namespace, an Application goes by "<namespace>_<name>".
	if namespace, name, ok := strings.Cut(parent, "_"); ok {
		return "Application", object.Ref{Namespace: namespace, Name: name}
	}
	return "Application", object.Ref{Name: parent}
}

func writeBackReverted(f *Facts) *Finding {
	if f.App.Owner == nil {
		return nil
	}
	spec, name := f.App.Owner.Child("spec"), f.App.Owner.Ref().Name
	if spec.Child("template") != nil {
		return revertedBySet(f)
	}
	coversSource := func(rule object.Object) bool {
		return len(rule.GetStrings("managedFieldsManagers")) > 0 || slices.ContainsFunc(slices.Concat(rule.GetStrings("jsonPointers"), rule.GetStrings("jqPathExpressions")),
			func(path string) bool { return strings.Contains(path, "source") || strings.Trim(path, "./") == "spec" })
	}
	if slices.ContainsFunc(spec.Children("ignoreDifferences"), func(rule object.Object) bool {
		return (rule.GetString("kind") == "Application" || rule.GetString("kind") == "*") && coversSource(rule)
	}) {
		return nil
	}
	return findingAt("write_back.method", "The Application %q deploys this one from a manifest that declares the list to which the updater adds, "+
		"so its next sync undoes each new tag. "+
		`Write back with method = "git", or give it ignoreDifferences for this Application's source, with the sync option RespectIgnoreDifferences=true.`,
		name).withSeverity(Warning)
}

// writtenTagNotRunning reports whether the spec holds a tag for the image while the Pods run another.
func (f *Facts) writtenTagNotRunning(image *Image) bool {
	return image.Written != "" && image.Running != nil && !f.App.runs(image, image.Written) && f.App.isSettled()
}

func notSynced(f *Facts, image *Image) *Finding {
	if f.App.Spec.AutoSync() || f.App.Status.Sync.Status != "OutOfSync" || !f.writtenTagNotRunning(image) {
		return nil
	}
	return findingAtField("spec.syncPolicy", "The spec holds %s:%s, but the Pods still run %s. "+
		"The updater starts no sync, and this Application has no automated one. Sync it, or add sync_policy { automated {} }.",
		image.Name(), image.Written, versionOf(*image.Running))
}

// rolloutGracePeriod outlasts the termination of the old Pods, which a rollout may await before it starts a new one.
const rolloutGracePeriod = 2 * time.Minute

// rollingOut reports whether a sync has deployed the written tag over earlier Pods, and the Application is still Progressing.
// A tag that changes no manifest starts no sync, so it never gets here.
func (f *Facts) rollingOut(image *Image) bool {
	status := f.App.Status
	deployed := status.OperationState.SyncResult.Sources
	if one := status.OperationState.SyncResult.Source; len(deployed) == 0 && one != nil {
		deployed = []application.Source{*one}
	}
	return status.Health.Status == "Progressing" && !f.App.isFirstSync() &&
		(f.Source >= len(deployed) || writtenVersion(image.Tracked, f.Tool, deployed[f.Source]) == image.Written)
}

// isFirstSync reports whether the last sync was the Application's first, so that no earlier Pods had to go.
func (a *Application) isFirstSync() bool {
	return len(a.Status.History) == 1 && a.Status.History[0].ID == 0
}

// runsOnlyAtTimes reports whether an image may be that of a CronJob, whose Pods stay from one run until the next.
func (a *Application) runsOnlyAtTimes(image *Image) bool {
	return a.Status.Deploys("CronJob") && (image.Forced() || !a.Status.Deploys("Deployment", "StatefulSet", "DaemonSet", "Rollout"))
}

func notDeployed(f *Facts, image *Image) *Finding {
	app := f.App
	if !app.isSynced() || !f.writtenTagNotRunning(image) {
		return nil
	}
	rolling := f.rollingOut(image)
	if rolling && f.Now.Sub(app.Status.OperationState.FinishedAt) < rolloutGracePeriod {
		return nil
	}
	if app.runsOnlyAtTimes(image) {
		return nil
	}
	entry, _ := tagEntry(image.Tracked, f.Tool)
	finding := f.whyNotDeployed(entry, rolling)
	finding.Message = fmt.Sprintf("The spec sets %s to %s and the Application is Synced, yet the Pods run %s:%s. "+
		"The updater reports success, and nothing is deployed. %s",
		entry, image.Written, image.Running.Name(), versionOf(*image.Running), finding.Message)
	return finding
}

// whyNotDeployed gives the most likely reason why an entry of the spec does not reach the Pods.
func (f *Facts) whyNotDeployed(entry string, rolling bool) *Finding {
	health := f.App.Status.Health.Status
	leftover := fmt.Sprintf("If the file %s is in git, left from git write-back, it hides the spec: delete it.", f.overrideFile())
	switch {
	case rolling || health == "Suspended" || health == "Degraded":
		return findingAt("", "The Application is %s, so look first for a rollout that is paused or whose Pods are refused.",
			health).withSeverity(Warning)
	case f.App.ignoresImageDifferences():
		return findingAtField("spec.ignoreDifferences",
			"A rule of ignore_difference covers an image, so Argo CD sees no change to sync. Remove it.")
	case f.Tool == updater.Kustomize:
		return findingAt("kustomize.image_name", "Most likely the manifests call the image something other than %q: "+
			"set kustomize { image_name } to that. %s", entry, leftover)
	case f.Tool == updater.Plugin:
		return findingAt("plugin", "Most likely the plugin does not read that variable. %s", leftover)
	}
	return findingAt("helm.image_tag", "Most likely the chart does not read %s: "+
		"set helm { image_name, image_tag } to the values that it does read. %s", entry, leftover)
}

func (a *Application) ignoresImageDifferences() bool {
	for _, rule := range a.Raw.Child("spec").Children("ignoreDifferences") {
		paths := slices.Concat(rule.GetStrings("jsonPointers"), rule.GetStrings("jqPathExpressions"))
		if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "image") }) {
			return true
		}
	}
	return false
}
