package resources

import (
	"context"
	"errors"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// informed tells an Owner of the ImageUpdaters, if the live Application has entries that one could claim.
func (c *Config) informed(ctx context.Context, owner application.Owner, live object.Object) application.Owner {
	if application.Shares(live) {
		resources, err := c.imageUpdaters(ctx, live.Ref().Namespace)
		owner.Resources, owner.Unsure = resources, err != nil
	}
	return owner
}

// imageUpdaters returns the ImageUpdaters that may reach the Applications of a namespace. Without their CRD there are none.
func (c *Config) imageUpdaters(ctx context.Context, namespace string) ([]updater.Resource, error) {
	store, err := c.store(kube.ImageUpdaters)
	if err != nil {
		return nil, err
	}
	ctx = storage.FailFast(ctx)
	objects, err := store.ListCached(ctx, storage.Query{Namespace: namespace})
	if errors.Is(err, storage.ErrNoKind) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if c.UpdaterNamespace != namespace && c.UpdaterNamespace != "" {
		// Only the first 1.x releases reach across namespaces, so not seeing these is no reason for doubt.
		beside, _ := store.ListCached(ctx, storage.Query{Namespace: c.UpdaterNamespace})
		objects = append(beside[:len(beside):len(beside)], objects...)
	}
	resources := make([]updater.Resource, len(objects))
	for i, o := range objects {
		revision := o.Ref().String() + "@" + o.Child("metadata").GetString("resourceVersion")
		if resources[i], err = c.parsedUpdaters.Do(revision, func() (updater.Resource, error) { return object.As[updater.Resource](o) }); err != nil {
			return nil, err
		}
	}
	return resources, nil
}
