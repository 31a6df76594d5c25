package application

import (
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// IgnoredChecksAnnotation holds a resource's ignore_checks, for the resources that check its Application too, such as a login.
// Those may be planned first, or be in another configuration.
const IgnoredChecksAnnotation = "argoimage/ignore-checks"

// WithIgnoredChecks returns metadata that also records some codes.
func WithIgnoredChecks(meta object.Metadata, codes []string) object.Metadata {
	if len(codes) == 0 {
		return meta
	}
	annotations := map[string]string{}
	maps.Copy(annotations, meta.Annotations)
	annotations[IgnoredChecksAnnotation] = strings.Join(slices.Sorted(slices.Values(codes)), ",")
	meta.Annotations = annotations
	return meta
}

// Ignores reports whether the Application's own resource has a code in its ignore_checks.
func (m Metadata) Ignores(code string) bool {
	return slices.ContainsFunc(strings.Split(m.Annotations[IgnoredChecksAnnotation], ","), func(listed string) bool {
		return strings.TrimSpace(listed) == code
	})
}
