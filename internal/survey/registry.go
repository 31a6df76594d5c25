package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/registry"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// imagesInParallel is for how many images of one wiring the registries are asked at a time.
const imagesInParallel = 10

// A route is the way by which the updater reaches an image's repository.
type route struct {
	check.Access
	entry registriesconf.Entry
	login registry.Login
	// withheld says why the updater's login is not used, or is "".
	withheld string
}

// routeOf finds an image's route, as yet without its login. The Credential is zero if there is none.
func routeOf(image updater.Tracked, conf registriesconf.Config, version updater.Version) (r route, c updater.Credential, err error) {
	r.entry = conf.Lookup(image.Reference, version)
	_, r.Host = registriesconf.CutScheme(r.entry.APIURL)
	r.Path, r.Configured = r.entry.Repository(image.Reference), slices.ContainsFunc(conf, r.entry.Same)
	if !r.Configured {
		// The rate that the updater gives an unknown host suits its rounds, and would only hold up a plan.
		r.entry.Limit = 0
	}
	if r.Credentials = cmp.Or(image.PullSecret, r.entry.Credentials); r.Credentials == "" {
		return r, c, nil
	}
	if c, err = updater.ParseCredential(r.Credentials); c.Source != "" {
		r.withheld = fmt.Sprintf("The login is %s, which exists only in the updater's Pod.", r.Credentials)
	}
	return r, c, err
}

func (r *route) logIn(c updater.Credential, secret object.Object) error {
	login, err := credentials.ReadLogin(c, secret, r.entry.APIURL)
	r.login = registry.Login(login)
	return err
}

// localLimitation explains a failure that the updater would not have, since it has something that this machine lacks. Otherwise it is "".
func (r route) localLimitation(err error) string {
	switch {
	case r.withheld != "" && (errors.Is(err, registry.ErrRefused) || errors.Is(err, registry.ErrNotFound)):
		return fmt.Sprintf("%s Without it, %s does not show the tags of %q.", r.withheld, r.Host, r.Path)
	case r.entry.CAFile != "" && errors.Is(err, registry.ErrCertificate):
		return fmt.Sprintf("The authority of %s is in %s, which exists only in the updater's Pod. Give it as ca_data too.", r.Host, r.entry.CAFile)
	}
	return ""
}

// selectTag reads an image's tags and judges them as the updater would.
func (s *Surveyor) selectTag(ctx context.Context, r route, selector updater.Selector, running string) (*registry.Repository, *check.Listing, error) {
	endpoint := registry.Endpoint{URL: r.entry.APIURL, Insecure: r.entry.Insecure, CA: r.entry.CAData, Limit: r.entry.Limit}
	repository, err := s.registries.Repository(endpoint, r.login, r.Path)
	if err != nil {
		return nil, nil, err
	}
	l := &check.Listing{Access: r.Access}
	if l.Listing, err = repository.Listing(ctx, selector, r.entry.TagSortMode); err != nil {
		return nil, nil, err
	}
	l.Selection = selector.Select(l.Listing, running)
	l.Eligible = l.Tag()
	if digest := l.Manifests[l.Tag()].Digest; digest != "" && selector.Strategy() == updater.Digest {
		l.Eligible += "@" + digest
	}
	return repository, l, nil
}

// askRegistries sets the Listing of each image within reach. It follows the reading of the Installation and the Secrets.
func (s *Surveyor) askRegistries(ctx context.Context, f *check.Facts, reach Reach) []Gap {
	gaps := make([][]Gap, len(f.Images))
	var group errgroup.Group
	group.SetLimit(imagesInParallel)
	for i := range f.Images {
		image := &f.Images[i]
		if reach == NoImage || reach == ChangedImages && !image.Changed || !f.Askable(i) {
			continue
		}
		if r, ok := routeWithin(f, image); ok {
			group.Go(func() error {
				gaps[i] = s.askRegistry(ctx, f, image, r)
				return nil
			})
		}
	}
	_ = group.Wait()
	return slices.Concat(gaps...)
}

// routeWithin returns an image's route, unless another finding or gap already says why there is none.
func routeWithin(f *check.Facts, image *check.Image) (route, bool) {
	r, c, err := routeOf(image.Tracked, f.Installation.Registries, f.Version)
	secret, read := f.Secrets[c.Secret]
	switch own := image.PullSecret != "" && c.Secret.Namespace != f.Ref.Namespace; {
	case err != nil || f.Installation.RegistriesFault != nil:
		return r, false
	case c.Secret.Name == "":
	case !read || slices.Contains(f.Hidden, c.Secret) || own && f.Version.AtLeast(1, 3, 0):
		return r, false
	case own && c.Secret.Namespace != f.Installation.Namespace:
		// Whoever can write an Application could otherwise have any Secret that we can read sent to a registry of theirs.
		r.withheld = fmt.Sprintf("The Secret %s is in neither the Application's namespace nor the updater's, so the provider sends it nowhere.", c.Secret)
	default:
		err = r.logIn(c, secret)
	}
	return r, err == nil
}

func (s *Surveyor) askRegistry(ctx context.Context, f *check.Facts, image *check.Image, r route) []Gap {
	var running string
	if image.Running != nil {
		running = image.Running.Tag
	}
	repository, listing, err := s.selectTag(ctx, r, image.Selector(f.Version), running)
	if err == nil {
		listing.Missing, err = missing(ctx, repository, listing.Tags, f.Deploys(image))
	}
	if key := f.CosignKey(image); err == nil && key != "" && listing.Tag() != "" && listing.Eligible != image.RunningTag() {
		var digest string
		if digest, err = repository.Digest(ctx, listing.Tag()); err == nil {
			listing.Signature, err = repository.Verify(ctx, digest, key)
		}
	}
	switch localLimitation := r.localLimitation(err); {
	case err == nil:
		image.Listing = listing
	case ctx.Err() != nil:
	case localLimitation != "":
		return []Gap{{Subject: "registry " + r.Host, Message: localLimitation}}
	case errors.Is(err, registry.ErrLimit), listing != nil && !errors.Is(err, registry.ErrDown):
		return []Gap{{Subject: "the tags of " + image.Name(), Message: r.Explain(err)}}
	case f.Installation.RegistriesRead || errors.Is(err, registry.ErrDown):
		// Any other failure may be cured by a registries.conf that could not be read, which is a gap already.
		image.Listing = &check.Listing{Access: r.Access, Err: err}
	}
	return nil
}

// missing returns the tags and digests that a repository lacks.
func missing(ctx context.Context, repository *registry.Repository, listed, references []string) ([]string, error) {
	var lacked []string
	for _, reference := range references {
		if slices.Contains(listed, reference) {
			continue
		}
		// A pull-through cache serves tags that it does not list.
		if _, err := repository.Digest(ctx, reference); errors.Is(err, registry.ErrNotFound) {
			lacked = append(lacked, reference)
		} else if err != nil {
			return nil, err
		}
	}
	return lacked, nil
}
