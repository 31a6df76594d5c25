package testenv

import (
	"crypto/rand"
	"net/http"
	"path/filepath"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Cluster is a real etcd and kube-apiserver, with no controllers and no nodes.
type Cluster struct {
	// URL is the API server's address, https://127.0.0.1:port.
	URL string
	// Certificate is the one that the server presents. A client that presents it may do anything.
	Certificate Certificate
	// Admin makes this package's own requests, which are not recorded.
	Admin User

	dir    string
	secret string
	users  atomic.Int64
	client *http.Client
	server *process
}

// StartCluster starts a cluster with the CRDs of a version of Argo CD, or with none if that is empty.
func StartCluster(t T, crds string) *Cluster {
	t.Helper()
	store, port := FreeAddress(t), freePort(t)
	serve(t, "etcd", nil, etcd.Path(t), "--data-dir", "data", "--unsafe-no-fsync", "--listen-peer-urls", "http://"+FreeAddress(t),
		"--listen-client-urls", "http://"+store, "--advertise-client-urls", "http://"+store).await(t, listening(store))

	c := &Cluster{URL: "https://" + loopback(port), Certificate: NewCertificate(t), dir: TempDir(t), secret: rand.Text()}
	c.client = c.Certificate.Client()
	c.Admin = c.user(t, "admin")
	// Most of the time that it takes to start is garbage collection.
	c.server = serve(t, "kube-apiserver", []string{"GOGC=400"},
		apiServer.Path(t), "--etcd-servers", "http://"+store, "--service-cluster-ip-range", "10.0.0.0/24",
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--tls-cert-file", c.Certificate.File, "--tls-private-key-file", c.Certificate.KeyFile, "--client-ca-file", c.Certificate.File,
		"--token-auth-file", WriteFile(t, c.dir, "tokens.csv", c.tokenFile()), "--authorization-mode", "RBAC",
		"--service-account-issuer", c.URL, "--service-account-key-file", c.Certificate.KeyFile,
		"--service-account-signing-key-file", c.Certificate.KeyFile, "--disable-admission-plugins", "ServiceAccount",
		"--audit-policy-file", WriteFile(t, c.dir, "audit.yaml", auditPolicy), "--audit-log-path", c.auditLog(),
	)
	c.awaitReady(t)
	if crds != "" {
		c.InstallArgoCDCRDs(t, crds)
	}
	return c
}

func (c *Cluster) auditLog() string { return filepath.Join(c.dir, "audit.log") }

// StopAPIServer kills the API server. Its objects stay in etcd.
func (c *Cluster) StopAPIServer() { c.server.stop() }

// StartAPIServer starts a stopped API server again, at the same address, and waits until it is ready.
func (c *Cluster) StartAPIServer(t T) {
	t.Helper()
	c.server.start(t)
	c.awaitReady(t)
}

func (c *Cluster) awaitReady(t T) {
	t.Helper()
	c.server.await(t, func() bool {
		status, _, _ := c.request(http.MethodGet, "/readyz", nil)
		return status == http.StatusOK
	})
}

// Do makes a request as Admin and returns the status and body of the reply. body may be nil.
func (c *Cluster) Do(t T, method, path string, body object.Object) (int, []byte) {
	t.Helper()
	status, reply, err := c.request(method, path, body)
	Must(t, err)
	return status, reply
}

func (c *Cluster) request(method, path string, body object.Object) (int, []byte, error) {
	return requestJSON(c.client, c.Admin.Token, method, c.URL+path, body)
}
