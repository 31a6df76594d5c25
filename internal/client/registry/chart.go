package registry

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// chartLayerTypes are the media types of a Helm chart's archive. The second is from before Helm 3.7.
var chartLayerTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// Chart downloads the archive of the Helm chart with a version or a digest.
func (r *Repository) Chart(ctx context.Context, version string) ([]byte, error) {
	var chart manifest
	// A tag cannot have a plus sign, so Helm pushes an underscore in its place.
	if _, err := r.request(ctx, http.MethodGet, "manifests/"+strings.ReplaceAll(version, "+", "_"), "", &chart); err != nil {
		return nil, err
	}
	for _, layer := range chart.Layers {
		if slices.Contains(chartLayerTypes, layer.MediaType) {
			var archive []byte
			_, err := r.blob(ctx, layer, &archive)
			return archive, err
		}
	}
	return nil, errors.New("what it holds under that version is not a Helm chart")
}
