package credentials

import (
	"net/url"
	"strings"
)

// GitHost returns a repository's "host" or "host:port" in lower case. It is "" for a URL that has none.
func GitHost(repository string) string { return parseGitURL(repository).Host }

// GitHostname is Host without the port.
func GitHostname(repository string) string { return parseGitURL(repository).Hostname() }

func parseGitURL(repository string) *url.URL {
	repository = strings.TrimSpace(repository)
	if IsSSH(repository) {
		repository = "ssh://" + NormalizeGitURL(repository)
	}
	parsed, err := url.Parse(repository)
	if err != nil {
		return &url.URL{}
	}
	parsed.Host = strings.ToLower(parsed.Host)
	return parsed
}
