package argocd

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestPortForward(t *testing.T) {
	t.Parallel()
	s := newest(t)
	ns := s.Cluster.Namespace(t)
	through := func(user testenv.User) *Client {
		cluster := func() (*rest.Config, error) { return clientcmd.BuildConfigFromFlags("", user.Kubeconfig) }
		return New(Config{Username: "admin", Password: s.Password, PortForward: &PortForward{Namespace: ns.Name, Cluster: cluster}})
	}
	wantError(t, use(t, through(s.Cluster.Admin)), request.ErrUnreachable, "Check port_forward_with_namespace")

	cut := ns.ServerPod(t, s.Address)
	wantError(t, use(t, through(ns.LimitedUser(t, `[{apiGroups: [""], resources: [pods], verbs: [list]}]`))), nil, "pods/portforward")

	renamed := through(s.Cluster.Admin)
	renamed.config.PortForward.ServerName = "gitops-server"
	wantError(t, use(t, renamed), request.ErrUnreachable, "app.kubernetes.io/name=gitops-server", "server_name")

	// A gateway passes one of the two protocols. A tunnel starts with a GET for WebSocket, and with a POST for SPDY.
	for _, refusedMethod := range []string{http.MethodGet, http.MethodPost} {
		cluster, err := clientcmd.BuildConfigFromFlags("", s.Cluster.Admin.Kubeconfig)
		testenv.Must(t, err)
		gateway := testenv.StartProxy(t, strings.TrimPrefix(cluster.Host, "https://"), s.Cluster.Certificate)
		gateway.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == refusedMethod && strings.HasSuffix(r.URL.Path, "/portforward") {
				next = http.NotFoundHandler()
			}
			next.ServeHTTP(w, r)
		})
		cluster.Host = "https://" + gateway.Address
		client := through(s.Cluster.Admin)
		client.config.PortForward.Cluster = func() (*rest.Config, error) { return cluster, nil }
		testenv.Must(t, use(t, client))
	}

	client := through(s.Cluster.Admin)
	testenv.Must(t, use(t, client))
	cut()
	if got := names(t, client, store.Query{Namespace: ns.Name}); len(got) != 0 {
		t.Errorf("listed %q through a new tunnel, want nothing", got)
	}
}
