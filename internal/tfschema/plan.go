package tfschema

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Plan returns the values to plan: the configured ones, with defaults, but the prior one where it
// means the same. Read-only fields keep their prior value, and are unknown without a prior object.
//
// A choice that depends on a neighbour must stay unknown while that neighbour is:
// it could differ between plan and apply, which the CLI refuses.
func (fs Fields) Plan(config, prior tftypes.Value) Values {
	configs, priors, values := Split(config), Split(prior), make(Values, len(fs))
	for _, f := range fs {
		values[f.name] = f.plan(configs[f.name], priors[f.name])
	}
	for _, f := range fs {
		if f.codec == stringCodec && f.keepEmpty && values[f.name].IsNull() && present(priors[f.name]) && priors.GetString(f.name) == "" {
			values[f.name] = f.planEmpty(values, priors)
		}
	}
	return values
}

// planEmpty plans a text that was empty and is configured null. Terraform generates
// null for "", so the text stays for as long as nothing else in its block changes.
func (f *Field) planEmpty(planned, priors Values) tftypes.Value {
	result := priors[f.name]
	for name, value := range planned {
		if !value.IsFullyKnown() {
			return tftypes.NewValue(f.tfType, tftypes.UnknownValue)
		}
		if name != f.name && !value.Equal(priors[name]) {
			result = planned[f.name]
		}
	}
	return result
}

func (f *Field) plan(config, prior tftypes.Value) tftypes.Value {
	switch {
	case f.readOnly && prior.Type() == nil:
		return tftypes.NewValue(f.tfType, tftypes.UnknownValue)
	case f.readOnly:
		return prior
	case f.codec == nil && len(elements(config)) == 0:
		return config
	case f.codec == nil:
		priors := elements(prior)
		var objects []Values
		for i, element := range elements(config) {
			if !element.IsKnown() {
				return config
			}
			objects = append(objects, f.fields.Plan(element, at(priors, i)))
		}
		return f.list(objects)
	case !config.IsFullyKnown():
		return config
	case present(prior) && f.sameValue(config, prior):
		return prior
	case config.IsNull() && f.fallback != nil:
		return f.value(f.fallback)
	}
	return config
}

func (f *Field) sameValue(config, prior tftypes.Value) bool {
	if f.same != nil && present(config) && f.same(primitive[string](config), primitive[string](prior)) {
		return true
	}
	if f.codec == stringCodec && reencodes(primitive[string](config), primitive[string](prior)) {
		return true
	}
	// Order counts here, since an element that is unknown at plan has a position.
	return reflect.DeepEqual(f.encode(config), f.encode(prior))
}

// reencodes reports whether encoded is the jsonencode that generated configuration makes of a text that holds a JSON object or list.
func reencodes(encoded, text string) bool {
	var value any
	if !strings.HasPrefix(encoded, "{") && !strings.HasPrefix(encoded, "[") || kjson.Unmarshal([]byte(text), &value) != nil {
		return false
	}
	compact, _ := json.Marshal(value) // It came from JSON.
	return string(compact) == encoded
}
