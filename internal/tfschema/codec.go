package tfschema

import (
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
)

// A codec maps one type of attribute to JSON and back.
type codec struct {
	attrType attr.Type
	// encode takes a known value that is not null.
	encode func(tftypes.Value) any
	// decode returns what tftypes.NewValue takes, or nil for JSON of another type.
	decode func(any) any
	// pending stands in for an unknown value. If nil, the value is left out.
	pending any
	// empty is what an import gives a collection that is absent, so that both [] and null plan no change.
	empty any
}

var (
	stringCodec = &codec{
		attrType: types.StringType,
		encode:   func(v tftypes.Value) any { return primitive[string](v) },
		decode:   only[string],
		pending:  unknown.String,
	}
	boolCodec = &codec{
		attrType: types.BoolType,
		encode:   func(v tftypes.Value) any { return primitive[bool](v) },
		decode:   only[bool],
	}
	intCodec = &codec{
		attrType: types.Int64Type,
		encode: func(v tftypes.Value) any {
			number := primitive[big.Float](v)
			n, _ := number.Int64()
			return n
		},
		decode: only[int64],
	}
	intOrStringCodec = &codec{
		attrType: types.StringType,
		encode: func(v tftypes.Value) any {
			text := primitive[string](v)
			if n, err := strconv.ParseInt(text, 10, 32); err == nil && strconv.FormatInt(n, 10) == text {
				return n
			}
			return text
		},
		decode: func(value any) any {
			if n, ok := value.(int64); ok {
				return strconv.FormatInt(n, 10)
			}
			return only[string](value)
		},
		pending: unknown.String,
	}
	documentCodec = &codec{
		attrType: types.StringType,
		encode: func(v tftypes.Value) any {
			// Validation has refused a text that does not parse.
			if document, _ := parseDocument(primitive[string](v)); document != nil {
				return map[string]any(document)
			}
			return nil
		},
		decode: func(value any) any {
			// Compact with sorted keys, which is what generated configuration turns into jsonencode.
			if text, err := json.Marshal(value); err == nil && only[map[string]any](value) != nil {
				return string(text)
			}
			return nil
		},
		pending: map[string]any{unknown.String: unknown.String},
	}
	listCodec      = sequenceCodec(types.ListType{ElemType: types.StringType})
	setCodec       = sequenceCodec(types.SetType{ElemType: types.StringType})
	stringMapCodec = mapCodec(stringCodec)
	boolMapCodec   = mapCodec(boolCodec)
)

func only[T any](value any) any {
	if _, ok := value.(T); ok {
		return value
	}
	return nil
}

// json encodes any value. It returns nil for null.
func (c *codec) json(v tftypes.Value) any {
	switch {
	case present(v):
		return c.encode(v)
	case v.IsKnown():
		return nil
	}
	return c.pending
}

func sequenceCodec(typ attr.Type) *codec {
	return &codec{
		attrType: typ,
		encode: func(v tftypes.Value) any {
			list := []any{}
			for _, element := range elements(v) {
				if text := stringCodec.json(element); text != nil {
					list = append(list, text)
				}
			}
			return list
		},
		decode: func(value any) any {
			list, ok := value.([]any)
			if !ok {
				return nil
			}
			values := make([]tftypes.Value, len(list))
			for i, element := range list {
				values[i] = tftypes.NewValue(tftypes.String, only[string](element))
			}
			return values
		},
		pending: []any{unknown.String},
		empty:   []any{},
	}
}

func mapCodec(element *codec) *codec {
	elementType := terraformType(element.attrType)
	return &codec{
		attrType: types.MapType{ElemType: element.attrType},
		encode: func(v tftypes.Value) any {
			m := map[string]any{}
			for key, value := range Split(v) {
				if encoded := element.json(value); encoded != nil {
					m[key] = encoded
				}
			}
			return m
		},
		decode: func(value any) any {
			m, ok := value.(map[string]any)
			if !ok {
				return nil
			}
			values := make(map[string]tftypes.Value, len(m))
			for key, v := range m {
				values[key] = tftypes.NewValue(elementType, element.decode(v))
			}
			return values
		},
		empty: map[string]any{},
	}
}
