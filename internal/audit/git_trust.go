package audit

import (
	"context"
	"errors"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A trust is the text of a known_hosts file or of certificates, with which a git server is verified.
type trust struct {
	text string
	// configMap holds the text. It is zero if there is none.
	configMap object.Ref
	// known is false if the text cannot be read.
	known bool
}

// trustingRoute gives a remote the known hosts or the certificates that Argo CD or the updater has for it.
func (c *collection) trustingRoute(ctx context.Context, remote git.Remote) gitRoute {
	route := gitRoute{Remote: remote}
	if remote.Insecure {
		return route
	}
	argoCDs, err := c.readTrust(ctx, remote.URL, c.argoCDTrustFile(remote.URL))
	route.trustErr, route.updaters = err, c.updatersTrust(ctx, remote.URL)
	text := argoCDs.text
	if route.updaters.text != "" && route.updaters.text != text {
		text += "\n" + route.updaters.text
	}
	route.Remote = withTrust(remote, text)
	if remote.Login.AppKey != "" {
		api, _ := c.readTrust(ctx, remote.Login.App.API(), c.argoCDTrustFile(remote.Login.App.API())) // It has just been read.
		route.AppCertificates = api.text
	}
	return route
}

func withTrust(remote git.Remote, text string) git.Remote {
	if credentials.IsSSH(remote.URL) {
		remote.KnownHosts = text
	} else {
		remote.Certificates = text
	}
	return remote
}

// argoCDTrustFile returns where Argo CD finds what verifies a URL's server.
func (c *collection) argoCDTrustFile(url string) updater.MountedFile {
	if credentials.IsSSH(url) {
		ref := object.Ref{Namespace: c.Namespace, Name: credentials.KnownHostsConfigMap}
		return updater.MountedFile{ConfigMap: ref, Key: credentials.KnownHostsKey}
	}
	ref := object.Ref{Namespace: c.Namespace, Name: credentials.CertificatesConfigMap}
	return updater.MountedFile{ConfigMap: ref, Key: credentials.GitHostname(url)}
}

// updatersTrust returns what verifies a URL's server in the updater's Pod. The updater reads only files, never the API.
func (c *collection) updatersTrust(ctx context.Context, url string) trust {
	deployment := updater.Deref(c.installed).Deployment
	if deployment == nil {
		return trust{}
	}
	readConfigMap := func(name string) (object.Object, error) { return c.trustConfigMap(ctx, deployment.Ref.Namespace, name) }
	file, known := deployment.GitCertificates(credentials.GitHostname(url), readConfigMap)
	if credentials.IsSSH(url) {
		file, known = deployment.KnownHosts(readConfigMap)
	}
	if !known || file.ConfigMap.Name == "" {
		return trust{known: known}
	}
	mounted, _ := c.readTrust(ctx, url, file) // It is then not known.
	return mounted
}

// readTrust reads one key of a ConfigMap, with the keys that this run adds for an SSH host.
func (c *collection) readTrust(ctx context.Context, url string, file updater.MountedFile) (trust, error) {
	configMap, err := c.trustConfigMap(ctx, file.ConfigMap.Namespace, file.ConfigMap.Name)
	text := configMap.Child("data").GetString(file.Key)
	host, _ := credentials.ParseSSHHost(credentials.GitHost(url)) // Nothing is planned for an invalid host.
	// A data source describes the cluster as it is.
	if entry, planned := c.planned.hosts.Get(plannedHost{file.ConfigMap, host}); planned && !c.scope.Audit {
		text = credentials.ReplaceKnownHost(text, credentials.FindKnownHost(text, host).Keys, entry)
	}
	return trust{text: text, configMap: file.ConfigMap, known: err == nil}, err
}

func (c *collection) trustConfigMap(ctx context.Context, namespace, name string) (object.Object, error) {
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	return c.configMap(ctx, namespace, name)
}

// verifyAsUpdater records whether the updater fails to verify a server that the route has verified.
func (c *collection) verifyAsUpdater(ctx context.Context, f *check.Facts, route gitRoute, access *check.GitAccess) {
	remote := withTrust(route.Remote, route.updaters.text)
	if !route.updaters.known || remote == route.Remote || !f.VerifiesGitServer(remote.Login) {
		return
	}
	_, err := c.git.List(ctx, remote)
	if errors.Is(err, git.ErrHostKey) {
		access.UnknownHostKey = err
	}
	if errors.Is(err, git.ErrCertificate) {
		access.UntrustedCertificate = err
	}
}

// A plannedHost is one host in one ConfigMap of known hosts.
type plannedHost struct {
	configMap object.Ref
	host      string
}

// PlanKnownHost has the checks that follow trust a host's keys, which this run is about to write.
func (collector *Collector) PlanKnownHost(namespace string, entry credentials.KnownHost) {
	configMap := object.Ref{Namespace: namespace, Name: credentials.KnownHostsConfigMap}
	collector.planned.hosts.Put(plannedHost{configMap, entry.Host}, entry)
}
