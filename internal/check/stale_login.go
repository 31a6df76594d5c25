package check

import (
	"regexp"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// tokenLifetimes are the registries whose logins, as a script prints them, expire, with the vendors' usual figures.
var tokenLifetimes = []struct {
	host     *regexp.Regexp
	lifetime time.Duration
}{
	{regexp.MustCompile(`\.amazonaws\.com|\.on\.aws|public\.ecr\.aws`), 12 * time.Hour},
	{regexp.MustCompile(`\.pkg\.dev|gcr\.io`), time.Hour},
	{regexp.MustCompile(`\.azurecr\.`), 3 * time.Hour},
}

// tokenLifetime returns how long a script's login to a registry lasts, or 0 if that is not known.
func tokenLifetime(apiURL string) time.Duration {
	for _, known := range tokenLifetimes {
		if known.host.MatchString(apiURL) {
			return known.lifetime
		}
	}
	return 0
}

const keptUntilRestart = "The updater keeps the credentials of the registry %q until it restarts, "

func loginStale(f *Facts, image *Image) *Finding {
	entry, _ := f.registryEntry(image)
	credential, ok := f.credential(image)
	if !ok || image.PullSecret != "" {
		return nil
	}
	rotated := LastWritten(f.Secrets[credential.Secret], "")
	if entry.CredentialsExpire == 0 && f.Installation.changedSinceStart(rotated) {
		return findingAt("name", keptUntilRestart+"and their Secret %s was changed at %s, after it started. "+
			"Set credentials_expire, and restart it: %s", entry.Name, credential.Secret, rotated.Format(time.RFC3339),
			f.Installation.restartCommand()).withSubject("registry " + entry.ID())
	}
	return tokenOutlived("name", entry, f.Version)
}

// tokenOutlived finds an entry of registries.conf whose script prints a token that expires while the updater keeps it.
func tokenOutlived(attribute string, entry registriesconf.Entry, version updater.Version) *Finding {
	credential, _ := updater.ParseCredential(entry.Credentials)
	lifetime, subject := tokenLifetime(entry.APIURL), "registry "+entry.ID()
	switch {
	case credential.Kind != updater.FromScript || lifetime == 0:
		return nil
	case entry.CredentialsExpire == 0:
		return findingAt(attribute, keptUntilRestart+`but the token that %s prints expires within hours. Set credentials_expire = "30m".`,
			entry.Name, credential.Source).withSubject(subject)
	case entry.CredentialsExpire >= lifetime && version.Before(1, 2, 0):
		// Since 1.2 the updater logs in again when a registry refuses a login that has an expiry.
		return findingAt(attribute, "Updater %s keeps the credentials of the registry %q for %s, but the token that %s prints lasts "+
			`at most %s. Once it has expired, every check fails until the next login. Set credentials_expire = "30m".`,
			version, entry.Name, shortDuration(entry.CredentialsExpire), credential.Source, shortDuration(lifetime)).withSubject(subject)
	}
	return nil
}

// shortDuration writes 12 hours as "12h", where Duration.String gives "12h0m0s".
func shortDuration(d time.Duration) string { return strings.Replace(d.String(), "h0m0s", "h", 1) }
