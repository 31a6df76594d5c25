package audit

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// check applies every rule, and spells the advice in the language that the objects are kept in.
func (c *collection) check(f *check.Facts) []finding.Finding {
	findings := f.Check()
	if len(findings) == 0 {
		return nil
	}
	inHCL := check.InHCL{Application: f.App == nil || c.isResource(f.App)}
	inHCL.Settings = inHCL.Application
	if f.Reference != nil {
		isOurs := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.FieldManager }
		inHCL.Settings = f.Reference.Declared || slices.ContainsFunc(f.Reference.Updater.Metadata.ManagedFields, isOurs)
	}
	for i := range findings {
		findings[i] = f.Spelled(findings[i], inHCL)
	}
	return findings
}

// isResource reports whether an Application, or its set, is a resource of some configuration. An audit goes only by
// what the cluster records, so that its result does not depend on the order in which a run meets its resources.
func (c *collection) isResource(app *check.Application) bool {
	_, planned := c.planned.annotations.Get(app.Ref().String())
	if planned && (!c.scope.Audit || c.scope.Waiting) {
		return true
	}
	return writtenByProvider(app.Raw) || app.Owner.GetString("kind") == kube.ApplicationSets.Kind && writtenByProvider(app.Owner)
}

func writtenByProvider(live object.Object) bool {
	return slices.ContainsFunc(live.Child("metadata").Children("managedFields"), func(entry object.Object) bool {
		return entry.GetString("manager") == kube.FieldManager
	})
}
