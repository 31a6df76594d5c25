package git

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// The limits on one commit. Past the last three, a fetch fails with ErrLimit.
const (
	// maxFileMiB is the size from which a file is left out. A server that can filter does not even send it.
	maxFileMiB       = 1
	maxPackBytes     = 32 << 20
	maxUnpackedBytes = 64 << 20
	maxEntries       = 200_000
)

type fetchKey struct {
	remote Remote
	ref    string
}

// A fetchResult is a commit, with the hash that its reference had. For an annotated tag the two hashes differ.
type fetchResult struct {
	hash   string
	commit *gitfiles.Commit
}

// Fetch reads the files at a reference, given by its full name. Callers must not change them.
func (r *Repository) Fetch(ctx context.Context, ref string) (*gitfiles.Commit, error) {
	key, hash := fetchKey{r.remote, ref}, r.Hashes[ref]
	return r.client.fetches.Get(ctx, key, ref+" of "+redact.URL(r.remote.URL), func() (*gitfiles.Commit, error) {
		stored, _ := r.client.lastFetched.Load(key)
		if last, found := stored.(fetchResult); found && last.hash == hash {
			return last.commit, nil
		}
		commit, err := r.fetch(ctx, plumbing.NewHash(hash))
		if err == nil {
			r.client.lastFetched.Store(key, fetchResult{hash, commit})
		}
		return commit, err
	})
}

func (r *Repository) fetch(ctx context.Context, hash plumbing.Hash) (*gitfiles.Commit, error) {
	req := r.shallowRequest(hash)
	var encoded bytes.Buffer
	if err := req.UploadRequest.Encode(&encoded); err != nil {
		return nil, err
	}
	if err := pktline.NewEncoder(&encoded).EncodeString("done\n"); err != nil {
		return nil, err
	}
	var reply []byte
	err := r.client.request(ctx, r.remote, "fetch", fetchTimeout, func(ctx context.Context) (err error) {
		reply, err = r.server.uploadPack(ctx, encoded.Bytes())
		return err
	})
	if err != nil {
		return nil, err
	}
	commit, err := unpack(req, reply)
	if err != nil && !errors.Is(err, ErrLimit) {
		return nil, errors.New("it did not send the commit that it had listed")
	}
	return commit, err
}

// shallowRequest asks for one commit without its history and its large files, as far as the server can leave those out.
func (r *Repository) shallowRequest(hash plumbing.Hash) *packp.UploadPackRequest {
	req := packp.NewUploadPackRequest()
	req.Wants = []plumbing.Hash{hash}
	// Azure DevOps demands multi_ack_detailed, which changes nothing for a client that has no objects yet.
	for _, wanted := range []capability.Capability{
		capability.Shallow, capability.Filter, capability.OFSDelta, capability.NoProgress,
		capability.Sideband64k, capability.MultiACKDetailed,
	} {
		if r.capabilities.Supports(wanted) {
			_ = req.Capabilities.Set(wanted) // This fails only for a capability that takes a value.
		}
	}
	if req.Capabilities.Supports(capability.Shallow) {
		req.Depth = packp.DepthCommits(1)
	}
	if req.Capabilities.Supports(capability.Filter) {
		req.Filter = packp.FilterBlobLimit(maxFileMiB, packp.BlobLimitPrefixMebi)
	}
	return req
}

func readPack(reply io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reply, maxPackBytes+1))
	if len(data) > maxPackBytes {
		return nil, tooLarge("the download of one commit is", maxPackBytes)
	}
	return data, err
}

// unpack turns the reply to a request into the files of the commit that it asked for.
func unpack(req *packp.UploadPackRequest, reply []byte) (*gitfiles.Commit, error) {
	response := packp.NewUploadPackResponse(req)
	if err := response.Decode(io.NopCloser(bytes.NewReader(reply))); err != nil {
		return nil, err
	}
	var stream io.Reader = response
	if req.Capabilities.Supports(capability.Sideband64k) {
		stream = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	pack, err := io.ReadAll(stream)
	if err != nil {
		return nil, err
	}
	if err := checkUnpackedSize(pack); err != nil {
		return nil, err
	}
	store := memory.NewStorage()
	if err := packfile.UpdateObjectStorage(store, bytes.NewReader(pack)); err != nil {
		return nil, err
	}

	hash := req.Wants[0]
	if tag, err := object.GetTag(store, hash); err == nil {
		hash = tag.Target
	}
	commit, err := object.GetCommit(store, hash)
	if err != nil {
		return nil, err
	}
	reader := treeReader{store: store, files: gitfiles.Tree{}, texts: map[plumbing.Hash]string{}}
	if err := reader.read("", commit.TreeHash); err != nil {
		return nil, err
	}
	return &gitfiles.Commit{Hash: hash.String(), Tree: reader.files}, nil
}

// checkUnpackedSize adds up the sizes of a pack's objects before any is held in memory. A small pack may be huge unpacked.
func checkUnpackedSize(pack []byte) error {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	remaining := uint64(maxUnpackedBytes)
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		size := uint64(header.Length)
		if header.Type.IsDelta() && size <= remaining {
			// A delta starts with the size of its base, and then that of its result.
			var delta outputStart
			if _, _, err := scanner.NextObject(&delta); err != nil {
				return err
			}
			_, baseLength := binary.Uvarint(delta)
			size, _ = binary.Uvarint(delta[max(baseLength, 0):])
		}
		if size > remaining {
			return tooLarge("the files of one commit are", maxUnpackedBytes)
		}
		remaining -= size
	}
	return nil
}

// A treeReader copies the files of a commit out of a store.
type treeReader struct {
	store *memory.Storage
	files gitfiles.Tree
	// texts lets files with the same content share it.
	texts   map[plumbing.Hash]string
	entries int
}

func (r *treeReader) read(dir string, hash plumbing.Hash) error {
	tree, err := object.GetTree(r.store, hash)
	if err != nil {
		return err
	}
	r.entries += len(tree.Entries)
	if r.entries > maxEntries {
		return request.Because(ErrLimit, fmt.Errorf("one commit has more than %d files and directories, which is the limit",
			maxEntries))
	}
	for _, entry := range tree.Entries {
		name := path.Join(dir, entry.Name)
		switch entry.Mode {
		case filemode.Dir:
			err = r.read(name, entry.Hash)
		case filemode.Symlink:
			r.files[name] = gitfiles.File{Unreadable: "a symbolic link"}
		case filemode.Submodule:
			r.files[name] = gitfiles.File{Unreadable: "a submodule"}
		default:
			r.files[name], err = r.file(name, entry.Hash)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *treeReader) file(name string, hash plumbing.Hash) (gitfiles.File, error) {
	if text, seen := r.texts[hash]; seen {
		return gitfiles.NewFile(name, text), nil
	}
	// A blob that is missing is one that the server has filtered out.
	blob, err := object.GetBlob(r.store, hash)
	if err != nil || blob.Size >= maxFileMiB<<20 {
		return gitfiles.File{Unreadable: fmt.Sprintf("larger than %d MiB", maxFileMiB)}, nil
	}
	r.texts[hash], err = object.NewFile("", filemode.Regular, blob).Contents()
	return gitfiles.NewFile(name, r.texts[hash]), err
}
