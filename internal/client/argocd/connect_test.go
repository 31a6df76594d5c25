package argocd

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// plainServer has no TLS and is served under /cd.
var plainServer = testenv.Shared(func(t testenv.T) string { return newest(t).StartServer(t, "--insecure", "--rootpath", "/cd") })

func use(t *testing.T, c *Client) error {
	t.Helper()
	return c.List(t.Context(), store.Query{Namespace: "empty"}, func([]byte) error { return nil })
}

// proxy passes HTTP/1.1 alone, and so no gRPC, to the server. guard may answer in its place.
func (s server) proxy(t *testing.T, clientAuth tls.ClientAuthType, guard func(http.ResponseWriter, *http.Request) (answered bool)) string {
	t.Helper()
	certificate := s.Certificate
	certificate.TLS = certificate.TLS.Clone()
	certificate.TLS.ClientAuth, certificate.TLS.ClientCAs = clientAuth, certificate.TLS.RootCAs
	proxy := testenv.StartProxy(t, s.Address, certificate)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if guard == nil || !guard(w, r) {
			next.ServeHTTP(w, r)
		}
	})
	return proxy.Address
}

// answering is a proxy that gives this status to everything that lacks the header.
func (s server) answering(t *testing.T, status int, name, value string) string {
	t.Helper()
	return s.proxy(t, tls.NoClientCert, func(w http.ResponseWriter, r *http.Request) bool {
		if name != "" && r.Header.Get(name) == value {
			return false
		}
		if status == http.StatusFound {
			w.Header().Set("Location", "https://login.example.com/start?state=secret")
		}
		w.WriteHeader(status)
		return true
	})
}

// expiredToken is signed as the server signs its own.
func (s server) expiredToken(t *testing.T) string {
	t.Helper()
	key, err := base64.StdEncoding.DecodeString(s.Namespace.Get(t, "Secret", "argocd-secret").Child("data").GetString("server.secretkey"))
	testenv.Must(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode([]byte(`{"iss":"argocd","sub":"admin:login","iat":1700000000,"exp":1700000060}`))
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return text + "." + encode(mac.Sum(nil))
}

func (s server) localConfig(t *testing.T) string {
	t.Helper()
	path := testenv.WriteFile(t, t.TempDir(), "config", fmt.Sprintf(`current-context: tls
contexts:
- {name: tls, server: %[1]q, user: admin}
- {name: plain, server: %[2]q, user: admin}
- {name: core, server: kubernetes, user: admin}
- {name: out, server: %[1]q, user: out}
- {name: stale, server: %[1]q, user: stale}
servers:
- {server: %[1]q, insecure: true}
- {server: %[2]q, plain-text: true, grpc-web-root-path: cd}
- {server: kubernetes, core: true}
users: [{name: admin, auth-token: %[3]q}, {name: out}, {name: stale, auth-token: %[4]q, refresh-token: r}]
`, s.Address, plainServer(t), s.token, s.expiredToken(t)))
	testenv.Must(t, os.Chmod(path, 0o600))
	return path
}

func TestWaysToConnect(t *testing.T) {
	t.Parallel()
	s, plain := newest(t), plainServer(t)
	local := s.localConfig(t)
	for name, change := range map[string]func(*Config){
		"a URL":                    func(c *Config) { c.ServerAddr = "https://" + s.Address + "/" },
		"an unchecked certificate": func(c *Config) { c.CertFile, c.Insecure = "", true },
		"a token as pasted":        func(c *Config) { c.AuthToken = " Bearer " + s.token + "\r\n" },
		"a token before a login":   func(c *Config) { c.Username, c.Password = "admin", "wrong" },
		"a password from a file":   func(c *Config) { c.AuthToken, c.Username, c.Password = "", "admin", s.Password+"\n" },
		"plain text under a path":  func(c *Config) { c.ServerAddr, c.PlainText, c.RootPath = plain, true, "/cd/" },
		"the same as a URL":        func(c *Config) { c.ServerAddr = "http://" + plain + "/cd" },
		"a proxy with no gRPC":     func(c *Config) { c.ServerAddr = s.proxy(t, tls.NoClientCert, nil) },
		"a client certificate": func(c *Config) {
			c.ServerAddr, c.ClientCertFile, c.ClientCertKey = s.proxy(t, tls.RequireAndVerifyClientCert, nil), s.Certificate.File, s.Certificate.KeyFile
		},
		"a header": func(c *Config) {
			c.ServerAddr, c.Headers = s.answering(t, http.StatusForbidden, "X-Key", "a:b"), []string{" X-Key : a:b\n"}
		},
		"a proxy that takes Authorization": func(c *Config) {
			c.ServerAddr, c.Headers = s.answering(t, http.StatusUnauthorized, "Authorization", "Bearer a.b.c"), []string{"authorization: Bearer a.b.c"}
		},
		"a user agent": func(c *Config) {
			c.ServerAddr, c.UserAgent = s.answering(t, http.StatusForbidden, "User-Agent", "ci"), "ci"
		},
		"the current context": func(c *Config) { *c = Config{UseLocalConfig: true, ConfigPath: local} },
		"a named context":     func(c *Config) { *c = Config{UseLocalConfig: true, ConfigPath: local, Context: "plain"} },
		"a context and its address": func(c *Config) {
			*c = Config{UseLocalConfig: true, ConfigPath: local, ServerAddr: "https://" + s.Address}
		},
		"a token before a session past renewal": func(c *Config) {
			*c = Config{UseLocalConfig: true, ConfigPath: local, Context: "stale", AuthToken: s.token}
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := s.config()
			change(&config)
			testenv.Must(t, use(t, New(config)))
		})
	}
}

func TestFaultsNameTheirCure(t *testing.T) {
	t.Parallel()
	s, plain := newest(t), plainServer(t)
	local := s.localConfig(t)
	at := func(address string) func(*Config) { return func(c *Config) { c.ServerAddr = address } }
	inContext := func(name string) func(*Config) {
		return func(c *Config) { *c = Config{UseLocalConfig: true, ConfigPath: local, Context: name} }
	}
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	for name, tc := range map[string]struct {
		change func(*Config)
		cause  error
		says   string
	}{
		"no address":                {at(""), nil, "Set server_addr"},
		"a password in the address": {at("https://admin:secret@" + s.Address), nil, "no user or password"},
		"a closed port":             {at(testenv.FreeAddress(t)), request.ErrUnreachable, "Check server_addr"},
		"another web server":        {at(web.URL), nil, "404 Not Found, which is not Argo CD's API. Check server_addr"},
		"a page of the UI":          {at(s.Address + "/applications"), nil, "grpc_web_root_path"},
		"a missing root path":       {at("http://" + plain), nil, "grpc_web_root_path"},
		"two root paths":            {func(c *Config) { c.ServerAddr, c.RootPath = s.Address+"/a", "b" }, nil, "Remove one"},
		"TLS against a plain port":  {at(plain + "/cd"), nil, "Set plain_text = true"},
		"TLS against a plain proxy": {at(web.Listener.Addr().String()), nil, "Set plain_text = true"},
		"plain text against TLS":    {func(c *Config) { c.PlainText = true }, nil, "Remove plain_text"},
		"the same against a proxy":  {at("http://" + s.proxy(t, tls.NoClientCert, nil)), nil, "Remove plain_text"},
		"https with plain_text":     {func(c *Config) { c.ServerAddr, c.PlainText = "https://"+s.Address, true }, nil, "Remove one"},
		"an untrusted certificate":  {func(c *Config) { c.CertFile = "" }, nil, "Set cert_file"},
		"a missing certificate":     {func(c *Config) { c.CertFile += ".old" }, nil, "cert_file cannot be read"},
		"a key in place of a path":  {func(c *Config) { c.ClientCertFile, c.ClientCertKey = c.CertFile, "-----BEGIN secret" }, nil, "client_cert_key takes the path"},
		"half a client certificate": {func(c *Config) { c.ClientCertFile = c.CertFile }, nil, "go together"},
		"no client certificate":     {at(s.proxy(t, tls.RequireAndVerifyClientCert, nil)), nil, "set client_cert_file"},
		"a guarding proxy":          {at(s.answering(t, http.StatusForbidden, "", "")), nil, "in headers"},
		"a login page":              {at(s.answering(t, http.StatusFound, "", "")), nil, "login.example.com/start"},
		"a proxy for gRPC alone":    {at(s.answering(t, http.StatusUnsupportedMediaType, "", "")), nil, "gRPC alone"},
		"a proxy with no backend":   {at(s.answering(t, http.StatusBadGateway, "", "")), request.ErrUnavailable, "Argo CD is running"},
		"a malformed header":        {func(c *Config) { c.Headers = []string{"X-Key=secret"} }, nil, `"Name: value"`},
		"no credentials":            {func(c *Config) { c.AuthToken, c.Username = "", "admin" }, nil, "both username and password"},
		"a wrong token":             {func(c *Config) { c.AuthToken = "secret" }, nil, "Set a new auth_token"},
		"an expired token":          {func(c *Config) { c.AuthToken = s.expiredToken(t) }, nil, "expired at 2023-11-14T22:14:20Z. Set a new auth_token"},
		"no local configuration":    {func(c *Config) { c.UseLocalConfig, c.ConfigPath = true, local+".old" }, nil, "argocd login"},
		"an unknown context":        {inContext("prod"), nil, `Set context to one of ["tls" "plain"`},
		"a context in core mode":    {inContext("core"), nil, "kubernetes block"},
		"a context logged out":      {inContext("out"), nil, "logged out"},
		"another server's context":  {func(c *Config) { *c = Config{UseLocalConfig: true, ConfigPath: local, ServerAddr: web.URL} }, nil, `the context "tls"`},
		"a session past renewal":    {inContext("stale"), nil, `Run "argocd login" again`},
	} {
		t.Run(name, func(t *testing.T) {
			config := s.config()
			tc.change(&config)
			err := use(t, New(config))
			wantError(t, err, tc.cause, tc.says)
			if strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), s.token) {
				t.Errorf("the error holds a secret: %v", err)
			}
		})
	}
}

func TestLoginIsMadeOnce(t *testing.T) {
	t.Parallel()
	s := newest(t)
	for name, tc := range map[string]struct {
		username, password string
		outage             bool
		says               string
	}{
		"accepted": {username: "admin", password: s.Password},
		"refused":  {username: "nobody", password: "wrong", says: "Check username and password"},
		"cut off":  {username: "admin", password: s.Password, outage: true, says: "is not repeated"},
	} {
		t.Run(name, func(t *testing.T) {
			var logins atomic.Int64
			address := s.proxy(t, tls.NoClientCert, func(w http.ResponseWriter, r *http.Request) bool {
				if r.URL.Path != "/api/v1/session" || logins.Add(1) > 1 || !tc.outage {
					return false
				}
				w.WriteHeader(http.StatusServiceUnavailable)
				return true
			})
			client := New(Config{ServerAddr: address, Insecure: true, Username: tc.username, Password: tc.password})
			var callers sync.WaitGroup
			errs := make([]error, 10)
			for i := range errs {
				callers.Go(func() { errs[i] = use(t, client) })
			}
			callers.Wait()
			for _, err := range append(errs, use(t, client)) {
				if tc.says == "" {
					testenv.Must(t, err)
				} else {
					wantError(t, err, nil, tc.says)
				}
			}
			if logins.Load() != 1 {
				t.Errorf("logged in %d times", logins.Load())
			}
		})
	}
}

func TestTransientFailuresAreRetried(t *testing.T) {
	t.Parallel()
	s := newest(t)
	var versions, lists atomic.Int64
	config := s.config()
	config.ServerAddr = s.proxy(t, tls.NoClientCert, func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.URL.Path == versionPath && versions.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == applicationsPath && lists.Add(1) == 1:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", "1000")
			_, _ = fmt.Fprint(w, `{"items":[{"metadata":{"name":"half"}},`)
		default:
			return false
		}
		return true
	})
	if got := names(t, New(config), store.Query{Namespace: "empty"}); len(got) != 0 || versions.Load() != 2 || lists.Load() != 2 {
		t.Errorf("got %q after %d versions and %d lists, want nothing after two of each", got, versions.Load(), lists.Load())
	}
}

// The clock is a simulated one.
func TestTheTimeoutIsSharedByAllApplications(t *testing.T) {
	t.Parallel()
	for name, attempt := range map[string]time.Duration{"refused": 0, "slow to fail": 3 * time.Second, "silent": connectTimeout} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				took := attempt
				client := New(Config{AuthToken: "token", PortForward: &PortForward{Cluster: func() (*rest.Config, error) {
					time.Sleep(took)
					return nil, context.DeadlineExceeded
				}}})
				objectStore, started := store.New("Object", client, store.NewRetryPolicy(), nil), time.Now()
				for range 500 {
					if _, err := objectStore.Create(t.Context(), object.Object{}); err == nil || !strings.Contains(err.Error(), "cannot forward a port") {
						t.Fatalf("got %v, want the failure to connect", err)
					}
				}
				if waited := time.Since(started); waited > time.Minute {
					t.Errorf("500 creates waited %v", waited)
				}

				took = 0
				time.Sleep(5 * time.Minute)
				wantError(t, use(t, client), request.ErrUnreachable)
			})
		})
	}
}

func TestProxysNotFoundIsNoDeletion(t *testing.T) {
	t.Parallel()
	s := newest(t)
	config := s.config()
	config.ServerAddr = s.proxy(t, tls.NoClientCert, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != versionPath {
			http.Error(w, `{"code":404,"message":"no route"}`, http.StatusNotFound)
		}
		return r.URL.Path != versionPath
	})
	_, err := New(config).Get(t.Context(), object.Ref{Namespace: "argocd", Name: "api", Project: "default"})
	wantError(t, err, nil, "not Argo CD's API")
}

func TestOddEnvironmentDoesNotEndTheProcess(t *testing.T) {
	const child, odd = "ARGOIMAGE_TEST_CHILD", `-H "x`
	if os.Getenv(child) != "" {
		if got := os.Getenv("ARGOCD_OPTS"); got != odd {
			t.Errorf("ARGOCD_OPTS is %q after start-up, want %q", got, odd)
		}
		return
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1", "ARGOCD_OPTS="+odd, "ARGOCD_GIT_ATTEMPTS_COUNT=many")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
