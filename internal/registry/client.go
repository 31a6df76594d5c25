// Package registry reads tags, manifests and signatures from container registries.
// It logs in only with what it is given, and asks each question once.
package registry

import (
	"errors"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// The limits, past which a read fails with ErrLimit.
const (
	// MaxTags is the most tags of one repository.
	MaxTags = 100_000
	// MaxBuilds is the most tags whose build dates are read to rank them.
	MaxBuilds = 1_000

	// maxPages ends a list that goes on without filling up.
	maxPages = 2_000
	// maxTagLength is that of the distribution spec. Nothing longer can be pulled.
	maxTagLength = 128
	// maxChildren is the most entries of one index.
	maxChildren   = 256
	maxListBytes  = 16 << 20
	maxOtherBytes = 4 << 20
)

// The causes that callers tell apart. Package updater declares those that the checks explain.
var (
	ErrNotFound    = updater.ErrNotInRegistry
	ErrRefused     = updater.ErrRegistryRefused
	ErrDown        = updater.ErrRegistryDown
	ErrPlainHTTP   = updater.ErrRegistryPlainHTTP
	ErrCertificate = updater.ErrRegistryCertificate
	ErrLimit       = errors.New("past a limit")
)

// An Endpoint says how to reach a registry.
type Endpoint struct {
	// URL is what comes before /v2/. Its scheme is used as it stands.
	URL string
	// Insecure skips the verification of TLS.
	Insecure bool
	// CA holds PEM certificates to trust beside the system's.
	CA string
	// Limit is the most requests a second, or 0.
	Limit int
}

// A Login is a user and a password. The zero Login is anonymous.
type Login struct{ Username, Password string }

// A Client remembers every answer, failures too, so it serves one run.
// The zero Client is ready, and safe for concurrent use.
type Client struct {
	hosts        cache.Memo[Endpoint, *host]
	repositories cache.Memo[repositoryKey, *Repository]
}

type repositoryKey struct {
	host  *host
	login Login
	path  string
}

// Repository returns the repository at a path such as "acme/api". It makes no request.
func (c *Client) Repository(endpoint Endpoint, login Login, path string) (*Repository, error) {
	endpoint.URL = strings.TrimSuffix(endpoint.URL, "/")
	h, err := c.hosts.Do(endpoint, func() (*host, error) { return newHost(endpoint) })
	if err != nil {
		return nil, err
	}
	key := repositoryKey{h, login, path}
	return c.repositories.Do(key, func() (*Repository, error) { return &Repository{repositoryKey: key}, nil })
}
