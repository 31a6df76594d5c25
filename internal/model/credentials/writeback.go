package credentials

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// CertificatesConfigMap holds the authorities that Argo CD trusts for git servers, by host name.
const CertificatesConfigMap = "argocd-tls-certs-cm"

// SecretTypeLabel marks a Secret as Argo CD's.
const SecretTypeLabel = "argocd.argoproj.io/secret-type"

const (
	typeRepository = "repository"
	typeTemplate   = "repo-creds"
)

// RepositorySelector selects the Secrets that CheckRepoCreds needs.
const RepositorySelector = SecretTypeLabel + " in (" + typeRepository + "," + typeTemplate + ")"

func secretType(secret object.Object) string { return secret.Metadata().Labels[SecretTypeLabel] }

// SameLogin reports whether two versions of a Secret give the updater the same login, for the same repositories.
func SameLogin(a, b object.Object) bool {
	return maps.Equal(dataOf(a), dataOf(b)) && secretType(a) == secretType(b)
}

// A Push is a git write-back that needs credentials.
type Push struct {
	URL string
	// Project is the Application's.
	Project     string
	PullRequest bool
	// Version is the updater's. An unknown version acts as the newest.
	Version updater.Version
}

// secretKeys are the keys that a "secret:" reference needs for each method.
var secretKeys = map[GitMethod][]string{
	ByPassword: {keyUsername, keyPassword},
	BySSH:      {keySSH},
	ByApp:      {keyAppID, keyInstallationID, keyAppKey},
}

// secretMethod returns how the updater logs in with the Secret of a "secret:" reference.
func (p Push) secretMethod(data map[string]string) GitMethod {
	if IsSSH(p.URL) {
		return BySSH
	}
	if _, isApp := data[keyAppID]; isApp {
		return ByApp
	}
	return ByPassword
}

// repoCredsMethod returns how the updater logs in with one of Argo CD's Secrets. It does not look at the URL.
func repoCredsMethod(data map[string]string) (method GitMethod, found bool) {
	for _, method := range []GitMethod{ByPassword, BySSH, ByApp} {
		if data[string(method)] != "" {
			return method, true
		}
	}
	return "", false
}

// CheckSecret fails, with a finding, if the updater could not push with the Secret
// that a "secret:" reference names. secret is nil if it does not exist.
func (p Push) CheckSecret(ref object.Ref, secret object.Object) error {
	if err := CheckGitURL(p.URL); err != nil {
		return err
	}
	if secret == nil {
		return Absent(ref)
	}
	data := dataOf(secret)
	method := p.secretMethod(data)
	for _, key := range secretKeys[method] {
		value, found := data[key]
		if !found {
			return finding.New(finding.GitCredentialsMissing, "To push to %s the updater needs the keys %q in the "+
				"Secret %s, which has %q. Add %s, or use a repository URL that fits the credentials.",
				redact.URL(p.URL), secretKeys[method], ref, slices.Sorted(maps.Keys(data)), key)
		}
		if (key == keyAppID || key == keyInstallationID) && !isNumber(value) {
			return finding.New(finding.SecretShapeInvalid, "The key %s of the Secret %s must be a bare number, "+
				"without even a newline, or the updater cannot log in.", key, ref)
		}
	}
	if method == ByApp && p.Version.Before(1, 2, 0) && loginOf(data, ByApp).App.API() != gitHubAPI {
		return finding.New(finding.GitCredentialsMissing, "Updater %s does not read %s from the Secret %s, so it "+
			"presents this GitHub Enterprise App to github.com, and cannot log in. Give the Secret an "+
			`argocd_repository block and set credentials = "repocreds", or upgrade to 1.2.`,
			p.Version, keyEnterpriseURL, ref)
	}
	return p.checkPullRequest(method, ref)
}

// HasRepoCreds reports whether one of Argo CD's Secrets has credentials for the repository, usable or not.
func (p Push) HasRepoCreds(secrets []object.Object) bool {
	return p.hasCredentials(p.argoCDSecret(secrets))
}

// IsRepoCreds reports whether a Secret is one of Argo CD's that is meant for the repository.
func (p Push) IsRepoCreds(secret object.Object) bool {
	repository, template := p.argoCDSecrets([]object.Object{secret})
	return repository != nil || template != nil
}

// CheckRepoCreds fails, with a finding, if the updater could not push with "repocreds".
// secrets are those of Argo CD's namespace that match RepositorySelector.
func (p Push) CheckRepoCreds(secrets []object.Object) error {
	secret := p.argoCDSecret(secrets)
	data := dataOf(secret)
	method, found := repoCredsMethod(data)
	switch {
	case !p.hasCredentials(secret):
		return finding.New(finding.GitCredentialsMissing, "Argo CD has no credentials for %s in the project %q, and "+
			"the updater needs them even for a public repository. Add an argoimage_git_credentials with an "+
			"argocd_repository block, or name a Secret in the write-back's credentials.", redact.URL(p.URL), p.Project)
	case !found && data[keyGoogleAccount] != "":
		return nil
	case !found:
		return finding.New(finding.GitCredentialsMissing, "Argo CD's Secret for %s is %s, which has %s but no "+
			"password, SSH key or GitHub App. The updater uses only those, and does not fall back to a credential "+
			"template, so it pushes with no login. Add one of them to that Secret, or name another Secret in the "+
			"write-back's credentials.",
			redact.URL(p.URL), secret.Ref(), strings.Join(p.credentialKeys(secret), " and "))
	case method == BySSH && strings.HasPrefix(p.URL, "http"), method != BySSH && IsSSH(p.URL):
		return finding.New(finding.GitCredentialsMissing, "The updater takes %s from Argo CD's Secret %s, which is "+
			"of no use for %s, so it pushes with no login. An SSH URL needs a Secret with an SSH key and no password, "+
			"and any other URL needs a password or a GitHub App.", method, secret.Ref(), redact.URL(p.URL))
	case method == ByApp && (data[keyAppID] == "" || data[keyInstallationID] == ""):
		return finding.New(finding.GitCredentialsMissing, "The updater uses a GitHub App only with both %s and %s. "+
			"Add them to the Secret %s.", keyAppID, keyInstallationID, secret.Ref())
	}
	return p.checkPullRequest(method, secret.Ref())
}

func (p Push) checkPullRequest(method GitMethod, ref object.Ref) error {
	if p.PullRequest && method == BySSH {
		return finding.New(finding.PullRequestNeedsToken, "The Secret %s gives an SSH key, with which the updater "+
			"cannot open a pull request. Use an HTTPS repository URL with a token or a GitHub App.", ref)
	}
	return nil
}

// argoCDSecret picks as Argo CD does: the repository's own Secret, or if that has no credentials, the template.
func (p Push) argoCDSecret(secrets []object.Object) object.Object {
	repository, template := p.argoCDSecrets(secrets)
	if p.hasCredentials(repository) {
		return repository
	}
	return template
}

// argoCDSecrets returns the repository's Secret in the project, else the one in no project,
// and the template with the longest URL that the repository's starts with. Either may be nil.
func (p Push) argoCDSecrets(secrets []object.Object) (repository, template object.Object) {
	target, longest := NormalizeGitURL(p.URL), 0
	for _, secret := range secrets {
		data := dataOf(secret)
		url := NormalizeGitURL(data[keyURL])
		inProject := data[keyProject] == p.Project || data[keyProject] == "" && repository == nil
		switch {
		case secretType(secret) == typeRepository && url != "" && url == target && inProject:
			repository = secret
		case secretType(secret) == typeTemplate && len(url) > longest && strings.HasPrefix(target, url):
			template, longest = secret, len(url)
		}
	}
	return repository, template
}

func (p Push) hasCredentials(secret object.Object) bool { return len(p.credentialKeys(secret)) > 0 }

// credentialKeys returns the keys of a Secret that count as credentials for the Argo CD library in the updater.
func (p Push) credentialKeys(secret object.Object) []string {
	keys := []string{keyUsername, keyPassword, keySSH, keyAppKey, keyClientCertificate}
	const workloadIdentity = "useAzureWorkloadIdentity"
	if !p.Version.Before(0, 18, 0) {
		keys = append(keys, "bearerToken", workloadIdentity)
	}
	if !p.Version.Before(1, 3, 0) {
		keys = append(keys, "azureServicePrincipalClientSecret")
	}
	data := dataOf(secret)
	return slices.DeleteFunc(keys, func(key string) bool {
		enabled, _ := strconv.ParseBool(data[key])
		return data[key] == "" || key == workloadIdentity && !enabled
	})
}
