package gitfiles

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	yamlv2 "gopkg.in/yaml.v2"
	yamlv3 "gopkg.in/yaml.v3"
)

// Values are Helm values by dotted name, such as "image.tag" or "sidecars[0].image".
// Each is the text as it is written, so the tag 1.10 does not become the number 1.1.
type Values map[string]string

// A ValuesFile is a file of Helm values.
type ValuesFile struct {
	Path string
	// Values are those of the first document, which is all that the updater and Helm 3 read.
	Values Values
	// Later are those of any further documents, which Helm 4 lays over the first.
	Later Values
}

// ValuesFile reads a file of Helm values. One that does not exist yet has none.
func (t Tree) ValuesFile(name string) (ValuesFile, error) {
	file := ValuesFile{Path: name, Values: Values{}, Later: Values{}}
	text, err := t.Read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	// Helm's parser is this one. It resolves anchors and merge keys, and lets the last of two equal keys win.
	decoder := yamlv2.NewDecoder(strings.NewReader(text))
	for into := file.Values; ; into = file.Later {
		var document map[string]value
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return file, nil
		}
		if err != nil {
			return file, malformed(name)
		}
		// A key that is itself dotted comes last, since the updater prefers it to the nested one.
		for _, dotted := range []bool{false, true} {
			for key, child := range document {
				if strings.Contains(key, ".") == dotted {
					child.flatten(into, key)
				}
			}
		}
	}
}

// A value is any YAML value, with its scalars kept as text.
type value struct {
	text     string
	elements []value
	fields   map[string]value
}

// UnmarshalYAML takes the first shape that fits.
func (v *value) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(&v.text) == nil || unmarshal(&v.elements) == nil {
		return nil
	}
	return unmarshal(&v.fields)
}

// maxNameBytes is far more than the name of any image's value has. Longer names would take memory
// by the square of a file's depth.
const maxNameBytes = 512

func (v value) flatten(into Values, name string) {
	if len(name) > maxNameBytes {
		return
	}
	for key, child := range v.fields {
		child.flatten(into, name+"."+key)
	}
	for i, element := range v.elements {
		element.flatten(into, fmt.Sprintf("%s[%d]", name, i))
	}
	if v.fields == nil && v.elements == nil {
		into[name] = v.text
	}
}

// indexedKey matches one step of a dotted name that selects from a list, such as "sidecars[0]".
var indexedKey = regexp.MustCompile(`^(.*)\[(\d+)\]$`)

// CheckSettable says why the updater would fail to set a dotted name in the text of a values file, or returns nil.
// The updater creates missing keys, but it does not change the kind of a value that is there.
func CheckSettable(text, name string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	var document yamlv3.Node
	if yamlv3.Unmarshal([]byte(text), &document) != nil {
		return errors.New("the file is not valid YAML")
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yamlv3.MappingNode {
		return errors.New("the file has no keys at its top, and is not empty either")
	}
	node := document.Content[0]
	if field(node, name) != nil {
		return nil
	}
	steps := strings.Split(name, ".")
	for i, step := range steps {
		reached := strings.Join(steps[:i+1], ".")
		key, index := step, -1
		if match := indexedKey.FindStringSubmatch(step); match != nil {
			key = match[1]
			index, _ = strconv.Atoi(match[2])
		}
		node = field(node, key)
		switch {
		case node == nil:
			return nil
		case index < 0:
		case node.Kind != yamlv3.SequenceNode || index >= len(node.Content):
			return fmt.Errorf("the file has no element %s", reached)
		default:
			node = node.Content[index]
		}
		if reached != name && node.Kind != yamlv3.MappingNode {
			return fmt.Errorf("%s is not a map", reached)
		}
	}
	if node.Kind != yamlv3.ScalarNode {
		return fmt.Errorf("%s is a map or a list", name)
	}
	return nil
}

// field returns the value of a map's key, or nil. Like the updater, it follows an alias but no merge key.
func field(mapping *yamlv3.Node, key string) *yamlv3.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value != key {
			continue
		}
		found := mapping.Content[i+1]
		if found.Kind == yamlv3.AliasNode {
			return found.Alias
		}
		return found
	}
	return nil
}
