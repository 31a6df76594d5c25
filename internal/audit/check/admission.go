package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// admissionRules ask whether Argo CD will deploy the Application at all.
var admissionRules = []Rule{
	{Code: finding.NamespaceNotEnabled, Needs: finding.Cluster, Config: namespaceNotEnabled},
	{Code: finding.DestinationInvalid, Needs: finding.Config, Config: destinationAmbiguous},
	{Code: finding.DestinationInvalid, Needs: finding.Cluster, Config: clusterMissing},
	{Code: finding.ProjectForbids, Needs: finding.Cluster, Config: projectMissing},
	{Code: finding.ProjectForbids, Needs: finding.Cluster, Config: namespaceForbidden},
	{Code: finding.ProjectForbids, Needs: finding.Cluster, Config: repositoryForbidden},
	{Code: finding.ProjectForbids, Needs: finding.Cluster, Config: destinationForbidden},
	{Code: finding.ApplicationError, Needs: finding.Cluster, Config: applicationError},
}

// project returns the name of the Application's project. Argo CD takes an empty one for "default".
func (a *Application) project() string { return cmp.Or(a.Spec.Project, "default") }

// specIsRejected reports whether another of admissionRules explains why Argo CD finds the spec invalid.
func (f *Facts) specIsRejected() bool {
	return f.App.Admission.Rejected() || destinationAmbiguous(f) != nil
}

func namespaceNotEnabled(f *Facts) *finding.Finding {
	admission := f.App.Admission
	if !admission.NamespaceIgnored {
		return nil
	}
	return findingAtField("metadata.namespace", "Argo CD does not watch the namespace %q, "+
		"so it deploys no Application there. Add that namespace to application.namespaces in the ConfigMap "+
		"%s/argocd-cmd-params-cm and restart Argo CD, or write namespace = %[2]q.",
		f.Ref.Namespace, admission.ArgoCDNamespace).WithSubject("namespace " + f.Ref.Namespace)
}

func destinationAmbiguous(f *Facts) *finding.Finding {
	destination := f.App.Spec.Destination
	switch {
	case f.App.Raw.Child("spec", "destination") == nil, unknown.In(destination.Server, destination.Name):
		return nil
	case destination.Server == "" && destination.Name == "":
		return findingAtField("spec.destination", "The destination names no cluster, so Argo CD deploys nothing. "+
			`For the cluster that Argo CD runs in, write server = "https://kubernetes.default.svc". `+
			"For another, set server or name.")
	case destination.Server != "" && destination.Name != "":
		return findingAtField("spec.destination", "The destination has both server and name, which Argo CD refuses, "+
			"so it deploys nothing. Remove one of them.")
	}
	return nil
}

// cluster returns the field with which the destination names its cluster, and its value.
func (a *Application) cluster() (field, value string) {
	if a.Spec.Destination.Name != "" {
		return "name", a.Spec.Destination.Name
	}
	return "server", a.Spec.Destination.Server
}

func clusterMissing(f *Facts) *finding.Finding {
	admission := f.App.Admission
	if !admission.ClusterMissing {
		return nil
	}
	field, cluster := f.App.cluster()
	return findingAtField("spec.destination."+field, "Argo CD has no cluster with the %s %q, "+
		"so it deploys nothing there. It has %s. Correct %[1]s, or add the cluster to Argo CD.",
		field, cluster, cmp.Or(finding.Enumerate(admission.Clusters), "none")).MarkMayResolveInApply()
}

func projectMissing(f *Facts) *finding.Finding {
	admission, project := f.App.Admission, f.App.project()
	if !admission.ProjectMissing {
		return nil
	}
	hint := updater.DidYouMean(project, admission.Projects)
	problem := findingAtField("spec.project", "The project %q does not exist in the namespace %s, "+
		"so Argo CD deploys nothing.%s Correct project, or create it.", project, admission.ArgoCDNamespace, hint)
	// This is stricter than the hint: a team's projects have similar names, and this apply may be creating one more.
	nearest := updater.Nearest(project, admission.Projects)
	problem.LooksMisspelt = nearest != "" && levenshtein.Distance(project, nearest, nil) <= 2
	return problem.MarkMayResolveInApply()
}

// forbiddenByProject words a finding about something that the project does not permit,
// and that belongs in one of its lists.
func (f *Facts) forbiddenByProject(field, what, list string) *finding.Finding {
	return findingAtField(field, "The project %q does not permit %s, so Argo CD deploys nothing. "+
		"Correct it, add it to the project's %s, or use another project.", f.App.project(), what, list)
}

func namespaceForbidden(f *Facts) *finding.Finding {
	if !f.App.Admission.NamespaceForbidden {
		return nil
	}
	what := fmt.Sprintf("Applications in the namespace %q", f.Ref.Namespace)
	return f.forbiddenByProject("metadata.namespace", what, "sourceNamespaces")
}

func repositoryForbidden(f *Facts) *finding.Finding {
	forbidden := f.App.Admission.ForbiddenSources
	if len(forbidden) == 0 {
		return nil
	}
	url := redact.URL(f.App.Sources()[forbidden[0]].RepoURL)
	return f.forbiddenByProject(f.App.sourceField(forbidden[0])+".repoURL", "the repository "+url, "sourceRepos")
}

func destinationForbidden(f *Facts) *finding.Finding {
	if !f.App.Admission.DestinationForbidden {
		return nil
	}
	_, cluster := f.App.cluster()
	what := fmt.Sprintf("the destination namespace %q of the cluster %s", f.App.Spec.Destination.Namespace, cluster)
	return f.forbiddenByProject("spec.destination", what, "destinations")
}

func applicationError(f *Facts) *finding.Finding {
	for _, condition := range f.App.Status.Conditions {
		if condition.Type == "InvalidSpecError" && !f.specIsRejected() || condition.Type == "ComparisonError" {
			return findingAtField("spec", "Argo CD cannot deploy this Application, so no new image arrives either. "+
				"It reports %s: %s", condition.Type, strings.TrimSpace(condition.Message))
		}
	}
	return nil
}
