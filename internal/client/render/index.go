package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"gopkg.in/yaml.v2"
)

var errMalformedIndex = errors.New("its index.yaml is malformed")

// An index is the text of a Helm repository's index.yaml.
type index string

// largeIndex is the size from which only one chart's part of an index is parsed. Parsing takes 20 times a text's size.
const largeIndex = 1 << 20

// archives returns the URL of each version of a chart.
func (i index) archives(name string) (map[string]string, error) {
	var parsed struct {
		Entries map[string][]struct {
			Version string
			URLs    []string
		}
	}
	var err error
	switch {
	case strings.HasPrefix(string(i), `{"`):
		err = json.Unmarshal([]byte(i), &parsed)
	case len(i) < largeIndex:
		err = yaml.Unmarshal([]byte(i), &parsed)
	default:
		err = yaml.Unmarshal([]byte("entries:\n"+i.section(name)), &parsed)
	}
	if err != nil {
		return nil, errMalformedIndex
	}
	urls := map[string]string{}
	for _, entry := range parsed.Entries[name] {
		if len(entry.URLs) > 0 {
			urls[entry.Version] = entry.URLs[0]
		}
	}
	if len(urls) == 0 {
		return nil, errors.New("it has no chart of that name")
	}
	return urls, nil
}

// section returns the lines of one chart, which end before the next key that is indented no further than its own.
func (i index) section(name string) string {
	var section strings.Builder
	_, entries, _ := strings.Cut(string(i), "entries:")
	keyIndent := 0
	for line := range strings.Lines(entries) {
		text := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if text != "" {
			keyIndent = cmp.Or(keyIndent, indent)
		}
		isKey := text != "" && indent <= keyIndent && !strings.HasPrefix(text, "-")
		if isKey && section.Len() > 0 {
			break
		}
		if section.Len() > 0 || isKey && strings.Trim(text, `"':`) == name {
			section.WriteString(line)
		}
	}
	return section.String()
}

// chooseVersion returns the version that is wanted, or else the highest in that range, as Argo CD does.
func chooseVersion(versions []string, wanted string) (string, error) {
	if slices.Contains(versions, wanted) {
		return wanted, nil
	}
	var highest *semver.Version
	if constraint, err := semver.NewConstraint(cmp.Or(wanted, "*")); err == nil {
		for _, text := range versions {
			version, err := semver.NewVersion(strings.ReplaceAll(text, "_", "+"))
			if err == nil && constraint.Check(version) && (highest == nil || version.GreaterThan(highest)) {
				highest = version
			}
		}
	}
	if highest == nil {
		return "", fmt.Errorf("it has no version %q of that chart", wanted)
	}
	return highest.Original(), nil
}
