package audit

import (
	"context"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// An access is one thing that the updater's service account may be allowed to do.
type access struct {
	verb string
	kind kube.Kind
	// target has no name if the question is about all objects of the namespace.
	target object.Ref
}

// readUpdaterAccess finds what the updater has to do to the Applications of a wiring, and may not.
func (c *collection) readUpdaterAccess(ctx context.Context, f *check.Facts) {
	scope := c.installed.Scope
	if c.installed.Deployment == nil || scope == nil || scope.OtherAccount || c.Outage() != nil {
		return
	}
	if object.CheckNamespace(f.Ref.Namespace) != nil {
		return // It is not known yet.
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	target := object.Ref{Namespace: f.Ref.Namespace}
	if c.updaterMayNot(ctx, access{"list", kube.Applications, target}) {
		f.ForbiddenVerb = "list"
		return
	}
	target.Name = f.Ref.Name
	writesSpec := f.WriteBack.InSpec() && object.CheckName(target.Name) == nil
	if writesSpec && c.updaterMayNot(ctx, access{"update", kube.Applications, target}) {
		f.ForbiddenVerb = "update"
	}
}

// hiddenFromUpdater reports whether the updater may not read a Secret outside its own namespace.
func (c *collection) hiddenFromUpdater(ctx context.Context, ref object.Ref) bool {
	deployment := c.installed.Deployment
	if deployment == nil || deployment.Ref.Namespace == ref.Namespace {
		return false
	}
	return c.updaterMayNot(ctx, access{"get", kube.Secrets, ref})
}

// updaterMayNot reports whether the API server denies the updater an access.
// Few accounts may ask what another is allowed, so a failure to ask is not reported.
func (c *collection) updaterMayNot(ctx context.Context, wanted access) bool {
	// One answer for the whole namespace serves all its objects. Only a refusal is asked again by name.
	wholeNamespace := wanted
	wholeNamespace.target.Name = ""
	for _, asked := range []access{wholeNamespace, wanted} {
		allowed, err := c.reviews.Get(ctx, asked, "a review of the updater's access", func() (bool, error) {
			return c.review(ctx, asked)
		})
		if allowed || err != nil {
			return false
		}
	}
	return true
}

func (c *collection) review(ctx context.Context, asked access) (allowed bool, err error) {
	client, err := c.Kubernetes()
	if err != nil {
		return false, err
	}
	deployment := c.installed.Deployment
	group, _, hasGroup := strings.Cut(asked.kind.APIVersion, "/")
	if !hasGroup {
		group = ""
	}
	review := kube.AccessReviews.New(object.Ref{})
	spec := review.Ensure("spec")
	spec.SetString("user", "system:serviceaccount:"+deployment.Ref.Namespace+":"+deployment.ServiceAccount())
	spec.SetStrings("groups", []string{
		"system:serviceaccounts", "system:serviceaccounts:" + deployment.Ref.Namespace, "system:authenticated",
	})
	spec.SetStringMap("resourceAttributes", map[string]string{
		"verb": asked.verb, "group": group, "resource": asked.kind.Plural,
		"namespace": asked.target.Namespace, "name": asked.target.Name,
	})
	data, err := client.API(kube.AccessReviews).Create(ctx, review)
	if err != nil {
		return false, err
	}
	answer, err := object.Parse(data)
	return answer.Child("status")["allowed"] == true, err
}
