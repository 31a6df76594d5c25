package redact

import (
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// publicFields say what an object is and where its parts come from. A message is of little use without them.
// Every other field can be secret, so a field that is new to us is hidden too.
var publicFields = []string{
	"apiVersion", "kind", "group", "type", "name", "namespace", "labels", "finalizers",
	"uid", "resourceVersion", "creationTimestamp", "ownerReferences", "managedFields",
	"project", "server", "repoURL", "chart", "path", "targetRevision", "ref", "releaseName", "valueFiles", "images",
	"syncPolicy", "ignoreDifferences", "applicationRefs", "writeBackConfig", "commonUpdateSettings",
	"ignoreApplicationDifferences", "goTemplateOptions", "revision", "selector", "mergeKeys",
}

// freeFormFields hold keys that the user chose. Below them, a key such as "name" is no sign that a value is public.
var freeFormFields = []string{"annotations", "data", "stringData", "valuesObject", "values", "map", "elements", "input"}

// For returns a Redactor that hides every value of these objects that can be secret.
// An object may also be a part of one, such as a source of an Application.
func For(objects ...object.Object) *Redactor {
	r := &Redactor{}
	for _, o := range objects {
		for key, value := range o {
			r.addField(key, value)
		}
		if o.GetString("kind") == "Secret" {
			r.addSecretData(o)
		}
	}
	// A value often repeats the object's name or namespace, which every message shows anyway.
	for _, o := range objects {
		delete(r.spellings, o.Ref().Name)
		delete(r.spellings, o.Ref().Namespace)
	}
	return r
}

func (r *Redactor) addField(key string, value any) {
	switch {
	case key == "status":
		r.addEarlierSources(value)
	case slices.Contains(publicFields, key):
		eachScalar(value, r.AddURL)
	case slices.Contains(freeFormFields, key):
		eachScalar(value, r.addValue)
	default:
		eachChild(key, value, r.addField, r.addValue)
	}
}

// addEarlierSources adds the copies of sources in a status. A condition may be older than the spec, and quote those.
func (r *Redactor) addEarlierSources(status any) {
	eachChild("", status, func(key string, value any) {
		if key == "source" || key == "sources" {
			r.addField(key, value)
		} else {
			r.addEarlierSources(value)
		}
	}, func(string) {})
}

func (r *Redactor) addSecretData(secret object.Object) {
	for _, encoded := range secret.GetStringMap("data") {
		decoded, _ := base64.StdEncoding.DecodeString(encoded) // The API server stores nothing else.
		r.addValue(string(decoded))
	}
}

func (r *Redactor) addValue(value string) {
	if CanBeSecret(value) {
		r.Add(value)
	}
}

// eachScalar calls visit for each string and number within a JSON value.
func eachScalar(value any, visit func(string)) {
	eachChild("", value, func(_ string, child any) { eachScalar(child, visit) }, visit)
}

// eachChild calls child for the fields of an object, or for the elements of a list under the list's own key.
// For any other JSON value it calls scalar.
func eachChild(key string, value any, child func(key string, value any), scalar func(string)) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			child(key, field)
		}
	case []any:
		for _, element := range value {
			child(key, element)
		}
	case string, int64, float64:
		scalar(fmt.Sprint(value))
	}
}
