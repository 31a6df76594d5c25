package provider

import (
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
)

// A block is a connection's settings.
type block[T any] struct {
	settings T
	// present is set if the provider has the block, or if it is not known yet whether it has.
	present bool
	// known is set if every value is.
	// Otherwise neither the environment nor a file may fill in: they could name another server.
	known bool
}

// readBlock takes a block's value in the configuration, and its settings, which are nil if there are none.
func readBlock[T any](value tftypes.Value, settings *T) block[T] {
	b := block[T]{present: !value.IsKnown() || settings != nil, known: value.IsFullyKnown()}
	if b.known && b.present {
		b.settings = *settings
	}
	return b
}

// connections are the provider's two, neither of which is prepared before its first use.
type connections struct {
	kubernetes block[kubernetesModel]
	argocd     block[argocdModel]
	userAgent  string
	// namespace is Argo CD's, or empty while unknown.
	namespace string
}

// forClient returns the connections in the form that a client takes.
func (c connections) forClient() client.Connections {
	offered := client.Connections{Kubernetes: c.kubernetesClient}
	if c.argocd.present {
		offered.ArgoCD = c.argocdClient
	}
	return offered
}

func (c connections) kubernetesClient() (*kube.Client, error) {
	switch {
	case !c.kubernetes.known, !c.kubernetes.present && !c.argocd.known:
		return nil, client.ErrUnknownConnection
	case !c.kubernetes.present && c.argocd.present:
		return nil, client.ErrNoKubernetes
	}
	cluster, err := c.cluster()
	if err != nil {
		return nil, err
	}
	return kube.New(cluster)
}

func (c connections) cluster() (*rest.Config, error) {
	config, err := c.kubernetes.settings.config()
	if err != nil {
		return nil, err
	}
	cluster, err := config.REST()
	if err != nil {
		return nil, err
	}
	cluster.UserAgent = c.userAgent
	return cluster, nil
}

func (c connections) argocdClient() (*argocd.Client, error) {
	if !c.argocd.known {
		return nil, client.ErrUnknownConnection
	}
	config, err := c.argocd.settings.config(c.userAgent, c.namespace, c.cluster)
	if err != nil {
		return nil, err
	}
	forward := config.PortForward
	if forward != nil && (!c.kubernetes.known || forward.Namespace == "") {
		return nil, client.ErrUnknownConnection
	}
	return argocd.New(config), nil
}
