package registriesconf

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	yaml2 "gopkg.in/yaml.v2"
)

const listKey = "registries"

// A field is one key of an entry, with its value as YAML. The value is empty if the key is left out.
type field struct{ key, value string }

// fields lists every key, in the order in which they are written.
func (e Entry) fields() []field {
	e = e.Canonical()
	return []field{
		{"name", formatString(e.Name)},
		{"prefix", formatString(e.Prefix)},
		{"api_url", formatString(e.APIURL)},
		{"credentials", formatString(e.Credentials)},
		{"credsexpire", formatUnlessZero(e.CredentialsExpire, FormatDuration)},
		{"default", formatUnlessZero(e.Default, strconv.FormatBool)},
		{"defaultns", formatString(e.DefaultNamespace)},
		{"insecure", formatUnlessZero(e.Insecure, strconv.FormatBool)},
		{"limit", formatUnlessZero(e.Limit, strconv.Itoa)},
		{"ping", formatUnlessZero(e.Ping, strconv.FormatBool)},
		{"tagsortmode", formatString(e.TagSortMode)},
		{"ca_file", formatString(e.CAFile)},
		{"ca_data", formatString(e.CAData)},
	}
}

func entryKeys() []string {
	var names []string
	for _, f := range (Entry{}).fields() {
		names = append(names, f.key)
	}
	return names
}

func formatUnlessZero[T comparable](value T, format func(T) string) string {
	var zero T
	if value == zero {
		return ""
	}
	return format(value)
}

// formatString writes text so that YAML 1.1 reads it back as that text. Lines after the first are indented.
func formatString(text string) string {
	if text == "" {
		return ""
	}
	out, err := yaml2.Marshal(text)
	// The library does not escape the other characters that YAML takes for line breaks.
	if err != nil || strings.ContainsAny(text, "\u0085\u2028\u2029") || strings.HasSuffix(text, "\n\n") {
		return strconv.Quote(text)
	}
	return strings.TrimSuffix(string(out), "\n")
}

var zeroUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

// FormatDuration writes a duration as people do: "11h", not "11h0m0s".
func FormatDuration(d time.Duration) string { return zeroUnits.ReplaceAllString(d.String(), "$1") }

// lines writes the field, without line ends.
// The first line starts with linePrefix, and the rest are aligned with it.
func (f field) lines(linePrefix string) []string {
	if f.value == "" {
		return nil
	}
	lines := strings.Split(linePrefix+f.key+": "+f.value, "\n")
	for i := 1; i < len(lines); i++ {
		lines[i] = spacesFor(linePrefix) + lines[i]
	}
	return lines
}

// lines writes the entry as an item of a block list whose dashes are indented by that many spaces.
func (e Entry) lines(indent int) []string {
	var lines []string
	linePrefix := strings.Repeat(" ", indent) + "- "
	for _, f := range e.fields() {
		lines = append(lines, f.lines(linePrefix)...)
		if len(lines) > 0 {
			linePrefix = spacesFor(linePrefix)
		}
	}
	return lines
}

func spacesFor(linePrefix string) string { return strings.Repeat(" ", len(linePrefix)) }

// Render writes a whole file.
func (c Config) Render() string {
	if len(c) == 0 {
		return listKey + ": []\n"
	}
	lines := []string{listKey + ":"}
	for _, e := range c {
		lines = append(lines, e.lines(0)...)
	}
	return strings.Join(lines, "\n") + "\n"
}
