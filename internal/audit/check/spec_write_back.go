package check

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// specRules ask whether what argocd write-back puts into the spec stays there and is deployed.
var specRules = []Rule{
	{Code: finding.AppNameAmbiguous, Needs: finding.Cluster, Config: nameAmbiguous},
	{Code: finding.UpdaterDropsField, Needs: finding.Config, Config: dropsField},
	{Code: finding.WriteBackReverted, Needs: finding.Cluster, Config: writeBackReverted},
	{Code: finding.NoAutoSync, Needs: finding.Cluster, Config: rollingSyncSkipsTags},
	{Code: finding.NoAutoSync, Needs: finding.Cluster, Image: notSynced},
}

func nameAmbiguous(f *Facts) *finding.Finding {
	if len(f.App.SameNameIn) == 0 {
		return nil
	}
	return findingAtField("metadata.name", "There is an Application %q in %s too. "+
		"Updater %s looks it up by name alone, so it can write to neither. Rename one, write back to git, "+
		"or start the updater with --application-namespace.", f.Ref.Name, finding.Enumerate(f.App.SameNameIn), f.Version)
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
	sources := declared.Sources()
	declaresList := source < len(sources) && len(entriesOf(sources[source], tool)) > 0
	if len(declared.Spec.Sources) == 0 && !declaresList {
		return "", object.Ref{}
	}
	// Outside Argo CD's own namespace, an Application goes by "<namespace>_<name>".
	if namespace, name, ok := strings.Cut(parent, "_"); ok {
		return "Application", object.Ref{Namespace: namespace, Name: name}
	}
	return "Application", object.Ref{Name: parent}
}

func writeBackReverted(f *Facts) *finding.Finding {
	if f.App.Owner == nil {
		return nil
	}
	spec, name := f.App.Owner.Child("spec"), f.App.Owner.Ref().Name
	if spec.Child("template") != nil {
		return revertedBySet(f)
	}
	if slices.ContainsFunc(spec.Children("ignoreDifferences"), ignoresSourceOfApplications) {
		return nil
	}
	return findingAt("write_back.method", "The Application %q deploys this one, "+
		"and its manifest declares the list that the updater writes to. So its next sync undoes each new tag. "+
		`Write back with method = "git", or give that parent ignoreDifferences for this Application's source, `+
		"with the sync option RespectIgnoreDifferences=true.", name).WithSeverity(finding.Warning)
}

// ignoresSourceOfApplications reports whether a rule of a parent's ignoreDifferences may cover the source of a child.
func ignoresSourceOfApplications(rule object.Object) bool {
	if kind := rule.GetString("kind"); kind != "Application" && kind != "*" {
		return false
	}
	coversSource := func(path string) bool { return strings.Contains(path, "source") || strings.Trim(path, "./") == "spec" }
	return len(rule.GetStrings("managedFieldsManagers")) > 0 || slices.ContainsFunc(ignoredPaths(rule), coversSource)
}

// revertedBySet tries the updater's write against the rules of the ApplicationSet that owns the Application.
func revertedBySet(f *Facts) *finding.Finding {
	tools := []updater.Tool{f.Tool}
	if f.Tool == "" {
		tools = []updater.Tool{updater.Helm, updater.Kustomize}
	}
	isReverted := func(image Image) bool {
		isKept := func(tool updater.Tool) bool {
			return !f.SetController.Reverts(f.App.Owner, f.App.Raw, f.Source, tool, image.Tracked)
		}
		return !unknown.In(image.Identifier) && !slices.ContainsFunc(tools, isKept)
	}
	if !slices.ContainsFunc(f.Images, isReverted) {
		return nil
	}
	controller, severity := f.SetController, finding.Error
	note := controller.PolicyNote(f.App.Owner, "update")
	if note != "" && !controller.Known {
		severity = finding.Warning
	}
	problem := findingAt("write_back.method", "The ApplicationSet %q resets this Application's spec, "+
		"so each tag that the updater writes there is undone at once. If it is an argoimage_application_set, "+
		`apply it with keep_overrides = "carry". After a change to an ImageUpdater, that may take one more apply. `+
		"For a set that is kept elsewhere, put the result of provider::argoimage::application_set_rules in its "+
		`ignoreApplicationDifferences. Or write back with method = "git".`, f.App.Owner.Ref().Name)
	problem.Message = strings.TrimSpace(problem.Message + " " + note)
	return problem.WithSeverity(severity)
}

// rollingSyncSkipsTags finds a set that has turned automated sync off, and does not take a new tag for a reason to sync.
func rollingSyncSkipsTags(f *Facts) *finding.Finding {
	controller := f.SetController
	if !controller.RollsOut(f.App.Owner) || controller.RollsOutTags() {
		return nil
	}
	return findingAt("write_back.method", "The ApplicationSet %q has the strategy RollingSync, which turns automated "+
		"sync off. Most versions of Argo CD since 3.3 start no such rollout for a tag that the updater writes into the spec, "+
		`so the Application stays OutOfSync on its old tag. Write back with method = "git", since a commit does start one.`,
		f.App.Owner.Ref().Name)
}

// writtenTagNotRunning reports whether the spec holds a tag for the image while the Pods run another.
func (f *Facts) writtenTagNotRunning(image *Image) bool {
	return image.Written != "" && image.Running != nil && !f.App.runs(image, image.Written) && f.App.isSettled()
}

func notSynced(f *Facts, image *Image) *finding.Finding {
	syncsItself := f.App.Spec.AutoSync() || f.SetController.RollsOut(f.App.Owner)
	if syncsItself || f.App.Status.Sync.Status != "OutOfSync" || !f.writtenTagNotRunning(image) {
		return nil
	}
	return findingAtField("spec.syncPolicy", "The spec holds %s:%s, but the Pods still run %s. "+
		"The updater starts no sync, and this Application has no automated one. "+
		"Sync it, or add sync_policy { automated {} }.", image.Name(), image.Written, image.RunningTag())
}
