package shortcut

import (
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func encode(v tftypes.Value) (*tfprotov6.DynamicValue, error) {
	encoded, err := tfprotov6.NewDynamicValue(v.Type(), v)
	return &encoded, err
}

// privateValue reads one key of private state in the framework's format. onlyKey is false if there
// is any other key, such as the mark that the framework leaves on an import.
func privateValue(private []byte, key string) (value []byte, onlyKey bool) {
	var values map[string][]byte
	if len(private) > 0 && json.Unmarshal(private, &values) != nil {
		return nil, false
	}
	value = values[key]
	delete(values, key)
	return value, len(values) == 0
}

// privateState is the inverse of privateValue.
func privateState(key string, value []byte) []byte {
	if value == nil {
		return nil
	}
	private, _ := json.Marshal(map[string][]byte{key: value}) // Bytes always encode.
	return private
}

// allocate fills a field whose type the framework does not export.
func allocate[T any](field **T) *T {
	*field = new(T)
	return *field
}

func diagnostics(diags diag.Diagnostics) []*tfprotov6.Diagnostic {
	var converted []*tfprotov6.Diagnostic
	for _, d := range diags {
		c := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityWarning, Summary: d.Summary(), Detail: d.Detail()}
		if d.Severity() == diag.SeverityError {
			c.Severity = tfprotov6.DiagnosticSeverityError
		}
		located, ok := d.(diag.DiagnosticWithPath)
		if ok && len(located.Path().Steps()) > 0 {
			c.Attribute = attributePath(located.Path())
		}
		converted = append(converted, c)
	}
	return converted
}

// attributePath stops at an element of a set, which the protocol cannot point to.
func attributePath(p path.Path) *tftypes.AttributePath {
	converted := tftypes.NewAttributePath()
	for _, step := range p.Steps() {
		switch step := step.(type) {
		case path.PathStepAttributeName:
			converted = converted.WithAttributeName(string(step))
		case path.PathStepElementKeyInt:
			converted = converted.WithElementKeyInt(int(step))
		case path.PathStepElementKeyString:
			converted = converted.WithElementKeyString(string(step))
		default:
			return converted
		}
	}
	return converted
}
