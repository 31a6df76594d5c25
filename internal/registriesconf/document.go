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
	// lines keep their line ends; the last one is given one if it has none.
	lines []string
	eol   string
	root  *yaml.Node
}

var (
	lineEnd = regexp.MustCompile(`\r\n|\r|\n`)
	// linePattern counts lines as YAML does.
	linePattern = regexp.MustCompile(`.*?(?:\r\n|[\r\n\x{85}\x{2028}\x{2029}])`)
)

func newDocument(text string) (document, error) {
	d := document{text: text, eol: cmp.Or(lineEnd.FindString(text), "\n"), root: new(yaml.Node)}
	body := strings.TrimPrefix(text, ByteOrderMark)
	if d.unterminated() {
		body += d.eol
	}
	d.lines = linePattern.FindAllString(body, -1)
	if err := yaml.Unmarshal([]byte(body), d.root); err != nil {
		return document{}, invalid(explain(err))
	}
	return d, nil
}

func (d document) unterminated() bool {
	return strings.TrimPrefix(d.text, ByteOrderMark) != "" && strings.TrimRight(d.text, "\r\n") == d.text
}

// An edit replaces the lines from start up to end. Its own lines have no line ends.
type edit struct {
	start, end int
	lines      []string
}

// with returns the text after edits that do not overlap, with the file's own line ends and byte-order mark.
func (d document) with(edits ...edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	if strings.HasPrefix(d.text, ByteOrderMark) {
		out.WriteString(ByteOrderMark)
	}
	next := 0
	for _, e := range edits {
		out.WriteString(strings.Join(d.lines[next:max(next, e.start)], ""))
		for _, line := range e.lines {
			out.WriteString(line + d.eol)
		}
		next = max(next, e.end)
	}
	out.WriteString(strings.Join(d.lines[next:], ""))
	if d.unterminated() {
		return strings.TrimSuffix(out.String(), d.eol)
	}
	return out.String()
}

// top is the document's value, which is null in a file without one.
func (d document) top() *yaml.Node {
	if len(d.root.Content) == 0 {
		return new(yaml.Node)
	}
	return d.root.Content[0]
}

// list is the value of "registries", or nil.
func (d document) list() *yaml.Node {
	_, list := pair(d.top(), listKey)
	return list
}

func (d document) items() []*yaml.Node {
	if list := d.list(); list != nil {
		return list.Content
	}
	return nil
}

// pair finds a key that is written in a mapping, and its value.
func pair(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for kv := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind == yaml.MappingNode && kv[0].Value == name {
			return kv[0], kv[1]
		}
	}
	return nil, nil
}

var (
	dashLine   = regexp.MustCompile(`^ *-(\s|$)`)
	markerLine = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
)

// end is where the first YAML document ends; the updater reads no other.
func (d document) end() int {
	for i := d.top().Line; i < len(d.lines) && d.top().Line > 0; i++ {
		if markerLine.MatchString(d.lines[i]) {
			return i
		}
	}
	return len(d.lines)
}

// dash is the line on which an item of the block list starts.
func (d document) dash(item int) int {
	line := d.items()[item].Line - 1
	for line > 0 && !dashLine.MatchString(d.lines[line]) {
		line--
	}
	return line
}

// indent is the column of the list's dashes.
func (d document) indent() int {
	if len(d.items()) > 0 {
		return indentOf(d.lines[d.dash(0)])
	}
	return max(d.top().Column-1, 0)
}

// span gives the lines of an item, without the comments and blank lines that follow it.
func (d document) span(item int) (start, end int) {
	end = d.end()
	if item+1 < len(d.items()) {
		end = d.dash(item + 1)
	}
	column := d.indent() + 2
	if keys := d.items()[item].Content; len(keys) > 0 {
		column = keys[0].Column - 1
	}
	return d.dash(item), d.trim(end, column)
}

// trim steps back over blank lines and comments. A "#" further in than the keys may be part of a block scalar.
func (d document) trim(end, column int) int {
	for ; end > 0; end-- {
		line := d.lines[end-1]
		if text := strings.TrimSpace(line); text != "" && (text[0] != '#' || indentOf(line) > column) {
			break
		}
	}
	return end
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// inBlocks returns a document whose entries have lines of their own. Only a file that writes
// its list in brackets, as JSON does, is laid out anew; its comments and anchors stay.
func (d document) inBlocks() (document, error) {
	changed := unbracket(d.top())
	if list := d.list(); list != nil {
		changed = unbracket(list) || changed
	}
	if !changed {
		return d, nil
	}
	untagMerges(d.root)
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(d.root); err != nil {
		return document{}, err
	}
	return newDocument(d.with(edit{0, d.end(), strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")}))
}

// unbracket gives a collection block style, and blanks "[]", "{}" and "null". It reports whether that changed anything.
func unbracket(n *yaml.Node) bool {
	if n.Style&yaml.FlowStyle == 0 && n.Value == "" {
		return false
	}
	if n.Style, n.Value = 0, ""; len(n.Content) == 0 {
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
