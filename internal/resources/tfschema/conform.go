package tfschema

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Conform is Encode for a function's argument, which no schema has checked. It converts what the CLI
// would convert, runs each Check, and refuses an unknown key. A block is an object or a list of objects,
// and a repeated one may also have the plural name. The label names the value in errors.
func (fs Fields) Conform(v tftypes.Value, label string) (object.Object, error) {
	if !isObject(v) {
		return nil, fmt.Errorf("%s must be an object", label)
	}
	values, o := Split(v), object.Object{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		i := slices.IndexFunc(fs, func(f Field) bool { return f.name == name || f.repeated && f.name+"s" == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has the unknown key %q. Its keys are %s", label, name, fs.names())
		}
		if values[name].IsNull() {
			continue
		}
		if _, twice := o[fs[i].key]; twice {
			return nil, fmt.Errorf("%s has both %s and %s. Keep one", label, fs[i].name, name)
		}
		value, err := fs[i].conform(values[name], label+"."+name)
		if err != nil {
			return nil, err
		}
		o[fs[i].key] = value
	}
	for _, f := range fs {
		if f.required && o[f.key] == nil {
			return nil, fmt.Errorf("%s needs the key %q", label, f.name)
		}
	}
	return fs.Project(o), nil
}

func (fs Fields) names() string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.name
	}
	return strings.Join(names, ", ")
}

func (f *Field) conform(v tftypes.Value, label string) (any, error) {
	if f.codec != nil && f.codec != listCodec && f.codec != setCodec {
		return f.conformScalar(v, label)
	}
	items := []tftypes.Value{v}
	if isSequence(v) {
		items = elements(v)
	} else if f.codec != nil {
		return nil, fmt.Errorf("%s must be a list of strings", label)
	}
	if f.codec == nil && !f.repeated && len(items) > 1 {
		return nil, fmt.Errorf("%s must be one object", label)
	}
	list := []any{}
	for i, item := range items {
		if item.IsNull() {
			continue
		}
		value, err := f.conformElement(item, label, i, isSequence(v))
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	if f.codec == nil {
		return f.blockJSON(list), nil
	}
	return list, nil
}

func (f *Field) conformElement(v tftypes.Value, label string, index int, indexed bool) (any, error) {
	if indexed {
		label = fmt.Sprintf("%s[%d]", label, index)
	}
	if f.codec != nil {
		return f.conformScalar(v, label)
	}
	o, err := f.fields.Conform(v, label)
	return map[string]any(o), err
}

func (f *Field) conformScalar(v tftypes.Value, label string) (any, error) {
	var s string
	typ := v.Type()
	switch {
	case typ.Is(tftypes.String):
		s = primitive[string](v)
	case typ.Is(tftypes.Bool):
		s = strconv.FormatBool(primitive[bool](v))
	case typ.Is(tftypes.Number):
		number := primitive[big.Float](v)
		s = number.Text('f', -1)
	default:
		return nil, fmt.Errorf("%s must be a single value, not a list or an object", label)
	}
	switch f.codec {
	case boolCodec:
		if s != "true" && s != "false" {
			return nil, fmt.Errorf("%s must be true or false", label)
		}
		return s == "true", nil
	case intCodec:
		n, err := strconv.ParseInt(s, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s must be a whole number", label)
		}
		return n, nil
	}
	if f.check != nil && (s != "" || f.required) {
		err := f.check(s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", label, err)
		}
	}
	return s, nil
}

func isObject(v tftypes.Value) bool {
	return present(v) && (v.Type().Is(tftypes.Object{}) || v.Type().Is(tftypes.Map{}))
}

func isSequence(v tftypes.Value) bool {
	return v.Type().Is(tftypes.List{}) || v.Type().Is(tftypes.Tuple{}) || v.Type().Is(tftypes.Set{})
}
