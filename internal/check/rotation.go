package check

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// RotatedLoginRefused says that a registry refuses the login that an apply has just written to a Secret.
func RotatedLoginRefused(secret object.Ref, host string, err error) Finding {
	return Finding{
		Code: codes.RegistryUnreachable, Severity: Error, Needs: Cluster | Registry,
		Subject: fmt.Sprintf("registry %s with the Secret %s", host, secret),
		Message: fmt.Sprintf("The new login in the Secret %s does not work: the registry %s refuses it (%s). "+
			"No image that uses it will update. Correct the username or the password, and apply again.", secret, host, err),
	}
}

// RotatedLoginNotPickedUp finds the entries of registries.conf for which the updater keeps a Secret's old login.
// An image's own pull_secret needs no check, because the updater reads it again in every cycle.
func RotatedLoginNotPickedUp(secret object.Ref, installed *Installation) []Finding {
	if installed.Deployment == nil || installed.Deployment.ReadyReplicas == 0 {
		return nil
	}
	var findings []Finding
	for _, entry := range installed.Registries {
		credential, err := updater.ParseCredential(entry.Credentials)
		if err != nil || credential.Secret != secret || entry.CredentialsExpire > 0 {
			continue
		}
		findings = append(findings, Finding{
			Code: codes.RegistryCredentialsStale, Severity: Warning, Needs: Cluster, Subject: "registry " + entry.ID(),
			Message: fmt.Sprintf("The updater will not pick up the new login in the Secret %s. It keeps the login of the "+
				"registry %q until it restarts. Unless this apply restarts it, run: %s\n\n"+
				`To spare yourself that at the next rotation, set credentials_expire = "30m" on the registry's entry.`,
				secret, entry.Name, installed.restartCommand()),
		})
	}
	return findings
}
