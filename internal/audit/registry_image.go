package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Choice is what the updater would make of an image that belongs to no Application.
type Choice struct {
	*check.Listing
	// Digest is that of the tag that wins, or "".
	Digest   string
	Findings []finding.Finding
	Skipped  []finding.Finding
}

// Image judges an image's tags, with the updater's version, registries.conf and Secrets if there is a cluster.
// The running tag may be empty. The skipped are set with an error too, which they may explain.
func (collector *Collector) Image(ctx context.Context, image updater.Tracked, running string) (Choice, error) {
	var choice Choice
	version, conf, err := collector.updaterSettings(ctx)
	if err != nil {
		message := fmt.Sprintf("The provider cannot use the updater's registry settings, so it goes without them: %s.", err)
		choice.Skipped = []finding.Finding{{Code: finding.NotChecked, Subject: registriesconf.FileName, Err: err, Message: message}}
	}
	r, err := collector.routeForImage(ctx, image, conf, version)
	if err != nil {
		return choice, err
	}

	repository, listing, err := collector.selectTag(ctx, r, image.Selector(version), running)
	if isDenial(err) && r.Credentials == "" && !r.Configured {
		// The data source needs no updater, and there may be none yet that could have a login.
		r.noUpdaterLogin = "The provider found no login that the updater uses for this registry."
		r = collector.withFallbackLogin(ctx, r)
		if r.fallback == "" {
			return choice, errors.New(r.Explain(err) + " " + r.noFallback)
		}
		repository, listing, err = collector.selectTag(ctx, r, image.Selector(version), running)
	}
	if err != nil {
		return choice, errors.New(cmp.Or(r.providerLimitation(err), r.Explain(err)))
	}

	choice.Listing = listing
	choice.Digest = listing.Manifests[listing.Tag()].Digest
	if choice.Digest == "" && listing.Tag() != "" {
		choice.Digest, err = repository.Digest(ctx, listing.Tag())
		if err != nil {
			return choice, fmt.Errorf("the tag %s wins, but %s does not give its digest: %w", listing.Tag(), r.Host, err)
		}
	}
	choice.Findings = findingsOn(check.Image{Tracked: image, Listing: listing}, version, running)
	return choice, nil
}

// routeForImage returns an image's route with the updater's login, or with a fallback login if that cannot be read.
func (collector *Collector) routeForImage(ctx context.Context, image updater.Tracked, conf registriesconf.Config,
	version updater.Version,
) (route, error) {
	r, err := routeOf(image, conf, version)
	if err != nil {
		return r, err
	}
	ref := r.credential.Secret
	if ref.Name == "" {
		return collector.withFallbackLogin(ctx, r), nil
	}
	secret, err := collector.secret(ctx, ref)
	if err == nil {
		r.login, err = credentials.ReadLogin(r.credential, secret, r.entry.APIURL)
		return r, err
	}
	r.noUpdaterLogin = secretUnreadable(ref)
	r = collector.withFallbackLogin(ctx, r)
	if r.fallback == "" {
		return r, fmt.Errorf("the login is in the Secret %s, which cannot be read: %w", ref, err)
	}
	return r, nil
}

// updaterSettings returns as much as can be read of the updater's version and its registries.conf.
func (collector *Collector) updaterSettings(ctx context.Context) (updater.Version, registriesconf.Config, error) {
	finder, err := collector.Finder(collector.UpdaterNamespace)
	err = cmp.Or(err, collector.Outage())
	if err != nil {
		return collector.UpdaterVersion, nil, err
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	conf, err := finder.Registries(ctx)
	return finder.Version(ctx), conf, err
}

// findingsOn returns the findings that concern the choice of a tag.
func findingsOn(image check.Image, version updater.Version, running string) []finding.Finding {
	fault := image.Listing.Fault
	if fault != nil {
		return []finding.Finding{{Code: fault.Code, Severity: finding.Error, Message: fault.Message}}
	}
	pin := image.Pinned()
	if pin != "" && image.Listing.Tag() == "" {
		image.Listing.Missing = []string{pin}
	}
	if running != "" {
		image.Running = &updater.Reference{Registry: image.Registry, Repository: image.Repository, Tag: running}
	}
	facts := check.Facts{Version: version, Images: []check.Image{image}}
	return slices.DeleteFunc(facts.Check(), func(f finding.Finding) bool { return f.Needs&finding.Registry == 0 })
}
