package appset

import (
	"maps"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Declaration is what a configuration or a state says of a set.
type Declaration struct {
	Metadata object.Metadata
	// Spec is in normal form. It lacks the template and our own rules.
	Spec object.Object
	// Template is declared as an Application is. TemplateRef holds its name and namespace.
	Template    application.Declaration
	TemplateRef object.Ref
	Mode        Mode
	Pins        []Pin
}

// goTemplate reports whether the set's texts are Go templates.
func (d Declaration) goTemplate() bool { return d.Spec["goTemplate"] == true }

// Apply changes a live set by the difference between prior and want, and clears up after a replacement that was stopped.
// It leaves our other rules to NewChange.
func Apply(live object.Object, prior, want Declaration) {
	UndoRelease(live)
	live.MergeMetadata(prior.Metadata, want.Metadata)
	spec := live.Ensure("spec")
	application.Merge(prior.Spec, want.Spec, spec, "generators", rulesKey)

	// The parts of a generator or of a rule depend on each other, so these lists are written whole.
	if !reflect.DeepEqual(prior.Spec["generators"], want.Spec["generators"]) || spec["generators"] == nil {
		spec.SetChildren("generators", want.Spec.Clone().Children("generators"))
		completeGenerators(spec)
	}
	if !reflect.DeepEqual(prior.Spec[rulesKey], want.Spec[rulesKey]) {
		ours, _ := splitRules(live)
		spec.SetChildren(rulesKey, append(want.Spec.Clone().Children(rulesKey), ours...))
	}

	template := spec.Ensure("template")
	applyTemplateMetadata(template.Ensure("metadata"), prior, want)
	// Without its annotations nothing in the template counts as the updater's, so starting values can be edited.
	owner := application.Ownership{Prior: application.Declaration{Spec: prior.Template.Spec}}
	owner.Apply(specOnly(template), application.Declaration{Spec: want.Template.Spec})
}

// specOnly returns an Application that shares only a template's spec.
func specOnly(template object.Object) object.Object {
	app := object.Object{}
	app.SetChild("spec", template.Ensure("spec"))
	return app
}

func applyTemplateMetadata(metadata object.Object, prior, want Declaration) {
	if prior.TemplateRef.Name != want.TemplateRef.Name {
		metadata.SetString("name", want.TemplateRef.Name)
	}
	if prior.TemplateRef.Namespace != want.TemplateRef.Namespace {
		metadata.SetString("namespace", want.TemplateRef.Namespace)
	}
	base, wanted := prior.maskedMetadata(), want.maskedMetadata()
	if reflect.DeepEqual(base, wanted) {
		return
	}
	metadata.SetStringMap("annotations", mapAnnotations(metadata.GetStringMap("annotations"), mask))
	application.MergeMetadata(base, wanted, object.Object{"metadata": map[string]any(metadata)})
	metadata.SetStringMap("annotations", mapAnnotations(metadata.GetStringMap("annotations"), unmask))
}

// maskedMetadata returns the template's metadata and wiring in the form that package updater can work on.
func (d Declaration) maskedMetadata() application.Declaration {
	metadata := d.Template.Metadata
	metadata.Annotations = mapAnnotations(metadata.Annotations, mask)
	return application.Declaration{Metadata: metadata, Config: maskConfig(d.Template.Config, d.goTemplate())}
}

// completeGenerators adds the fields that the CRD requires even when they are empty.
func completeGenerators(holder object.Object) {
	require := func(o object.Object, key string, empty any) {
		if o != nil && o[key] == nil {
			o[key] = empty
		}
	}
	require(holder, "generators", []any{})
	for _, generator := range holder.Children("generators") {
		require(generator.Child("list"), "elements", []any{})
		require(generator.Child("git"), "revision", "")
		require(generator.Child("merge"), "mergeKeys", []any{})
		completeGenerators(generator.Child("matrix"))
		completeGenerators(generator.Child("merge"))
		for _, kind := range kindsOf(generator) {
			template := generator.Child(kind, "template")
			if template != nil {
				template.Ensure("metadata")
				template.Ensure("spec", "destination")
				require(template.Child("spec"), "project", "")
			}
		}
	}
}

// DeclaredSpec returns a live set's spec without the template, our own rules, and the empty objects that Argo CD's API
// adds.
func DeclaredSpec(live object.Object) object.Object {
	spec := live.Clone().Ensure("spec")
	delete(spec, "template")
	_, users := splitRules(live)
	spec.SetChildren(rulesKey, users)
	omitEmptyInGenerators(spec)
	return spec
}

func omitEmptyInGenerators(holder object.Object) {
	for _, generator := range holder.Children("generators") {
		for _, kind := range kindsOf(generator) {
			body := generator.Child(kind)
			if len(withoutEmptyValues(body.Child("template"))) == 0 {
				delete(body, "template")
			}
			omitEmpty(body, "selector", "labelSelector", "input")
			omitEmptyInGenerators(body)
		}
	}
}

// DeclaredTemplateSpec returns the spec of a live set's template as a configuration declares it. prior is nil for an
// import.
func DeclaredTemplateSpec(live, prior object.Object, normalize application.Normalizer) object.Object {
	owner := application.Ownership{Prior: application.Declaration{Spec: prior}}
	return owner.Declared(object.Object{"spec": live.At("spec.template.spec")}, nil, normalize)
}

// SameGenerator reports whether two generators differ only in empty values.
func SameGenerator(a, b object.Object) bool {
	return equalObjects(withoutEmptyValues(a), withoutEmptyValues(b))
}

// Unstored returns the JSON paths, below the spec, of what was sent and is not in the stored set.
func Unstored(sent, stored object.Object) []string {
	return leafPaths("", difference(withoutEmptyValues(stored.Child("spec")), withoutEmptyValues(sent.Child("spec"))))
}

func leafPaths(path string, o object.Object) []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if len(o.Child(key)) > 0 {
			paths = append(paths, leafPaths(path+"."+key, o.Child(key))...)
		} else if o[key] != nil {
			paths = append(paths, path+"."+key)
		}
	}
	return paths
}
