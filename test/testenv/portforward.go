package testenv

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/apimachinery/pkg/util/httpstream/spdy"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// ServerPod makes a ready Pod that is labelled as Argo CD's API server, on a node of its own whose
// stand-in kubelet forwards port 8080 to the address. Calling cut breaks the tunnels that are open.
func (n Namespace) ServerPod(t T, address string) (cut func()) {
	t.Helper()
	var tunnels sync.Map
	kubelet := n.Cluster.Certificate.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
			return
		}
		tunnel := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, accepted <-chan struct{}) error {
			go forward(stream, accepted, address)
			return nil
		})
		if tunnel != nil {
			tunnels.Store(tunnel, true)
			<-tunnel.CloseChan()
		}
	}))
	cut = func() {
		for tunnel := range tunnels.Range {
			_ = tunnel.(httpstream.Connection).Close()
		}
	}
	t.Cleanup(cut)

	name := uniqueName("argocd-server")
	n.Cluster.In("").Create(t, fmt.Sprintf(`
kind: Node
metadata: {name: %s}
status:
  addresses: [{type: InternalIP, address: 127.0.0.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: %d}}`, name, kubelet.Listener.Addr().(*net.TCPAddr).Port))
	n.Create(t, fmt.Sprintf(`{kind: Pod, metadata: {name: %s, labels: {app.kubernetes.io/name: argocd-server}},
  spec: {nodeName: %[1]s, containers: [{name: server, image: argocd}]}}`, name))
	n.UpdateStatus(t, "Pod", name, func(pod object.Object) {
		pod.SetChild("status", ParseYAML(t, `{phase: Running, conditions: [{type: Ready, status: "True"}]}`)[0])
	})
	return cut
}

func forward(stream httpstream.Stream, accepted <-chan struct{}, address string) {
	<-accepted
	defer stream.Close()
	if stream.Headers().Get("streamType") != "data" || stream.Headers().Get("port") != "8080" {
		return
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer conn.Close()
		_, _ = io.Copy(conn, stream)
	}()
	_, _ = io.Copy(stream, conn)
}
