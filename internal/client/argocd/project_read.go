package argocd

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/argoproj/argo-cd/v2/common"
	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/db"
	"github.com/argoproj/argo-cd/v2/util/settings"
	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// The names under which Argo CD keeps its settings in Kubernetes.
const (
	SettingsConfigMap   = common.ArgoCDConfigMapName
	ParametersConfigMap = common.ArgoCDCmdParamsConfigMapName
	// ProjectSecretsSelector selects the Secrets that can add to what a project permits.
	ProjectSecretsSelector = common.LabelKeySecretType +
		" in (" + common.LabelValueSecretTypeRepository + "," + common.LabelValueSecretTypeCluster + ")"
)

// A ControlPlane is what Argo CD's own namespace holds, as read through Kubernetes.
type ControlPlane struct {
	Namespace string
	Projects  []object.Object
	// Secrets are those of ProjectSecretsSelector. Settings is the SettingsConfigMap, or nil.
	Secrets  []object.Object
	Settings object.Object
	// Unread says why Secrets or Settings could not be read.
	Unread error
}

// Project assembles a project as Argo CD does.
func (c ControlPlane) Project(name string) (*Project, error) {
	p := &Project{name: name, argoCDNamespace: c.Namespace, unread: c.Unread, allClusters: c.Unread == nil}
	repositories, err := p.readSecrets(c.Secrets)
	if err != nil {
		return nil, err
	}
	own := c.find(name)
	if own == nil {
		p.missing = true
		for _, project := range c.Projects {
			p.others = append(p.others, project.Ref().Name)
		}
		return p, nil
	}
	if err := p.readSpecs(own, c.globalProjectsOf(own)); err != nil {
		return nil, err
	}
	p.permitScoped(repositories)
	return p, nil
}

func (c ControlPlane) find(name string) object.Object {
	for _, project := range c.Projects {
		if project.Ref().Name == name {
			return project
		}
	}
	return nil
}

// globalProjectsOf returns the projects that a project inherits from. Like Argo CD, it ignores settings that do not parse.
func (c ControlPlane) globalProjectsOf(project object.Object) []object.Object {
	var entries []settings.GlobalProjectSettings
	_ = yaml.Unmarshal([]byte(c.Settings.Child("data").GetString("globalProjects")), &entries)
	var globals []object.Object
	for _, entry := range entries {
		selector, err := metav1.LabelSelectorAsSelector(&entry.LabelSelector)
		global := c.find(entry.ProjectName)
		if err == nil && global != nil && selector.Matches(labels.Set(project.Metadata().Labels)) {
			globals = append(globals, global)
		}
	}
	return globals
}

// readSecrets sets the clusters, and returns the URLs of the repositories that are scoped to the project.
func (p *Project) readSecrets(secrets []object.Object) ([]string, error) {
	var repositories []string
	for _, o := range secrets {
		secret, err := object.As[corev1.Secret](o)
		if err != nil {
			return nil, err
		}
		if secret.Labels[common.LabelKeySecretType] == common.LabelValueSecretTypeRepository {
			if string(secret.Data["project"]) == p.name {
				repositories = append(repositories, string(secret.Data["url"]))
			}
			continue
		}
		// The cluster's login is of no use here, and is the only part that can fail to parse.
		delete(secret.Data, "config")
		cluster, err := db.SecretToCluster(&secret)
		if err != nil {
			return nil, err
		}
		p.clusters = append(p.clusters, cluster)
	}
	// Argo CD's own cluster needs no Secret. With one, it still answers to its usual name.
	local := &v1alpha1.Cluster{Name: "in-cluster", Server: v1alpha1.KubernetesInternalAPIServerAddr}
	if !slices.ContainsFunc(p.clusters, func(c *v1alpha1.Cluster) bool { return c.Name == local.Name }) {
		p.clusters = append(p.clusters, local)
	}
	return repositories, nil
}

// readSpecs takes the project's own spec, and adds to it what its global projects permit and forbid.
func (p *Project) readSpecs(own object.Object, globals []object.Object) error {
	type spec struct {
		v1alpha1.AppProjectSpec
		SyncWindows     []syncWindow    `json:"syncWindows"`
		SourceIntegrity sourceIntegrity `json:"sourceIntegrity"`
	}
	for i, project := range append([]object.Object{own}, globals...) {
		read, err := object.As[spec](project.Child("spec"))
		if err != nil {
			return fmt.Errorf("reading the project %s: %w", project.Ref().Name, err)
		}
		p.windows = append(p.windows, read.SyncWindows...)
		if i == 0 {
			p.spec, p.integrity = read.AppProjectSpec, read.SourceIntegrity
			continue
		}
		p.spec.SourceRepos = append(p.spec.SourceRepos, read.SourceRepos...)
		p.spec.Destinations = append(p.spec.Destinations, read.Destinations...)
	}
	return nil
}

// Project reads a project through Argo CD's API, which has already added its global projects.
func (c *Client) Project(ctx context.Context, name string) (*Project, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	p := &Project{name: name}
	if p.argoCDNamespace, err = s.readNamespace(ctx); err != nil {
		return nil, err
	}
	type details struct {
		Project      object.Object
		Repositories []struct{ Repo string }
		Clusters     []*v1alpha1.Cluster
	}
	path := "/api/v1/projects/" + url.PathEscape(name) + "/detailed"
	found, err := ask[details](ctx, s, apiRequest{method: http.MethodGet, path: path})
	switch {
	case refused(err, codes.NotFound):
		p.missing = true
		p.others = s.projectNames(ctx)
		return p, nil
	case refused(err, codes.PermissionDenied):
		return nil, fmt.Errorf(`%w. The account needs the policy "projects, get" for %q`, err, name)
	case err != nil:
		return nil, err
	}
	if err := p.readSpecs(found.Project, nil); err != nil {
		return nil, err
	}
	if p.clusters, p.allClusters, err = s.clusters(ctx); err != nil {
		return nil, err
	}
	if !p.allClusters {
		p.clusters = append(p.clusters, found.Clusters...)
	}
	var repositories []string
	for _, repository := range found.Repositories {
		repositories = append(repositories, repository.Repo)
	}
	p.permitScoped(repositories)
	return p, nil
}

// projectNames returns the projects that the account may see. They only serve to spot a misspelling, so a failure gives none.
func (s *session) projectNames(ctx context.Context) []string {
	list, _ := ask[struct{ Items []object.Object }](ctx, s, apiRequest{method: http.MethodGet, path: "/api/v1/projects"})
	var names []string
	for _, project := range list.Items {
		names = append(names, project.Ref().Name)
	}
	return names
}

// clusters returns the clusters that the account may see, and whether it may see all.
func (s *session) clusters(ctx context.Context) (clusters []*v1alpha1.Cluster, all bool, err error) {
	list, err := ask[struct{ Items []*v1alpha1.Cluster }](ctx, s, apiRequest{method: http.MethodGet, path: "/api/v1/clusters"})
	if err != nil {
		return nil, false, err
	}
	const mayGetAll = "/api/v1/account/can-i/clusters/get/*"
	answer, err := ask[struct{ Value string }](ctx, s, apiRequest{method: http.MethodGet, path: mayGetAll})
	return list.Items, answer.Value == "yes", err
}
