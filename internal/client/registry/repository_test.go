package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func open(t *testing.T, c *Client, endpoint Endpoint, login credentials.Login, path string) *Repository {
	t.Helper()
	r, err := c.Repository(endpoint, login, path)
	testenv.Must(t, err)
	return r
}

func anonymously(t *testing.T, server *testenv.Registry) *Repository {
	t.Helper()
	return open(t, new(Client), Endpoint{URL: server.URL}, credentials.Login{}, "acme/api")
}

// intercepting starts a registry whose answers to paths that hold part come from handle.
func intercepting(t *testing.T, part string, handle func(w http.ResponseWriter, req *http.Request, next http.Handler)) *testenv.Registry {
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
	return intercepting(t, "/tags/list", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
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
		r := open(t, client, Endpoint{URL: server.URL}, credentials.Login{}, "acme/api")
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
	server := intercepting(t, "/manifests/b-gone", func(w http.ResponseWriter, req *http.Request, _ http.Handler) { http.NotFound(w, req) })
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
	huge := intercepting(t, "/tags/list", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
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
	server := intercepting(t, "/tags/list", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Link", `</v2/acme/api/tags/list?last=a>; rel=next`)
		_, _ = w.Write([]byte(`{"tags":["a"]}`))
	})
	if tags, err := anonymously(t, server).Tags(t.Context()); err != nil || !slices.Equal(tags, []string{"a"}) {
		t.Errorf("got %q, %v", tags, err)
	}
}

func TestDigest(t *testing.T) {
	t.Parallel()
	server := intercepting(t, "/manifests/bare", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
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
	if _, err := r.Digest(t.Context(), "2.0"); !errors.Is(err, updater.ErrNotInRegistry) {
		t.Errorf("a missing tag gives %v", err)
	}
}

var newestBuild = selector(updater.Settings{Strategy: "newest-build"})

func TestAFullPageWithNoLinkIsNotTheEnd(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		count                    int
		ignoresLast, refusesLast bool
	}{
		"two pages and a part":     {count: 2201},
		"exactly one page":         {count: 1000},
		"it ignores last":          {count: 1000, ignoresLast: true},
		"it takes no tag for last": {count: 1201, refusesLast: true},
	} {
		var all []string
		for i := range tc.count {
			all = append(all, fmt.Sprintf("1.0.%d", i))
		}
		slices.Sort(all)
		server := intercepting(t, "/tags/list", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
			page, query := all, req.URL.Query()
			if query.Has("last") && tc.refusesLast {
				w.WriteHeader(http.StatusMethodNotAllowed)
			}
			if !tc.ignoresLast {
				page = page[slices.Index(page, query.Get("last"))+1:]
			}
			size, err := strconv.Atoi(query.Get("n"))
			if err == nil {
				page = page[:min(size, len(page))]
			}
			_ = json.NewEncoder(w).Encode(map[string][]string{"tags": page})
		})
		tags, err := anonymously(t, server).Tags(t.Context())
		if !slices.Equal(tags, all) {
			t.Errorf("%s: got %d tags, %v, want %d", name, len(tags), err, len(all))
		}
	}
}

func TestAFreshReadSeesPushesAndDownloadsOnlyWhatMoved(t *testing.T) {
	t.Parallel()
	server := testenv.StartRegistry(t, testenv.RegistryOptions{})
	repository := anonymously(t, server)
	winner := func(ctx context.Context) string {
		listing, _ := repository.Listing(ctx, newestBuild, "")
		return newestBuild.Select(listing, "").Tag()
	}
	got := []string{winner(t.Context())}
	server.Push(t, "acme/api", "moves", "stays")
	got = append(got, winner(t.Context()), winner(cache.Fresh(t.Context())))
	server.Push(t, "acme/api", "moves")
	got = append(got, winner(t.Context()), winner(cache.Fresh(t.Context())))

	if want := []string{"", "", "stays", "stays", "moves"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if pulls := requestsFor(server, "GET /v2/acme/api/manifests/stays"); len(pulls) != 1 {
		t.Errorf("a tag that did not move cost these pulls: %q", pulls)
	}
}

func TestDockerHubsPullQuotaIsSpared(t *testing.T) {
	t.Parallel()
	server := intercepting(t, "/acme/", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		tags := strings.Split("abcdefghij", "")
		if strings.Contains(req.URL.Path, "/many/") {
			tags = append(tags, "k")
		}
		_ = json.NewEncoder(w).Encode(map[string][]string{"tags": tags})
	})
	client, hub := new(Client), Endpoint{URL: server.URL, DockerHub: true}
	var limited []string
	for _, name := range []string{"many", "a", "b", "c", "d", "e"} {
		_, err := open(t, client, hub, credentials.Login{}, "acme/"+name).Listing(t.Context(), newestBuild, "")
		if errors.Is(err, ErrLimit) && strings.Contains(err.Error(), "pull quota") {
			limited = append(limited, name)
		}
	}
	pulls := len(requestsFor(server, "/manifests/"))
	if !slices.Equal(limited, []string{"many", "e"}) || pulls != MaxDockerHubPulls {
		t.Errorf("%q met the limit, after %d pulls", limited, pulls)
	}
}

// This test is not parallel, because it counts the allocations of the whole process.
func TestAHugeListIsNotDecodedWhole(t *testing.T) {
	objects := "[{}" + strings.Repeat(",{}", 1_300_000) + "]"
	for name, document := range map[string]string{
		"an index":  `{"tags":["a"],"manifests":` + objects + `}`,
		"layers":    `{"tags":["a"],"layers":` + objects + `}`,
		"tag names": `{"tags":[""` + strings.Repeat(`,""`, 1_300_000) + `]}`,
	} {
		body := []byte(document)
		server := intercepting(t, "/acme/api/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = w.Write(body)
		})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := anonymously(t, server).Listing(t.Context(), newestBuild, "")
		runtime.ReadMemStats(&after)
		allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
		if allocated > 100 || errors.Is(err, ErrLimit) != (name != "layers") {
			t.Errorf("%s: allocated %d MiB, and got %v", name, allocated, err)
		}
	}
}

func TestLongTextsInManifestsAreNotCachedWithoutEnd(t *testing.T) {
	t.Parallel()
	huge := []byte(`{"config":{"mediaType":"` + strings.Repeat("x", 3_900_000) + `"}}`)
	server := intercepting(t, "/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = w.Write(huge)
	})
	repository := anonymously(t, server)
	var err error
	for i := 0; i < 20 && err == nil; i++ {
		_, err = repository.manifest(t.Context(), strconv.Itoa(i))
	}
	if !errors.Is(err, ErrLimit) {
		t.Errorf("got %v", err)
	}
}
