package git

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
)

const (
	// maxEntries is the limit on the files and directories of one commit.
	maxEntries = 200_000
	// maxRunBytes is the limit on what one run holds of all repositories together.
	maxRunBytes = 256 << 20
	// pointerBytes is what a directory takes for an entry that it shares with another.
	pointerBytes = 8
)

// ErrRunLimit means that the run holds as much of git as it may. It also matches ErrLimit.
var ErrRunLimit = tooLarge("the files that this run has read from git are", maxRunBytes)

// An objectStore holds the files and directories of every commit of a run, each once.
// Of a file that no check can need, it holds only the name. The zero objectStore is ready to use.
type objectStore struct {
	// mu also keeps more than one pack from being unpacked at a time.
	mu      sync.Mutex
	entries map[entryKey]storedEntry
	texts   map[plumbing.Hash]string
	trees   map[plumbing.Hash]gitfiles.Tree
	// commits maps each commit to its tree.
	commits map[plumbing.Hash]plumbing.Hash
	bytes   int
}

type entryKey struct {
	object.TreeEntry
	// inSource is set below a chart or a kustomization.
	inSource bool
}

type storedEntry struct {
	*gitfiles.Entry
	// descendants counts all that is below a directory.
	descendants int
}

// addCommit reads a pack, and returns the commit that a hash names, either itself or through an annotated tag.
// A thin pack leaves out what earlier commits have.
func (s *objectStore) addCommit(stream io.Reader, hash plumbing.Hash, thin bool) (*gitfiles.Commit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries == nil {
		s.entries, s.texts = map[entryKey]storedEntry{}, map[plumbing.Hash]string{}
		s.trees, s.commits = map[plumbing.Hash]gitfiles.Tree{}, map[plumbing.Hash]plumbing.Hash{}
	}
	pack, err := parsePack(stream, s.object)
	if err != nil {
		return nil, err
	}
	var tag object.Tag
	if pack.decode(hash, &tag) == nil {
		hash = tag.Target
	}
	var commit object.Commit
	if pack.decode(hash, &commit) == nil {
		s.commits[hash] = commit.TreeHash
	}
	reader := treeReader{objectStore: s, pack: pack, thin: thin}
	root, err := reader.entry(entryKey{TreeEntry: object.TreeEntry{Mode: filemode.Dir, Hash: s.commits[hash]}})
	if err != nil {
		return nil, err
	}
	return &gitfiles.Commit{Hash: hash.String(), Tree: root.Dir}, nil
}

// object returns a file or a directory in git's encoding.
func (s *objectStore) object(hash plumbing.Hash) (packObject, bool) {
	if text, found := s.texts[hash]; found {
		return packObject{plumbing.BlobObject, []byte(text)}, true
	}
	tree, found := s.trees[hash]
	if !found {
		return packObject{}, false
	}
	encoded, err := encodeTree(tree)
	// Very old versions of git wrote modes that do not survive decoding.
	if err != nil || encoded.Hash() != hash {
		return packObject{}, false
	}
	content, _ := encoded.Reader() // Reading from memory does not fail.
	data, err := io.ReadAll(content)
	return packObject{plumbing.TreeObject, data}, err == nil
}

func (s *objectStore) reserve(bytes int) error {
	if s.bytes+bytes > maxRunBytes {
		return ErrRunLimit
	}
	s.bytes += bytes
	return nil
}

// encodeTree returns a directory as git stores it.
func encodeTree(tree gitfiles.Tree) (plumbing.EncodedObject, error) {
	entries := treeEntries(tree)
	sort.Sort(object.TreeEntrySorter(entries))
	encoded := &plumbing.MemoryObject{}
	return encoded, (&object.Tree{Entries: entries}).Encode(encoded)
}

func treeEntries(tree gitfiles.Tree) []object.TreeEntry {
	entries := make([]object.TreeEntry, len(tree))
	for i, entry := range tree {
		entries[i] = object.TreeEntry{Name: entry.Name, Mode: entry.Mode, Hash: entry.Hash}
	}
	return entries
}

// A treeReader copies from a pack what the store does not yet have of one commit.
type treeReader struct {
	*objectStore
	pack *pack
	thin bool
	// count is how many of the commit's entries have been met.
	count int
}

func (r *treeReader) entry(key entryKey) (*gitfiles.Entry, error) {
	stored, found := r.entries[key]
	r.count += 1 + stored.descendants
	if r.count > maxEntries {
		return nil, request.Because(ErrLimit, fmt.Errorf("one commit has more than %d files and directories, which is the limit",
			maxEntries))
	}
	if found {
		return stored.Entry, nil
	}

	entry, countBefore := &gitfiles.Entry{Name: key.Name, Mode: key.Mode, Hash: key.Hash}, r.count
	var err error
	switch {
	case key.Mode == filemode.Dir:
		entry.Dir, err = r.dir(key)
	case key.Mode == filemode.Submodule:
		entry.Unreadable = "a submodule"
	case key.Mode == filemode.Symlink:
		err = r.readText(entry)
		entry.Unreadable = "a symbolic link"
	case key.inSource || gitfiles.MayBeConfiguration(key.Name):
		err = r.readText(entry)
	default:
		entry.Unreadable = "not named like a YAML or JSON file"
	}
	if err == nil {
		err = r.reserve(objectOverhead + len(key.Name))
	}
	if err != nil {
		return nil, err
	}
	r.entries[key] = storedEntry{entry, r.count - countBefore}
	return entry, nil
}

func (r *treeReader) dir(key entryKey) (gitfiles.Tree, error) {
	var listing object.Tree
	if earlier, found := r.trees[key.Hash]; found {
		listing.Entries = treeEntries(earlier)
	} else if err := r.pack.decode(key.Hash, &listing); err != nil {
		return nil, err
	}
	inSource := key.inSource ||
		slices.ContainsFunc(listing.Entries, func(child object.TreeEntry) bool { return gitfiles.MarksSource(child.Name) })
	tree := make(gitfiles.Tree, len(listing.Entries))
	for i, child := range listing.Entries {
		var err error
		if tree[i], err = r.entry(entryKey{child, inSource}); err != nil {
			return nil, err
		}
	}
	if err := r.reserve(pointerBytes * len(tree)); err != nil {
		return nil, err
	}
	tree.Sort()
	r.trees[key.Hash] = tree
	return tree, nil
}

func (r *treeReader) readText(entry *gitfiles.Entry) error {
	if text, found := r.texts[entry.Hash]; found {
		entry.Text = text
		return nil
	}
	blob, sent := r.pack.byHash[entry.Hash]
	switch {
	// The file may be large, but it may also be one that an earlier commit had where it was not needed.
	case !sent && r.thin:
		return errors.New("a file is missing from the pack")
	case !sent, len(blob.data) >= maxFileBytes:
		entry.Unreadable = fmt.Sprintf("larger than %d MiB", maxFileBytes>>20)
		return nil
	}
	if err := r.reserve(len(blob.data)); err != nil {
		return err
	}
	entry.Text = string(blob.data)
	r.texts[entry.Hash] = entry.Text
	return nil
}
