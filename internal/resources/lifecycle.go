package resources

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// A liveRead is the first step of a refresh, an import or a move.
type liveRead struct {
	subject subject
	kind    kube.Kind
	ref     object.Ref
	// moved is set if the state comes from another resource, and has not been read yet.
	moved bool
}

// readLive returns the live object. It returns nil if the response is complete: the object is gone, or cannot be read.
func (c *configured) readLive(ctx context.Context, read liveRead, req resource.ReadRequest, resp *resource.ReadResponse) object.Object {
	setIdentity(resp.Identity, read.ref)
	adopting, verb := isImport(req.State.Raw), "read"
	if adopting && !read.moved && !hasMovedMetadata(req.State.Raw) {
		verb = "import"
	}

	var live object.Object
	store, err := c.session.Store(read.kind)
	switch {
	case err != nil:
	case adopting:
		live, err = store.Get(ctx, read.ref)
	default:
		live, err = readForRefresh(ctx, store, read.ref, req.State.Raw, resp.Private)
	}
	switch {
	case err == nil:
		resp.Diagnostics.Append(read.subject.warnIfDeleting(live)...)
		return live
	case errors.Is(err, session.ErrUnknownConnection) && !adopting:
		// The state stays as it is.
	case storage.IsAbsent(err) && verb == "read":
		resp.State.RemoveResource(ctx)
	default:
		resp.Diagnostics.Append(read.subject.failed(verb, read.ref, err))
	}
	return nil
}

// refreshedMetadata returns the part of live metadata that a state holds after its read.
func refreshedMetadata(run *session.Session, state tftypes.Value, live object.Metadata) object.Metadata {
	if isImport(state) && !hasMovedMetadata(state) {
		return claimMetadata(run, live)
	}
	return ownMetadata(live, metadataOf(state).Metadata)
}

// refusesUnread fails the plan of a state that was moved, and has not been read since.
func (s subject) refusesUnread(state tftypes.Value, diags *diag.Diagnostics) bool {
	unread := !state.IsNull() && isImport(state)
	if unread {
		diags.AddError(fmt.Sprintf("%s %s has not been read yet", s.kind, metadataOf(state).Ref),
			"A move from another resource takes the spec from the cluster. Plan once without -refresh=false.")
	}
	return unread
}

// A pendingWrite has been sent, and Argo CD has yet to act on it.
type pendingWrite interface {
	Verify() error
	Wait(ctx context.Context) error
}

var waitField = tfschema.Fields{tfschema.Bool("wait", "")}

// waits reports whether a plan or a state has wait = true.
func waits(v tftypes.Value) bool { return waitField.Encode(v)["wait"] == true }

// settle confirms that a write was stored whole and, if the plan has wait = true, waits for Argo CD.
func settle(ctx context.Context, write pendingWrite, plan tftypes.Value, operation, timeout string) error {
	if err := write.Verify(); err != nil || !waits(plan) {
		return err
	}
	ctx, cancel := withTimeout(ctx, operation, timeout)
	defer cancel()
	return write.Wait(ctx)
}
