package argocd

import (
	"testing"

	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestPortForwardsToTwoClustersHaveTwoAddresses(t *testing.T) {
	t.Parallel()
	addressOf := func(host string) string {
		cluster := func() (*rest.Config, error) { return &rest.Config{Host: host}, nil }
		address, err := New(Config{AuthToken: "token", PortForward: &PortForward{Namespace: "argocd", Cluster: cluster}}).Address(t.Context())
		testenv.Must(t, err)
		return address
	}
	if staging := addressOf("https://127.0.0.1:1"); staging == addressOf("https://127.0.0.1:2") {
		t.Errorf("both have the address %q", staging)
	}
}
