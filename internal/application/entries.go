package application

import (
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// listKeys names the list that the updater shares with us in each tool's object.
var listKeys = map[updater.Tool]string{updater.Helm: "parameters", updater.Kustomize: "images", updater.Plugin: "env"}

// An entry is an element of a shared list.
type entry struct {
	updater.Entry
	// repeat counts the earlier entries of the same name.
	repeat int
	// fields is the element of a list of objects. It is nil for Kustomize.
	fields object.Object
	// text is the element of Kustomize's list.
	text string
}

type entries []entry

func entriesOf(source object.Object, tool updater.Tool) entries {
	var list entries
	holder := source.Child(string(tool))
	for _, text := range holder.GetStrings(listKeys[tool]) {
		list = append(list, entry{Entry: updater.ParseKustomizeImage(text), text: text})
	}
	for _, fields := range holder.Children(listKeys[tool]) {
		list = append(list, entry{Entry: updater.Entry{Name: fields.GetString("name"), Value: fields.GetString("value")}, fields: fields})
	}
	seen := map[string]int{}
	for i := range list {
		list[i].repeat = seen[list[i].Name]
		seen[list[i].Name]++
	}
	return list
}

// DropEntries removes from an Application the lists that the updater may write to.
func DropEntries(app object.Object) {
	for _, source := range sourcesOf(specWithSourceList(app)) {
		for tool, key := range listKeys {
			delete(source.Child(string(tool)), key)
		}
	}
}

// written returns an entry as the updater writes it.
func written(tool updater.Tool, e updater.Entry) entry {
	switch tool {
	case updater.Helm:
		return entry{Entry: e, fields: object.Object{"name": e.Name, "value": e.Value, "forceString": true}}
	case updater.Kustomize:
		return entry{Entry: e, text: e.KustomizeImage()}
	default:
		return entry{Entry: e, fields: object.Object{"name": e.Name, "value": e.Value}}
	}
}

// store writes the list into a source, unless that holds it already.
func (list entries) store(source object.Object, tool updater.Tool) {
	if slices.EqualFunc(list, entriesOf(source, tool), func(a, b entry) bool { return a.text == b.text && reflect.DeepEqual(a.fields, b.fields) }) {
		return
	}
	var texts []string
	var objects []object.Object
	for _, e := range list {
		texts, objects = append(texts, e.text), append(objects, e.fields.Clone())
	}
	if holder := source.Ensure(string(tool)); tool == updater.Kustomize {
		holder.SetStrings(listKeys[tool], texts)
	} else {
		holder.SetChildren(listKeys[tool], objects)
	}
}

// index returns the position of e's namesake, or none.
func (list entries) index(e entry) int {
	return slices.IndexFunc(list, func(other entry) bool { return other.Name == e.Name && other.repeat == e.repeat })
}

// starting returns the position of the entry that is the starting value of one of the updater's, or none.
// The updater replaces a Kustomize image of the same repository, under whatever name.
func (list entries) starting(e entry) int {
	if i := list.index(e); i != none || e.fields != nil {
		return i
	}
	repository := updater.ParseReference(e.Value).Repository
	return slices.IndexFunc(list, func(other entry) bool { return updater.ParseReference(other.Value).Repository == repository })
}

func (e entry) means(other entry) bool {
	return e.Entry == other.Entry && e.forceString() == other.forceString()
}

func (e entry) forceString() bool { return e.fields["forceString"] == true }

// mayBeWritten reports whether the updater could have written the entry: it always forces a Helm value to a string.
func (e entry) mayBeWritten(tool updater.Tool) bool { return tool != updater.Helm || e.forceString() }
