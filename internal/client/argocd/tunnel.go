package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/portforward"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

const (
	defaultServerName = "argocd-server"
	serverPort        = "8080"
)

// A tunnel forwards a local port to a Pod of the API server, and to another once that is lost.
// Argo CD's own port-forward would read the default kubeconfig, whichever cluster the provider was given.
type tunnel struct {
	PortForward

	mu    sync.Mutex
	local string
	// lost receives a value when the tunnel closes.
	lost chan error
}

// A tunnelError is a failure to open the tunnel.
type tunnelError struct{ error }

func (t *tunnel) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	address, err := t.address(ctx)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// address returns the local end of an open tunnel.
func (t *tunnel) address(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.local != "" && len(t.lost) == 0 {
		return t.local, nil
	}
	t.local = ""
	err := t.open(ctx)
	if err == nil {
		return t.local, nil
	}
	cause := redact.URLsIn(err.Error())
	failure := &tunnelError{fmt.Errorf("cannot forward a port to Argo CD in the namespace %q: %s", t.Namespace, cause)}
	if request.IsTransient(err) || errors.Is(err, context.DeadlineExceeded) || errors.As(err, new(*net.OpError)) {
		return "", request.Because(request.ErrUnreachable, failure)
	}
	return "", failure
}

func (t *tunnel) open(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	cluster, err := t.Cluster()
	if err != nil {
		return err
	}
	client, err := kube.New(cluster)
	if err != nil {
		return err
	}
	pod, err := t.findPod(ctx, client)
	if err != nil {
		return err
	}
	dialer, err := client.PortForwardDialer(pod)
	if err != nil {
		return err
	}
	listening, lost := make(chan struct{}), make(chan error, 1)
	addresses, anyLocalPort := []string{"127.0.0.1"}, []string{":" + serverPort}
	forwarder, err := portforward.NewOnAddresses(dialer, addresses, anyLocalPort, nil, listening, io.Discard, io.Discard)
	if err != nil {
		return err
	}
	go func() { lost <- forwarder.ForwardPorts() }()
	select {
	case err := <-lost:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-listening:
	}
	ports, err := forwarder.GetPorts()
	if err == nil {
		t.local, t.lost = fmt.Sprintf("127.0.0.1:%d", ports[0].Local), lost
	}
	return err
}

// findPod returns a Pod of the API server that is ready.
func (t *tunnel) findPod(ctx context.Context, client *kube.Client) (object.Ref, error) {
	label := labels.Set{"app.kubernetes.io/name": cmp.Or(t.ServerName, defaultServerName)}
	selector, err := label.AsValidatedSelector()
	if err != nil {
		return object.Ref{}, fmt.Errorf("server_name is not the value of a label: %w", err)
	}
	found := object.Ref{Namespace: t.Namespace}
	query := store.Query{Namespace: t.Namespace, Selector: selector.String()}
	err = client.API(kube.Pods).List(ctx, query, func(item []byte) error {
		var pod corev1.Pod
		err := json.Unmarshal(item, &pod)
		if found.Name == "" && ready(pod) {
			found.Name = pod.Name
		}
		return err
	})
	if err == nil && found.Name == "" {
		err = request.Because(request.ErrUnreachable, fmt.Errorf("no Pod labelled %s is ready there. "+
			"Check port_forward_with_namespace, and set server_name if the Pods have another name in that label", label))
	}
	return found, err
}

func ready(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
