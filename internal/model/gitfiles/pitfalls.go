package gitfiles

import (
	"slices"
	"strings"

	yamlv3 "gopkg.in/yaml.v3"
)

// The functions of this file find forms of YAML that Helm and Kustomize accept, and that the updater edits wrongly.

// IsNull reports whether a file has a key at its top with no value.
func IsNull(text, key string) bool {
	node := (&draft{text: text}).get(step{key: key})
	return node != nil && node.Tag == "!!null"
}

// RepeatedKey returns the first part of a dotted name whose key is in its map more than once, or "".
func RepeatedKey(text, name string) string {
	d, path := draft{text: text}, stepsOf(name)
	for i, next := range path {
		parent := d.get(path[:i]...)
		if parent == nil {
			break
		}
		if first := keyIndex(parent, next.key); first >= 0 {
			rest := &yamlv3.Node{Kind: yamlv3.MappingNode, Content: parent.Content[first+2:]}
			if keyIndex(rest, next.key) >= 0 {
				return nameOf(path[:i+1])
			}
		}
	}
	return ""
}

// MissingList returns the first list that a dotted name selects from and that a file lacks, or "".
func MissingList(text, name string) string {
	d, path := draft{text: text}, stepsOf(name)
	for i, next := range path {
		if next.key == "" && d.get(path[:i]...) == nil {
			return nameOf(path[:i])
		}
	}
	return ""
}

// nameOf joins the keys of a path with dots.
func nameOf(path []step) string {
	var keys []string
	for _, next := range path {
		keys = append(keys, next.key)
	}
	return strings.Join(slices.DeleteFunc(keys, func(key string) bool { return key == "" }), ".")
}
