package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const (
	// eventTimeout is how long to wait for an event that is due. A proxy that buffers the stream never passes it on.
	eventTimeout = 5 * time.Second
	// maxMends limits the writes of one update, since each mend can overwrite another write in its turn.
	maxMends = 20
)

var _ store.Mender = (*Client)(nil)

// ReplaceAndMend makes up for the precondition that Argo CD lacks. It watches the Application while it writes,
// which shows the version that the write has replaced.
func (c *Client) ReplaceAndMend(ctx context.Context, read, changed object.Object, change func(object.Object) error,
) ([]byte, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	history := s.watch(ctx, read.Ref())
	if history.next() && isNewer(history.last, read) && !sameContent(history.last, read) {
		return nil, request.Because(store.ErrConflict, fmt.Errorf("the Application %s keeps changing", read.Ref()))
	}

	data, err := c.Replace(ctx, changed)
	for mends := 0; err == nil; mends++ {
		var written, latest object.Object
		if written, err = object.Parse(data); err != nil {
			break
		}
		overwritten := history.before(ctx, written)
		if !isNewer(overwritten, read) || sameContent(overwritten, read) {
			break
		}
		slog.InfoContext(ctx, "The write undid that of another writer, which is now restored", "application", read.Ref().String())
		if mends == 0 {
			changed = overwritten.Clone()
			err = change(changed)
		} else {
			mergeContent(read, overwritten, changed)
		}
		if err == nil {
			latest, err = c.getObject(ctx, read.Ref())
		}
		if err == nil && mends == maxMends {
			err = errors.New("it keeps changing")
		}
		if err == nil {
			// What was written since is newer still, and wins.
			mergeContent(written, latest, changed)
			read = latest
			data, err = c.Replace(ctx, changed)
		}
		if err != nil {
			// The cause is not wrapped, because a retry would find nothing left to do.
			return nil, fmt.Errorf("the write undid that of another writer, such as a new tag, and restoring it failed: %s", err.Error())
		}
	}
	return data, err
}

func (c *Client) getObject(ctx context.Context, ref object.Ref) (object.Object, error) {
	data, err := c.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return object.Parse(data)
}

// sameContent compares the parts of an Application that a write replaces.
func sameContent(a, b object.Object) bool {
	return reflect.DeepEqual(a["spec"], b["spec"]) && reflect.DeepEqual(a.Metadata(), b.Metadata())
}

// mergeContent applies the difference between two versions of an Application to a third.
func mergeContent(from, to, target object.Object) {
	application.Merge(from.Child("spec"), to.Child("spec"), target.Ensure("spec"))
	target.MergeMetadata(from.Metadata(), to.Metadata())
}

// isNewer compares resource versions as numbers, as Argo CD does. A nil Application is older than any.
func isNewer(a, b object.Object) bool {
	version := func(app object.Object) uint64 {
		n, _ := strconv.ParseUint(app.Child("metadata").GetString("resourceVersion"), 10, 64)
		return n
	}
	return version(a) > version(b)
}

// A history gives the versions of one Application in order, starting with the current one.
type history struct {
	versions <-chan object.Object
	// last is the version that next has read.
	last object.Object
	// broken is set once the stream has ended or stalled.
	broken bool
}

// watch follows an Application until ctx ends. It needs no more than the permission to read it.
func (s *session) watch(ctx context.Context, ref object.Ref) *history {
	versions := make(chan object.Object)
	r := apiRequest{
		method: http.MethodGet, path: "/api/v1/stream/applications",
		query: url.Values{"name": {ref.Name}, "appNamespace": {ref.Namespace}},
	}
	go func() {
		defer close(versions)
		// However the stream ends, the reader sees that it is closed.
		_ = s.stream(ctx, r, func(d *json.Decoder) error {
			for {
				var event struct {
					Result struct{ Application json.RawMessage }
				}
				if err := d.Decode(&event); err != nil {
					return err
				}
				app, err := object.Parse(event.Result.Application)
				if err != nil {
					return err
				}
				select {
				case versions <- app:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		})
	}()
	return &history{versions: versions}
}

// next reads one more version, and reports whether there was one.
func (h *history) next() bool {
	if h.broken {
		return false
	}
	select {
	case h.last = <-h.versions:
	case <-time.After(eventTimeout):
		h.last = nil
	}
	h.broken = h.last == nil
	return !h.broken
}

// before returns the version that a write has replaced, or nil if the stream does not show it.
func (h *history) before(ctx context.Context, written object.Object) object.Object {
	var previous object.Object
	for isNewer(written, h.last) {
		previous = h.last
		if !h.next() {
			slog.WarnContext(ctx, "Argo CD's stream of changes cannot be read, so a write of the updater may have been undone",
				"application", written.Ref().String())
			return nil
		}
	}
	return previous
}
