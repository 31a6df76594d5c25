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

// fields lists every key, in the order written.
func (e Entry) fields() []field {
	e = e.Canonical()
	return []field{
		{"name", scalar(e.Name)},
		{"prefix", scalar(e.Prefix)},
		{"api_url", scalar(e.APIURL)},
		{"credentials", scalar(e.Credentials)},
		{"credsexpire", unlessZero(e.CredentialsExpire, FormatDuration)},
		{"default", unlessZero(e.Default, strconv.FormatBool)},
		{"defaultns", scalar(e.DefaultNamespace)},
		{"insecure", unlessZero(e.Insecure, strconv.FormatBool)},
		{"limit", unlessZero(e.Limit, strconv.Itoa)},
		{"ping", unlessZero(e.Ping, strconv.FormatBool)},
		{"tagsortmode", scalar(e.TagSortMode)},
		{"ca_file", scalar(e.CAFile)},
		{"ca_data", scalar(e.CAData)},
	}
}

func keys() []string {
	var names []string
	for _, f := range (Entry{}).fields() {
		names = append(names, f.key)
	}
	return names
}

func unlessZero[T comparable](value T, format func(T) string) string {
	var zero T
	if value == zero {
		return ""
	}
	return format(value)
}

// scalar writes text so that YAML 1.1 reads it back as that text. Lines after the first are indented.
func scalar(text string) string {
	return unlessZero(text, func(text string) string {
		// The library does not escape the other characters that YAML takes for line breaks.
		out, err := yaml2.Marshal(text)
		if err != nil || strings.ContainsAny(text, "\u0085\u2028\u2029") || strings.HasSuffix(text, "\n\n") {
			return strconv.Quote(text)
		}
		return strings.TrimSuffix(string(out), "\n")
	})
}

var zeroUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

// FormatDuration writes a duration as people do: "11h", not "11h0m0s".
func FormatDuration(d time.Duration) string { return zeroUnits.ReplaceAllString(d.String(), "$1") }

// lines writes the field, without line ends. The first line starts with lead, and the rest are aligned with it.
func (f field) lines(lead string) []string {
	if f.value == "" {
		return nil
	}
	lines := strings.Split(lead+f.key+": "+f.value, "\n")
	for i := 1; i < len(lines); i++ {
		lines[i] = blank(lead) + lines[i]
	}
	return lines
}

// lines writes the entry as an item of a block list whose dashes are indented that far.
func (e Entry) lines(indent int) []string {
	var lines []string
	lead := strings.Repeat(" ", indent) + "- "
	for _, f := range e.fields() {
		if lines = append(lines, f.lines(lead)...); len(lines) > 0 {
			lead = blank(lead)
		}
	}
	return lines
}

func blank(lead string) string { return strings.Repeat(" ", len(lead)) }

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
