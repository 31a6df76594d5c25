package registry

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A scopeObserver notes whether a token for pulling was enough to list a repository's tags.
// The library asks for any further scope that a registry demands, and the updater does not.
type scopeObserver struct {
	host *host
	// Only the first answer counts, since a later challenge may be for a token that has expired.
	first            sync.Once
	demandedMetadata atomic.Bool
}

func (o *scopeObserver) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := o.host.RoundTrip(req)
	if err == nil && strings.HasSuffix(req.URL.Path, "/tags/list") {
		o.first.Do(func() {
			o.demandedMetadata.Store(strings.Contains(resp.Header.Get("WWW-Authenticate"), ":"+updater.MetadataScope))
		})
	}
	return resp, err
}

// DemandedMetadataScope reports whether the tags were listed only after asking for updater.MetadataScope.
func (r *Repository) DemandedMetadataScope() bool { return r.scopes.demandedMetadata.Load() }
