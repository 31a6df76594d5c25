package apply

import (
	"context"
	"log/slog"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// WithImageUpdaters returns the Ownership with the ImageUpdaters that could track the entries of a live Application.
func (r *Run) WithImageUpdaters(ctx context.Context, owner application.Ownership, live object.Object,
) application.Ownership {
	updaters, err := r.ImageUpdaters(request.FailFast(ctx), live.Ref().Namespace)
	owner.Updaters, owner.UpdatersUnreadable = updaters, err != nil
	return owner
}

// LogOverrides logs why each of an Application's entries counts as the updater's. It leaves out their values.
func LogOverrides(ctx context.Context, ref object.Ref, overrides application.Overrides) {
	for _, o := range overrides {
		slog.DebugContext(ctx, "The entry counts as the updater's",
			"application", ref.String(), "source", o.Source, "kind", o.Tool, "name", o.Name, "reason", o.Claim.Reason())
	}
}
