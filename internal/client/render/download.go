package render

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/registry"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// The limits on one download.
const (
	downloadTimeout = 30 * time.Second
	maxIndexBytes   = 64 << 20
	maxArchiveBytes = 16 << 20
)

// Charts downloads charts from Helm and OCI repositories, each once. The zero value is ready, and safe for concurrent use.
type Charts struct {
	indexes    cache.Responses[git.Remote, index]
	archives   cache.Responses[chartKey, string]
	registries registry.Client
}

type chartKey struct {
	repository    git.Remote
	name, version string
}

// Download returns the archive of a chart. The repository has the route that Argo CD has for it, and a URL that starts
// with "oci://" if it is a registry. The version may be a range. Errors are clauses about the repository.
func (c *Charts) Download(ctx context.Context, repository git.Remote, name, version string) (string, error) {
	// A wait that polls an Application does not download its chart again.
	ctx = cache.NotBefore(ctx, time.Time{})
	description := fmt.Sprintf("the chart %s %s of %s", name, version, redact.URL(repository.URL))
	return c.archives.Get(ctx, chartKey{repository, name, version}, description, func() (string, error) {
		address, err := url.Parse(repository.URL)
		switch {
		case err != nil || address.Host == "":
			return "", errors.New("its URL names no server")
		case address.Scheme == "oci":
			return c.pull(ctx, repository, address.JoinPath(name), version)
		}
		return c.downloadListed(ctx, repository, address, name, version)
	})
}

// downloadListed downloads the archive that a Helm repository's index lists.
func (c *Charts) downloadListed(ctx context.Context, repository git.Remote, base *url.URL, name, version string) (string, error) {
	indexURL := base.JoinPath("index.yaml")
	listed, err := c.indexes.Get(ctx, repository, "the index of "+redact.URL(repository.URL), func() (index, error) {
		text, err := get(ctx, repository, indexURL, maxIndexBytes)
		return index(text), err
	})
	if err != nil {
		return "", err
	}
	urls, err := listed.archives(name)
	if err != nil {
		return "", err
	}
	if version, err = chooseVersion(slices.Collect(maps.Keys(urls)), version); err != nil {
		return "", err
	}
	address, err := indexURL.Parse(urls[version])
	if err != nil {
		return "", errMalformedIndex
	}
	if address.Scheme == "oci" {
		address.Path, _, _ = strings.Cut(address.Path, ":")
		return c.pull(ctx, routeTo(address, repository), address, version)
	}
	return get(ctx, routeTo(address, repository), address, maxArchiveBytes)
}

// routeTo returns the route for a URL that a repository points to. Its login and its trust are for its own server alone.
func routeTo(address *url.URL, repository git.Remote) git.Remote {
	own, err := url.Parse(repository.URL)
	if err != nil || !strings.EqualFold(own.Host, address.Host) || own.Scheme == "https" && address.Scheme == "http" {
		return git.Remote{}
	}
	return repository
}

// pull downloads a chart from a registry.
func (c *Charts) pull(ctx context.Context, route git.Remote, address *url.URL, version string) (string, error) {
	endpoint := registry.Endpoint{URL: "https://" + address.Host, Insecure: route.Insecure, CA: route.Certificates}
	if address.Host == "docker.io" {
		endpoint.URL = "https://registry-1.docker.io"
	}
	login := credentials.Login{Username: route.Login.Username, Password: route.Login.Password}
	repository, err := c.registries.Repository(endpoint, login, strings.TrimPrefix(path.Clean(address.Path), "/"))
	if err != nil {
		return "", err
	}
	_, notExact := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	if _, notRange := semver.NewConstraint(version); version == "" || notExact != nil && notRange == nil {
		tags, err := repository.Tags(ctx)
		if err != nil {
			return "", err
		}
		if version, err = chooseVersion(tags, version); err != nil {
			return "", err
		}
	}
	archive, err := repository.Chart(ctx, version)
	return string(archive), err
}

// get downloads a file, and follows redirects.
func get(ctx context.Context, route git.Remote, address *url.URL, limit int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", errMalformedIndex
	}
	resp, err := (&http.Client{Transport: request.LoggingTransport("a Helm repository", routeTransport{route})}).Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "", fmt.Errorf("it cannot be reached: %w", failed.Err) // The whole error quotes a URL, which may be signed.
	}
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("it answers %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(resp.Body, int64(limit)+1)); err != nil {
		return "", errors.New("its answer broke off")
	}
	if text.Len() > limit {
		return "", fmt.Errorf("its answer is larger than %d MiB, which is the limit", limit>>20)
	}
	return text.String(), nil
}

// A routeTransport sends each request, including one after a redirect, with only what is meant for its server.
type routeTransport struct{ repository git.Remote }

func (t routeTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	route := routeTo(req.URL, t.repository)
	transport, err := route.Transport()
	if err != nil {
		return nil, err
	}
	if route.Login.Password != "" {
		req = req.Clone(req.Context())
		req.SetBasicAuth(route.Login.Username, route.Login.Password)
	}
	return transport.RoundTrip(req)
}
