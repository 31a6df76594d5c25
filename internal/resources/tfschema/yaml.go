package tfschema

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
	helmyaml "sigs.k8s.io/yaml"
)

// yamlToJSON converts YAML with the library that Helm uses. That library has no limits, gives no line numbers and
// quotes values in its errors, so another one inspects the YAML first.
func yamlToJSON(source string) (data []byte, roundedLines []int, err error) {
	found, err := inspectYAML(source)
	if err != nil {
		return nil, nil, err
	}
	if len(source) > largeDocument {
		// The second library can then reuse the memory of the first.
		runtime.GC()
	}
	data, err = helmyaml.YAMLToJSON([]byte(source))
	if err != nil {
		return nil, nil, found.explainFailure()
	}
	err = checkJSON(data)
	if errors.Is(err, errTooDeep) {
		return nil, nil, err
	}
	if err != nil {
		// The position in the converted JSON would mean nothing to the user.
		return nil, nil, found.explainFailure()
	}
	return data, found.roundedLines, nil
}

// An inspection holds what a walk over YAML nodes has found.
type inspection struct {
	// size is about the number of bytes so far, with aliases expanded.
	size         int
	roundedLines []int
	// suspect describes the first node that seems to have no JSON form. The two libraries differ in details,
	// so it is reported only if the conversion does fail.
	suspect error
}

func inspectYAML(source string) (*inspection, error) {
	found := &inspection{}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for position := 0; ; position++ {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return nil, syntaxError(source, err)
		}
		if position > 0 && root.Content[0].ShortTag() != "!!null" {
			return nil, fmt.Errorf("a second YAML document starts at line %d, and would be lost. Merge the documents", root.Line)
		}
		err = found.walk(&root, 0)
		if err != nil {
			return nil, err
		}
	}
}

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

// syntaxError words an error of the parser. All its messages are fixed, except the one that names an anchor.
func syntaxError(source string, err error) error {
	anchor := unknownAnchor.FindStringSubmatch(err.Error())
	if anchor == nil {
		return fmt.Errorf("the values are neither JSON nor YAML: %s. "+
			"Check the indentation, and put a value with special characters in quotes", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	before, _, _ := strings.Cut(source, "*"+anchor[1])
	return fmt.Errorf("the value at line %d starts with *, so YAML takes it for an alias, but no anchor has that name. "+
		"Put it in quotes", strings.Count(before, "\n")+1)
}

// walk visits a node and its children, with aliases expanded. It stops at the limits of size and depth.
func (found *inspection) walk(node *yaml.Node, depth int) error {
	if node.Alias != nil {
		node = node.Alias
	}
	found.size += len(node.Value) + 1
	if found.size > maxDocumentSize {
		return errTooLarge
	}
	if depth > maxDocumentDepth+1 {
		return errTooDeep
	}
	if found.suspect == nil {
		found.suspect = checkJSONForm(node)
	}
	if isRoundedNumber(node) {
		found.roundedLines = append(found.roundedLines, node.Line)
	}
	for _, child := range node.Content {
		err := found.walk(child, depth+1)
		if err != nil {
			return err
		}
	}
	return nil
}

func (found *inspection) explainFailure() error {
	if found.suspect != nil {
		return found.suspect
	}
	return errors.New("the YAML cannot be converted to JSON. Check that each << merges a mapping, " +
		"and that aliases do not make up nearly all of it")
}

// isRoundedNumber reports whether a node is a whole number so large that YAML reads it as a float, and loses digits.
func isRoundedNumber(node *yaml.Node) bool {
	isPlainFloat := node.Tag == "!!float" && node.Style == 0
	digits := strings.ReplaceAll(node.Value, "_", "")
	return isPlainFloat && !strings.Contains(digits, ".") && wouldBeRounded(digits)
}

var notFinite = regexp.MustCompile(`(?i)\.(inf|nan)$`)

// checkJSONForm returns why one node has no JSON form, or nil.
func checkJSONForm(node *yaml.Node) error {
	switch {
	case node.Kind == yaml.MappingNode:
		return checkKeys(node)
	case node.Kind != yaml.ScalarNode:
		return nil
	case node.Style&yaml.TaggedStyle != 0 && node.Decode(new(any)) != nil:
		return fmt.Errorf("the value at line %d does not have the type that its !! tag names. "+
			"Remove the tag, or put the tag and the value in quotes", node.Line)
	case node.Tag == "!!float" && notFinite.MatchString(node.Value):
		return fmt.Errorf("the value at line %d is a number that JSON does not have. Put it in quotes", node.Line)
	case node.Tag == "!!int":
		number, err := strconv.ParseUint(strings.ReplaceAll(node.Value, "_", ""), 0, 64)
		if err == nil && wouldBeRounded(strconv.FormatUint(number, 10)) {
			return numberTooLarge(node.Line, node.Column)
		}
	}
	return nil
}

func checkKeys(mapping *yaml.Node) error {
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if key.Kind == yaml.MappingNode || key.Kind == yaml.SequenceNode || key.Tag == "!!null" {
			return fmt.Errorf("a key at line %d is a mapping, a list or null, which JSON does not allow. "+
				"Put it in quotes, and do the same with a value that starts with {{", key.Line)
		}
	}
	return nil
}
