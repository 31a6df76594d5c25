package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A manifest holds the fields that we use of an image's manifest or of an index.
type manifest struct {
	digest string
	// dockerFormat is set if the media type is Docker's rather than OCI's.
	dockerFormat bool

	Config    descriptor
	Manifests shortList[descriptor]
	// Layers are kept only if one of them is a signature.
	Layers shortList[descriptor]
}

type descriptor struct {
	MediaType, ArtifactType, Digest string
	Platform                        platform
	Annotations                     struct {
		Signature string `json:"dev.cosignproject.cosign/signature"`
	}
}

type platform struct{ OS, Architecture, Variant string }

func (p platform) String() string {
	if p.Variant == "" {
		return p.OS + "/" + p.Architecture
	}
	return strings.Join([]string{p.OS, p.Architecture, p.Variant}, "/")
}

// A shortList keeps one element more than an index may have, and drops the rest.
// A manifest of 4 MiB can list a million empty objects, which would take hundreds of MiB once decoded.
type shortList[T any] []T

func (l *shortList[T]) UnmarshalJSON(data []byte) (err error) {
	*l, err = decodeFirst[T](data, maxIndexEntries+1)
	return err
}

// decodeFirst decodes at most limit elements of a JSON array, which may be null.
func decodeFirst[T any](data []byte, limit int) ([]T, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	start, err := decoder.Token()
	if err != nil || start != nil && start != json.Delim('[') {
		return nil, errMalformed
	}
	var elements []T
	for len(elements) < limit && decoder.More() {
		var element T
		if decoder.Decode(&element) != nil {
			return nil, errMalformed
		}
		elements = append(elements, element)
	}
	return elements, nil
}

// errMalformed is a document that the updater cannot read either.
var errMalformed = errors.New("it holds a malformed manifest")

// isSkipped reports whether the updater passes over a document with this failure, and goes on with the others.
func isSkipped(err error) bool {
	return errors.Is(err, updater.ErrNotInRegistry) || errors.Is(err, errMalformed)
}

// manifest returns the manifest of a tag or a digest. A fresh read downloads it again only if the tag has moved.
func (r *Repository) manifest(ctx context.Context, reference string) (manifest, error) {
	return r.manifests.Get(ctx, reference, r.describe("the manifest "+reference), func() (manifest, error) {
		stored, _ := r.downloaded.Load(reference)
		previous, wasDownloaded := stored.(manifest)
		if !wasDownloaded {
			return r.download(ctx, reference)
		}
		if reference == previous.digest {
			return previous, nil
		}
		digest, err := r.head(ctx, reference)
		if err != nil || digest == previous.digest {
			return previous, err
		}
		return r.download(ctx, reference)
	})
}

func (r *Repository) download(ctx context.Context, reference string) (manifest, error) {
	if r.host.dockerHub && r.host.pulls.Add(1) > MaxDockerHubPulls {
		return manifest{}, failure(ErrRunLimit, "this run has downloaded %d manifests from Docker Hub, which is the "+
			"limit, because each counts against the pull quota", MaxDockerHubPulls)
	}
	var m manifest
	resp, err := r.request(ctx, http.MethodGet, "manifests/"+reference, "", &m)
	if err != nil {
		return manifest{}, err
	}
	m.digest = fmt.Sprintf("sha256:%x", resp.bodyHash)
	m.dockerFormat = strings.HasPrefix(resp.header.Get("Content-Type"), "application/vnd.docker.")
	if len(m.Manifests) > maxIndexEntries {
		return manifest{}, failure(ErrLimit, "an index has more than %d entries, which is the limit", maxIndexEntries)
	}
	if !slices.ContainsFunc(m.Layers, isSignature) {
		m.Layers = nil
	}
	err = r.host.reserveMemory(m.size())
	if err != nil {
		return manifest{}, err
	}
	r.downloaded.Store(reference, m)
	return m, nil
}

// size estimates how many bytes the manifest takes in memory.
func (m manifest) size() int {
	const emptyDescriptor = 112
	size := 0
	for _, d := range slices.Concat([]descriptor{m.Config}, m.Manifests, m.Layers) {
		size += emptyDescriptor + len(d.MediaType) + len(d.ArtifactType) + len(d.Digest)
		size += len(d.Platform.String()) + len(d.Annotations.Signature)
	}
	return size
}

// reserveMemory counts bytes that are about to be cached, and fails if the registry's share is used up.
func (h *host) reserveMemory(size int) error {
	if h.cachedBytes.Add(int64(size)) > maxCachedBytes {
		return failure(ErrRunLimit, "its manifests take more than %d MiB of memory, which is the limit",
			maxCachedBytes>>20)
	}
	return nil
}
