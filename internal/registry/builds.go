package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A manifest holds what is used of an image's manifest or of an index.
type manifest struct {
	digest    string
	Config    descriptor
	Manifests []descriptor
	// Layers are kept only for a signature.
	Layers []descriptor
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

// A config holds what is used of an image's configuration.
type config struct {
	platform
	Created string
}

// errMalformed is a document that the updater cannot read either.
var errMalformed = errors.New("it holds a malformed manifest")

func (r *Repository) manifest(ctx context.Context, reference string) (manifest, error) {
	return r.manifests.Do(reference, func() (manifest, error) {
		a, err := r.request(ctx, http.MethodGet, "manifests/"+reference, "")
		if err != nil {
			return manifest{}, err
		}
		m := manifest{digest: fmt.Sprintf("sha256:%x", sha256.Sum256(a.body))}
		if json.Unmarshal(a.body, &m) != nil {
			return manifest{}, errMalformed
		}
		if len(m.Manifests) > maxChildren {
			return manifest{}, storage.Because(ErrLimit, fmt.Errorf("the index %s has more than %d entries, which is the limit", reference, maxChildren))
		}
		if len(m.Layers) == 0 || !isSignature(m.Layers[0]) {
			m.Layers = nil
		}
		return m, nil
	})
}

// Listing reads what a selector needs: the tags, and no manifests but those that it ranks by.
func (r *Repository) Listing(ctx context.Context, selector updater.Selector, sortMode string) (updater.Listing, error) {
	tags, err := r.Tags(ctx)
	if err != nil {
		return updater.Listing{}, err
	}
	listing := updater.Listing{Tags: tags, SortMode: sortMode, Manifests: map[string]updater.Manifest{}}
	reads := selector.Reads(listing)
	if len(reads) > MaxBuilds {
		return listing, storage.Because(ErrLimit, fmt.Errorf("newest-build would have to read the build dates of %d tags, and the limit is %d. "+
			"Narrow them with allow_tags or ignore_tags, which also spares the updater that work", len(reads), MaxBuilds))
	}

	manifests := make([]updater.Manifest, len(reads))
	var group errgroup.Group
	group.SetLimit(concurrency)
	// Cancelling the reads under way would leave that failure remembered for other images.
	var failed atomic.Bool
	for i := 0; i < len(reads) && !failed.Load(); i++ {
		group.Go(func() error {
			m, err := r.builds(ctx, reads[i], selector)
			switch {
			case err == nil:
				manifests[i] = m
			case !errors.Is(err, ErrNotFound) && !errors.Is(err, errMalformed):
				failed.Store(true)
				return err
			}
			return nil
		})
	}
	err = group.Wait()
	for i, tag := range reads {
		listing.Manifests[tag] = manifests[i]
	}
	return listing, err
}

func (r *Repository) builds(ctx context.Context, tag string, selector updater.Selector) (updater.Manifest, error) {
	m, err := r.manifest(ctx, tag)
	if err != nil {
		return updater.Manifest{}, err
	}
	result := updater.Manifest{Digest: m.digest, Index: len(m.Manifests) > 0}
	if !result.Index {
		build, err := r.build(ctx, m)
		result.Builds = []updater.Build{build}
		return result, err
	}
	for _, entry := range m.Manifests {
		var build updater.Build
		if selector.NeedsDate(entry.Platform.String()) {
			child, err := r.manifest(ctx, entry.Digest)
			if err != nil {
				return result, err
			}
			if build, err = r.build(ctx, child); err != nil {
				return result, err
			}
		}
		build.Platform, build.Digest = entry.Platform.String(), entry.Digest
		result.Builds = append(result.Builds, build)
	}
	return result, nil
}

func (r *Repository) build(ctx context.Context, m manifest) (updater.Build, error) {
	c, err := r.configs.Do(m.Config.Digest, func() (c config, err error) {
		blob, err := r.blob(ctx, m.Config)
		if err == nil && json.Unmarshal(blob, &c) != nil {
			err = errMalformed
		}
		return c, err
	})
	build := updater.Build{Platform: c.String(), Digest: m.digest}
	if created, err := time.Parse(time.RFC3339Nano, c.Created); err == nil {
		build.Created = &created
	}
	return build, err
}

func (r *Repository) blob(ctx context.Context, d descriptor) ([]byte, error) {
	if d.Digest == "" {
		return nil, errMalformed
	}
	a, err := r.request(ctx, http.MethodGet, "blobs/"+d.Digest, "")
	return a.body, err
}
