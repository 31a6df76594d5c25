// Package tfschema declares a field once, and derives from it the Terraform schema, its docs,
// its validation, its plan, and both directions of its mapping to JSON.
//
// It works on whole values, as tftypes.Value, because the framework walks the schema for each path that it looks up.
package tfschema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// A Field is an attribute or a block. The constructors take its JSON key; its name is that key in snake_case.
type Field struct {
	name, key, doc string
	// codec is nil for a block.
	codec    *codec
	fields   Fields
	repeated bool

	attrType attr.Type
	tfType   tftypes.Type

	required, readOnly             bool
	keepEmpty, checkEmpty          bool
	computed, sensitive, writeOnly bool
	// defaultValue is the JSON value that an unset attribute takes, or nil.
	defaultValue any
	// omittedValue means the same as unset, so it is left out of the JSON. It may be nil.
	omittedValue any
	check        func(string) error
	same         func(a, b string) bool
}

// Fields are the attributes and blocks of one object.
type Fields []Field

// Values hold a value for each of some Fields, by name.
type Values map[string]tftypes.Value

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func snakeCase(key string) string {
	return strings.ToLower(wordStart.ReplaceAllString(key, "${1}_$2"))
}

func attribute(key, doc string, c *codec) Field {
	f := Field{name: snakeCase(key), key: key, doc: doc, codec: c, attrType: c.attrType}
	f.tfType = terraformType(f.attrType)
	return f
}

// String declares a string. Empty means the same as unset.
func String(key, doc string) Field { return attribute(key, doc, stringCodec) }

// Bool declares a boolean that is false by default, and is written only when it is true.
func Bool(key, doc string) Field { return BoolDefault(key, doc, false) }

// BoolDefault declares a boolean that is written only when it differs from its default.
func BoolDefault(key, doc string, value bool) Field {
	f := attribute(key, doc, boolCodec)
	f.defaultValue, f.omittedValue = value, value
	return f
}

// OptionalBool declares a boolean for which unset differs from false.
func OptionalBool(key, doc string) Field { return attribute(key, doc, boolCodec) }

// Int declares a whole number, for which unset differs from zero.
func Int(key, doc string) Field { return attribute(key, doc, intCodec) }

// Count declares a whole number that is zero unless set, and is written only when it is not zero.
func Count(key, doc string) Field {
	f := Int(key, doc).OmitZero()
	f.defaultValue = f.omittedValue
	return f
}

// IntOrString declares a string that is written as a number if it is one.
func IntOrString(key, doc string) Field { return attribute(key, doc, intOrStringCodec) }

// Document declares a JSON object, given as a JSON or YAML string and compared by meaning.
func Document(key, doc string) Field {
	return attribute(key, doc, documentCodec).KeepEmpty().Check(checkDocument)
}

// Strings declares a list of strings.
func Strings(key, doc string) Field { return attribute(key, doc, listCodec) }

// StringSet declares a set of strings. Another order of the same elements is not drift.
func StringSet(key, doc string) Field { return attribute(key, doc, setCodec) }

// StringMap declares a map of strings.
func StringMap(key, doc string) Field { return attribute(key, doc, stringMapCodec) }

// BoolMap declares a map of booleans.
func BoolMap(key, doc string) Field { return attribute(key, doc, boolMapCodec) }

// Block declares an object as a list block of at most one element. A nested attribute would
// silently drop a misspelt key, and a single block breaks under dynamic.
func Block(key, doc string, fields ...Field) Field {
	f := Field{name: snakeCase(key), key: key, doc: doc, fields: fields}
	f.attrType = listType(f.fields)
	f.tfType = terraformType(f.attrType)
	return f
}

// Blocks declares a list of objects as a repeated block with the given singular name.
func Blocks(name, key, doc string, fields ...Field) Field {
	f := Block(key, doc, fields...)
	f.name, f.repeated = name, true
	return f
}

// Required means that the attribute must be set, or that there must be at least one such block.
// A required attribute is written even when it is empty.
func (f Field) Required() Field {
	f.required, f.keepEmpty = true, f.codec != nil
	return f
}

// ReadOnly makes the field an attribute that only the provider sets. Blocks become a list of objects.
func (f Field) ReadOnly() Field {
	f.readOnly = true
	f.fields = slices.Clone(f.fields)
	for i, inner := range f.fields {
		f.fields[i] = inner.ReadOnly()
	}
	return f
}

// Computed lets a data source fill in an argument that is unset. A resource may do that with any argument.
func (f Field) Computed() Field {
	f.computed = true
	return f
}

// Sensitive hides the value in the CLI's output. The provider then never fills it in.
func (f Field) Sensitive() Field {
	f.sensitive = true
	return f
}

// WriteOnly makes a string sensitive, and keeps it out of plans and the state.
func (f Field) WriteOnly() Field {
	f.writeOnly = true
	return f.Sensitive()
}

// Default gives a string its value when unset.
func (f Field) Default(value string) Field {
	f.defaultValue = value
	return f
}

// KeepEmpty makes an empty string, list or map differ from unset.
func (f Field) KeepEmpty() Field {
	f.keepEmpty = true
	return f
}

// OmitZero makes a number's zero, or false, mean the same as unset.
func (f Field) OmitZero() Field {
	f.omittedValue = int64(0)
	if f.codec == boolCodec {
		f.omittedValue = false
	}
	return f
}

// Check validates a string, or each string of a list or set.
func (f Field) Check(check func(string) error) Field {
	f.check = check
	return f
}

// CheckEvenEmpty is Check for an optional string that may be unset, but whose empty value is checked like any other.
func (f Field) CheckEvenEmpty(check func(string) error) Field {
	f.checkEmpty = true
	return f.Check(check)
}

// Same sets how to tell that two strings mean the same. Changing one into the other then plans no change.
func (f Field) Same(same func(a, b string) bool) Field {
	f.same = same
	return f
}

// With returns a copy of the fields with more added.
func (fs Fields) With(more ...Field) Fields { return slices.Concat(fs, more) }

// Split returns an object's values by name. They are shared with it, so they must not be changed.
// A null or unknown object has none, and a missing value reads as null.
func Split(object tftypes.Value) Values {
	var values map[string]tftypes.Value
	if present(object) {
		_ = object.As(&values) // It fails only on a value that is not an object, which the schema rules out.
	}
	return values
}

// Overlay returns an object with some of its values replaced.
func Overlay(object tftypes.Value, overlays ...Values) tftypes.Value {
	values := map[string]tftypes.Value{}
	for name, typ := range object.Type().(tftypes.Object).AttributeTypes {
		values[name] = tftypes.NewValue(typ, nil)
	}
	for _, overlay := range slices.Concat([]Values{Split(object)}, overlays) {
		for name, value := range overlay {
			values[name] = value
		}
	}
	return tftypes.NewValue(object.Type(), values)
}

// GetString returns a string value. It is empty if the value is null or unknown.
func (v Values) GetString(name string) string { return primitive[string](v[name]) }

// present reports whether a value exists, is known and is not null.
func present(v tftypes.Value) bool { return v.Type() != nil && v.IsKnown() && !v.IsNull() }

// primitive returns a value as a Go value, or the zero value if it is not present.
func primitive[T any](v tftypes.Value) (t T) {
	if present(v) {
		_ = v.As(&t) // The schema fixes the type.
	}
	return t
}

func elements(list tftypes.Value) []tftypes.Value { return primitive[[]tftypes.Value](list) }

// elementAt returns a list's element, or a value with no type if the list is too short.
func elementAt(list []tftypes.Value, i int) tftypes.Value {
	if i < len(list) {
		return list[i]
	}
	return tftypes.Value{}
}
