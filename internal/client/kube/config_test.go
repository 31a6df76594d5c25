package kube

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// get resolves a configuration and makes one request with it.
func get(t *testing.T, config Config) error {
	t.Helper()
	resolved, err := config.REST()
	if err != nil {
		return err
	}
	client, err := New(resolved)
	if err != nil {
		return err
	}
	_, err = client.API(Secrets).Get(t.Context(), ref)
	return err
}

// clusterAccepting starts a server that accepts one token, and returns a kubeconfig for it with this user.
func clusterAccepting(t *testing.T, token, user string) (config Config, requests *atomic.Int64) {
	t.Helper()
	requests = new(atomic.Int64)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	path := testenv.WriteFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: u, user: %s}]`, server.URL, user))
	return Config{Paths: []string{path}}, requests
}

func idToken(expires time.Time) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, expires.Unix())) + ".c2ln"
}

func TestOIDCWorksAsInKubectl(t *testing.T) {
	valid, expired := idToken(time.Now().Add(time.Hour)), idToken(time.Now().Add(-time.Hour))
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/token":
			reply(w, http.StatusOK, fmt.Sprintf(`{"token_endpoint": "http://%s/token"}`, r.Host))
		case r.FormValue("refresh_token") == "first":
			reply(w, http.StatusOK, fmt.Sprintf(`{"access_token": "a", "id_token": %q, "refresh_token": "second"}`, valid))
		default:
			reply(w, http.StatusBadRequest, "revoked: "+r.FormValue("refresh_token"))
		}
	}))
	defer issuer.Close()
	withTokens := func(id, refresh string) Config {
		const user = `{auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: c, id-token: %q, refresh-token: %q}}}`
		config, _ := clusterAccepting(t, valid, fmt.Sprintf(user, issuer.URL, id, refresh))
		return config
	}
	testenv.Must(t, get(t, withTokens(valid, "")))
	wantError(t, get(t, withTokens(expired, secret)), nil, "revoked")

	renewing := withTokens(expired, "first")
	testenv.Must(t, get(t, renewing))
	saved, err := os.ReadFile(renewing.Paths[0])
	if !strings.Contains(string(saved), "refresh-token: second") {
		t.Errorf("the new refresh token was not saved: %s, %v", saved, err)
	}
}

func TestARefusedTokenOfAnExecProgramIsRenewedOnce(t *testing.T) {
	// The program prints the tokens t1, t2 and so on.
	const script = `echo >> "$0"; printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", ` +
		`"status": {"token": "t%d"}}' $(wc -l < "$0")`
	const user = `{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh, args: [-c, %q, %q]}}`
	for accepted, succeeds := range map[string]bool{"t2": true, "none": false} {
		config, requests := clusterAccepting(t, accepted, fmt.Sprintf(user, script, t.TempDir()+"/calls"))
		if err := get(t, config); (err == nil) != succeeds || requests.Load() != 2 {
			t.Errorf("a server that accepts %s: got %v after %d requests", accepted, err, requests.Load())
		}
	}
}

func TestArgumentsOverrideAPodsServiceAccount(t *testing.T) {
	pod := &rest.Config{Host: "https://cluster.test", BearerTokenFile: testenv.WriteFile(t, t.TempDir(), "token", "of-the-pod")}
	exec := &clientcmdapi.ExecConfig{APIVersion: "v1", Command: "login", InteractiveMode: clientcmdapi.NeverExecInteractiveMode}
	for name, tc := range map[string]struct {
		given     clientcmdapi.AuthInfo
		token     string
		tokenFile string
	}{
		"nothing":              {token: "of-the-pod", tokenFile: pod.BearerTokenFile},
		"a token":              {given: clientcmdapi.AuthInfo{Token: "given"}, token: "given"},
		"a program":            {given: clientcmdapi.AuthInfo{Exec: exec}},
		"a client certificate": {given: clientcmdapi.AuthInfo{ClientCertificateData: []byte("c"), ClientKeyData: []byte("k")}},
	} {
		overrides := clientcmd.ConfigOverrides{AuthInfo: tc.given, CurrentContext: "of-a-laptop"}
		overrides.ClusterInfo.TLSServerName = "kubernetes"
		got, err := Config{Overrides: overrides}.fromPod(pod)
		testenv.Must(t, err)
		if got.Host != pod.Host || got.ServerName != "kubernetes" || got.BearerToken != tc.token || got.BearerTokenFile != tc.tokenFile {
			t.Errorf("given %s, got the token %q in %v", name, got.BearerToken, got)
		}
	}
}

func TestAnAddressIsShownWithoutItsLogin(t *testing.T) {
	closed := testenv.FreeAddress(t)
	for _, login := range []string{"u:" + secret, secret, "u:" + secret + "/x", "u:x@" + secret, "u:" + secret + " %x"} {
		for _, cluster := range []clientcmdapi.Cluster{
			{Server: "https://" + login + "@" + closed},
			{Server: "https://" + closed, ProxyURL: login + "@" + closed},
			{Server: "https://" + closed, ProxyURL: "socks5://" + login + "@" + closed},
		} {
			err := get(t, Config{Overrides: clientcmd.ConfigOverrides{ClusterInfo: cluster}})
			if err == nil || strings.Contains(err.Error(), "s3cr3t") || !strings.Contains(err.Error(), closed) {
				t.Errorf("%s through %q: got %v, want an error with the address and no secret", cluster.Server, cluster.ProxyURL, err)
			}
		}
	}
}
