package registriesconf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Put returns the file with e in place of the entry that has its ID, or with e added at the end. Every other line
// stays as it is. It fails with a finding if that version of the updater would refuse the result.
func Put(text string, e Entry, version updater.Version) (string, error) {
	entries, doc, err := parseForEdit(text)
	if err != nil {
		return "", err
	}
	want := slices.Clone(entries)
	i := entries.index(e.ID())
	if i < 0 {
		return firstCorrect(text, append(want, e), version, doc.apply(doc.appendEntry(e)))
	}
	if entries[i].Same(e) {
		return firstCorrect(text, want, version, text)
	}
	want[i] = e
	start, end := doc.itemLines(i)
	keysChanged := doc.apply(doc.changeKeys(i, entries[i], e)...)
	entryRewritten := doc.apply(edit{start, end, e.lines(doc.indent())})
	return firstCorrect(text, want, version, keysChanged, entryRewritten)
}

// Remove returns the file without the entry that has an ID. It keeps other lines and fails as Put does.
func Remove(text, id string, version updater.Version) (string, error) {
	entries, doc, err := parseForEdit(text)
	if err != nil {
		return "", err
	}
	i := entries.index(id)
	if i < 0 {
		return text, nil
	}
	start, end := doc.itemLines(i)
	return firstCorrect(text, slices.Delete(entries, i, i+1), version, doc.apply(edit{start: start, end: end}))
}

// parseForEdit returns a file's entries, and a document whose items correspond to them one to one.
func parseForEdit(text string) (Config, document, error) {
	entries, err := ParseLenient(text)
	if err != nil {
		return nil, document{}, err
	}
	doc, err := newDocument(text)
	if err == nil {
		doc, err = doc.inBlockStyle()
	}
	if err == nil && len(doc.items()) != len(entries) {
		err = errSharedYAML
	}
	return entries, doc, err
}

var errSharedYAML = errors.New("the entry cannot be changed alone, because other parts of " + FileName +
	" share its YAML through an anchor or a merge key. Write their values out in full, then apply again")

// firstCorrect returns the first candidate text that parses to the wanted entries, so that no edit harms another entry.
func firstCorrect(original string, want Config, version updater.Version, candidates ...string) (string, error) {
	for _, candidate := range candidates {
		got, err := ParseLenient(candidate)
		if err != nil || !slices.EqualFunc(got, want, Entry.Same) {
			continue
		}
		_, err = Parse(candidate, version)
		if err == nil {
			return candidate, nil
		}
		// A mistake that was there before is reported with the line number that the user can see.
		_, originalErr := Parse(original, version)
		return "", cmp.Or(originalErr, fmt.Errorf("%w That is how the file would be after this change", err))
	}
	return "", errSharedYAML
}

func (d document) appendEntry(e Entry) edit {
	lines := e.lines(d.indent())
	if d.list() == nil {
		lines = append([]string{listKey + ":"}, lines...)
	}
	return edit{d.end(), d.end(), lines}
}

// changeKeys rewrites only the keys of an item that differ, so that its order, spelling and comments stay.
func (d document) changeKeys(index int, from, to Entry) []edit {
	item := d.items()[index]
	if item.Kind != yaml.MappingNode || item.Style&yaml.FlowStyle != 0 {
		return nil
	}
	_, itemEnd := d.itemLines(index)
	column := item.Content[0].Column - 1
	var replaced, added []edit
	for i, f := range to.fields() {
		if f == from.fields()[i] {
			continue
		}
		key, value := findKey(item, f.key)
		if key == nil {
			added = append(added, edit{itemEnd, itemEnd, f.lines(strings.Repeat(" ", column))})
			continue
		}
		start, end := key.Line-1, itemEnd
		nextKey := slices.Index(item.Content, key) + 2
		if nextKey < len(item.Content) {
			end = d.skipCommentsBefore(item.Content[nextKey].Line-1, column)
		}
		replaced = append(replaced, edit{start, end, f.replacementLines(d.lines[start][:column], value.LineComment)})
	}
	return append(replaced, added...)
}

// replacementLines renders a key that the file has already. It keeps the start of the old line, and its comment.
func (f field) replacementLines(linePrefix, comment string) []string {
	lines := f.lines(linePrefix)
	switch {
	case len(lines) == 0 && strings.TrimSpace(linePrefix) != "":
		return []string{strings.TrimRight(linePrefix, " ")} // The key is removed, but the item's dash must stay.
	case len(lines) == 1 && comment != "":
		lines[0] += " " + strings.TrimSpace(comment)
	}
	return lines
}
