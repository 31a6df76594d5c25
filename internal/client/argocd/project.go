package argocd

import (
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/security"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// A Project is an AppProject as Argo CD applies it: with its global projects, and with the repositories and
// clusters that are scoped to it. It judges Applications with Argo CD's own functions.
type Project struct {
	name, argoCDNamespace string
	// missing is set if there is no such project. others then names those that exist.
	missing bool
	others  []string

	spec      v1alpha1.AppProjectSpec
	windows   []syncWindow
	integrity sourceIntegrity
	// clusters are those that the account can see. allClusters is set if Argo CD has no others.
	clusters    []*v1alpha1.Cluster
	allClusters bool
	// unread says why the spec may lack repositories and destinations that Argo CD permits. It is usually nil.
	unread error
}

// Admit says what Argo CD makes of an Application of the project. A value that is not known yet raises no objection.
// The error says what could not be read to confirm an objection, which is then left out.
func (p *Project) Admit(app application.View) (application.Admission, error) {
	admission := application.Admission{ArgoCDNamespace: p.argoCDNamespace}
	destination := app.Spec.Destination
	cluster := p.cluster(destination)
	if cluster == nil && p.allClusters && namesOneCluster(destination) {
		admission.ClusterMissing = true
		admission.Clusters = p.clusterChoices(destination)
	}
	if p.missing {
		admission.ProjectMissing = true
		admission.Projects = p.others
		return admission, nil
	}

	project := v1alpha1.AppProject{Spec: p.spec}
	project.Name = p.name
	subject := &v1alpha1.Application{}
	subject.Name = app.Metadata.Name
	subject.Namespace = app.Metadata.Namespace
	subject.Spec.Destination = v1alpha1.ApplicationDestination{
		Server: destination.Server, Name: destination.Name, Namespace: destination.Namespace,
	}
	admission.ClosedWindow = closedWindow(p.windows, subject)
	if !unknown.In(subject.Namespace) && subject.Namespace != "" {
		admission.NamespaceForbidden = !project.IsAppNamespacePermitted(subject, p.argoCDNamespace)
	}

	sources := forbiddenSources(project, app.Sources())
	forbidden := cluster != nil && !unknown.In(destination.Namespace) && !p.permits(project, cluster, destination.Namespace)
	if p.unread != nil && (len(sources) > 0 || forbidden) {
		return admission, p.unread
	}
	admission.ForbiddenSources = sources
	admission.DestinationForbidden = forbidden
	return admission, nil
}

func forbiddenSources(project v1alpha1.AppProject, sources []application.Source) []int {
	var forbidden []int
	for i, source := range sources {
		known := source.RepoURL != "" && !unknown.In(source.RepoURL)
		if known && !project.IsSourcePermitted(v1alpha1.ApplicationSource{RepoURL: source.RepoURL}) {
			forbidden = append(forbidden, i)
		}
	}
	return forbidden
}

// permits matches the cluster by both its name and its address, whichever the Application gives, as Argo CD does.
func (p *Project) permits(project v1alpha1.AppProject, cluster *v1alpha1.Cluster, namespace string) bool {
	destination := v1alpha1.ApplicationDestination{Server: cluster.Server, Name: cluster.Name, Namespace: namespace}
	permitted, _ := project.IsDestinationPermitted(destination, func(string) ([]*v1alpha1.Cluster, error) {
		return p.scopedClusters(), nil
	})
	return permitted
}

func (p *Project) scopedClusters() []*v1alpha1.Cluster {
	return slices.DeleteFunc(slices.Clone(p.clusters), func(c *v1alpha1.Cluster) bool { return c.Project != p.name })
}

// permitScoped adds what belongs to the project to what it permits.
func (p *Project) permitScoped(repositories []string) {
	p.spec.SourceRepos = append(p.spec.SourceRepos, repositories...)
	for _, cluster := range p.scopedClusters() {
		namespaces := cluster.Namespaces
		if len(namespaces) == 0 {
			namespaces = []string{"*"}
		}
		for _, namespace := range namespaces {
			destination := v1alpha1.ApplicationDestination{Server: cluster.Server, Namespace: namespace}
			p.spec.Destinations = append(p.spec.Destinations, destination)
		}
	}
}

func namesOneCluster(destination application.Destination) bool {
	return (destination.Server == "") != (destination.Name == "") && !unknown.In(destination.Server, destination.Name)
}

// cluster returns the cluster that a destination names, or nil.
func (p *Project) cluster(destination application.Destination) *v1alpha1.Cluster {
	if !namesOneCluster(destination) {
		return nil
	}
	for _, cluster := range p.clusters {
		if destination.Name != "" && cluster.Name == destination.Name {
			return cluster
		}
		if destination.Server != "" && cluster.Server == strings.TrimRight(destination.Server, "/") {
			return cluster
		}
	}
	return nil
}

// clusterChoices lists the clusters in the way that the destination names its own: by name or by address.
func (p *Project) clusterChoices(destination application.Destination) []string {
	var choices []string
	for _, cluster := range p.clusters {
		if destination.Name == "" {
			choices = append(choices, cluster.Server)
		} else if cluster.Name != "" {
			choices = append(choices, cluster.Name)
		}
	}
	return choices
}

// WatchesNamespace reports whether an Argo CD with the given setting of application.namespaces, a list with commas,
// looks at the Applications of a namespace.
func WatchesNamespace(argoCDNamespace, setting, namespace string) bool {
	var patterns []string
	for pattern := range strings.SplitSeq(setting, ",") {
		patterns = append(patterns, strings.TrimSpace(pattern))
	}
	return security.IsNamespaceEnabled(namespace, argoCDNamespace, patterns)
}
