package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
)

// A Change is a commit that writes one file.
type Change struct {
	Path, Text string
	Message    string
	// Author and Committer are names. Both have the address Email.
	Author, Committer, Email string
}

// Push commits a change on top of parent, and moves a branch there. The server refuses that unless the branch is still
// at parent, so no commit of another writer is ever lost.
func (r *Repository) Push(ctx context.Context, branch string, parent *gitfiles.Commit, change Change) error {
	objects := memory.NewStorage()
	commit, err := storeCommit(objects, parent, change)
	if err != nil {
		return err
	}
	var hashes []plumbing.Hash
	for hash := range objects.Objects {
		hashes = append(hashes, hash)
	}
	var pack, encoded bytes.Buffer
	if _, err := packfile.NewEncoder(&pack, objects, false).Encode(hashes, 0); err != nil {
		return err
	}
	req := packp.NewReferenceUpdateRequest()
	req.Commands = []*packp.Command{{
		Name: plumbing.NewBranchReferenceName(branch), Old: plumbing.NewHash(parent.Hash), New: commit,
	}}
	req.Packfile = io.NopCloser(&pack)
	if err := errors.Join(req.Capabilities.Set(capability.ReportStatus), req.Encode(&encoded)); err != nil {
		return err
	}
	return r.client.request(ctx, r.remote, "push", fetchTimeout, func(ctx context.Context) error {
		var answer reply
		defer answer.release()
		if err := r.server.call(ctx, transport.ReceivePackServiceName, encoded.Bytes(), &answer); err != nil {
			return err
		}
		return pushError(answer.data)
	})
}

// declinedByHook matches git's own reasons. Any other is not quoted, since a server may repeat the login.
var declinedByHook = regexp.MustCompile(`^(pre-receive |protected branch |update )?hook declined$`)

func pushError(reply []byte) error {
	status := packp.NewReportStatus()
	if status.Decode(bytes.NewReader(reply)) != nil || len(status.CommandStatuses) != 1 {
		return errNotGit
	}
	switch reason := status.CommandStatuses[0].Status; {
	case status.Error() == nil:
		return nil
	case declinedByHook.MatchString(reason):
		return request.Because(ErrRefused, fmt.Errorf("it refuses the push (%s), as it does for a protected branch", reason))
	}
	return request.Because(ErrRefused, errors.New("it refuses the push"))
}

// storeCommit stores a commit with the objects that its parent lacks.
func storeCommit(objects *memory.Storage, parent *gitfiles.Commit, change Change) (plumbing.Hash, error) {
	tree, err := storeTree(objects, parent.Tree, change.Path, change.Text)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	now := time.Now()
	commit := object.Commit{
		Author:    object.Signature{Name: change.Author, Email: change.Email, When: now},
		Committer: object.Signature{Name: change.Committer, Email: change.Email, When: now},
		Message:   change.Message, TreeHash: tree, ParentHashes: []plumbing.Hash{plumbing.NewHash(parent.Hash)},
	}
	encoded := objects.NewEncodedObject()
	if err := commit.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return objects.SetEncodedObject(encoded)
}

// storeTree stores a copy of a directory in which the file at a path has the given text.
func storeTree(objects *memory.Storage, dir gitfiles.Tree, path, text string) (plumbing.Hash, error) {
	name, rest, isNested := strings.Cut(path, "/")
	entry := gitfiles.Entry{Name: name, Mode: filemode.Regular}
	if isNested {
		entry.Mode = filemode.Dir
	}
	if existing := dir.Lookup(name); existing != nil {
		entry = *existing
	}
	var err error
	switch {
	case isNested && entry.Mode == filemode.Dir:
		entry.Hash, err = storeTree(objects, entry.Dir, rest, text)
	case !isNested && entry.Mode.IsFile() && entry.Mode != filemode.Symlink:
		blob := &plumbing.MemoryObject{}
		blob.SetType(plumbing.BlobObject)
		_, _ = blob.Write([]byte(text)) // Writing to memory does not fail.
		entry.Hash, err = objects.SetEncodedObject(blob)
	default:
		err = fmt.Errorf("its entry %q is in the way of the file", name)
	}
	if err != nil {
		return plumbing.ZeroHash, err
	}
	others := slices.DeleteFunc(slices.Clone(dir), func(other *gitfiles.Entry) bool { return other.Name == name })
	encoded, err := encodeTree(append(others, &entry))
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return objects.SetEncodedObject(encoded)
}
