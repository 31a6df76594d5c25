package tfschema

import (
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// A codec maps one type of attribute to JSON and back.
type codec struct {
	attrType attr.Type
	// encode takes a known value that is not null.
	encode func(tftypes.Value) any
	// decode returns what tftypes.NewValue takes, or nil for JSON of another type.
	decode func(any) any
	// unknownValue is the JSON for an unknown value. If it is nil, such a value is left out.
	unknownValue any
	// empty is what an import gives a collection that is absent, so that both [] and null plan no change.
	empty any
}

var (
	stringCodec = &codec{
		attrType:     types.StringType,
		encode:       func(v tftypes.Value) any { return primitive[string](v) },
		decode:       ifType[string],
		unknownValue: unknown.String,
	}
	boolCodec = &codec{
		attrType: types.BoolType,
		encode:   func(v tftypes.Value) any { return primitive[bool](v) },
		decode:   ifType[bool],
	}
	intCodec = &codec{
		attrType: types.Int64Type,
		encode: func(v tftypes.Value) any {
			number := primitive[big.Float](v)
			n, _ := number.Int64()
			return n
		},
		decode: ifType[int64],
	}
	intOrStringCodec = &codec{
		attrType: types.StringType,
		encode: func(v tftypes.Value) any {
			s := primitive[string](v)
			n, err := strconv.ParseInt(s, 10, 32)
			if err == nil && strconv.FormatInt(n, 10) == s {
				return n
			}
			return s
		},
		decode: func(value any) any {
			if n, ok := value.(int64); ok {
				return strconv.FormatInt(n, 10)
			}
			return ifType[string](value)
		},
		unknownValue: unknown.String,
	}
	documentCodec = &codec{
		attrType:     types.StringType,
		encode:       encodeDocument,
		decode:       decodeDocument,
		unknownValue: map[string]any{unknown.String: unknown.String},
	}
	listCodec      = sequenceCodec(types.ListType{ElemType: types.StringType})
	setCodec       = sequenceCodec(types.SetType{ElemType: types.StringType})
	stringMapCodec = mapCodec(stringCodec)
	boolMapCodec   = mapCodec(boolCodec)
)

// ifType returns the value if it is a T, and otherwise nil.
func ifType[T any](value any) any {
	if _, ok := value.(T); ok {
		return value
	}
	return nil
}

// toJSON is encode for a value that may be null or unknown. It returns nil for null.
func (c *codec) toJSON(v tftypes.Value) any {
	switch {
	case present(v):
		return c.encode(v)
	case v.IsKnown():
		return nil
	}
	return c.unknownValue
}

func sequenceCodec(typ attr.Type) *codec {
	return &codec{
		attrType: typ,
		encode: func(v tftypes.Value) any {
			list := []any{}
			for _, element := range elements(v) {
				encoded := stringCodec.toJSON(element)
				if encoded != nil {
					list = append(list, encoded)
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
				values[i] = tftypes.NewValue(tftypes.String, ifType[string](element))
			}
			return values
		},
		unknownValue: []any{unknown.String},
		empty:        []any{},
	}
}

func mapCodec(element *codec) *codec {
	elementType := terraformType(element.attrType)
	return &codec{
		attrType: types.MapType{ElemType: element.attrType},
		encode: func(v tftypes.Value) any {
			m := map[string]any{}
			for key, value := range Split(v) {
				encoded := element.toJSON(value)
				if encoded != nil {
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
