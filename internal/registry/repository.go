package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
)

// A Repository is one image's tags, as one login sees them. Callers share its results and must not change them.
type Repository struct {
	repositoryKey
	client    cache.Memo[struct{}, *http.Client]
	tags      cache.Memo[struct{}, []string]
	digests   cache.Memo[string, string]
	manifests cache.Memo[string, manifest]
	configs   cache.Memo[string, config]
	verdicts  cache.Memo[signing, Verdict]
}

// An answer is a successful response.
type answer struct {
	body   []byte
	header http.Header
}

var accept = strings.Join([]string{
	string(types.OCIImageIndex), string(types.OCIManifestSchema1),
	string(types.DockerManifestList), string(types.DockerManifestSchema2), "application/json",
}, ",")

func fetch(ctx context.Context, client *http.Client, method string, u *url.URL) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), nil)
	if err != nil {
		return answer{}, err
	}
	req.Header.Set("Accept", accept)
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, explain(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if err := transport.CheckError(resp, http.StatusOK); err != nil {
		return answer{}, explain(err)
	}
	body, err := io.ReadAll(resp.Body)
	return answer{body, resp.Header}, err
}

// request asks for a path below the repository's, such as "manifests/1.0".
func (r *Repository) request(ctx context.Context, method, path, query string) (answer, error) {
	client, err := r.client.Do(struct{}{}, func() (*http.Client, error) {
		return r.host.connect(ctx, r.login, "repository:"+r.path+":"+transport.PullScope)
	})
	var a answer
	if err == nil {
		u := r.host.locate(r.path + "/" + path)
		u.RawQuery = query
		a, err = fetch(ctx, client, method, u)
	}
	if errors.Is(err, ErrRefused) && r.login != (Login{}) {
		r.host.probe(ctx, r.login)
	}
	return a, err
}

// nextPage captures the query of the link to the next page. The rest of the link is not followed, so a list cannot lead elsewhere.
var nextPage = regexp.MustCompile(`<[^>?]*\?([^>]+)>[^<]*rel="?next`)

// Tags lists every tag once, in the registry's order.
func (r *Repository) Tags(ctx context.Context) ([]string, error) {
	return r.tags.Do(struct{}{}, func() ([]string, error) {
		var tags []string
		listed, asked := map[string]bool{}, map[string]bool{}
		// Amazon ECR refuses a larger page.
		for query := "n=1000"; !asked[query]; {
			if asked[query] = true; len(asked) > maxPages {
				return nil, storage.Because(ErrLimit, fmt.Errorf("its list of tags has more than %d pages, which is the limit", maxPages))
			}
			a, err := r.request(ctx, http.MethodGet, "tags/list", query)
			if err != nil {
				return nil, err
			}
			var page struct{ Tags []string }
			if err := json.Unmarshal(a.body, &page); err != nil {
				return nil, fmt.Errorf("its answer is not a list of tags: %w", err)
			}
			for _, tag := range page.Tags {
				if listed[tag] || len(tag) > maxTagLength {
					continue
				}
				if listed[tag], tags = true, append(tags, tag); len(tags) > MaxTags {
					return nil, storage.Because(ErrLimit, fmt.Errorf("it has more than %d tags, which is the limit. Delete old ones", MaxTags))
				}
			}
			links := strings.Join(a.header.Values("Link"), ",")
			if next := nextPage.FindStringSubmatch(links); next != nil {
				query = next[1]
			} else if strings.Contains(links, "next") {
				return nil, errors.New("its list of tags goes on at a link that has no query")
			}
		}
		return tags, nil
	})
}

// Digest returns the digest that a tag points to, or confirms a digest. It fails with ErrNotFound if there is none.
func (r *Repository) Digest(ctx context.Context, reference string) (string, error) {
	return r.digests.Do(reference, func() (string, error) {
		// Unlike a GET, a HEAD does not count as a pull on Docker Hub.
		a, err := r.request(ctx, http.MethodHead, "manifests/"+reference, "")
		if digest := a.header.Get("Docker-Content-Digest"); err != nil || digest != "" {
			return digest, err
		}
		m, err := r.manifest(ctx, reference)
		return m.digest, err
	})
}
