package credentials

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
)

// isSSH is the updater's and Argo CD's test: one "@", after a user and an optional "ssh://".
var isSSH = regexp.MustCompile(`^(ssh://)?[^/:]*@[^@]+$`).MatchString

func isHTTPS(repository string) bool { return strings.HasPrefix(repository, "https://") }

// httpLogin takes a user alone for a token if it is shaped like one. Azure DevOps and Bitbucket put a plain name there.
var httpLogin = regexp.MustCompile(`^(?i)(https?://)(?:[^/]*:[^/]*|[\w-]{32,}|glpat-[\w.-]+)@`)

// withoutPassword removes a "user:password@" or a "token@" from a URL, so that it can be shown.
func withoutPassword(repository string) string { return httpLogin.ReplaceAllString(repository, "$1") }

// comparableURL spells a repository as Argo CD does to compare it. It is empty for what is no URL.
func comparableURL(repository string) string {
	repository = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(repository)), ".git")
	if isSSH(repository) && !strings.HasPrefix(repository, "ssh://") {
		repository = "ssh://" + strings.Replace(repository, ":", "/", 1)
	}
	u, err := url.Parse(repository)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(u.String(), "ssh://")
}

// CheckGitURL fails, with an *updater.Fault, on a repository to which the updater cannot push with a "secret:" reference.
func CheckGitURL(repository string) error {
	if isSSH(repository) || isHTTPS(repository) {
		return nil
	}
	return fault(codes.GitURLUnsupported, `With credentials from a Secret the updater pushes only to "https://…", "user@host:path" or "ssh://user@host/…", and %q is none of them. `+
		`Set the write-back's repository to such a URL, or use credentials = "repocreds".`, withoutPassword(repository))
}

// ErrPasswordInURL refuses a URL that must not be shown.
var ErrPasswordInURL = errors.New("the URL holds a password, which plans would show. Remove it, and set username and password_wo")

// CheckEnterpriseURL fails on what is not the address of a GitHub Enterprise Server's API.
func CheckEnterpriseURL(text string) error {
	if u, err := url.Parse(strings.TrimSpace(text)); err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" {
		return errors.New(`this is not a URL. Write one such as "https://github.example.com/api/v3"`)
	}
	return nil
}

// CheckRepositoryURL fails on a URL, or the start of one, for which Argo CD could not use a login by that method.
func CheckRepositoryURL(repository string, method GitMethod) error {
	repository = strings.TrimSpace(repository)
	web := isHTTPS(repository) || strings.HasPrefix(repository, "http://")
	switch {
	case withoutPassword(repository) != repository:
		return ErrPasswordInURL
	case method == BySSH && !isSSH(repository):
		return errors.New(`an SSH key needs a URL such as "git@github.com:acme/deploy.git" or "ssh://git@git.example.com:2222/acme"; for an HTTPS URL, set username or github_app`)
	case method != BySSH && !web:
		return errors.New(`a password or GitHub App needs a URL such as "https://github.com/acme/deploy.git"; for an SSH URL, give ssh_private_key alone`)
	}
	return nil
}
