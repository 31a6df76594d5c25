package argocd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"

	"github.com/argoimage/terraform-provider-argoimage/internal/retry"
)

const (
	serverSelector = "app.kubernetes.io/name=argocd-server"
	serverPort     = "8080"
)

var errNoPod = errors.New("no Pod labelled " + serverSelector + " is ready there. Check port_forward_with_namespace")

// A tunnel forwards a local port to a Pod of the API server, and to another once that is lost.
// Argo CD's own would read the default kubeconfig, whichever cluster the provider was given.
type tunnel struct {
	PortForward

	mu    sync.Mutex
	local string
	lost  chan error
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
	failure := &tunnelError{fmt.Errorf("cannot forward a port to Argo CD in the namespace %q: %w", t.Namespace, err)}
	if errors.Is(err, errNoPod) || errors.Is(err, context.DeadlineExceeded) || errors.As(err, new(*net.OpError)) {
		return "", retry.Because(retry.ErrUnreachable, failure)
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
	core, err := typedcorev1.NewForConfig(cluster)
	if err != nil {
		return err
	}
	pods, err := core.Pods(t.Namespace).List(ctx, metav1.ListOptions{LabelSelector: serverSelector})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(pods.Items, ready)
	if i < 0 {
		return errNoPod
	}

	transport, upgrader, err := spdy.RoundTripperFor(cluster)
	if err != nil {
		return err
	}
	target := core.RESTClient().Post().Namespace(t.Namespace).Resource("pods").Name(pods.Items[i].Name).SubResource("portforward").URL()
	dialer := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, target)
	listening, lost := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddresses(dialer, []string{"127.0.0.1"}, []string{":" + serverPort}, nil, listening, io.Discard, io.Discard)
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

func ready(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
