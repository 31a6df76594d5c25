package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/registry"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// askRegistries sets the Listing of each image within reach. The Installation and the Secrets must have been read.
func (c *collection) askRegistries(ctx context.Context, f *check.Facts, reach Reach) []finding.Finding {
	var images []*check.Image
	for i := range f.Images {
		if reach.includes(f.Images[i].Changed) && f.CanAskRegistry(i) {
			images = append(images, &f.Images[i])
		}
	}
	skipped := InParallel(images, func(image *check.Image) []finding.Finding {
		r, usable := routeForChecks(f, image)
		if !usable {
			return nil
		}
		return c.withDeadline(ctx, "the registry "+r.Host, func(ctx context.Context) []finding.Finding {
			return c.askRegistry(ctx, f, image, c.withFallbackLogin(ctx, r))
		})
	})
	return slices.Concat(skipped...)
}

func (collector *Collector) askRegistry(ctx context.Context, f *check.Facts, image *check.Image, r route) []finding.Finding {
	// A Secret or a registries.conf that could not be read is reported already.
	_, secretWasRead := f.Secrets[r.credential.Secret]
	if r.fallback == "" && r.credential.Secret.Name != "" && !secretWasRead {
		return nil
	}
	var running string
	if image.Running != nil {
		running = image.Running.Tag
	}
	repository, listing, err := collector.selectTag(ctx, r, image.Selector(f.Version), running)
	if err == nil && r.noUpdaterLogin == "" && repository.DemandedMetadataScope() && f.Version.OmitsMetadataScope(r.entry.APIURL) {
		listing, err = nil, updater.ErrRegistryScope
	}
	if err == nil {
		err = inspectTags(ctx, repository, f, image, listing)
	}

	isDown := errors.Is(err, updater.ErrRegistryDown)
	switch {
	case err == nil:
		image.Listing = listing
	case ctx.Err() != nil:
		// The run was interrupted, or the deadline reports it.
	case r.noUpdaterLogin == confUnreadable && r.fallback == "" && isDenial(err):
		// The finding about registries.conf covers this.
	case r.providerLimitation(err) != "":
		return []finding.Finding{{Code: finding.NotChecked, Subject: "registry " + r.Host, Message: r.providerLimitation(err)}}
	case errors.Is(err, registry.ErrLimit), listing != nil && !isDown:
		return []finding.Finding{{Code: finding.NotChecked, Subject: "the tags of " + image.Name(), Message: r.Explain(err)}}
	case f.Installation.RegistriesRead || isDown:
		// If registries.conf could not be read, it may hold the cure for any other failure.
		image.Listing = &check.Listing{Access: r.Access, Err: err}
	}
	return nil
}

// selectTag reads an image's tags and judges them as the updater would.
func (collector *Collector) selectTag(ctx context.Context, r route, selector updater.Selector, running string,
) (*registry.Repository, *check.Listing, error) {
	repository, err := collector.registries.Repository(r.endpoint(), r.login, r.Path)
	if err != nil {
		return nil, nil, err
	}
	tags, err := repository.Listing(ctx, selector, r.entry.TagSortMode)
	if err != nil {
		return nil, nil, err
	}
	selection := repository.Selections.Select(selector, tags, running)
	listing := &check.Listing{Access: r.Access, Listing: tags, Selection: selection}
	listing.Eligible = listing.Tag()
	digest := listing.Manifests[listing.Tag()].Digest
	if digest != "" && selector.Strategy() == updater.Digest {
		listing.Eligible += "@" + digest
	}
	return repository, listing, nil
}

// inspectTags adds to a listing which deployed tags are missing, and whether the winner is signed if it has to be.
func inspectTags(ctx context.Context, repository *registry.Repository, f *check.Facts, image *check.Image,
	listing *check.Listing,
) error {
	for _, reference := range f.RequiredReferences(image) {
		if slices.Contains(listing.Tags, reference) {
			continue
		}
		// A pull-through cache serves tags that it does not list.
		_, err := repository.Digest(ctx, reference)
		if errors.Is(err, updater.ErrNotInRegistry) {
			listing.Missing = append(listing.Missing, reference)
		} else if err != nil {
			return err
		}
	}

	if updater.PinDigest(image.Pinned()) != "" && len(listing.Missing) == 0 {
		listing.Eligible = image.Pinned()
	}

	key := f.CosignKey(image)
	if key == "" || listing.Tag() == "" || listing.Eligible == image.RunningTag() {
		return nil
	}
	digest, err := repository.Digest(ctx, listing.Tag())
	if err != nil {
		return err
	}
	listing.Signature, err = repository.Verify(ctx, digest, key)
	return err
}
