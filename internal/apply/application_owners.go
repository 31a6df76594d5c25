package session

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// imageUpdaters returns the ImageUpdaters that may select the Applications of a namespace.
// The result is nil if their CRD is not installed.
func (s *Session) imageUpdaters(ctx context.Context, namespace string) ([]updater.Resource, error) {
	objectStore, err := s.Store(kube.ImageUpdaters)
	if err != nil {
		return nil, err
	}
	objects, err := objectStore.ListCached(ctx, store.Query{Namespace: namespace})
	if errors.Is(err, store.ErrNoKind) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if s.UpdaterNamespace != namespace && s.UpdaterNamespace != "" {
		// Only the first 1.x releases select Applications in other namespaces, so a failure here is ignored.
		besideUpdater, _ := objectStore.ListCached(ctx, store.Query{Namespace: s.UpdaterNamespace})
		objects = slices.Concat(besideUpdater, objects)
	}
	resources := make([]updater.Resource, len(objects))
	for i, o := range objects {
		revision := o.Ref().String() + "@" + o.Child("metadata").GetString("resourceVersion")
		resources[i], err = s.parsedUpdaters.Do(revision, func() (updater.Resource, error) {
			return object.As[updater.Resource](o)
		})
		if err != nil {
			return nil, err
		}
	}
	return resources, nil
}

// WithImageUpdaters returns the Ownership with the ImageUpdaters that could track the entries of a live Application.
func (s *Session) WithImageUpdaters(ctx context.Context, owner application.Ownership, live object.Object,
) application.Ownership {
	updaters, err := s.imageUpdaters(request.FailFast(ctx), live.Ref().Namespace)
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
