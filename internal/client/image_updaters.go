package client

import (
	"context"
	"errors"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// ImageUpdaters returns the ImageUpdaters that may select the Applications of a namespace.
// The result is nil if their CRD is not installed.
func (c *Client) ImageUpdaters(ctx context.Context, namespace string) ([]updater.Resource, error) {
	objectStore, err := c.Store(kube.ImageUpdaters)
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
	if c.UpdaterNamespace != namespace && c.UpdaterNamespace != "" {
		// Only the first 1.x releases select Applications in other namespaces, so a failure here is ignored.
		besideUpdater, _ := objectStore.ListCached(ctx, store.Query{Namespace: c.UpdaterNamespace})
		objects = slices.Concat(besideUpdater, objects)
	}
	resources := make([]updater.Resource, len(objects))
	for i, o := range objects {
		revision := o.Ref().String() + "@" + o.Child("metadata").GetString("resourceVersion")
		resources[i], err = c.parsedUpdaters.Do(revision, func() (updater.Resource, error) {
			return object.As[updater.Resource](o)
		})
		if err != nil {
			return nil, err
		}
	}
	return resources, nil
}
