package resources

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// templateOf returns the template block of a set. It has no values if there is none, or if it is not known yet.
func templateOf(set tftypes.Value) tftypes.Value {
	var blocks []tftypes.Value
	list := tfschema.Split(set)["template"]
	if list.IsKnown() && list.As(&blocks) == nil && len(blocks) > 0 {
		return blocks[0]
	}
	return tftypes.Value{}
}

// setOf decodes a plan or a state of argoimage_application_set.
func setOf(v tftypes.Value) apply.DeclaredSet {
	meta, options := metadataOf(v), argumentsOf[setOptionArguments](setOptions, v)
	template := applicationOf(templateOf(v))
	set := apply.DeclaredSet{Ref: meta.Ref, Ignored: options.Codes}
	set.Metadata, set.Mode = meta.Metadata, options.Mode
	set.Template, set.TemplateRef = template.Declaration, template.Ref
	set.Spec = setSpecFields.Encode(v)
	convertGenerators(set.Spec)
	set.Pins = pinBlocksOf(v)
	for i, pin := range set.Pins {
		set.Pins[i].Alias = strings.TrimSpace(pin.Alias)
	}
	return set
}

// readSet returns the whole state of a live set. If the state has not been read yet, it imports.
func readSet(ctx context.Context, run *apply.Run, state tftypes.Value, live object.Object) tftypes.Value {
	marked, importing := setOf(state), isUnread(state)
	state = refreshedSet(run, markSetPins(state, nil), live)
	declared := setOf(state)
	if pins := appset.DeclaredPins(live, declared.Declaration); !slices.Equal(pins, declared.Pins) {
		state, declared.Pins = withPinBlocks(state, pins), pins
	}
	mode := run.RefreshSet(ctx, live, declared.Declaration, importing)
	state = withMode(state, mode)

	// A pin that was marked stays so until it is seen to be deployed.
	failed := slices.DeleteFunc(marked.AllPins(), func(pin appset.Pin) bool { return pin.Tag != updater.MarkedPin(pin.Tag) })
	return markSetPins(state, run.UndeployedSetPins(ctx, setOf(markSetPins(state, failed)), live))
}

func withMode(state tftypes.Value, mode appset.Mode) tftypes.Value {
	return tfschema.Overlay(state, tfschema.Values{"keep_overrides": stringValue(string(mode))})
}

// stateOfSetAt returns a state with another name and id.
func stateOfSetAt(state tftypes.Value, ref object.Ref) tftypes.Value {
	return tfschema.Overlay(state, refValues(ref), tfschema.Values{"id": stringValue(ref.String())})
}

// refreshedSet returns the state of a live set, as far as the set itself shows it.
func refreshedSet(run *apply.Run, state tftypes.Value, live object.Object) tftypes.Value {
	prior := state
	if isUnread(state) {
		prior = tftypes.Value{}
	}
	spec := appset.DeclaredSpec(live)
	priorSpec := setSpecFields.Encode(prior)
	declareGenerators(spec, priorSpec, generatorFields)
	generatorsOf := func(o object.Object) object.Object { return object.Object{generatorsKey: o[generatorsKey]} }
	redact.HideMoved(generatorsOf(spec), generatorsOf(priorSpec))
	spec.SetChild("template", declaredTemplate(live, templateOf(prior)))

	meta := refreshedMetadata(run, state, live)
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
	meta.Finalizers = sortedSet(meta.Finalizers)
	if prior.Spec != nil {
		meta = ownMetadata(template, prior.Metadata)
	}
	annotations, _ := updater.SplitAnnotations(template.Metadata().Annotations)
	priorRaw, _ := updater.SplitAnnotations(prior.Metadata.Annotations)
	wiring, raw := appset.Redeclare(annotations, prior.Config, priorRaw, live.At("spec.goTemplate") == true)
	_, others := updater.SplitAnnotations(meta.Annotations)
	meta.Annotations = raw.Join(others)

	block := appset.DeclaredTemplateSpec(live, prior.Spec, specFields.Project)
	meta.Annotations = hideMoved(block, meta.Annotations, prior)
	maps.Copy(block, declaredMetadata{template.Ref(), meta}.json())
	maps.Copy(block, jsonOf(imageUpdaterArguments{wiring}))
	maps.Copy(block, templateOptions.Encode(priorBlock))
	return block
}
