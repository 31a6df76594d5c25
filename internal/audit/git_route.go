package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

var errLoginWithheld = errors.New("login withheld")

// A gitRoute is the way by which the updater or Argo CD reaches a repository.
type gitRoute struct {
	git.Remote
	// secret holds the login.
	secret object.Ref
	// lacksHostKey is set if the server is not verified although no Secret says insecure.
	lacksHostKey bool
	// trustErr is set if Argo CD's known hosts or certificates could not be read.
	trustErr error
	// updaters is the part of the known hosts or certificates that the updater's Pod has.
	updaters trust
}

// updaterRoute returns the route for the updater's commits. It fails if the provider does not use that login.
func (c *collection) updaterRoute(ctx context.Context, f *check.Facts) (gitRoute, error) {
	push := f.Push()
	ref, named := f.GitSecret()
	if !named {
		return c.repoCredsRoute(ctx, push, f.RepoCreds)
	}
	// Whoever can write an Application could otherwise have any Secret that we can read sent to a server of theirs.
	if ref.Namespace != f.Ref.Namespace && ref.Namespace != f.Installation.Namespace {
		return gitRoute{}, request.Because(errLoginWithheld,
			fmt.Errorf("the Secret %s is in neither the Application's namespace nor the updater's, so the provider "+
				"sends it nowhere", ref))
	}
	login, err := push.SecretLogin(f.Secrets[ref])
	if err != nil {
		return gitRoute{}, request.Because(errLoginWithheld, err)
	}
	insecure := credentials.SaysInsecure(f.Secrets[ref]) || push.Insecure(c.argoCDSecrets(ctx))
	route := c.trustingRoute(ctx, git.Remote{URL: push.URL, Login: login, Insecure: insecure})
	route.secret = ref
	// With such a reference the updater verifies no server. The provider follows it only to read, and only where
	// Argo CD has no host key to verify with. That gives nothing away, since SSH never sends the private key.
	if !insecure && credentials.IsSSH(push.URL) && len(credentials.HostKeysFor(route.KnownHosts, credentials.GitHost(push.URL))) == 0 {
		route.Insecure, route.lacksHostKey = true, true
	}
	return route, nil
}

// argoCDRoute returns the route by which Argo CD reads a source.
func (c *collection) argoCDRoute(ctx context.Context, f *check.Facts, url string) (gitRoute, error) {
	if credentials.GitHost(url) == "" {
		return gitRoute{}, errors.New("its URL names no server")
	}
	return c.repoCredsRoute(ctx, credentials.Push{URL: url, Project: f.App.Spec.Project}, c.argoCDSecrets(ctx))
}

func (c *collection) repoCredsRoute(ctx context.Context, push credentials.Push, secrets []object.Object) (gitRoute, error) {
	login, secret, err := push.RepoCredsLogin(secrets)
	if err != nil {
		return gitRoute{}, request.Because(errLoginWithheld, err)
	}
	route := c.trustingRoute(ctx, git.Remote{URL: push.URL, Login: login, Insecure: push.Insecure(secrets)})
	route.secret = secret
	return route, nil
}

// argoCDSecrets returns Argo CD's repository Secrets.
// Without the right to list them, git is asked as if there were none.
func (c *collection) argoCDSecrets(ctx context.Context) []object.Object {
	secrets, _ := c.repositorySecrets(ctx, c.Namespace)
	return secrets
}
