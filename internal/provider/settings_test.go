package provider

import (
	"reflect"
	"slices"
	"testing"
)

// A field with no place in the struct would be accepted and then ignored.
func TestTheSettingsHoldEveryField(t *testing.T) {
	var pathsOf func(reflect.Type) []string
	pathsOf = func(typ reflect.Type) (paths []string) {
		for typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		if typ.Kind() != reflect.Struct {
			return nil
		}
		for field := range typ.Fields() {
			path := "." + field.Tag.Get("json")
			paths = append(paths, path)
			for _, inner := range pathsOf(field.Type) {
				paths = append(paths, path+inner)
			}
		}
		return paths
	}
	want, got := settingsFields.Paths(), pathsOf(reflect.TypeFor[settingsModel]())
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the struct has\n%q\nbut the fields are\n%q", got, want)
	}
}
