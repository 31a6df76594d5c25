package tfschema

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Encode maps an object's values to JSON in normal form: what means the same as unset is left out.
// An unknown string becomes unknown.String, and an unknown list of blocks is left out.
func (fs Fields) Encode(v tftypes.Value) object.Object {
	values, o := Split(v), object.Object{}
	for _, f := range fs {
		value := f.encode(values[f.name])
		if value != nil {
			o[f.key] = value
		}
	}
	return o
}

// As gives a typed view of an object's values, by their JSON keys.
func As[T any](fs Fields, v tftypes.Value) (T, error) { return object.As[T](fs.Encode(v)) }

func (f *Field) encode(v tftypes.Value) any {
	if v.Type() == nil {
		return nil
	}
	if f.codec != nil {
		return f.normalize(f.codec.toJSON(v))
	}
	var objects []any
	for _, element := range elements(v) {
		objects = append(objects, map[string]any(f.fields.Encode(element)))
	}
	return f.blockJSON(objects)
}

// normalize replaces a value that means the same as unset: with the default if that must be written, and else with nil.
func (f *Field) normalize(value any) any {
	empty := false
	switch v := value.(type) {
	case string:
		empty = v == ""
	case []any:
		empty = len(v) == 0
	case map[string]any:
		empty = len(v) == 0
	case bool, int64:
		if value == f.omittedValue {
			return nil
		}
	}
	if value == nil || empty && !f.keepEmpty {
		if f.defaultValue == f.omittedValue {
			return nil
		}
		return f.defaultValue
	}
	return value
}

// blockJSON returns a list for a repeated block, and the one object for a single block.
func (f *Field) blockJSON(objects []any) any {
	switch {
	case len(objects) == 0:
		return nil
	case f.repeated:
		return objects
	}
	return objects[0]
}

// children is the inverse of blockJSON.
func (f *Field) children(o object.Object) []object.Object {
	child := o.Child(f.key)
	if child != nil {
		return []object.Object{child}
	}
	return o.Children(f.key)
}

// Project returns live JSON in the normal form that Encode gives. Keys that no field declares are left out.
func (fs Fields) Project(live object.Object) object.Object {
	o := object.Object{}
	for _, f := range fs {
		value := f.project(live)
		if value != nil {
			o[f.key] = value
		}
	}
	return o
}

func (f *Field) project(live object.Object) any {
	if f.codec == intOrStringCodec {
		return f.encode(f.attributeValue(live[f.key]))
	}
	if f.codec != nil {
		return f.normalize(live[f.key])
	}
	var objects []any
	for _, child := range f.children(live) {
		objects = append(objects, map[string]any(f.fields.Project(child)))
	}
	return f.blockJSON(objects)
}

// Decode maps JSON to values, keeping each value of the prior object that still means the same.
func (fs Fields) Decode(live object.Object, prior tftypes.Value) Values {
	priors, values := Split(prior), make(Values, len(fs))
	for _, f := range fs {
		values[f.name] = f.decode(live, priors[f.name], priors == nil)
	}
	return values
}

// Import maps JSON to values when there is no prior object.
func (fs Fields) Import(live object.Object) Values { return fs.Decode(live, tftypes.Value{}) }

func (f *Field) decode(live object.Object, prior tftypes.Value, importing bool) tftypes.Value {
	// An unset block is always [], and an unset attribute with a default has that default.
	mayStayNull := !importing && f.codec != nil && f.defaultValue == nil
	mayStay := present(prior) || mayStayNull
	if mayStay && prior.IsFullyKnown() && f.equal(f.encode(prior), f.project(live)) {
		return prior
	}
	if f.codec == nil {
		children, priors := f.children(live), elements(prior)
		objects := make([]Values, len(children))
		for i, child := range children {
			objects[i] = f.fields.Decode(child, elementAt(priors, i))
		}
		return f.blockValue(objects)
	}
	value := live[f.key]
	switch {
	case f.defaultValue != nil && (value == nil || value == ""):
		value = f.defaultValue
	case value == nil && importing && !f.keepEmpty:
		value = f.codec.empty
	}
	return f.attributeValue(value)
}

// Outputs maps the JSON of a result to the values of the read-only fields.
// An empty string or an absent scalar is null, and an absent collection is empty.
func (fs Fields) Outputs(result object.Object) Values {
	values := Values{}
	for _, f := range fs {
		if f.readOnly {
			values[f.name] = f.output(result)
		}
	}
	return values
}

func (f *Field) output(result object.Object) tftypes.Value {
	if f.codec == nil {
		var objects []Values
		for _, child := range f.children(result) {
			objects = append(objects, f.fields.Outputs(child))
		}
		return f.blockValue(objects)
	}
	value := result[f.key]
	if value == nil || value == "" && !f.keepEmpty {
		value = f.codec.empty
	}
	return f.attributeValue(value)
}

// attributeValue makes an attribute's value from JSON.
func (f *Field) attributeValue(value any) tftypes.Value {
	return tftypes.NewValue(f.tfType, f.codec.decode(value))
}

// blockValue makes a block's value from those of its objects.
func (f *Field) blockValue(objects []Values) tftypes.Value {
	list := make([]tftypes.Value, len(objects))
	for i, values := range objects {
		list[i] = tftypes.NewValue(f.tfType.(tftypes.List).ElementType, map[string]tftypes.Value(values))
	}
	return tftypes.NewValue(f.tfType, list)
}

// equal compares two values in normal form.
func (f *Field) equal(a, b any) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	return f.codec == setCodec && slices.Equal(sortedJSON(a), sortedJSON(b))
}

func sortedJSON(value any) []string {
	list, _ := value.([]any)
	sorted := make([]string, len(list))
	for i, element := range list {
		data, _ := json.Marshal(element) // It came from JSON.
		sorted[i] = string(data)
	}
	slices.Sort(sorted)
	return sorted
}
