package argocd

import (
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoimage/terraform-provider-argoimage/internal/retry"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/testenv"
)

func TestPortForward(t *testing.T) {
	t.Parallel()
	s := newest(t)
	ns := s.Cluster.Namespace(t)
	through := func(user testenv.User) *Client {
		cluster := func() (*rest.Config, error) { return clientcmd.BuildConfigFromFlags("", user.Kubeconfig) }
		return New(Config{Username: "admin", Password: s.Password, PortForward: &PortForward{Namespace: ns.Name, Cluster: cluster}})
	}
	wantError(t, use(t, through(s.Cluster.Admin)), retry.ErrUnreachable, "Check port_forward_with_namespace")

	cut := ns.ServerPod(t, s.Address)
	wantError(t, use(t, through(ns.LimitedUser(t, `[{apiGroups: [""], resources: [pods], verbs: [list]}]`))), nil, "pods/portforward")

	client := through(s.Cluster.Admin)
	testenv.Must(t, use(t, client))
	cut()
	if got := names(t, client, storage.Query{Namespace: ns.Name}); len(got) != 0 {
		t.Errorf("listed %q through a new tunnel, want nothing", got)
	}
}
