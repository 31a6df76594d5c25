package giturl

import (
	"net/url"
	"strings"
)

// Host returns a repository's "host" or "host:port" in lower case. It is "" for a URL that has none.
func Host(repository string) string { return parse(repository).Host }

// Hostname is Host without the port.
func Hostname(repository string) string { return parse(repository).Hostname() }

func parse(repository string) *url.URL {
	repository = strings.TrimSpace(repository)
	if IsSSH(repository) {
		repository = "ssh://" + Normalize(repository)
	}
	parsed, err := url.Parse(repository)
	if err != nil {
		return &url.URL{}
	}
	parsed.Host = strings.ToLower(parsed.Host)
	return parsed
}
