// Package gitfiles reads the files of one commit as Image Updater and Argo CD do: override files,
// Helm values and kustomizations. It does no I/O. No error of this package quotes a file's content.
package gitfiles

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// A Commit is one commit of a repository.
type Commit struct {
	Hash string
	Tree Tree
}

// A Tree is a directory, with its entries sorted by name.
// Commits share the directories and entries that they have in common, so neither is ever changed.
type Tree []*Entry

// An Entry is a file, a directory, a symbolic link or a submodule.
type Entry struct {
	Name string
	Mode filemode.FileMode
	Hash plumbing.Hash
	// Dir holds the entries of a directory.
	Dir Tree
	// Text holds the bytes of a file, or the target of a link.
	Text string
	// Unreadable says why this cannot be read as a file, as in "a symbolic link". It is "" for a directory.
	Unreadable string
}

// NewTree returns a tree of ordinary files, given their text by their path. Its entries have no hashes.
func NewTree(files map[string]string) Tree {
	tree := Tree{}
	dirs := map[string]map[string]string{}
	for name, text := range files {
		dir, rest, isNested := strings.Cut(name, "/")
		if !isNested {
			tree = append(tree, &Entry{Name: name, Mode: filemode.Regular, Text: text})
			continue
		}
		if dirs[dir] == nil {
			dirs[dir] = map[string]string{}
		}
		dirs[dir][rest] = text
	}
	for name, files := range dirs {
		tree = append(tree, &Entry{Name: name, Mode: filemode.Dir, Dir: NewTree(files)})
	}
	tree.Sort()
	return tree
}

// Sort puts the entries of a new tree in the order that its methods rely on.
func (t Tree) Sort() {
	slices.SortFunc(t, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
}

// configurationName matches the names of the files that a source may use from outside its own directory.
var configurationName = regexp.MustCompile(`\.ya?ml\b|\.(json|tpl|env|properties)$|^[^.]*$`)

// MayBeConfiguration reports whether a file with this name is worth reading, wherever it is.
func MayBeConfiguration(name string) bool { return configurationName.MatchString(name) }

// maxYAMLValues is the limit on the values of one YAML file that the provider parses outside the trial render.
// A parser needs some hundred bytes for each, and a plan checks ten Applications at once.
const maxYAMLValues = 20_000

// checkYAMLSize refuses a file that would take too much memory to parse. It counts what can start a value.
func checkYAMLSize(name, text string) error {
	count := 0
	for _, start := range []string{"\n", ",", "[", "{", "- "} {
		count += strings.Count(text, start)
	}
	if count > maxYAMLValues {
		return fmt.Errorf("%s is past the limit of %d lines, commas and brackets", name, maxYAMLValues)
	}
	return nil
}

// MarksSource reports whether a file with this name makes its directory a chart or a kustomization.
// Rendering that may need any file below the directory.
func MarksSource(name string) bool {
	return name == "Chart.yaml" || slices.Contains(kustomizationNames, name)
}

// Join resolves a path as the updater and Argo CD do: within dir, or with a leading slash within the repository.
// The repository's root is "".
func Join(dir, name string) string {
	if strings.HasPrefix(name, "/") {
		dir = ""
	}
	return strings.TrimPrefix(path.Join("/", dir, name), "/")
}

// Lookup returns the entry at a path, or nil. It follows no link.
func (t Tree) Lookup(name string) *Entry {
	first, rest, isNested := strings.Cut(name, "/")
	index, found := slices.BinarySearchFunc(t, first, func(entry *Entry, name string) int {
		return strings.Compare(entry.Name, name)
	})
	switch {
	case !found:
		return nil
	case isNested:
		return t[index].Dir.Lookup(rest)
	}
	return t[index]
}

// Read returns the text of a file that is to be parsed as YAML.
// The error matches fs.ErrNotExist only if the file certainly does not exist.
func (t Tree) Read(name string) (string, error) {
	// A link or a submodule may stand in place of any directory on the way.
	for prefix := name; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if entry := t.Lookup(prefix); entry != nil && entry.Unreadable != "" {
			return "", fmt.Errorf("%s is %s", prefix, entry.Unreadable)
		}
	}
	entry := t.Lookup(name)
	if entry == nil || entry.Mode == filemode.Dir {
		return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	if err := checkYAMLSize(name, entry.Text); err != nil {
		return "", err
	}
	return entry.Text, nil
}

// Under returns the sorted paths of all that is below a directory and is no directory itself.
func (t Tree) Under(dir string) []string {
	dir = Join(dir, "")
	if dir != "" {
		entry := t.Lookup(dir)
		if entry == nil {
			return nil
		}
		t = entry.Dir
	}
	names := t.appendPaths(nil, dir)
	slices.Sort(names)
	return names
}

func (t Tree) appendPaths(names []string, dir string) []string {
	for _, entry := range t {
		name := path.Join(dir, entry.Name)
		if entry.Mode == filemode.Dir {
			names = entry.Dir.appendPaths(names, name)
		} else {
			names = append(names, name)
		}
	}
	return names
}

// malformed stands in for a parser's error, which may quote a secret from the file.
func malformed(name string) error {
	return fmt.Errorf("%s is not YAML of the expected shape", name)
}
