package registry

import (
	"bytes"
	"context"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"
)

// largeBody is the size from which a response has to wait for one of the largeBodySlots. Few are that large.
const largeBody = 512 << 10

// largeBodySlots bounds the memory of the large responses of all registries, from their download until they are decoded.
var largeBodySlots = semaphore.NewWeighted(3)

// A bufferedBody is the body of a response that has been read whole. It holds its slot until it is closed.
type bufferedBody struct {
	*bytes.Buffer
	release func()
}

func (b bufferedBody) Close() error {
	b.release()
	return nil
}

// bufferBody reads a body of at most maxBytes.
func bufferBody(ctx context.Context, source io.Reader, maxBytes int64) (bufferedBody, error) {
	start, err := io.ReadAll(io.LimitReader(source, largeBody))
	if err != nil {
		return bufferedBody{}, connectionError(ctx, err)
	}
	if len(start) < largeBody {
		return bufferedBody{bytes.NewBuffer(start), func() {}}, nil
	}

	err = largeBodySlots.Acquire(ctx, 1)
	if err != nil {
		return bufferedBody{}, connectionError(ctx, err)
	}
	release := sync.OnceFunc(func() { largeBodySlots.Release(1) })
	whole, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), source), maxBytes+1))
	switch {
	case err != nil:
		release()
		return bufferedBody{}, connectionError(ctx, err)
	case int64(len(whole)) > maxBytes:
		release()
		return bufferedBody{}, failure(ErrLimit, "an answer is larger than %d MiB, which is the limit", maxBytes>>20)
	}
	return bufferedBody{bytes.NewBuffer(whole), release}, nil
}
