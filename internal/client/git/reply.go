package git

import (
	"bytes"
	"context"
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

// read replaces the reply with that of a new attempt.
func (r *reply) read(ctx context.Context, source io.Reader) (err error) {
	r.release()
	r.data, err = io.ReadAll(io.LimitReader(source, largeDownload))
	if err != nil || len(r.data) < largeDownload {
		return err
	}
	if err := largeDownloadSlots.Acquire(ctx, 1); err != nil {
		return err
	}
	r.holdsSlot = true
	r.data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(r.data), source), maxPackBytes+1))
	if len(r.data) > maxPackBytes {
		return tooLarge("the download of one commit is", maxPackBytes)
	}
	return err
}

func (r *reply) release() {
	if r.holdsSlot {
		largeDownloadSlots.Release(1)
	}
	*r = reply{}
}
