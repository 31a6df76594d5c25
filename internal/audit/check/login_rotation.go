package check

import (
	"fmt"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const keptUntilRestart = "The updater keeps the credentials of the registry %q until it restarts, "

func loginStale(f *Facts, image *Image) *finding.Finding {
	entry, _ := f.registryEntry(image)
	credential, ok := f.credential(image)
	if !ok || image.PullSecret != "" {
		return nil
	}
	rotated := LastWritten(f.Secrets[credential.Secret], "")
	if entry.CredentialsExpire == 0 && f.Installation.changedSinceStart(rotated) {
		return findingAt("name", keptUntilRestart+"and their Secret %s was changed at %s, after it started. "+
			"Set credentials_expire, and restart it: %s",
			entry.Name, credential.Secret, rotated.Format(time.RFC3339), f.Installation.restartCommand()).
			WithSubject("registry " + entry.ID())
	}
	return tokenOutlived("name", entry, f.Version)
}

// tokenOutlived finds an entry of registries.conf whose script prints a token that expires while the updater keeps it.
func tokenOutlived(attribute string, entry registriesconf.Entry, version updater.Version) *finding.Finding {
	credential, _ := updater.ParseCredential(entry.Credentials)
	lifetime, expiry := registriesconf.TokenLifetime(entry.APIURL)
	subject := "registry " + entry.ID()
	switch {
	case credential.Kind != updater.FromScript || lifetime == 0:
		return nil
	case entry.CredentialsExpire == 0:
		return findingAt(attribute, keptUntilRestart+"but the token that %s prints expires within hours. "+
			"Set credentials_expire = %q.", entry.Name, credential.Source, registriesconf.FormatDuration(expiry)).WithSubject(subject)
	case entry.CredentialsExpire >= lifetime && version.Before(1, 2, 0):
		// Since 1.2 the updater logs in again when a registry refuses a login that has an expiry.
		return findingAt(attribute, "Updater %s keeps the credentials of the registry %q for %s, "+
			"but the token that %s prints lasts at most %s. "+
			"Once it has expired, every check fails until the next login. Set credentials_expire = %q.",
			version, entry.Name, registriesconf.FormatDuration(entry.CredentialsExpire),
			credential.Source, registriesconf.FormatDuration(lifetime), registriesconf.FormatDuration(expiry)).WithSubject(subject)
	}
	return nil
}

// RotatedLoginRefused says that a registry refuses the login that an apply has just written to a Secret.
func RotatedLoginRefused(secret object.Ref, host string, err error) finding.Finding {
	return finding.Finding{
		Code: finding.RegistryUnreachable, Severity: finding.Error, Needs: finding.Cluster | finding.Registry,
		Subject: fmt.Sprintf("registry %s with the Secret %s", host, secret),
		Message: fmt.Sprintf("The new login in the Secret %s does not work: the registry %s refuses it (%s). No image "+
			"that uses it will update. Correct the username or the password, and apply again.", secret, host, err),
	}
}

// RotatedLoginNotPickedUp finds the entries of registries.conf for which the updater keeps a Secret's old login.
// An image's own pull_secret needs no check, because the updater reads it again in every cycle.
func RotatedLoginNotPickedUp(secret object.Ref, installed *Installation) []finding.Finding {
	if installed.Deployment == nil || installed.Deployment.ReadyReplicas == 0 {
		return nil
	}
	var findings []finding.Finding
	for _, entry := range installed.Registries {
		credential, err := updater.ParseCredential(entry.Credentials)
		if err != nil || credential.Secret != secret || entry.CredentialsExpire > 0 {
			continue
		}
		findings = append(findings, finding.Finding{
			Code: finding.RegistryCredentialsStale, Severity: finding.Warning, Needs: finding.Cluster, Subject: "registry " + entry.ID(),
			Message: fmt.Sprintf("The updater will not pick up the new login in the Secret %s. "+
				"It keeps the login of the registry %q until it restarts. Unless this apply restarts it, run: "+
				"%s\n\nTo avoid that at the next rotation, set credentials_expire = \"30m\" on the registry's entry.",
				secret, entry.Name, installed.restartCommand()),
		})
	}
	return findings
}

// LastWritten returns when the manager of a key of an object's data last changed the object. An empty key stands for
// any key. The result is zero if the object does not record it.
func LastWritten(o object.Object, key string) time.Time {
	var last time.Time
	for _, writer := range o.Child("metadata").Children("managedFields") {
		data := writer.Child("fieldsV1", "f:data")
		at, err := time.Parse(time.RFC3339, writer.GetString("time"))
		if err == nil && at.After(last) && data != nil && (key == "" || data["f:"+key] != nil) {
			last = at
		}
	}
	return last
}
