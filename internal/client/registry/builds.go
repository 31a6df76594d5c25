package registry

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A config holds the fields that we use of an image's configuration.
type config struct {
	platform
	Created string
}

// Listing reads what a selector needs: the tags, and the manifests of only those tags that it ranks by build.
func (r *Repository) Listing(ctx context.Context, selector updater.Selector, sortMode string) (updater.Listing, error) {
	tags, err := r.Tags(ctx)
	if err != nil {
		return updater.Listing{}, err
	}
	listing := updater.Listing{Tags: tags, SortMode: sortMode, Manifests: map[string]updater.Manifest{}}
	ranked := selector.Reads(listing)
	err = r.checkBuildCount(len(ranked))
	if err != nil {
		return updater.Listing{}, err
	}

	manifests := make([]updater.Manifest, len(ranked))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for i, tag := range ranked {
		group.Go(func() error {
			m, err := r.builds(ctx, tag, selector)
			if isSkipped(err) {
				return nil
			}
			manifests[i] = m
			return err
		})
	}
	err = group.Wait()
	for i, tag := range ranked {
		listing.Manifests[tag] = manifests[i]
	}
	return listing, err
}

func (r *Repository) checkBuildCount(count int) error {
	const advice = "Narrow them with allow_tags or ignore_tags, which also spares the updater that work"
	switch {
	case r.host.dockerHub && count > MaxDockerHubBuilds:
		return failure(ErrLimit, "newest-build would have to read the build dates of %d tags, and on Docker Hub the "+
			"limit is %d, because each read counts against the pull quota. %s", count, MaxDockerHubBuilds, advice)
	case count > MaxBuilds:
		return failure(ErrLimit, "newest-build would have to read the build dates of %d tags, and the limit is %d. %s",
			count, MaxBuilds, advice)
	}
	return nil
}

// builds returns the images that a tag points to, with the dates that the selector needs.
func (r *Repository) builds(ctx context.Context, tag string, selector updater.Selector) (updater.Manifest, error) {
	m, err := r.manifest(ctx, tag)
	if err != nil {
		return updater.Manifest{}, err
	}
	if len(m.Manifests) == 0 {
		build, err := r.build(ctx, m)
		return updater.Manifest{Digest: m.digest, Builds: []updater.Build{build}}, err
	}
	index := updater.Manifest{Digest: m.digest, Index: true}
	for _, entry := range m.Manifests {
		build := updater.Build{Platform: entry.Platform.String(), Digest: entry.Digest}
		if selector.NeedsDate(build.Platform) {
			build.Created, err = r.buildDate(ctx, entry.Digest)
			if err != nil {
				return updater.Manifest{}, err
			}
		}
		index.Builds = append(index.Builds, build)
	}
	return index, nil
}

func (r *Repository) buildDate(ctx context.Context, digest string) (*time.Time, error) {
	m, err := r.manifest(ctx, digest)
	if err != nil {
		return nil, err
	}
	build, err := r.build(ctx, m)
	return build.Created, err
}

// build reads the platform and the date of one image from its configuration.
func (r *Repository) build(ctx context.Context, m manifest) (updater.Build, error) {
	c, err := r.configs.Get(ctx, m.Config.Digest, r.describe("an image's configuration"), func() (config, error) {
		return r.downloadConfig(ctx, m.Config)
	})
	if err != nil {
		return updater.Build{}, err
	}
	build := updater.Build{Platform: c.String(), Digest: m.digest}
	created, err := time.Parse(time.RFC3339Nano, c.Created)
	if err == nil {
		build.Created = &created
	}
	return build, nil
}

func (r *Repository) downloadConfig(ctx context.Context, d descriptor) (config, error) {
	var c config
	_, err := r.blob(ctx, d, &c)
	if err != nil {
		return config{}, err
	}
	err = r.host.reserveMemory(len(c.String()) + len(c.Created))
	if err != nil {
		return config{}, err
	}
	return c, nil
}
