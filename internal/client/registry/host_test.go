package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var robot = credentials.Login{Username: "robot$ci", Password: "pass:wörd"}

// withTokens starts a registry that wants a token for each repository, which robot can get.
func withTokens(t *testing.T) *testenv.Registry {
	return intercepting(t, "/", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		user, password, _ := req.BasicAuth()
		switch {
		case req.URL.Path == "/token" && (credentials.Login{Username: user, Password: password}) == robot:
			_, _ = fmt.Fprintf(w, `{"access_token":"for-%s"}`, req.URL.Query().Get("scope"))
		case req.URL.Path == "/v2/" && req.Header.Get("Authorization") == "Bearer for-",
			req.Header.Get("Authorization") == "Bearer for-repository:acme/api:pull":
			next.ServeHTTP(w, req)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+req.Host+`/token",service="test"`)
			http.Error(w, "echo "+password, http.StatusUnauthorized)
		}
	})
}

func TestLogins(t *testing.T) {
	t.Parallel()
	for kind, server := range map[string]*testenv.Registry{
		"basic": testenv.StartRegistry(t, testenv.RegistryOptions{Username: robot.Username, Password: robot.Password}),
		"token": withTokens(t),
	} {
		t.Run(kind, func(t *testing.T) {
			server.Push(t, "acme/api", "1.0")
			client, endpoint := new(Client), Endpoint{URL: server.URL}
			for _, login := range []credentials.Login{{}, {Username: robot.Username, Password: "mistyped"}} {
				if _, err := open(t, client, endpoint, login, "acme/api").Tags(t.Context()); !errors.Is(err, updater.ErrRegistryRefused) || strings.Contains(err.Error(), "mistyped") {
					t.Errorf("%v: got %v", login, err)
				}
			}
			before := len(server.Requests())
			_, err := open(t, client, endpoint, credentials.Login{Username: robot.Username, Password: "mistyped"}, "acme/web").Tags(t.Context())
			if again := server.Requests()[before:]; !errors.Is(err, updater.ErrRegistryRefused) || len(again) > 0 {
				t.Errorf("a refused login was sent again: %q, %v", again, err)
			}

			if _, err := open(t, client, endpoint, robot, "acme/other").Tags(t.Context()); err == nil {
				t.Error("a repository that does not exist has tags")
			}
			if tags, err := open(t, client, endpoint, robot, "acme/api").Tags(t.Context()); len(tags) != 1 {
				t.Errorf("a good login got %q, %v", tags, err)
			}
		})
	}
}

func TestALoginDoesNotFollowARedirect(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if asked.Store(true); req.Header.Get("Authorization") != "" {
			t.Error("the blob store got the registry's login")
		}
		_, _ = w.Write([]byte(`{"os":"linux","architecture":"amd64","created":"2025-01-01T00:00:00Z"}`))
	}))
	t.Cleanup(store.Close)
	server := testenv.StartRegistry(t, testenv.RegistryOptions{Username: robot.Username, Password: robot.Password, Wrap: func(next http.Handler) http.Handler {
		mux := http.NewServeMux()
		mux.Handle("/", next)
		mux.Handle("/v2/acme/api/blobs/", http.RedirectHandler(store.URL, http.StatusTemporaryRedirect))
		return mux
	}})
	server.Push(t, "acme/api", "1.0")
	newest := selector(updater.Settings{Strategy: "newest-build"})
	listing, err := open(t, new(Client), Endpoint{URL: server.URL}, robot, "acme/api").Listing(t.Context(), newest, "")
	if newest.Select(listing, "").Tag() != "1.0" || !asked.Load() {
		t.Errorf("got %+v, %v", listing, err)
	}
}

func TestEndpoints(t *testing.T) {
	t.Parallel()
	certificate := testenv.NewCertificate(t)
	private := testenv.StartRegistry(t, testenv.RegistryOptions{Certificate: &certificate})
	nested := testenv.StartRegistry(t, testenv.RegistryOptions{Wrap: func(next http.Handler) http.Handler { return http.StripPrefix("/repository/docker", next) }})
	private.Push(t, "acme/api", "1.0")
	nested.Push(t, "acme/api", "1.0")
	for name, tc := range map[string]struct {
		endpoint Endpoint
		want     error
	}{
		"an unknown authority":         {Endpoint{URL: private.URL}, updater.ErrRegistryCertificate},
		"a given authority":            {Endpoint{URL: private.URL, CA: certificate.PEM}, nil},
		"insecure, and a limit":        {Endpoint{URL: private.URL, Insecure: true, Limit: 50}, nil},
		"a path, with a closing slash": {Endpoint{URL: nested.URL + "/repository/docker/"}, nil},
		"no API at that path":          {Endpoint{URL: nested.URL}, updater.ErrRegistryDown},
		"no fallback to plain HTTP":    {Endpoint{URL: "https://" + nested.Host + "/repository/docker"}, updater.ErrRegistryPlainHTTP},
		"nothing listens":              {Endpoint{URL: "http://" + testenv.FreeAddress(t)}, updater.ErrRegistryDown},
	} {
		if _, err := open(t, new(Client), tc.endpoint, credentials.Login{}, "acme/api").Tags(t.Context()); !errors.Is(err, tc.want) {
			t.Errorf("%s: got %v, want %v", name, err, tc.want)
		}
	}
}

func TestTheLimitSpacesRequests(t *testing.T) {
	t.Parallel()
	server := withTags(t, 10, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
	defer cancel()
	if _, err := open(t, new(Client), Endpoint{URL: server.URL, Limit: 1}, credentials.Login{}, "acme/api").Tags(ctx); err == nil || len(server.Requests()) > 3 {
		t.Errorf("at one request a second, got %v after %q", err, server.Requests())
	}
}

func TestTransientFailuresAreRetried(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	server := intercepting(t, "/tags/list", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		switch calls.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		case 3:
			panic(http.ErrAbortHandler)
		default:
			next.ServeHTTP(w, req)
		}
	})
	server.Push(t, "acme/api", "1.0")
	if tags, err := anonymously(t, server).Tags(t.Context()); len(tags) != 1 {
		t.Errorf("got %q, %v", tags, err)
	}
}

func TestABrokenRegistryIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	hang := func(_ http.ResponseWriter, req *http.Request, _ http.Handler) { <-req.Context().Done() }
	for name, tc := range map[string]struct {
		path     string
		handle   func(http.ResponseWriter, *http.Request, http.Handler)
		want     string
		timesOut bool
	}{
		"it hangs":          {"/v2/", hang, "no answer within 5s", true},
		"it hangs on lists": {"/tags/list", hang, "no answer within 10s", true},
		"it fails": {"/tags/list", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}, "503", false},
		"it is slow": {"/v2/first", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
			time.Sleep(slowResponse)
			w.Header().Set("Link", `<?`+req.URL.RawQuery+`0>; rel="next"`)
			_, _ = w.Write([]byte("{}"))
		}, "more than 2s for every answer", true},
		"it asks for a long wait": {"/tags/list", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}, "429", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, client := intercepting(t, tc.path, tc.handle), new(Client)
			round := func(prefix string) []string {
				before := len(server.Requests())
				var group sync.WaitGroup
				for i := range 30 {
					r := open(t, client, Endpoint{URL: server.URL}, credentials.Login{}, fmt.Sprint(prefix, i))
					group.Go(func() {
						if _, err := r.Tags(t.Context()); !errors.Is(err, updater.ErrRegistryDown) || strings.Count(err.Error(), tc.want) != 1 {
							t.Errorf("got %v, want %s", err, tc.want)
						}
					})
				}
				group.Wait()
				return server.Requests()[before:]
			}
			if first := round("first"); strings.Contains(name, "hangs") && len(first) > 2*concurrency+2 {
				t.Errorf("%d requests were made at a time", len(first))
			}
			// A registry that fails at once costs no wait, so only one that times out is left alone.
			second := round("second")
			if len(second) > 30 || tc.timesOut && len(second) > 0 {
				t.Errorf("it was asked again: %q", second)
			}
		})
	}
}

func TestARateLimitIsNamed(t *testing.T) {
	t.Parallel()
	server := intercepting(t, "/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	server.Push(t, "acme/api", "1.0")
	_, err := anonymously(t, server).Listing(t.Context(), newestBuild, "")
	if !errors.Is(err, updater.ErrRegistryRateLimit) {
		t.Errorf("got %v", err)
	}
}
