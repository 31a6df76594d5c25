package tfschema

import (
	"reflect"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Plan returns the values to plan: the configured ones, with defaults, but the prior one where it
// means the same. Read-only fields keep their prior value, and are unknown without a prior object.
//
// Each attribute is decided alone. A choice that depended on a neighbour could differ
// between plan and apply, once that neighbour is known, which the CLI refuses.
func (fs Fields) Plan(config, prior tftypes.Value) Values {
	configs, priors, values := Split(config), Split(prior), make(Values, len(fs))
	for _, f := range fs {
		values[f.name] = f.plan(configs[f.name], priors[f.name])
	}
	return values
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
	// Order counts here, since an element that is unknown at plan has a position.
	return reflect.DeepEqual(f.encode(config), f.encode(prior))
}
