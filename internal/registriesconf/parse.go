package registriesconf

import (
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	yaml2 "gopkg.in/yaml.v2"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// file is decoded with the updater's own YAML library, so that `yes`, merge keys and repeated keys mean the same.
type file struct {
	Entries Config `yaml:"registries"`
}

// Parse reads a file as strictly as that version of the updater; an unknown version counts as the latest.
// The error is an *updater.Fault that names the line.
func Parse(text string, version updater.Version) (Config, error) {
	var f file
	if err := yaml2.UnmarshalStrict([]byte(text), &f); err != nil {
		return nil, invalid(explain(err))
	}
	doc, err := newDocument(text)
	if err != nil {
		return nil, err
	}
	for i, item := range doc.items() {
		for _, key := range []string{"ca_file", "ca_data"} {
			if at, _ := pair(item, key); at != nil && version.Before(1, 3, 0) {
				return nil, invalid(fmt.Sprintf("line %d: the key %s needs updater 1.3.0, and this is %s.", at.Line, key, version))
			}
		}
		if key, problem := f.Entries[i].refusal(f.Entries[:i]); problem != "" {
			if at, _ := pair(item, key); at != nil {
				item = at
			}
			return nil, invalid(fmt.Sprintf("line %d: %s", item.Line, problem))
		}
	}
	return f.Entries, nil
}

// Skim reads the entries of a file that the updater may refuse, for an unknown key or a broken rule.
func Skim(text string) (Config, error) {
	var f file
	if err := yaml2.Unmarshal([]byte(text), &f); err != nil {
		return nil, invalid(explain(err))
	}
	return f.Entries, nil
}

// refusal gives the key at fault and the cause, if the updater refuses e after the earlier entries.
func (e Entry) refusal(earlier Config) (key, problem string) {
	bare := slices.IndexFunc(earlier, func(e Entry) bool { return e.Prefix == "" })
	preferred := slices.IndexFunc(earlier, func(e Entry) bool { return e.Default })
	switch {
	case e.Name == "":
		return "name", "the entry has no name."
	case e.APIURL == "":
		return "api_url", fmt.Sprintf("%q has no api_url.", e.Name)
	case e.Prefix == "" && bare >= 0:
		return "prefix", fmt.Sprintf("%q needs a prefix: only one entry may have none, and %q has none.", e.Name, earlier[bare].Name)
	case e.Default && preferred >= 0:
		return "default", fmt.Sprintf("%q cannot be the default: only one entry may be, and %q is.", e.Name, earlier[preferred].Name)
	case e.TagSortMode != "" && !slices.Contains(SortModes, strings.ToLower(e.TagSortMode)):
		return "tagsortmode", fmt.Sprintf("%q is not a tag sort mode. Write one of %q.", e.TagSortMode, SortModes)
	case e.CAData != "" && !e.Insecure && !hasCertificate(e.CAData):
		return "ca_data", fmt.Sprintf("the ca_data of %q holds no PEM certificate.", e.Name)
	}
	return "", ""
}

func hasCertificate(text string) bool { return x509.NewCertPool().AppendCertsFromPEM([]byte(text)) }

func invalid(problem string) *updater.Fault {
	return &updater.Fault{Code: codes.RegistriesConfInvalid, Message: fmt.Sprintf("The updater would not start with this %s: %s", FileName, problem)}
}

var (
	unknownKey  = regexp.MustCompile(`^(line \d+): field (.*) not found in type registriesconf\.(\w+)`)
	repeatedKey = regexp.MustCompile(`^(line \d+): field (.*) already set in type`)
	wrongType   = regexp.MustCompile(`(?s)^(line \d+): cannot unmarshal .* into (\S+)$`)
	typeNames   = map[string]string{
		"bool": "true or false, without quotes", "int": "a number, without quotes", "string": "text",
		"time.Duration":    `a duration such as 5h or 30m (there is no "d")`,
		"registriesconf.Entry": "an entry, with a name and an api_url", "registriesconf.Config": "a list", "registriesconf.file": `a map with the key "registries"`,
	}
)

// explain words the library's first complaint in the file's terms, and quotes no value from it.
func explain(err error) string {
	var typeErr *yaml2.TypeError
	if !errors.As(err, &typeErr) {
		return "it is not YAML: " + strings.TrimPrefix(err.Error(), "yaml: ") + "."
	}
	first := typeErr.Errors[0]
	if m := unknownKey.FindStringSubmatch(first); m != nil {
		known := []string{listKey}
		if m[3] == "Entry" {
			known = keys()
		}
		return fmt.Sprintf("%s: %q is not a key.%s", m[1], m[2], updater.DidYouMean(m[2], known))
	}
	if m := repeatedKey.FindStringSubmatch(first); m != nil {
		return fmt.Sprintf("%s: the key %q is repeated.", m[1], m[2])
	}
	if m := wrongType.FindStringSubmatch(first); m != nil {
		return fmt.Sprintf("%s: the value must be %s.", m[1], typeNames[m[2]])
	}
	return first + "."
}
