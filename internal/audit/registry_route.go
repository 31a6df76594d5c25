package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/registry"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A route is how an image's repository is reached: its registry's entry, and the login.
type route struct {
	check.Access
	entry registriesconf.Entry
	// credential says where the updater finds its login. It is zero if the updater has none.
	credential updater.Credential
	login      credentials.Login
	// noUpdaterLogin is a sentence that says why the provider lacks the updater's login, or "" if it does not.
	noUpdaterLogin string
	// fallback names the provider's own login if that is sent instead.
	fallback string
	// noFallback is a sentence that says why the provider has no login of its own either.
	noFallback string
}

// routeOf finds an image's route. It leaves the login empty.
func routeOf(image updater.Tracked, conf registriesconf.Config, version updater.Version) (route, error) {
	entry := conf.Lookup(image.Reference, version)
	_, host := registriesconf.CutScheme(redact.URL(entry.APIURL))
	r := route{entry: entry, Access: check.Access{
		Host:        host,
		Path:        entry.Repository(image.Reference),
		Credentials: cmp.Or(image.PullSecret, entry.Credentials),
		Configured:  slices.ContainsFunc(conf, entry.Same),
	}}
	if r.Credentials == "" {
		return r, nil
	}
	var err error
	r.credential, err = updater.ParseCredential(r.Credentials)
	if r.credential.Source != "" {
		r.noUpdaterLogin = fmt.Sprintf("The login is %s, which exists only in the updater's Pod.", r.Credentials)
	}
	return r, err
}

// routeForChecks returns an image's route, with the updater's login if the facts hold it.
// It reports false if the updater cannot use the route either, which a finding says already.
func routeForChecks(f *check.Facts, image *check.Image) (route, bool) {
	r, err := routeOf(image.Tracked, f.Installation.Registries, f.Version)
	if err != nil || f.Installation.RegistriesFault != nil {
		return r, false
	}
	ref := r.credential.Secret
	secret, wasRead := f.Secrets[ref]
	inOtherNamespace := image.PullSecret != "" && ref.Namespace != f.Ref.Namespace
	switch {
	case r.Credentials == "" && !f.Installation.RegistriesRead:
		r.noUpdaterLogin = confUnreadable
	case ref.Name == "":
	case slices.Contains(f.ForbiddenSecrets, ref), inOtherNamespace && f.Version.AtLeast(1, 3, 0):
		return r, false
	case !wasRead:
		r.noUpdaterLogin = secretUnreadable(ref)
	case inOtherNamespace && ref.Namespace != f.Installation.Namespace:
		// Otherwise, whoever can write an Application could have any Secret that we can read sent to their own registry.
		r.noUpdaterLogin = fmt.Sprintf("The Secret %s is in neither the Application's namespace nor the updater's, "+
			"so the provider sends it nowhere.", ref)
	default:
		r.login, err = credentials.ReadLogin(r.credential, secret, r.entry.APIURL)
	}
	return r, err == nil
}

const confUnreadable = "The provider cannot read " + registriesconf.FileName + ", which may name the updater's login."

func secretUnreadable(ref object.Ref) string {
	return fmt.Sprintf("The login is in the Secret %s, which the provider cannot read.", ref)
}

func (r route) endpoint() registry.Endpoint {
	endpoint := registry.Endpoint{URL: r.entry.APIURL, Insecure: r.entry.Insecure, CA: r.entry.CAData}
	// The rate that the updater gives to a host with no entry suits its cycles, and would only hold up a plan.
	if r.Configured {
		endpoint.Limit = r.entry.Limit
	}
	// A mirror of Docker Hub spends the same quota when it fetches what it lacks.
	hub := registriesconf.DockerHub.Prefix
	endpoint.DockerHub = LoginHost(r.Host) == hub || strings.TrimSuffix(r.entry.Prefix, "/") == hub
	return endpoint
}

// isDenial reports whether a registry withholds a repository. Many answer 404 to a login that may not see it.
func isDenial(err error) bool {
	return errors.Is(err, updater.ErrRegistryRefused) || errors.Is(err, updater.ErrNotInRegistry)
}

// providerLimitation explains a failure that says nothing about the updater, because the cause lies with the provider.
// It returns "" for any other failure.
func (r route) providerLimitation(err error) string {
	// Some services refuse a malformed token with a 400, or with an empty reply.
	loginMayBeWrong := isDenial(err) || errors.Is(err, registry.ErrUnexpectedAnswer)
	switch {
	case r.fallback != "" && loginMayBeWrong:
		return fmt.Sprintf("%s The provider used %s instead, and with that %s does not show the tags of %q: %s. "+
			"That login may have expired or lack access, or the repository may not exist yet.",
			r.noUpdaterLogin, r.fallback, r.Host, r.Path, err)
	case r.noUpdaterLogin != "" && isDenial(err):
		return fmt.Sprintf("%s Without it, %s does not show the tags of %q. %s", r.noUpdaterLogin, r.Host, r.Path, r.noFallback)
	case r.entry.CAFile != "" && errors.Is(err, updater.ErrRegistryCertificate):
		return fmt.Sprintf("The certificate authority of %s is in %s, which exists only in the updater's Pod. "+
			"Give it as ca_data too.",
			r.Host, r.entry.CAFile)
	case errors.Is(err, registry.ErrTokenServiceBlocked):
		return fmt.Sprintf("The provider does not log in to the registry %s: %s.", r.Host, err)
	case errors.Is(err, registry.ErrRunLimit):
		return fmt.Sprintf("The provider reads no more manifests from the registry %s: %s.", r.Host, err)
	}
	return ""
}
