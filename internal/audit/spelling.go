package audit

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// check applies every rule, and spells the advice in the language that the objects are kept in.
func (c *collection) check(f *check.Facts) []finding.Finding {
	_, planned := c.planned.annotations.Get(f.Ref.String())
	// An audit's result must not depend on the order in which a run meets its resources.
	f.FindLanguage(planned && (!c.scope.Audit || c.scope.Waiting))
	findings := f.Check()
	for i := range findings {
		findings[i] = f.Spelled(findings[i])
	}
	return findings
}
