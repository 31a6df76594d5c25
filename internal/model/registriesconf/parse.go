package registriesconf

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	yaml2 "gopkg.in/yaml.v2"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// file is decoded with the updater's own YAML library, so that `yes`, merge keys and repeated keys mean the same.
type file struct {
	Entries Config `yaml:"registries"`
}

// Parse reads a file as strictly as that version of the updater; an unknown version counts as the latest.
// The error is a finding that names the line.
func Parse(text string, version updater.Version) (Config, error) {
	var f file
	err := yaml2.UnmarshalStrict([]byte(text), &f)
	if err != nil {
		return nil, invalidFile(describeYAMLError(err))
	}
	doc, err := newDocument(text)
	if err != nil {
		return nil, err
	}
	for i, item := range doc.items() {
		for _, key := range []string{"ca_file", "ca_data"} {
			keyNode, _ := findKey(item, key)
			if keyNode != nil && version.Before(1, 3, 0) {
				return nil, invalidFile(fmt.Sprintf("line %d: the key %s needs updater 1.3.0, and this is %s.",
					keyNode.Line, key, version))
			}
		}
		key, problem := f.Entries[i].startupError(f.Entries[:i])
		if problem != "" {
			keyNode, _ := findKey(item, key)
			return nil, invalidFile(fmt.Sprintf("line %d: %s", cmp.Or(keyNode, item).Line, problem))
		}
	}
	return f.Entries, nil
}

// ParseLenient reads a file's entries even if the updater would refuse it, for instance for an unknown key.
func ParseLenient(text string) (Config, error) {
	var f file
	err := yaml2.Unmarshal([]byte(text), &f)
	if err != nil {
		return nil, invalidFile(describeYAMLError(err))
	}
	return f.Entries, nil
}

// startupError returns the wrong key and the problem if the updater would refuse e, given the entries before it.
func (e Entry) startupError(earlier Config) (key, problem string) {
	withoutPrefix := slices.IndexFunc(earlier, func(e Entry) bool { return e.Prefix == "" })
	earlierDefault := slices.IndexFunc(earlier, func(e Entry) bool { return e.Default })
	switch {
	case e.Name == "":
		return "name", "the entry has no name."
	case e.APIURL == "":
		return "api_url", fmt.Sprintf("%q has no api_url.", e.Name)
	case e.Prefix == "" && withoutPrefix >= 0:
		return "prefix", fmt.Sprintf("%q needs a prefix: only one entry may have none, and %q has none.",
			e.Name, earlier[withoutPrefix].Name)
	case e.Default && earlierDefault >= 0:
		return "default", fmt.Sprintf("%q cannot be the default: only one entry may be, and %q is.",
			e.Name, earlier[earlierDefault].Name)
	case e.TagSortMode != "" && !slices.Contains(SortModes, strings.ToLower(e.TagSortMode)):
		return "tagsortmode", fmt.Sprintf("%q is not a tag sort mode. Write one of %q.", e.TagSortMode, SortModes)
	case e.CAData != "" && !e.Insecure && !hasCertificate(e.CAData):
		return "ca_data", fmt.Sprintf("the ca_data of %q holds no PEM certificate.", e.Name)
	}
	return "", ""
}

func hasCertificate(text string) bool { return x509.NewCertPool().AppendCertsFromPEM([]byte(text)) }

func invalidFile(problem string) *finding.Finding {
	return newFault("", finding.RegistriesConfInvalid, "The updater would not start with this %s: %s", FileName, problem)
}

var (
	unknownKey  = regexp.MustCompile(`^(line \d+): field (.*) not found in type registriesconf\.(\w+)`)
	repeatedKey = regexp.MustCompile(`^(line \d+): field (.*) already set in type`)
	wrongType   = regexp.MustCompile(`(?s)^(line \d+): cannot unmarshal .* into (\S+)$`)
	// expectedValues describes each Go type of the file in the user's terms.
	expectedValues = map[string]string{
		"bool":                  "true or false, without quotes",
		"int":                   "a number, without quotes",
		"string":                "text",
		"time.Duration":         `a duration such as 5h or 30m (there is no "d")`,
		"registriesconf.Entry":  "an entry, with a name and an api_url",
		"registriesconf.Config": "a list",
		"registriesconf.file":   `a map with the key "registries"`,
	}
)

// describeYAMLError restates the library's first error in the file's terms. It quotes no value from the file.
func describeYAMLError(err error) string {
	typeErr, isTypeErr := errors.AsType[*yaml2.TypeError](err)
	if !isTypeErr {
		return "it is not YAML: " + strings.TrimPrefix(err.Error(), "yaml: ") + "."
	}
	first := typeErr.Errors[0]
	unknown := unknownKey.FindStringSubmatch(first)
	repeated := repeatedKey.FindStringSubmatch(first)
	mistyped := wrongType.FindStringSubmatch(first)
	switch {
	case unknown != nil:
		line, key, goType := unknown[1], unknown[2], unknown[3]
		known := []string{listKey}
		if goType == "Entry" {
			known = entryKeys()
		}
		return fmt.Sprintf("%s: %q is not a key.%s", line, key, updater.DidYouMean(key, known))
	case repeated != nil:
		return fmt.Sprintf("%s: the key %q is repeated.", repeated[1], repeated[2])
	case mistyped != nil:
		return fmt.Sprintf("%s: the value must be %s.", mistyped[1], expectedValues[mistyped[2]])
	}
	return first + "."
}
