package tfschema

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// Encode maps an object's values to JSON in normal form: what means the same as unset is left out.
// An unknown text becomes unknown.String, and an unknown list of blocks is left out.
func (fs Fields) Encode(v tftypes.Value) object.Object {
	values, o := Split(v), object.Object{}
	for _, f := range fs {
		if value := f.encode(values[f.name]); value != nil {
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
		return f.normal(f.codec.json(v))
	}
	var objects []any
	for _, element := range elements(v) {
		objects = append(objects, map[string]any(f.fields.Encode(element)))
	}
	return f.join(objects)
}

func (f *Field) normal(value any) any {
	empty := false
	switch v := value.(type) {
	case string:
		empty = v == ""
	case []any:
		empty = len(v) == 0
	case map[string]any:
		empty = len(v) == 0
	case bool, int64:
		if value == f.implied {
			return nil
		}
	}
	if value == nil || empty && !f.keepEmpty {
		if f.fallback == f.implied {
			return nil
		}
		return f.fallback
	}
	return value
}

// join gives a block's objects their JSON shape.
func (f *Field) join(objects []any) any {
	switch {
	case len(objects) == 0:
		return nil
	case f.many:
		return objects
	}
	return objects[0]
}

// children is the inverse of join.
func (f *Field) children(o object.Object) []object.Object {
	if child := o.Child(f.key); child != nil {
		return []object.Object{child}
	}
	return o.Children(f.key)
}

// Project returns the normal form of live JSON: what Encode would give of it. Unknown fields are left out.
func (fs Fields) Project(live object.Object) object.Object {
	o := object.Object{}
	for _, f := range fs {
		if value := f.project(live); value != nil {
			o[f.key] = value
		}
	}
	return o
}

func (f *Field) project(live object.Object) any {
	if f.codec == intOrStringCodec {
		return f.encode(f.value(live[f.key]))
	}
	if f.codec != nil {
		return f.normal(live[f.key])
	}
	var objects []any
	for _, child := range f.children(live) {
		objects = append(objects, map[string]any(f.fields.Project(child)))
	}
	return f.join(objects)
}

// Decode maps JSON to values, keeping each value of the prior object that still means the same.
func (fs Fields) Decode(live object.Object, prior tftypes.Value) Values {
	priors, values := Split(prior), make(Values, len(fs))
	for _, f := range fs {
		values[f.name] = f.decode(live, priors[f.name], priors == nil)
	}
	return values
}

// Import maps JSON to values where there is no earlier spelling to keep.
func (fs Fields) Import(live object.Object) Values { return fs.Decode(live, tftypes.Value{}) }

func (f *Field) decode(live object.Object, prior tftypes.Value, fresh bool) tftypes.Value {
	// A null prior is not kept for a block, or where a default is due: those are [] and the default.
	keepable := present(prior) || !fresh && prior.IsKnown() && f.codec != nil && f.fallback == nil
	if keepable && prior.IsFullyKnown() && f.equal(f.encode(prior), f.project(live)) {
		return prior
	}
	if f.codec == nil {
		children, priors := f.children(live), elements(prior)
		objects := make([]Values, len(children))
		for i, child := range children {
			objects[i] = f.fields.Decode(child, at(priors, i))
		}
		return f.list(objects)
	}
	value := live[f.key]
	switch {
	case f.fallback != nil && (value == nil || value == ""):
		value = f.fallback
	case value == nil && fresh && !f.keepEmpty:
		value = f.codec.empty
	}
	return f.value(value)
}

// value makes an attribute's value from JSON.
func (f *Field) value(value any) tftypes.Value {
	return tftypes.NewValue(f.tfType, f.codec.decode(value))
}

// list makes a block's value.
func (f *Field) list(objects []Values) tftypes.Value {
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
	texts := make([]string, len(list))
	for i, element := range list {
		text, _ := json.Marshal(element) // It came from JSON.
		texts[i] = string(text)
	}
	slices.Sort(texts)
	return texts
}
