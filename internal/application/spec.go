package application

import (
	"maps"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A Declaration is what a configuration or a state says of an Application.
type Declaration struct {
	// Metadata holds the raw annotations only. Those of Wiring are added to them.
	Metadata object.Metadata
	// Spec is in normal form, with its sources under "sources" however many there are. It is nil before an import.
	Spec   object.Object
	Wiring *updater.Wiring
	// Unmanaged names entries that are left to others.
	Unmanaged []string
	// Prune removes the entries that nothing tracks any more.
	Prune bool
}

// A Projection gives the normal form of a spec: the fields that the schema has, less the values that mean the same as none.
type Projection func(spec object.Object) object.Object

// Annotations returns the updater's annotations, typed and raw.
func (d Declaration) Annotations() updater.Annotations {
	raw, _ := updater.SplitAnnotations(d.Metadata.Annotations)
	return updater.Render(d.Wiring, raw)
}

// historyKey is the field that means the same at defaultHistory as when absent. argocd_application writes that into every Application.
const (
	historyKey           = "revisionHistoryLimit"
	defaultHistory int64 = 10
)

// toolKeys are the objects that configure a source's tool. Argo CD allows one at a time.
var toolKeys = []string{"helm", "kustomize", "plugin", "directory"}

// listed returns a live spec with its sources under "sources". It shares their storage.
func specWithSourceList(live object.Object) object.Object {
	spec := maps.Clone(live.Child("spec"))
	if spec == nil {
		return object.Object{}
	}
	if source := spec.Child("source"); source != nil && len(spec.Children("sources")) == 0 {
		spec.SetChildren("sources", []object.Object{source})
	}
	delete(spec, "source")
	return spec
}

// isSingle reports whether a live Application uses spec.source, which Argo CD normalises more than spec.sources.
func isSingle(live object.Object) bool {
	return len(live.Child("spec").Children("sources")) == 0 && live.Child("spec", "source") != nil
}

// sourcesOf returns a listed spec's sources, and after them a hydrator's dry source. An Override's Source indexes them.
func sourcesOf(spec object.Object) []object.Object {
	sources := spec.Children("sources")
	if dry := drySource(spec); dry != nil {
		sources = append(sources, dry)
	}
	return sources
}

func drySource(spec object.Object) object.Object { return spec.Child("sourceHydrator", "drySource") }

// uncounted are the Kustomize switches that Argo CD overlooks when it asks whether the object is empty.
var uncounted = []string{"labelWithoutSelector", "labelIncludeTemplates", "forceCommonLabels", "forceCommonAnnotations", "commonAnnotationsEnvsubst"}

// vanishes reports whether Argo CD removes a tool's object, given in normal form, from spec.source.
func isRemovedAsEmpty(key string, tool object.Object) bool {
	for field := range tool {
		if !slices.Contains(uncounted, field) && (field != "jsonnet" || len(tool.Child(field)) > 0) {
			return false
		}
	}
	return tool != nil && key != "plugin"
}

// stripped returns JSON without its "", false, null and empty collections, which typed writers add and drop.
// It returns nil if nothing is left.
func withoutEmptyValues(value any) any {
	switch v := value.(type) {
	case object.Object:
		return withoutEmptyValues(map[string]any(v))
	case map[string]any:
		m := map[string]any{}
		for key, element := range v {
			if element = withoutEmptyValues(element); element != nil {
				m[key] = element
			}
		}
		if len(m) > 0 {
			return m
		}
	case []any:
		var list []any
		for _, element := range v {
			list = append(list, withoutEmptyValues(element))
		}
		if len(list) > 0 {
			return list
		}
	default:
		if v != "" && v != false {
			return v
		}
	}
	return nil
}
