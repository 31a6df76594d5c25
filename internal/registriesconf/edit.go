package registriesconf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// Put returns the file with e in place of the entry with its ID, or added at the end. Every other line
// stays as it is. It fails, with an *updater.Fault, if that version of the updater would refuse the result.
func Put(text string, e Entry, version updater.Version) (string, error) {
	entries, doc, err := open(text)
	if err != nil {
		return "", err
	}
	want := slices.Clone(entries)
	switch i := entries.index(e.ID()); {
	case i < 0:
		return settle(text, append(want, e), version, doc.with(doc.add(e)))
	case entries[i].Same(e):
		return settle(text, want, version, text)
	default:
		want[i] = e
		start, end := doc.span(i)
		return settle(text, want, version, doc.with(doc.change(i, entries[i], e)...), doc.with(edit{start, end, e.lines(doc.indent())}))
	}
}

// Remove returns the file without the entry with an ID, under the same terms as Put.
func Remove(text, id string, version updater.Version) (string, error) {
	entries, doc, err := open(text)
	if err != nil {
		return "", err
	}
	i := entries.index(id)
	if i < 0 {
		return text, nil
	}
	start, end := doc.span(i)
	return settle(text, slices.Delete(entries, i, i+1), version, doc.with(edit{start: start, end: end}))
}

func open(text string) (Config, document, error) {
	entries, err := Skim(text)
	if err != nil {
		return nil, document{}, err
	}
	doc, err := newDocument(text)
	if err == nil {
		doc, err = doc.inBlocks()
	}
	if err == nil && len(doc.items()) != len(entries) {
		err = errEntangled
	}
	return entries, doc, err
}

var errEntangled = errors.New("the entry cannot be changed alone, because other parts of " + FileName +
	" share its YAML through an anchor or a merge key. Write their values out in full, then apply again")

// settle returns the first candidate that reads back as the wanted entries, so that no edit can harm another entry.
func settle(original string, want Config, version updater.Version, candidates ...string) (string, error) {
	for _, candidate := range candidates {
		if got, err := Skim(candidate); err != nil || !slices.EqualFunc(got, want, Entry.Same) {
			continue
		}
		if _, err := Parse(candidate, version); err != nil {
			// A fault that was there before is reported with the line that the user can see.
			_, before := Parse(original, version)
			return "", cmp.Or(before, fmt.Errorf("%w That is how the file would be after this change", err))
		}
		return candidate, nil
	}
	return "", errEntangled
}

func (d document) add(e Entry) edit {
	lines := e.lines(d.indent())
	if d.list() == nil {
		lines = append([]string{listKey + ":"}, lines...)
	}
	return edit{d.end(), d.end(), lines}
}

// change rewrites only the keys of an item that differ, so that its order, spelling and comments stay.
func (d document) change(index int, from, to Entry) []edit {
	item := d.items()[index]
	if item.Kind != yaml.MappingNode || item.Style&yaml.FlowStyle != 0 {
		return nil
	}
	_, end := d.span(index)
	column := item.Content[0].Column - 1
	var edits, added []edit
	for i, f := range to.fields() {
		key, value := pair(item, f.key)
		switch {
		case f == from.fields()[i]:
		case key == nil:
			added = append(added, edit{end, end, f.lines(strings.Repeat(" ", column))})
		default:
			next := end
			if at := slices.Index(item.Content, key) + 2; at < len(item.Content) {
				next = d.trim(item.Content[at].Line-1, column)
			}
			edits = append(edits, edit{key.Line - 1, next, f.replacing(d.lines[key.Line-1][:column], value.LineComment)})
		}
	}
	return append(edits, added...)
}

// replacing is lines for a key that is written already, after lead and before a comment.
func (f field) replacing(lead, comment string) []string {
	lines := f.lines(lead)
	switch {
	case len(lines) == 0 && strings.TrimSpace(lead) != "":
		return []string{strings.TrimRight(lead, " ")} // The item's dash stays.
	case len(lines) == 1 && comment != "":
		lines[0] += " " + strings.TrimSpace(comment)
	}
	return lines
}
