package survey

import (
	"context"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
)

// askArgoCD sets the facts' Rendered, if there is a connection to Argo CD's API.
func (s *Surveyor) askArgoCD(context.Context, *check.Facts) []Gap { return nil }
