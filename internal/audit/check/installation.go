package check

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// installationRules are about the updater itself.
var installationRules = []Rule{
	{Code: finding.UpdaterNotRunning, Needs: finding.Cluster, Config: updaterNotRunning},
	{Code: finding.NamespaceNotWatched, Needs: finding.Cluster, Config: updaterOutOfScope},
	{Code: finding.NamespaceNotWatched, Needs: finding.Cluster, Config: applicationOutOfScope},
	{Code: finding.RegistriesConfInvalid, Needs: finding.Cluster, Config: registriesInvalid},
	{Code: finding.RegistriesConfNotLoaded, Needs: finding.Cluster, Config: registriesNotLoaded},
	{Needs: finding.Cluster, Image: registryEntryFault},
}

const theUpdater = "Image Updater"

func updaterNotRunning(f *Facts) *finding.Finding {
	d := f.Installation.Deployment
	switch {
	case f.Installation.Missing:
		return findingAt("", "The namespace %q has no Deployment of Image Updater, so no image is updated. "+
			"Install it. If it runs in another namespace, set the provider's updater_namespace. "+
			"If it runs outside this cluster, add this code to ignore_checks.",
			f.Installation.Namespace).WithSeverity(finding.Warning).MarkMayResolveInApply().WithSubject(theUpdater)
	case d == nil:
		return nil
	case d.Replicas == 0:
		return findingAt("", "The Deployment %s is scaled to zero, so no image is updated. Scale it up.",
			d.Ref).WithSubject(theUpdater)
	case d.ReadyReplicas == 0:
		return findingAt("", "The Deployment %s has no ready Pod, so no image is updated. See why with: %s",
			d.Ref, logsCommand(d)).MarkMayResolveInApply().WithSubject(theUpdater)
	case d.DryRun():
		return findingAt("", "The Deployment %s runs with --dry-run, so it logs updates and makes none. "+
			"Remove that flag.", d.Ref).WithSubject(theUpdater)
	}
	return nil
}

func updaterOutOfScope(f *Facts) *finding.Finding {
	scope := f.Installation.Scope
	if scope == nil || scope.WatchNamespaces == nil || !f.Version.AtLeast(1, 2, 0) ||
		slices.Contains(scope.WatchNamespaces, f.Ref.Namespace) {
		return nil
	}
	return findingAt("", "Updater %s reads ImageUpdaters only in %s, and an ImageUpdater sees only its own namespace. "+
		"So no Application in %q is updated. Add that namespace to %s, grant the updater access to it, and restart it.",
		f.Version, finding.Enumerate(scope.WatchNamespaces), f.Ref.Namespace, f.Installation.Deployment.WatchSetting()).
		WithSubject("namespace " + f.Ref.Namespace)
}

func applicationOutOfScope(f *Facts) *finding.Finding {
	scope := f.Installation.Scope
	if scope == nil || !f.usesAnnotations() || !f.Version.Before(1, 0, 0) {
		return nil
	}
	const cause = "The updater runs with %s=%s, so it never looks at this Application. "
	if scope.ApplicationNamespace != "" && scope.ApplicationNamespace != f.Ref.Namespace {
		return findingAt("", cause+"Move the Application there, or remove the flag.",
			"--application-namespace", scope.ApplicationNamespace)
	}
	matchesName := func(pattern string) bool { return globMatches(pattern, f.Ref.Name) }
	if len(scope.NamePatterns) > 0 && !slices.ContainsFunc(scope.NamePatterns, matchesName) {
		return findingAt("", cause+"Add a pattern that matches %q.",
			"--match-application-name", finding.Enumerate(scope.NamePatterns), f.Ref.Name)
	}
	for _, value := range f.App.Metadata.Labels {
		if unknown.In(value) {
			return nil
		}
	}
	selector, err := labels.Parse(scope.LabelSelector)
	if err == nil && !selector.Matches(labels.Set(f.App.Metadata.Labels)) {
		return findingAtField("metadata.labels", cause+"Give it labels that match.",
			"--match-application-label", scope.LabelSelector)
	}
	return nil
}

func registriesInvalid(f *Facts) *finding.Finding {
	if f.Installation.RegistriesFault == nil {
		return nil
	}
	return findingAt("", "%s Correct it in the updater's ConfigMap before the next restart.",
		f.Installation.RegistriesFault).WithSubject(registriesconf.FileName)
}

// clockSlack allows for a difference between the clocks of a node and of the API server.
const clockSlack = 5 * time.Second

// changedSinceStart reports whether a write came after the running updater started.
func (i *Installation) changedSinceStart(written time.Time) bool {
	return !i.Started.IsZero() && written.After(i.Started.Add(clockSlack))
}

func registriesNotLoaded(f *Facts) *finding.Finding {
	i := f.Installation
	if i.RegistriesFault != nil || !i.changedSinceStart(i.RegistriesChanged) {
		return nil
	}
	return findingAt("", "The ConfigMap with registries.conf was changed at %s, "+
		"but the updater reads it only when it starts, and has run since %s. Restart it: %s",
		i.RegistriesChanged.Format(time.RFC3339), i.Started.Format(time.RFC3339), i.restartCommand()).
		WithSubject(registriesconf.FileName)
}

func (i *Installation) restartCommand() string {
	return "kubectl -n " + i.Namespace + " rollout restart deployment/" + i.Deployment.Ref.Name
}

func logsCommand(d *updater.Deployment) string {
	return "kubectl -n " + d.Ref.Namespace + " logs deployment/" + d.Ref.Name
}

func registryEntryFault(f *Facts, image *Image) *finding.Finding {
	faults := f.Installation.Registries.ImageFaults(image.Reference, image.readsManifests(), f.Version)
	if len(faults) == 0 {
		return nil
	}
	return findingFromFault("name", faults[0]).WithSubject(registriesconf.FileName)
}
