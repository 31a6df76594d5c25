package gitfiles

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v2"
)

// A Chart is what a Helm chart's files show without rendering it.
type Chart struct {
	// DefaultTag is the chart's appVersion, if a template falls back to that. Otherwise it is "".
	DefaultTag string
	// used holds the dotted names that its templates refer to. The empty name stands for all values.
	used []string
}

var (
	// valuesReference matches .Values.image.tag and the like, and also a bare .Values or "Values".
	valuesReference   = regexp.MustCompile(`[."]Values\b((?:\.\w+)*)`)
	appVersionDefault = regexp.MustCompile(`default\s+\$?\.Chart\.AppVersion`)
	// valuesMethods look like values, but are methods that reach any value.
	valuesMethods = []string{"AsMap", "PathValue", "Table", "YAML"}
)

// Chart reads the chart in a directory. The error matches fs.ErrNotExist if there is none.
func (t Tree) Chart(dir string) (*Chart, error) {
	name := Join(dir, "Chart.yaml")
	text, err := t.Read(name)
	if err != nil {
		return nil, err
	}
	var metadata struct {
		AppVersion   string     `yaml:"appVersion"`
		Dependencies []struct{} `yaml:"dependencies"`
	}
	if yaml.Unmarshal([]byte(text), &metadata) != nil {
		return nil, malformed(name)
	}

	chart := &Chart{}
	// A dependency may be a library, whose templates can read any value.
	seesAll := len(metadata.Dependencies) == 0
	// Every file counts, since a template can evaluate other files, and values too.
	for _, name := range t.Under(dir) {
		file := t.Lookup(name)
		if file.Unreadable != "" || strings.HasPrefix(name, Join(dir, "charts")+"/") || name == Join(dir, "requirements.yaml") {
			seesAll = false
		}
		chart.NoteUses(file.Text)
		if appVersionDefault.MatchString(file.Text) {
			chart.DefaultTag = metadata.AppVersion
		}
	}
	if !seesAll {
		chart.used = append(chart.used, "")
	}
	return chart, nil
}

// NoteUses records the values that a text refers to, in case the chart evaluates it as a template.
func (c *Chart) NoteUses(text string) {
	for _, match := range valuesReference.FindAllStringSubmatch(text, -1) {
		name := strings.TrimPrefix(match[1], ".")
		if slices.Contains(valuesMethods, name) {
			name = ""
		}
		c.used = append(c.used, name)
	}
}

// MayRead is false only if the chart certainly does not read the value with a dotted name.
func (c *Chart) MayRead(name string) bool {
	return slices.ContainsFunc(c.used, func(used string) bool {
		return used == "" || used == name || strings.HasPrefix(name, used+".") || strings.HasPrefix(name, used+"[")
	})
}
