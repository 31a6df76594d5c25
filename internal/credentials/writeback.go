package credentials

import (
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/giturl"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// SecretTypeLabel marks a Secret as Argo CD's.
const SecretTypeLabel = "argocd.argoproj.io/secret-type"

const (
	typeRepository = "repository"
	typeTemplate   = "repo-creds"
)

// RepositorySelector selects the Secrets that CheckRepoCreds needs.
const RepositorySelector = SecretTypeLabel + " in (" + typeRepository + "," + typeTemplate + ")"

func secretType(secret object.Object) string { return secret.Metadata().Labels[SecretTypeLabel] }

// A Push is a git write-back that needs credentials.
type Push struct {
	URL string
	// Project is the Application's.
	Project     string
	PullRequest bool
}

// CheckSecret fails, with an *updater.Fault, if the updater could not push with the Secret
// that a "secret:" reference names. secret is nil if it does not exist.
func (p Push) CheckSecret(ref object.Ref, secret object.Object) error {
	if err := CheckGitURL(p.URL); err != nil {
		return err
	}
	if secret == nil {
		return Absent(ref)
	}
	data := dataOf(secret)
	method, needed := ByPassword, []string{keyUsername, keyPassword}
	if giturl.IsSSH(p.URL) {
		method, needed = BySSH, []string{keySSH}
	} else if _, app := data[keyAppID]; app {
		method, needed = ByApp, []string{keyAppID, keyInstallationID, keyAppKey}
	}
	for _, key := range needed {
		switch value, found := data[key]; {
		case !found:
			return fault(codes.GitCredentialsMissing, "To push to %s the updater needs the keys %q in the Secret %s, which has %q. "+
				"Add %s, or use a repository URL that fits the credentials.", redact.URL(p.URL), needed, ref, slices.Sorted(maps.Keys(data)), key)
		case (key == keyAppID || key == keyInstallationID) && !isNumber(value):
			return fault(codes.SecretShapeInvalid, "The key %s of the Secret %s must be a bare number, without even a newline, or the updater cannot log in.", key, ref)
		}
	}
	return p.checkMethod(method, ref)
}

// CheckRepoCreds fails, with an *updater.Fault, if the updater could not push with "repocreds".
// secrets are those of Argo CD's namespace that match RepositorySelector.
func (p Push) CheckRepoCreds(secrets []object.Object) error {
	secret := p.argoCDSecret(secrets)
	data := dataOf(secret)
	switch {
	case !hasCredentials(data):
		return fault(codes.GitCredentialsMissing, "Argo CD has no credentials for %s in the project %q, and the updater needs them even for a public repository. "+
			"Add an argoimage_git_credentials with an argocd_repository block, or name a Secret in the write-back's credentials.", redact.URL(p.URL), p.Project)
	case data[keyPassword] != "":
		return nil
	case data[keySSH] != "":
		return p.checkMethod(BySSH, secret.Ref())
	case data[keyAppKey] != "" && (data[keyAppID] == "" || data[keyInstallationID] == ""):
		return fault(codes.GitCredentialsMissing, "The updater uses a GitHub App only with both %s and %s. Add them to the Secret %s.", keyAppID, keyInstallationID, secret.Ref())
	}
	return nil
}

func (p Push) checkMethod(method GitMethod, ref object.Ref) error {
	if p.PullRequest && method == BySSH {
		return fault(codes.PullRequestNeedsToken, "The Secret %s gives an SSH key, with which the updater cannot open a pull request. "+
			"Use an HTTPS repository URL with a token or a GitHub App.", ref)
	}
	return nil
}

// argoCDSecret picks as Argo CD does: the project's repository, else the one of no project,
// and if that has no credentials, the template with the longest URL that the repository's starts with.
func (p Push) argoCDSecret(secrets []object.Object) object.Object {
	var repository, template object.Object
	target, longest := giturl.Normalize(p.URL), 0
	for _, secret := range secrets {
		data := dataOf(secret)
		switch kind, url := secretType(secret), giturl.Normalize(data[keyURL]); {
		case kind == typeRepository && url != "" && url == target && (data[keyProject] == p.Project || data[keyProject] == "" && repository == nil):
			repository = secret
		case kind == typeTemplate && len(url) > longest && strings.HasPrefix(target, url):
			template, longest = secret, len(url)
		}
	}
	if hasCredentials(dataOf(repository)) {
		return repository
	}
	return template
}

func hasCredentials(data map[string]string) bool {
	return data[keyUsername]+data[keyPassword]+data[keySSH]+data[keyAppKey]+data["tlsClientCertData"] != ""
}
