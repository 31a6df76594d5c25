package credentials

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func appData(enterpriseURL string) []string {
	return []string{keyAppID, "1", keyInstallationID, "2", keyAppKey, "hunter2", keyEnterpriseURL, enterpriseURL}
}

func TestAnEnterpriseAppBehindASecretNeedsUpdater12(t *testing.T) {
	const enterprise = "https://git.example.com/api/v3"
	old := Push{URL: httpsURL, Version: updater.Version{Major: 1, Minor: 1, Patch: 3}}
	wantFault(t, old.CheckSecret(ref, secretWith(appData(enterprise)...)), finding.GitCredentialsMissing, "repocreds")
	wantFault(t, old.CheckSecret(ref, secretWith(appData("")...)), "", "")

	// Both pieces of advice work.
	asRepository := argoCDSecret(typeRepository, append(appData(enterprise), keyURL, httpsURL)...)
	wantFault(t, old.CheckRepoCreds([]object.Object{asRepository}), "", "")
	upgraded := Push{URL: httpsURL, Version: updater.Version{Major: 1, Minor: 2}}
	wantFault(t, upgraded.CheckSecret(ref, secretWith(appData(enterprise)...)), "", "")
}

func TestRepoCredsThatGiveTheUpdaterNoLogin(t *testing.T) {
	template := argoCDSecret(typeTemplate, keyURL, "https://git.example.com", keyPassword, "hunter2")
	check := func(version updater.Version, url string, data ...string) error {
		return Push{URL: url, Version: version}.CheckRepoCreds([]object.Object{template, argoCDSecret(typeRepository, append(data, keyURL, url)...)})
	}
	for _, key := range []string{"bearerToken", "useAzureWorkloadIdentity", "azureServicePrincipalClientSecret", keyUsername, keyClientCertificate, keySSH} {
		t.Run(key, func(t *testing.T) {
			wantFault(t, check(updater.Latest, httpsURL, key, "true"), finding.GitCredentialsMissing, key)
			wantFault(t, check(updater.Latest, httpsURL, key, "true", keyPassword, "hunter2"), "", "")
		})
	}
	wantFault(t, check(updater.Latest, sshURL, keySSH, "hunter2", keyPassword, "hunter2"), finding.GitCredentialsMissing, "no password")
	wantFault(t, check(updater.Latest, sshURL, keySSH, "hunter2"), "", "")

	// In these the template still applies.
	wantFault(t, check(updater.Latest, httpsURL, "useAzureWorkloadIdentity", "false"), "", "")
	wantFault(t, check(updater.Version{Minor: 17}, httpsURL, "bearerToken", "hunter2"), "", "")
}

func TestALoginGoesOnlyToItsOwnHost(t *testing.T) {
	password := []string{keyUsername, "bot", keyPassword, "hunter2"}
	for name, tc := range map[string]struct {
		url  string
		data []string
		sent bool
	}{
		"a Secret that names no host":  {httpsURL, password, true},
		"its own host":                 {httpsURL, append([]string{keyURL, "https://GIT.example.com/other"}, password...), true},
		"another host":                 {httpsURL, append([]string{keyURL, "https://github.com/acme"}, password...), false},
		"an App of github.com":         {"https://github.com/acme/deploy", appData(""), true},
		"that App, elsewhere":          {httpsURL, appData(""), false},
		"an App of the server":         {httpsURL, appData("https://git.example.com/api/v3"), true},
		"an App with an API subdomain": {httpsURL, appData("https://api.git.example.com"), true},
	} {
		if _, err := (Push{URL: tc.url}).SecretLogin(secretWith(tc.data...)); (err == nil) != tc.sent {
			t.Errorf("%s: got %v", name, err)
		}
	}

	// A template's URL is a prefix as text, which other hosts can start with.
	template := []object.Object{argoCDSecret(typeTemplate, keyURL, "https://git.example.com", keyPassword, "hunter2")}
	for url, sent := range map[string]bool{httpsURL: true, "https://git.example.com.example.org/a": false, "https://git.example.com@example.org/a": false} {
		if _, _, err := (Push{URL: url}).RepoCredsLogin(template); (err == nil) != sent {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
