package gitfiles

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "gopkg.in/yaml.v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// The functions of this file make the updater's edit for one image, each to the text of one kind of target.
// They leave every other line as it is.

// WriteValues sets an image's entries in a file of Helm values.
func WriteValues(text string, image updater.Tracked, version string) (string, error) {
	d := draft{text: text}
	for _, entry := range image.Writes(updater.Helm, version) {
		if err := CheckSettable(d.text, entry.Name); err != nil {
			return "", err
		}
		path := []step{{key: entry.Name}}
		if d.get(path...) == nil {
			path = stepsOf(entry.Name)
		}
		// A chart that names no registry in this value adds its own.
		if old := d.get(path...); old != nil && hasRegistry(entry.Value) && !hasRegistry(old.Value) {
			_, entry.Value, _ = strings.Cut(entry.Value, "/")
		}
		d.set(nodeOf(entry.Value), path...)
	}
	return d.text, d.err
}

// hasRegistry is the updater's test, which takes only a host with a dot for a registry.
func hasRegistry(image string) bool {
	host, _, hasPath := strings.Cut(image, "/")
	return hasPath && strings.Contains(host, ".")
}

// stepsOf splits a dotted name, such as "sidecars[0].image".
func stepsOf(name string) []step {
	var path []step
	for key := range strings.SplitSeq(name, ".") {
		if match := indexedKey.FindStringSubmatch(key); match != nil {
			index, _ := strconv.Atoi(match[2]) // The pattern allows only digits.
			path = append(path, step{key: match[1]}, step{index: index})
		} else {
			path = append(path, step{key: key})
		}
	}
	return path
}

// WriteKustomization sets an image's entry among the images of a kustomization.
func WriteKustomization(text string, image updater.Tracked, version string) (string, error) {
	d := draft{text: text}
	images, name := step{key: "images"}, cmp.Or(image.Kustomize.Name, image.Name())
	index, found := d.find(fieldIs("name", name), images)
	if found && image.Kustomize.Name == "" {
		// The updater replaces the whole entry.
		d.remove("newName", images, step{index: index})
	} else if image.Kustomize.Name == "" {
		index, found = d.find(fieldIs("newName", image.Name()), images)
	}
	entry := step{index: index}
	if !found {
		d.set(nodeOf(name), images, entry, step{key: "name"})
	}
	if image.Kustomize.Name != "" {
		d.set(nodeOf(image.Name()), images, entry, step{key: "newName"})
	}
	tag, digest, _ := strings.Cut(version, "@")
	d.set(nodeOf(tag), images, entry, step{key: "newTag"})
	if digest == "" {
		d.remove("digest", images, entry)
	} else {
		d.set(nodeOf(digest), images, entry, step{key: "digest"})
	}
	return d.text, d.err
}

// OverrideLists names the list that takes the images, in each tool's block of a source or an override file.
var OverrideLists = map[updater.Tool]string{updater.Helm: "parameters", updater.Kustomize: "images", updater.Plugin: "env"}

// An overrideParameter is a Helm parameter or a plugin's variable, as the updater spells it in an override file.
type overrideParameter struct {
	Name        string `yaml:"name"`
	Value       string `yaml:"value"`
	ForceString bool   `yaml:"forcestring,omitempty"`
}

// WriteOverrides sets entries in an override file.
func WriteOverrides(text string, tool updater.Tool, entries []updater.Entry) (string, error) {
	d := draft{text: text}
	block, list := step{key: string(tool)}, step{key: OverrideLists[tool]}
	for _, entry := range entries {
		if tool == updater.Kustomize {
			index, _ := d.find(func(image *yamlv3.Node) bool {
				return updater.ParseKustomizeImage(image.Value).Name == entry.Name
			}, block, list)
			d.set(nodeOf(entry.KustomizeImage()), block, list, step{index: index})
		} else if index, found := d.find(fieldIs("name", entry.Name), block, list); found {
			d.set(nodeOf(entry.Value), block, list, step{index: index}, step{key: "value"})
		} else {
			d.set(nodeOf(overrideParameter{entry.Name, entry.Value, tool == updater.Helm}), block, list, step{index: index})
		}
	}
	return d.text, d.err
}

// find returns the index of the first matching element of the list at a path, or else the index after its last.
func (d *draft) find(matches func(*yamlv3.Node) bool, path ...step) (index int, found bool) {
	elements := updater.Deref(d.get(path...)).Content
	if index = slices.IndexFunc(elements, matches); index < 0 {
		return len(elements), false
	}
	return index, true
}

func fieldIs(key, value string) func(*yamlv3.Node) bool {
	return func(element *yamlv3.Node) bool { return updater.Deref(field(element, key)).Value == value }
}
