package resources

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// An object whose create got no reply has these for its id and in its private state, until a refresh finds out what came of it.
// The id is all that the delete of a replacement gets to see.
const (
	unconfirmedID = "(unconfirmed)"
	attemptKey    = "attempt"
)

func isUnconfirmed(state tftypes.Value) bool {
	return tfschema.Split(state).GetString("id") == unconfirmedID
}

// keepUnconfirmed puts a failed create into the state if it may have reached the server. The CLI marks it tainted.
// What was sent is stored too, to tell the object later from another of the same name.
// redact removes the values that must not be stored in state. It may be nil.
func keepUnconfirmed(ctx context.Context, err error, state tftypes.Value, resp *resource.CreateResponse, redact func(sent object.Object)) {
	unconfirmed, ok := errors.AsType[*storage.UnconfirmedError](err)
	if !ok {
		return
	}
	if redact != nil {
		redact(unconfirmed.Attempt.Sent)
	}
	data, _ := json.Marshal(unconfirmed.Attempt) // It has been sent as JSON.
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, attemptKey, data)...)
	resp.State.Raw = tfschema.Overlay(state, tfschema.Values{"id": tftypes.NewValue(tftypes.String, unconfirmedID)})
	setIdentity(resp.Identity, metadataOf(state).Ref)
}

// refusesUnconfirmed fails the delete of an object that may be another's namesake.
func (s subject) refusesUnconfirmed(state tftypes.Value, diags *diag.Diagnostics) bool {
	unconfirmed := isUnconfirmed(state)
	if unconfirmed {
		diags.Append(s.failed("delete", metadataOf(state).Ref, errors.New("its create got no reply, so the "+
			"object of that name may be someone else's. A refresh finds that out. "+
			"Apply without -refresh=false, and with the provider's connection known")))
	}
	return unconfirmed
}

// readForRefresh is Store.Read for a refresh. After a create that got no reply, it takes an object that
// is not that create's for missing, so that another's namesake is never replaced or destroyed.
func readForRefresh(ctx context.Context, store *storage.Store, ref object.Ref, state tftypes.Value, private privateState) (object.Object, error) {
	if !isUnconfirmed(state) {
		return store.Read(ctx, ref)
	}
	live, err := store.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	// A delete that was refused has lost the attempt, which leaves no proof.
	var attempt storage.Attempt
	if data, _ := private.GetKey(ctx, attemptKey); json.Unmarshal(data, &attempt) != nil || !attempt.Made(live) {
		return nil, storage.ErrNotFound
	}
	private.SetKey(ctx, attemptKey, nil)
	return live, nil
}
