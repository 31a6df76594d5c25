// Package object holds Kubernetes objects as JSON, with their addresses and metadata. It does no I/O.
package object

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// An Object is a JSON object. Live objects are held this way, not as typed
// structs, so that fields newer than this provider survive a write. Its values
// are map[string]any, []any, string, bool, int64, float64 or nil.
type Object map[string]any

// Parse decodes JSON, keeping integers exact.
func Parse(data []byte) (Object, error) {
	var o map[string]any
	err := kjson.Unmarshal(data, &o)
	return o, err
}

// From converts a typed value to an Object through its JSON form.
func From[T any](v T) (Object, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// As gives a typed view of o. Fields that T lacks are left out.
func As[T any](o Object) (T, error) {
	var v T
	data, err := json.Marshal(o)
	if err != nil {
		return v, err
	}
	err = json.Unmarshal(data, &v)
	return v, err
}

// Clone returns a deep copy.
func (o Object) Clone() Object { return runtime.DeepCopyJSON(o) }

// Child returns the object at a path of keys, or nil. It shares storage with o.
func (o Object) Child(path ...string) Object {
	for _, key := range path {
		o, _ = o[key].(map[string]any)
	}
	return o
}

// At returns the value at a dotted path, or nil.
func (o Object) At(path string) any {
	keys := strings.Split(path, ".")
	last := len(keys) - 1
	return o.Child(keys[:last]...)[keys[last]]
}

// Ensure is Child, but creates what is missing.
func (o Object) Ensure(path ...string) Object {
	for _, key := range path {
		if o.Child(key) == nil {
			o[key] = map[string]any{}
		}
		o = o.Child(key)
	}
	return o
}

// Children returns the objects of the list under key. They share storage with o.
func (o Object) Children(key string) []Object {
	var children []Object
	for _, child := range elements[map[string]any](o[key]) {
		children = append(children, child)
	}
	return children
}

// GetString returns the string under key, or "".
func (o Object) GetString(key string) string {
	s, _ := o[key].(string)
	return s
}

// GetStrings returns the strings of the list under key.
func (o Object) GetStrings(key string) []string { return elements[string](o[key]) }

// GetStringMap returns a copy of the map of strings under key. It is never nil.
func (o Object) GetStringMap(key string) map[string]string {
	child := o.Child(key)
	m := make(map[string]string, len(child))
	for k := range child {
		m[k] = child.GetString(k)
	}
	return m
}

// SetChild stores child under key, or removes the key if child is nil.
func (o Object) SetChild(key string, child Object) { o.set(key, map[string]any(child), child != nil) }

// SetChildren stores a list of objects under key, or removes the key if there are none.
func (o Object) SetChildren(key string, children []Object) {
	list := make([]any, len(children))
	for i, child := range children {
		list[i] = map[string]any(child)
	}
	o.set(key, list, len(list) > 0)
}

// SetString stores s under key, or removes the key if s is empty.
func (o Object) SetString(key, s string) { o.set(key, s, s != "") }

// SetStrings stores a list of strings under key, or removes the key if there are none.
func (o Object) SetStrings(key string, values []string) {
	list := make([]any, len(values))
	for i, s := range values {
		list[i] = s
	}
	o.set(key, list, len(list) > 0)
}

// SetStringMap stores a map of strings under key, or removes the key if it is empty.
func (o Object) SetStringMap(key string, values map[string]string) {
	m := make(map[string]any, len(values))
	for k, s := range values {
		m[k] = s
	}
	o.set(key, m, len(m) > 0)
}

func (o Object) set(key string, value any, present bool) {
	if present {
		o[key] = value
	} else {
		delete(o, key)
	}
}

func elements[T any](value any) []T {
	list, _ := value.([]any)
	var typed []T
	for _, element := range list {
		if t, ok := element.(T); ok {
			typed = append(typed, t)
		}
	}
	return typed
}
