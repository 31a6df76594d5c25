package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

var atMostOne = []validator.List{listvalidator.SizeAtMost(1)}

// These functions declare optional arguments.

func text(doc string, validators ...validator.String) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: doc, Validators: validators}
}

func secret(doc string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: doc}
}

func toggle(doc string) schema.BoolAttribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: doc + " Default: `false`."}
}

func texts(doc string, validators ...validator.List) schema.ListAttribute {
	return schema.ListAttribute{
		Optional: true, ElementType: types.StringType, MarkdownDescription: doc, Validators: validators,
	}
}

// validatorFunc makes a validator of a function that fails on a bad text. An unknown or empty text passes.
type validatorFunc func(string) error

func (validatorFunc) Description(context.Context) string         { return "" }
func (validatorFunc) MarkdownDescription(context.Context) string { return "" }

func (f validatorFunc) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	value := req.ConfigValue.ValueString()
	if value == "" {
		return
	}
	if err := f(value); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), finding.Sentence(err))
	}
}
