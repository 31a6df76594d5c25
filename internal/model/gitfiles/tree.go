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
)

// A Commit is one commit of a repository.
type Commit struct {
	Hash string
	Tree Tree
}

// A Tree holds the files of a commit, by their path from the repository's root.
type Tree map[string]File

// A File is an entry of a Tree.
type File struct {
	Text string
	// Unreadable says why Text is missing, as in "a symbolic link". It is "" for an ordinary file.
	Unreadable string
}

// notConfiguration is why the text of most files is dropped. A run may hold the trees of hundreds of repositories.
const notConfiguration = "not named like a YAML or JSON file"

// configurationName matches the names with a YAML or JSON extension, and those with none.
var configurationName = regexp.MustCompile(`\.ya?ml\b|\.json$|^[^.]*$`)

// NewFile returns a File that keeps its text only if that may be configuration, or a template that reads Helm values.
func NewFile(name, text string) File {
	if configurationName.MatchString(path.Base(name)) || strings.Contains(text, "Values") {
		return File{Text: text}
	}
	return File{Unreadable: notConfiguration}
}

// Join resolves a path as the updater and Argo CD do: within dir, or with a leading slash within the repository.
// The repository's root is "".
func Join(dir, name string) string {
	if strings.HasPrefix(name, "/") {
		dir = ""
	}
	return strings.TrimPrefix(path.Join("/", dir, name), "/")
}

// Read returns a file's text. The error matches fs.ErrNotExist only if the file certainly does not exist.
func (t Tree) Read(name string) (string, error) {
	// A link or a submodule may stand in place of any directory on the way.
	for prefix := name; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if why := t[prefix].Unreadable; why != "" {
			return "", fmt.Errorf("%s is %s", prefix, why)
		}
	}
	file, found := t[name]
	if !found {
		return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return file.Text, nil
}

// Under returns the sorted paths of all files below a directory.
func (t Tree) Under(dir string) []string {
	dir = Join(dir, "")
	var names []string
	for name := range t {
		if dir == "" || strings.HasPrefix(name, dir+"/") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// malformed stands in for a parser's error, which may quote a secret from the file.
func malformed(name string) error {
	return fmt.Errorf("%s is not YAML of the expected shape", name)
}
