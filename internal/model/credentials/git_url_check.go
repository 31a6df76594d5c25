package credentials

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// loginInURL matches a "user:password@", or a user alone that is shaped like a token.
// Azure DevOps and Bitbucket put a plain name there, which is no secret.
var loginInURL = regexp.MustCompile(`^(?i)https?://(?:[^/]*:[^/]*|[\w-]{32,}|glpat-[\w.-]+)@`)

// storableURL returns a Secret's URL as it may be kept in state: whole, unless CheckRepositoryURL would refuse its login.
func storableURL(repository string) string {
	if loginInURL.MatchString(repository) {
		return redact.URL(repository)
	}
	return repository
}

// CheckGitURL fails, with a finding, on a repository to which the updater cannot push with a "secret:" reference.
func CheckGitURL(repository string) error {
	if IsSSH(repository) || IsHTTPS(repository) {
		return nil
	}
	return finding.New(finding.GitURLUnsupported, "With credentials from a Secret the updater pushes only to "+
		`"https://…", "git@host:path" or "ssh://git@host/…", and %q is none of them. Set the write-back's repository `+
		`to such a URL, or use credentials = "repocreds".`, redact.URL(repository))
}

// ErrPasswordInURL refuses a URL that must not be shown.
var ErrPasswordInURL = errors.New("the URL holds a password, which plans would show. Remove it, " +
	"and set username and password_wo")

// CheckEnterpriseURL fails on what is not the address of a GitHub Enterprise Server's API.
func CheckEnterpriseURL(text string) error {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" {
		return errors.New(`this is not a URL. Write one such as "https://github.example.com/api/v3"`)
	}
	return nil
}

// CheckRepositoryURL fails on a URL, or the start of one, for which Argo CD could not use a login by that method.
func CheckRepositoryURL(repository string, method GitMethod) error {
	repository = strings.TrimSpace(repository)
	web := IsHTTPS(repository) || strings.HasPrefix(repository, "http://")
	switch {
	case loginInURL.MatchString(repository):
		return ErrPasswordInURL
	case method == BySSH && !IsSSH(repository):
		return errors.New(`an SSH key needs a URL such as "git@github.com:acme/deploy.git" or ` +
			`"ssh://git@git.example.com:2222/acme"; for an HTTPS URL, set username or github_app`)
	case method != BySSH && !web:
		return errors.New(`a password or GitHub App needs a URL such as "https://github.com/acme/deploy.git"; ` +
			`for an SSH URL, give ssh_private_key alone`)
	}
	return nil
}
