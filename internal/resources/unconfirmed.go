package resources

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const (
	// unconfirmedID is the id of an object whose create got no reply, until a refresh finds out whether it exists.
	// The mark is in the id because the delete of a replacement sees no other trace of that create.
	unconfirmedID = "(unconfirmed)"
	// attemptKey is where private state keeps what that create sent.
	attemptKey = "attempt"
)

func isUnconfirmed(state tftypes.Value) bool { return idOf(state) == unconfirmedID }

// keepUnconfirmed puts a failed create into the state if it may have reached the server. The CLI marks it tainted.
// What was sent is stored too, to tell the object later from another of the same name.
// redact removes the values that must not be stored in state. It may be nil.
func keepUnconfirmed(
	ctx context.Context, err error, state tftypes.Value, resp *resource.CreateResponse, redact func(sent object.Object),
) {
	unconfirmed, ok := errors.AsType[*store.UnconfirmedError](err)
	if !ok {
		return
	}
	if redact != nil {
		redact(unconfirmed.Attempt.Sent)
	}
	data, _ := json.Marshal(unconfirmed.Attempt) // It has been sent as JSON.
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, attemptKey, data)...)
	resp.State.Raw = tfschema.Overlay(state, tfschema.Values{"id": stringValue(unconfirmedID)})
	setIdentity(resp.Identity, metadataOf(state).Ref)
}

// refusesUnconfirmed fails the delete of an object that may belong to someone else.
func (r *objectResource) refusesUnconfirmed(state tftypes.Value, diags *diag.Diagnostics) bool {
	unconfirmed := isUnconfirmed(state)
	if unconfirmed {
		diags.Append(r.failed("delete", metadataOf(state).Ref, errors.New("its create got no reply, so the "+
			"object of that name may be someone else's. A refresh finds that out. "+
			"Apply without -refresh=false, and with the provider's connection known")))
	}
	return unconfirmed
}

// readUnconfirmed reads an object whose create got no reply. An object that this create did not make counts as
// missing, so that someone else's object of the same name is never replaced or destroyed.
func readUnconfirmed(ctx context.Context, objectStore *store.Store, ref object.Ref, private privateState) (object.Object, error) {
	live, err := objectStore.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	// A delete that was refused has lost the attempt, which leaves no proof.
	var attempt store.Attempt
	data, _ := private.GetKey(ctx, attemptKey)
	if json.Unmarshal(data, &attempt) != nil || !attempt.Made(live) {
		return nil, store.ErrNotFound
	}
	private.SetKey(ctx, attemptKey, nil)
	return live, nil
}
