package resources

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// jsonPaths lists the JSON keys of a struct in the form of tfschema.Fields.Paths.
func jsonPaths(t reflect.Type) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var paths []string
	for field := range t.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous {
			paths = append(paths, jsonPaths(field.Type)...)
			continue
		}
		paths = append(paths, "."+key)
		for _, inner := range jsonPaths(field.Type) {
			paths = append(paths, "."+key+inner)
		}
	}
	return paths
}

// A JSON name with no field behind it would read as unset, and a field with no place in the struct would be lost.
func TestArgumentStructsMatchTheirFields(t *testing.T) {
	common := secretFields("").Paths()
	for _, tc := range []struct {
		arguments reflect.Type
		fields    tfschema.Fields
		// elsewhere lists the fields that another struct holds.
		elsewhere []string
	}{
		{reflect.TypeFor[applicationOptionArguments](), applicationOptions, nil},
		{reflect.TypeFor[setOptionArguments](), setOptions, nil},
		{reflect.TypeFor[ignoreChecksArguments](), ignoreChecksFields, nil},
		{reflect.TypeFor[waitArguments](), waitFields, nil},
		{reflect.TypeFor[knownHostArguments](), knownHostFields, nil},
		{reflect.TypeFor[registryArguments](), registryFields, nil},
		{reflect.TypeFor[secretOptions](), pullFields, slices.Concat(sharedMetadata.Paths(), jsonPaths(reflect.TypeFor[pullArguments]()))},
		{reflect.TypeFor[pullArguments](), pullFields, append(slices.Clone(common), ".create_namespace")},
		{reflect.TypeFor[gitArguments](), gitFields, common},
	} {
		t.Run(tc.arguments.Name(), func(t *testing.T) {
			want := slices.DeleteFunc(tc.fields.Paths(), func(path string) bool { return slices.Contains(tc.elsewhere, path) })
			got := jsonPaths(tc.arguments)
			slices.Sort(want)
			slices.Sort(got)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the fields (-) and the struct (+) differ:\n%s", diff)
			}
		})
	}
}

// These structs are shared between resources, so they may have keys that one of the resources lacks.
func TestSharedStructsHoldEveryField(t *testing.T) {
	for arguments, fields := range map[reflect.Type]tfschema.Fields{
		reflect.TypeFor[imageUpdaterArguments](): imageUpdaterField,
		reflect.TypeFor[imageArguments]():        imageFields,
		reflect.TypeFor[imageupdater.Updater]():  updaterSpecFields,
	} {
		held := jsonPaths(arguments)
		for _, path := range fields.Paths() {
			if !slices.Contains(held, path) {
				t.Errorf("%s has no place for %s", arguments, path)
			}
		}
	}
}
