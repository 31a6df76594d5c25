// Package registry reads tags, manifests and signatures from container registries.
// It caches each response until a caller asks for a fresh one; see cache.Fresh.
//
// Its errors are clauses about the registry, such as "it answers 401 Unauthorized". They match the registry errors
// of package updater, and they never quote what a server wrote, because a server can echo the login.
package registry

import (
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
)

// A read that would pass one of these limits fails with ErrLimit.
const (
	// MaxTags is the most tags that one repository may have.
	MaxTags = 100_000
	// MaxBuilds is the most tags that newest-build ranks, and MaxDockerHubBuilds the most on Docker Hub.
	MaxBuilds          = 1_000
	MaxDockerHubBuilds = 10
	// MaxDockerHubPulls is the most manifests that one run downloads from Docker Hub.
	// Each counts against a pull quota that the provider shares with the updater.
	MaxDockerHubPulls = 40

	// maxPages and maxListDuration end a list of tags that always links to another page.
	maxPages        = 2_000
	maxListDuration = 50 * time.Second
	// maxIndexEntries is the most manifests that one index may list.
	maxIndexEntries = 256
	// maxListBytes is the size of one page of tags, and maxDocumentBytes that of any other response.
	maxListBytes     = 16 << 20
	maxDocumentBytes = 4 << 20
	// maxCachedBytes is how much of one registry's manifests is held in memory.
	maxCachedBytes = 48 << 20
)

// An Endpoint says how to reach a registry.
type Endpoint struct {
	// URL is what comes before /v2/. Its scheme is used as it stands.
	URL string
	// Insecure skips the verification of TLS.
	Insecure bool
	// CA holds PEM certificates to trust in addition to the system's.
	CA string
	// Limit is the most requests a second, or 0 for no limit.
	Limit int
	// DockerHub applies the lower limits that protect Docker Hub's pull quota.
	DockerHub bool
}

// A Client serves one run. The zero Client is ready to use, and safe for concurrent use.
type Client struct {
	hosts        cache.Memo[Endpoint, *host]
	repositories cache.Memo[repositoryKey, *Repository]
	dockerLogins cache.Responses[string, credentials.Login]
}

type repositoryKey struct {
	host  *host
	login credentials.Login
	path  string
}

// Repository returns the repository at a path such as "acme/api". It makes no request. The zero login is anonymous.
func (c *Client) Repository(endpoint Endpoint, login credentials.Login, path string) (*Repository, error) {
	h, err := c.host(endpoint)
	if err != nil {
		return nil, err
	}
	key := repositoryKey{h, login, path}
	return c.repositories.Do(key, func() (*Repository, error) { return newRepository(key), nil })
}

func (c *Client) host(endpoint Endpoint) (*host, error) {
	endpoint.URL = strings.TrimSuffix(endpoint.URL, "/")
	return c.hosts.Do(endpoint, func() (*host, error) { return newHost(endpoint) })
}
