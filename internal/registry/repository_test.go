package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/testenv"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

func open(t *testing.T, c *Client, endpoint Endpoint, login Login, path string) *Repository {
	t.Helper()
	r, err := c.Repository(endpoint, login, path)
	testenv.Must(t, err)
	return r
}

func anonymously(t *testing.T, server *testenv.Registry) *Repository {
	t.Helper()
	return open(t, new(Client), Endpoint{URL: server.URL}, Login{}, "acme/api")
}

// answering starts a registry whose answers to paths that hold part come from handle.
func answering(t *testing.T, part string, handle func(w http.ResponseWriter, req *http.Request, next http.Handler)) *testenv.Registry {
	return testenv.StartRegistry(t, testenv.RegistryOptions{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if strings.Contains(req.URL.Path, part) {
				handle(w, req, next)
			} else {
				next.ServeHTTP(w, req)
			}
		})
	}})
}

// withTags starts a registry that lists 1.0.0 to 1.<count-1>.0 in pages.
func withTags(t *testing.T, count, pageSize int) *testenv.Registry {
	return answering(t, "/tags/list", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		from, _ := strconv.Atoi(req.URL.Query().Get("from"))
		var page struct{ Tags []string }
		for i := from; i < min(count, from+pageSize); i++ {
			page.Tags = append(page.Tags, fmt.Sprintf("1.%d.0", i))
		}
		if from+pageSize < count {
			w.Header().Set("Link", fmt.Sprintf(`<?from=0>; rel="first", <%s?from=%d>; rel="next"`, req.URL.Path, from+pageSize))
		}
		_ = json.NewEncoder(w).Encode(page)
	})
}

func requestsFor(server *testenv.Registry, part string) []string {
	return slices.DeleteFunc(server.Requests(), func(request string) bool { return !strings.Contains(request, part) })
}

func selector(settings updater.Settings) updater.Selector {
	return updater.Tracked{Settings: settings}.Selector(updater.Latest)
}

func TestSemverOverManyTagsListsOnceAndReadsNoManifest(t *testing.T) {
	t.Parallel()
	server, client, semver := withTags(t, 10_000, 1000), new(Client), selector(updater.Settings{})
	var group sync.WaitGroup
	for range 3 {
		r := open(t, client, Endpoint{URL: server.URL}, Login{}, "acme/api")
		group.Go(func() {
			listing, err := r.Listing(t.Context(), semver, "")
			if got := semver.Select(listing, "").Tag(); err != nil || got != "1.9999.0" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
	if got := requestsFor(server, "/acme/api/"); len(got) != 10 {
		t.Errorf("want ten pages and nothing else, got %q", got)
	}
}

func TestNewestBuildReadsOnlyAllowedTagsAndWantedPlatforms(t *testing.T) {
	t.Parallel()
	server := answering(t, "/manifests/b-gone", func(w http.ResponseWriter, req *http.Request, _ http.Handler) { http.NotFound(w, req) })
	day := func(n int) time.Time { return time.Date(2025, 1, n, 0, 0, 0, 0, time.UTC) }
	index := server.PushImage(t, "acme/api", testenv.Image{Tag: "b-index", Created: day(2), Platforms: []string{"linux/amd64", "linux/arm64/v8"}})
	server.PushImage(t, "acme/api", testenv.Image{Tag: "b-old", Created: day(1), Platforms: []string{"linux/arm64"}})
	server.PushImage(t, "acme/api", testenv.Image{Tag: "b-intel", Created: day(3), Platforms: []string{"linux/amd64"}})
	server.Push(t, "acme/api", "b-gone", "latest")

	newest := selector(updater.Settings{Strategy: "newest-build", AllowTags: "regexp:^b-", Platforms: []string{"linux/arm64"}})
	listing, err := anonymously(t, server).Listing(t.Context(), newest, "")
	testenv.Must(t, err)
	if got := newest.Select(listing, "").Candidates; !slices.Equal(got, []string{"b-index", "b-old"}) || listing.Manifests["b-index"].Digest != index {
		t.Errorf("got %q from %+v", got, listing.Manifests)
	}
	if len(requestsFor(server, "latest")) != 0 || len(requestsFor(server, "/manifests/sha256:")) != 1 {
		t.Errorf("more was read than needed: %q", server.Requests())
	}
}

func TestLimitsAreRefusedBeforeTheWork(t *testing.T) {
	t.Parallel()
	huge := answering(t, "/tags/list", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	})
	for want, server := range map[string]*testenv.Registry{
		"more than 100000 tags":                withTags(t, 1<<30, 20_000),
		"of 1001 tags, and the limit is 1000.": withTags(t, MaxBuilds+1, 1000),
		"more than 2000 pages":                 withTags(t, 1<<30, 1),
		"larger than 16 MiB":                   huge,
	} {
		_, err := anonymously(t, server).Listing(t.Context(), selector(updater.Settings{Strategy: "newest-build"}), "")
		if !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), want) || len(requestsFor(server, "/manifests/")) > 0 {
			t.Errorf("want %q and no manifest read, got %v", want, err)
		}
	}
}

func TestAListThatLinksToItselfEnds(t *testing.T) {
	t.Parallel()
	server := answering(t, "/tags/list", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Link", `</v2/acme/api/tags/list?last=a>; rel=next`)
		_, _ = w.Write([]byte(`{"tags":["a"]}`))
	})
	if tags, err := anonymously(t, server).Tags(t.Context()); err != nil || !slices.Equal(tags, []string{"a"}) {
		t.Errorf("got %q, %v", tags, err)
	}
}

func TestDigest(t *testing.T) {
	t.Parallel()
	server := answering(t, "/manifests/bare", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.Method != http.MethodHead {
			next.ServeHTTP(w, req)
		}
	})
	r := anonymously(t, server)
	for _, tag := range []string{"1.0", "bare"} {
		want := server.PushImage(t, "acme/api", testenv.Image{Tag: tag})
		if got, err := r.Digest(t.Context(), tag); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", tag, got, err, want)
		}
	}
	if got := requestsFor(server, "GET /v2/acme/api/manifests/1.0"); len(got) > 0 {
		t.Errorf("a digest cost a pull: %q", got)
	}
	if _, err := r.Digest(t.Context(), "2.0"); !errors.Is(err, ErrNotFound) {
		t.Errorf("a missing tag gives %v", err)
	}
}
