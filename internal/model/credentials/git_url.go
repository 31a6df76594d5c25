package credentials

import (
	"net/url"
	"regexp"
	"strings"
)

var sshRepository = regexp.MustCompile(`^(ssh://)?[^/:]*@[^@]+$`)

// IsSSH is the test that the updater and Argo CD make: one "@", after a user and an optional "ssh://".
func IsSSH(repository string) bool { return sshRepository.MatchString(repository) }

// IsHTTPS reports whether the URL starts with "https://".
func IsHTTPS(repository string) bool { return strings.HasPrefix(repository, "https://") }

// NormalizeGitURL spells a repository as Argo CD does when it looks for credentials. It returns "" for an invalid URL.
func NormalizeGitURL(repository string) string {
	repository = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(repository)), ".git")
	if IsSSH(repository) && !strings.HasPrefix(repository, "ssh://") {
		repository = "ssh://" + strings.Replace(repository, ":", "/", 1)
	}
	parsed, err := url.Parse(repository)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(parsed.String(), "ssh://")
}

// SameRepository reports whether two URLs probably name one repository. It compares only their paths,
// since one server often has several addresses, such as one for HTTPS and one for SSH.
func SameRepository(a, b string) bool { return strings.EqualFold(RepositoryPath(a), RepositoryPath(b)) }

// pathOfURL captures what follows "scheme://host/" or "host:", without a final ".git" or "/".
var pathOfURL = regexp.MustCompile(`^(?:\w+://[^/]*/|[^/:]*:/?)(.*?)(?:\.git)?/*$`)

// RepositoryPath returns the part of a URL that is the same over HTTPS and SSH.
func RepositoryPath(repository string) string {
	return pathOfURL.ReplaceAllString(strings.TrimSpace(repository), "$1")
}
