package appset

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// mapTexts returns a copy of an object in which each text, and each key, has been replaced.
// replace also gets the JSON path of the text, such as "spec.sources[1].path".
func mapTexts(o object.Object, replace func(path, text string) string) object.Object {
	mapped, _ := mapValue(map[string]any(o), "", replace).(map[string]any)
	return mapped
}

func mapValue(value any, path string, replace func(path, text string) string) any {
	switch value := value.(type) {
	case string:
		return replace(path, value)
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = mapValue(element, fmt.Sprintf("%s[%d]", path, i), replace)
		}
		return list
	case map[string]any:
		fields := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := strings.TrimPrefix(path+"."+key, ".")
			fields[replace(inner, key)] = mapValue(value[key], inner, replace)
		}
		return fields
	}
	return value
}

func maskObject(o object.Object) object.Object {
	return mapTexts(o, func(_, text string) string { return mask(text) })
}

// userData are the keys under which Argo CD stores what it is given, empty values included.
var userData = []string{"elements", "values", "valuesObject", "matchLabels", "labels", "annotations"}

// defaultTrue are the switches for which false differs from unset.
var defaultTrue = []string{"enabled", "includeSharedProjects"}

// omitZeros removes null, "", false and [] from an object, as a round trip through Argo CD's Go types does.
func omitZeros(o object.Object) {
	for key, value := range o {
		list, isList := value.([]any)
		isOff := value == false && !slices.Contains(defaultTrue, key)
		switch {
		case value == nil, value == "", isOff, isList && len(list) == 0:
			delete(o, key)
		case !slices.Contains(userData, key):
			for _, child := range append(o.Children(key), o.Child(key)) {
				omitZeros(child)
			}
		}
	}
}

// meaningfulEmpty are the objects that have an effect even without fields.
var meaningfulEmpty = []string{"clusters", "list", "automated"}

// withoutEmptyValues returns a copy of an object without the empty values that Argo CD's API adds and drops.
func withoutEmptyValues(o object.Object) object.Object {
	o = o.Clone()
	omitZeros(o)
	omitEmptyObjects(o)
	return o
}

func omitEmptyObjects(o object.Object) {
	for key := range o {
		if !slices.Contains(userData, key) {
			for _, child := range append(o.Children(key), o.Child(key)) {
				omitEmptyObjects(child)
			}
		}
		if !slices.Contains(meaningfulEmpty, key) {
			omitEmpty(o, key)
		}
	}
}

// omitEmpty removes the named children of an object if they have no fields.
func omitEmpty(o object.Object, keys ...string) {
	for _, key := range keys {
		child := o.Child(key)
		if child != nil && len(child) == 0 {
			delete(o, key)
		}
	}
}

// overlay returns base with a JSON merge patch applied: objects are merged, and other values replaced.
func overlay(base, patch object.Object) object.Object {
	if len(patch) == 0 {
		return base.Clone()
	}
	data, _ := jsonpatch.MergePatch(encode(base), encode(patch)) // Both are objects.
	merged, _ := object.Parse(data)
	return merged
}

// difference returns the JSON merge patch that turns one object into another.
func difference(from, to object.Object) object.Object {
	data, _ := jsonpatch.CreateMergePatch(encode(from), encode(to)) // Both are objects.
	patch, _ := object.Parse(data)
	return patch
}

func encode(o object.Object) []byte {
	if o == nil {
		return []byte("{}")
	}
	data, _ := json.Marshal(o) // It came from JSON.
	return data
}
