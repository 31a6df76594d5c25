package survey

import (
	"context"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// askArgoCD sets the facts' Rendered, if there is a connection to Argo CD's API.
func (s *Surveyor) askArgoCD(context.Context, *check.Facts, object.Object, object.Object, bool) []Gap {
	return nil
}
