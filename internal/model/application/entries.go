package application

import (
	"maps"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// listKeys names, for each tool, the list that both the configuration and the updater write to.
var listKeys = map[updater.Tool]string{updater.Helm: "parameters", updater.Kustomize: "images", updater.Plugin: "env"}

// ListKey returns the key of the list that the updater writes to in a tool's object.
func ListKey(tool updater.Tool) string { return listKeys[tool] }

// An entry is a Helm parameter, a Kustomize image or a plugin variable.
type entry struct {
	updater.Entry
	// occurrence counts the earlier entries of the same name.
	occurrence int
	// fields is the JSON of a Helm parameter or a plugin variable. It is nil for a Kustomize image.
	fields object.Object
	// text is the JSON string of a Kustomize image.
	text string
}

type entries []entry

func entriesOf(source object.Object, tool updater.Tool) entries {
	var list entries
	settings := source.Child(string(tool))
	for _, text := range settings.GetStrings(listKeys[tool]) {
		list = append(list, entry{Entry: updater.ParseKustomizeImage(text), text: text})
	}
	for _, fields := range settings.Children(listKeys[tool]) {
		parsed := updater.Entry{Name: fields.GetString("name"), Value: fields.GetString("value")}
		list = append(list, entry{Entry: parsed, fields: fields})
	}
	seen := map[string]int{}
	for i := range list {
		list[i].occurrence = seen[list[i].Name]
		seen[list[i].Name]++
	}
	return list
}

// EntryNames returns the names of an Application's Helm parameters, Kustomize images and plugin variables.
func EntryNames(app object.Object) []string {
	var names []string
	for _, source := range SourcesOf(app) {
		for _, tool := range updater.Tools {
			for _, e := range entriesOf(source, tool) {
				names = append(names, e.Name)
			}
		}
	}
	return names
}

// SetEntry writes one entry as the updater does, if the Application has that source.
func SetEntry(app object.Object, sourceIndex int, tool updater.Tool, e updater.Entry) {
	source := at(SourcesOf(app), sourceIndex)
	if source == nil {
		return
	}
	others := slices.DeleteFunc(entriesOf(source, tool), func(other entry) bool { return other.Name == e.Name })
	append(others, newUpdaterEntry(tool, e)).store(source, tool)
}

// DropEntries removes from an Application the lists that the updater may write to.
func DropEntries(app object.Object) {
	for _, source := range SourcesOf(app) {
		for tool, key := range listKeys {
			delete(source.Child(string(tool)), key)
		}
	}
}

// newUpdaterEntry returns an entry in the form in which the updater writes it.
func newUpdaterEntry(tool updater.Tool, e updater.Entry) entry {
	switch tool {
	case updater.Helm:
		return entry{Entry: e, fields: object.Object{"name": e.Name, "value": e.Value, "forceString": true}}
	case updater.Kustomize:
		return entry{Entry: e, text: e.KustomizeImage()}
	default:
		return entry{Entry: e, fields: object.Object{"name": e.Name, "value": e.Value}}
	}
}

// store writes the list into a source, unless the source already has the same list.
func (list entries) store(source object.Object, tool updater.Tool) {
	identical := func(a, b entry) bool { return a.text == b.text && reflect.DeepEqual(a.fields, b.fields) }
	if slices.EqualFunc(list, entriesOf(source, tool), identical) {
		return
	}
	var texts []string
	var objects []object.Object
	for _, e := range list {
		texts = append(texts, e.text)
		objects = append(objects, e.fields.Clone())
	}
	settings := source.Ensure(string(tool))
	if tool == updater.Kustomize {
		settings.SetStrings(listKeys[tool], texts)
	} else {
		settings.SetChildren(listKeys[tool], objects)
	}
}

// index returns the position of the entry that has e's name and occurrence, or none.
func (list entries) index(e entry) int {
	return slices.IndexFunc(list, func(other entry) bool {
		return other.Name == e.Name && other.occurrence == e.occurrence
	})
}

// startingValueIndex returns the position of the declared entry that one of the updater's entries replaces, or none.
// Two Kustomize images stand side by side if each has a name of its own, or if a tracked image owns only one of them.
func (list entries) startingValueIndex(override entry, tracked []updater.Tracked) int {
	return list.replacedIndex(override, func(e entry) bool {
		return e.HasOwnName() && override.HasOwnName() || slices.ContainsFunc(tracked, func(image updater.Tracked) bool {
			return image.Owns(updater.Kustomize, e.Entry) != image.Owns(updater.Kustomize, override.Entry)
		})
	})
}

// deployingIndex returns the position of the entry that stands for one which an image writes, or none.
// It does not depend on the order of the list, which a plan does not know.
func (list entries) deployingIndex(image updater.Tracked, tool updater.Tool, written string) int {
	found := list.index(entry{Entry: updater.Entry{Name: written}})
	if found != none || tool != updater.Kustomize {
		return found
	}
	for i, other := range list {
		if image.Owns(tool, other.Entry) && (found == none || other.Name < list[found].Name) {
			found = i
		}
	}
	return found
}

// replacedIndex returns the position of the entry with an override's name. Without one, it returns that of a Kustomize
// image of the same repository for which stays is false, or none.
func (list entries) replacedIndex(override entry, stays func(entry) bool) int {
	sameName := list.index(override)
	if sameName != none || override.fields != nil {
		return sameName
	}
	repository := updater.ParseReference(override.Value).Repository
	return slices.IndexFunc(list, func(e entry) bool { return updater.ParseReference(e.Value).Repository == repository && !stays(e) })
}

// equal compares the fields that the schema has.
func (e entry) equal(other entry) bool {
	return e.Entry == other.Entry && e.forceString() == other.forceString()
}

func (e entry) forceString() bool { return e.fields["forceString"] == true }

// couldBeFromUpdater reports whether the entry has the updater's form. The updater always sets Helm's forceString.
func (e entry) couldBeFromUpdater(tool updater.Tool) bool {
	return tool != updater.Helm || e.forceString()
}

// replacedBy returns want, with those fields of e that the schema lacks.
func (e entry) replacedBy(want entry) entry {
	if e.fields != nil {
		fields := maps.Clone(e.fields)
		delete(fields, "value")
		delete(fields, "forceString")
		maps.Copy(fields, want.fields)
		want.fields = fields
	}
	return want
}
