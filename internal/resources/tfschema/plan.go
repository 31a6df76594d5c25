package tfschema

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Plan returns the values to plan. Each is the configured value or its default, unless the prior value means the
// same: then that stays. Read-only fields keep their prior value, and are unknown if there is no prior object.
func (fs Fields) Plan(config, prior tftypes.Value) Values {
	configs, priors, values := Split(config), Split(prior), make(Values, len(fs))
	for _, f := range fs {
		values[f.name] = f.plan(configs[f.name], priors[f.name])
	}
	for _, f := range fs {
		wasEmpty := f.codec == stringCodec && present(priors[f.name]) && priors.GetString(f.name) == ""
		if wasEmpty && f.keepEmpty && values[f.name].IsNull() {
			values[f.name] = f.planEmpty(values, priors)
		}
	}
	return values
}

// planEmpty plans a string that was empty and is now configured as null. Terraform generates null for "", so the
// empty string stays for as long as nothing else in its block changes.
//
// While any other value in the block is unknown, this one is too. Otherwise it could differ between plan and apply,
// which the CLI refuses.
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
			objects = append(objects, f.fields.Plan(element, elementAt(priors, i)))
		}
		return f.blockValue(objects)
	case !config.IsFullyKnown():
		return config
	case present(prior) && f.sameValue(config, prior):
		return prior
	case config.IsNull() && f.defaultValue != nil:
		return f.attributeValue(f.defaultValue)
	}
	return config
}

func (f *Field) sameValue(config, prior tftypes.Value) bool {
	if config.Equal(prior) {
		return true
	}
	if f.same != nil && present(config) && f.same(primitive[string](config), primitive[string](prior)) {
		return true
	}
	if f.codec == stringCodec && isJSONEncodeOf(primitive[string](config), primitive[string](prior)) {
		return true
	}
	// Order counts here, since an element that is unknown at plan has a position.
	return reflect.DeepEqual(f.encode(config), f.encode(prior))
}

// isJSONEncodeOf reports whether encoded is what jsonencode makes of the JSON object or list in original.
// Generated configuration rewrites every such string in that way.
func isJSONEncodeOf(encoded, original string) bool {
	if !strings.HasPrefix(encoded, "{") && !strings.HasPrefix(encoded, "[") {
		return false
	}
	var value any
	if kjson.Unmarshal([]byte(original), &value) != nil {
		return false
	}
	compact, _ := json.Marshal(value) // It came from JSON.
	return string(compact) == encoded
}
