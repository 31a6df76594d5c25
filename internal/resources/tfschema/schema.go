package tfschema

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Schema returns the resource schema of the fields. Its maps are new, so that a resource can add to them.
func (fs Fields) Schema(doc string) schema.Schema {
	s := schema.Schema{
		MarkdownDescription: doc,
		Attributes:          map[string]schema.Attribute{},
		Blocks:              map[string]schema.Block{},
	}
	for _, f := range fs {
		if f.codec != nil || f.readOnly {
			s.Attributes[f.name] = f.attribute()
			continue
		}
		nested, list := f.fields.Schema(""), f.attrType.(types.ListType)
		// Without a CustomType the framework rebuilds the block's whole type at every look-up.
		s.Blocks[f.name] = schema.ListNestedBlock{
			MarkdownDescription: f.description(),
			CustomType:          list,
			NestedObject: schema.NestedBlockObject{
				Attributes: nested.Attributes,
				Blocks:     nested.Blocks,
				CustomType: list.ElemType.(types.ObjectType),
			},
		}
	}
	return s
}

// attribute makes every optional attribute computed. That lets Plan fill in a default, and
// keep a prior "" or [] where the configuration has null; no value is ever left unknown.
func (f *Field) attribute() schema.Attribute {
	doc := f.description()
	required, computed := f.required, !f.required
	optional := !f.required && !f.readOnly
	switch t := f.attrType.(type) {
	case types.ListType:
		if f.codec == nil {
			nested := schema.NestedAttributeObject{Attributes: f.fields.Schema("").Attributes}
			return schema.ListNestedAttribute{MarkdownDescription: doc, Computed: true, NestedObject: nested}
		}
		return schema.ListAttribute{
			MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: t.ElemType,
		}
	case types.SetType:
		return schema.SetAttribute{
			MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: t.ElemType,
		}
	case types.MapType:
		return schema.MapAttribute{
			MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: t.ElemType,
		}
	}
	switch f.codec {
	case boolCodec:
		return schema.BoolAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case intCodec:
		return schema.Int64Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	}
	return schema.StringAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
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
