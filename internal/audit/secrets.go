package audit

import (
	"context"
	"slices"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// readCredentials reads the Secrets with which the updater would log in.
func (c *collection) readCredentials(ctx context.Context, f *check.Facts) {
	if c.Outage() != nil {
		return
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	f.Secrets = map[object.Ref]object.Object{}
	for _, ref := range f.WantedSecrets() {
		secret, err := c.secret(ctx, ref)
		if !c.recordRead("the Secrets of "+ref.Namespace, err) {
			continue
		}
		f.Secrets[ref] = secret
		if secret != nil && c.hiddenFromUpdater(ctx, ref) {
			f.ForbiddenSecrets = append(f.ForbiddenSecrets, ref)
		}
	}
	if f.WantsRepoCreds() && f.App != nil && c.Namespace != "" {
		namespace := c.Namespace
		if c.installed.Scope != nil {
			namespace = c.installed.Scope.ArgoCDNamespace
		}
		query := store.Query{Namespace: namespace, Selector: credentials.RepositorySelector}
		secrets, err := c.list(ctx, kube.Secrets, query)
		if c.recordRead("the Secrets of "+namespace, err) {
			// An empty list is not nil, which would mean that it was not read.
			f.RepoCreds = append([]object.Object{}, secrets...)
		}
	}
}

// secret returns a Secret, or nil if it does not exist. Callers must not change it.
func (s *Collector) secret(ctx context.Context, ref object.Ref) (object.Object, error) {
	objectStore, err := s.Store(kube.Secrets)
	if err != nil {
		return nil, err
	}
	ctx = request.FailFast(ctx)
	// An apply writes between its reads, so a list would have to be made again and again.
	if !s.firstSecrets.admit(ref) && s.Phase() != client.Applying {
		all, err := objectStore.ListCached(ctx, store.Query{Namespace: ref.Namespace})
		// An account that may not list may still read by name.
		if err == nil || isOutage(err) {
			return findByName(all, ref.Name), err
		}
	}
	secret, err := objectStore.GetCached(ctx, ref)
	if store.IsAbsent(err) {
		return nil, nil
	}
	return secret, err
}

func findByName(objects []object.Object, name string) object.Object {
	for _, o := range objects {
		if o.Child("metadata").GetString("name") == name {
			return o
		}
	}
	return nil
}

// firstNames holds the first maxReadsByName names that were asked for in each namespace.
type firstNames struct {
	mu          sync.Mutex
	byNamespace map[string][]string
}

// admit adds a name if there is room for it, and reports whether it is among the first.
func (n *firstNames) admit(ref object.Ref) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byNamespace == nil {
		n.byNamespace = map[string][]string{}
	}
	names := n.byNamespace[ref.Namespace]
	if len(names) < maxReadsByName && !slices.Contains(names, ref.Name) {
		n.byNamespace[ref.Namespace] = append(names, ref.Name)
	}
	return slices.Contains(n.byNamespace[ref.Namespace], ref.Name)
}
