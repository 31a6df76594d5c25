package kube

import (
	"net/http"

	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// PortForwardDialer returns a dialer for the ports of a Pod. Like kubectl, it tries WebSocket, which many gateways
// pass where they refuse SPDY, and then SPDY, which is all that Kubernetes has before 1.31.
func (c *Client) PortForwardDialer(pod object.Ref) (httpstream.Dialer, error) {
	url := collection{c, Pods}.request(http.MethodPost, pod).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	overSPDY := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialer(url, c.config)
	if err != nil {
		return nil, err
	}
	// WebSocket also fails where SPDY would work, as behind a proxy that it does not support, so any failure falls back.
	return portforward.NewFallbackDialer(overWebSocket, overSPDY, func(error) bool { return true }), nil
}
