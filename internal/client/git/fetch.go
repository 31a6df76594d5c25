package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// maxHaves is how many earlier commits a request names. Each costs the server a walk over its tree.
const maxHaves = 16

type fetchKey struct {
	remote Remote
	hash   plumbing.Hash
}

// A fetchHistory is what earlier fetches from one URL tell the next one.
type fetchHistory struct {
	// first is held during a fetch that has no earlier commit to build on.
	first         chan struct{}
	refusesFilter atomic.Bool

	mu      sync.Mutex
	commits []plumbing.Hash
}

func (h *fetchHistory) add(commit plumbing.Hash) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.commits = append(h.commits, commit)
}

func (h *fetchHistory) latest() []plumbing.Hash {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.commits[max(0, len(h.commits)-maxHaves):])
}

// Fetch reads the files at a reference, given by its full name, or at the full hash of a commit.
// Callers must not change them.
// The first commit of a repository is downloaded whole, and any other as its difference from those before it.
func (r *Repository) Fetch(ctx context.Context, ref string) (*gitfiles.Commit, error) {
	key := fetchKey{r.remote, plumbing.NewHash(cmp.Or(r.Hashes[ref], ref))}
	// What a hash names never changes, so a wait that polls the branch repeats only a fetch that has failed.
	if commit, found := r.client.commits.Get(key); found {
		return commit, nil
	}
	return r.client.fetches.Get(ctx, key, ref+" of "+redact.URL(r.remote.URL), func() (*gitfiles.Commit, error) {
		history, _ := r.client.histories.PutIfAbsent(r.remote.URL, &fetchHistory{first: make(chan struct{}, 1)})
		select {
		case history.first <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		release := sync.OnceFunc(func() { <-history.first })
		defer release()
		if len(history.latest()) > 0 {
			release()
		}
		return r.fetch(ctx, key.hash, history)
	})
}

// fetch asks for as little as possible, and for more if the server cannot serve that.
func (r *Repository) fetch(ctx context.Context, hash plumbing.Hash, history *fetchHistory) (*gitfiles.Commit, error) {
	haves, filter := history.latest(), !history.refusesFilter.Load()
	for {
		req := r.shallowRequest(hash, haves, filter)
		commit, err := r.download(ctx, req)
		switch {
		case err == nil:
			r.client.commits.Put(fetchKey{r.remote, hash}, commit)
			history.add(plumbing.NewHash(commit.Hash))
			history.refusesFilter.Store(!filter)
			return commit, nil
		case errors.Is(err, ErrLimit), errors.Is(err, request.ErrUnreachable), ctx.Err() != nil:
			return nil, err
		case len(req.Haves) > 0:
			haves = nil
		// Azure DevOps offers filters, but not the one by size.
		case req.Filter != "":
			filter = false
		default:
			return nil, err
		}
	}
}

// shallowRequest asks for one commit without its history, its large files and what it shares with the commits in haves,
// as far as the server can leave those out.
func (r *Repository) shallowRequest(hash plumbing.Hash, haves []plumbing.Hash, filter bool) *packp.UploadPackRequest {
	req := packp.NewUploadPackRequest()
	req.Wants = []plumbing.Hash{hash}
	use := func(wanted capability.Capability) bool {
		return r.capabilities.Supports(wanted) && req.Capabilities.Set(wanted) == nil
	}
	use(capability.OFSDelta)
	use(capability.NoProgress)
	use(capability.Sideband64k)
	// Azure DevOps demands this. It changes nothing for a client that sends its whole request at once.
	use(capability.MultiACKDetailed)
	if filter && use(capability.Filter) {
		// Gerrit takes no unit.
		req.Filter = packp.FilterBlobLimit(maxFileBytes, packp.BlobLimitPrefixNone)
	}
	if use(capability.Shallow) {
		req.Depth = packp.DepthCommits(1)
		// Git leaves out what a shallow client has only in a thin pack.
		if len(haves) > 0 && use(capability.ThinPack) {
			req.Shallows, req.Haves = haves, haves
		}
	}
	return req
}

func (r *Repository) download(ctx context.Context, req *packp.UploadPackRequest) (*gitfiles.Commit, error) {
	var encoded bytes.Buffer
	err := errors.Join(req.UploadRequest.Encode(&encoded), req.UploadHaves.Encode(&encoded, false),
		pktline.NewEncoder(&encoded).EncodeString("done\n"))
	if err != nil {
		return nil, err
	}
	var answer reply
	defer answer.release()
	err = answer.inTurn(ctx, func() error {
		return r.client.request(ctx, r.remote, "fetch", fetchTimeout, func(ctx context.Context) error {
			return r.server.call(ctx, transport.UploadPackServiceName, encoded.Bytes(), &answer)
		})
	})
	if err != nil {
		return nil, err
	}
	commit, err := r.unpack(req, answer.data)
	if err != nil && !errors.Is(err, ErrLimit) {
		return nil, errors.New("it did not send the commit that it had listed")
	}
	return commit, err
}

// unpack turns the reply to a request into the files of the commit that it asked for.
func (r *Repository) unpack(req *packp.UploadPackRequest, reply []byte) (*gitfiles.Commit, error) {
	response := packp.NewUploadPackResponse(req)
	if err := response.Decode(io.NopCloser(bytes.NewReader(reply))); err != nil {
		return nil, err
	}
	var stream io.Reader = response
	if req.Capabilities.Supports(capability.Sideband64k) {
		stream = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	return r.client.objects.addCommit(stream, req.Wants[0], len(req.Haves) > 0)
}
