package tfschema

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	providerschema "github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Schema returns the schema of a resource. Every optional attribute is computed too. That lets Plan fill in a default,
// and keep a prior "" or [] where the configuration has null; no value is ever left unknown.
func (fs Fields) Schema(doc string) schema.Schema {
	attributes, blocks := declare[schema.Attribute, schema.Block](fs, true)
	return schema.Schema{MarkdownDescription: doc, Attributes: attributes, Blocks: blocks}
}

// DataSourceSchema returns the schema of a data source.
func (fs Fields) DataSourceSchema(doc string) datasourceschema.Schema {
	attributes, blocks := declare[datasourceschema.Attribute, datasourceschema.Block](fs, false)
	return datasourceschema.Schema{MarkdownDescription: doc, Attributes: attributes, Blocks: blocks}
}

// ListSchema returns the schema of a list resource.
func (fs Fields) ListSchema(doc string) listschema.Schema {
	attributes, blocks := declare[listschema.Attribute, listschema.Block](fs, false)
	return listschema.Schema{MarkdownDescription: doc, Attributes: attributes, Blocks: blocks}
}

// ProviderSchema returns the schema of the provider.
func (fs Fields) ProviderSchema(doc string) providerschema.Schema {
	attributes, blocks := declare[providerschema.Attribute, providerschema.Block](fs, false)
	return providerschema.Schema{MarkdownDescription: doc, Attributes: attributes, Blocks: blocks}
}

// declare returns the fields as the framework takes them. Each kind of schema has its own name for the interfaces of
// an attribute and a block, but they have the same methods, so those of a resource serve for all.
func declare[A schema.Attribute, B schema.Block](fs Fields, inResource bool) (map[string]A, map[string]B) {
	attributes, blocks := map[string]A{}, map[string]B{}
	for _, f := range fs {
		if f.codec != nil || f.readOnly {
			attributes[f.name] = f.attribute(inResource).(A)
		} else {
			blocks[f.name] = f.block(inResource).(B)
		}
	}
	return attributes, blocks
}

func (f *Field) block(inResource bool) schema.Block {
	attributes, blocks := declare[schema.Attribute, schema.Block](f.fields, inResource)
	list := f.attrType.(types.ListType)
	// Without a CustomType the framework rebuilds the block's whole type at every look-up.
	return schema.ListNestedBlock{
		MarkdownDescription: f.description(),
		CustomType:          list,
		NestedObject: schema.NestedBlockObject{
			Attributes: attributes, Blocks: blocks, CustomType: list.ElemType.(types.ObjectType),
		},
	}
}

func (f *Field) attribute(inResource bool) schema.Attribute {
	doc := f.description()
	required, optional := f.required && !f.readOnly, !f.required && !f.readOnly
	computed := f.readOnly || f.computed || optional && inResource && !f.sensitive
	switch t := f.attrType.(type) {
	case types.ListType:
		if f.codec == nil {
			attributes, _ := declare[schema.Attribute, schema.Block](f.fields, inResource)
			nested := schema.NestedAttributeObject{Attributes: attributes}
			return schema.ListNestedAttribute{MarkdownDescription: doc, Computed: true, NestedObject: nested}
		}
		return schema.ListAttribute{
			MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: f.sensitive,
			ElementType: t.ElemType,
		}
	case types.SetType:
		return schema.SetAttribute{
			MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: f.sensitive,
			ElementType: t.ElemType,
		}
	case types.MapType:
		return schema.MapAttribute{
			MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: f.sensitive,
			ElementType: t.ElemType,
		}
	}
	switch f.codec {
	case boolCodec:
		return schema.BoolAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case intCodec:
		return schema.Int64Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	}
	return schema.StringAttribute{
		MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: f.sensitive,
		WriteOnly: f.writeOnly,
	}
}

func (f *Field) description() string {
	switch {
	case f.readOnly:
		return f.doc
	case f.defaultValue != nil:
		return fmt.Sprintf("%s Default: `%v`.", f.doc, f.defaultValue)
	case f.codec != nil, f.repeated && !f.required:
		return f.doc
	case f.repeated:
		return f.doc + " At least one."
	case f.required:
		return f.doc + " Exactly one."
	}
	return f.doc + " At most one."
}

// Under returns the fields with their docs naming the JSON field that each becomes, below the given path.
func (fs Fields) Under(path string) Fields {
	described := make(Fields, len(fs))
	for i, f := range fs {
		inner := path + "." + f.key
		f.doc = fmt.Sprintf("%s Becomes `%s`.", f.doc, inner)
		if f.repeated {
			inner += "[]"
		}
		f.fields = f.fields.Under(inner)
		described[i] = f
	}
	return described
}

// Paths lists the JSON path of every field, with a dot before each key.
func (fs Fields) Paths() []string {
	var paths []string
	for _, f := range fs {
		paths = append(paths, "."+f.key)
		for _, inner := range f.fields.Paths() {
			paths = append(paths, "."+f.key+inner)
		}
	}
	return paths
}

func listType(fields Fields) attr.Type {
	attributes := make(map[string]attr.Type, len(fields))
	for _, f := range fields {
		attributes[f.name] = f.attrType
	}
	return types.ListType{ElemType: types.ObjectType{AttrTypes: attributes}}
}

func terraformType(t attr.Type) tftypes.Type { return t.TerraformType(context.Background()) }
