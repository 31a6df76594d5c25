package application

// An Admission is what Argo CD's own settings say about an Application: its project, its clusters and the
// namespaces that it watches. The zero Admission has no objection.
type Admission struct {
	// ArgoCDNamespace is the namespace that Argo CD runs in.
	ArgoCDNamespace string

	// ProjectMissing is set if the project does not exist. Projects then names those that do, if they are known.
	ProjectMissing bool
	Projects       []string
	// ForbiddenSources holds the index of each source whose repository the project forbids.
	ForbiddenSources     []int
	DestinationForbidden bool
	// NamespaceForbidden is set if the project does not admit Applications from this one's namespace.
	NamespaceForbidden bool

	// ClusterMissing is set if Argo CD has no such cluster as the destination names. Clusters then holds
	// the names, or the addresses, of those that it has.
	ClusterMissing bool
	Clusters       []string

	// NamespaceIgnored is set if the application controller does not watch the Application's namespace.
	NamespaceIgnored bool
	// ClosedWindow describes the sync window that keeps Argo CD from syncing now. It is empty if none does.
	ClosedWindow string
}

// Rejected reports whether the project or the destination keeps Argo CD from deploying the Application.
func (a Admission) Rejected() bool {
	return a.ProjectMissing || a.ClusterMissing || a.ProjectForbids()
}

// ProjectForbids reports whether the project exists and forbids some part of the Application.
func (a Admission) ProjectForbids() bool {
	return len(a.ForbiddenSources) > 0 || a.DestinationForbidden || a.NamespaceForbidden
}
