// Package registriesconf reads, checks and edits the updater's registries.conf, and finds
// the entry that serves an image. It does no I/O and has no Terraform types.
package registriesconf

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

// FileName is the key of the file in the updater's ConfigMap.
const FileName = "registries.conf"

// SortNone is the tag sort mode of an entry that sets none.
const SortNone = "none"

// SortModes are the values of tagsortmode.
var SortModes = []string{SortNone, "latest-first", "latest-last"}

// An Entry is one registry of the file.
type Entry struct {
	Name              string        `yaml:"name"`
	Prefix            string        `yaml:"prefix"`
	APIURL            string        `yaml:"api_url"`
	Credentials       string        `yaml:"credentials"`
	CredentialsExpire time.Duration `yaml:"credsexpire"`
	Default           bool          `yaml:"default"`
	DefaultNamespace  string        `yaml:"defaultns"`
	Insecure          bool          `yaml:"insecure"`
	Limit             int           `yaml:"limit"`
	Ping              bool          `yaml:"ping"`
	TagSortMode       string        `yaml:"tagsortmode"`
	CAFile            string        `yaml:"ca_file"`
	CAData            string        `yaml:"ca_data"`
}

// ID names an entry within its file: its prefix, or its name if it has none.
func (e Entry) ID() string { return cmp.Or(CleanPrefix(e.Prefix), e.Name) }

// sortsByListOrder reports whether the updater treats the order of the tag list as the order of the builds.
// It then reads no manifests from this registry.
func (e Entry) sortsByListOrder() bool { return e.Canonical().TagSortMode != "" }

// Same reports whether the updater treats both entries alike.
func (e Entry) Same(other Entry) bool { return e.Canonical() == other.Canonical() }

// Canonical removes the differences in spelling that the updater ignores.
func (e Entry) Canonical() Entry {
	e.APIURL = strings.TrimSuffix(e.APIURL, "/")
	e.Limit = max(e.Limit, 0)
	e.TagSortMode = strings.ToLower(e.TagSortMode)
	if e.TagSortMode == SortNone {
		e.TagSortMode = ""
	}
	e.CAData = strings.TrimSpace(strings.ReplaceAll(e.CAData, "\r\n", "\n"))
	if e.CAData != "" {
		e.CAData += "\n"
	}
	return e
}

// indentedMarker matches the start of a BEGIN or END line that a heredoc has indented, or that follows the
// byte-order mark of a joined file. The updater would skip that certificate without a word.
var indentedMarker = regexp.MustCompile(`(?m)^[ \t` + ByteOrderMark + `]+-----`)

// Clean turns an entry as a user types it into one that the updater can use.
func (e Entry) Clean() Entry {
	for _, text := range []*string{&e.Name, &e.Credentials, &e.DefaultNamespace, &e.TagSortMode, &e.CAFile} {
		*text = strings.TrimSpace(*text)
	}
	e.Prefix, e.APIURL = CleanPrefix(e.Prefix), CleanURL(e.APIURL)
	e.CAData = indentedMarker.ReplaceAllString(strings.TrimPrefix(e.CAData, ByteOrderMark), "-----")
	return e.Canonical()
}

// CleanPrefix spells a prefix as image names do: no scheme, a lower-case host, and no slash
// after a bare host. A slash after a path stays, since it keeps "acme/" from matching "acme-labs".
func CleanPrefix(prefix string) string {
	_, address := CutScheme(strings.TrimSpace(prefix))
	host, path, _ := strings.Cut(address, "/")
	if path == "" {
		return strings.ToLower(host)
	}
	return strings.ToLower(host) + "/" + path
}

// CleanURL spells the address of a registry's API as the updater needs it:
// with a scheme, by default https, and without the "/v2" that it adds itself.
func CleanURL(apiURL string) string {
	scheme, address := CutScheme(strings.TrimSpace(apiURL))
	address = CleanPrefix(strings.TrimSuffix(strings.TrimRight(address, "/"), "/v2"))
	if address == "" {
		return ""
	}
	return cmp.Or(strings.ToLower(scheme), "https") + "://" + address
}

// CutScheme splits a URL at "://". The scheme is empty if there is none.
func CutScheme(text string) (scheme, address string) {
	scheme, address, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		return "", text
	}
	return scheme, address
}
