package tfschema

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// Validate checks the number of each block and runs each attribute's Check. It skips what is unknown.
func (fs Fields) Validate(config tftypes.Value) diag.Diagnostics {
	var diags diag.Diagnostics
	fs.validate(config, path.Empty(), &diags)
	return diags
}

func (fs Fields) validate(config tftypes.Value, parent path.Path, diags *diag.Diagnostics) {
	values := Split(config)
	for _, f := range fs {
		value, set := values[f.name]
		switch {
		case !set || !value.IsKnown() || f.readOnly:
		case f.codec == nil:
			f.validateBlocks(elements(value), parent, diags)
		case f.check != nil:
			f.validateStrings(value, parent, diags)
		}
	}
}

// validateStrings runs the Check on a string, or on each string of a list or set.
func (f *Field) validateStrings(value tftypes.Value, parent path.Path, diags *diag.Diagnostics) {
	values := []tftypes.Value{value}
	if !f.tfType.Is(tftypes.String) {
		values = elements(value)
	}
	for _, v := range values {
		s := primitive[string](v)
		if !present(v) || s == "" && !f.required && !f.checkEmpty {
			continue
		}
		err := f.check(s)
		if err != nil {
			diags.AddAttributeError(parent.AtName(f.name), "Invalid "+f.name, finding.Sentence(err))
		}
	}
}

func (f *Field) validateBlocks(blocks []tftypes.Value, parent path.Path, diags *diag.Diagnostics) {
	switch {
	case len(blocks) == 0 && f.required:
		diags.AddAttributeError(parent.AtName(f.name), "Missing "+f.name+" block", fmt.Sprintf("Add a %s block.", f.name))
	case len(blocks) > 1 && !f.repeated:
		diags.AddAttributeError(parent.AtName(f.name).AtListIndex(1), "Too many "+f.name+" blocks",
			fmt.Sprintf("There are %d, and at most one is allowed. Merge them.", len(blocks)))
	}
	for i, block := range blocks {
		f.fields.validate(block, parent.AtName(f.name).AtListIndex(i), diags)
	}
}

var pathStep = regexp.MustCompile(`([^.\[\]]+)(?:\[(\d+)\])?`)

// Locate turns a JSON path such as "sources[1].helm.skipTests" into the path of its attribute.
// It stops at the first key that no field declares.
func (fs Fields) Locate(from path.Path, jsonPath string) path.Path {
	for _, step := range pathStep.FindAllStringSubmatch(jsonPath, -1) {
		i := slices.IndexFunc(fs, func(f Field) bool { return f.key == step[1] || f.name == step[1] })
		if i < 0 {
			break
		}
		from = from.AtName(fs[i].name)
		if fs[i].codec == nil {
			index, _ := strconv.Atoi(step[2]) // A single block has no index, and is element 0.
			from = from.AtListIndex(index)
		}
		fs = fs[i].fields
	}
	return from
}
