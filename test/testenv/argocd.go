package testenv

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// InCluster is the destination server of an Application that deploys beside Argo CD.
const InCluster = "https://kubernetes.default.svc"

// ArgoCD is a real Argo CD on a cluster of its own. It manages Applications in every namespace.
// With no nodes, Pods stay Pending: they fill status.summary.images, but never become Healthy.
type ArgoCD struct {
	Cluster *Cluster
	// Namespace is where the control plane runs.
	Namespace Namespace
	Version   string
	// Address is the API's host:port. It speaks TLS with Certificate.
	Address     string
	Certificate Certificate
	// Password is that of the user admin.
	Password string

	env, flags []string
	repoServer string
	controller *process
	startSets  sync.Once
	servers    sync.Map // address → *process
}

// StartArgoCD starts a cluster and a version of Argo CD in the named namespace.
func StartArgoCD(t T, version, namespace string) *ArgoCD {
	t.Helper()
	cluster := StartCluster(t, version)
	cluster.InstallCRD(t, ArgoCDCRD(t, version, "applicationset"))
	a := &ArgoCD{Cluster: cluster, Version: version, Certificate: NewCertificate(t)}
	a.Namespace = cluster.NamedNamespace(t, namespace)
	a.configure(t)

	serve(t, "kube-controller-manager", nil, controllerManager.Path(t), "--kubeconfig", cluster.Admin.Kubeconfig,
		"--secure-port", "0", "--leader-elect=false", "--kube-api-qps", "200",
		"--controllers", "deployment,replicaset,statefulset,daemonset,job,garbagecollector,namespace")
	cache, repoServer := freePort(t), freePort(t)
	redisServer := serve(t, "redis", nil, redis.Path(t), "--bind", "127.0.0.1", "--port", cache, "--save", "")
	redisServer.await(t, listening(loopback(cache)))
	repoFlags := append(listenFlags(t, repoServer), "--redis", loopback(cache))
	a.serve(t, "argocd-repo-server", repoFlags...).await(t, listening(loopback(repoServer)))

	a.repoServer = loopback(repoServer)
	a.flags = []string{"--redis", loopback(cache), "--repo-server", a.repoServer, "--application-namespaces", "*"}
	// The controller binds its metrics port to all interfaces, has no flag against that, and exits if it cannot bind.
	a.controller = a.serve(t, "argocd-application-controller", append([]string{"--metrics-port", freePort(t)}, a.flags...)...)
	a.Address = a.StartServer(t)

	secret := a.Namespace.Get(t, "Secret", "argocd-initial-admin-secret")
	password, err := base64.StdEncoding.DecodeString(secret.Child("data").GetString("password"))
	Must(t, err)
	a.Password = string(password)
	return a
}

// StartServer starts one more API server, with flags such as --insecure or --rootpath, and returns its host:port.
func (a *ArgoCD) StartServer(t T, flags ...string) string {
	t.Helper()
	port := freePort(t)
	flags = slices.Concat(listenFlags(t, port), a.flags, []string{"--dex-server", FreeAddress(t)}, flags)
	server := a.serve(t, "argocd-server", flags...)
	client := a.Certificate.Client()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	server.await(t, func() bool {
		// Any answer will do: its path and scheme depend on the flags.
		_, _, err := requestJSON(client, "", http.MethodGet, "http://"+loopback(port)+"/healthz", nil)
		return err == nil
	})
	a.servers.Store(loopback(port), server)
	return loopback(port)
}

// StartSetController starts the ApplicationSet controller for every namespace, unless it runs already.
// It runs until StopShared, and has the generators that reach other hosts turned off.
func (a *ArgoCD) StartSetController(t T) {
	t.Helper()
	a.startSets.Do(func() {
		Shared(func(t T) *process {
			return a.serve(t, "argocd-applicationset-controller", "--argocd-repo-server", a.repoServer,
				"--applicationset-namespaces", "*", "--enable-scm-providers=false",
				"--metrics-addr", "0", "--probe-addr", "0", "--webhook-addr", FreeAddress(t))
		})(t)
	})
}

// RestartServer kills the API server at an address and starts it again, without waiting for it.
func (a *ArgoCD) RestartServer(t T, address string) {
	t.Helper()
	server, _ := a.servers.Load(address)
	server.(*process).stop()
	server.(*process).start(t)
}

// StopController leaves the API running, with nothing that syncs Applications or writes their status.
func (a *ArgoCD) StopController() { a.controller.stop() }

func listenFlags(t T, port string) []string {
	return []string{"--address", "127.0.0.1", "--port", port, "--metrics-address", "127.0.0.1", "--metrics-port", freePort(t)}
}

func (a *ArgoCD) serve(t T, component string, flags ...string) *process {
	t.Helper()
	env := append([]string{"ARGOCD_BINARY_NAME=" + component}, a.env...)
	return serve(t, component, env, append([]string{argoCD(a.Version).Path(t)}, flags...)...)
}

func (a *ArgoCD) configure(t T) {
	t.Helper()
	const labels = "labels: {app.kubernetes.io/part-of: argocd}"
	configMaps := []string{"argocd-cm", "argocd-rbac-cm", "argocd-tls-certs-cm", "argocd-ssh-known-hosts-cm", "argocd-gpg-keys-cm"}
	for _, name := range configMaps {
		a.Namespace.Create(t, fmt.Sprintf("{kind: ConfigMap, metadata: {name: %s, %s}}", name, labels))
	}
	a.Namespace.Create(t, fmt.Sprintf(`
kind: Secret
metadata: {name: argocd-secret, %s}
stringData: {server.secretkey: %q, tls.crt: %q, tls.key: %q}`, labels, rand.Text(), a.Certificate.PEM, a.Certificate.KeyPEM))
	a.Namespace.Create(t, `{kind: AppProject, metadata: {name: default}, spec: {sourceRepos: ["*"], sourceNamespaces: ["*"],
  destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}]}}`)

	// Git asks argocd itself for the password of a private repository.
	path := []string{
		filepath.Dir(argoCD(a.Version).Path(t)), filepath.Dir(helm.Path(t)), filepath.Dir(kustomize.Path(t)),
		os.Getenv("PATH"),
	}
	a.env = []string{
		"PATH=" + strings.Join(path, string(os.PathListSeparator)),
		"KUBECONFIG=" + a.Cluster.Admin.KubeconfigFor(t, a.Cluster.URL, a.Namespace.Name),
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(TempDir(t), "askpass.sock"),
	}
	for _, name := range []string{"ARGOCD_SSH_DATA_PATH", "ARGOCD_TLS_DATA_PATH", "ARGOCD_GNUPGHOME", "ARGOCD_PLUGINSOCKFILEPATH"} {
		a.env = append(a.env, name+"="+TempDir(t))
	}
}

// Do makes a request to the REST API and returns the status and body of the reply. body may be nil.
func (a *ArgoCD) Do(t T, token, method, path string, body object.Object) (int, []byte) {
	t.Helper()
	status, reply, err := requestJSON(a.Certificate.Client(), token, method, "https://"+a.Address+path, body)
	Must(t, err)
	return status, reply
}

// Login returns a session token.
func (a *ArgoCD) Login(t T, username, password string) string {
	t.Helper()
	status, reply := a.Do(t, "", http.MethodPost, "/api/v1/session", object.Object{"username": username, "password": password})
	if status != http.StatusOK {
		t.Fatalf("logging in as %s: %d %s", username, status, reply)
	}
	return parse(t, reply).GetString("token")
}

// Refresh makes Argo CD look at an Application's repository now, and waits until it has.
func (n Namespace) Refresh(t T, app string) {
	t.Helper()
	const key = "argocd.argoproj.io/refresh"
	n.Update(t, "Application", app, func(o object.Object) { o.Ensure("metadata", "annotations").SetString(key, "normal") })
	Eventually(t, "a refresh of "+app, func() bool { return n.Get(t, "Application", app).Metadata().Annotations[key] == "" })
}

// AwaitRunning waits until Argo CD reports that an Application's Pods run exactly these images.
func (n Namespace) AwaitRunning(t T, app string, images ...string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("%s to run %v", app, images), func() bool {
		return slices.Equal(runningImages(n.Get(t, "Application", app)), slices.Sorted(slices.Values(images)))
	})
}

func runningImages(app object.Object) []string {
	return app.Child("status", "summary").GetStrings("images")
}
