package gitfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// maxLinks ends a chain of symbolic links that leads back to itself.
const maxLinks = 16

// IsDir reports whether the entry is a directory. The entry may be nil.
func (e *Entry) IsDir() bool { return e != nil && e.Mode == filemode.Dir }

// Follow returns the entry that a path leads to in a checkout, through any symbolic links, or nil.
// For a path within a submodule it returns the submodule, which is unreadable.
func (t Tree) Follow(name string) *Entry {
	entry, reached, rest := &Entry{Mode: filemode.Dir, Dir: t}, "", Join("", name)
	for links := 0; rest != "" && entry.IsDir(); {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		entry = entry.Dir.Lookup(step)
		if entry == nil || entry.Mode != filemode.Symlink {
			reached = path.Join(reached, step)
			continue
		}
		if links++; links > maxLinks {
			return nil
		}
		entry, reached, rest = &Entry{Mode: filemode.Dir, Dir: t}, "", Join(Join(reached, entry.Text), rest)
	}
	if rest != "" && entry != nil && entry.Mode != filemode.Submodule {
		return nil
	}
	return entry
}

// With returns a copy of the tree in which a file has the given text.
func (t Tree) With(name, text string) Tree {
	first, rest, isNested := strings.Cut(name, "/")
	entry := &Entry{Name: first, Mode: filemode.Regular, Text: text}
	if isNested {
		var dir Tree
		if old := t.Lookup(first); old != nil {
			dir = old.Dir
		}
		entry = &Entry{Name: first, Mode: filemode.Dir, Dir: dir.With(rest, text)}
	}
	changed := append(slices.DeleteFunc(slices.Clone(t), func(old *Entry) bool { return old.Name == first }), entry)
	changed.Sort()
	return changed
}
