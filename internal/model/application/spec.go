package application

import (
	"maps"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Declaration is what a configuration or a state says of an Application.
type Declaration struct {
	// Metadata holds the raw annotations only. Those of Config are added to them.
	Metadata object.Metadata
	// Spec is in normal form, with its sources under "sources" however many there are. It is nil before an import.
	Spec   object.Object
	Config *updater.Config
	// Unmanaged names the entries that are left to other writers.
	Unmanaged []string
	// Prune removes the entries that nothing tracks any more.
	Prune bool
}

// A Normalizer returns the normal form of a spec: the fields that the schema has, without those set to their defaults.
type Normalizer func(spec object.Object) object.Object

// Annotations returns the updater's annotations, typed and raw.
func (d Declaration) Annotations() updater.Annotations {
	raw, _ := updater.SplitAnnotations(d.Metadata.Annotations)
	return updater.Render(d.Config, raw)
}

// Argo CD treats a revisionHistoryLimit of 10 as it treats none. argocd_application writes 10 into every Application.
const (
	historyKey           = "revisionHistoryLimit"
	defaultHistory int64 = 10
)

// toolKeys are the objects that configure a source's tool. Argo CD allows one at a time.
var toolKeys = []string{"helm", "kustomize", "plugin", "directory"}

// specWithSourceList returns a live Application's spec with its sources under "sources", even if there is only one.
// The sources are not copied, so a change to one changes the Application.
func specWithSourceList(live object.Object) object.Object {
	spec := maps.Clone(live.Child("spec"))
	if spec == nil {
		return object.Object{}
	}
	source := spec.Child("source")
	if source != nil && len(spec.Children("sources")) == 0 {
		spec.SetChildren("sources", []object.Object{source})
	}
	delete(spec, "source")
	return spec
}

// hasSingleSource reports whether a live Application uses spec.source, from which Argo CD removes empty objects.
func hasSingleSource(live object.Object) bool {
	return len(live.Child("spec").Children("sources")) == 0 && live.Child("spec", "source") != nil
}

// SourcesOf returns an Application's sources, in the order that an Override counts them. They are not copied.
func SourcesOf(app object.Object) []object.Object { return sourcesOfSpec(specWithSourceList(app)) }

// sourcesOfSpec returns spec.sources, followed by a hydrator's dry source. An Override's Source is an index into them.
func sourcesOfSpec(spec object.Object) []object.Object {
	sources := spec.Children("sources")
	if drySource(spec) != nil {
		sources = append(sources, drySource(spec))
	}
	return sources
}

func drySource(spec object.Object) object.Object { return spec.Child("sourceHydrator", "drySource") }

// IsValuesOnly is Source.IsValuesOnly for a source's JSON.
func IsValuesOnly(source object.Object) bool {
	return source.GetString("ref") != "" && source.GetString("path") == "" && source.GetString("chart") == ""
}

// ignoredKustomizeFields are the fields that Argo CD ignores when it decides whether a kustomize object is empty.
var ignoredKustomizeFields = []string{
	"labelWithoutSelector", "labelIncludeTemplates", "forceCommonLabels", "forceCommonAnnotations",
	"commonAnnotationsEnvsubst",
}

// isRemovedAsEmpty reports whether Argo CD removes a tool's object, given in normal form, from spec.source.
func isRemovedAsEmpty(key string, tool object.Object) bool {
	for field := range tool {
		if !slices.Contains(ignoredKustomizeFields, field) && (field != "jsonnet" || len(tool.Child(field)) > 0) {
			return false
		}
	}
	return tool != nil && key != "plugin"
}

// switchesTool reports whether a source changes from the tool under key to another. Argo CD refuses a source
// that has objects for two tools, so the old object has to go.
func switchesTool(base, want object.Object, key string) bool {
	if want.Child(key) != nil {
		return false
	}
	// Many manifests have an empty directory object that Argo CD has removed. Declaring it again changes no tool.
	emptyDirectory := isRemovedAsEmpty("directory", want.Child("directory"))
	if emptyDirectory && base.Child(key) == nil && byLocation(base) == byLocation(want) {
		return false
	}
	isAdded := func(other string) bool { return want.Child(other) != nil && base.Child(other) == nil }
	return slices.ContainsFunc(toolKeys, isAdded)
}

// directoryConflictsWithEntries reports whether a source is declared with an empty directory object, while the live
// source has the updater's entries for another tool. The entries win, and the directory object is not written.
func directoryConflictsWithEntries(declared, live object.Object) bool {
	if !isRemovedAsEmpty("directory", declared.Child("directory")) {
		return false
	}
	return slices.ContainsFunc(updater.Tools, func(tool updater.Tool) bool {
		return declared.Child(string(tool)) == nil && len(entriesOf(live, tool)) > 0
	})
}

// withoutEmptyValues returns JSON without "", false, null and empty collections, which typed clients add and drop.
// It returns nil if nothing is left.
func withoutEmptyValues(value any) any {
	switch v := value.(type) {
	case object.Object:
		return withoutEmptyValues(map[string]any(v))
	case map[string]any:
		m := map[string]any{}
		for key, element := range v {
			element = withoutEmptyValues(element)
			if element != nil {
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
