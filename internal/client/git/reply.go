package git

import (
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/semaphore"
)

const (
	// maxPackBytes is the limit on the download of one commit.
	maxPackBytes = 32 << 20
	// A download of largeDownload bytes or more waits until fewer than maxLargeDownloads are under way.
	largeDownload     = 2 << 20
	maxLargeDownloads = 2
)

// largeDownloadSlots bounds the memory of the commits that are being downloaded, or wait to be unpacked.
var largeDownloadSlots = semaphore.NewWeighted(maxLargeDownloads)

// A reply is all that a service has sent. A large one holds one of the largeDownloadSlots until it is released.
type reply struct {
	data      []byte
	holdsSlot bool
}

// errNoSlot ends a download that has turned out to be large while all slots are taken.
var errNoSlot = errors.New("too many large downloads are under way")

// read replaces the reply with that of a new attempt.
func (r *reply) read(source io.Reader) (err error) {
	r.data, err = io.ReadAll(io.LimitReader(source, largeDownload))
	if err != nil || len(r.data) < largeDownload {
		return err
	}
	if r.holdsSlot = r.holdsSlot || largeDownloadSlots.TryAcquire(1); !r.holdsSlot {
		r.data = nil
		return errNoSlot
	}
	r.data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(r.data), source), maxPackBytes+1))
	if len(r.data) > maxPackBytes {
		return tooLarge("the download of one commit is", maxPackBytes)
	}
	return err
}

// inTurn makes a request that reads into the reply, and again with a slot if it needs one.
// The wait between the two holds no connection, and does not count against the request's timeout.
func (r *reply) inTurn(ctx context.Context, send func() error) error {
	if err := send(); !errors.Is(err, errNoSlot) {
		return err
	}
	if err := largeDownloadSlots.Acquire(ctx, 1); err != nil {
		return err
	}
	r.holdsSlot = true
	return send()
}

func (r *reply) release() {
	if r.holdsSlot {
		largeDownloadSlots.Release(1)
	}
	*r = reply{}
}
