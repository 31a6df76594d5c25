package resources

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// setLocator points findings at the arguments of a set.
func setLocator(set apply.DeclaredSet) locator {
	return func(f finding.Finding) path.Path {
		if f.Code == finding.SetInvalid || f.Code == "" || strings.HasPrefix(f.Field, pinsKey) {
			return setFieldLocator(set)(f.Field)
		}
		return below(templatePath, locateInApplication(set.Template, f))
	}
}

// setFieldLocator finds the argument behind a JSON path below a set's spec.
func setFieldLocator(set apply.DeclaredSet) func(field string) path.Path {
	return func(field string) path.Path {
		if inner, inTemplate := strings.CutPrefix(field, "template."); inTemplate {
			return below(templatePath, locateInTemplate(set.Template, inner))
		}
		return setFields.Locate(path.Empty(), field)
	}
}

// locateInTemplate finds the argument behind a JSON path such as "metadata.labels.team".
func locateInTemplate(template application.Declaration, field string) path.Path {
	if key, isAnnotation := strings.CutPrefix(field, "metadata.annotations."); isAnnotation {
		if _, raw := template.Metadata.Annotations[key]; raw {
			return path.Root("annotations").AtMapKey(key)
		}
		return imageUpdaterPath
	}
	if name, inMetadata := strings.CutPrefix(field, "metadata."); inMetadata {
		return templateMetadata.Locate(path.Empty(), name)
	}
	return locateInApplication(template, finding.Finding{Field: field})
}

// below joins the path of a block and a path inside it. If the inner path is empty, so is the result.
func below(block, inner path.Path) path.Path {
	if len(inner.Steps()) == 0 {
		return inner
	}
	for _, step := range inner.Steps() {
		switch step := step.(type) {
		case path.PathStepAttributeName:
			block = block.AtName(string(step))
		case path.PathStepElementKeyInt:
			block = block.AtListIndex(int(step))
		case path.PathStepElementKeyString:
			block = block.AtMapKey(string(step))
		}
	}
	return block
}
