package registry

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// withTokenService starts a registry that sends everyone to the realm, and serves /token with the handler.
func withTokenService(t *testing.T, realm string, tokenService http.HandlerFunc) Endpoint {
	server := intercepting(t, "/", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		switch {
		case req.URL.Path == "/token":
			tokenService(w, req)
		case req.Header.Get("Authorization") == "Bearer granted":
			_, _ = w.Write([]byte(`{"tags":["1.0"]}`))
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+strings.Replace(realm, "SELF", req.Host, 1)+`"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return Endpoint{URL: server.URL}
}

func TestAReplyToALoginIsNeverQuoted(t *testing.T) {
	t.Parallel()
	const password = "90210.5551234"
	for name, reply := range map[string]string{
		"no token":               "HTTP/1.1 200 OK\r\n\r\n{\"echo\":\"PW\"}",
		"a number out of place":  "HTTP/1.1 200 OK\r\n\r\n{\"expires_in\":PW}",
		"a refusal":              "HTTP/1.1 400 PW\r\n\r\n{\"errors\":[{\"code\":\"DENIED\",\"message\":\"PW\"}]}",
		"not HTTP":               "PW\r\n\r\n",
		"a malformed header":     "HTTP/1.1 200 OK\r\nPW\r\n\r\n",
		"a malformed redirect":   "HTTP/1.1 302 Found\r\nLocation: ://PW\r\n\r\n",
		"a redirect with a path": "HTTP/1.1 302 Found\r\nLocation: /PW?PW\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			endpoint := withTokenService(t, "http://SELF/token", func(w http.ResponseWriter, _ *http.Request) {
				conn, _, _ := http.NewResponseController(w).Hijack()
				_, _ = conn.Write([]byte(strings.ReplaceAll(reply, "PW", password)))
				_ = conn.Close()
			})
			var log bytes.Buffer
			ctx := testenv.WithLog(t.Context(), &log)
			login := credentials.Login{Username: "robot", Password: password}
			_, err := open(t, new(Client), endpoint, login, "acme/api").Tags(ctx)
			if err == nil || strings.Contains(err.Error()+log.String(), password) || !strings.Contains(log.String(), "/token") {
				t.Errorf("got %v, with the log:\n%s", err, &log)
			}
		})
	}
}

func TestAnotherHostGetsNoLogin(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the other host was contacted")
	}))
	t.Cleanup(other.Close)
	redirect := http.RedirectHandler(strings.Replace(other.URL, "127.0.0.1", "localhost", 1), http.StatusTemporaryRedirect)
	login := credentials.Login{Username: identityTokenUser, Password: "refresh"}
	for want, endpoint := range map[string]Endpoint{
		"token service on a private IP address": withTokenService(t, other.URL, nil),
		"redirects the login to another host":   withTokenService(t, "http://SELF/token", redirect.ServeHTTP),
	} {
		_, err := open(t, new(Client), endpoint, login, "acme/api").Tags(t.Context())
		if !errors.Is(err, ErrTokenServiceBlocked) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnIdentityTokenFromTheDockerConfigurationSurvivesARetry(t *testing.T) {
	failed := false
	endpoint := withTokenService(t, "http://SELF/token", func(w http.ResponseWriter, req *http.Request) {
		if req.PostFormValue("refresh_token") == "refresh" && failed {
			_, _ = w.Write([]byte(`{"access_token":"granted"}`))
			return
		}
		failed = true
		w.WriteHeader(http.StatusBadGateway)
	})
	host, dir := strings.TrimPrefix(endpoint.URL, "http://"), t.TempDir()
	testenv.WriteFile(t, dir, "config.json", fmt.Sprintf(`{"auths":{%q:{"identitytoken":"refresh"}}}`, host))
	t.Setenv("DOCKER_CONFIG", dir)

	client := new(Client)
	login, err := client.DockerLogin(t.Context(), host)
	testenv.Must(t, err)
	tags, err := open(t, client, endpoint, login, "acme/api").Tags(t.Context())
	if len(tags) != 1 {
		t.Errorf("got %q, %v", tags, err)
	}
}
