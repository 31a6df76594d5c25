package shortcut

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// privateState is a resource's private state in the framework's format: JSON values by key.
type privateState map[string][]byte

// privateData is what the framework's unexported type for private state offers.
type privateData interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// lookUpWithPrivate is lookUp for a call that brings private state. It also returns nil if that state has a key
// which is not the resource's own, such as the mark that the framework leaves on an import.
func (s *server) lookUpWithPrivate(typeName string, encoded []byte) (*resourceType, privateState) {
	var private privateState
	typ := s.lookUp(typeName)
	if typ == nil || len(encoded) > 0 && json.Unmarshal(encoded, &private) != nil {
		return nil, nil
	}
	for key := range private {
		if !slices.Contains(typ.privateKeys, key) {
			return nil, nil
		}
	}
	return typ, private
}

func (p privateState) copyTo(ctx context.Context, data privateData) diag.Diagnostics {
	var diags diag.Diagnostics
	for key, value := range p {
		diags.Append(data.SetKey(ctx, key, value)...)
	}
	return diags
}

func (t *resourceType) encodePrivate(ctx context.Context, data privateData) []byte {
	private := privateState{}
	for _, key := range t.privateKeys {
		value, _ := data.GetKey(ctx, key) // It fails only on a key that is reserved for the framework.
		if value != nil {
			private[key] = value
		}
	}
	if len(private) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(private) // Bytes always encode.
	return encoded
}

// allocate fills a field whose type the framework does not export.
func allocate[T any](field **T) *T {
	*field = new(T)
	return *field
}
