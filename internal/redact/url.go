// Package redact keeps secrets out of diagnostics and logs.
//
// The CLI does not tell a provider which values are sensitive, so the rule is about where a value stands:
//
//   - Our own messages name a parameter, a Helm value or a plugin's variable, and never quote its value.
//   - A URL is quoted only through URL.
//   - Text that a server wrote is quoted only through a Redactor that knows what the server was sent.
package redact

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	scheme = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*://`)
	// digest is the end of an image or chart reference. Its "@" ends no user part.
	digest = regexp.MustCompile(`^@sha\d+:`)
)

// URL returns a URL without its user part and its query, either of which may be a password or a token.
// It does not parse the URL, since a password with "/" or "@" in it makes a parser fail or see a host in it.
// The scheme may be any or none. The user "git" stays, since it shows that the URL is one for SSH.
func URL(url string) string {
	prefix, _, address := splitURL(url)
	address, _, _ = strings.Cut(address, "?")
	return prefix + address
}

// splitURL returns the "scheme://" of a URL, its user part without the "@", and the rest.
func splitURL(url string) (prefix, userPart, address string) {
	prefix = scheme.FindString(url)
	rest := url[len(prefix):]
	at := strings.LastIndex(rest, "@")
	if at >= 0 && digest.MatchString(rest[at:]) {
		at = strings.LastIndex(rest[:at], "@")
	}
	if at < 0 || rest[:at] == "git" {
		return prefix, "", rest
	}
	return prefix, rest[:at], rest[at+1:]
}

var (
	// urlInText matches "scheme://…" and "user:password@…", up to the next space but without the punctuation before that.
	urlInText = regexp.MustCompile(`(?:[A-Za-z][A-Za-z0-9+.-]*://|[\w.%+~-]*:(?:[^\s"]|\\")*@)\S*[^\s"'.,:;?!)\]}\\]`)
	// jsonPiece matches up to the end of a JSON string. In JSON without spaces, a URL would seem to run on past that.
	jsonPiece = regexp.MustCompile(`(?s).*?(?:"[,:}\]]|$)`)
)

// URLsIn applies URL to each URL in a text. It cannot see a password with a space in it, nor a token with no scheme
// before it, so name the URLs that the text is known to quote.
func URLsIn(text string, known ...string) string {
	return jsonPiece.ReplaceAllStringFunc(replaceURLs(text, known), func(piece string) string {
		return urlInText.ReplaceAllStringFunc(piece, URL)
	})
}

func replaceURLs(text string, urls []string) string {
	for _, url := range urls {
		text = strings.ReplaceAll(text, url, URL(url))
		text = strings.ReplaceAll(text, strconv.Quote(url), strconv.Quote(URL(url)))
	}
	return text
}
