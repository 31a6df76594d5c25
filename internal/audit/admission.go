package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// usualArgoCDNamespace is where Argo CD is looked for last.
const usualArgoCDNamespace = "argocd"

// readAdmission sets what Argo CD's settings say about an Application. written says that it has just been written.
func (c *collection) readAdmission(ctx context.Context, app *check.Application, written bool) {
	if c.Outage() != nil {
		return
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	admission, err := c.admission(ctx, app.View)
	if written && (admission.Rejected() || admission.NamespaceIgnored) {
		// The same apply may have changed the settings since they were read.
		admission, err = c.admission(cache.Fresh(ctx), app.View)
	}
	c.recordRead("Argo CD's projects", err)
	app.Admission = admission
}

func (c *collection) admission(ctx context.Context, app application.View) (application.Admission, error) {
	project, err := c.project(ctx, app)
	if project == nil {
		return application.Admission{}, err
	}
	admission, err := project.Admit(app)
	// A status shows that the controller watches the namespace.
	if app.Status.Sync.Status == "" {
		admission.NamespaceIgnored = c.ignoresNamespace(ctx, admission.ArgoCDNamespace, app.Metadata.Namespace)
	}
	return admission, err
}

// project returns an Application's project, which may be a missing one. It is nil if its name is not known yet,
// or if the cluster shows no sign of Argo CD.
func (c *collection) project(ctx context.Context, app application.View) (*argocd.Project, error) {
	name := cmp.Or(app.Spec.Project, "default")
	if object.CheckName(name) != nil {
		return nil, nil
	}
	if c.HasArgoCD() {
		client, err := c.ArgoCD()
		if err != nil {
			return nil, err
		}
		return c.projects.Get(ctx, object.Ref{Name: name}, "the project "+name, func() (*argocd.Project, error) {
			return client.Project(ctx, name)
		})
	}
	namespace, projects, err := c.findArgoCD(ctx, app)
	if len(projects) == 0 {
		return nil, err
	}
	ref := object.Ref{Namespace: namespace, Name: name}
	return c.projects.Get(ctx, ref, "the project "+ref.String(), func() (*argocd.Project, error) {
		query := store.Query{Namespace: namespace, Selector: argocd.ProjectSecretsSelector}
		secrets, secretsErr := c.list(ctx, kube.Secrets, query)
		settings, settingsErr := c.configMap(ctx, namespace, argocd.SettingsConfigMap)
		plane := argocd.ControlPlane{
			Namespace: namespace, Projects: projects, Secrets: secrets, Settings: settings,
			Unread: cmp.Or(secretsErr, settingsErr),
		}
		return plane.Project(name)
	})
}

// findArgoCD returns Argo CD's namespace and its projects. Where it has none, no Argo CD runs.
func (c *collection) findArgoCD(ctx context.Context, app application.View) (string, []object.Object, error) {
	candidates := []string{app.Metadata.Namespace, c.Namespace, usualArgoCDNamespace}
	if app.Status.ControllerNamespace != "" {
		candidates = []string{app.Status.ControllerNamespace}
	}
	for _, namespace := range slices.Compact(candidates) {
		if object.CheckNamespace(namespace) != nil {
			return "", nil, nil // It is not known yet.
		}
		projects, err := c.list(ctx, kube.Projects, store.Query{Namespace: namespace})
		// An account that is confined to a team's namespace cannot be expected to read any other.
		if store.IsAbsent(err) || errors.Is(err, store.ErrForbidden) && namespace != c.Namespace {
			continue
		}
		if err != nil || len(projects) > 0 {
			return namespace, projects, err
		}
	}
	return "", nil, nil
}

// ignoresNamespace reports whether the application controller certainly does not watch a namespace.
func (c *collection) ignoresNamespace(ctx context.Context, argoCDNamespace, namespace string) bool {
	if namespace == argoCDNamespace || argoCDNamespace == "" || object.CheckNamespace(namespace) != nil {
		return false
	}
	controller := c.component(ctx, argoCDNamespace, kube.StatefulSets, "application-controller")
	setting := controller.setting("application-namespaces", "ARGOCD_APPLICATION_NAMESPACES", "application.namespaces")
	return controller.known && !argocd.WatchesNamespace(argoCDNamespace, setting, namespace)
}
