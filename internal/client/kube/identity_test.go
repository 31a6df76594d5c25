package kube

import (
	"testing"

	"k8s.io/client-go/rest"
)

func TestTwoClustersBehindOneAddressHaveTwoIdentities(t *testing.T) {
	t.Parallel()
	identityOf := func(authority string) string {
		config := &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: []byte(authority)}}
		identity, err := (&Client{host: "https://127.0.0.1:6443", config: config}).Identity()
		if err != nil {
			t.Fatal(err)
		}
		return identity
	}
	if staging := identityOf("staging"); staging == identityOf("production") {
		t.Errorf("both have the identity %q", staging)
	}
}
