package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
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
		if !c.recordSecretsRead(ref.Namespace, err) {
			continue
		}
		// A pull Secret's planned login may be for an entry of registries.conf that is only planned too.
		if gitSecret, _ := f.GitSecret(); ref == gitSecret || c.ofDependents {
			secret = c.asPlanned(secret)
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
		secrets, err := c.repositorySecrets(ctx, namespace)
		if c.recordSecretsRead(namespace, err) {
			f.RepoCreds = secrets
		}
	}
}

// repositorySecrets returns Argo CD's Secrets for repositories. The result is not nil, even if there are none.
func (c *collection) repositorySecrets(ctx context.Context, namespace string) ([]object.Object, error) {
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	listed, err := c.list(ctx, kube.Secrets, store.Query{Namespace: namespace, Selector: credentials.RepositorySelector})
	secrets := make([]object.Object, len(listed))
	for i, secret := range listed {
		secrets[i] = c.asPlanned(secret)
	}
	return secrets, err
}

const secretsOf = "the Secrets of "

func (c *collection) recordSecretsRead(namespace string, err error) bool {
	return c.recordRead(secretsOf+namespace, err)
}

// lacksOnlySecrets reports whether the account may read all that the checks need, except Secrets.
func (c *collection) lacksOnlySecrets() bool {
	return errors.Is(c.cause, store.ErrForbidden) &&
		!slices.ContainsFunc(c.unread, func(what string) bool { return !strings.HasPrefix(what, secretsOf) })
}

// SecretsForbidden is the one warning for an account that may not read Secrets, as is usual for the plans of pull requests.
func SecretsForbidden(err error) finding.Finding {
	return finding.Finding{Code: finding.NotChecked, Subject: "Secrets", Err: err, Message: fmt.Sprintf(
		"The provider's account may not read Secrets: %s. So it does not look for drift in those that it manages, "+
			"and skips the checks that need the updater's logins. To have both, give it permission to get and list Secrets.",
		strings.TrimSuffix(err.Error(), "."))}
}

// secret returns a Secret, or nil if it does not exist. Callers must not change it.
func (collector *Collector) secret(ctx context.Context, ref object.Ref) (object.Object, error) {
	objectStore, err := collector.Store(kube.Secrets)
	if err != nil {
		return nil, err
	}
	ctx = request.FailFast(ctx)
	// An apply writes between its reads, so a list would have to be made again and again.
	if !collector.firstSecrets.admit(ref) && collector.Phase() != client.Applying {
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
