package resources

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// wiringErrors reports the faults of the image_updater block in an Application or a template, which is at parent.
// If there are none, it refuses the raw annotations that the block writes too.
func wiringErrors(
	holder tftypes.Value, parent path.Path, faults []*finding.Finding, written updater.Annotations,
) diag.Diagnostics {
	if !shapeKnown(tfschema.Split(holder)["image_updater"]) {
		faults = slices.DeleteFunc(faults, isAboutAbsence)
	}
	if len(faults) > 0 {
		return faultErrors(parent.AtName("image_updater").AtListIndex(0), faults)
	}
	var diags diag.Diagnostics
	rawAnnotations := metadataOf(holder).Annotations
	for name, value := range written {
		key := updater.Prefix + name
		// A value that is not known yet may turn out null.
		if raw, twice := rawAnnotations[key]; twice && !unknown.In(raw, value) {
			diags.AddAttributeError(parent.AtName("annotations").AtMapKey(key), "Annotation set twice",
				fmt.Sprintf("The image_updater block writes %q too. Remove it from annotations.", key))
		}
	}
	return diags
}

// isAboutAbsence reports whether a fault may only mean that a block or a boolean is not known yet.
func isAboutAbsence(fault *finding.Finding) bool {
	return slices.Contains([]finding.Code{
		finding.ImageListEmpty, finding.GitSettingsIgnored, finding.GitTargetInvalid,
		finding.VerificationInvalid, finding.LibraryConstraintMismatch,
	}, fault.Code)
}

// faultErrors reports faults of the wiring in a block, each on its attribute.
func faultErrors(block path.Path, faults []*finding.Finding) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, fault := range faults {
		at, summary := placePath(block, fault.At), fmt.Sprintf("Image updates would not work (%s)", fault.Code)
		diags.AddAttributeError(at, summary, fault.Message+footer(fault.Code, at, fault.Image))
	}
	return diags
}

// placePath returns the path of a setting below the block that holds its wiring.
func placePath(block path.Path, at finding.Place) path.Path {
	if at.Image > 0 {
		block = block.AtName("image").AtListIndex(at.Image - 1)
	}
	if at.Attribute == "" {
		return block
	}
	if inner, attribute, nested := strings.Cut(at.Attribute, "."); nested {
		return placePath(block.AtName(inner).AtListIndex(0), finding.Place{Attribute: attribute})
	}
	if at.Attribute == "verification" {
		// OpenTofu finds a block at the top of a resource only by one of its attributes, set or not.
		return block.AtName(at.Attribute).AtListIndex(0).AtName("enabled")
	}
	if slices.Contains([]string{"helm", "kustomize", "plugin", "write_back"}, at.Attribute) {
		// The CLI finds a block's line only by its index.
		return block.AtName(at.Attribute).AtListIndex(0)
	}
	return block.AtName(at.Attribute)
}
