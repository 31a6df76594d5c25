package testenv

import (
	"crypto/ecdsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const distributionConfig = `
version: 0.1
storage: {inmemory: {}}
http: {addr: %q, relativeurls: true}
auth:
  token: {realm: %q, service: testenv, issuer: testenv, rootcertbundle: %q}
`

var repositoryInPath = regexp.MustCompile(`^/v2/(.+)/(?:blobs|manifests)/`)

// StartTokenRegistry starts the real distribution registry behind a token service, as the clouds run theirs.
// The service gives tokens only for the logins, which map user names to passwords.
func StartTokenRegistry(t T, logins map[string]string) *Registry {
	t.Helper()
	issuer := tokenIssuer{NewCertificate(t)}
	address := FreeAddress(t)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})

	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("/token", func(w http.ResponseWriter, req *http.Request) {
		user, password, _ := req.BasicAuth()
		if password == "" || logins[user] != password {
			// Some real services do echo what they were sent.
			http.Error(w, "wrong password: "+password, http.StatusUnauthorized)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"token": issuer.token(req.URL.Query()["scope"]...)})
	})
	r := StartRegistry(t, RegistryOptions{Wrap: func(http.Handler) http.Handler { return mux }})

	pushAddress := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var scopes []string
		for _, match := range repositoryInPath.FindAllStringSubmatch(req.URL.Path, 1) {
			scopes = append(scopes, "repository:"+match[1]+":pull,push")
		}
		req.Header.Set("Authorization", "Bearer "+issuer.token(scopes...))
		proxy.ServeHTTP(w, req)
	}))
	t.Cleanup(pushAddress.Close)
	r.pushAddress = pushAddress.Listener.Addr().String()

	config := fmt.Sprintf(distributionConfig, address, r.URL+"/token", issuer.File)
	server := serve(t, "registry", nil, distribution(t), "serve", WriteFile(t, TempDir(t), "config.yml", config))
	server.await(t, listening(address))
	return r
}

// A tokenIssuer signs the tokens that the registry trusts.
type tokenIssuer struct{ Certificate }

// token grants scopes such as "repository:acme/api:pull".
func (i tokenIssuer) token(scopes ...string) string {
	type access struct {
		Type    string   `json:"type"`
		Name    string   `json:"name"`
		Actions []string `json:"actions"`
	}
	var granted []access
	for _, scope := range scopes {
		parts := strings.Split(scope, ":")
		if len(parts) == 3 {
			granted = append(granted, access{parts[0], parts[1], strings.Split(parts[2], ",")})
		}
	}
	token := jwt.NewWithClaims(jwt.SigningMethodES256, jwt.MapClaims{
		"iss": "testenv", "aud": "testenv", "exp": time.Now().Add(time.Hour).Unix(), "access": granted,
	})
	pair := i.TLS.Certificates[0]
	token.Header["x5c"] = []string{base64.StdEncoding.EncodeToString(pair.Certificate[0])}
	signed, _ := token.SignedString(pair.PrivateKey.(*ecdsa.PrivateKey)) // The key suits the method.
	return signed
}
