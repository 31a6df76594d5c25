package application

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Difference is something that was declared, and that a live Application does not have as declared.
type Difference struct {
	// Field is a JSON path, or words such as `the label "team"`. It never holds a value.
	Field string
	// Dropped is set if the field is absent. Otherwise it has another value.
	Dropped bool
}

// Missing returns the fields of the spec that Prior declares, and that a live Application lacks or contradicts.
func (o Ownership) Missing(live object.Object, normalize Normalizer) []Difference {
	declared := normalize(o.Declared(live, o.Overrides(live), normalize))
	return missing("spec", map[string]any(o.Prior.Spec), map[string]any(declared))
}

func missing(path string, want, live any) []Difference {
	var differences []Difference
	wantMap, _ := want.(map[string]any)
	liveMap, isMap := live.(map[string]any)
	wantList, _ := want.([]any)
	liveList, isList := live.([]any)
	switch {
	case reflect.DeepEqual(want, live):
	case isMap:
		for _, key := range slices.Sorted(maps.Keys(wantMap)) {
			differences = append(differences, missing(path+"."+key, wantMap[key], liveMap[key])...)
		}
	case isList:
		for i, element := range wantList {
			differences = append(differences, missing(fmt.Sprintf("%s[%d]", path, i), element, at(liveList, i))...)
		}
	default:
		differences = []Difference{{Field: path, Dropped: live == nil}}
	}
	return differences
}

// consumedAnnotations are requests that Argo CD removes as soon as it has acted on them.
var consumedAnnotations = []string{"argocd.argoproj.io/refresh", "argocd.argoproj.io/hydrate"}

// NotStored compares an Application as it was sent with what the server stored, outside the declared spec. It returns
// the declared labels, annotations and finalizers, and the updater's entries, that did not arrive.
func (o Ownership) NotStored(sent, stored object.Object) []Difference {
	declared, sentMeta, storedMeta := o.Prior.Metadata, sent.Metadata(), stored.Metadata()
	maps.DeleteFunc(sentMeta.Labels, func(key, _ string) bool {
		_, isDeclared := declared.Labels[key]
		return !isDeclared
	})
	maps.DeleteFunc(sentMeta.Annotations, func(key, _ string) bool {
		_, isDeclared := declared.Annotations[key]
		return !isDeclared && !strings.HasPrefix(key, updater.Prefix) || slices.Contains(consumedAnnotations, key)
	})
	differences := slices.Concat(
		keysNotStored("annotation", sentMeta.Annotations, storedMeta.Annotations),
		keysNotStored("label", sentMeta.Labels, storedMeta.Labels))
	for _, name := range declared.Finalizers {
		if slices.Contains(sentMeta.Finalizers, name) && !slices.Contains(storedMeta.Finalizers, name) {
			differences = append(differences, Difference{Field: fmt.Sprintf("the finalizer %q", name), Dropped: true})
		}
	}

	sentSources, storedSources := SourcesOf(sent), SourcesOf(stored)
	for _, override := range o.PriorOverrides {
		wanted := entry{Entry: override.Entry()}
		sentList := entriesOf(at(sentSources, override.Source), override.Tool)
		storedList := entriesOf(at(storedSources, override.Source), override.Tool)
		i := storedList.index(wanted)
		if at(storedList, i).Entry != at(sentList, sentList.index(wanted)).Entry {
			field := fmt.Sprintf("the %s entry %q", override.Tool, override.Name)
			differences = append(differences, Difference{Field: field, Dropped: i == none})
		}
	}
	return differences
}

func keysNotStored(noun string, sent, stored map[string]string) []Difference {
	var differences []Difference
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		value, found := stored[key]
		if !found || value != sent[key] {
			differences = append(differences, Difference{Field: fmt.Sprintf("the %s %q", noun, key), Dropped: !found})
		}
	}
	return differences
}
