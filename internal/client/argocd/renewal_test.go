package argocd

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apiclient/settings"
	"github.com/argoproj/argo-cd/v2/util/localconfig"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// singleSignOn starts a mock of Argo CD and of its identity provider, which answers a renewal with this reply.
func singleSignOn(t *testing.T, status int, renewal string) (address string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		issuer := "http://" + r.Host
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/cluster.SettingsService/Get":
			message, _ := (&settings.Settings{OIDCConfig: &settings.OIDCConfig{Issuer: issuer, ClientID: "cli"}}).Marshal()
			// gRPC-Web frames the message, and ends with a frame of trailers.
			_, _ = fmt.Fprintf(w, "\x00\x00\x00\x00%c%s\x80\x00\x00\x00\x00", len(message), message)
		case "/.well-known/openid-configuration":
			_, _ = fmt.Fprintf(w, `{"issuer": %q, "token_endpoint": "%[1]s/token"}`, issuer)
		case "/token":
			w.WriteHeader(status)
			_, _ = fmt.Fprint(w, renewal)
		default:
			_, _ = fmt.Fprint(w, `{"Version": "v3.4.3"}`)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestRenewalKeepsARefreshToken(t *testing.T) {
	t.Parallel()
	// Its claims are {"exp":1}.
	const expired = "eyJhbGciOiJIUzI1NiJ9.eyJleHAiOjF9.c2ln"
	for name, tc := range map[string]struct {
		status                  int
		renewal                 string
		authToken, refreshToken string
	}{
		"none is sent":      {200, `{"access_token": "a", "id_token": "renewed"}`, "renewed", "old-refresh"},
		"a new one is sent": {200, `{"access_token": "a", "id_token": "renewed", "refresh_token": "new"}`, "renewed", "new"},
		"it is refused":     {400, `{"error": "invalid_grant", "error_description": "old-refresh"}`, expired, "old-refresh"},
	} {
		t.Run(name, func(t *testing.T) {
			path := testenv.WriteFile(t, t.TempDir(), "config", fmt.Sprintf(`
current-context: sso
contexts: [{name: sso, server: %[1]q, user: sso}]
servers: [{server: %[1]q, plain-text: true}]
users: [{name: sso, auth-token: %[2]q, refresh-token: old-refresh}]`, singleSignOn(t, tc.status, tc.renewal), expired))
			testenv.Must(t, os.Chmod(path, 0o600))

			err := use(t, New(Config{UseLocalConfig: true, ConfigPath: path}))
			if tc.status == http.StatusOK {
				testenv.Must(t, err)
			} else {
				wantError(t, err, nil, `"invalid_grant" "(sensitive)"`)
			}
			saved, err := localconfig.ReadLocalConfig(path)
			testenv.Must(t, err)
			if user := saved.Users[0]; user.AuthToken != tc.authToken || user.RefreshToken != tc.refreshToken {
				t.Errorf("the file has %+v, want the tokens %s and %s", user, tc.authToken, tc.refreshToken)
			}
		})
	}
}
