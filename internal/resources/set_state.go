package resources

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/applicationset"
	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// templateOf returns the template block of a set. It has no values if there is none, or if it is not known yet.
func templateOf(set tftypes.Value) tftypes.Value {
	var blocks []tftypes.Value
	if list := tfschema.Split(set)["template"]; list.IsKnown() && list.As(&blocks) == nil && len(blocks) > 0 {
		return blocks[0]
	}
	return tftypes.Value{}
}

// setOf decodes a plan or a state of argoimage_application_set.
func setOf(v tftypes.Value) session.DeclaredSet {
	meta, options, template := metadataOf(v), argumentsOf[setOptionArguments](setOptions, v), applicationOf(templateOf(v))
	set := session.DeclaredSet{Ref: meta.Ref, Ignored: options.Codes}
	set.Metadata, set.Mode = meta.Metadata, options.Mode
	set.Template, set.TemplateRef = template.Declaration, template.Ref
	set.Spec = setSpecFields.Encode(v)
	convertGenerators(set.Spec)
	return set
}

// refreshedSet returns the state of a live set, but for keep_overrides. If the state has not been read yet, it imports.
func refreshedSet(run *session.Session, state tftypes.Value, live object.Object) tftypes.Value {
	prior := state
	if isImport(state) {
		prior = tftypes.Value{}
	}
	spec := applicationset.DeclaredSpec(live)
	priorSpec := setSpecFields.Encode(prior)
	declareGenerators(spec, priorSpec, generatorFields)
	redact.HideMoved(object.Object{generatorsKey: spec[generatorsKey]}, object.Object{generatorsKey: priorSpec[generatorsKey]})
	spec.SetChild("template", declaredTemplate(live, templateOf(prior)))

	meta := refreshedMetadata(run, state, live.Metadata())
	return tfschema.Overlay(state,
		setMetadata.Decode(declaredMetadata{live.Ref(), meta}.json(), prior),
		setSpecFields.Decode(spec, prior),
		templateField.Decode(spec, prior),
		setOptions.Decode(setOptions.Encode(state), prior),
	)
}

// declaredTemplate returns the JSON of the template block for a live set.
func declaredTemplate(live object.Object, priorBlock tftypes.Value) object.Object {
	template, prior := live.Child("spec", "template"), applicationOf(priorBlock).Declaration
	// No controller writes to a template, so an import claims all of its metadata.
	meta := template.Metadata()
	meta.Finalizers = slices.Compact(slices.Sorted(slices.Values(meta.Finalizers)))
	if prior.Spec != nil {
		meta = ownMetadata(meta, prior.Metadata)
	}
	annotations, _ := updater.SplitAnnotations(template.Metadata().Annotations)
	priorRaw, _ := updater.SplitAnnotations(prior.Metadata.Annotations)
	wiring, raw := applicationset.Redeclare(annotations, prior.Wiring, priorRaw, live.At("spec.goTemplate") == true)
	_, others := updater.SplitAnnotations(meta.Annotations)
	meta.Annotations = raw.Join(others)

	block := applicationset.DeclaredTemplateSpec(live, prior.Spec, specFields.Project)
	meta.Annotations = hideMoved(block, meta.Annotations, prior)
	maps.Copy(block, declaredMetadata{template.Ref(), meta}.json())
	maps.Copy(block, jsonOf(imageUpdaterArguments{wiring}))
	maps.Copy(block, templateOptions.Encode(priorBlock))
	return block
}

// setLocator points findings at the arguments of a set.
func setLocator(set session.DeclaredSet) locator {
	return func(f check.Finding) path.Path {
		if f.Code != codes.SetInvalid && f.Code != "" {
			return below(templatePath, locateInApplication(set.Template, f))
		}
		field, inTemplate := strings.CutPrefix(f.Field, "template.")
		if !inTemplate {
			return setFields.Locate(path.Empty(), f.Field)
		}
		return below(templatePath, locateInTemplate(set.Template, field))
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
	return locateInApplication(template, check.Finding{Field: field})
}

// below returns a path that starts at a block. An empty path stays empty.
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
