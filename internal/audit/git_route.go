package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// certificatesConfigMap holds the authorities that Argo CD trusts for git servers, by host name.
const certificatesConfigMap = "argocd-tls-certs-cm"

var errLoginWithheld = errors.New("login withheld")

// A gitRoute is the way by which the updater or Argo CD reaches a repository.
type gitRoute struct {
	git.Remote
	// secret holds the login.
	secret object.Ref
	// trustErr is set if Argo CD's known hosts or certificates could not be read.
	trustErr error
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
	insecure := credentials.SaysInsecure(f.Secrets[ref]) || push.Insecure(c.repositorySecrets(ctx))
	route := c.trustingRoute(ctx, git.Remote{URL: push.URL, Login: login, Insecure: insecure})
	route.secret = ref
	// With such a reference the updater verifies no server. The provider follows it only where Argo CD has no
	// host key to verify with. That gives nothing away, since SSH never sends the private key.
	if credentials.IsSSH(push.URL) && len(credentials.HostKeysFor(route.KnownHosts, credentials.GitHost(push.URL))) == 0 {
		route.Insecure = true
	}
	return route, nil
}

// argoCDRoute returns the route by which Argo CD reads a source.
func (c *collection) argoCDRoute(ctx context.Context, f *check.Facts, url string) (gitRoute, error) {
	if credentials.GitHost(url) == "" {
		return gitRoute{}, errors.New("its URL names no server")
	}
	return c.repoCredsRoute(ctx, credentials.Push{URL: url, Project: f.App.Spec.Project}, c.repositorySecrets(ctx))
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

// repositorySecrets returns Argo CD's repository Secrets.
// Without the right to list them, git is asked as if there were none.
func (c *collection) repositorySecrets(ctx context.Context) []object.Object {
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	query := store.Query{Namespace: c.Namespace, Selector: credentials.RepositorySelector}
	secrets, _ := c.list(ctx, kube.Secrets, query) // Without them, the repository is asked with no login.
	return secrets
}

// trustingRoute gives a remote the known hosts or the certificates that Argo CD has for it.
func (c *collection) trustingRoute(ctx context.Context, remote git.Remote) gitRoute {
	route := gitRoute{Remote: remote}
	var data map[string]string
	switch {
	case remote.Insecure:
	case credentials.IsSSH(remote.URL):
		data, route.trustErr = c.argoCDConfigMap(ctx, credentials.KnownHostsConfigMap)
		route.KnownHosts = c.withPlannedHost(data[credentials.KnownHostsKey], credentials.GitHost(remote.URL))
	default:
		data, route.trustErr = c.argoCDConfigMap(ctx, certificatesConfigMap)
		route.Certificates = data[credentials.GitHostname(remote.URL)]
		route.AppCertificates = data[credentials.GitHostname(remote.Login.App.API())]
	}
	return route
}

// argoCDConfigMap returns the data of a ConfigMap in Argo CD's namespace. One that does not exist has none.
func (c *collection) argoCDConfigMap(ctx context.Context, name string) (map[string]string, error) {
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	configMap, err := c.configMap(ctx, c.Namespace, name)
	return configMap.GetStringMap("data"), err
}

// PlanKnownHost has the checks that follow trust a host's keys, which this run is about to give to Argo CD.
func (s *Collector) PlanKnownHost(namespace string, entry credentials.KnownHost) {
	if namespace == s.Namespace {
		s.planned.hosts.Put(entry.Host, entry)
	}
}

// withPlannedHost returns Argo CD's known hosts with the keys that this run adds for an address.
// A data source describes the cluster as it is, so it gets none of them.
func (c *collection) withPlannedHost(knownHosts, address string) string {
	host, _ := credentials.ParseSSHHost(address) // Nothing is planned for an invalid host.
	entry, planned := c.planned.hosts.Get(host)
	if !planned || c.scope.Audit {
		return knownHosts
	}
	return credentials.ReplaceKnownHost(knownHosts, nil, entry)
}
