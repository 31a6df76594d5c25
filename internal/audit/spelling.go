package audit

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// check applies every rule, and spells the advice in the language that the objects are kept in.
func (c *collection) check(f *check.Facts) []finding.Finding {
	f.FindLanguage(func(kind string, ref object.Ref) bool {
		_, found := c.planned.resources.Get(resourceKey{kind, ref.String()})
		return found
	})
	findings := f.Check()
	for i := range findings {
		findings[i] = f.Spelled(findings[i])
	}
	return findings
}

type resourceKey struct{ kind, id string }

// PlanResource records that the configuration has a resource for an object, which an import does not show on it.
func (collector *Collector) PlanResource(kind string, ref object.Ref) {
	collector.planned.resources.Put(resourceKey{kind, ref.String()}, true)
}
