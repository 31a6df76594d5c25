package resources

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// attemptKey is the private state of an object whose create got no reply, until a refresh finds out what came of it.
const attemptKey = "attempt"

// keepUnconfirmed puts a failed create into the state if it may have reached the server. The CLI marks it tainted.
func keepUnconfirmed(ctx context.Context, err error, state tftypes.Value, resp *resource.CreateResponse) {
	if unconfirmed, ok := errors.AsType[*object.UnconfirmedError](err); ok {
		data, _ := json.Marshal(unconfirmed.Attempt) // It has been sent as JSON.
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, attemptKey, data)...)
		resp.State.Raw = state
		setIdentity(resp.Identity, metadataOf(state).Ref)
	}
}

// readOwn is Store.Read for a refresh. After a create that got no reply, it takes an object that
// is not that create's for missing, so that another's namesake is never replaced or destroyed.
func readOwn(ctx context.Context, store *object.Store, ref object.Ref, private privateState) (live object.Object, confirmed bool, err error) {
	var attempt object.Attempt
	if data, _ := private.GetKey(ctx, attemptKey); json.Unmarshal(data, &attempt) != nil {
		live, err = store.Read(ctx, ref)
		return live, false, err
	}
	if live, err = store.Get(ctx, ref); err != nil {
		return nil, false, err
	}
	if !attempt.Made(live) {
		return nil, false, object.ErrNotFound
	}
	private.SetKey(ctx, attemptKey, nil)
	return live, true, nil
}
