package argocd

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestAWriteThatUndoesAnotherIsMended(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		ns := s.Cluster.Namespace(t)
		app := ns.CreateObject(t, brokenApp(t, ns, "contended", "default"))
		proxy := testenv.StartProxy(t, s.Address, s.Certificate)
		// Another writer comes just before the write, and again just before each of the first two mends.
		writes := []updater.Entry{{Name: "api.tag", Value: "1"}, {Name: "web.tag", Value: "2"}, {Name: "api.tag", Value: "3"}}
		var puts atomic.Int32
		proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodPut {
				if n := int(puts.Add(1)); n <= len(writes) {
					ns.Update(t, "Application", "contended", func(live object.Object) {
						application.SetEntry(live, 0, updater.Helm, writes[n-1])
					})
				}
			}
			server.ServeHTTP(w, r)
		})
		config := s.config()
		config.ServerAddr = proxy.Address

		_, err := store.New("Application", New(config), store.NewRetryPolicy(), nil).Update(t.Context(), app.Ref(),
			func(live object.Object) error {
				live.Ensure("spec", "source").SetString("targetRevision", "v2")
				return nil
			})

		testenv.Must(t, err)
		live := ns.Get(t, "Application", "contended")
		if testenv.HelmParameter(live, "api.tag") != "3" || testenv.HelmParameter(live, "web.tag") != "2" ||
			live.At("spec.source.targetRevision") != "v2" {
			t.Errorf("a write was lost: %v", live.Child("spec", "source"))
		}
	})
}
