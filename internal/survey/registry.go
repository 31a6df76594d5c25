package survey

import (
	"context"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
)

// askRegistries sets the Listing of each image within reach.
func (s *Surveyor) askRegistries(context.Context, *check.Facts, Reach) []Gap { return nil }
