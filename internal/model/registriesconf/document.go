package registriesconf

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// ByteOrderMark is what some editors put at the start of a UTF-8 file.
const ByteOrderMark = "\ufeff"

// A document is a file's lines, with the positions of its YAML nodes. Lines count from 0 here, and from 1 in nodes.
type document struct {
	text string
	// Each of the lines includes its line end. One is added to the last line if it has none.
	lines   []string
	lineEnd string
	root    *yaml.Node
}

var (
	lineEndPattern = regexp.MustCompile(`\r\n|\r|\n`)
	// linePattern counts lines as YAML does.
	linePattern = regexp.MustCompile(`.*?(?:\r\n|[\r\n\x{85}\x{2028}\x{2029}])`)
)

func newDocument(text string) (document, error) {
	d := document{text: text, lineEnd: cmp.Or(lineEndPattern.FindString(text), "\n"), root: new(yaml.Node)}
	body := strings.TrimPrefix(text, ByteOrderMark)
	if d.lacksLastLineEnd() {
		body += d.lineEnd
	}
	d.lines = linePattern.FindAllString(body, -1)
	err := yaml.Unmarshal([]byte(body), d.root)
	if err != nil {
		return document{}, invalidFile(describeYAMLError(err))
	}
	return d, nil
}

func (d document) lacksLastLineEnd() bool {
	return strings.TrimPrefix(d.text, ByteOrderMark) != "" && strings.TrimRight(d.text, "\r\n") == d.text
}

// An edit replaces the lines from start up to end. Its own lines have no line ends.
type edit struct {
	start, end int
	lines      []string
}

// apply returns the text after edits that do not overlap, with the file's own line ends and byte-order mark.
func (d document) apply(edits ...edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	if strings.HasPrefix(d.text, ByteOrderMark) {
		out.WriteString(ByteOrderMark)
	}
	next := 0
	for _, e := range edits {
		out.WriteString(strings.Join(d.lines[next:max(next, e.start)], ""))
		for _, line := range e.lines {
			out.WriteString(line + d.lineEnd)
		}
		next = max(next, e.end)
	}
	out.WriteString(strings.Join(d.lines[next:], ""))
	if d.lacksLastLineEnd() {
		return strings.TrimSuffix(out.String(), d.lineEnd)
	}
	return out.String()
}

// topNode returns the document's outermost value. It is an empty node if the file has none.
func (d document) topNode() *yaml.Node {
	if len(d.root.Content) == 0 {
		return new(yaml.Node)
	}
	return d.root.Content[0]
}

// list returns the value of "registries", or nil.
func (d document) list() *yaml.Node {
	_, list := findKey(d.topNode(), listKey)
	return list
}

func (d document) items() []*yaml.Node {
	if d.list() == nil {
		return nil
	}
	return d.list().Content
}

// findKey returns a key of a mapping and its value, or nil. It does not follow merge keys.
func findKey(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind == yaml.MappingNode && pair[0].Value == name {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}

var (
	dashLine   = regexp.MustCompile(`^ *-(\s|$)`)
	markerLine = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
)

// end returns the line at which the first YAML document ends. The updater reads no other.
func (d document) end() int {
	for i := d.topNode().Line; i < len(d.lines) && d.topNode().Line > 0; i++ {
		if markerLine.MatchString(d.lines[i]) {
			return i
		}
	}
	return len(d.lines)
}

// firstLine returns the line that holds an item's dash.
func (d document) firstLine(item int) int {
	line := d.items()[item].Line - 1
	for line > 0 && !dashLine.MatchString(d.lines[line]) {
		line--
	}
	return line
}

// indent returns the column of the list's dashes.
func (d document) indent() int {
	if len(d.items()) > 0 {
		return indentOf(d.lines[d.firstLine(0)])
	}
	return max(d.topNode().Column-1, 0)
}

// itemLines returns the range of an item's lines, without the comments and blank lines that follow it.
func (d document) itemLines(item int) (start, end int) {
	end = d.end()
	if item+1 < len(d.items()) {
		end = d.firstLine(item + 1)
	}
	column := d.indent() + 2
	keys := d.items()[item].Content
	if len(keys) > 0 {
		column = keys[0].Column - 1
	}
	return d.firstLine(item), d.skipCommentsBefore(end, column)
}

// skipCommentsBefore moves the end of a range up, past blank lines and comments.
// It stops at a "#" that is indented further than the keys, because that may be part of a block scalar.
func (d document) skipCommentsBefore(end, column int) int {
	for ; end > 0; end-- {
		line := d.lines[end-1]
		text := strings.TrimSpace(line)
		isComment := strings.HasPrefix(text, "#") && indentOf(line) <= column
		if text != "" && !isComment {
			break
		}
	}
	return end
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// inBlockStyle returns a document in which each entry has lines of its own. It reformats only a file that writes
// its list in brackets, as JSON does, and keeps that file's comments and anchors.
func (d document) inBlockStyle() (document, error) {
	changed := setBlockStyle(d.topNode())
	if d.list() != nil && setBlockStyle(d.list()) {
		changed = true
	}
	if !changed {
		return d, nil
	}
	untagMerges(d.root)
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(d.root)
	if err != nil {
		return document{}, err
	}
	lines := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	return newDocument(d.apply(edit{0, d.end(), lines}))
}

// setBlockStyle gives a collection block style, and turns "[]", "{}" and "null" into an empty value.
// It reports whether that changed anything.
func setBlockStyle(n *yaml.Node) bool {
	if n.Style&yaml.FlowStyle == 0 && n.Value == "" {
		return false
	}
	n.Style, n.Value = 0, ""
	if len(n.Content) == 0 {
		n.Kind, n.Tag = yaml.ScalarNode, "!!null"
	}
	return true
}

// untagMerges keeps the encoder from writing "!!merge <<".
func untagMerges(n *yaml.Node) {
	if n.Tag == "!!merge" {
		n.Tag = ""
	}
	for _, child := range n.Content {
		untagMerges(child)
	}
}
