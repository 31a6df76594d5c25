package resources

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// argumentsOf decodes some fields of a configuration, a plan or a state into the struct that goes with them.
func argumentsOf[T any](fields tfschema.Fields, v tftypes.Value) T {
	arguments, _ := tfschema.As[T](fields, v) // A test holds each struct to its fields, so this cannot fail.
	return arguments
}

// jsonOf returns such a struct as JSON, which the fields can decode into values.
func jsonOf[T any](arguments T) object.Object {
	o, _ := object.From(arguments) // Arguments are only strings, numbers and booleans.
	return o
}

// stringValue returns null for an empty string.
func stringValue(text string) tftypes.Value {
	if text == "" {
		return tftypes.NewValue(tftypes.String, nil)
	}
	return tftypes.NewValue(tftypes.String, text)
}

// stringOrUnknown returns an unknown value for an empty string.
func stringOrUnknown(text string) tftypes.Value {
	if text == "" {
		return tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	}
	return tftypes.NewValue(tftypes.String, text)
}

// knownIn reports whether the named attributes and blocks of v are wholly known.
func knownIn(v tftypes.Value, names ...string) bool {
	values := tfschema.Split(v)
	return !slices.ContainsFunc(names, func(name string) bool { return !values[name].IsFullyKnown() })
}

// shapeKnown reports whether all unknown parts of a value are strings, for which package unknown has a placeholder.
func shapeKnown(v tftypes.Value) bool {
	known := true
	_ = tftypes.Walk(v, func(_ *tftypes.AttributePath, part tftypes.Value) (bool, error) {
		known = known && (part.IsKnown() || part.Type().Is(tftypes.String))
		return known, nil
	}) // It fails only if the visitor does.
	return known
}

// sameAfter compares two spellings by their clean form.
func sameAfter[T comparable](clean func(string) T) func(a, b string) bool {
	return func(a, b string) bool { return clean(a) == clean(b) }
}
