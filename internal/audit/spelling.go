package audit

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// check applies every rule, and spells the advice in the language that the objects are kept in.
func (c *collection) check(f *check.Facts) []finding.Finding {
	_, planned := c.planned.annotations.Get(f.Ref.String())
	// The CLI may read a data source before or after it shows the provider a resource, and an apply leaves out those that
	// do not change. So an audit goes by the objects alone, or its result would differ from one plan to the next.
	inApplyWait := c.scope.Waiting && c.Phase() == client.Applying
	return f.CheckForReader(planned && (!c.scope.Audit || inApplyWait))
}
