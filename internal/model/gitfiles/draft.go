package gitfiles

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	yamlv3 "gopkg.in/yaml.v3"
)

// A draft is a YAML file that is being edited. An encoder would drop blank lines and indent anew, so each edit is made
// twice: to the parsed document, and to the lines that it concerns. The edited lines are kept if both say the same.
// After an edit has failed, the others do nothing.
type draft struct {
	text string
	err  error
}

// A step leads into a map by its key or, if it has none, into a list by its index.
type step struct {
	key   string
	index int
}

// A cursor is as far as a path leads in a document.
type cursor struct {
	document, node *yamlv3.Node
	// key is the one under which a map holds node, or nil.
	key *yamlv3.Node
	// missing is the part of the path that the document lacks.
	missing []step
}

func (d *draft) seek(path ...step) cursor {
	var document yamlv3.Node
	if yamlv3.Unmarshal([]byte(d.text), &document) != nil {
		d.err = errors.New("it is not valid YAML")
	}
	if len(document.Content) == 0 {
		document = yamlv3.Node{Kind: yamlv3.DocumentNode, Content: []*yamlv3.Node{{Kind: yamlv3.MappingNode}}}
	}
	at := cursor{document: &document, node: document.Content[0], missing: path}
	for ; len(at.missing) > 0; at.missing = at.missing[1:] {
		next := at.missing[0]
		switch i := keyIndex(at.node, next.key); {
		case i >= 0:
			at.key, at.node = at.node.Content[i], at.node.Content[i+1]
		case next.key == "" && at.node.Kind == yamlv3.SequenceNode && next.index < len(at.node.Content):
			at.key, at.node = nil, at.node.Content[next.index]
		default:
			return at
		}
		if at.node.Kind == yamlv3.AliasNode {
			at.key, at.node = nil, at.node.Alias
		}
	}
	return at
}

// keyIndex returns the position of a key in the content of a map, or -1.
func keyIndex(node *yamlv3.Node, key string) int {
	for i := 0; node.Kind == yamlv3.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// get returns the node at a path, or nil.
func (d *draft) get(path ...step) *yamlv3.Node {
	if at := d.seek(path...); len(at.missing) == 0 {
		return at.node
	}
	return nil
}

// set replaces the scalar at a path, or adds the value with all that leads to it.
func (d *draft) set(value *yamlv3.Node, path ...step) {
	at := d.seek(path...)
	for _, next := range slices.Backward(at.missing) {
		if next.key == "" {
			value = &yamlv3.Node{Kind: yamlv3.SequenceNode, Content: []*yamlv3.Node{value}}
		} else {
			value = &yamlv3.Node{Kind: yamlv3.MappingNode, Content: []*yamlv3.Node{nodeOf(next.key), value}}
		}
	}
	lines := strings.SplitAfter(d.text, "\n")
	switch {
	case d.err != nil:
		return
	case at.node.Kind != value.Kind && at.node.Tag != "!!null":
		d.err = fmt.Errorf("line %d holds another kind of value", at.node.Line)
		return
	case value.Kind == yamlv3.ScalarNode:
		if quotes := at.node.Style & (yamlv3.SingleQuotedStyle | yamlv3.DoubleQuotedStyle); quotes != 0 {
			value.Style = quotes
		}
		replaceToken(lines, at.node, strings.TrimSpace(encode(value)))
		at.node.Value, at.node.Tag, at.node.Style = value.Value, value.Tag, value.Style
	default:
		lines = insertLines(lines, at, value)
		if len(at.node.Content) == 0 {
			at.node.Kind, at.node.Tag, at.node.Value, at.node.Style = value.Kind, "", "", 0
		}
		at.node.Content = append(at.node.Content, value.Content...)
	}
	d.keep(lines, at.document)
}

// remove deletes a key from the map at a path, if it has one.
func (d *draft) remove(key string, path ...step) {
	at := d.seek(path...)
	i := keyIndex(at.node, key)
	if d.err != nil || len(at.missing) > 0 || i < 0 {
		return
	}
	line := at.node.Content[i].Line
	at.node.Content = slices.Delete(at.node.Content, i, i+2)
	d.keep(slices.Delete(strings.SplitAfter(d.text, "\n"), line-1, line), at.document)
}

// keep takes the edited lines if they say what the edited document does, and else encodes that, with its comments.
func (d *draft) keep(lines []string, document *yamlv3.Node) {
	text := strings.Join(lines, "")
	var reread yamlv3.Node
	switch {
	case yamlv3.Unmarshal([]byte(text), &reread) == nil && sameContent(&reread, document):
		d.text = text
	case hasSecondDocument(d.text):
		d.err = errors.New("it has several documents, and cannot be edited line by line")
	default:
		d.text = encode(document)
	}
}

func sameContent(a, b *yamlv3.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && a.ShortTag() == b.ShortTag() &&
		slices.EqualFunc(a.Content, b.Content, sameContent)
}

func hasSecondDocument(text string) bool {
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	var first, second yamlv3.Node
	return decoder.Decode(&first) == nil && decoder.Decode(&second) == nil
}

// nodeOf encodes texts, switches and structs of them. A text that YAML would take for a number gets quotes.
func nodeOf[T any](value T) *yamlv3.Node {
	var node yamlv3.Node
	_ = node.Encode(value) // None of those can fail.
	return &node
}

// Scalar spells a text as a YAML value.
func Scalar(text string) string { return strings.TrimSpace(encode(nodeOf(text))) }

func encode(node *yamlv3.Node) string {
	var text strings.Builder
	encoder := yamlv3.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = errors.Join(encoder.Encode(node), encoder.Close()) // The node was parsed or encoded before.
	return text.String()
}

// replaceToken replaces the text of a scalar or of an empty collection, where that is on one line.
func replaceToken(lines []string, node *yamlv3.Node, text string) {
	line := []rune(lines[min(node.Line, len(lines))-1])
	column := min(node.Column-1, len(line))
	before, rest := string(line[:column]), string(line[column:])
	old := strings.TrimSpace(encode(&yamlv3.Node{Kind: node.Kind, Value: node.Value, Style: node.Style}))
	if node.Tag == "!!null" && node.Value == "" {
		old, text = "", strings.TrimRight(" "+text, " ")
	}
	if text == "" {
		before = strings.TrimRight(before, " ")
	}
	// An anchor or a tag may come first.
	lines[min(node.Line, len(lines))-1] = before + strings.Replace(rest, old, text, 1)
}

// insertLines adds the one entry of a map or a list after the entries of the collection at a cursor.
func insertLines(lines []string, at cursor, addition *yamlv3.Node) []string {
	after, indent := len(lines), 0
	switch entries := at.node.Content; {
	case len(entries) > 0:
		indent = entries[0].Column - 1
		if at.node.Kind == yamlv3.SequenceNode {
			indent = indentOf(lines[entries[0].Line-1])
		}
		after = endOfBlock(lines, min(entries[len(entries)-1].Line, len(lines)), indent)
	case at.key != nil:
		replaceToken(lines, at.node, "")
		after, indent = at.key.Line, at.key.Column+1
	}
	newline := "\n"
	if strings.HasSuffix(lines[0], "\r\n") {
		newline = "\r\n"
	}
	var added strings.Builder
	if last := lines[after-1]; last != "" && !strings.HasSuffix(last, "\n") {
		added.WriteString(newline)
	}
	for line := range strings.Lines(encode(addition)) {
		added.WriteString(strings.Repeat(" ", indent) + strings.TrimSuffix(line, "\n") + newline)
	}
	return slices.Insert(lines, after, added.String())
}

// endOfBlock returns the number of the last line of an entry, given that of one of its lines, and the entry's indent.
func endOfBlock(lines []string, last, indent int) int {
	for i := last; i < len(lines); i++ {
		content := strings.TrimSpace(lines[i])
		switch {
		case content == "" || strings.HasPrefix(content, "#"):
		// A list may be as far left as its key.
		case indentOf(lines[i]) > indent || indentOf(lines[i]) == indent && strings.HasPrefix(content, "- "):
			last = i + 1
		default:
			return last
		}
	}
	return last
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
