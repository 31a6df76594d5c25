package provider

import (
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/resources/shortcut"
)

// shortcutResources returns the resources that take the shortcut, by name.
func shortcutResources(t *testing.T) map[string]shortcut.Resource {
	found := map[string]shortcut.Resource{}
	for _, create := range new(argoimage).Resources(t.Context()) {
		r, qualifies := create().(shortcut.Resource)
		if qualifies {
			var metadata resource.MetadataResponse
			r.Metadata(t.Context(), resource.MetadataRequest{ProviderTypeName: "argoimage"}, &metadata)
			found[metadata.TypeName] = r
		}
	}
	if found["argoimage_application"] == nil {
		t.Fatal("argoimage_application does not take the shortcut")
	}
	return found
}

// What the shortcut supports is listed, so that whatever a later framework adds is refused until someone has looked.
var (
	supportedTypes = []string{
		"schema.Schema", "schema.ListNestedBlock", "schema.NestedBlockObject", "schema.NestedAttributeObject",
		"schema.StringAttribute", "schema.BoolAttribute", "schema.Int64Attribute", "schema.ListAttribute",
		"schema.SetAttribute", "schema.MapAttribute", "schema.ListNestedAttribute",
		"basetypes.StringType", "basetypes.BoolType", "basetypes.Int64Type", "basetypes.ListType",
		"basetypes.SetType", "basetypes.MapType", "basetypes.ObjectType",
	}
	supportedFields = []string{
		"Attributes", "Blocks", "NestedObject", "Version", "Description", "MarkdownDescription",
		"Required", "Optional", "Computed", "Sensitive", "CustomType", "ElementType", "ElemType", "AttrTypes",
	}
)

// skippedFeatures lists the parts of a schema that only the framework would act on.
func skippedFeatures(v reflect.Value, path string) (skipped []string) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		return skippedFeatures(v.Elem(), path)
	case reflect.Map:
		for name, element := range v.Seq2() {
			skipped = append(skipped, skippedFeatures(element, path+"."+name.String())...)
		}
	case reflect.Struct:
		if !slices.Contains(supportedTypes, v.Type().String()) {
			return []string{path + ": " + v.Type().String()}
		}
		for field, value := range v.Fields() {
			if slices.Contains(supportedFields, field.Name) {
				skipped = append(skipped, skippedFeatures(value, path)...)
			} else if !value.IsZero() {
				skipped = append(skipped, path+": "+field.Name)
			}
		}
	}
	return skipped
}

func TestShortcutResourcesUseNothingThatItSkips(t *testing.T) {
	for name, r := range shortcutResources(t) {
		var resp resource.SchemaResponse
		r.Schema(t.Context(), resource.SchemaRequest{}, &resp)
		for _, feature := range skippedFeatures(reflect.ValueOf(resp.Schema), name) {
			t.Errorf("the shortcut skips %s", feature)
		}
		_, hasValidators := r.(resource.ResourceWithConfigValidators)
		if hasValidators {
			t.Errorf("the shortcut skips the ConfigValidators of %s", name)
		}
	}
}

func TestSkippedFeaturesAreFoundInNestedBlocks(t *testing.T) {
	type customType struct{ types.ListType }
	block := schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
		"plain":      schema.StringAttribute{Optional: true},
		"validated":  schema.StringAttribute{Validators: []validator.String{nil}},
		"write_only": schema.StringAttribute{WriteOnly: true},
		"custom":     schema.ListAttribute{CustomType: customType{}},
	}}}
	got := skippedFeatures(reflect.ValueOf(schema.Schema{Blocks: map[string]schema.Block{"b": block}}), "r")
	slices.Sort(got)
	want := []string{"r.b.custom: provider.customType", "r.b.validated: Validators", "r.b.write_only: WriteOnly"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
