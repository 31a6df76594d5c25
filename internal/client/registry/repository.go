package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Repository is one image's tags, as one login sees them. Callers share its results and must not change them.
type Repository struct {
	repositoryKey
	// Selections lets the images that track this repository share the work of ranking its tags.
	Selections updater.SelectionCache

	client    cache.Responses[struct{}, *http.Client]
	tags      cache.Responses[struct{}, []string]
	digests   cache.Responses[string, string]
	manifests cache.Responses[string, manifest]
	configs   cache.Responses[string, config]
	verdicts  cache.Responses[verdictKey, updater.Verdict]
	// downloaded maps a tag or a digest to the manifest that was last downloaded for it.
	downloaded sync.Map
	scopes     scopeObserver
}

func newRepository(key repositoryKey) *Repository {
	r := &Repository{repositoryKey: key}
	r.scopes.host = key.host
	r.client.KeepSuccess = true // It renews its own token.
	r.configs.KeepSuccess = true
	return r
}

// describe names a part of the repository for the debug log.
func (r *Repository) describe(part string) string {
	return part + " of " + r.host.url.Host + "/" + r.path
}

// A response is what a registry sent with the status 200.
type response struct {
	header   http.Header
	bodyHash [sha256.Size]byte
}

var acceptedTypes = strings.Join([]string{
	string(types.OCIImageIndex), string(types.OCIManifestSchema1),
	string(types.DockerManifestList), string(types.DockerManifestSchema2), "application/json",
}, ",")

// fetch sends a request, and decodes the JSON of the response into target unless that is nil. A *[]byte gets it as it is.
func fetch(ctx context.Context, client *http.Client, method string, u *url.URL, target any) (response, error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), nil)
	if err != nil {
		return response{}, errors.New("it links to a malformed URL")
	}
	req.Header.Set("Accept", acceptedTypes)
	resp, err := client.Do(req)
	if err != nil {
		return response{}, libraryError(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return response{}, statusError(resp.StatusCode)
	}
	body := resp.Body.(bufferedBody).Bytes() // Every client sends through host.RoundTrip.
	if raw, wantsBytes := target.(*[]byte); wantsBytes {
		*raw = body
	} else if target != nil && json.Unmarshal(body, target) != nil {
		return response{}, errMalformed
	}
	return response{resp.Header, sha256.Sum256(body)}, nil
}

// request is fetch for a path below the repository's, such as "manifests/1.0".
func (r *Repository) request(ctx context.Context, method, path, query string, target any) (response, error) {
	client, err := r.client.Get(ctx, struct{}{}, r.describe("the login"), func() (*http.Client, error) {
		return r.host.connect(ctx, &r.scopes, r.login, "repository:"+r.path+":"+transport.PullScope)
	})
	var resp response
	if err == nil {
		u := r.host.apiURL(r.path + "/" + path)
		u.RawQuery = query
		resp, err = fetch(ctx, client, method, u, target)
	}
	if errors.Is(err, updater.ErrRegistryRefused) && r.login != (credentials.Login{}) {
		_ = r.host.checkLogin(ctx, r.login) // It records a refusal for the reads that follow.
	}
	return resp, err
}

// Digest returns the digest that a tag points to, or confirms a digest.
// It fails with updater.ErrNotInRegistry if there is none.
func (r *Repository) Digest(ctx context.Context, reference string) (string, error) {
	digest, err := r.head(ctx, reference)
	if err != nil || digest != "" {
		return digest, err
	}
	m, err := r.manifest(ctx, reference)
	return m.digest, err
}

// head returns a manifest's digest, or "" if the registry does not say it.
// Unlike a GET, a HEAD does not count as a pull on Docker Hub.
func (r *Repository) head(ctx context.Context, reference string) (string, error) {
	return r.digests.Get(ctx, reference, r.describe("the digest of "+reference), func() (string, error) {
		resp, err := r.request(ctx, http.MethodHead, "manifests/"+reference, "", nil)
		return resp.header.Get("Docker-Content-Digest"), err
	})
}

// blob downloads the document that a descriptor names.
func (r *Repository) blob(ctx context.Context, d descriptor, target any) (response, error) {
	if d.Digest == "" {
		return response{}, errMalformed
	}
	return r.request(ctx, http.MethodGet, "blobs/"+d.Digest, "", target)
}
