package argocd

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestAReplicaWithASlowClockIsWaitedFor(t *testing.T) {
	t.Parallel()
	s := newest(t)
	var refusals atomic.Int64
	var reason atomic.Value
	address := s.proxy(t, tls.NoClientCert, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != applicationsPath || refusals.Add(-1) < 0 {
			return false
		}
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = fmt.Fprintf(w, `{"code": 16, "message": "invalid session: %s"}`, reason.Load())
		return true
	})
	client := New(Config{ServerAddr: address, Insecure: true, Username: "admin", Password: s.Password})
	useAfterRefusals := func(message string) error {
		reason.Store(message)
		refusals.Store(2)
		return use(t, client)
	}

	testenv.Must(t, useAfterRefusals("token has invalid claims: token is not valid yet"))
	wantError(t, useAfterRefusals("token is revoked"), nil, "with username and password, so run again")
	client.session.opened = time.Now().Add(-maxClockSkew)
	wantError(t, useAfterRefusals("Token used before issued"), nil, "the clocks of Argo CD's servers")
}
